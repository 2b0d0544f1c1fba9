"""The result type that every report renders: a submission, its verdict and its adjustments."""

from __future__ import annotations

from datetime import datetime

from msgspec import Struct

from grader.core.submission import Submission
from grader.core.verdict import TaskResult, Verdict

# The task status that a staff mark replaces.
PENDING_STATUS = "pending"


class Override(Struct, frozen=True, kw_only=True):
    """A score set by staff, for one task or (`task` is None) the whole exercise."""

    task: str | None = None
    score: float
    reason: str  # For the staff's record.
    comment: str = ""  # For the student.
    # The digest of the source that was marked. It shows staff that the source has changed since.
    source_digest: str = ""


class Comment(Struct, frozen=True, kw_only=True):
    """Feedback from staff on the exercise, on one task or on one line. It has no score."""

    text: str
    task: str | None = None
    line: int | None = None  # From 1. None if the source that counts no longer has `code`.
    code: str = ""  # The text of that line.
    id: int = 0


class Lateness(Struct, frozen=True, kw_only=True):
    """How a submission compares with the student's own deadline."""

    due: datetime
    extended: bool = False
    days_late: int = 0
    penalty: float = 0.0  # The fraction of the score that is lost, from 0 to 1.


class Result(Struct, frozen=True, kw_only=True):
    """One student's mark in one exercise. The score is derived from its parts."""

    exercise: str
    submission: Submission
    verdict: Verdict  # Every task is `blank` where the submission has a `problem`.
    overrides: list[Override] = []
    lateness: Lateness | None = None
    comments: list[Comment] = []
    # An id that distinguishes the student from others of the same name. Empty if there are none.
    name_qualifier: str = ""
    # The keys of unassigned work in this exercise that may be this student's.
    possible_work: tuple[str, ...] = ()
    # The best score of the student's other submissions with the same overrides. It is set when an
    # extension could otherwise lower the score, by changing which submission counts.
    min_score: float = 0

    @property
    def student(self) -> str:
        return self.submission.student

    @property
    def display_name(self) -> str:
        """The name to show in a page. It is unique in the class."""
        name = self.submission.name or self.student
        return f"{name} ({self.name_qualifier})" if self.name_qualifier else name

    @property
    def is_unassigned(self) -> bool:
        """Whether the author is ambiguous. `submission.candidates` has the possible authors."""
        return bool(self.submission.candidates)

    @property
    def pending_tasks(self) -> list[str]:
        """The manual tasks that staff have not marked. Until there are none, `score` is partial."""
        overridden = {override.task for override in self.overrides}
        return [
            task.name
            for task in self.verdict.tasks
            if str(task.status) == PENDING_STATUS and not {None, task.name} & overridden
        ]

    @property
    def max_score(self) -> float:
        return self.verdict.max_score

    @property
    def score(self) -> float:
        """An override of the whole exercise is final. Otherwise lateness scales the tasks' sum."""
        for override in self.overrides:
            if override.task is None:
                return override.score
        earned = sum(self.get_task_score(task) for task in self.verdict.tasks)
        penalty = self.lateness.penalty if self.lateness else 0
        return max(round(earned * (1 - penalty), 2), self.min_score)

    def get_task_score(self, task: TaskResult) -> float:
        """The task's points after any override."""
        return next((o.score for o in self.overrides if o.task == task.name), task.score)
