"""The audit log, and the values that its changes set."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Literal

from msgspec import Struct, json, structs

from grader.classroom.store.database import Database
from grader.text import Text

type Action = Literal[
    "grade",
    "roster",
    "assign",
    "deadline",
    "term",
    "extend",
    "late",
    "override",
    "comment",
    "forget",
    "discard",
    "new-link",
    "migrate",
    "undo",
]


class Change(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One entry of the audit log."""

    id: int = 0
    time: datetime
    author: str
    action: Action
    summary: Text
    undone_id: int | None = None  # For `undo`, the change that it took back.
    is_active: bool = True  # False once it is undone.


class ChangeRepository:
    def __init__(self, database: Database) -> None:
        self._database = database

    @contextmanager
    def record_change(
        self, author: str, action: Action, summary: Text, undone_id: int | None = None
    ) -> Iterator[Change]:
        """Log a change. The block's writes and the entry are one transaction."""
        now = datetime.now(UTC)
        change = Change(
            time=now, author=author, action=action, summary=summary, undone_id=undone_id
        )
        with self._database.transaction():
            query = "INSERT INTO changes VALUES (NULL, 1, ?) RETURNING id"
            yield structs.replace(change, id=self._database.fetch_value(query, json.encode(change)))
            self._database.increment_revision()

    def list_changes(self, limit: int = -1, offset: int = 0) -> list[Change]:
        """Newest first. A `limit` of -1 lists all."""
        return self._select_changes("ORDER BY id DESC LIMIT ? OFFSET ?", limit, offset)

    def get_change(self, id: int) -> Change | None:
        return next(iter(self._select_changes("WHERE id = ?", str(id))), None)

    def set_active(self, id: int, is_active: bool) -> None:
        self._database.fetch_rows("UPDATE changes SET is_active = ? WHERE id = ?", is_active, id)

    def add_value(
        self,
        change: Change,
        kind: str,
        value: object,
        *,
        exercise: str = "",
        identity_id: int | None = None,
        item: str = "",
    ) -> None:
        """Set a value for as long as `change` is active. None removes the earlier value."""
        body = None if value is None else json.encode(value)
        row = (change.id, kind, exercise, identity_id, item, body)
        self._database.fetch_rows("INSERT INTO adjustments VALUES (NULL, ?, ?, ?, ?, ?, ?)", *row)

    def _select_changes(self, clause: str, *values: object) -> list[Change]:
        rows = self._database.fetch_rows(f"SELECT * FROM changes {clause}", *values)
        return [
            structs.replace(self._database.decode(body, Change), id=id, is_active=bool(is_active))
            for id, is_active, body in rows
        ]
