"""Migrates a store from format 1 to format 2."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from itertools import count
from pathlib import Path
from typing import NamedTuple

from msgspec import json, structs

from grader.classroom.store import format_1
from grader.classroom.store.changes import Change
from grader.classroom.store.credentials import PRACTICE_LINK_SECRET
from grader.classroom.store.database import Database
from grader.classroom.store.repositories import Repositories
from grader.classroom.store.results import ResultReader
from grader.classroom.store.schema import FORMAT_2_TABLES
from grader.classroom.store.submissions import create_upload_identity
from grader.core.files import TEMPORARY_PREFIX
from grader.core.identity import PRACTICE_KEY, Identity, IdentityKind, Student
from grader.core.paths import BUNDLED
from grader.text import Text

AUTHOR = "format 1"
_LINK_SECRET_PREFIX = "link of student "


class Migration(NamedTuple):
    backup_path: Path
    moved_marks: list[str]  # One line for each.


def migrate_format_1(database: Database) -> Migration:
    """Run it in a write transaction, so that the backup has all that is migrated."""
    backup_path = _write_backup(database)
    contents = format_1.read_contents(database)
    old_scores = {
        key: format_1.compute_score(database, record, contents.deadlines.get(key[1]))
        for key, record in contents.records.items()
    }
    for table in format_1.REPLACED_TABLES:
        database.fetch_rows(f"DROP TABLE {table}")
    for statement in FORMAT_2_TABLES:
        database.fetch_rows(statement)
    repositories = Repositories(database)
    students = _Importer(repositories, contents).import_contents()
    moved_marks = list(_describe_moved_marks(repositories, students, old_scores, contents))
    details = "".join(f"\n{line}" for line in moved_marks)
    summary = Text(
        f"Upgraded the store. Marks that moved: {len(moved_marks)}.{details}",
        f"已升级数据库。有变动的成绩：{len(moved_marks)} 项。{details}",
    )
    with repositories.changes.record_change(AUTHOR, "migrate", summary):
        return Migration(backup_path, moved_marks)


def _write_backup(database: Database) -> Path:
    names = (f"store.format-1{f'.{number}' * (number > 1)}.sqlite" for number in count(1))
    path = next(path for path in map(database.path.with_name, names) if not path.exists())
    temporary_path = path.with_name(TEMPORARY_PREFIX + path.name)
    temporary_path.unlink(missing_ok=True)
    temporary_path.touch(mode=0o600)
    try:
        with database.open_snapshot() as source, closing(sqlite3.connect(temporary_path)) as copy:
            source.connection.backup(copy)
        return temporary_path.rename(path)
    finally:
        temporary_path.unlink(missing_ok=True)


class _Importer:
    def __init__(self, repositories: Repositories, contents: format_1.Contents) -> None:
        self._repositories = repositories
        self._database = repositories.database
        self._contents = contents
        query = "SELECT name, value FROM secrets WHERE name LIKE ? AND name != ?"
        rows = self._database.fetch_rows(query, f"{_LINK_SECRET_PREFIX}%", PRACTICE_LINK_SECRET)
        self._links = {name.removeprefix(_LINK_SECRET_PREFIX): token for name, token in rows}
        self._upload_kind: IdentityKind = "sample" if self._is_sample_only() else "upload"
        self._identity_ids: dict[str, int] = {}  # By key: one of that student's identities.

    def import_contents(self) -> dict[str, Student]:
        """Returns the students by their key in format 1."""
        repositories, records = self._repositories, self._contents.records
        summary = Text("Imported the contents of format 1.", "已导入格式 1 的数据。")
        with repositories.changes.record_change(AUTHOR, "migrate", summary) as change:
            for exercise, deadline in self._contents.deadlines.items():
                repositories.term.set_deadline(change, exercise, deadline)
            for key, token in self._links.items():
                repositories.credentials.add_link(self._add_member(key), token)
                query = "DELETE FROM secrets WHERE name = ?"
                self._database.fetch_rows(query, _LINK_SECRET_PREFIX + key)
            for (key, exercise), record in records.items():
                self._import_work(change, key, exercise, record)
            for key in {key for key, _ in records} - self._identity_ids.keys():
                self._add_member(key)
            repositories.students.rebuild_students()
            found = {
                k: repositories.students.find_by_identity(i) for k, i in self._identity_ids.items()
            }
            students = {key: student for key, student in found.items() if student}
            for (key, exercise), record in records.items():
                self._import_adjustments(change, students[key], exercise, record)
        return students

    def _import_work(
        self, change: Change, key: str, exercise: str, record: format_1.Record
    ) -> None:
        fetch_value = self._database.fetch_value
        forgotten: list[tuple[int | None, int | None]] = []  # Receipt id, attempt id.
        has_current = any(row.counts for row in record.uploads)
        for row in sorted(record.uploads, key=lambda row: row.counts):
            identity = create_upload_identity(exercise, row.submission, None, self._upload_kind)
            identity_id = self._add_identity(key, identity)
            submission_id = self._repositories.submissions.add_submission(
                exercise, identity_id, row.submission, row.fingerprint or ""
            )
            query = "INSERT INTO receipts VALUES (NULL, ?, ?, '', NULL) RETURNING id"
            receipt_id = fetch_value(query, submission_id, change.id)
            forgotten += [] if has_current else [(receipt_id, None)]
        for row in record.attempts:
            submission = row.submission
            identity_id = self._add_member(key, submission.name, submission.ids)
            time = (submission.submitted_at or change.time).isoformat()
            values = (row.id, exercise, identity_id, time, row.fingerprint, json.encode(submission))
            fetch_value("INSERT INTO attempts VALUES (?, ?, ?, ?, ?, ?)", *values)
            forgotten += [(None, row.id)] if row.fingerprint and not row.counts else []
        if record.draft is not None:
            query = "INSERT INTO drafts VALUES (NULL, ?, ?, NULL, ?)"
            fetch_value(query, exercise, self._add_member(key), record.draft)
        if forgotten:
            summary = Text(f"{exercise}: forgot {key}.", f"{exercise}：移除了 {key}。")
            with self._repositories.changes.record_change(AUTHOR, "forget", summary) as forget:
                for ids in forgotten:
                    fetch_value("INSERT INTO exclusions VALUES (?, ?, ?)", forget.id, *ids)

    def _import_adjustments(
        self, change: Change, student: Student, exercise: str, record: format_1.Record
    ) -> None:
        repository, adjustments = self._repositories.adjustments, record.adjustments
        if adjustments.extension:
            repository.set_extension(change, exercise, student, adjustments.extension)
        if adjustments.days_late is not None:
            repository.set_days_late(change, exercise, student, adjustments.days_late)
        for override in adjustments.overrides:
            repository.set_override(change, exercise, student, override)

    def _add_member(self, key: str, name: str = "", ids: dict[str, str] | None = None) -> int:
        kind: IdentityKind = "practice" if key == PRACTICE_KEY else "member"
        return self._add_identity(key, Identity(key=key, name=name, ids=ids or {}, kind=kind))

    def _add_identity(self, key: str, identity: Identity) -> int:
        spelling = self._contents.spellings.get(key, key)
        # The practice user and the sample class are found again by their key alone.
        migrated_key = key if identity.kind in ("member", "upload") else ""
        identity = structs.replace(identity, key=spelling, migrated_key=migrated_key)
        [identity_id], _ = self._repositories.students.add_identities([identity])
        self._identity_ids[key] = identity_id
        return identity_id

    def _is_sample_only(self) -> bool:
        """Whether the store has the work of bundled sample classes, and of nobody else."""
        records = {k: v for k, v in self._contents.records.items() if k[0] != PRACTICE_KEY}
        return not self._links and all(
            record == format_1.Record(record.uploads)
            and all(_is_sample_file(exercise, row) for row in record.uploads)
            for (_, exercise), record in records.items()
        )


def _is_sample_file(exercise: str, row: format_1.Row) -> bool:
    submission = row.submission
    directory = BUNDLED / "exercises" / exercise / "sample_class"
    return not submission.ids and (directory / submission.file_name).is_file()


def _describe_moved_marks(
    repositories: Repositories,
    students: dict[str, Student],
    old_scores: dict[tuple[str, str], float | None],
    contents: format_1.Contents,
) -> Iterator[str]:
    reader = ResultReader(repositories)
    for (key, exercise), old_score in sorted(old_scores.items()):
        student, spelling = students[key], contents.spellings.get(key, key)
        results = reader.list_student_results(student, exercise) if student.is_in_gradebook else []
        if old_score is None or (results and results[0].score == old_score):
            continue
        new_score = f"{results[0].score:g}" if results else "not in the gradebook"
        joined = f" (joined with {student.key})" if student.key != spelling else ""
        yield f"{exercise}  {spelling}: {old_score:g} -> {new_score}{joined}"
