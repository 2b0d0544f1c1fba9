"""Who a platform's users are: their roles, their ids, and a course's member list."""

from __future__ import annotations

from collections.abc import Collection

import msgspec
from pylti1p3.names_roles import NamesRolesProvisioningService

from grader.classroom.lti.records import LmsCourse, Member
from grader.classroom.lti.transport import PlatformConnector, translate_platform_errors
from grader.core.submission import Role

MEMBERS_SCOPE = "https://purl.imsglobal.org/spec/lti-nrps/scope/contextmembership.readonly"
# A platform replaces the variables that it knows, and sends the others unchanged.
CUSTOM_PARAMETERS = {"username": "$User.username", "canvas_user_id": "$Canvas.user.id"}
_CONTEXT_ROLE_PREFIX = "http://purl.imsglobal.org/vocab/lis/v2/membership"
# In order of precedence: Canvas gives a teaching assistant the Instructor role too.
_ROLES: dict[str, Role] = {
    "/Instructor#TeachingAssistant": "ta",
    "#Instructor": "instructor",
    "#Administrator": "instructor",
    "#Learner": "student",
}


class _ListedMember(msgspec.Struct):
    user_id: str | int
    roles: list[str]
    status: str = "Active"
    name: str | None = None
    email: str | None = None
    lis_person_sourcedid: str | None = None
    ext_user_username: str | None = None  # Moodle's.


def parse_role(role_uris: Collection[str]) -> Role | None:
    """The role in the course. Roles in the institution or the system grant nothing."""
    for suffix, role in _ROLES.items():
        if _CONTEXT_ROLE_PREFIX + suffix in role_uris or suffix.partition("#")[2] in role_uris:
            return role
    return None


def collect_ids(**values: str | None) -> dict[str, str]:
    """The ids that are neither empty nor a variable that the platform did not replace."""
    stripped = {kind: (value or "").strip() for kind, value in values.items()}
    return {kind: value for kind, value in stripped.items() if value and value[0] != "$"}


def fetch_members(connector: PlatformConnector, course: LmsCourse) -> list[Member]:
    """The course's active students and staff, from all pages of the list."""
    service = NamesRolesProvisioningService(
        connector, {"context_memberships_url": course.members_url}
    )
    with translate_platform_errors():
        entries = msgspec.convert(service.get_members(), list[_ListedMember])
    return [
        Member(
            user_id=str(entry.user_id),
            name=entry.name or "",
            ids=collect_ids(
                sid=entry.lis_person_sourcedid, email=entry.email, username=entry.ext_user_username
            ),
            role=role,
            listed_role=role,
        )
        for entry in entries
        if entry.status == "Active" and (role := parse_role(entry.roles))
    ]
