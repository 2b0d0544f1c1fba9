"""Records the files that an exercise's code reads, so that a change to one renews its key."""

from __future__ import annotations

import hashlib
import os
import site
import sys
import sysconfig
import tempfile
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from types import FrameType
from typing import Any

from grader.core.paths import PACKAGE
from grader.course.exercise import Exercise

SYSTEM_DIRECTORIES = ("/dev", "/etc", "/proc", "/sys")


@contextmanager
def record_read_paths(exercise: Exercise) -> Iterator[set[Path]]:
    """Yields a set that, on exit, holds each path that was read or imported, less libraries."""
    names: set[str] = set()
    is_recording = True

    def handle_event(event: str, arguments: tuple[Any, ...]) -> None:
        if is_recording and event in ("open", "os.listdir", "os.scandir"):
            is_path = isinstance(arguments[0], str | bytes | os.PathLike)
            if is_path and not _is_import_machinery(sys._getframe(1)):
                names.add(os.fsdecode(arguments[0]))

    modules_before = set(sys.modules)
    paths: set[Path] = set()
    sys.addaudithook(handle_event)
    try:
        yield paths
    finally:
        is_recording = False  # An audit hook cannot be removed.
    modules = [module for name, module in sys.modules.items() if name not in modules_before]
    names.update(filter(None, (getattr(each, "__dict__", {}).get("__file__") for each in modules)))
    libraries = [*site.getsitepackages(), sysconfig.get_path("stdlib"), str(PACKAGE)]
    ignored = [Path(name).resolve() for name in (*libraries, *SYSTEM_DIRECTORIES)]
    # In a trusted process, both are the sandbox's own, and have other names in each run.
    for name in (tempfile.gettempdir(), os.environ.get("KERAS_HOME")):
        if name and not exercise.course.is_relative_to(temporary := Path(name).resolve()):
            ignored.append(temporary)
    for path in (Path(name).resolve() for name in names):
        is_ignored = "site-packages" in path.parts or any(map(path.is_relative_to, ignored))
        if not is_ignored or path.is_relative_to(exercise.directory):
            paths.add(path)


def _is_import_machinery(caller: FrameType) -> bool:
    """Whether `caller` searches `sys.path`, for a module or for a distribution's metadata."""
    return caller.f_code.co_filename.startswith("<frozen importlib") or any(
        frame.f_globals.get("__name__") == "importlib.metadata"
        for frame, _ in traceback.walk_stack(caller)
    )


def hash_input_files(exercise: Exercise, paths: set[Path]) -> dict[str, str]:
    """The hash of each path that `exercise.digest` lacks, by its name relative to the course.

    A copy of the course shares the cached key, and may reach a file outside by either name.
    """
    hashes = {}
    for path in sorted(paths - {*exercise.source_files}):
        if path.anchor == exercise.course.anchor:
            hashes[path.relative_to(exercise.course, walk_up=True).as_posix()] = _hash_path(path)
        if not path.is_relative_to(exercise.course):
            hashes[path.as_posix()] = _hash_path(path)
    return hashes


def are_files_unchanged(exercise: Exercise, hashes: Mapping[str, str]) -> bool:
    return all(_hash_path(exercise.course / name) == old for name, old in hashes.items())


def _hash_path(path: Path) -> str:
    """The hash of a file's content or of a directory's entry names. Empty if it is unreadable."""
    try:
        if path.is_dir():
            names = sorted(entry.name for entry in path.iterdir() if entry.name != "__pycache__")
            return hashlib.sha256(ascii(names).encode()).hexdigest()
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return ""
