"""The server's grading: attempts, uploaded downloads, and regrades after an exercise changes."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from typing import Literal

from grader.classroom.store import Store
from grader.core.errors import GraderError, UsageError
from grader.core.identity import Student
from grader.core.submission import Submission
from grader.core.verdict import Verdict
from grader.course.exercise import Exercise
from grader.grading.grader import compute_fingerprint
from grader.services.async_grader import AsyncGrader
from grader.services.grading_plan import Download, GradingOutcome, GradingPlan
from grader.services.scheduler import FairScheduler

FIRST_RETRY_DELAY_SECONDS, MAX_RETRY_DELAY_SECONDS = 1, 300
MAX_QUEUED_ATTEMPTS = 3  # For one student at one exercise.
# Attempts that a grader failure delays have a limit of their own, so that a student can go on.
MAX_DELAYED_ATTEMPTS = 10
HINT_TIMEOUT_SECONDS = 0.25  # After which the scores are sent without waiting for the hints.
_BACKGROUND_OWNER = "background"

type Stage = Literal["preparing", "queued", "running", "delayed"]
type ProgressCallback = Callable[[int, int], None]  # The files that are done, and their total.

log = logging.getLogger(__name__)


class QueueFullError(Exception):
    """The student has too many attempts without a verdict."""


@dataclass(eq=False)
class _Entry:
    exercise: Exercise
    student_id: int
    source: str
    stage: Stage = "queued"
    has_failed: bool = False
    # The scores, while the hints are still being generated. They are not stored.
    early_verdict: Verdict | None = None
    has_scores: asyncio.Event = field(default_factory=asyncio.Event)

    def set_early_verdict(self, verdict: Verdict) -> None:
        self.early_verdict = verdict
        self.has_scores.set()


class AttemptQueue:
    def __init__(
        self,
        store: Store,
        grader: AsyncGrader,
        scheduler: FairScheduler,
        only_student: Student | None,
    ) -> None:
        """With `only_student`, no other stored code is run, since practice may be unconfined."""
        self.grader = grader
        self._store = store
        self._scheduler = scheduler
        self._only_student = only_student
        self._entries: set[_Entry] = set()
        self._tasks: dict[int, tuple[_Entry, asyncio.Task[None]]] = {}  # By attempt id.

    @asynccontextmanager
    async def run_queue(self, exercises: Mapping[str, Exercise]) -> AsyncIterator[None]:
        """Resume the pending attempts. Those unfinished at the end stay pending in the store."""
        only_student = self._only_student
        for attempt in self._store.attempts.list_pending_attempts():
            exercise = exercises.get(attempt.exercise)
            if exercise and (only_student is None or only_student.id == attempt.student_id):
                source = attempt.submission.source or ""
                self._start_attempt(attempt.id, _Entry(exercise, attempt.student_id, source))
        regrade = asyncio.create_task(self._regrade_exercises(list(exercises.values())))
        try:
            yield
        finally:
            tasks = [regrade, *(task for _, task in self._tasks.values())]
            for task in tasks:
                task.cancel()
            self.grader.cancel_preparations()
            await asyncio.gather(*tasks, return_exceptions=True)

    async def submit_attempt(
        self, exercise: Exercise, student: Student, submission: Submission
    ) -> int:
        """Returns the attempt's id once it is stored durably."""
        failures = [
            entry.has_failed
            for entry in self._entries
            if (entry.exercise.name, entry.student_id) == (exercise.name, student.id)
        ]
        if failures.count(False) >= MAX_QUEUED_ATTEMPTS or sum(failures) >= MAX_DELAYED_ATTEMPTS:
            raise QueueFullError
        self._entries.add(entry := _Entry(exercise, student.id, submission.source or ""))
        try:
            add_attempt = self._store.attempts.add_attempt
            id = await asyncio.to_thread(add_attempt, exercise.name, student, submission)
        except BaseException:
            self._entries.remove(entry)
            raise
        self._start_attempt(id, entry)
        return id

    async def wait_for_verdict(
        self, id: int, timeout_seconds: float, accepts_early_verdict: bool = False
    ) -> Verdict | None:
        """Returns the early verdict, if that is accepted and the hints are slow to follow it."""
        if id not in self._tasks:
            return None
        entry, task = self._tasks[id]
        if accepts_early_verdict:
            with suppress(TimeoutError):
                await asyncio.wait_for(entry.has_scores.wait(), timeout_seconds)
            timeout_seconds = HINT_TIMEOUT_SECONDS
        await asyncio.wait([task], timeout=timeout_seconds)
        return entry.early_verdict if accepts_early_verdict else None

    def get_stage(self, id: int) -> Stage:
        """For an attempt that has no verdict."""
        found = self._tasks.get(id)
        return found[0].stage if found else "queued"

    def list_stages(self) -> list[Stage]:
        return [entry.stage for entry, _ in list(self._tasks.values())]

    async def grade_download(
        self,
        author: str,
        exercise: Exercise,
        download: Download | None,
        on_progress: ProgressCallback = lambda *_: None,
    ) -> GradingOutcome:
        """As `grader grade` does, while it shares the machine as one more student."""
        await self._require_preparation(exercise)
        arguments = self._store, exercise, self.grader.options, download, self._only_student
        plan = await asyncio.to_thread(GradingPlan, *arguments)
        for index, (fingerprint, source) in enumerate(plan.sources.items()):
            on_progress(index, len(plan.sources))
            result: Verdict | GraderError
            try:
                async with self._scheduler.acquire_slot(_BACKGROUND_OWNER):
                    result = await self.grader.grade_source(exercise, source)
            except GraderError as error:
                result = error
            await asyncio.to_thread(plan.add_result, fingerprint, result)
        on_progress(len(plan.sources), len(plan.sources))
        return await asyncio.to_thread(plan.commit, author)

    def _start_attempt(self, id: int, entry: _Entry) -> None:
        self._entries.add(entry)
        self._tasks[id] = entry, asyncio.create_task(self._evaluate_with_retry(id, entry))

    async def _evaluate_with_retry(self, id: int, entry: _Entry) -> None:
        """A failure of the grader or the machine delays the verdict, and never becomes one."""
        delay = FIRST_RETRY_DELAY_SECONDS
        while True:
            try:
                await self._evaluate_attempt(id, entry)
                break
            except Exception as error:
                message = "attempt %d at %s is kept, to be tried again in %d s: %s"
                is_bug = not isinstance(error, UsageError)
                log.warning(message, id, entry.exercise.name, delay, error, exc_info=is_bug)
            entry.stage, entry.has_failed, entry.early_verdict = "delayed", True, None
            entry.has_scores.clear()
            await asyncio.sleep(delay)
            delay = min(2 * delay, MAX_RETRY_DELAY_SECONDS)
        entry.has_scores.set()
        self._entries.remove(entry)
        del self._tasks[id]

    async def _evaluate_attempt(self, id: int, entry: _Entry) -> None:
        entry.stage = "preparing"
        await self._require_preparation(entry.exercise)  # The fingerprint needs the answer key.
        fingerprint = compute_fingerprint(entry.exercise, entry.source, self.grader.options)
        verdict = None
        if not await asyncio.to_thread(self._store.verdicts.has_final_verdict, fingerprint):
            entry.stage = "queued"
            async with self._scheduler.acquire_slot(entry.student_id):
                entry.stage = "running"
                verdict = await self.grader.grade_source(
                    entry.exercise, entry.source, entry.set_early_verdict
                )
        await asyncio.to_thread(self._finish_attempt, id, fingerprint, verdict)

    def _finish_attempt(self, id: int, fingerprint: str, verdict: Verdict | None) -> None:
        with self._store.database.transaction(durable=False):
            if verdict:
                self._store.verdicts.save_verdict(fingerprint, verdict)
            self._store.attempts.finish_attempt(id, fingerprint)

    async def _require_preparation(self, exercise: Exercise) -> None:
        if not await self.grader.prepare_exercise(exercise, retry=True):
            raise GraderError(f"the answer key of {exercise.name} could not be built")

    async def _regrade_exercises(self, exercises: list[Exercise]) -> None:
        """One exercise at a time, so that the ones that students are using get the machine."""
        prepared = [each for each in exercises if await self.grader.prepare_exercise(each)]
        for exercise in prepared:
            try:
                outcome = await self.grade_download("", exercise, None)
            except UsageError as error:
                outcome = GradingOutcome(errors=[GraderError(error)])
            for failure in outcome.errors[:1]:
                log.warning("some work in %s keeps its earlier verdict: %s", exercise.name, failure)
            for change in outcome.score_changes:
                log.warning("%s was regraded, and %s moved from %g to %g", *change)
