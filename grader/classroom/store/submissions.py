"""The submissions from directories and downloads."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import partial

from msgspec import json, structs

from grader.classroom.marking import Upload
from grader.classroom.store.changes import Change, ChangeRepository
from grader.classroom.store.database import Database
from grader.classroom.store.students import StudentRepository, remove_shared_ids
from grader.core.identity import Identity, IdentityKind, Student
from grader.core.lateness import is_missing_submission
from grader.core.submission import Submission
from grader.text import Text


class SubmissionRepository:
    def __init__(
        self, database: Database, changes: ChangeRepository, students: StudentRepository
    ) -> None:
        self._database = database
        self._changes = changes
        self._students = students

    def record_download(
        self,
        exercise: str,
        entries: Sequence[tuple[Submission, str]],
        author: str,
        download: str = "",
        member_ids: Mapping[str, int] | None = None,
        kind: IdentityKind = "upload",
    ) -> None:
        """Store each (submission, fingerprint) as one change, unless all are stored already.

        `download` is the path that was graded. `member_ids` has the identity id of each member of
        the roster that intake used, by key.
        """
        identities = [
            create_upload_identity(exercise, each, (member_ids or {}).get(each.student), kind)
            for each, _ in entries
        ]
        with self._database.transaction() as connection:
            identity_ids, has_new = self._students.add_identities(remove_shared_ids(identities))
            if has_new:
                self._students.rebuild_students()
            receipts = [
                (
                    self.add_submission(exercise, identity_id, submission, fingerprint),
                    download,
                    submission.downloaded_at.isoformat() if submission.downloaded_at else None,
                )
                for identity_id, (submission, fingerprint) in zip(
                    identity_ids, entries, strict=True
                )
            ]
            if all(map(partial(self._is_latest_receipt, exercise), identity_ids, receipts)):
                return
            count = sum(not is_missing_submission(submission) for submission, _ in entries)
            summary = Text(
                f"{exercise}: graded {count} submission(s) from {download}.",
                f"{exercise}：评测了 {download} 中的 {count} 份作业。",
            )
            with self._changes.record_change(author, "grade", summary) as change:
                query = f"INSERT INTO receipts VALUES (NULL, ?, {change.id:d}, ?, ?)"
                connection.executemany(query, receipts)

    def add_submission(
        self, exercise: str, identity_id: int, submission: Submission, fingerprint: str
    ) -> int:
        """The id of the row, which is reused if it exists. It counts once it has a receipt."""
        database = self._database
        body = json.encode(structs.replace(submission, downloaded_at=None), order="sorted")
        query = "SELECT id, fingerprint FROM submissions WHERE identity_id = ? AND body = ?"
        for id, old_fingerprint in database.fetch_rows(query, identity_id, body):
            # If the grader failed on the file this time, its earlier verdict stays.
            query = (
                "UPDATE submissions SET fingerprint = ?1"
                " WHERE id = ?2 AND ?1 IN (SELECT fingerprint FROM verdicts) RETURNING id"
            )
            if fingerprint != old_fingerprint and database.fetch_rows(query, fingerprint, id):
                database.increment_revision()
            return int(id)
        query = "INSERT INTO submissions VALUES (NULL, ?, ?, ?, ?) RETURNING id"
        return int(database.fetch_value(query, exercise, identity_id, fingerprint, body))

    def list_uploads(
        self, student: Student, exercise: str | None
    ) -> list[tuple[str, Upload, bool]]:
        """The student's counted uploads, as (exercise, upload, whether it has a verdict)."""
        rows = self._database.fetch_rows(
            "SELECT exercise, body, fingerprint, download, downloaded_at, max(receipt_id),"
            " fingerprint IN (SELECT fingerprint FROM verdicts) FROM counted_submissions"
            " WHERE student_id = ? AND exercise = coalesce(?, exercise) GROUP BY id, download",
            student.id,
            exercise,
        )
        return [
            (
                name,
                Upload(
                    self._database.decode(body, Submission),
                    fingerprint,
                    download,
                    time and datetime.fromisoformat(time),
                    receipt_id,
                ),
                bool(is_graded),
            )
            for name, body, fingerprint, download, time, receipt_id, is_graded in rows
        ]

    def list_history(self, exercise: str, student: Student) -> list[Submission]:
        """Every stored submission, forgotten ones included, in the order of arrival."""
        rows = self._database.fetch_rows(
            "SELECT s.body FROM identities CROSS JOIN submissions AS s INDEXED BY submissions_by_identity"
            " ON identities.id = identity_id"
            " WHERE student_id = ? AND exercise = ? ORDER BY s.id",
            student.id,
            exercise,
        )
        return [self._database.decode(body, Submission) for (body,) in rows]

    def exclude_work(self, change: Change, exercise: str, student: Student) -> int:
        """Stop counting the student's uploads and attempts so far. Returns how many there were."""
        condition = "WHERE student_id = ?2 AND exercise = ?3"
        rows = self._database.fetch_rows(
            f"INSERT INTO exclusions SELECT ?1, receipt_id, NULL FROM counted_submissions {condition}"
            f" UNION ALL SELECT ?1, NULL, id FROM counted_attempts {condition} RETURNING 1",
            *(change.id, student.id, exercise),
        )
        return len(rows)

    def _is_latest_receipt(
        self, exercise: str, identity_id: int, receipt: tuple[int, str, str | None]
    ) -> bool:
        """Whether its student's latest counted receipt in that exercise equals `receipt`."""
        latest = self._database.fetch_rows(
            "SELECT id, download, downloaded_at FROM counted_submissions"
            " WHERE student_id = (SELECT student_id FROM identities WHERE id = ?) AND exercise = ?"
            " ORDER BY receipt_id DESC LIMIT 1",
            identity_id,
            exercise,
        )
        return latest == [receipt]


def create_upload_identity(
    exercise: str, submission: Submission, member_id: int | None, kind: IdentityKind = "upload"
) -> Identity:
    has_upload = not is_missing_submission(submission)
    return Identity(
        key=submission.student,
        name=submission.name,
        ids={kind: value for kind, value in submission.ids.items() if kind != "canvas_file"},
        kind=kind,
        exercise=exercise,
        upload_key=submission.upload_key or (submission.student if has_upload else ""),
        group=submission.group,
        member_id=member_id,
        is_ambiguous=bool(submission.candidates),
    )
