"""The routes that an LMS calls, across sites and in frames. None acts on the session cookie."""

from __future__ import annotations

import secrets
from collections.abc import Awaitable, Callable, Iterable
from datetime import timedelta
from functools import wraps
from typing import Any
from urllib.parse import quote, urlencode

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import ImmutableMultiDict
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response
from starlette.routing import Route

from grader.classroom.lti.deep_linking import LevelLink
from grader.classroom.lti.records import LtiError, Platform
from grader.classroom.lti.registration import KEY_SET_PATH, LAUNCH_PATH, LOGIN_PATH, SELECT_PATH
from grader.web.auth import set_session_cookie
from grader.web.context import RequestContext

REGISTER_PATH = "/lti/register/"
START_PATH = "/lti/start"
ENTER_PATH = "/lti/enter"
SESSION_LIFETIME = timedelta(hours=12)
_HINT_NAMES = ("login_hint", "lti_message_hint")

type Parameters = ImmutableMultiDict[str, str]
type Handler = Callable[[RequestContext, Parameters], Response]


def create_endpoint(handler: Handler) -> Callable[[Request], Awaitable[Response]]:
    """Run `handler` in a thread, with the form or else the query. An `LtiError` becomes a page."""

    @wraps(handler)
    async def handle_request(request: Request) -> Response:
        parameters = await read_form(request) if request.method == "POST" else request.query_params
        context = RequestContext(request)
        try:
            return await run_in_threadpool(handler, context, parameters)
        except LtiError as error:
            status = 502 if error.is_outage else 403
            return await run_in_threadpool(
                _render_page, context, "error.html", status, reason=error.reason
            )

    return handle_request


async def read_form(request: Request) -> Parameters:
    form = await request.form(max_files=0)
    return ImmutableMultiDict([(name, str(value)) for name, value in form.multi_items()])


@create_endpoint
def get_key_set(context: RequestContext, _: Parameters) -> Response:
    return JSONResponse(context.app_state.lti.platforms.get_key_set())


@create_endpoint
def register_platform(context: RequestContext, parameters: Parameters) -> Response:
    context.app_state.lti.platforms.accept_invitation(
        context.request.path_params["token"],
        parameters.get("openid_configuration", ""),
        parameters.get("registration_token", ""),
    )
    return _render_page(context, "registered.html")


@create_endpoint
def receive_login(context: RequestContext, parameters: Parameters) -> Response:
    """A launch moves to a window of its own, since browsers withhold cookies from a frame."""
    platform, hints = _parse_login(context, parameters)
    if parameters.get("target_link_uri", "").endswith(SELECT_PATH):  # It must stay in the frame.
        return RedirectResponse(context.app_state.lti.logins.start_login(platform, hints, ""), 303)
    query = urlencode({"iss": platform.issuer, "client_id": platform.client_id, **hints})
    return _render_page(context, "open.html", url=f"{START_PATH}?{query}")


@create_endpoint
def start_login(context: RequestContext, parameters: Parameters) -> Response:
    platform, hints = _parse_login(context, parameters)
    # Logins in several tabs share one token.
    token = _get_browser_token(context) or secrets.token_urlsafe()
    response = RedirectResponse(
        context.app_state.lti.logins.start_login(platform, hints, token), 303
    )
    is_https = context.app_state.address.is_https
    response.set_cookie(
        _get_cookie_name(context), token, path="/lti/", httponly=True, secure=is_https
    )
    return response


@create_endpoint
def receive_launch(context: RequestContext, parameters: Parameters) -> Response:
    if "id_token" not in parameters:
        detail = parameters.get("error_description") or parameters.get("error") or "no id_token"
        raise LtiError(
            f"The LMS sent no launch ({detail:.200}). Sign in there, and open the activity again.",
            f"教学平台没有发来启动消息（{detail:.200}）。请先登录教学平台，再重新打开这个活动。",
        )
    logins = context.app_state.lti.logins
    launch, ticket = logins.receive_launch(parameters.get("state", ""), parameters["id_token"])
    if not launch.deep_linking:
        # A cross-site POST carries no SameSite=Lax cookie, but the GET that follows it does.
        return RedirectResponse(f"{ENTER_PATH}?ticket={ticket}", 303)
    return _render_page(
        context,
        "select.html",
        frame_origins=launch.platform.origins,
        ticket=ticket,
        levels=context.app_state.levels.values(),
        accepts_multiple=launch.deep_linking.accepts_multiple,
    )


@create_endpoint
def complete_launch(context: RequestContext, parameters: Parameters) -> Response:
    app_state = context.app_state
    launch, student, role = app_state.lti.logins.complete_launch(
        parameters.get("ticket", ""), _get_browser_token(context)
    )
    has_level = role == "student" and launch.level
    response = RedirectResponse(
        f"/levels/{quote(launch.level, safe='')}" if has_level else "/", 303
    )
    token = app_state.store.credentials.create_session(student, role, SESSION_LIFETIME)
    set_session_cookie(response, app_state, token)
    return response


@create_endpoint
def select_levels(context: RequestContext, parameters: Parameters) -> Response:
    links = [
        LevelLink(name, level.title.localize(context.language), level.max_score)
        for name, level in context.app_state.levels.items()
        if name in parameters.getlist("level")
    ]
    launch, token = context.app_state.lti.logins.select_levels(parameters.get("ticket", ""), links)
    assert launch.deep_linking
    return _render_page(
        context,
        "selected.html",
        frame_origins=launch.platform.origins,
        form_origins=launch.platform.origins,
        url=launch.deep_linking.deep_link_return_url,
        token=token,
    )


def _parse_login(
    context: RequestContext, parameters: Parameters
) -> tuple[Platform, dict[str, str]]:
    platform = context.app_state.lti.platforms.find_platform(
        parameters.get("iss", ""), parameters.get("client_id", "")
    )
    return platform, {name: parameters[name] for name in _HINT_NAMES if name in parameters}


def _get_cookie_name(context: RequestContext) -> str:
    return f"tensorgrader-login-{context.app_state.address.port}"


def _get_browser_token(context: RequestContext) -> str:
    return context.request.cookies.get(_get_cookie_name(context), "")


def _render_page(
    context: RequestContext,
    template: str,
    status: int = 200,
    frame_origins: Iterable[str] = ("*",),
    form_origins: Iterable[str] = ("'self'",),
    **values: Any,
) -> Response:
    nonce = secrets.token_urlsafe()
    policy = (
        f"default-src 'none'; script-src 'nonce-{nonce}'; style-src 'self' 'unsafe-inline'; "
        f"img-src data:; base-uri 'none'; form-action {' '.join(form_origins)}; "
        f"frame-ancestors {' '.join(frame_origins)}"
    )
    html = context.render(f"lti/{template}", nonce=nonce, **values)
    return HTMLResponse(html, status, {"Content-Security-Policy": policy})


ROUTES = [
    Route(KEY_SET_PATH, get_key_set),
    Route(REGISTER_PATH + "{token}", register_platform),
    Route(LOGIN_PATH, receive_login, methods=["GET", "POST"]),
    Route(START_PATH, start_login),
    Route(LAUNCH_PATH, receive_launch, methods=["POST"]),
    Route(ENTER_PATH, complete_launch),
    Route(SELECT_PATH, select_levels, methods=["POST"]),
]
