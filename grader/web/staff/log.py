"""The audit log, and undoing a change."""

from __future__ import annotations

import re

from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from grader.classroom.store.changes import Change
from grader.services import history
from grader.services.score_changes import Outcome
from grader.web.auth import STAFF_ROLES
from grader.web.context import FORBIDDEN, NOT_FOUND, HttpError, RequestContext, require_role
from grader.web.staff.forms import Form, create_action_route

PAGE_SIZE = 100


@require_role(*STAFF_ROLES)
def show_log(context: RequestContext) -> Response:
    requested = context.request.query_params.get("page", "")
    page = int(requested) if re.fullmatch(r"[0-9]{1,9}", requested) else 0
    changes = context.store.changes.list_changes(PAGE_SIZE + 1, page * PAGE_SIZE)
    rows = [(c, history.can_undo(c) and _is_permitted(context, c)) for c in changes[:PAGE_SIZE]]
    has_older = len(changes) > PAGE_SIZE
    return HTMLResponse(context.render("staff/log.html", rows=rows, page=page, has_older=has_older))


def undo_change(form: Form) -> Outcome:
    if not (change := form.store.changes.get_change(form.get_integer("change") or 0)):
        raise HttpError(404, NOT_FOUND)
    if not _is_permitted(form.context, change):
        raise HttpError(403, FORBIDDEN)
    return history.undo_change(form.store, form.author, change.id)


def _is_permitted(context: RequestContext, change: Change) -> bool:
    action = history.get_original_action(context.store, change)
    return context.user.role == "instructor" or action in history.TA_ACTIONS


ROUTES = [Route("/class/log", show_log), create_action_route("undo", undo_change)]
