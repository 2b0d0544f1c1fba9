"""The judge's handle on one process that runs student code."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from grader.core.errors import GraderError
from grader.core.evidence import TerminationReason
from grader.execution.runner.diagnostics import read_diagnostics
from grader.execution.sandbox.config import SpawnRequest
from grader.execution.sandbox.launchers import Process
from grader.execution.sandbox.probe import is_disk_full
from grader.execution.sandbox.watchdog import Budget, ResourceMonitor

MAX_REPLY_BYTES = 32 * 2**20
SIGKILL_EXIT_CODE = -9


class ChildTerminatedError(Exception):
    """The child will not reply.

    `printed` is the text of the current request. `lines` is the submission's stack, innermost
    first, if the child could dump it. Both come from the child, and are untrusted.
    """

    def __init__(
        self, reason: TerminationReason, printed: str = "", lines: Sequence[int] = ()
    ) -> None:
        self.reason = reason
        self.printed = printed
        self.lines = list(lines)


class Child:
    """One process, which holds the code of one student."""

    def __init__(
        self, process: Process, request: SpawnRequest, monitor: ResourceMonitor, is_confined: bool
    ) -> None:
        self.is_alive = True
        self._process = process
        self._request = request
        self._monitor = monitor
        self._is_confined = is_confined
        self._oom_kill_count = 0 if is_confined else _count_oom_kills()

    def send(self, request: bytes, budget: Budget) -> None:
        """Send `request`, and charge the child's time to `budget` until `stop_timer`."""
        self._monitor.set_budget(budget)
        with suppress(OSError):  # `receive` determines the cause.
            self._process.channel.send(request)

    def receive(self) -> bytes:
        try:
            return self._process.channel.receive(MAX_REPLY_BYTES)
        except ValueError:
            raise self.create_protocol_error() from None
        except EOFError:
            raise self._create_termination_error() from None

    def stop_timer(self) -> None:
        """End the request. A limit violation that coincided with the reply is charged to it."""
        self._monitor.set_budget(None)
        if self._monitor.violation:
            self._process.kill()
            raise self._create_termination_error()

    def create_protocol_error(self) -> ChildTerminatedError:
        """The error for a child that sent something other than the expected reply."""
        self.is_alive = False
        return ChildTerminatedError("tampering")

    def kill(self) -> None:
        """Kill the process, and wait until the kernel has freed its resources."""
        self.is_alive = False
        self._process.kill()
        self._process.wait()

    def has_used_full_disk(self) -> bool:
        """Whether the child has created a file, and the file system has no space left."""
        directory = self._request.scratch_directory
        try:
            return Path(directory).stat().st_mtime_ns != 0 and is_disk_full(directory)
        except OSError:  # Unconfined code can delete the directory.
            return False

    def _create_termination_error(self) -> ChildTerminatedError:
        self.is_alive = False
        reason = self._get_termination_reason(self._process.wait())
        return ChildTerminatedError(reason, *read_diagnostics(Path(self._request.diagnostics_path)))

    def _get_termination_reason(self, exit_code: int) -> TerminationReason:
        if self._monitor.violation:
            return self._monitor.violation
        # Confined code cannot send a signal. Unconfined code can, so that needs evidence.
        if exit_code == SIGKILL_EXIT_CODE and (
            self._is_confined or _count_oom_kills() > self._oom_kill_count
        ):
            raise GraderError("a grading process was killed from outside, perhaps for memory")
        return "crash" if exit_code < 0 else "exit"


def _count_oom_kills() -> int:
    """The number of processes that Linux has killed for lack of memory since boot."""
    with suppress(OSError):
        if match := re.search(rb"oom_kill (\d+)", Path("/proc/vmstat").read_bytes()):
            return int(match[1])
    return 0
