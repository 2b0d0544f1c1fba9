"""Failures that are not a student's."""

import traceback
from pathlib import Path


class UsageError(Exception):
    """A usage or set-up error. The command prints its message and exits 2."""


class GraderError(UsageError):
    """A failure of the grader or the machine. The submission gets no verdict, never a 0."""


def describe_error(error: BaseException, path: Path | None = None) -> str:
    """One line with the exception and its innermost location, in `path` if that is given."""
    frames = traceback.extract_tb(error.__traceback__)
    locations = [f"{f.filename}:{f.lineno}" for f in frames if not path or f.filename == str(path)]
    message = " ".join(str(error).split())[:400]
    return f"{locations[-1] if locations else path}: {type(error).__name__}: {message}"
