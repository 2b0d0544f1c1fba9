"""What runs on a Dask worker: the same `Grader` as a local run, with one sandbox and device worker."""

from __future__ import annotations

import hashlib
import threading
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from grader import __version__
from grader.core.errors import GraderError, UsageError
from grader.core.paths import BUNDLED
from grader.core.verdict import Verdict
from grader.course.exercise import Exercise, load_exercise
from grader.grading.answer_key.cache import compute_exercise_digest
from grader.grading.grader import Grader, Options


@dataclass(frozen=True)
class Job:
    """What a worker must match. It reads the course from its own disk."""

    version: str
    course: Path | None  # None for the bundled course, wherever the worker has it installed.
    exercise: str
    source_digest: str
    full_digest: str  # Also covers data files, which only building the answer key reveals.
    options: Options

    @property
    def resource(self) -> str:
        """The Dask resource that only workers registered for this job have."""
        return "tensorgrader-" + hashlib.sha256(repr(self).encode()).hexdigest()[:16]


_graders: dict[Job, tuple[Grader, Exercise]] = {}
_active_counts: Counter[Job] = Counter()
_lock = threading.Lock()


async def register_worker(job: Job, dask_worker: Any) -> str | None:
    """Offer this worker's threads to `job`, or return why it is refused."""
    if job.resource not in dask_worker.state.total_resources:
        try:
            with _lock:
                _get_grader(job)
        except UsageError as error:
            return str(error)
        await dask_worker.set_resources(**{job.resource: dask_worker.state.nthreads})
    return None


def grade_source(job: Job, source: str) -> Verdict:
    with _lock:
        grader, exercise = _get_grader(job)
        _active_counts[job] += 1
    try:
        grader.get_answer_key(exercise)
        if compute_exercise_digest(exercise) != job.full_digest:
            raise GraderError(f"a worker has another version of a file that {job.exercise} reads")
        return grader.grade(exercise, source)
    finally:
        with _lock:
            _active_counts[job] -= 1


def _get_grader(job: Job) -> tuple[Grader, Exercise]:
    if job not in _graders:
        if job.version != __version__:
            raise UsageError(f"it has tensorgrader {__version__}, expected {job.version}")
        exercise = load_exercise(job.course or BUNDLED, job.exercise)
        if exercise.digest != job.source_digest:
            raise UsageError(f"it has another version of the grader, a framework or {job.exercise}")
        for idle_job in [other for other in _graders if not _active_counts[other]]:
            _graders.pop(idle_job)[0].close()
        _graders[job] = Grader([exercise], job.options), exercise
    return _graders[job]
