"""The evaluations that students request on the web page."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import NamedTuple

from msgspec import Struct, json, structs

from grader.classroom.store.changes import Change
from grader.classroom.store.database import Database
from grader.core.identity import Student
from grader.core.submission import Submission
from grader.core.verdict import Verdict


class Attempt(Struct, frozen=True):
    """One press of Evaluate."""

    id: int
    exercise: str
    student_id: int
    submission: Submission
    verdict: Verdict | None  # None until it is graded.
    is_counted: bool  # False if it was discarded or forgotten.


class AttemptScore(NamedTuple):
    id: int
    exercise: str
    submitted_at: str  # In ISO 8601.
    fingerprint: str
    score: float


class AttemptStatistics(Struct):
    """One student's counted, graded attempts at one exercise."""

    attempt_count: int = 0
    best_score: float = 0
    count_since_best: int = 0  # The attempts after the last one that raised the score.
    latest_id: int = 0


class AttemptRepository:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add_attempt(self, exercise: str, student: Student, submission: Submission) -> int:
        """Store an attempt durably before it is graded. One without a time is dated now."""
        with self._database.transaction():
            time = submission.submitted_at or datetime.now(UTC)
            body = json.encode(structs.replace(submission, submitted_at=time))
            query = "INSERT INTO attempts VALUES (NULL, ?, ?, ?, NULL, ?) RETURNING id"
            row = (exercise, student.id, time.isoformat(), body)
            return int(self._database.fetch_value(query, *row))

    def finish_attempt(self, id: int, fingerprint: str) -> None:
        """Give the attempt a saved verdict. If a power failure undoes this, it is pending again."""
        with self._database.transaction(durable=False):
            query = "UPDATE attempts SET fingerprint = ? WHERE id = ? RETURNING id"
            if not self._database.fetch_rows(query, fingerprint, id):
                raise KeyError(id)
            self._database.increment_revision()

    def discard_attempt(self, change: Change, id: int) -> None:
        self._database.fetch_rows("INSERT INTO exclusions VALUES (?, NULL, ?)", change.id, id)

    def get_attempt(self, id: int) -> Attempt | None:
        # As text, an id above SQLite's largest integer matches nothing and raises nothing.
        return next(iter(self._select_attempts("a.id = ?", str(id))), None)

    def list_pending_attempts(self) -> list[Attempt]:
        """The attempts that have no verdict yet, oldest first."""
        return self._select_attempts("a.fingerprint IS NULL")[::-1]

    def list_attempts(
        self,
        exercise: str,
        student: Student,
        limit: int = -1,
        offset: int = 0,
        include_excluded: bool = False,
    ) -> list[Attempt]:
        """Newest first, pending ones included. A `limit` of -1 lists all."""
        table = (
            "(SELECT attempts.id, exercise, student_id FROM identities"
            " CROSS JOIN attempts INDEXED BY attempts_by_identity ON identities.id = identity_id)"
            if include_excluded
            else "counted_attempts"
        )
        condition = (
            f"a.id IN (SELECT id FROM {table} WHERE student_id = ? AND exercise = ?"
            " ORDER BY id DESC LIMIT ? OFFSET ?)"
        )
        return self._select_attempts(condition, student.id, exercise, limit, offset)

    def iterate_scores(self, student: Student, exercise: str | None) -> Iterator[AttemptScore]:
        """The student's counted, graded attempts, oldest first."""
        rows = self._database.fetch_rows(
            "SELECT id, exercise, submitted_at, fingerprint, score"
            " FROM counted_attempts JOIN verdicts USING (fingerprint)"
            " WHERE student_id = ? AND exercise = coalesce(?, exercise) ORDER BY id",
            student.id,
            exercise,
        )
        return map(AttemptScore._make, rows)

    def compute_statistics(self, student: Student) -> dict[str, AttemptStatistics]:
        """By exercise."""
        by_exercise: dict[str, AttemptStatistics] = {}
        for attempt in self.iterate_scores(student, None):
            statistics = by_exercise.setdefault(attempt.exercise, AttemptStatistics())
            statistics.attempt_count += 1
            is_better = attempt.score > statistics.best_score
            statistics.count_since_best = 0 if is_better else statistics.count_since_best + 1
            statistics.best_score = max(statistics.best_score, attempt.score)
            statistics.latest_id = attempt.id
        return by_exercise

    def _select_attempts(self, condition: str, *values: object) -> list[Attempt]:
        rows = self._database.fetch_rows(
            "SELECT a.id, exercise, student_id, a.body, verdicts.body,"
            " NOT EXISTS (SELECT 1 FROM active_exclusions WHERE attempt_id = a.id)"
            " FROM attempts AS a JOIN identities ON identities.id = identity_id"
            f" LEFT JOIN verdicts USING (fingerprint) WHERE {condition} ORDER BY a.id DESC",
            *values,
        )
        decode = self._database.decode
        return [
            Attempt(
                id,
                exercise,
                student_id,
                decode(submission, Submission),
                decode(verdict, Verdict) if verdict else None,
                bool(is_counted),
            )
            for id, exercise, student_id, submission, verdict, is_counted in rows
        ]
