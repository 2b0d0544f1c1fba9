"""The staff pages that list similar pairs, and show one pair side by side."""

from __future__ import annotations

from typing import Any, NamedTuple

from markupsafe import Markup
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from grader.classroom.reports.listing import highlight_source
from grader.classroom.similarity.scoring import CAUTION, NO_PAIRS, SimilarityIndex
from grader.core.results import Result
from grader.services.similarity import build_similarity_index
from grader.web.context import NOT_FOUND, HttpError, RequestContext, require_role

MAX_LISTED_PAIRS = 200


class Line(NamedTuple):
    number: int
    html: Markup
    is_shared: bool


@require_role("ta", "instructor")
def show_levels(context: RequestContext) -> Response:
    return _render_list(context, level=None)


@require_role("ta", "instructor")
def show_pairs(context: RequestContext) -> Response:
    index = _build_index(context)
    pairs = index.find_pairs()
    return _render_list(
        context,
        level=context.level,
        pairs=pairs[:MAX_LISTED_PAIRS],
        pair_count=len(pairs),
        results=index.results,
    )


@require_role("ta", "instructor")
def show_pair(context: RequestContext) -> Response:
    index = _build_index(context)
    students = [context.request.path_params[name] for name in ("first", "second")]
    if len(index.results.keys() & students) != 2:
        raise HttpError(404, NOT_FOUND)
    pair = index.compare_students(*students)
    results = [index.results[student] for student in students]
    shared_lines = [index.find_shared_lines(*students), index.find_shared_lines(*students[::-1])]
    html = context.render(
        "similarity_pair.html",
        level=context.level,
        caution=CAUTION,
        pair=pair,
        results=results,
        files=list(map(_create_lines, results, shared_lines)),
    )
    return HTMLResponse(html)


def _render_list(context: RequestContext, **values: Any) -> Response:
    values |= {"levels": context.app_state.levels, "caution": CAUTION, "no_pairs": NO_PAIRS}
    return HTMLResponse(context.render("similarity_list.html", **values))


def _build_index(context: RequestContext) -> SimilarityIndex:
    level = context.level
    return build_similarity_index(context.app_state.store, level.name, level.exercise.stub)


def _create_lines(result: Result, shared_lines: set[int]) -> list[Line]:
    lines = highlight_source((result.submission.source or "").removesuffix("\n"))
    return [Line(n, Markup(html), n in shared_lines) for n, html in enumerate(lines, 1)]


ROUTES = [
    Route("/class/similarity", show_levels),
    Route("/class/similarity/{level}", show_pairs),
    Route("/class/similarity/{level}/{first}/{second}", show_pair),
]
