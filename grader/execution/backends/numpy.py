"""Functions of NumPy arrays, which the base class implements."""

from grader.execution.backends.base import Backend

BACKEND = Backend()
