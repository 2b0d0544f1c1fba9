"""Downloads that staff have uploaded to the server, while and after they are graded."""

from __future__ import annotations

import asyncio
import logging
from collections import deque
from dataclasses import dataclass

from grader.core.errors import UsageError
from grader.course.exercise import Exercise
from grader.services.attempt_queue import AttemptQueue
from grader.services.errors import InvalidRequestError
from grader.services.grading_plan import Download, GradingOutcome

MAX_RUNNING_JOBS = 4
MAX_LISTED_JOBS = 20

log = logging.getLogger(__name__)


@dataclass
class UploadJob:
    exercise: str
    location: str
    author: str
    graded_count: int = 0
    total_count: int | None = None  # Of the new or changed files, once it is known.
    outcome: GradingOutcome | None = None
    error_message: str = ""

    @property
    def is_running(self) -> bool:
        return self.outcome is None and not self.error_message

    def set_progress(self, graded_count: int, total_count: int) -> None:
        self.graded_count, self.total_count = graded_count, total_count


class UploadJobs:
    """A job that a restart interrupts changes no mark. Its verdicts serve the next upload."""

    def __init__(self) -> None:
        self.jobs: deque[UploadJob] = deque(maxlen=MAX_LISTED_JOBS)  # Newest first.
        self._tasks: set[asyncio.Task[None]] = set()
        self._lock = asyncio.Lock()  # Downloads are stored in the order in which they came.

    def start_job(
        self, queue: AttemptQueue, author: str, exercise: Exercise, download: Download
    ) -> None:
        if len(self._tasks) >= MAX_RUNNING_JOBS:
            raise InvalidRequestError(
                f"{MAX_RUNNING_JOBS} downloads are being graded. Wait until one has finished.",
                f"已有 {MAX_RUNNING_JOBS} 份下载正在评测，请等其中一份结束。",
            )
        self.jobs.appendleft(job := UploadJob(exercise.name, download.location, author))

        async def run_job() -> None:
            try:
                async with self._lock:
                    job.outcome = await queue.grade_download(
                        author, exercise, download, job.set_progress
                    )
            except Exception as error:
                is_bug = not isinstance(error, UsageError)
                log.warning("%s could not be graded: %s", job.location, error, exc_info=is_bug)
                job.error_message = str(error) or type(error).__name__

        self._tasks.add(task := asyncio.create_task(run_job()))
        task.add_done_callback(self._tasks.discard)

    def cancel_jobs(self) -> None:
        for task in self._tasks:
            task.cancel()
