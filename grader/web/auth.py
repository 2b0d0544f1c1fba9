"""Who a request comes from."""

from __future__ import annotations

import hmac
from dataclasses import dataclass
from typing import Protocol

from starlette.responses import Response

from grader.classroom.store import Store
from grader.classroom.store.credentials import (
    INSTRUCTOR_LINK_SECRET,
    PRACTICE_LINK_SECRET,
    compute_token_digest,
)
from grader.core.identity import PRACTICE_KEY, Identity, Student
from grader.core.submission import Role
from grader.web.address import Address

STAFF_ROLES: tuple[Role, ...] = ("ta", "instructor")
PRACTICE_IDENTITY = Identity(key=PRACTICE_KEY, kind="practice")


@dataclass(frozen=True)
class User:
    role: Role
    student: Student | None  # None for the instructor's link that `grader serve` prints.

    @property
    def is_staff(self) -> bool:
        return self.role in STAFF_ROLES

    @property
    def label(self) -> str:
        """The author's name in the audit log."""
        if self.student is None:
            return "instructor"
        key, name = self.student.key, self.student.name
        return f"{name} ({key})" if name and name != key else key

    @property
    def tag(self) -> str:
        """Distinguishes users in a request header and in the rate limits. It is no secret."""
        return str(self.student.id) if self.student else "instructor"


class TokenAuthenticator:
    """It reads the store on every request, so that a new roster or link applies at once."""

    def __init__(self, store: Store, is_class: bool, is_confined: bool) -> None:
        self.is_class = is_class
        # Unconfined code can do all that the user can, so other accounts must be kept out too.
        self.requires_token = is_class or not is_confined
        self.practice_student = (
            None if is_class else store.students.ensure_student(PRACTICE_IDENTITY)
        )
        self._credentials = store.credentials

    def find_user(self, token: str) -> User | None:
        if not self.is_class:
            is_allowed = not self.requires_token or self._matches_secret(
                token, PRACTICE_LINK_SECRET
            )
            return User("student", self.practice_student) if is_allowed else None
        if found := self._credentials.authenticate(token):
            student, role = found
            return User(role, student)
        return (
            User("instructor", None)
            if self._matches_secret(token, INSTRUCTOR_LINK_SECRET)
            else None
        )

    def _matches_secret(self, token: str, name: str) -> bool:
        secret = self._credentials.get_secret(name)
        return hmac.compare_digest(compute_token_digest(token), compute_token_digest(secret))


class HasAddress(Protocol):
    @property
    def address(self) -> Address: ...


def get_cookie_name(address: Address) -> str:
    """Browsers share cookies among a host's ports."""
    return f"tensorgrader-{address.port}"


def set_session_cookie(response: Response, app_state: HasAddress, token: str) -> None:
    address = app_state.address
    response.set_cookie(get_cookie_name(address), token, httponly=True, secure=address.is_https)
