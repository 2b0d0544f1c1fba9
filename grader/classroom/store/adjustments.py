"""What staff decide for one student: extensions, days late, overrides and comments."""

from __future__ import annotations

from collections import defaultdict
from datetime import datetime

from msgspec import Struct, structs

from grader.classroom.store.changes import Change, ChangeRepository
from grader.classroom.store.database import Database
from grader.classroom.store.students import StudentRepository
from grader.core.identity import Student
from grader.core.results import Comment, Override


class Adjustments(Struct, kw_only=True, omit_defaults=True):
    """One student's, in one exercise."""

    extension: datetime | None = None
    days_late: int | None = None  # Stated by staff, in place of the download's evidence.
    overrides: list[Override] = []
    comments: list[Comment] = []


class AdjustmentRepository:
    """No regrade changes these. Setting None removes a value."""

    def __init__(
        self, database: Database, changes: ChangeRepository, students: StudentRepository
    ) -> None:
        self._database = database
        self._changes = changes
        self._students = students

    def get_adjustments(self, student: Student) -> defaultdict[str, Adjustments]:
        """By exercise. Where joined records both have a value, the later one applies."""
        rows = self._database.fetch_rows(
            "SELECT exercise, kind, item, a.body FROM identities"
            " JOIN active_adjustments AS a ON identities.id = identity_id"
            " WHERE student_id = ? AND exercise != '' ORDER BY a.id",
            student.id,
        )
        latest = {(exercise, kind, item): body for exercise, kind, item, body in rows}
        by_exercise: defaultdict[str, Adjustments] = defaultdict(Adjustments)
        decode = self._database.decode
        for (exercise, kind, item), body in latest.items():
            if body is None:
                continue
            adjustments = by_exercise[exercise]
            if kind == "extension":
                adjustments.extension = decode(body, datetime)
            elif kind == "days_late":
                adjustments.days_late = decode(body, int)
            elif kind == "override":
                adjustments.overrides.append(decode(body, Override))
            else:
                adjustments.comments.append(structs.replace(decode(body, Comment), id=int(item)))
        return by_exercise

    def list_adjustments(self) -> list[tuple[str, Student, Adjustments]]:
        """Everyone's, by exercise and then student."""
        entries = [
            (exercise, student, adjustments)
            for student in self._students.list_students()
            for exercise, adjustments in self.get_adjustments(student).items()
        ]
        return sorted(entries, key=lambda entry: entry[0])

    def set_extension(
        self, change: Change, exercise: str, student: Student, due: datetime | None
    ) -> None:
        self._add_value(change, "extension", exercise, student, due)

    def set_days_late(
        self, change: Change, exercise: str, student: Student, days: int | None
    ) -> None:
        self._add_value(change, "days_late", exercise, student, days)

    def set_override(
        self, change: Change, exercise: str, student: Student, override: Override
    ) -> None:
        self._add_value(change, "override", exercise, student, override, override.task or "")

    def remove_override(
        self, change: Change, exercise: str, student: Student, task: str | None
    ) -> None:
        self._add_value(change, "override", exercise, student, None, task or "")

    def add_comment(
        self, change: Change, exercise: str, student: Student, comment: Comment
    ) -> None:
        comment_id = self._database.fetch_value("SELECT coalesce(max(id), 0) + 1 FROM adjustments")
        self._add_value(change, "comment", exercise, student, comment, str(comment_id))

    def remove_comment(
        self, change: Change, exercise: str, student: Student, comment_id: int
    ) -> None:
        self._add_value(change, "comment", exercise, student, None, str(comment_id))

    def _add_value(
        self,
        change: Change,
        kind: str,
        exercise: str,
        student: Student,
        value: object,
        item: str = "",
    ) -> None:
        """For a student on no roster, the value follows that exercise's upload if it is assigned."""
        identities = {} if student.kind == "member" else self._students.list_identities(student)
        upload_ids = (id for id, identity in identities.items() if identity.exercise == exercise)
        identity_id = next(upload_ids, student.id)
        self._changes.add_value(
            change, kind, value, exercise=exercise, identity_id=identity_id, item=item
        )
