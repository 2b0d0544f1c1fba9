"""The queue of manual tasks, one answer after another."""

from __future__ import annotations

from urllib.parse import quote, urlencode

from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Route

from grader.classroom.identity.clusters import group_by
from grader.classroom.reports.listing import highlight_source
from grader.services import overrides
from grader.services.marking_queue import find_next_unmarked, list_answers, list_reusable_comments
from grader.services.override_sheet import apply_override_sheet
from grader.services.score_changes import Outcome
from grader.web.auth import STAFF_ROLES
from grader.web.context import NOT_FOUND, HttpError, RequestContext, require_role
from grader.web.staff.forms import Form, create_action_route, get_student_link

MAX_REUSABLE_COMMENTS = 30


def get_queue_link(exercise: str, task: str, **query: str) -> str:
    path = f"/class/marking/{quote(exercise, safe='')}/{quote(task, safe='')}"
    return f"{path}?{urlencode(query)}" if query else path


@require_role(*STAFF_ROLES)
def show_manual_tasks(context: RequestContext) -> Response:
    answers = list_answers(context.store)
    queues = group_by(((answer.result.exercise, answer.task.name), answer) for answer in answers)
    return HTMLResponse(context.render("staff/marking.html", queues=queues, link=get_queue_link))


@require_role(*STAFF_ROLES)
def show_answer(context: RequestContext) -> Response:
    """`?student=` shows one answer. Otherwise redirect to the next unmarked one `?after=` a key."""
    exercise, task = (context.request.path_params[name] for name in ("exercise", "task"))
    query = context.request.query_params
    answers = [
        answer for answer in list_answers(context.store, exercise) if answer.task.name == task
    ]
    keys = [answer.result.student for answer in answers]
    if not answers or query.get("student", keys[0]) not in keys:
        raise HttpError(404, NOT_FOUND)
    if "student" not in query:
        if unmarked := find_next_unmarked(answers, query.get("after", "")):
            return RedirectResponse(get_queue_link(exercise, task, student=unmarked.result.student))
        return RedirectResponse("/class/marking")
    index = keys.index(query["student"])
    source = answers[index].result.submission.source or ""
    page = context.render(
        "staff/answer.html",
        answer=answers[index],
        index=index,
        keys=keys,
        unmarked_count=sum(answer.needs_mark for answer in answers),
        lines=highlight_source(source.removesuffix("\n")),
        source_digest=overrides.compute_source_digest(source),
        reusable_comments=list_reusable_comments(answers)[:MAX_REUSABLE_COMMENTS],
        link=get_queue_link,
        student_link=get_student_link,
    )
    return HTMLResponse(page)


def apply_sheet(form: Form) -> Outcome:
    with form.open_file("sheet") as path:
        return apply_override_sheet(form.store, form.author, path)


ROUTES = [
    Route("/class/marking", show_manual_tasks),
    Route("/class/marking/{exercise}/{task}", show_answer),
    create_action_route("override-sheet", apply_sheet),
]
