"""The tool's side of LTI 1.3, on PyLTI1p3: registration, launches, members and scores."""
