"""The live state of the enrolled students: who has finished, and who is blocked on which task."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from msgspec import structs

from grader.classroom.reports.statistics import ClassStatistics
from grader.classroom.store import Store
from grader.classroom.store.attempts import AttemptStatistics
from grader.classroom.store.results import ResultReader
from grader.core.identity import Student
from grader.core.results import Result
from grader.core.verdict import TaskResult


class BlockedStudent(NamedTuple):
    student: Student
    exercise: str
    task: TaskResult  # In their latest attempt.
    attempts_without_progress: int
    submitted_at: datetime | None


@dataclass
class ClassProgress:
    student_count: int = 0
    attempt_count: int = 0
    started_counts: Counter[str] = field(default_factory=Counter)  # By exercise.
    finished_counts: Counter[str] = field(default_factory=Counter)
    blocked: list[BlockedStudent] = field(default_factory=list)  # The longest blocked first.
    not_started: list[Student] = field(default_factory=list)
    # Of the latest work of the blocked students.
    statistics: ClassStatistics = field(default_factory=ClassStatistics)


def compute_class_progress(store: Store, exercises: Collection[str]) -> ClassProgress:
    progress = ClassProgress()
    with store.open_snapshot() as snapshot:
        reader = ResultReader(snapshot)
        for student in snapshot.students.list_students():
            if not (student.enrollments and student.is_in_gradebook):
                continue
            attempt_statistics = snapshot.attempts.compute_statistics(student)
            results = [
                result
                for result in reader.list_student_results(student, None)
                if result.exercise in exercises
                and (result.submission.source is not None or result.overrides)
            ]
            progress.student_count += 1
            progress.attempt_count += sum(s.attempt_count for s in attempt_statistics.values())
            progress.not_started += [] if results else [student]
            for result in results:
                progress.started_counts[result.exercise] += 1
                if is_finished(result):
                    progress.finished_counts[result.exercise] += 1
                    continue
                statistics = attempt_statistics.get(result.exercise, AttemptStatistics())
                latest = result
                if (
                    attempt := snapshot.attempts.get_attempt(statistics.latest_id)
                ) and attempt.verdict:
                    time = attempt.submission.submitted_at
                    submission = structs.replace(result.submission, submitted_at=time)
                    latest = structs.replace(result, submission=submission, verdict=attempt.verdict)
                _add_unfinished(progress, student, latest, statistics.count_since_best)
    progress.blocked.sort(key=lambda blocked: -blocked.attempts_without_progress)
    return progress


def is_finished(result: Result) -> bool:
    """Whether each task has passed, has full points, or is for staff to mark."""
    return not _list_open_tasks(result)


def _add_unfinished(
    progress: ClassProgress, student: Student, latest: Result, attempts_without_progress: int
) -> None:
    """A late attempt may solve everything and still not be the one that counts."""
    if not (open_tasks := _list_open_tasks(latest)):
        progress.finished_counts[latest.exercise] += 1
        return
    task = min(open_tasks, key=lambda task: task.status == "blank")
    time = latest.submission.submitted_at
    progress.blocked.append(
        BlockedStudent(student, latest.exercise, task, attempts_without_progress, time)
    )
    progress.statistics.add_result(latest)


def _list_open_tasks(result: Result) -> list[TaskResult]:
    if result.score >= result.max_score:
        return []
    return [
        task
        for task in result.verdict.tasks
        if task.status != "pending" and result.get_task_score(task) < task.max_score
    ]
