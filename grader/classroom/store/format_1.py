"""Reads a store of format 1, and computes its marks by the rules that format 1 had."""

from __future__ import annotations

import heapq
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime

from grader.classroom.store.adjustments import Adjustments
from grader.classroom.store.database import Database
from grader.core.lateness import Deadline, compute_lateness, is_missing_submission, to_utc
from grader.core.results import Result
from grader.core.submission import Submission
from grader.core.verdict import Verdict

# The tables that format 2 replaces, each before those that it refers to.
REPLACED_TABLES = ("submissions", "attempts", "drafts", "adjustments", "deadlines", "students")


@dataclass(frozen=True)
class Row:
    """A row of `submissions`, or of `attempts` (`recorded_at` is None)."""

    id: int
    counts: bool
    fingerprint: str | None
    submission: Submission
    recorded_at: str | None


@dataclass
class Record:
    """One student's rows in one exercise, oldest first."""

    uploads: list[Row] = field(default_factory=list)
    attempts: list[Row] = field(default_factory=list)
    adjustments: Adjustments = field(default_factory=Adjustments)
    draft: str | None = None


@dataclass(frozen=True)
class Contents:
    spellings: dict[str, str]  # By case-folded key.
    records: dict[tuple[str, str], Record]  # By case-folded key and exercise.
    deadlines: dict[str, Deadline]


def read_contents(database: Database) -> Contents:
    fetch_rows, decode = database.fetch_rows, database.decode
    records: dict[tuple[str, str], Record] = {}
    for table, columns in (
        ("submissions", "is_current, fingerprint, body, recorded_at"),
        ("attempts", "counts, fingerprint, body, NULL"),
    ):
        query = f"SELECT student, exercise, id, {columns} FROM {table} ORDER BY id"
        for key, exercise, id, counts, fingerprint, body, recorded_at in fetch_rows(query):
            record = records.setdefault((key, exercise), Record())
            row = Row(id, bool(counts), fingerprint, decode(body, Submission), recorded_at)
            (record.uploads if table == "submissions" else record.attempts).append(row)
    for key, exercise, body in fetch_rows("SELECT student, exercise, body FROM adjustments"):
        records.setdefault((key, exercise), Record()).adjustments = decode(body, Adjustments)
    for key, exercise, source in fetch_rows("SELECT student, exercise, source FROM drafts"):
        records.setdefault((key, exercise), Record()).draft = source
    deadlines = fetch_rows("SELECT exercise, body FROM deadlines")
    return Contents(
        spellings=dict(fetch_rows("SELECT student, spelling FROM students")),
        records=records,
        deadlines={exercise: decode(body, Deadline) for exercise, body in deadlines},
    )


def compute_score(database: Database, record: Record, deadline: Deadline | None) -> float | None:
    """The latest work counted, but a late attempt only if it raised the score."""
    adjustments, results = record.adjustments, []
    for row in _sort_newest_first(record, deadline):
        query = "SELECT body FROM verdicts WHERE fingerprint = ?"
        exceptions = adjustments.extension, adjustments.days_late
        lateness = compute_lateness(row.submission, deadline, *exceptions) if deadline else None
        results.append(
            Result(
                exercise="",
                submission=row.submission,
                verdict=database.decode(database.fetch_value(query, row.fingerprint), Verdict),
                overrides=adjustments.overrides,
                lateness=lateness,
            )
        )
        if row.recorded_at or not (lateness and lateness.days_late):
            break
    submitted = [result for result in results if not is_missing_submission(result.submission)]
    return max((result.score for result in submitted or results), default=None)


def _sort_newest_first(record: Record, deadline: Deadline | None) -> Iterable[Row]:
    def get_time(row: Row) -> datetime:
        if row.submission.submitted_at:
            return to_utc(row.submission.submitted_at, deadline.tzinfo if deadline else None)
        if row.recorded_at and not is_missing_submission(row.submission):
            return datetime.fromisoformat(row.recorded_at)
        return datetime.min.replace(tzinfo=UTC)

    streams = [
        [row for row in rows[::-1] if row.counts] for rows in (record.attempts, record.uploads)
    ]
    return heapq.merge(*streams, key=get_time, reverse=True)
