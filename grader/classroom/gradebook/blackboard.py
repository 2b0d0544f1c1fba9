"""The file for Blackboard's Grade Center upload."""

from __future__ import annotations

import re

from grader.classroom.gradebook.book import Gradebook
from grader.classroom.gradebook.cells import Cell, Table, format_csv_cell
from grader.classroom.gradebook.columns import (
    Column,
    ColumnChoices,
    add_blank_notes,
    add_scale_notes,
    assign_columns,
    compute_grade_cells,
    describe_column_options,
    get_roster_cell,
    read_points,
    select_enrolled_rows,
)
from grader.classroom.roster.headers import BLACKBOARD_COLUMN
from grader.core.errors import UsageError

# A calculated column has words before its points: `Total Pts: up to 20 Score`.
_CALCULATED_POINTS = re.compile(r"[:：]\s*[^\d\s]")
_DECIMAL_COMMA = re.compile(r"\d,\d\d?\b")


def build_blackboard_table(book: Gradebook, choices: ColumnChoices) -> Table:
    header = book.roster.header if book.roster else []
    available = [
        Column(text, match["title"], read_points(match["points"] or ""), index)
        for index, text in enumerate(header)
        if (match := BLACKBOARD_COLUMN.fullmatch(text))
        and not _CALCULATED_POINTS.search(match["points"] or "")
    ]
    columns = assign_columns(book, available, choices)
    add_scale_notes(book, columns)
    for exercise, column in columns.items():
        if column.roster_index is None and available:
            options = describe_column_options(exercise, available)
            raise UsageError(f"cannot tell which column is {exercise}. {options}")
        if not BLACKBOARD_COLUMN.fullmatch(column.header):
            book.add_note(
                f"Blackboard will add {column.header!r} as a text column worth 0 points."
                " To fill an existing column, give its gradebook download as --roster.",
                f"Blackboard 会把“{column.header}”添加为 0 分的文本列。"
                "要写入已有的列，请把下载的成绩表作为 --roster。",
            )
    # Blackboard reads the upload in the language of the download.
    username_index = book.roster.columns.get("username") if book.roster and available else None
    username_header = "Username" if username_index is None else header[username_index]
    has_decimal_comma = any(_has_decimal_comma(book, column) for column in available)
    rows = select_enrolled_rows(book, lms_id_kind="username")
    add_blank_notes(book, rows, columns)
    table: Table = [[username_header, *(column.header for column in columns.values())]]
    for row in rows:
        cells = compute_grade_cells(book, row, columns)
        if has_decimal_comma:
            cells = list(map(_format_with_comma, cells))
        table.append([row.ids.get("username", row.student), *cells])
    return table


def _has_decimal_comma(book: Gradebook, column: Column) -> bool:
    texts = [column.header.removeprefix(column.title)]
    texts += (get_roster_cell(row, column) for row in book.rows)
    return any(map(_DECIMAL_COMMA.search, texts))


def _format_with_comma(cell: Cell) -> Cell:
    return cell if isinstance(cell, str) else format_csv_cell(cell).replace(".", ",")
