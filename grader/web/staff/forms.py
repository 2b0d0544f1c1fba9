"""Reads the staff pages' forms, and answers them."""

from __future__ import annotations

import math
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from inspect import iscoroutinefunction
from pathlib import Path
from typing import Any
from urllib.parse import quote

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import FormData, UploadFile
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from grader.classroom.roster.reader import Roster, read_roster
from grader.classroom.roster.tables import MAX_TABLE_BYTES
from grader.core.errors import UsageError
from grader.core.files import TEMPORARY_PREFIX
from grader.core.identity import Student
from grader.core.names import make_safe_key
from grader.core.submission import Role
from grader.services import lookup
from grader.services.errors import InvalidRequestError
from grader.services.history import can_undo
from grader.services.score_changes import Outcome
from grader.text import Text
from grader.web.auth import STAFF_ROLES
from grader.web.context import RequestContext, require_role

INSTRUCTOR_ONLY: tuple[Role, ...] = ("instructor",)
MAX_LISTED_CHANGES = 10


class Form:
    """A submitted form. A field that is absent reads as empty."""

    def __init__(self, context: RequestContext, data: FormData) -> None:
        self.context = context
        self.store = context.store
        self.author = context.user.label
        self._data = data

    def get_text(self, name: str) -> str:
        value = self._data.get(name, "")
        return value.strip() if isinstance(value, str) else ""

    def get_number(self, name: str) -> float | None:
        if not (text := self.get_text(name)):
            return None
        try:
            number = float(text)
        except ValueError:
            number = math.nan
        if not math.isfinite(number):
            raise InvalidRequestError(
                f"expected a number for {name}, got {text!r}.", f"应填写数字，不能是“{text}”。"
            )
        return number

    def get_integer(self, name: str) -> int | None:
        if (text := self.get_text(name)) and not re.fullmatch(r"[0-9]{1,15}", text):
            raise InvalidRequestError(
                f"expected an integer for {name}, got {text!r}.", f"应填写整数，不能是“{text}”。"
            )
        return int(text) if text else None

    def get_student(self, name: str = "student") -> Student:
        return lookup.choose_student(self.store, self.get_text(name))

    def get_exercise(self) -> str:
        known = {*self.context.app_state.levels, *self.store.list_exercises()}
        return lookup.choose_exercise(self.get_text("exercise") or None, known)

    def has_file(self, name: str) -> bool:
        upload = self._data.get(name)
        return isinstance(upload, UploadFile) and bool(upload.filename)

    @contextmanager
    def open_file(self, name: str) -> Iterator[Path]:
        """The uploaded file under its own name, in a directory that student code cannot read."""
        upload = self._data.get(name)
        if not (isinstance(upload, UploadFile) and upload.filename):
            raise InvalidRequestError("choose a file.", "请选择文件。")
        file_name = Path(re.split(r"[/\\]", upload.filename)[-1])
        suffix = file_name.suffix if re.fullmatch(r"\.\w{1,10}", file_name.suffix) else ""
        parent = self.store.directory.absolute()
        with tempfile.TemporaryDirectory(prefix=TEMPORARY_PREFIX, dir=parent) as directory:
            path = Path(directory, make_safe_key(file_name.stem) + suffix)
            with path.open("wb") as file:
                shutil.copyfileobj(upload.file, file)
            try:
                yield path
            except UsageError as error:
                if directory not in str(error):
                    raise
                raise UsageError(str(error).replace(f"{directory}/", "")) from None

    def read_roster(self, name: str = "roster") -> Roster:
        with self.open_file(name) as path:
            return read_roster(path)


def create_action_route(
    name: str,
    handler: Callable[[Form], Any],
    roles: tuple[Role, ...] = STAFF_ROLES,
    max_body_size: int = MAX_TABLE_BYTES,
) -> Route:
    """`handler` returns an `Outcome`, or the reply's fields. Unless it is `async`, it gets a thread."""

    @require_role(*roles)
    async def handle_form(context: RequestContext) -> Response:
        async with context.request.form(max_files=2) as data:
            form = Form(context, data)
            is_async = iscoroutinefunction(handler)
            reply = await (handler(form) if is_async else run_in_threadpool(handler, form))
        return JSONResponse(
            describe_outcome(context, reply) if isinstance(reply, Outcome) else reply
        )

    return Route(f"/api/class/{name}", handle_form, methods=["POST"], max_body_size=max_body_size)


def describe_outcome(context: RequestContext, outcome: Outcome) -> dict[str, Any]:
    """`messages` to show, and the id of the change for an Undo button."""
    texts = [outcome.change.summary, *outcome.notes]
    for change in outcome.score_changes[:MAX_LISTED_CHANGES]:
        before, after = ("–" if s is None else f"{s:g}" for s in (change.before, change.after))
        texts.append(Text(f"{change.student}, {change.exercise}: {before} → {after}"))
    if (count := len(outcome.score_changes) - MAX_LISTED_CHANGES) > 0:
        texts.append(Text(f"{count} more score(s) changed.", f"另有 {count} 项成绩有变动。"))
    return {
        "messages": [text.localize(context.language) for text in texts],
        "change": outcome.change.id if can_undo(outcome.change) else None,
    }


def get_student_link(student_key: str) -> str:
    return f"/class/students/{quote(student_key, safe='')}"
