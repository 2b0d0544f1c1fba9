"""The data types of LTI. Field names are stored in `store.sqlite`."""

from __future__ import annotations

import hashlib
from datetime import datetime

from msgspec import Struct, json

from grader.core.identity import LTI_ID_PREFIX
from grader.core.submission import Role
from grader.text import Text


class LtiError(Exception):
    """A message or a request that was refused, or a platform that did not answer."""

    def __init__(self, english: str, chinese: str, is_outage: bool = False) -> None:
        super().__init__(english)
        self.reason = Text(english, chinese)
        self.is_outage = is_outage  # Whether other requests to the platform would fail too.


def compute_key(*parts: str) -> str:
    return hashlib.sha256(json.encode(parts)).hexdigest()[:16]


class KeyPair(Struct, frozen=True):
    """The tool's RSA keys, in PEM."""

    private_key: str
    public_key: str


class Invitation(Struct, frozen=True, kw_only=True):
    """An instructor's permission for the LMS at `origins` to register itself once."""

    token: str
    origins: tuple[str, ...]
    author: str
    expires_at: datetime


class Platform(Struct, frozen=True, kw_only=True):
    """One registration with an LMS. All hosted Canvas sites share one `issuer`."""

    issuer: str
    client_id: str
    origins: tuple[str, ...]  # Where the LMS serves its pages and services.
    authorization_url: str
    token_url: str
    key_set_url: str
    token_audience: str = ""  # Empty means `token_url`.
    author: str
    changed_at: datetime

    @property
    def key(self) -> str:
        return compute_key(self.issuer, self.client_id)


class LmsCourse(Struct, frozen=True, kw_only=True):
    """An LTI context. Nobody enters from it until an instructor has connected it."""

    platform_key: str
    deployment_id: str
    context_id: str
    title: str = ""
    requested_by: str = ""  # The name and email address in the first launch.
    members_url: str = ""
    line_items_url: str = ""
    scopes: tuple[str, ...] = ()  # Of the grade service.
    line_items: dict[str, str] = {}  # The exercise of each gradebook column, by URL.
    is_connected: bool = False
    author: str = ""  # Who last changed `is_connected`.
    changed_at: datetime | None = None
    refreshed_at: datetime | None = None
    refresh_error: Text = Text()

    @property
    def key(self) -> str:
        return compute_key(self.platform_key, self.deployment_id, self.context_id)

    @property
    def id_kind(self) -> str:
        """The kind under which a person's ids hold their user id on the course's platform."""
        return LTI_ID_PREFIX + self.platform_key


class Member(Struct, frozen=True, kw_only=True):
    """A user of one LMS course, as the latest launch and member list describe them."""

    user_id: str
    name: str = ""
    ids: dict[str, str] = {}  # Of `PERSON_ID_KINDS`.
    role: Role
    listed_role: Role | None = None  # In the member list. None if that does not have the user.


class Mark(Struct, frozen=True, kw_only=True):
    """The content of one gradebook cell."""

    score: float
    max_score: float
    comment: str = ""
    submitted_at: datetime | None = None


class Delivery(Struct, frozen=True, kw_only=True):
    """The latest request for one gradebook cell. It is stored before it is sent."""

    mark: Mark | None  # None clears the cell.
    timestamp: int  # In Unix seconds, and above that of the cell's previous request.
    is_confirmed: bool = False
    failure_count: int = 0
    error: Text = Text()
