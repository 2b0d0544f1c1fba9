"""Where the bundled course and the templates are, in a checkout and in an installed wheel."""

from collections.abc import Iterable
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]
# The wheel keeps the checkout's data directories under `bundled/`.
BUNDLED = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parent
TEMPLATES = BUNDLED / "templates"
# Only the wheel in a handout contains this file.
STUDENT_ENGINE_MARKER = "student_engine.txt"


def find_package_files(patterns: Iterable[str]) -> list[Path]:
    """The sorted files of `PACKAGE` that match `patterns`. Each pattern must match a file."""
    paths: set[Path] = set()
    for pattern in patterns:
        if not (matches := list(PACKAGE.glob(pattern))):
            raise LookupError(f"pattern {pattern!r} matches no file in {PACKAGE}")
        paths.update(matches)
    return sorted(paths)
