"""The files for Moodle: an assignment's grading worksheet, or the gradebook import."""

from __future__ import annotations

import re
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from grader.classroom.gradebook.book import Gradebook
from grader.classroom.gradebook.cells import Cell, Table
from grader.classroom.gradebook.columns import (
    Column,
    ColumnChoices,
    add_blank_notes,
    add_scale_notes,
    assign_columns,
    compute_grade_cell,
    compute_grade_cells,
    describe_column_options,
    restrict_rows,
    select_enrolled_rows,
)
from grader.classroom.roster.worksheet import WorksheetColumns, get_cell
from grader.core.errors import UsageError
from grader.core.names import normalize_name
from grader.text import Text

if TYPE_CHECKING:
    from grader.classroom.roster.reader import Roster

# By id kind, in order of preference.
IMPORT_HEADERS = {"username": "Username", "sid": "ID number", "email": "Email address"}


def build_moodle_table(book: Gradebook, choices: ColumnChoices) -> Table:
    if book.roster and book.roster.worksheet:
        return _fill_worksheet(book, book.roster, book.roster.worksheet, choices)
    rows = select_enrolled_rows(book)
    kinds = [kind for kind in IMPORT_HEADERS if any(kind in row.ids for row in rows)]
    complete_kinds = [kind for kind in kinds if all(kind in row.ids for row in rows)]
    if not complete_kinds and any("moodle" in row.ids for row in rows):
        raise UsageError(
            "the number in a Moodle download's file names may be a student's or a group's, and"
            " Moodle would read it as a student's. Give the assignment's grading worksheet as"
            " --roster, or a list with usernames."
        )
    columns = assign_columns(book, [], choices)
    add_scale_notes(book, columns)
    if kinds:
        key_kind = (complete_kinds or kinds)[0]
        identified_rows = [row for row in rows if key_kind in row.ids]
        requirement = Text(IMPORT_HEADERS[key_kind], IMPORT_HEADERS[key_kind])
        rows = restrict_rows(book, rows, identified_rows, requirement)
        kinds = [key_kind, *(kind for kind in complete_kinds if kind != key_kind)]
    headers = [IMPORT_HEADERS[kind] for kind in kinds or ["username"]]
    add_blank_notes(book, rows, columns)
    book.add_note(
        f"Upload it under Grades > Import, and match students by {headers[0]}.",
        f"请在“成绩 > 导入”中上传，并按 {headers[0]} 匹配学生。",
    )
    table: Table = [[*headers, *(column.header for column in columns.values())]]
    for row in rows:
        cells = compute_grade_cells(book, row, columns)
        if any(cell != "" for cell in cells):  # This import erases a grade whose cell is empty.
            table.append([*([row.ids[kind] for kind in kinds] or [row.student]), *cells])
    return table


def _fill_worksheet(
    book: Gradebook, roster: Roster, layout: WorksheetColumns, choices: ColumnChoices
) -> Table:
    if len(book.max_scores) > 1:
        raise UsageError(
            "a Moodle worksheet is for one assignment. Give --exercise with one of:"
            f" {', '.join(book.max_scores)}. For all at once, give a --roster with usernames."
        )
    [exercise] = book.max_scores
    grade_index = layout.grade
    labels = list(map(normalize_name, roster.header))
    if title := choices.requested.get(exercise):
        label = normalize_name(title)
        grade_index = labels.index(label) if label in labels else grade_index
    if grade_index is None:
        options = describe_column_options(exercise, [Column(h, h) for h in roster.header])
        raise UsageError(
            f"cannot find the worksheet's Grade column. Its grade type must be Point. {options}"
        )
    if "scale" in labels:
        raise UsageError("the assignment is graded on a scale. Set its grade type to Point.")
    maximum_index = grade_index + 1 if layout.maximum is None else layout.maximum
    column = Column(
        roster.header[grade_index], exercise, _read_maximum(roster, maximum_index), grade_index
    )
    rows = select_enrolled_rows(book)
    add_scale_notes(book, {exercise: column})
    add_blank_notes(book, rows, {exercise: column})
    book.add_note(
        "Upload it on the assignment's page, with Upload grading worksheet.",
        "请在作业页面用“上传评分工作表”上传。",
    )

    # Moodle skips a row whose grade time is older than the stored grade. It reads this form in
    # every language and zone, which is not true of the dates that it writes.
    export_time = datetime.now(UTC).isoformat(timespec="seconds")
    table: Table = [[*roster.header]]
    for row in rows:
        cells: list[Cell] = [*(row.cells or ())]
        cells[grade_index] = compute_grade_cell(book, row, exercise, column)
        if layout.grade_time is not None and not isinstance(cells[grade_index], str):
            cells[layout.grade_time] = export_time
        table.append(cells)
    return table


def remove_worksheet_comments(book: Gradebook, table: Table) -> Table:
    """For a worksheet that is out of date: its comments would replace those typed in Moodle since."""
    layout = book.roster.worksheet if book.roster else None
    if not layout or layout.grade_time is None:
        return table
    width = 1 + max(index for index in layout if index is not None)
    if width < len(table[0]):
        book.add_note(
            "This worksheet was exported before with other marks, so its feedback comments are"
            " left out. To upload comments, download a new worksheet.",
            "这份工作表此前已导出过其他成绩，因此本次不含反馈评语。如需上传评语，请重新下载工作表。",
        )
    return [row[:width] for row in table]


def _read_maximum(roster: Roster, index: int) -> float:
    """Moodle writes the language's decimal separator, and no thousands separator."""
    rows = (roster.rows[person.row] for person in roster.members)
    cells = {get_cell(row, index) for row in rows if index < len(row)} - {""}
    points = {_parse_decimal(cell) for cell in cells}
    if len(points) != 1 or not (maximum := points.pop()):
        raise UsageError(
            "expected one number as the worksheet's Maximum Grade, but found"
            f" {', '.join(sorted(cells)[:3]) or 'none'}. Download it from Moodle again."
        )
    return maximum


def _parse_decimal(text: str) -> float | None:
    match = re.fullmatch(r"(\d+)(?:[^\w\s](\d+))?(E[+-]\d\d?)?", text)
    return float(f"{match[1]}.{match[2] or 0}{match[3] or ''}") if match else None
