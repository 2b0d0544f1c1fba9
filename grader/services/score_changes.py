"""Applies a staff change, and reports the marks that it moved."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from grader.classroom.store import Store
from grader.classroom.store.changes import Action, Change
from grader.classroom.store.repositories import Repositories
from grader.classroom.store.results import ResultReader
from grader.core.identity import Student
from grader.core.results import Result
from grader.text import Text

type ResultPairs = Iterator[tuple[Result | None, Result | None]]


class ScoreChange(NamedTuple):
    """A score of None means that the student has no result."""

    exercise: str
    student: str
    before: float | None
    after: float | None


@dataclass
class Outcome:
    change: Change
    score_changes: list[ScoreChange] = field(default_factory=list)
    notes: list[Text] = field(default_factory=list)


@contextmanager
def apply_change(
    store: Store,
    author: str,
    action: Action,
    summary: Text,
    *,
    exercise: str | None = None,
    students: Sequence[Student] | None = None,
    undone_id: int | None = None,
) -> Iterator[Outcome]:
    """Run the block as one logged change. `exercise` and `students` limit the marks compared."""
    with store.open_snapshot() as before:
        with store.changes.record_change(author, action, summary, undone_id) as change:
            outcome = Outcome(change)
            yield outcome
        for old, new in iterate_result_pairs(store, before, exercise, students):
            scores = old.score if old else None, new.score if new else None
            if scores[0] != scores[1] and (result := new or old):
                outcome.score_changes.append(ScoreChange(result.exercise, result.student, *scores))


def iterate_result_pairs(
    store: Store,
    before: Repositories,
    exercise: str | None = None,
    students: Sequence[Student] | None = None,
) -> ResultPairs:
    """Each result in the snapshot `before`, with the same person's result now."""
    with store.open_snapshot() as after:
        old_reader, new_reader = ResultReader(before), ResultReader(after)
        earlier: dict[int, list[Student]] = {}
        for old in before.students.list_students() if students is None else students:
            if new := after.students.find_by_identity(old.id):
                earlier.setdefault(new.id, []).append(old)
        for new in after.students.list_students() if students is None else students:
            new_results = _index_results(new_reader, new, exercise)
            old_results = [_index_results(old_reader, s, exercise) for s in earlier.get(new.id, ())]
            for name in sorted({*new_results, *(name for each in old_results for name in each)}):
                # Where two records were joined, the higher mark is the one that the person had.
                found = (each[name] for each in old_results if name in each)
                yield max(found, key=lambda r: r.score, default=None), new_results.get(name)


def _index_results(
    reader: ResultReader, student: Student, exercise: str | None
) -> dict[str, Result]:
    results = reader.list_student_results(student, exercise) if student.is_in_gradebook else []
    return {result.exercise: result for result in results}
