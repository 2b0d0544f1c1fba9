"""Exports an output directory's marks or pages as one file."""

from __future__ import annotations

import hashlib
import io
from collections.abc import Collection, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from msgspec import json

from grader.classroom.gradebook.blackboard import build_blackboard_table
from grader.classroom.gradebook.book import Gradebook, build_gradebook
from grader.classroom.gradebook.canvas import build_canvas_table
from grader.classroom.gradebook.cells import Table, write_csv
from grader.classroom.gradebook.columns import ColumnChoices
from grader.classroom.gradebook.feedback_archive import write_feedback_archive
from grader.classroom.gradebook.grades_csv import build_detail_table
from grader.classroom.gradebook.moodle import build_moodle_table, remove_worksheet_comments
from grader.classroom.gradebook.spreadsheets import build_overview_table, write_workbook
from grader.classroom.reports.pages import render_student_page
from grader.classroom.roster.reader import Roster
from grader.classroom.store import FILE_NAME, Store
from grader.core.errors import UsageError
from grader.core.files import write_atomically
from grader.services.lookup import choose_exercise
from grader.text import Text

LMS_TABLE_BUILDERS = {
    "canvas": build_canvas_table,
    "moodle": build_moodle_table,
    "blackboard": build_blackboard_table,
}


class ExportRequest(NamedTuple):
    target: str  # A key of `LMS_TABLE_BUILDERS`, csv, xlsx or reports.
    roster: Roster | None = None
    exercise: str | None = None  # None exports all.
    columns: Sequence[str] = ()  # Each is `[EXERCISE=]TITLE`.
    writes_zeros: bool = False


class Export(NamedTuple):
    content: bytes
    notes: list[Text]  # For the instructor.


def write_export(store: Store, request: ExportRequest, output_path: Path) -> list[Text]:
    """Write `output_path` atomically, and return the notes. Only an export is ever replaced."""
    if output_path.exists() and not output_path.is_file():
        raise UsageError(f"--out must name a file, and {output_path} is not one.")
    if output_path.name.casefold().startswith(FILE_NAME):
        raise UsageError(f"{FILE_NAME} is the store's name. Choose another --out.")
    content, notes = build_export(store, request)
    digest = hashlib.sha256(content).hexdigest()
    if output_path.exists() and output_path.stat().st_size:
        with output_path.open("rb") as file:
            old_digest = hashlib.file_digest(file, "sha256").hexdigest()
        if old_digest != digest and not store.settings.get_value(f"export {old_digest}"):
            raise UsageError(
                f"{output_path} exists, and is not an unchanged export from {store.directory}."
                " Choose another --out, or delete the file."
            )
    store.settings.set_value(f"export {digest}", output_path.name)
    output_path.parent.mkdir(parents=True, exist_ok=True)
    with write_atomically(output_path, mode=0o600) as output_file:
        output_file.write(content)
    return notes


def build_export(store: Store, request: ExportRequest) -> Export:
    exercises = store.list_exercises()
    if request.exercise or not exercises:
        exercises = [choose_exercise(request.exercise, exercises)]
    requested_columns = dict(_parse_column(text, exercises) for text in request.columns)
    ungraded_count = store.count_ungraded()
    if ungraded_count and request.writes_zeros:
        raise UsageError(
            f"--zeros could give 0 to work that is not graded yet (submissions: {ungraded_count})."
            " Export again when grading has finished."
        )

    file = io.BytesIO()
    if request.target == "reports":
        render_page = partial(render_student_page, language=store.settings.get_language())
        notes = write_feedback_archive(store.iterate_results(request.exercise), render_page, file)
    else:
        book = build_gradebook(
            store.iterate_results(request.exercise), request.roster, request.writes_zeros
        )
        # A course total needs every exercise.
        weights = {} if request.exercise else store.get_weights()
        if request.target == "xlsx":
            details = build_detail_table(
                store.iterate_results(request.exercise), request.writes_zeros
            )
            write_workbook(
                {"Gradebook": build_overview_table(book, weights), "Details": details}, file
            )
        elif request.target == "csv":
            # Excel needs the byte order mark to read UTF-8.
            file.write(_format_csv(build_overview_table(book, weights)).encode("utf-8-sig"))
        else:
            table = _build_lms_table(store, book, request.target, requested_columns)
            file.write(_format_csv(table, quote_all=request.target == "blackboard").encode())
        notes = book.notes
    if ungraded_count:
        notes.append(
            Text(
                f"Submissions that are not graded yet, and so not counted: {ungraded_count}.",
                f"尚未评测、因此未计入的提交：{ungraded_count} 份。",
            )
        )
    return Export(file.getvalue(), notes)


def _parse_column(text: str, exercises: Collection[str]) -> tuple[str, str]:
    exercise, _, title = text.partition("=")
    if exercise in exercises and title:
        return exercise, title
    if len(exercises) == 1:
        return next(iter(exercises)), text
    raise UsageError(f"write --column as EXERCISE=TITLE, with one of: {', '.join(exercises)}.")


def _build_lms_table(
    store: Store, book: Gradebook, lms: str, requested_columns: dict[str, str]
) -> Table:
    setting_name = f"{lms} columns"
    choices = ColumnChoices(
        requested_columns, json.decode(store.settings.get_value(setting_name) or "{}")
    )
    table = LMS_TABLE_BUILDERS[lms](book, choices)
    store.settings.set_value(setting_name, json.encode(choices.remembered).decode())
    if lms == "moodle" and _record_worksheet_use(store, book):
        return remove_worksheet_comments(book, table)
    return table


def _record_worksheet_use(store: Store, book: Gradebook) -> bool:
    """Return whether the roster is a worksheet that was first exported with other scores."""
    if not (book.roster and book.roster.worksheet):
        return False
    scores = [[entry.score for entry in row.entries.values()] for row in book.rows]
    sheet_digest, scores_digest = (
        hashlib.sha256(json.encode(value)).hexdigest() for value in (book.roster.rows, scores)
    )
    setting_name = f"worksheet {sheet_digest}"
    if first_digest := store.settings.get_value(setting_name):
        return first_digest != scores_digest
    store.settings.set_value(setting_name, scores_digest)
    return False


def _format_csv(table: Table, quote_all: bool = False) -> str:
    write_csv(table, text := io.StringIO(newline=""), quote_all)
    return text.getvalue()
