"""A student's pages, and the requests that the editor makes."""

from __future__ import annotations

import re
from datetime import UTC, datetime
from typing import Any

import msgspec
from starlette.concurrency import run_in_threadpool
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response
from starlette.routing import Route

from grader.classroom import intake
from grader.classroom.reports.pages import render_student_page, render_task_block
from grader.classroom.store.attempts import Attempt
from grader.core.identity import ROLES
from grader.core.submission import Submission
from grader.core.term import compute_course_total
from grader.services.attempt_queue import QueueFullError
from grader.services.student_view import StudentView, load_student_view
from grader.text import Text
from grader.web.context import NOT_FOUND, HttpError, RequestContext, require_role

VERDICT_TIMEOUT_SECONDS = 2  # After which the reply says that the verdict is still to come.
HISTORY_PAGE_SIZE = 20
QUEUE_FULL = Text(
    "Your earlier attempts are still being evaluated. Try again when they are done.",
    "你之前的提交还在评测中，请等它们结束后再试。",
)
TOO_MANY_DRAFTS = Text(
    "Too many versions of this draft are open. Download your code, reload, and choose one.",
    "这份草稿的版本太多。请先下载你的代码，再刷新页面并选择一个版本。",
)


@require_role(*ROLES)
def show_home(context: RequestContext) -> Response:
    return RedirectResponse("/class") if context.user.is_staff else _render_level_list(context)


@require_role(*ROLES)
def show_level_list(context: RequestContext) -> Response:
    return _render_level_list(context)


def _render_level_list(context: RequestContext) -> Response:
    levels, store = context.app_state.levels, context.store
    views = {name: load_student_view(store, context.student, name) for name in levels}
    open_names = {name for name, level in levels.items() if context.is_level_open(level)}
    total = None
    if (weights := store.get_weights()) and all(view.shows_mark for view in views.values()):
        total = compute_course_total(store.list_student_results(context.student), weights)
    return HTMLResponse(
        context.render("home.html", views=views, open_names=open_names, course_total=total)
    )


@require_role(*ROLES)
async def show_level(context: RequestContext) -> Response:
    page = await run_in_threadpool(_render_level, context)
    context.app_state.queue.grader.prepare_exercise(context.level.exercise)  # While they read.
    return HTMLResponse(page)


def _render_level(context: RequestContext) -> str:
    level, view = context.level, _load_view(context)
    latest = context.store.attempts.list_attempts(level.name, context.student, limit=1)
    initial_state = {
        "level": level.name,
        "stub": level.stubs[context.language],
        "draft": _describe_drafts(context),
        "attempt": _describe_attempt(context, view, latest[0]) if latest else None,
    }
    return context.render("level.html", level=level, view=view, initial_state=initial_state)


@require_role(*ROLES)
def read_draft(context: RequestContext) -> Response:
    return JSONResponse(_describe_drafts(context))


@require_role(*ROLES)
async def save_draft(context: RequestContext) -> Response:
    """`?replaces=` lists the versions that the editor's text is based on."""
    name, student, source = context.level.name, context.student, await _read_source(context)
    replaced = context.request.query_params.get("replaces", "")
    versions = {int(number) for number in re.findall(r"[0-9]{1,18}", replaced)}

    def save_and_describe() -> dict[str, Any]:
        with context.store.database.transaction(durable=False):
            if not (version := context.store.drafts.save_draft(name, student, source, versions)):
                raise HttpError(409, TOO_MANY_DRAFTS)
            others = [
                d for d in context.store.drafts.list_drafts(name, student) if d.version != version
            ]
        return {"version": version, "conflicts": msgspec.to_builtins(others)}

    return JSONResponse(await run_in_threadpool(save_and_describe))


def _describe_drafts(context: RequestContext) -> dict[str, Any]:
    """Without a draft, the latest work. An untouched stub follows the page's language."""
    level, store, student = context.level, context.store, context.student
    source: str | None = None
    version, conflicts = 0, []
    if drafts := store.drafts.list_drafts(level.name, student):
        source, version, conflicts = drafts[0].source, drafts[0].version, drafts[1:]
    elif attempts := store.attempts.list_attempts(level.name, student, limit=1):
        source = attempts[0].submission.source
    elif result := store.get_result(student, level.name):
        source = result.submission.source
    if source is None or source in level.stubs.values():
        source = level.stubs[context.language]
    return {"source": source, "version": version, "conflicts": msgspec.to_builtins(conflicts)}


@require_role(*ROLES)
async def read_uploaded_file(context: RequestContext) -> Response:
    """Read a script, a notebook or a zip as `grader grade` would, for the editor."""
    level, _, data = context.level, context.student, await context.request.body()
    context.enforce_rate_limit(context.app_state.rate_limiters.uploads, len(data))
    name = context.request.query_params.get("name") or f"{level.name}.py"
    task_names = level.exercise.task_names
    upload = await run_in_threadpool(intake.read_upload, name, data, task_names, level.name)
    if upload.source is None:
        raise HttpError(422, upload.problem)
    return JSONResponse({"source": upload.source})


@require_role(*ROLES)
async def submit_attempt(context: RequestContext) -> Response:
    level, student, source = context.level, context.student, await _read_source(context)
    context.enforce_rate_limit(context.app_state.rate_limiters.attempts, len(source))
    submission = Submission(
        student=student.key,
        file_name=f"{level.name}.py",
        source=source,
        submitted_at=datetime.now(UTC),
    )
    try:
        id = await context.app_state.queue.submit_attempt(level.exercise, student, submission)
    except QueueFullError:
        raise HttpError(429, QUEUE_FULL, retry_after=5) from None
    return await _wait_for_verdict(context, id)


@require_role(*ROLES)
async def read_attempt(context: RequestContext) -> Response:
    id = context.request.path_params["id"]
    await run_in_threadpool(_get_own_attempt, context, id)
    return await _wait_for_verdict(context, id)


@require_role(*ROLES)
def show_history(context: RequestContext) -> Response:
    page, view = min(context.request.path_params["page"], 10**9), _load_view(context)
    attempts = context.store.attempts.list_attempts(
        context.level.name, context.student, HISTORY_PAGE_SIZE + 1, page * HISTORY_PAGE_SIZE
    )
    scores = context.store.attempts.iterate_scores(context.student, context.level.name)
    times = {datetime.fromisoformat(each.submitted_at) for each in scores}
    counted = view.mark.submission if view.mark else None
    html = context.render(
        "history.html",
        rows=[(each, view.get_attempt_result(each)) for each in attempts[:HISTORY_PAGE_SIZE]],
        mark=view.mark,
        is_upload_counted=counted and counted.source and counted.submitted_at not in times,
        page=page,
        has_older=len(attempts) > HISTORY_PAGE_SIZE,
    )
    return JSONResponse({"html": html})


@require_role(*ROLES)
def show_feedback(context: RequestContext) -> Response:
    """The work that counts, with the staff's marks and comments."""
    if not (mark := _load_view(context).mark):
        raise HttpError(404, NOT_FOUND)
    return HTMLResponse(context.add_header(render_student_page([mark], context.language)))


async def _read_source(context: RequestContext) -> str:
    try:
        text = (await context.request.body()).decode("utf-8-sig")
    except UnicodeError:
        raise HttpError(400, Text("Expected code in UTF-8.", "代码应使用 UTF-8 编码。")) from None
    return re.sub("\r\n?", "\n", text)


async def _wait_for_verdict(context: RequestContext, id: int) -> Response:
    """The stage `scored` is a verdict without hints. A client that has it asks `?after=scored`."""
    queue, is_first = context.app_state.queue, context.request.query_params.get("after") != "scored"
    early_verdict = await queue.wait_for_verdict(id, VERDICT_TIMEOUT_SECONDS, is_first)

    def describe_own_attempt() -> dict[str, Any]:
        attempt = _get_own_attempt(context, id)
        if attempt.verdict or not early_verdict:
            return _describe_attempt(context, _load_view(context), attempt)
        attempt = msgspec.structs.replace(attempt, verdict=early_verdict)
        return _describe_attempt(context, _load_view(context), attempt) | {"stage": "scored"}

    reply = await run_in_threadpool(describe_own_attempt)
    return JSONResponse(reply, 200 if reply["stage"] == "done" else 202)


def _get_own_attempt(context: RequestContext, id: int) -> Attempt:
    attempt: Attempt | None = context.store.attempts.get_attempt(id)
    expected = context.student.id, context.level.name
    if not (attempt and attempt.is_counted and (attempt.student_id, attempt.exercise) == expected):
        raise HttpError(404, NOT_FOUND)
    return attempt


def _load_view(context: RequestContext) -> StudentView:
    return load_student_view(context.store, context.student, context.level.name)


def _describe_attempt(
    context: RequestContext, view: StudentView, attempt: Attempt
) -> dict[str, Any]:
    if not (result := view.get_attempt_result(attempt)):
        return {"id": attempt.id, "stage": context.app_state.queue.get_stage(attempt.id)}
    level, language, tasks = context.level, context.language, result.verdict.tasks
    blocks = [(task, render_task_block(result, task, language, code=False)) for task in tasks]
    return {
        "id": attempt.id,
        "stage": "done",
        "source": attempt.submission.source,
        "score": result.verdict.score,
        "tasks": [
            {
                "name": task.name,
                "status": task.status,
                "hint": task.hint.localize(language),
                "line": task.line,
                "span": task.span,
            }
            for task in tasks
        ],
        "html": context.render(
            "verdict.html",
            level=level,
            result=result,
            blocks=blocks,
            is_level_open=context.is_level_open,
        ),
        "standing": context.render("standing.html", level=level, view=view),
    }


ROUTES = [
    Route("/", show_home),
    Route("/levels", show_level_list),
    Route("/levels/{level}", show_level),
    Route("/levels/{level}/feedback", show_feedback),
    Route("/api/levels/{level}/draft", read_draft),
    Route("/api/levels/{level}/draft", save_draft, methods=["PUT"]),
    Route(
        "/api/levels/{level}/upload",
        read_uploaded_file,
        methods=["POST"],
        max_body_size=intake.MAX_NOTEBOOK_BYTES,
    ),
    Route("/api/levels/{level}/attempts", submit_attempt, methods=["POST"]),
    Route("/api/levels/{level}/attempts/{id:int}", read_attempt),
    Route("/api/levels/{level}/history/{page:int}", show_history),
]
