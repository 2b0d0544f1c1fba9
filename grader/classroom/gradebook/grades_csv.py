"""grades.csv: a row for each student and exercise."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TextIO

from grader.classroom.gradebook.cells import Cell, Table, write_csv
from grader.classroom.gradebook.scores import get_blank_reason
from grader.core.lateness import is_missing_submission
from grader.core.results import Result

COLUMNS = (
    *("student", "name", "exercise", "score", "max_score", "status", "problem"),
    *("submitted_at", "late", "days_late", "late_penalty", "override"),
)


def write_grades_csv(results: Iterable[Result], stream: TextIO) -> None:
    """Write to a stream that was opened with `newline=""`."""
    write_csv(build_detail_table(results, writes_zeros=True), stream)


def build_detail_table(results: Iterable[Result], writes_zeros: bool) -> Table:
    """The header and rows. After `COLUMNS` comes a column for each task name."""
    rows = [_build_row(result, writes_zeros) for result in results]
    task_names = dict.fromkeys(name for _, task_scores in rows for name in task_scores)
    header: list[Cell] = [*COLUMNS, *(f"task_{n}" if n in COLUMNS else n for n in task_names)]
    return [header, *([*cells, *map(task_scores.get, task_names)] for cells, task_scores in rows)]


def _build_row(result: Result, writes_zeros: bool) -> tuple[list[Cell], dict[str, float | None]]:
    """The cells of `COLUMNS`, and the score of each task."""
    submission, lateness, pending_tasks = result.submission, result.lateness, result.pending_tasks
    if submission.source is None:
        status = "missing" if is_missing_submission(submission) else "problem"
    else:
        status = "pending" if pending_tasks else "graded"
    is_blank = not writes_zeros and submission.source is None and bool(get_blank_reason(result))
    is_late = lateness.days_late > 0 if lateness else submission.flagged_late
    cells: list[Cell] = [
        *(result.student, submission.name, result.exercise),
        None if is_blank or pending_tasks else result.score,
        *(result.max_score, status, submission.problem.en),
        submission.submitted_at.isoformat(" ", "seconds") if submission.submitted_at else None,
        "yes" if is_late else "no",
        *((lateness.days_late, lateness.penalty) if lateness else (None, None)),
        "; ".join(f"{each.task or 'total'}: {each.reason}" for each in result.overrides),
    ]
    task_scores = {
        task.name: None if is_blank or task.name in pending_tasks else result.get_task_score(task)
        for task in result.verdict.tasks
    }
    return cells, task_scores
