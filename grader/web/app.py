"""The web application: its routes, signing in and out, and its error responses."""

from __future__ import annotations

import logging
from importlib.util import find_spec
from pathlib import Path

from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.gzip import GZipMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import (
    HTMLResponse,
    JSONResponse,
    PlainTextResponse,
    RedirectResponse,
    Response,
)
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import StatelessLifespan

from grader.classroom.intake import MAX_SOURCE_BYTES
from grader.classroom.store.database import StoreError
from grader.core.errors import UsageError
from grader.core.paths import TEMPLATES
from grader.services.errors import InvalidRequestError
from grader.text import Text
from grader.web import lti_launch, lti_settings, similarity, staff, student
from grader.web.auth import get_cookie_name, set_session_cookie
from grader.web.context import NOT_FOUND, NOT_SIGNED_IN, AppState, HttpError, RequestContext
from grader.web.security import SecurityMiddleware

STORE_UNAVAILABLE = Text(
    "The server cannot use its disk. Download your code, and tell your instructor.",
    "服务器暂时无法读写数据。请先下载你的代码，并告知老师。",
)

log = logging.getLogger(__name__)


def list_routes() -> list[Route]:
    """Every route except those of the static files."""
    return [
        *student.ROUTES,
        *staff.ROUTES,
        *similarity.ROUTES,
        *lti_settings.ROUTES,
        *lti_launch.ROUTES,
        Route("/join/{token}", sign_in),
        Route("/leave", sign_out, methods=["POST"]),
    ]


def create_app(app_state: AppState, lifespan: StatelessLifespan[Starlette]) -> Starlette:
    compressed = [Middleware(GZipMiddleware, compresslevel=4)]
    app = Starlette(
        routes=[
            *list_routes(),
            Mount("/static", StaticFiles(directory=TEMPLATES / "web" / "static")),
            Mount("/ace", StaticFiles(directory=_find_ace_directory()), middleware=compressed),
        ],
        middleware=[Middleware(SecurityMiddleware, address=app_state.address)],
        exception_handlers=dict.fromkeys(
            (HttpError, UsageError, ClientDisconnect, 404), render_error
        ),
        lifespan=lifespan,
        max_body_size=MAX_SOURCE_BYTES,
    )
    app.state.app_state = app_state
    return app


def sign_in(request: Request) -> Response:
    """Exchange the link for a cookie, so that no screenshot or projector shows the secret."""
    app_state, token = RequestContext(request).app_state, request.path_params["token"]
    if not app_state.authenticator.find_user(token):
        raise HttpError(403, NOT_SIGNED_IN)
    response = RedirectResponse("/", 303)
    if app_state.authenticator.requires_token:
        set_session_cookie(response, app_state, token)
    return response


def sign_out(request: Request) -> Response:
    context = RequestContext(request)
    context.store.credentials.revoke_session(context.token)
    address, response = context.app_state.address, RedirectResponse("/", 303)
    response.delete_cookie(get_cookie_name(address), httponly=True, secure=address.is_https)
    return response


def render_error(request: Request, error: Exception) -> Response:
    """A `UsageError` from a service is the request's fault, unless it is a `StoreError`."""
    context, is_store_failure = RequestContext(request), isinstance(error, StoreError)
    if is_store_failure:
        log.error("%s", error)
        error = HttpError(503, STORE_UNAVAILABLE)
    elif isinstance(error, UsageError):
        error = HttpError(
            422, error.text if isinstance(error, InvalidRequestError) else Text(str(error))
        )
    elif not isinstance(error, HttpError):
        error = HttpError(404, NOT_FOUND)
    headers = {"Retry-After": str(error.retry_after)} if error.retry_after else {}
    reason = error.reason.localize(context.language)
    if request.url.path.startswith("/api/"):
        return JSONResponse({"error": reason}, error.status, headers)
    if is_store_failure:  # Rendering a page reads the store.
        return PlainTextResponse(reason, error.status)
    return HTMLResponse(context.render("error.html", reason=error.reason), error.status, headers)


def _find_ace_directory() -> Path:
    """django-ace packages the Ace editor. Importing it would load Django."""
    spec = find_spec("django_ace")
    if not (spec and spec.origin):
        raise UsageError("the editor's package, django-ace, is missing. Run `make setup`.")
    return Path(spec.origin).parent / "static" / "django_ace" / "ace"
