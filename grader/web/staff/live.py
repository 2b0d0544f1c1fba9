"""The live page and the full report."""

from __future__ import annotations

from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import Route

from grader.classroom.reports import pages
from grader.services.class_progress import compute_class_progress
from grader.web.auth import STAFF_ROLES
from grader.web.context import RequestContext, require_role
from grader.web.staff.forms import get_student_link

MAX_LISTED_MISTAKES = 10


@require_role(*STAFF_ROLES)
def show_live_page(context: RequestContext) -> Response:
    return HTMLResponse(context.render("staff/live.html", board=_render_board(context)))


@require_role(*STAFF_ROLES)
def show_live_board(context: RequestContext) -> Response:
    return JSONResponse({"html": _render_board(context)})


@require_role(*STAFF_ROLES)
def show_class_report(context: RequestContext) -> Response:
    results = context.store.iterate_results()
    return HTMLResponse(
        context.add_header(
            pages.render_class_page(
                results, context.language, get_student_link, context.store.get_weights()
            )
        )
    )


def _render_board(context: RequestContext) -> str:
    levels = context.app_state.levels
    progress = compute_class_progress(context.store, levels.keys())
    mistakes = [
        (levels[exercise.name], mistake)
        for exercise in progress.statistics.exercises
        for mistake in exercise.commonest_mistakes
    ]
    return context.render(
        "staff/board.html",
        progress=progress,
        mistakes=sorted(mistakes, key=lambda pair: -len(pair[1].made_by))[:MAX_LISTED_MISTAKES],
        stages=context.app_state.queue.list_stages(),
        link=get_student_link,
    )


ROUTES = [
    Route("/class", show_live_page),
    Route("/api/class", show_live_board),
    Route("/class/report", show_class_report),
]
