"""Verdicts, cached by the fingerprint of the source and the exercise."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from msgspec import json

from grader.classroom.store.database import Database
from grader.core.identity import Student
from grader.core.submission import Submission
from grader.core.verdict import Verdict


class VerdictRepository:
    def __init__(self, database: Database) -> None:
        self._database = database

    def has_final_verdict(self, fingerprint: str) -> bool:
        """False for a provisional verdict too, so that its source is graded again."""
        query = (
            "SELECT 1 FROM verdicts WHERE fingerprint = ?"
            " AND json_extract(CAST(body AS TEXT), '$.is_provisional') IS NOT 1"
        )
        return bool(self._database.fetch_rows(query, fingerprint))

    def get_verdict(self, fingerprint: str) -> Verdict | None:
        query = "SELECT body FROM verdicts WHERE fingerprint = ?"
        body = self._database.fetch_value(query, fingerprint)
        return self._database.decode(body, Verdict) if body else None

    def save_verdict(self, fingerprint: str, verdict: Verdict) -> None:
        with self._database.transaction(durable=False) as connection:
            connection.execute(
                "INSERT INTO verdicts VALUES (?, ?, ?)"
                " ON CONFLICT DO UPDATE SET score = excluded.score, body = excluded.body",
                (fingerprint, verdict.score, json.encode(verdict)),
            )
            self._database.increment_revision()

    def iterate_counted_work(
        self, exercise: str, student: Student | None = None
    ) -> Iterator[tuple[str, Submission]]:
        """Each distinct fingerprint of the uploads and graded attempts, with a submission of it."""
        selects = [
            f"SELECT fingerprint, body FROM {view} WHERE exercise = ?1 AND fingerprint NOT NULL"
            " AND student_id = coalesce(?2, student_id) GROUP BY fingerprint"
            for view in ("counted_submissions", "counted_attempts")
        ]
        with self._database.open_snapshot() as snapshot, snapshot.translate_errors():
            values = (exercise, student and student.id)
            for fingerprint, body in snapshot.connection.execute(
                " UNION ALL ".join(selects), values
            ):
                yield fingerprint, snapshot.decode(body, Submission)

    def replace_fingerprints(self, exercise: str, replacements: Mapping[str, str]) -> None:
        """After a regrade, move the exercise's work from each old fingerprint to its new one."""
        if not replacements:
            return
        with self._database.transaction() as connection:
            for table in ("submissions", "attempts"):
                query = f"SELECT id, fingerprint FROM {table} WHERE exercise = ?"
                rows = self._database.fetch_rows(query, exercise)
                connection.executemany(
                    f"UPDATE {table} SET fingerprint = ? WHERE id = ?",
                    [(replacements[old], id) for id, old in rows if old in replacements],
                )
            self._database.increment_revision()
