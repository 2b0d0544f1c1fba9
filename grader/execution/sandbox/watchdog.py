"""Enforces a child's limits on time, memory, threads and disk from the judge's process."""

from __future__ import annotations

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import islice

import psutil

from grader.core.evidence import LimitViolation
from grader.execution.sandbox.config import MAX_FILES, MAX_WRITTEN_BYTES
from grader.execution.sandbox.launchers import Process

POLL_SECONDS = 0.025
# Time asleep is charged at this rate. Time spent waiting for a core is not charged.
SLEEP_WEIGHT = 0.5
STALL_POLL_COUNT = 4
# After SIGTERM a child dumps its stack and exits. It is killed if it reaches either limit.
GRACE_CPU_SECONDS = 0.02
GRACE_POLL_COUNT = 40
MAX_THREADS = 256 + 4 * (os.cpu_count() or 1)  # Frameworks size some pools by the core count.
RUNNABLE_STATUSES = (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)


@dataclass
class Budget:
    """The CPU seconds that one task has left, over all its requests."""

    seconds: float


class ResourceMonitor:
    """Measures one child, and stops it at its first limit violation."""

    def __init__(
        self,
        process: Process,
        scratch_directory: str,
        max_resident_mb: int,
        *,
        time_limit_factor: float,
        may_stall: bool,
        counts_writes: bool,
    ) -> None:
        self.violation: LimitViolation | None = None
        self._may_stall = may_stall
        self._budget: Budget | None = None
        self._process = process
        self._scratch_directory = scratch_directory
        self._max_resident_bytes = max_resident_mb * 2**20
        self._time_limit_factor = time_limit_factor
        self._counts_writes = counts_writes
        self._measured_process: psutil.Process | None = None
        self._cpu_seconds = 0.0
        self._sleeping_poll_count = 0
        self._grace_poll_count = 0
        self._lock = threading.Lock()

    def set_budget(self, budget: Budget | None) -> None:
        """Charge the child's time to `budget`. With None, no time violation can follow."""
        with self._lock:
            self._budget = budget
            self._sleeping_poll_count = 0

    def check_limits(self) -> None:
        with self._lock:
            if self.violation is None:
                self.violation = self._find_violation()
                if self.violation in ("time", "memory"):
                    self._process.terminate()
                elif self.violation:
                    self._process.kill()
            elif self._measured_process:
                self._grace_poll_count += 1
                used_seconds = sum(self._measured_process.cpu_times()[:2]) - self._cpu_seconds
                if used_seconds > GRACE_CPU_SECONDS or self._grace_poll_count > GRACE_POLL_COUNT:
                    self._process.kill()

    def _find_violation(self) -> LimitViolation | None:
        is_first_poll = self._measured_process is None
        process = self._measured_process = self._measured_process or self._find_process()
        with process.oneshot():
            cpu_seconds = sum(process.cpu_times()[:2])
            is_runnable = sys.platform == "linux" and process.status() in RUNNABLE_STATUSES
            thread_count, resident_bytes = process.num_threads(), process.memory_info().rss
        used_seconds, self._cpu_seconds = cpu_seconds - self._cpu_seconds, cpu_seconds
        if resident_bytes > self._max_resident_bytes or thread_count > MAX_THREADS:
            return "memory"
        if self._is_over_disk_limits(process):
            return "disk"
        if is_first_poll or self._budget is None:
            return None
        is_sleeping = not used_seconds and not is_runnable
        self._sleeping_poll_count = self._sleeping_poll_count + 1 if is_sleeping else 0
        if self._may_stall and self._sleeping_poll_count >= STALL_POLL_COUNT:
            return "stall"
        self._budget.seconds -= (
            POLL_SECONDS * SLEEP_WEIGHT if is_sleeping else used_seconds / self._time_limit_factor
        )
        return "time" if self._budget.seconds < 0 else None

    def _find_process(self) -> psutil.Process:
        process = psutil.Process(self._process.pid)
        # On Windows, a virtual environment's python.exe runs the interpreter as its child.
        return [process, *(process.children() if sys.platform == "win32" else ())][-1]

    def _is_over_disk_limits(self, process: psutil.Process) -> bool:
        sizes = []
        # The child may delete a file during the scan, which must not skip the time check.
        with suppress(OSError), os.scandir(self._scratch_directory) as entries:
            sizes = [entry.stat().st_size for entry in islice(entries, MAX_FILES + 1)]
        if len(sizes) > MAX_FILES or sum(sizes) > MAX_WRITTEN_BYTES:
            return True
        # A deleted file occupies disk space for as long as it is open or mapped.
        with suppress(AttributeError, psutil.AccessDenied):  # Some kernels have no counters.
            return self._counts_writes and process.io_counters().write_chars > MAX_WRITTEN_BYTES
        return False


class Watchdog:
    """One thread that polls the monitors of all running children."""

    def __init__(self) -> None:
        self._monitors: set[ResourceMonitor] = set()
        self._lock = threading.Lock()
        self._closed = threading.Event()
        threading.Thread(target=self._poll_processes, name="watchdog", daemon=True).start()

    @contextmanager
    def register_monitor(self, monitor: ResourceMonitor) -> Iterator[None]:
        with self._lock:
            self._monitors.add(monitor)
        try:
            yield
        finally:
            with self._lock:
                self._monitors.discard(monitor)

    def close(self) -> None:
        self._closed.set()

    def _poll_processes(self) -> None:
        while not self._closed.wait(POLL_SECONDS):
            with self._lock:
                for monitor in self._monitors:
                    with suppress(psutil.Error, OSError):  # The process has just exited.
                        monitor.check_limits()
