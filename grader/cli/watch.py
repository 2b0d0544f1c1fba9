"""Tells `grader check --watch` when a file has been saved."""

from __future__ import annotations

import time
from collections.abc import Iterator
from pathlib import Path

POLL_SECONDS = 0.02


def watch_file(file: Path) -> Iterator[None]:
    """Yield at once, and then after each save, even one made while the caller was busy.

    Polling by name works on every file system, and with editors that replace the file.
    """
    reported, earlier = None, _get_file_state(file)
    while True:
        # An editor may empty or remove the file first, so a state must last for one interval.
        if (state := _get_file_state(file)) and state == earlier and state != reported:
            reported = state
            yield
        earlier = state
        time.sleep(POLL_SECONDS)


def _get_file_state(file: Path) -> tuple[int, int, int] | None:
    try:
        status = file.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino
