"""Grades a directory or a download into the store, on this machine or on a cluster."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable
from contextlib import ExitStack
from functools import cache, partial
from pathlib import Path

import psutil

from grader.classroom.store import Store
from grader.core.errors import UsageError
from grader.course.exercise import Exercise
from grader.execution.isolation import IsolationMode
from grader.grading.answer_key.cache import has_answer_key
from grader.grading.batch import Graded, grade_all
from grader.grading.grader import Grader, Options
from grader.services.grading_plan import Download, GradingOutcome, GradingPlan

SAMPLE_DIRECTORY = "sample_class"
SAMPLE_OUTPUT_DIRECTORY = "sample"

# Wraps the results as they arrive. The second argument is their total number.
type ProgressTracker = Callable[[Iterable[Graded], int], Iterable[Graded]]


def grade_class(
    store: Store,
    author: str,
    exercise: Exercise,
    download: Download,
    options: Options,
    job_count: int | None = None,
    scheduler: str | None = None,
    track_progress: ProgressTracker = lambda results, _: results,
) -> GradingOutcome:
    """A failure of the grader on one file is in the outcome, and does not stop the others."""
    with ExitStack() as stack:

        @cache
        def start_grader() -> Grader:
            grader = stack.enter_context(Grader([exercise], options))
            grader.get_answer_key(exercise)  # An error in the exercise stops the run here.
            return grader

        if not scheduler and not has_answer_key(exercise):
            start_grader()  # The fingerprints need the key, and one sandbox then serves both.
        plan = GradingPlan(store, exercise, options, download)
        if not plan.sources:
            results: Iterable[Graded] = ()
        elif scheduler:
            from grader.grading.cluster.client import grade_on_cluster  # Dask is an optional extra.

            results = grade_on_cluster(scheduler, exercise, plan.sources, options)
        else:
            is_trusted = options.isolation is IsolationMode.TRUSTED
            job_count = 1 if is_trusted else job_count or get_default_job_count(exercise)
            results = grade_all(partial(start_grader().grade, exercise), plan.sources, job_count)
        if isinstance(results, Generator):
            stack.callback(results.close)
            results = track_progress(results, len(plan.sources))
        for fingerprint, result in results:
            plan.add_result(fingerprint, result)
    return plan.commit(author)


def find_sample_class(exercise: Exercise) -> Path:
    directory = exercise.directory / SAMPLE_DIRECTORY
    if not directory.is_dir():
        raise UsageError(f"{exercise.name} has no sample class. Name a directory of submissions.")
    return directory


def has_real_class(store: Store) -> bool:
    return any(student.kind in ("member", "upload") for student in store.students.list_students())


def get_default_job_count(exercise: Exercise) -> int:
    """One for each core, unless that many at their memory limit would not fit."""
    process = psutil.Process()
    has_affinity = hasattr(process, "cpu_affinity")
    core_count = len(process.cpu_affinity()) if has_affinity else psutil.cpu_count()
    job_bytes = exercise.settings.limits.memory_mb * 2**20
    return max(1, min(core_count or 1, psutil.virtual_memory().available // job_bytes))
