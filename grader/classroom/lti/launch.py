"""The OpenID Connect login that a platform initiates, and the signed launch that answers it."""

from __future__ import annotations

from typing import Any, Literal
from urllib.parse import urlencode

import msgspec
from pylti1p3.cookie import CookieService
from pylti1p3.message_launch import MessageLaunch
from pylti1p3.registration import Registration
from pylti1p3.request import Request
from pylti1p3.session import SessionService
from pylti1p3.tool_config.abstract import ToolConfAbstract

from grader.classroom.lti.members import collect_ids, parse_role
from grader.classroom.lti.records import KeyPair, LmsCourse, LtiError, Member, Platform
from grader.classroom.lti.transport import (
    create_registration,
    create_session,
    translate_platform_errors,
)

LEVEL_PARAMETER = "level"
_SPECIFICATION = "https://purl.imsglobal.org/spec"
_CORE_CLAIMS = ("message_type", "deployment_id", "roles", "context", "custom", "lis", "ext")
_CLAIM_NAMES = {
    **{name: f"{_SPECIFICATION}/lti/claim/{name}" for name in (*_CORE_CLAIMS, "tool_platform")},
    "grade_service": f"{_SPECIFICATION}/lti-ags/claim/endpoint",
    "member_service": f"{_SPECIFICATION}/lti-nrps/claim/namesroleservice",
    "deep_linking": f"{_SPECIFICATION}/lti-dl/claim/deep_linking_settings",
}


class _Context(msgspec.Struct, frozen=True):
    id: str
    title: str | None = None


class _GradeService(msgspec.Struct, frozen=True):
    scope: tuple[str, ...] = ()
    lineitems: str | None = None
    lineitem: str | None = None


class _MemberService(msgspec.Struct, frozen=True):
    context_memberships_url: str = ""


class DeepLinkingSettings(msgspec.Struct, frozen=True):
    deep_link_return_url: str
    accept_multiple: bool | str = False
    data: Any = None

    @property
    def accepts_multiple(self) -> bool:
        return self.accept_multiple in (True, "true")


class _Claims(msgspec.Struct, frozen=True, kw_only=True, rename=_CLAIM_NAMES):
    sub: str
    nonce: str
    name: str | None = None
    email: str | None = None
    message_type: Literal["LtiResourceLinkRequest", "LtiDeepLinkingRequest"]
    deployment_id: str
    roles: list[str]
    context: _Context
    custom: dict[str, Any] = {}
    lis: dict[str, Any] = {}
    ext: dict[str, Any] = {}  # Moodle's.
    tool_platform: dict[str, Any] = {}
    grade_service: _GradeService = _GradeService()
    member_service: _MemberService = _MemberService()
    deep_linking: DeepLinkingSettings | None = None


class Launch(msgspec.Struct, frozen=True, kw_only=True):
    """What a platform has signed."""

    platform: Platform
    course: LmsCourse  # With the activity's own line item only.
    member: Member
    level: str  # Empty for a link to the whole course.
    deep_linking: DeepLinkingSettings | None  # Set if the user is choosing levels for the LMS.
    # Moodle gives a non-editing teacher the role Instructor here, and Learner in the member list.
    is_role_ambiguous: bool


def build_authorization_url(
    platform: Platform, redirect_url: str, hints: dict[str, str], state: str, nonce: str
) -> str:
    """Where the browser asks for the launch. `hints` are the platform's own login parameters."""
    parameters = hints | {
        "scope": "openid",
        "response_type": "id_token",
        "response_mode": "form_post",
        "prompt": "none",
        "client_id": platform.client_id,
        "redirect_uri": redirect_url,
        "state": state,
        "nonce": nonce,
    }
    separator = "&" if "?" in platform.authorization_url else "?"
    return platform.authorization_url + separator + urlencode(parameters)


def verify_launch(platform: Platform, keys: KeyPair, id_token: str, nonce: str) -> Launch:
    """Check the signature, issuer, audience, expiry, nonce and claims of `id_token`."""
    with translate_platform_errors(), create_session(platform) as session:
        request = Request()  # type: ignore[abstract]
        message = _MessageLaunch(
            request,
            _ToolConfiguration(create_registration(platform, keys)),  # type: ignore[abstract]
            session_service=SessionService(request),
            cookie_service=CookieService(),  # type: ignore[abstract]
            requests_session=session,
        )
        claims = msgspec.convert(message.verify_token(id_token), _Claims)
    if claims.nonce != nonce:
        raise LtiError(
            "The launch has the nonce of another login.", "启动消息的 nonce 与本次登录不符。"
        )
    return _create_launch(platform, claims)


def _create_launch(platform: Platform, claims: _Claims) -> Launch:
    if not (role := parse_role(claims.roles)):
        raise LtiError(
            "Only the course's students, teaching assistants and teachers can open this activity.",
            "只有本课程的学生、助教和教师可以打开这个活动。",
        )
    strings = {
        name: str(value)
        for name, value in (claims.custom | claims.ext | claims.lis).items()
        if isinstance(value, str | int)
    }
    ids = collect_ids(
        sid=strings.get("person_sourcedid"),
        email=claims.email,
        username=strings.get("user_username") or strings.get("username"),
        canvas=strings.get("canvas_user_id"),
    )
    member = Member(user_id=claims.sub, name=claims.name or "", ids=ids, role=role)
    is_deep_linking = claims.message_type == "LtiDeepLinkingRequest"
    level, grade_service = strings.get(LEVEL_PARAMETER, ""), claims.grade_service
    has_line_item = level and not is_deep_linking
    course = LmsCourse(
        platform_key=platform.key,
        deployment_id=claims.deployment_id,
        context_id=claims.context.id,
        title=claims.context.title or claims.context.id,
        requested_by=", ".join(filter(None, (claims.name, claims.email))),
        members_url=claims.member_service.context_memberships_url,
        line_items_url=grade_service.lineitems or "",
        scopes=grade_service.scope,
        line_items={grade_service.lineitem: level}
        if has_line_item and grade_service.lineitem
        else {},
    )
    is_moodle = claims.tool_platform.get("product_family_code") == "moodle"
    return Launch(
        platform=platform,
        course=course,
        member=member,
        level=level,
        deep_linking=claims.deep_linking if is_deep_linking else None,
        is_role_ambiguous=is_moodle and role == "instructor",
    )


class _ToolConfiguration(ToolConfAbstract[Request]):
    """The one registration that the login was started for."""

    def __init__(self, registration: Registration) -> None:
        self._registration = registration

    def find_registration_by_issuer(self, iss: str, *_: Any, **__: Any) -> Registration:
        if iss != self._registration.get_issuer():
            raise ValueError(f"expected the issuer {self._registration.get_issuer()}, got {iss}")
        return self._registration


class _MessageLaunch(MessageLaunch[Request, _ToolConfiguration, SessionService, CookieService]):
    """Runs the library's checks but those of the state, the nonce and the deployment.

    The library accepts a nonce more than once. The deployment is a part of `LmsCourse.key`.
    """

    def verify_token(self, id_token: str) -> Any:
        self._id_token = id_token
        self.set_auto_validation(False)
        # `validate_registration` checks the audience. `iat` would fail on a clock that is behind.
        self.set_jwt_verify_options({"verify_aud": False, "verify_iat": False, "require": ["exp"]})
        self.validate_jwt_format().validate_registration().validate_jwt_signature()
        return self.validate_message().get_launch_data()

    def _get_request_param(self, key: str) -> str:
        return self._id_token
