"""The editor's text. A save replaces only the versions that its author has seen."""

from __future__ import annotations

from collections.abc import Collection
from datetime import UTC, datetime

from msgspec import Struct

from grader.classroom.store.database import Database
from grader.core.identity import Student

MAX_CONFLICTING_DRAFTS = 10


class Draft(Struct, frozen=True):
    version: int
    saved_at: str | None  # In ISO 8601.
    source: str


class DraftRepository:
    def __init__(self, database: Database) -> None:
        self._database = database

    def list_drafts(self, exercise: str, student: Student) -> list[Draft]:
        """Newest first. More than one is a conflict, which the student has to resolve."""
        rows = self._database.fetch_rows(
            "SELECT version, saved_at, source FROM identities JOIN drafts ON id = identity_id"
            " WHERE student_id = ? AND exercise = ? ORDER BY version DESC",
            student.id,
            exercise,
        )
        return [Draft(*row) for row in rows]

    def save_draft(
        self, exercise: str, student: Student, source: str, replaced_versions: Collection[int]
    ) -> int | None:
        """The version that holds `source`, or None if there are too many conflicting drafts."""
        with self._database.transaction(durable=False) as connection:
            drafts = self.list_drafts(exercise, student)
            equal = next((draft for draft in drafts if draft.source == source), None)
            replaced = [d for d in drafts if d.version in replaced_versions and d is not equal]
            if not equal and len(drafts) - len(replaced) >= MAX_CONFLICTING_DRAFTS:
                return None
            versions = [(draft.version,) for draft in replaced]
            connection.executemany("DELETE FROM drafts WHERE version = ?", versions)
            if equal:
                return equal.version
            query = "INSERT INTO drafts VALUES (NULL, ?, ?, ?, ?) RETURNING version"
            row = (exercise, student.id, datetime.now(UTC).isoformat(), source)
            return int(self._database.fetch_value(query, *row))
