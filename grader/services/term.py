"""The term: opening dates, weights, and when students see their results."""

from __future__ import annotations

import math
import re
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from grader.classroom.gradebook.times import format_time, parse_due
from grader.classroom.store import Store
from grader.classroom.store.term import ALL_EXERCISES
from grader.core.term import Release, ReleaseMode
from grader.services.deadlines import choose_zone
from grader.services.errors import InvalidRequestError
from grader.services.score_changes import Outcome, apply_change
from grader.text import Text, join_texts

DEFAULT = "default"  # The typed value that removes a setting.
RELEASE_MODE_NAMES: dict[ReleaseMode, Text] = {
    "immediately": Text("immediately", "立即"),
    "after-deadline": Text("after the student's deadline", "该生的截止时间之后"),
    "withheld": Text("withheld", "暂不公布"),
}


def set_schedule(
    store: Store,
    author: str,
    exercise: str | None,
    opens: str | None = None,
    weight: str | None = None,
    hidden_results: str | None = None,
    marks: str | None = None,
    zone: str | None = None,
) -> Outcome:
    """The values are as staff type them, and None keeps one. No `exercise` sets the default."""
    new_zone = choose_zone(store, zone) if zone else None

    def parse_time(text: str) -> datetime:
        return _parse_start(text, new_zone or choose_zone(store, None))

    def parse_opening(text: str) -> datetime:
        return datetime.now(UTC).replace(microsecond=0) if text == "now" else parse_time(text)

    def parse_release(text: str) -> Release:
        for mode in RELEASE_MODE_NAMES:
            if text == mode:
                return Release(mode)
        if not text[:1].isdigit():
            choices = ", ".join(RELEASE_MODE_NAMES)
            raise InvalidRequestError(
                f"expected a time or one of {choices}, got {text!r}.",
                f"应为时间或 {choices} 之一，不能是“{text}”。",
            )
        return Release("at-time", parse_time(text))

    parsers = {
        "opens_at": (opens, parse_opening),
        "weight": (weight, _parse_weight),
        "hidden_results": (hidden_results, parse_release),
        "marks": (marks, parse_release),
    }
    fields = {
        field: None if text.strip() == DEFAULT else parse(text.strip())
        for field, (text, parse) in parsers.items()
        if text is not None
    }
    typed = {"opens": opens, "weight": weight, "hidden results": hidden_results, "marks": marks}
    values = ", ".join(f"{k} = {v}" for k, v in (typed | {"zone": zone}).items() if v is not None)
    summary = Text(
        f"Term settings for {exercise or 'every exercise'}: {values}.",
        f"{exercise or '所有练习'}的学期设置：{values}。",
    )
    with apply_change(store, author, "term", summary, students=[]) as outcome:
        if new_zone:
            store.term.set_zone(outcome.change, new_zone.key)
        store.term.set_schedule(outcome.change, exercise or ALL_EXERCISES, fields)
    if fields:
        outcome.notes.append(describe_schedule(store, exercise))
    return outcome


def describe_schedule(store: Store, exercise: str | None) -> Text:
    schedule = store.term.get_schedule(exercise or ALL_EXERCISES)
    zone = store.term.get_zone() or ZoneInfo("UTC")

    def describe_release(release: Release) -> Text:
        if release.time:
            return Text(format_time(release.time, zone))
        if release.mode == "after-deadline" and exercise and not schedule.due:
            return Text(
                "withheld until a deadline is set and has passed", "设置截止时间并到期后公布"
            )
        return RELEASE_MODE_NAMES[release.mode]

    opens = (
        Text(format_time(schedule.opens_at, zone)) if schedule.opens_at else Text("at once", "立即")
    )
    weight = Text("its points", "满分") if schedule.weight is None else Text(f"{schedule.weight:g}")
    parts = [
        (Text("opens", "开放"), opens),
        (Text("weight", "权重"), weight),
        (Text("hidden results", "隐藏用例的结果"), describe_release(schedule.hidden_results)),
        (Text("marks", "成绩"), describe_release(schedule.marks)),
    ]
    values = join_texts((join_texts(part, ": ") for part in parts), "; ")
    return join_texts([Text(exercise) if exercise else Text("(default)", "（默认）"), values], "  ")


def _parse_start(text: str, zone: ZoneInfo) -> datetime:
    """The first second of the day or minute that `text` names."""
    if re.fullmatch(r"[\d/-]+", text):
        day = parse_due(text, zone).astimezone(zone)
        return day.replace(hour=0, minute=0, second=0, fold=0).astimezone(UTC)
    end = parse_due(text, zone)
    return end if re.search(r"\d:\d\d:\d\d", text) else end - timedelta(seconds=end.second)


def _parse_weight(text: str) -> float:
    try:
        weight = float(text.removesuffix("%"))
    except ValueError:
        weight = math.nan
    if not 0 <= weight <= 10**6:
        raise InvalidRequestError(
            f"expected a weight from 0 to 1000000, got {text!r}.",
            f"权重应为 0 到 1000000 之间的数，不能是“{text}”。",
        )
    return weight
