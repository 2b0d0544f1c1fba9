"""What a request handler works with: the application's state, the user and their language."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property, wraps
from inspect import iscoroutinefunction
from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response

from grader.classroom.reports.templating import create_environment
from grader.classroom.store import Store
from grader.core.identity import Student
from grader.core.submission import Role
from grader.services.attempt_queue import AttemptQueue
from grader.services.lti import LtiTool
from grader.services.upload_jobs import UploadJobs
from grader.text import LANGUAGES, Language, Text
from grader.web.address import Address
from grader.web.auth import TokenAuthenticator, User, get_cookie_name
from grader.web.levels import Level
from grader.web.limits import RateLimiter, RateLimiters

LANGUAGE_COOKIE = "tensorgrader-language"
NOT_FOUND = Text("There is no such page.", "没有这个页面。")
NOT_SIGNED_IN = Text(
    "Open your personal link, or this course in your LMS, to sign in."
    " If that no longer works, ask your instructor.",
    "请通过你的专属链接或教学平台进入。如果已经失效，请联系老师。",
)
USER_CHANGED = Text(
    "Someone else has signed in with this browser. Open your personal link again.",
    "这个浏览器已登录了其他人。请重新打开你的专属链接。",
)
FORBIDDEN = Text("Your account does not open this page.", "你的账户无权打开这个页面。")
LEVEL_CLOSED = Text("This level is not open yet.", "本关尚未开放。")

type Endpoint = Callable[[Request], Awaitable[Response]]


class HttpError(Exception):
    def __init__(self, status: int, reason: Text, retry_after: int = 0) -> None:
        self.status, self.reason, self.retry_after = status, reason, retry_after


@dataclass(frozen=True)
class AppState:
    levels: dict[str, Level]
    store: Store
    queue: AttemptQueue
    authenticator: TokenAuthenticator
    address: Address
    language: Language  # Until a user chooses another.
    lti: LtiTool
    upload_jobs: UploadJobs = field(default_factory=UploadJobs)
    rate_limiters: RateLimiters = field(default_factory=RateLimiters)


class RequestContext:
    """The cached properties read the store, so their first use belongs in a thread."""

    def __init__(self, request: Request) -> None:
        self.request = request
        self.app_state: AppState = request.app.state.app_state
        self.store = self.app_state.store
        self.token = request.cookies.get(get_cookie_name(self.app_state.address), "")
        requested = request.query_params.get("lang"), request.cookies.get(LANGUAGE_COOKIE)
        supported = (language for name in requested for language in LANGUAGES if language == name)
        self.language: Language = next(supported, self.app_state.language)

    @cached_property
    def optional_user(self) -> User | None:
        return self.app_state.authenticator.find_user(self.token)

    @property
    def user(self) -> User:
        if not self.optional_user:
            raise HttpError(403, NOT_SIGNED_IN)
        return self.optional_user

    @property
    def student(self) -> Student:
        """The user's own record. Staff have one too, unless they use the instructor's link."""
        if not self.user.student:
            raise HttpError(403, FORBIDDEN)
        return self.user.student

    @cached_property
    def level(self) -> Level:
        """The level that the path names. Only staff get one that is not open yet."""
        if not (level := self.app_state.levels.get(self.request.path_params["level"])):
            raise HttpError(404, NOT_FOUND)
        if not self.is_level_open(level):
            raise HttpError(403, LEVEL_CLOSED)
        return level

    def is_level_open(self, level: Level) -> bool:
        schedule = self.store.term.get_schedule(level.name)
        return self.user.is_staff or schedule.is_open(datetime.now(UTC))

    def enforce_rate_limit(self, limiter: RateLimiter, size: int = 0) -> None:
        if seconds := limiter.acquire_tokens(self.user.tag, size):
            reason = Text(
                f"That was too quick. Try again in {seconds} s.",
                f"操作太频繁，请 {seconds} 秒后再试。",
            )
            raise HttpError(429, reason, retry_after=seconds)

    def render(self, template: str, **values: Any) -> str:
        """Every template gets `app_state`, `user` and the course's time `zone`, which may be None."""
        shared = {"user": self.optional_user, "zone": self.store.term.get_zone()}
        location = {
            "request_path": self.request.url.path,
            "request_query": dict(self.request.query_params),
        }
        page = create_environment(self.language).get_template(f"web/{template}")
        return page.render({**shared, **location, **values}, app_state=self.app_state)

    def add_header(self, report: str) -> str:
        """Give a page of `classroom.reports` the navigation, the language switch and sign-out."""
        return report.replace(
            "<body>", "<body>" + self.render("header.html", is_standalone=True), 1
        )


def require_role(*roles: Role) -> Callable[[Callable[[RequestContext], Any]], Endpoint]:
    """Make an endpoint of a handler. One that is not `async` runs in a thread."""

    def authorize_request(context: RequestContext) -> None:
        user = context.user
        # A tab that was left open must not put one student's code into another's record.
        if context.request.headers.get("x-user", user.tag) != user.tag:
            raise HttpError(409, USER_CHANGED)
        if user.role not in roles:
            raise HttpError(403, FORBIDDEN)
        context.enforce_rate_limit(context.app_state.rate_limiters.requests)
        if "level" in context.request.path_params:
            _ = context.level

    def create_endpoint(handler: Callable[[RequestContext], Any]) -> Endpoint:
        @wraps(handler)
        async def handle_request(request: Request) -> Response:
            context = RequestContext(request)
            await run_in_threadpool(authorize_request, context)
            is_async = iscoroutinefunction(handler)
            response: Response = await (
                handler(context) if is_async else run_in_threadpool(handler, context)
            )
            if "lang" in request.query_params and not request.url.path.startswith("/api/"):
                response.set_cookie(LANGUAGE_COOKIE, context.language, max_age=365 * 86400)
            return response

        return handle_request

    return create_endpoint
