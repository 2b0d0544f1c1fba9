"""The file for Canvas's gradebook import."""

from __future__ import annotations

from typing import TYPE_CHECKING

from grader.classroom.gradebook.book import Gradebook, GradebookRow
from grader.classroom.gradebook.cells import Table
from grader.classroom.gradebook.columns import (
    Column,
    ColumnChoices,
    add_blank_notes,
    add_scale_notes,
    assign_columns,
    compute_grade_cells,
    describe_column_options,
    read_points,
    select_enrolled_rows,
)
from grader.classroom.gradebook.scores import BlankReason
from grader.classroom.roster.headers import CANVAS_COLUMN
from grader.core.errors import UsageError
from grader.core.names import normalize_name

if TYPE_CHECKING:
    from grader.classroom.roster.reader import Roster

POINTS_POSSIBLE = "Points Possible"
IDENTITY_HEADERS = ("Student", "ID", "SIS User ID", "SIS Login ID", "Section")


def build_canvas_table(book: Gradebook, choices: ColumnChoices) -> Table:
    available = _list_columns(book.roster) if book.roster else []
    columns = assign_columns(book, available, choices)
    add_scale_notes(book, columns)
    for exercise, column in columns.items():
        if column.roster_index is None:
            options = f" {describe_column_options(exercise, available)}" if available else ""
            book.add_note(
                f"Canvas will offer {column.header!r} as a new assignment."
                + (options and f" Otherwise:{options}"),
                f"Canvas 会把“{column.header}”当作新作业。可用 --column 指定已有的列。",
            )
    # Canvas sets each assignment's points from this row.
    points = [
        book.max_scores[exercise] if column.roster_index is None else column.points
        for exercise, column in columns.items()
    ]
    table: Table = [
        [*IDENTITY_HEADERS, *(column.header for column in columns.values())],
        [POINTS_POSSIBLE, "", "", "", "", *points],
    ]
    rows = select_enrolled_rows(book, lms_id_kind="canvas")
    add_blank_notes(book, rows, columns)
    for row in _remove_teammates(book, rows):
        ids = row.ids
        login = ids.get("username") or ("" if "canvas" in ids else ids.get("email", row.student))
        identity = [row.name or row.student, ids.get("canvas"), ids.get("sid"), login, None]
        table.append([*identity, *compute_grade_cells(book, row, columns)])
    return table


def _remove_teammates(book: Gradebook, rows: list[GradebookRow]) -> list[GradebookRow]:
    """Each imported row grades the whole group, so even an empty cell could erase its mark."""
    for exercise in book.max_scores:
        entries = [row.get_entry(exercise) for row in rows]
        if not any(entry.blank_reason is BlankReason.GROUP_UNKNOWN for entry in entries):
            continue
        if len(book.max_scores) > 1:
            raise UsageError(
                f"{exercise} is a group assignment, and the rows of other exercises could erase"
                " its marks. Export one exercise at a time with --exercise, or grade it again"
                " with Canvas's list of groups as --roster."
            )
        book.add_note(
            "This is a group assignment: Canvas gives the submitter's mark to the whole group,"
            " so only submitters have a row.",
            "这是小组作业：Canvas 会把提交者的成绩记给全组，因此文件中只有提交者。",
        )
        return [
            row
            for row in rows
            if row.get_entry(exercise).blank_reason is not BlankReason.GROUP_UNKNOWN
        ]
    return rows


def _list_columns(roster: Roster) -> list[Column]:
    matches = enumerate(map(CANVAS_COLUMN.fullmatch, roster.header))
    assignments = [(index, match) for index, match in matches if match]
    label = normalize_name(POINTS_POSSIBLE)
    points = next((row for row in roster.rows if label in map(normalize_name, row)), [])
    if assignments and not points:
        raise UsageError(
            f"the roster lacks its {POINTS_POSSIBLE} row. Export it from Canvas again."
        )
    return [
        Column(
            f"{match['title']} ({match['id']})", match["title"], read_points(points[index]), index
        )
        for index, match in assignments
        if not points[index].startswith(("(", "（"))  # A total is "(read only)".
    ]
