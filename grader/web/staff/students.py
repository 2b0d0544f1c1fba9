"""The gradebook, the class list, and each student's page with its adjustments."""

from __future__ import annotations

import io
from itertools import groupby
from typing import Any

from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from grader.classroom.gradebook.cells import write_csv
from grader.classroom.reports.pages import render_task_block
from grader.core.identity import ROSTER_ORIGIN
from grader.core.term import compute_course_total
from grader.services import deadlines, enrollment, history, lookup, overrides
from grader.services.errors import InvalidRequestError
from grader.services.score_changes import Outcome
from grader.text import Text
from grader.web.auth import STAFF_ROLES
from grader.web.context import FORBIDDEN, NOT_FOUND, HttpError, RequestContext, require_role
from grader.web.staff.forms import INSTRUCTOR_ONLY, Form, create_action_route, get_student_link

MAX_LISTED_ATTEMPTS = 50
SOURCE_CHANGED = Text(
    "The student's code has changed since this page was loaded. Reload it, and look again.",
    "打开本页之后，该生的代码已经更新。请刷新页面后重新查看。",
)


@require_role(*STAFF_ROLES)
def show_gradebook(context: RequestContext) -> Response:
    store, levels = context.store, list(context.app_state.levels)
    weights, members = store.get_weights(), store.students.list_students()
    results = {
        key: {result.exercise: result for result in own}
        for key, own in groupby(store.iterate_results(), key=lambda result: result.student)
    }
    exercises = store.list_exercises()
    page = context.render(
        "staff/gradebook.html",
        exercises=sorted(exercises, key=lambda name: [*levels, name].index(name)),
        students=[s for s in members if s.key in results or (s.is_in_gradebook and s.enrollments)],
        staff=[person for person in members if person.role != "student" and person.enrollments],
        results=results,
        totals={k: compute_course_total(own.values(), weights) for k, own in results.items()},
        has_total=bool(weights),
        link=get_student_link,
    )
    return HTMLResponse(page)


@require_role(*STAFF_ROLES)
def show_student(context: RequestContext) -> Response:
    store = context.store
    if not (student := store.students.find_by_key(context.request.path_params["key"])):
        raise HttpError(404, NOT_FOUND)
    results = {result.exercise: result for result in store.list_student_results(student)}
    all_deadlines = store.term.get_deadlines()
    names = [
        name
        for name in dict.fromkeys((*context.app_state.levels, *results, *all_deadlines))
        if name in results or name in all_deadlines
    ]
    page = context.render(
        "staff/student.html",
        student=student,
        exercises=names,
        results=results,
        deadlines=all_deadlines,
        adjustments=store.adjustments.get_adjustments(student),
        attempts={
            name: store.attempts.list_attempts(name, student, MAX_LISTED_ATTEMPTS, 0, True)
            for name in names
        },
        has_link=ROSTER_ORIGIN in student.enrollments,
        render_task_block=render_task_block,
        overrides=overrides,
    )
    return HTMLResponse(page)


def set_override(form: Form) -> Outcome:
    exercise, student = form.get_exercise(), form.get_student()
    if (score := form.get_number("score")) is None:
        raise InvalidRequestError("give a score.", "请填写分数。")
    _check_source_unchanged(form)
    task, reason, comment = (form.get_text(name) for name in ("task", "reason", "comment"))
    return overrides.set_override(
        form.store, form.author, exercise, student, score, task or None, reason, comment
    )


def remove_override(form: Form) -> Outcome:
    target = form.get_exercise(), form.get_student(), form.get_text("task") or None
    return overrides.remove_override(form.store, form.author, *target)


def add_comment(form: Form) -> Outcome:
    exercise, student, line = form.get_exercise(), form.get_student(), form.get_integer("line")
    if line is not None:
        _check_source_unchanged(form)
    text, task = form.get_text("comment"), form.get_text("task") or None
    return overrides.add_comment(form.store, form.author, exercise, student, text, task, line)


def remove_comment(form: Form) -> Outcome:
    target = form.get_exercise(), form.get_student(), form.get_integer("id") or 0
    return overrides.remove_comment(form.store, form.author, *target)


def set_extension(form: Form) -> Outcome:
    values = form.get_text("due") or None, form.get_integer("days")
    if values == (None, None) and not form.get_text("remove"):
        raise InvalidRequestError("give a number of days or a time.", "请填写天数或时间。")
    target = form.get_exercise(), form.get_student()
    return deadlines.set_extension(form.store, form.author, *target, *values)


def set_days_late(form: Form) -> Outcome:
    target = form.get_exercise(), form.get_student()
    return deadlines.set_days_late(form.store, form.author, *target, form.get_integer("days"))


def discard_attempt(form: Form) -> Outcome:
    attempt_id = form.get_integer("id") or 0
    return history.discard_attempt(form.store, form.author, form.get_student(), attempt_id)


def forget_student(form: Form) -> Outcome:
    students = [form.get_student()]
    return history.forget_students(form.store, form.author, form.get_exercise(), students)


def replace_link(form: Form) -> dict[str, Any]:
    """A link signs its holder in, so a TA gets only a student's."""
    student = form.get_student()
    if student.role != "student" and form.context.user.role != "instructor":
        raise HttpError(403, FORBIDDEN)
    link = enrollment.replace_link(form.store, form.author, student)
    message = Text(
        f"The old link no longer works. Send {student.display_name} this one:",
        f"旧链接已失效。请把新链接发给 {student.display_name}：",
    )
    return {"messages": [message.localize(form.context.language), link], "stays": True}


def replace_roster(form: Form) -> dict[str, Any]:
    roster = form.read_roster()
    enrollment.enroll_roster(form.store, form.author, roster)
    student_count, staff_count = len(roster.members), len(roster.staff)
    message = Text(
        f"The class list now has {student_count} student(s) and {staff_count} staff.",
        f"名单现有 {student_count} 名学生和 {staff_count} 名教职员。",
    )
    return {"messages": [message.localize(form.context.language)]}


@require_role("instructor")
def download_links(context: RequestContext) -> Response:
    write_csv(
        [[*row] for row in enrollment.build_links_table(context.store)], text := io.StringIO()
    )
    headers = {"Content-Disposition": f'attachment; filename="{enrollment.LINKS_FILE}"'}
    return Response(text.getvalue().encode("utf-8-sig"), headers=headers, media_type="text/csv")


def _check_source_unchanged(form: Form) -> None:
    """A mark or a line comment must be about the code that its author saw."""
    result = lookup.require_result(form.store, form.get_student(), form.get_exercise())
    digest = overrides.compute_source_digest(result.submission.source)
    if form.get_text("source_digest") not in ("", digest):
        raise HttpError(409, SOURCE_CHANGED)


ROUTES = [
    Route("/class/students", show_gradebook),
    Route("/class/students/{key}", show_student),
    Route("/class/links.csv", download_links),
    create_action_route("override", set_override),
    create_action_route("remove-override", remove_override),
    create_action_route("comment", add_comment),
    create_action_route("remove-comment", remove_comment),
    create_action_route("extension", set_extension),
    create_action_route("days-late", set_days_late),
    create_action_route("discard", discard_attempt),
    create_action_route("new-link", replace_link),
    create_action_route("forget", forget_student, INSTRUCTOR_ONLY),
    create_action_route("roster", replace_roster, INSTRUCTOR_ONLY),
]
