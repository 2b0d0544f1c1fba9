"""The staff page for the LMS: registrations, connected courses and undelivered marks."""

from __future__ import annotations

from collections.abc import Callable
from datetime import UTC, datetime

from starlette.concurrency import run_in_threadpool
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Route

from grader.classroom.lti import registration
from grader.classroom.lti.members import CUSTOM_PARAMETERS
from grader.classroom.lti.records import LtiError, Platform
from grader.classroom.lti.transport import parse_origin
from grader.web.context import NOT_FOUND, HttpError, RequestContext, require_role
from grader.web.lti_launch import REGISTER_PATH, Parameters, read_form

PAGE_PATH = "/class/lti"
PLATFORM_FIELDS = (
    "issuer",
    "client_id",
    "authorization_url",
    "token_url",
    "key_set_url",
    "token_audience",
)


@require_role("ta", "instructor")
def show_page(context: RequestContext) -> Response:
    return _render_page(context)


@require_role("ta", "instructor")
def request_synchronization(context: RequestContext) -> Response:
    context.app_state.lti.synchronizer.request_synchronization()
    return RedirectResponse(PAGE_PATH, 303)


def _create_invitation(context: RequestContext, form: Parameters) -> None:
    context.app_state.lti.platforms.create_invitation(_parse_origins(form), context.user.label)


def _delete_invitation(context: RequestContext, form: Parameters) -> None:
    context.app_state.lti.platforms.delete_invitation(form.get("token", ""))


def _save_platform(context: RequestContext, form: Parameters) -> None:
    fields = {name: form.get(name, "").strip() for name in PLATFORM_FIELDS}
    origins, now = _parse_origins(form), datetime.now(UTC)
    platform = Platform(origins=origins, author=context.user.label, changed_at=now, **fields)
    context.app_state.lti.platforms.save_platform(platform)


def _remove_platform(context: RequestContext, form: Parameters) -> None:
    context.app_state.lti.courses.remove_platform(form.get("platform", ""), context.user.label)


def _set_connected(context: RequestContext, form: Parameters) -> None:
    courses = context.app_state.lti.courses
    if not (found := [each for each in courses.list_courses() if each.key == form.get("course")]):
        raise HttpError(404, NOT_FOUND)
    courses.set_connected(found[0], form.get("is_connected") == "true", context.user.label)


ACTIONS: dict[str, Callable[[RequestContext, Parameters], None]] = {
    "create-invitation": _create_invitation,
    "delete-invitation": _delete_invitation,
    "save-platform": _save_platform,
    "remove-platform": _remove_platform,
    "set-connected": _set_connected,
}


@require_role("instructor")
async def change_settings(context: RequestContext) -> Response:
    form = await read_form(context.request)
    if not (action := ACTIONS.get(form.get("action", ""))):
        raise HttpError(404, NOT_FOUND)
    try:
        await run_in_threadpool(action, context, form)
    except LtiError as error:
        return await run_in_threadpool(_render_page, context, error, form)
    context.app_state.lti.synchronizer.request_synchronization()
    return RedirectResponse(PAGE_PATH, 303)


def _parse_origins(form: Parameters) -> tuple[str, ...]:
    return tuple(map(parse_origin, form.get("origins", "").split() or [""]))


def _render_page(
    context: RequestContext, error: LtiError | None = None, form: Parameters | None = None
) -> Response:
    """After an `error`, the page shows the values of `form` again."""
    app_state = context.app_state
    lti, url = app_state.lti, app_state.address.url
    html = context.render(
        "lti/settings.html",
        error=error and error.reason,
        form=dict(form or {}),
        is_instructor=context.user.role == "instructor",
        platforms=lti.platforms.get_platforms(),
        invitations=lti.platforms.list_invitations(),
        courses=[
            (course, lti.courses.get_members(course)) for course in lti.courses.list_courses()
        ],
        outbox=lti.outbox.compute_state(),
        levels=app_state.levels,
        register_url=url + REGISTER_PATH,
        launch_url=url + registration.LAUNCH_PATH,
        login_url=url + registration.LOGIN_PATH,
        select_url=url + registration.SELECT_PATH,
        key_set_url=url + registration.KEY_SET_PATH,
        custom_parameters=CUSTOM_PARAMETERS,
    )
    return HTMLResponse(html, 400 if error else 200)


ROUTES = [
    Route(PAGE_PATH, show_page),
    Route(PAGE_PATH, change_settings, methods=["POST"]),
    Route(f"{PAGE_PATH}/synchronize", request_synchronization, methods=["POST"]),
]
