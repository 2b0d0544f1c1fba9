"""Personal links, sign-in sessions and the server's own secrets."""

from __future__ import annotations

import hashlib
import secrets
import time
from datetime import timedelta

from grader.classroom.store.database import Database
from grader.classroom.store.students import StudentRepository
from grader.core.identity import ROSTER_ORIGIN, Student
from grader.core.submission import Role

INSTRUCTOR_LINK_SECRET = "instructor's link"
PRACTICE_LINK_SECRET = "link of student practice"
_TOKEN_BYTES = 24
_OWN_IDENTITIES = "identity_id IN (SELECT id FROM identities WHERE student_id = ?)"


class CredentialRepository:
    """Tokens are looked up by digest, so that the time taken reveals nothing of them."""

    def __init__(self, database: Database, students: StudentRepository) -> None:
        self._database = database
        self._students = students

    def get_secret(self, name: str) -> str:
        """A random URL-safe token of 192 bits, created the first time that `name` is requested."""
        query = "SELECT value FROM secrets WHERE name = ?"
        if (secret := self._database.fetch_value(query, name)) is None:
            with self._database.transaction() as connection:
                row = (name, secrets.token_urlsafe(_TOKEN_BYTES))
                connection.execute("INSERT OR IGNORE INTO secrets VALUES (?, ?)", row)
                secret = self._database.fetch_value(query, name)
        return str(secret)

    def revoke_secret(self, name: str) -> None:
        with self._database.transaction() as connection:
            connection.execute("DELETE FROM secrets WHERE name = ?", (name,))

    def get_link_token(self, student: Student) -> str:
        """The token of the student's link, created the first time that it is requested."""
        query = f"SELECT token FROM links WHERE {_OWN_IDENTITIES} ORDER BY rowid"
        with self._database.transaction():
            if (token := self._database.fetch_value(query, student.id)) is None:
                self.add_link(student.id, token := secrets.token_urlsafe(_TOKEN_BYTES))
        return str(token)

    def add_link(self, identity_id: int, token: str) -> None:
        row = (compute_token_digest(token), identity_id, token)
        self._database.fetch_rows("INSERT INTO links VALUES (?, ?, ?)", *row)

    def revoke_credentials(self, student: Student) -> None:
        """End the student's links and sessions."""
        with self._database.transaction() as connection:
            for table in ("links", "sessions"):
                connection.execute(f"DELETE FROM {table} WHERE {_OWN_IDENTITIES}", (student.id,))

    def create_session(self, student: Student, role: Role, lifetime: timedelta) -> str:
        token, now = secrets.token_urlsafe(_TOKEN_BYTES), time.time()
        with self._database.transaction(durable=False) as connection:
            connection.execute("DELETE FROM sessions WHERE expires_at < ?", (now,))
            row = (compute_token_digest(token), student.id, role, now + lifetime.total_seconds())
            connection.execute("INSERT INTO sessions VALUES (?, ?, ?, ?)", row)
        return token

    def revoke_session(self, token: str) -> None:
        with self._database.transaction() as connection:
            digest = compute_token_digest(token)
            connection.execute("DELETE FROM sessions WHERE digest = ?", (digest,))

    def authenticate(self, token: str) -> tuple[Student, Role] | None:
        """A link works while the roster lists its holder, and a session while they are enrolled."""
        rows = self._database.fetch_rows(
            "SELECT identity_id, NULL FROM links WHERE digest = ?1 UNION ALL"
            " SELECT identity_id, role FROM sessions WHERE digest = ?1 AND expires_at > ?2",
            compute_token_digest(token),
            time.time(),
        )
        for identity_id, session_role in rows:
            student = self._students.find_by_identity(identity_id)
            if student and (role := session_role or student.enrollments.get(ROSTER_ORIGIN)):
                # A session never outlives the enrollment that gave its role.
                is_current = role in student.enrollments.values()
                return (student, role) if is_current else None
        return None


def compute_token_digest(token: str) -> bytes:
    return hashlib.sha256(token.encode(errors="replace")).digest()
