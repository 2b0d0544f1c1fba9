"""Atomic file replacement, and an inter-process file lock."""

from __future__ import annotations

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import BinaryIO, TextIO

from grader.core.errors import UsageError

# The name prefix of an incomplete file. Only a killed process leaves one behind.
TEMPORARY_PREFIX = ".draft-"


@contextmanager
def write_atomically(path: Path, mode: int = 0o666) -> Iterator[BinaryIO]:
    """Yield a temporary file that replaces `path` if the block raises no exception.

    `mode` is the new file's permissions, before the umask is applied.
    """
    temporary_path = path.with_name(TEMPORARY_PREFIX + os.urandom(8).hex())
    try:
        with open(temporary_path, "xb", opener=partial(os.open, mode=mode)) as file:
            yield file
        temporary_path.replace(path)
    except BaseException:
        temporary_path.unlink(missing_ok=True)
        raise


@contextmanager
def write_text_atomically(
    path: Path, encoding: str = "utf-8", mode: int = 0o666
) -> Iterator[TextIO]:
    """`write_atomically` for text. Newlines are not translated; a lone surrogate becomes `?`."""
    with (
        write_atomically(path, mode) as file,
        io.TextIOWrapper(file, encoding, errors="replace", newline="") as text_file,
    ):
        yield text_file


@contextmanager
def lock_file(path: Path, timeout_seconds: float) -> Iterator[None]:
    """Hold an exclusive lock on `path`. The system releases it if the process terminates."""
    import filelock  # The student wheel includes this module, and does not depend on filelock.

    try:
        lock = filelock.FileLock(path).acquire(timeout=timeout_seconds)
    except filelock.Timeout:
        raise UsageError(
            f"another process still holds the lock {path} after {timeout_seconds:g} seconds."
        ) from None
    with lock:
        yield
