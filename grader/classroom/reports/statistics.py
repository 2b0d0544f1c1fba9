"""Class statistics, computed in one pass that keeps a small row for each result."""

from __future__ import annotations

import statistics
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from msgspec import Struct

from grader.classroom.reports.formatting import (
    EMPTY_TEXT,
    DisplayStatus,
    describe_lateness,
    get_display_name,
    get_display_score,
    get_display_status,
    has_score,
)
from grader.core.build_check import BuildCheck
from grader.core.lateness import is_missing_submission
from grader.core.results import Result
from grader.core.term import compute_course_total
from grader.core.verdict import Cause, TaskResult
from grader.text import Text

UNDIAGNOSED_TITLES = {
    "partial": Text("Partly right, cause not identified", "部分正确，原因未确定"),
    "wrong": Text("Wrong result, cause not identified", "结果错误，原因未确定"),
    "error": Text("Error, cause not identified", "运行出错，原因未确定"),
    "timeout": Text("Out of time", "超时"),
}


class TaskScore(NamedTuple):
    """A task's status, and its points after any override."""

    task: str
    status: DisplayStatus
    score: float | None  # None for a manual task without a mark.


class Row(Struct, frozen=True, gc=False):
    """What class reports show of one result."""

    student: str
    name: str
    display_name: str
    score: float
    max_score: float
    task_scores: tuple[TaskScore, ...]  # Empty if there is a `problem`.
    problem: Text
    lateness: Text
    has_score: bool
    is_missing: bool
    has_overrides: bool
    is_pending: bool
    candidates: tuple[str, ...]  # The possible authors of unassigned work.
    possible_work: tuple[str, ...]


class CauseStatistics(Struct):
    """A cause, the tasks that it occurred in, and the rows that have it."""

    title: Text
    tasks: list[str] = []
    made_by: list[Row] = []

    def add_row(self, row: Row, task: str) -> None:
        if task not in self.tasks:
            self.tasks.append(task)
        if not self.made_by or self.made_by[-1] is not row:
            self.made_by.append(row)


class BuildCheckGroup(Struct):
    """The rows whose networks have the same size, losses and note on one device."""

    build_check: BuildCheck | None
    note: Text
    rows: list[Row] = []


class ExerciseStatistics(Struct):
    """One exercise's results."""

    name: str
    rows: list[Row] = []
    statuses: dict[str, Counter[DisplayStatus]] = {}  # By task, for the rows without a problem.
    _causes: dict[Cause, CauseStatistics] = {}
    _undiagnosed: dict[tuple[str, str], CauseStatistics] = {}  # By task and status.
    _build_checks: dict[object, BuildCheckGroup] = {}
    _interned_scores: dict[TaskScore, TaskScore] = {}  # Few are distinct, so rows share them.

    def add_result(self, result: Result) -> Row:
        row = self._create_row(result)
        self.rows.append(row)
        for task in result.verdict.tasks:
            if task.name not in self.statuses:
                self.statuses[task.name] = Counter()
            self._add_causes(row, task)
        for task_score in row.task_scores:
            self.statuses[task_score.task][task_score.status] += 1
        build_check, note = result.verdict.build_check, result.verdict.build_check_note
        if build_check or note:
            key = build_check and (
                build_check.device,
                build_check.parameter_count,
                *build_check.losses,
            )
            group = BuildCheckGroup(build_check, note)
            self._build_checks.setdefault((key, note), group).rows.append(row)
        return row

    def _create_row(self, result: Result) -> Row:
        submission, tasks = result.submission, result.verdict.tasks
        scores = (
            TaskScore(task.name, get_display_status(result, task), get_display_score(result, task))
            for task in ([] if submission.problem else tasks)
        )
        manual_tasks = {task.name for task in tasks if task.status == "pending"}
        return Row(
            student=result.student,
            name=submission.name,
            display_name=result.display_name,
            score=result.score,
            max_score=result.max_score,
            task_scores=tuple(self._interned_scores.setdefault(score, score) for score in scores),
            problem=submission.problem or EMPTY_TEXT,
            lateness=describe_lateness(result),
            has_score=has_score(result),
            has_overrides=any(override.task not in manual_tasks for override in result.overrides),
            is_missing=is_missing_submission(submission),
            is_pending=bool(manual_tasks and result.pending_tasks),
            candidates=submission.candidates,
            possible_work=result.possible_work,
        )

    def _add_causes(self, row: Row, task: TaskResult) -> None:
        for cause in task.causes:
            self._causes.setdefault(cause, CauseStatistics(cause.title)).add_row(row, task.name)
        if not task.causes and (title := UNDIAGNOSED_TITLES.get(task.status)):
            group = self._undiagnosed.setdefault((task.name, task.status), CauseStatistics(title))
            group.add_row(row, task.name)

    def get_success_status(self, task: str) -> DisplayStatus:
        """The status whose rate is reported for `task`: "marked" if it is manual."""
        statuses = self.statuses[task]
        return "marked" if statuses["pending"] or statuses["marked"] else "passed"

    @property
    def graded_rows(self) -> list[Row]:
        """The rows that the statistics include: those that had a file to grade."""
        return [row for row in self.rows if not row.problem]

    @property
    def problem_rows(self) -> list[Row]:
        return [row for row in self.rows if row.problem]

    @property
    def unassigned_rows(self) -> list[Row]:
        return [row for row in self.rows if row.candidates]

    @property
    def rows_by_problem(self) -> dict[Text, list[Row]]:
        groups: dict[Text, list[Row]] = {}
        for row in self.problem_rows:
            groups.setdefault(row.problem, []).append(row)
        return groups

    @property
    def pending_count(self) -> int:
        return sum(row.is_pending for row in self.rows)

    @property
    def max_score(self) -> float:
        return max(row.max_score for row in self.rows)

    @property
    def mean(self) -> float:
        return round(statistics.fmean([row.score for row in self.graded_rows] or [0]), 1)

    @property
    def median(self) -> float:
        return round(statistics.median([row.score for row in self.graded_rows] or [0]), 1)

    @property
    def full_score_count(self) -> int:
        return sum(row.score >= row.max_score for row in self.graded_rows)

    @property
    def distribution(self) -> list[int]:
        """The number of rows at 0-9%, 10-19%, ..., 90-99%, and 100% of `max_score`."""
        bins = Counter(
            10 if row.score >= row.max_score else int(round(10 * row.score / row.max_score, 9))
            for row in self.graded_rows
        )
        return [bins[index] for index in range(11)]

    @property
    def commonest_mistakes(self) -> list[CauseStatistics]:
        """The diagnosed causes by descending frequency, then the failures that have none."""
        return [
            cause
            for causes in (self._causes.values(), self._undiagnosed.values())
            for cause in sorted(causes, key=lambda cause: -len(cause.made_by))
        ]

    @property
    def build_check_groups(self) -> list[BuildCheckGroup]:
        return sorted(self._build_checks.values(), key=lambda group: -len(group.rows))


class CourseRow(NamedTuple):
    """One student's course total, and their row in each exercise."""

    student: str
    display_name: str
    total: float | None  # A percentage. None until every weighted mark is final.
    rows: dict[str, Row]


class ClassStatistics:
    """Every exercise's results. With `weights`, by exercise, also each student's course total."""

    def __init__(
        self, results: Iterable[Result] = (), weights: Mapping[str, float] | None = None
    ) -> None:
        self.weights = weights or {}
        self.course_rows: list[CourseRow] = []
        self._exercises: dict[str, ExerciseStatistics] = {}
        for student_results in group_by_student(results):
            self.add_student_results(student_results)

    def add_result(self, result: Result) -> Row:
        if result.exercise not in self._exercises:
            self._exercises[result.exercise] = ExerciseStatistics(result.exercise)
        return self._exercises[result.exercise].add_result(result)

    def add_student_results(self, results: Sequence[Result]) -> None:
        rows = {result.exercise: self.add_result(result) for result in results}
        if self.weights and not any(result.is_unassigned for result in results):
            total = compute_course_total(results, self.weights)
            name = get_display_name(results)
            self.course_rows.append(CourseRow(results[0].student, name, total, rows))

    @property
    def exercises(self) -> list[ExerciseStatistics]:
        return [self._exercises[name] for name in sorted(self._exercises)]


def group_by_student(results: Iterable[Result]) -> Iterator[list[Result]]:
    """`results` must be ordered by student, as the store returns them."""
    return (list(group) for _, group in groupby(results, key=lambda result: result.student))
