"""What the instructor decides for the class: deadlines, the time zone and each `Schedule`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any
from zoneinfo import ZoneInfo

import msgspec

from grader.classroom.store.changes import Change, ChangeRepository
from grader.classroom.store.database import Database
from grader.core.lateness import Deadline
from grader.core.term import Schedule

ALL_EXERCISES = ""  # In place of an exercise's name, for the course's default.


class TermRepository:
    def __init__(self, database: Database, changes: ChangeRepository) -> None:
        self._database = database
        self._changes = changes

    def get_deadlines(self) -> dict[str, Deadline]:
        """By exercise, sorted."""
        return {
            exercise: self._database.decode(body, Deadline)
            for (exercise, _), body in sorted(self._select_values("deadline").items())
        }

    def get_deadline(self, exercise: str) -> Deadline | None:
        return self.get_deadlines().get(exercise)

    def set_deadline(self, change: Change, exercise: str, deadline: Deadline | None) -> None:
        self._changes.add_value(change, "deadline", deadline, exercise=exercise)

    def get_zone(self) -> ZoneInfo | None:
        """The course's time zone: the one that was set, or else the only one of the deadlines."""
        if body := self._select_values("zone").get((ALL_EXERCISES, "")):
            return ZoneInfo(self._database.decode(body, str))
        zones = {deadline.zone for deadline in self.get_deadlines().values()}
        return ZoneInfo(zones.pop()) if len(zones) == 1 else None

    def set_zone(self, change: Change, zone: str) -> None:
        self._changes.add_value(change, "zone", zone)

    def get_schedule(self, exercise: str) -> Schedule:
        """The exercise's own values, and the course's defaults for the rest."""
        values = self._select_values("schedule")
        fields: dict[str, Any] = {
            field: msgspec.json.decode(body)
            for scope in (ALL_EXERCISES, exercise)
            for (name, field), body in values.items()
            if name == scope
        }
        deadline = self.get_deadline(exercise)
        return msgspec.convert(fields | {"due": deadline and deadline.due}, Schedule)

    def set_schedule(self, change: Change, exercise: str, fields: Mapping[str, object]) -> None:
        """Set fields of `Schedule`. A value of None restores the course's default."""
        for field, value in fields.items():
            self._changes.add_value(change, "schedule", value, exercise=exercise, item=field)

    def list_exercises(self) -> list[str]:
        """The exercises that have a deadline or a schedule of their own."""
        keys = [*self._select_values("deadline"), *self._select_values("schedule")]
        return sorted({exercise for exercise, _ in keys} - {ALL_EXERCISES})

    def _select_values(self, kind: str) -> dict[tuple[str, str], bytes]:
        """By exercise and item."""
        rows = self._database.fetch_rows(
            "SELECT exercise, item, body FROM active_adjustments"
            " WHERE identity_id IS NULL AND kind = ? ORDER BY id",
            kind,
        )
        latest = {(exercise, item): body for exercise, item, body in rows}
        return {key: body for key, body in latest.items() if body is not None}
