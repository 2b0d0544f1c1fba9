"""The course's settings: the time zone, deadlines, opening dates, weights and releases."""

from __future__ import annotations

from datetime import UTC, datetime, tzinfo
from functools import cache
from zoneinfo import available_timezones

from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from grader.classroom.store import Store
from grader.core.term import Release
from grader.services import deadlines, term
from grader.services.errors import InvalidRequestError
from grader.services.score_changes import Outcome
from grader.web.context import RequestContext, require_role
from grader.web.staff.forms import INSTRUCTOR_ONLY, Form, create_action_route


@require_role("instructor")
def show_term(context: RequestContext) -> Response:
    store = context.store
    names = list(dict.fromkeys((*context.app_state.levels, *store.list_exercises())))
    page = context.render(
        "staff/term.html",
        fields={name: _get_schedule_fields(store, name) for name in names},
        deadlines=store.term.get_deadlines(),
        zone_names=_list_zone_names(),
        release_modes=term.RELEASE_MODE_NAMES,
        format_input_time=format_input_time,
    )
    return HTMLResponse(page)


def format_input_time(time: datetime | None, zone: tzinfo | None) -> str:
    """The value of an `<input type="datetime-local">`."""
    return f"{time.astimezone(zone or UTC):%Y-%m-%dT%H:%M}" if time else ""


@cache
def _list_zone_names() -> list[str]:
    return sorted(available_timezones())


def _get_schedule_fields(store: Store, exercise: str) -> dict[str, str]:
    """The schedule as its form shows it."""
    schedule, zone = store.term.get_schedule(exercise), store.term.get_zone()

    def format_release(release: Release) -> str:
        return format_input_time(release.time, zone) or release.mode

    return {
        "opens": format_input_time(schedule.opens_at, zone),
        "weight": "" if schedule.weight is None else f"{schedule.weight:g}",
        "hidden_results": format_release(schedule.hidden_results),
        "marks": format_release(schedule.marks),
    }


def set_zone(form: Form) -> Outcome:
    zone = deadlines.choose_zone(form.store, form.get_text("zone"))
    return term.set_schedule(form.store, form.author, None, zone=zone.key)


def set_deadline(form: Form) -> Outcome:
    exercise, due = form.get_exercise(), form.get_text("due")
    if not due:
        return deadlines.remove_deadline(form.store, form.author, exercise)
    old = form.store.term.get_deadline(exercise)
    is_same_time = old is not None and due == format_input_time(old.due, old.tzinfo)
    percentages = form.get_number("penalty"), form.get_number("max_penalty")
    penalties = (None if value is None else value / 100 for value in percentages)
    return deadlines.set_deadline(
        form.store, form.author, exercise, None if is_same_time else due, None, *penalties
    )


def set_schedule(form: Form) -> Outcome:
    """Only the fields that changed are set, so that the others still follow the course's default."""
    exercise = form.get_exercise()
    current = _get_schedule_fields(form.store, exercise)
    submitted = {name: form.get_text(name) for name in current}
    for name in ("hidden_results", "marks"):
        if submitted[name] == "at-time":
            submitted[name] = form.get_text(f"{name}_time") or "at-time"
    changed = {
        name: value or ("now" if name == "opens" else term.DEFAULT)
        for name, value in submitted.items()
        if value != current[name]
    }
    if not changed:
        raise InvalidRequestError("nothing was changed.", "没有任何改动。")
    return term.set_schedule(form.store, form.author, exercise, **changed)


ROUTES = [
    Route("/class/term", show_term),
    create_action_route("zone", set_zone, INSTRUCTOR_ONLY),
    create_action_route("deadline", set_deadline, INSTRUCTOR_ONLY),
    create_action_route("schedule", set_schedule, INSTRUCTOR_ONLY),
]
