"""The answers to a manual task, in the order in which staff mark them."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

from grader.classroom.store import Store
from grader.core.names import fold_case
from grader.core.results import Override, Result
from grader.core.verdict import TaskResult
from grader.services.overrides import compute_source_digest


class Answer(NamedTuple):
    result: Result
    task: TaskResult
    mark: Override | None

    @property
    def is_outdated(self) -> bool:
        """Whether the source that counts has changed since the mark was given."""
        digest = compute_source_digest(self.result.submission.source)
        return self.mark is not None and self.mark.source_digest not in ("", digest)

    @property
    def needs_mark(self) -> bool:
        return self.is_outdated or self.task.name in self.result.pending_tasks


class ReusableComment(NamedTuple):
    text: str
    score: float | None  # That it was given with.


def list_answers(store: Store, exercise: str | None = None) -> list[Answer]:
    """To every manual task, by student. Unassigned work waits until it has an author."""
    return [
        Answer(result, task, next((o for o in result.overrides if o.task == task.name), None))
        for result in store.iterate_results(exercise)
        if not result.is_unassigned
        for task in result.verdict.tasks
        if task.status == "pending"
    ]


def find_next_unmarked(answers: list[Answer], after_key: str = "") -> Answer | None:
    """The first after the student `after_key` that needs a mark, continuing from the start."""
    unmarked = [answer for answer in answers if answer.needs_mark]
    later = (a for a in unmarked if fold_case(a.result.student) > fold_case(after_key))
    return next(later, unmarked[0] if unmarked else None)


def list_reusable_comments(answers: list[Answer]) -> list[ReusableComment]:
    """What staff have written about these answers, the most frequent first."""
    counts: Counter[ReusableComment] = Counter()
    for result, task, mark in answers:
        if mark and mark.comment:
            counts[ReusableComment(mark.comment, mark.score)] += 1
        counts.update(ReusableComment(c.text, None) for c in result.comments if c.task == task.name)
    return [comment for comment, _ in counts.most_common()]
