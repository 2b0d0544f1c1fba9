"""What a student may see of their results, under the term's release settings."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import UTC, datetime

from grader.classroom.reports.public_results import hide_hidden_cases
from grader.classroom.store import Store
from grader.classroom.store.attempts import Attempt
from grader.classroom.store.results import LatePolicy, ResultReader
from grader.core.identity import Student
from grader.core.results import Lateness, Result
from grader.core.term import Schedule
from grader.services.class_progress import is_finished


@dataclass(frozen=True)
class StudentView:
    """One student's state in one exercise."""

    schedule: Schedule
    deadline: Lateness | None
    shows_hidden_results: bool
    shows_mark: bool
    has_work: bool
    mark: Result | None  # None while it is withheld, and where there is nothing to show.
    late_policy: LatePolicy

    @property
    def is_finished(self) -> bool:
        return self.mark is not None and is_finished(self.mark)

    def get_attempt_result(self, attempt: Attempt) -> Result | None:
        """The attempt by itself, whether or not it is the one that counts."""
        if not attempt.verdict:
            return None
        result = Result(
            exercise=attempt.exercise,
            submission=attempt.submission,
            verdict=attempt.verdict,
            lateness=self.late_policy.compute_attempt_lateness(attempt.submission.submitted_at),
        )
        return result if self.shows_hidden_results else hide_hidden_cases(result)


def load_student_view(store: Store, student: Student, exercise: str) -> StudentView:
    with store.database.read_transaction():
        reader, schedule = ResultReader(store), store.term.get_schedule(exercise)
        policy = reader.get_late_policy(student, exercise)
        result = next(iter(reader.list_student_results(student, exercise)), None)
    deadline, now = policy.compute_attempt_lateness(None), datetime.now(UTC)
    due = deadline.due if deadline else None
    is_unrestricted = student.role != "student"
    shows_mark = is_unrestricted or schedule.are_marks_released(now, due)
    has_work = bool(result and result.submission.file_name)
    has_feedback = bool(result and (result.overrides or result.comments))
    return StudentView(
        schedule=schedule,
        deadline=deadline,
        shows_hidden_results=is_unrestricted or schedule.are_hidden_results_released(now, due),
        shows_mark=shows_mark,
        has_work=has_work,
        mark=result if shows_mark and (has_work or has_feedback) else None,
        late_policy=policy,
    )
