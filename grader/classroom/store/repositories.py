"""All of the store's repositories, over one connection."""

from __future__ import annotations

from grader.classroom.store.adjustments import AdjustmentRepository
from grader.classroom.store.attempts import AttemptRepository
from grader.classroom.store.changes import ChangeRepository
from grader.classroom.store.credentials import CredentialRepository
from grader.classroom.store.database import Database
from grader.classroom.store.drafts import DraftRepository
from grader.classroom.store.settings import SettingRepository
from grader.classroom.store.students import StudentRepository
from grader.classroom.store.submissions import SubmissionRepository
from grader.classroom.store.term import TermRepository
from grader.classroom.store.verdicts import VerdictRepository


class Repositories:
    def __init__(self, database: Database) -> None:
        self.database = database
        self.changes = ChangeRepository(database)
        self.students = StudentRepository(database, self.changes)
        self.credentials = CredentialRepository(database, self.students)
        self.submissions = SubmissionRepository(database, self.changes, self.students)
        self.attempts = AttemptRepository(database)
        self.drafts = DraftRepository(database)
        self.verdicts = VerdictRepository(database)
        self.adjustments = AdjustmentRepository(database, self.changes, self.students)
        self.term = TermRepository(database, self.changes)
        self.settings = SettingRepository(database)
