"""The gradebook for people: a table with totals, and a workbook of such tables."""

from __future__ import annotations

from collections.abc import Mapping
from typing import BinaryIO

from grader.classroom.gradebook.book import Gradebook
from grader.classroom.gradebook.cells import Table
from grader.classroom.gradebook.columns import Column, add_blank_notes, compute_grade_cells
from grader.core.submission import PERSON_ID_KINDS
from grader.core.term import compute_course_total

MAX_COLUMN_WIDTH = 40


def build_overview_table(book: Gradebook, weights: Mapping[str, float]) -> Table:
    """A row for each person and a column for each exercise. A cell without a score is empty.

    The last column is the weighted percentage, unless `weights` is empty.
    """
    kinds = [kind for kind in PERSON_ID_KINDS if any(kind in row.ids for row in book.rows)]
    columns = {exercise: Column(exercise, exercise) for exercise in book.max_scores}
    add_blank_notes(book, book.rows, columns)
    table: Table = [["student", "name", *kinds, *columns, "total", "max_total"]]
    if weights:
        table[0].append("course_total")
    max_total = sum(book.max_scores.values())
    for row in book.rows:
        cells = compute_grade_cells(book, row, columns)
        scores = [cell for cell in cells if isinstance(cell, int | float)]
        undecided_exercises = [
            exercise
            for exercise, entry in row.entries.items()
            if entry.blank_reason and not entry.blank_reason.allows_zero
        ]
        total = round(sum(scores), 2) if scores and not undecided_exercises else None
        table.append([row.student, row.name, *map(row.ids.get, kinds), *cells, total, max_total])
        if weights:
            results = [e.result for e in row.entries.values() if e.result and not e.blank_reason]
            has_total = scores and not any(map(weights.get, undecided_exercises))
            table[-1].append(compute_course_total(results, weights) if has_total else None)
    return table


def write_workbook(sheets: Mapping[str, Table], file: BinaryIO) -> None:
    """Text cells are typed as text, so `=1+1` and `007` show as they are."""
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell
    from openpyxl.utils import get_column_letter
    from rich.cells import cell_len

    workbook = Workbook(write_only=True)
    for title, table in sheets.items():
        sheet = workbook.create_sheet(title)
        sheet.freeze_panes = "B2"
        for column_number, column in enumerate(zip(*table, strict=True), 1):
            width = max(cell_len(str(value)) for value in set(column)) + 2
            sheet.column_dimensions[get_column_letter(column_number)].width = min(
                width, MAX_COLUMN_WIDTH
            )
        for row in table:
            cells: list[object] = [None if value == "" else value for value in row]
            for index, value in enumerate(row):
                if value and isinstance(value, str):
                    cell = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub(" ", value))
                    if cell.data_type != "s":  # openpyxl typed it as a formula or an error.
                        cell.data_type, cell.quotePrefix = "s", True
                    cells[index] = cell
            sheet.append(cells)
    workbook.save(file)
