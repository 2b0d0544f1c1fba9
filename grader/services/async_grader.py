"""The grader for an event loop: each call runs in a thread."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from grader.core.verdict import Verdict
from grader.course.exercise import Exercise
from grader.grading.grader import Grader, Options

log = logging.getLogger(__name__)


class AsyncGrader:
    def __init__(self, exercises: Sequence[Exercise], options: Options, thread_count: int) -> None:
        self.options = options
        self._grader = Grader(exercises, options)
        self._pool = ThreadPoolExecutor(thread_count + len(exercises), "grading")
        self._preparations: dict[str, asyncio.Task[bool]] = {}

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)
        self._grader.close()

    def cancel_preparations(self) -> None:
        for preparation in self._preparations.values():
            preparation.cancel()

    def prepare_exercise(self, exercise: Exercise, retry: bool = False) -> asyncio.Future[bool]:
        """Start to build the answer key, unless that has started. The result is False if it fails."""
        preparation = self._preparations.get(exercise.name)
        if not preparation or (retry and preparation.done() and not preparation.result()):
            preparation = asyncio.create_task(self._run_preparation(exercise))
            self._preparations[exercise.name] = preparation
        return asyncio.shield(preparation)

    async def grade_source(
        self, exercise: Exercise, source: str, on_scored: Callable[[Verdict], None] | None = None
    ) -> Verdict:
        """`on_scored` is called in the event loop, with the verdict before it has hints."""
        loop = asyncio.get_running_loop()

        def notify_loop(verdict: Verdict) -> None:
            if on_scored:
                loop.call_soon_threadsafe(on_scored, verdict)

        callback = notify_loop if on_scored else None
        return await self._run_in_thread(self._grader.grade, exercise, source, callback)

    async def _run_preparation(self, exercise: Exercise) -> bool:
        try:
            await self.grade_source(exercise, exercise.stub)  # It warms the sandbox too.
        except Exception as error:
            log.warning("%s cannot be graded: %s", exercise.name, error)
            return False
        return True

    async def _run_in_thread[T](self, function: Callable[..., T], *arguments: Any) -> T:
        return await asyncio.wrap_future(self._pool.submit(function, *arguments))
