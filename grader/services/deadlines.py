"""Deadlines, extensions and stated days late."""

from __future__ import annotations

from datetime import UTC, timedelta
from zoneinfo import ZoneInfo

from msgspec import structs

from grader.classroom.gradebook.times import find_zone, format_time, parse_due
from grader.classroom.store import Store
from grader.core.identity import Student
from grader.core.lateness import Deadline
from grader.services.errors import InvalidRequestError
from grader.services.lookup import choose_deadline
from grader.services.score_changes import Outcome, apply_change
from grader.text import Text, join_texts

MAX_DAYS = 999


def set_deadline(
    store: Store,
    author: str,
    exercise: str,
    due: str | None = None,
    zone: str | None = None,
    daily_penalty: float | None = None,
    max_penalty: float | None = None,
) -> Outcome:
    """An argument of None keeps its current value. Penalties are fractions from 0 to 1."""
    old = store.term.get_deadline(exercise)
    zone = choose_zone(store, zone or (old.zone if old else None)).key
    if due is None:
        if old is None:
            raise InvalidRequestError(
                f'{exercise} has no deadline yet. Give one, such as "2026-10-04 23:59".',
                f"{exercise} 还没有截止时间。请填写，例如 2026-10-04 23:59。",
            )
        local = old.due.astimezone(old.tzinfo)  # A corrected zone keeps the time on the clock.
        due = local.isoformat() if zone == old.zone else f"{local:%Y-%m-%d %H:%M:%S}"
    time = parse_due(due, ZoneInfo(zone))
    penalties = {"daily_penalty": daily_penalty, "max_penalty": max_penalty}
    given = {name: value for name, value in penalties.items() if value is not None}
    if not all(0 <= value <= 1 for value in given.values()):
        raise InvalidRequestError("give a penalty from 0 to 100%.", "扣分比例应在 0 到 100% 之间。")
    deadline = structs.replace(old or Deadline(due=time, zone=zone), due=time, zone=zone, **given)
    summary = describe_deadline(exercise, deadline)
    with apply_change(store, author, "deadline", summary, exercise=exercise) as outcome:
        store.term.set_deadline(outcome.change, exercise, deadline)
    outcome.notes += describe_late_work(store, exercise)
    return outcome


def choose_zone(store: Store, requested: str | None) -> ZoneInfo:
    """`requested`, or else the course's time zone."""
    if zone := ZoneInfo(find_zone(requested)) if requested else store.term.get_zone():
        return zone
    raise InvalidRequestError(
        "give the class's time zone, such as --zone Asia/Shanghai.",
        "请先设置课程的时区，例如 Asia/Shanghai。",
    )


def remove_deadline(store: Store, author: str, exercise: str | None) -> Outcome:
    exercise, _ = choose_deadline(store, exercise)
    summary = Text(f"{exercise} no longer has a deadline.", f"已取消 {exercise} 的截止时间。")
    with apply_change(store, author, "deadline", summary, exercise=exercise) as outcome:
        store.term.set_deadline(outcome.change, exercise, None)
    return outcome


def describe_deadline(exercise: str, deadline: Deadline) -> Text:
    time = format_time(deadline.due, deadline.tzinfo)
    daily, most = f"{deadline.daily_penalty * 100:g}%", f"{deadline.max_penalty * 100:g}%"
    penalty = (
        Text(
            f"Late work loses {daily} a day, at most {most}.",
            f"迟交每天扣 {daily}，最多扣 {most}。",
        )
        if deadline.daily_penalty
        else Text("Late work is marked and loses nothing.", "迟交只作标记，不扣分。")
    )
    return join_texts(
        [Text(f"{exercise} is due {time}.", f"{exercise} 的截止时间是 {time}。"), penalty], " "
    )


def describe_late_work(store: Store, exercise: str) -> list[Text]:
    """How many results are late, and how many have no time to judge that by."""
    late_count = flagged_count = undated_count = 0
    for result in store.iterate_results(exercise):
        submission = result.submission
        late_count += bool(result.lateness and result.lateness.days_late)
        if submission.file_name and not submission.submitted_at and not submission.is_draft:
            flagged_count += submission.flagged_late
            undated_count += not submission.flagged_late and "canvas" not in submission.ids
    notes = [Text(f"Late so far: {late_count}.", f"目前迟交：{late_count} 人。")]
    if flagged_count:
        notes.append(
            Text(
                f"Marked LATE by Canvas, which gives no time: {flagged_count}."
                " Each counts as one day late, or as on time with an extension.",
                f"Canvas 标为迟交但没有给出时间：{flagged_count} 人。均按迟交一天计，有延期的按准时计。",
            )
        )
    if undated_count:
        notes.append(
            Text(
                f"Without a time, as from plain files or Moodle without its worksheet: {undated_count}."
                " Each is on time.",
                f"没有提交时间（普通文件，或未附评分表的 Moodle 下载）：{undated_count} 人。均按准时计。",
            )
        )
    return notes


def set_extension(
    store: Store,
    author: str,
    exercise: str | None,
    student: Student,
    due: str | None = None,
    days: int | None = None,
) -> Outcome:
    """Give a time in the deadline's zone, or a number of days. With neither, remove it."""
    exercise, deadline = choose_deadline(store, exercise)
    zone, time = deadline.tzinfo, None
    adjustments = store.adjustments.get_adjustments(student)[exercise]
    if due is not None and days is not None:
        raise InvalidRequestError("give a time or --days, not both.", "时间和天数只能填写一项。")
    if due is not None:
        time = parse_due(due, zone)
    elif days is not None:
        _check_days(days)
        time = (deadline.due.astimezone(zone) + timedelta(days=days)).astimezone(UTC)
    elif not adjustments.extension:
        raise InvalidRequestError(
            f"{student.key} has no extension for {exercise}.",
            f"{student.key} 在 {exercise} 中没有延期。",
        )
    if time and time <= deadline.due:
        class_due = format_time(deadline.due, zone)
        raise InvalidRequestError(
            f"an extension must end after the deadline, {class_due}.",
            f"延期必须晚于截止时间 {class_due}。",
        )
    own_due = format_time(time or deadline.due, zone)
    summary = Text(
        f"{exercise} is due {own_due} for {student.key}.",
        f"{student.key} 的 {exercise} 截止时间是 {own_due}。",
    )
    with apply_change(
        store, author, "extend", summary, exercise=exercise, students=[student]
    ) as outcome:
        store.adjustments.set_extension(outcome.change, exercise, student, time)
    if (stated_days := adjustments.days_late) is not None:
        outcome.notes.append(
            Text(
                f"The days set with `grader late` ({stated_days}) still apply.",
                f"手动设置的迟交天数（{stated_days}）仍然有效。",
            )
        )
    return outcome


def set_days_late(
    store: Store, author: str, exercise: str | None, student: Student, days: int | None
) -> Outcome:
    """A `days` of None removes the stated number."""
    exercise, _ = choose_deadline(store, exercise)
    if days is not None:
        _check_days(days)
    elif store.adjustments.get_adjustments(student)[exercise].days_late is None:
        raise InvalidRequestError(
            f"no days late were set for {student.key} in {exercise}.",
            f"{student.key} 在 {exercise} 中没有手动设置的迟交天数。",
        )
    summary = Text(
        f"Days late for {student.key} in {exercise}: {'as the download says' if days is None else days}.",
        f"{student.key} 在 {exercise} 中的迟交天数：{'以下载的作业为准' if days is None else days}。",
    )
    with apply_change(
        store, author, "late", summary, exercise=exercise, students=[student]
    ) as outcome:
        store.adjustments.set_days_late(outcome.change, exercise, student, days)
    return outcome


def _check_days(days: int) -> None:
    if not 0 <= days <= MAX_DAYS:
        raise InvalidRequestError(
            f"give a number of days from 0 to {MAX_DAYS}, not {days}.",
            f"天数应在 0 到 {MAX_DAYS} 之间，不能是 {days}。",
        )
