"""Records a child's printed text and its final stack in a file that outlives the child."""

from __future__ import annotations

import faulthandler
import io
import os
import re
import signal
import sys
from contextlib import suppress
from pathlib import Path

from grader.core.messages import MAX_TEXT
from grader.course.source.statements import FILE_NAME

MAX_READ_BYTES = 2**16
STACK_HEADER = re.compile(r"Fatal Python error: |Windows fatal exception: |Stack \(most recent")
STACK_FRAME = re.compile(rf'^  File "{re.escape(FILE_NAME)}", line (\d{{1,7}}) ', re.MULTILINE)

_descriptor: int | None = None


class CapturedOutput(io.StringIO):
    """Keeps the first `MAX_TEXT` characters that are printed, and discards the rest."""

    encoding = "utf-8"

    def write(self, text: str) -> int:
        if (remaining := MAX_TEXT - self.tell()) > 0:
            super().write(text[:remaining])
            if _descriptor is not None:
                with suppress(OSError):  # The submission closed it, or the disk is full.
                    os.write(_descriptor, text[:remaining].encode(errors="replace"))
        return len(text)

    def close(self) -> None:
        """Stay open, even if the submission closes `sys.stdout`."""


def open_diagnostics(path: str) -> None:
    """Write printed text to `path`, followed by the stack on a fatal signal or on SIGTERM."""
    global _descriptor
    flags = os.O_WRONLY | os.O_CREAT | os.O_APPEND | getattr(os, "O_BINARY", 0)
    _descriptor = os.open(path, flags, 0o600)
    faulthandler.enable(_descriptor, all_threads=False)
    if sys.platform != "win32":
        faulthandler.register(signal.SIGTERM, _descriptor, all_threads=False, chain=True)


def capture_output() -> CapturedOutput:
    """Redirect `sys.stdout` and `sys.stderr` for a new request, and discard the previous text."""
    if _descriptor is not None:
        with suppress(OSError):
            if os.lseek(_descriptor, 0, os.SEEK_END):
                os.ftruncate(_descriptor, 0)
    sys.stdout = sys.stderr = output = CapturedOutput()
    return output


def read_diagnostics(path: Path) -> tuple[str, list[int]]:
    """The printed text, and the submission's stack lines, innermost first. Both are untrusted."""
    try:
        with path.open("rb") as file:
            text = file.read(MAX_READ_BYTES).decode(errors="replace")
    except OSError:
        return "", []
    printed, *stack = STACK_HEADER.split(text, maxsplit=1)
    return printed[:MAX_TEXT], [int(line) for line in STACK_FRAME.findall("".join(stack))]
