"""The steps of a launch. Each step redeems the previous one's ticket, so none can be replayed."""

from __future__ import annotations

import secrets
from collections.abc import Sequence
from typing import NamedTuple

from grader.classroom.lti.deep_linking import LevelLink, sign_deep_linking_response
from grader.classroom.lti.launch import Launch, build_authorization_url, verify_launch
from grader.classroom.lti.records import LtiError, Platform
from grader.classroom.lti.registration import LAUNCH_PATH
from grader.classroom.lti.tickets import TicketRegistry
from grader.core.identity import Student
from grader.core.submission import Role
from grader.services.lti.courses import CourseService, require_connected
from grader.services.lti.platforms import PlatformService

LOGIN_TIMEOUT_SECONDS = 600
SELECTION_TIMEOUT_SECONDS = 3600


class _Login(NamedTuple):
    platform: Platform
    nonce: str
    browser_token: str


class LoginService:
    def __init__(self, platforms: PlatformService, courses: CourseService, tool_url: str) -> None:
        self._platforms = platforms
        self._courses = courses
        self._launch_url = tool_url + LAUNCH_PATH
        self._logins = TicketRegistry[_Login](LOGIN_TIMEOUT_SECONDS)
        self._entries = TicketRegistry[tuple[Launch, str]](LOGIN_TIMEOUT_SECONDS)
        self._selections = TicketRegistry[Launch](SELECTION_TIMEOUT_SECONDS)

    def start_login(self, platform: Platform, hints: dict[str, str], browser_token: str) -> str:
        """The URL for the browser. Without `browser_token`, the login can only select levels."""
        nonce = secrets.token_urlsafe()
        state = self._logins.issue_ticket(_Login(platform, nonce, browser_token))
        return build_authorization_url(platform, self._launch_url, hints, state, nonce)

    def receive_launch(self, state: str, id_token: str) -> tuple[Launch, str]:
        """The launch, and a ticket for `select_levels` or for `complete_launch`."""
        login = self._logins.redeem_ticket(state)
        platform = self._platforms.find_platform(login.platform.issuer, login.platform.client_id)
        launch = verify_launch(platform, self._platforms.keys, id_token, login.nonce)
        require_connected(self._courses.record_launch(launch))
        if not launch.deep_linking:
            return launch, self._entries.issue_ticket((launch, login.browser_token))
        if launch.member.role == "student":
            raise LtiError("Only staff can add levels.", "只有教学人员可以添加关卡。")
        return launch, self._selections.issue_ticket(launch)

    def complete_launch(self, ticket: str, browser_token: str) -> tuple[Launch, Student, Role]:
        """Only in the browser that started the login.

        Otherwise a student could sign a classmate in to their own account, and read the code
        that the classmate then writes.
        """
        launch, expected_token = self._entries.redeem_ticket(ticket)
        if not expected_token or expected_token != browser_token:
            raise LtiError(
                "This browser did not return the cookie of the login. Allow cookies for this site,"
                " and open the activity in the LMS again.",
                "浏览器没有返回本次登录的 Cookie。请允许本站使用 Cookie，再回到教学平台重新打开这个活动。",
            )
        return launch, *self._courses.enroll_launching_user(launch)

    def select_levels(self, ticket: str, levels: Sequence[LevelLink]) -> tuple[Launch, str]:
        """The Deep Linking launch, and the signed response to it."""
        launch = self._selections.redeem_ticket(ticket)
        keys = self._platforms.keys
        return launch, sign_deep_linking_response(launch, keys, self._launch_url, levels)
