"""Shares the machine fairly among students."""

from __future__ import annotations

import asyncio
import time
from collections.abc import AsyncIterator, Hashable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

SLOW_JOB_THRESHOLD_SECONDS = 1.0
MAX_CONCURRENCY_FACTOR = 4  # The most jobs at once, slow ones included, in lane widths.


@dataclass(eq=False)
class _Job:
    owner: Hashable
    arrived_at: float
    started: asyncio.Event = field(default_factory=asyncio.Event)
    is_slow: bool = False


class FairScheduler:
    """Each owner runs one job at a time, in a fast lane or a slow one, each `lane_width` wide.

    A job that exceeds `slow_threshold_seconds` continues in the slow lane, and its owner's next job
    starts there. Infinite loops therefore wait for each other, and other jobs do not wait for them.
    """

    def __init__(
        self, lane_width: int, slow_threshold_seconds: float = SLOW_JOB_THRESHOLD_SECONDS
    ) -> None:
        self.lane_width = lane_width
        self.capacity = MAX_CONCURRENCY_FACTOR * lane_width
        self._slow_threshold_seconds = slow_threshold_seconds
        self._waiting: list[_Job] = []
        self._running: dict[Hashable, _Job] = {}
        self._slow_owners: set[Hashable] = set()
        # Each owner's last job's end, plus its duration. Their next job ranks as arriving no earlier.
        self._backoff_until: dict[Hashable, float] = {}

    @asynccontextmanager
    async def acquire_slot(self, owner: Hashable) -> AsyncIterator[None]:
        job = _Job(owner, time.monotonic())
        self._waiting.append(job)
        try:
            self._start_jobs()
            await job.started.wait()
            start = time.monotonic()
            loop = asyncio.get_running_loop()
            timer = loop.call_later(self._slow_threshold_seconds, self._demote_job, job)
            try:
                yield
            finally:
                timer.cancel()
                self._record_duration(owner, time.monotonic() - start)
        finally:
            if job.started.is_set():
                del self._running[owner]
            else:
                self._waiting.remove(job)
            self._start_jobs()

    def _record_duration(self, owner: Hashable, seconds: float) -> None:
        self._backoff_until[owner] = time.monotonic() + seconds
        if seconds > self._slow_threshold_seconds:
            self._slow_owners.add(owner)
        else:
            self._slow_owners.discard(owner)

    def _demote_job(self, job: _Job) -> None:
        job.is_slow = True
        self._start_jobs()

    def _start_jobs(self) -> None:
        """Start all that can start, in order of arrival or of their owner's backoff."""
        while len(self._running) < self.capacity:
            lanes = [job.is_slow for job in self._running.values()]
            has_slot = {
                is_slow: lanes.count(is_slow) < self.lane_width for is_slow in (False, True)
            }
            ready = [
                job
                for job in self._waiting
                if job.owner not in self._running and has_slot[job.owner in self._slow_owners]
            ]
            if not ready:
                return
            job = min(ready, key=lambda j: max(j.arrived_at, self._backoff_until.get(j.owner, 0)))
            self._waiting.remove(job)
            self._running[job.owner] = job
            job.is_slow = job.owner in self._slow_owners
            job.started.set()
