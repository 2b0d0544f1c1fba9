"""Grading an LMS download, and settling whose work is whose."""

from __future__ import annotations

import os
import time
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import Route

from grader.classroom.intake.limits import MAX_DOWNLOAD_BYTES
from grader.course.exercise import Exercise
from grader.services import assignments, lookup
from grader.services.errors import InvalidRequestError
from grader.services.grading_plan import Download, read_download
from grader.services.score_changes import Outcome
from grader.web.auth import STAFF_ROLES
from grader.web.context import FORBIDDEN, HttpError, RequestContext, require_role
from grader.web.staff.forms import Form, create_action_route, get_student_link


@require_role(*STAFF_ROLES)
def show_uploads(context: RequestContext) -> Response:
    store = context.store
    page = context.render(
        "staff/uploads.html",
        jobs=list(context.app_state.upload_jobs.jobs),
        unassigned=assignments.list_unassigned(store),
        duplicates=assignments.list_possible_duplicates(store),
        find_student=store.students.find_by_key,
        link=get_student_link,
    )
    return HTMLResponse(page)


@require_role(*STAFF_ROLES)
def show_progress(context: RequestContext) -> Response:
    jobs = list(context.app_state.upload_jobs.jobs)
    is_running = any(job.is_running for job in jobs)
    return JSONResponse(
        {"html": context.render("staff/jobs.html", jobs=jobs), "running": is_running}
    )


async def upload_download(form: Form) -> dict[str, Any]:
    state = form.context.app_state
    name = lookup.choose_exercise(form.get_text("exercise") or None, state.levels)
    exercise = state.levels[name].exercise
    download = await run_in_threadpool(_read_uploaded_download, form, exercise)
    state.upload_jobs.start_job(state.queue, form.author, exercise, download)
    return {"messages": []}


def _read_uploaded_download(form: Form, exercise: Exercise) -> Download:
    roster = form.read_roster() if form.has_file("roster") else None
    if roster and roster.staff and form.context.user.role != "instructor":
        raise InvalidRequestError(
            "only an instructor can use a roster that lists staff.",
            "只有教师可以使用含有教职员的名单。",
        )
    # The time of the file on the uploader's disk orders submissions that have no time of their own.
    seconds = min((form.get_integer("download_modified") or 0) / 1000 or time.time(), time.time())
    with form.open_file("download") as path:
        os.utime(path, (seconds, seconds))
        download = read_download(exercise, path, roster)
    modified = datetime.fromtimestamp(seconds, form.store.term.get_zone() or UTC)
    return replace(download, location=f"{path.name} ({modified:%Y-%m-%d %H:%M:%S %Z})")


def assign_work(form: Form) -> Outcome:
    source, target = form.get_student("work"), form.get_student()
    if form.context.user.role != "instructor" and {source.role, target.role} != {"student"}:
        raise HttpError(403, FORBIDDEN)
    exercise = form.get_text("exercise") or None
    return assignments.assign_work(form.store, form.author, source, target, exercise)


def separate_work(form: Form) -> Outcome:
    source = form.get_student("work")
    if form.context.user.role != "instructor" and source.role != "student":
        raise HttpError(403, FORBIDDEN)
    exercise = form.get_text("exercise") or None
    return assignments.separate_work(form.store, form.author, source, exercise)


def join_namesakes(form: Form) -> Outcome:
    return assignments.join_namesakes(form.store, form.author)


ROUTES = [
    Route("/class/uploads", show_uploads),
    Route("/api/class/progress", show_progress),
    create_action_route("upload", upload_download, max_body_size=MAX_DOWNLOAD_BYTES),
    create_action_route("assign", assign_work),
    create_action_route("separate", separate_work),
    create_action_route("join-namesakes", join_namesakes),
]
