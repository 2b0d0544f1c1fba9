"""The column of a downloaded gradebook that each exercise goes into, and the cells written there."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from grader.classroom.gradebook.book import Gradebook, GradebookRow
from grader.classroom.gradebook.cells import Cell
from grader.classroom.gradebook.scores import BlankReason
from grader.core.errors import UsageError
from grader.core.names import normalize_name
from grader.text import Text

EXCUSED = "EX"
UNGRADED_ATTEMPT_CELLS = ("Needs Grading", "In Progress")  # Blackboard's.


class Column(NamedTuple):
    header: str  # As the LMS needs it, such as `Lab 3 (7702)`.
    title: str  # As people know it, such as `Lab 3`.
    points: float | None = None
    roster_index: int | None = None  # None for a column that the roster lacks.


class ColumnChoices(NamedTuple):
    """Column titles or headers, by exercise."""

    requested: Mapping[str, str]
    remembered: dict[str, str]  # From earlier exports. This export's are added.


def read_points(text: str) -> float | None:
    """The first number in `text`, such as `20.00`, `17,5`, `1,000` or `1.000,00`."""
    if not (match := re.search(r"\d+(?:[.,]\d+)*", text)):
        return None
    *groups, last_group = re.split(r"[.,]", match[0])
    is_integer = len(last_group) == 3 and ("." not in match[0] or last_group == "000")
    return float("".join(groups) + ("." if groups and not is_integer else "") + last_group)


def assign_columns(
    book: Gradebook, available: Sequence[Column], choices: ColumnChoices
) -> dict[str, Column]:
    """Each exercise's column: the one requested, used before or of its name, or else a new one."""
    columns = _find_columns(book, available, choices) if available else {}
    return {
        exercise: columns.get(exercise)
        or Column(choices.requested.get(exercise, exercise), exercise)
        for exercise in book.max_scores
    }


def _find_columns(
    book: Gradebook, available: Sequence[Column], choices: ColumnChoices
) -> dict[str, Column]:
    columns: dict[str, Column] = {}
    for exercise in book.max_scores:
        if title := choices.requested.get(exercise):
            matches = _find_by_title(available, title)
            if len(matches) != 1:
                count = "several columns" if matches else "no column"
                options = describe_column_options(exercise, available)
                raise UsageError(f"the roster has {count} {title!r}. {options}")
        else:
            previous_header = choices.remembered.get(exercise)
            matches = [column for column in available if column.header == previous_header]
            matches = matches or _find_by_title(available, exercise)
        if len(matches) == 1:
            columns[exercise] = matches[0]
    is_only_choice = len(book.max_scores) == len(available) == 1
    if not columns and is_only_choice and _is_unused(book, available[0], choices):
        columns = dict.fromkeys(book.max_scores, available[0])
    for exercise, column in columns.items():
        if others := [name for name in columns if name != exercise and columns[name] == column]:
            raise UsageError(
                f"{exercise} and {others[0]} would both go into {column.header!r}."
                f" {describe_column_options(exercise, available)}"
            )
        choices.remembered[exercise] = column.header
    return columns


def describe_column_options(exercise: str, available: Sequence[Column]) -> str:
    if not available:
        return "Give the gradebook that the LMS exports as --roster."
    headers = ", ".join(repr(column.header) for column in available)
    return f'Give --column "{exercise}=TITLE" with one of: {headers}.'


def _find_by_title(available: Sequence[Column], title: str) -> list[Column]:
    exact_matches = [column for column in available if title in (column.header, column.title)]
    return exact_matches or [
        column for column in available if normalize_name(column.title) == normalize_name(title)
    ]


def _is_unused(book: Gradebook, column: Column, choices: ColumnChoices) -> bool:
    """Whether `column` holds no grades, and no other exercise was exported to it."""
    has_grades = any(re.search(r"\d", get_roster_cell(row, column)) for row in book.rows)
    return not has_grades and column.header not in choices.remembered.values()


def get_roster_cell(row: GradebookRow, column: Column) -> str:
    index = column.roster_index
    return row.cells[index].strip() if row.cells and index is not None else ""


def compute_grade_cell(book: Gradebook, row: GradebookRow, exercise: str, column: Column) -> Cell:
    """The score on the column's scale as a number, or else the roster's own cell as text."""
    entry, roster_cell = row.get_entry(exercise), get_roster_cell(row, column)
    if roster_cell.upper() == EXCUSED:
        return roster_cell
    if entry.result and entry.score is not None:
        if column.points and (max_score := entry.result.max_score):
            return min(round(entry.score * column.points / max_score, 2), column.points)
        return entry.score
    allows_zero = entry.blank_reason and entry.blank_reason.allows_zero and not row.is_unassigned
    if book.writes_zeros and allows_zero and roster_cell in ("", "-"):
        return 0
    return "" if roster_cell in UNGRADED_ATTEMPT_CELLS else roster_cell


def compute_grade_cells(
    book: Gradebook, row: GradebookRow, columns: Mapping[str, Column]
) -> list[Cell]:
    return [compute_grade_cell(book, row, name, column) for name, column in columns.items()]


def add_scale_notes(book: Gradebook, columns: Mapping[str, Column]) -> None:
    for exercise, column in columns.items():
        max_score = book.max_scores[exercise]
        scale = Text(f"out of {max_score:g} points", f"满分 {max_score:g} 分")
        if column.points and column.points != max_score:
            scale = Text(
                f"scaled from {max_score:g} to {column.points:g} points",
                f"满分由 {max_score:g} 分折算为 {column.points:g} 分",
            )
        book.add_note(
            f"{exercise} is in the column {column.header!r}, {scale.en}.",
            f"{exercise} 写入“{column.header}”列，{scale.zh}。",
        )


def add_blank_notes(
    book: Gradebook, rows: Sequence[GradebookRow], columns: Mapping[str, Column]
) -> None:
    """Name everyone in `rows` who gets no score of their own, by exercise and reason."""
    suggests_zeros = False
    for exercise, column in columns.items():
        students: dict[tuple[Text, BlankReason], list[str]] = defaultdict(list)
        for row in rows:
            reason, roster_cell = row.get_entry(exercise).blank_reason, get_roster_cell(row, column)
            if reason is None:
                continue
            if reason is BlankReason.NO_SUBMISSION and roster_cell in UNGRADED_ATTEMPT_CELLS:
                reason = BlankReason.NOT_DOWNLOADED
            cell = compute_grade_cell(book, row, exercise, column)
            if cell in ("", "-"):
                outcome = Text("Left blank", "留空")
                suggests_zeros |= reason.allows_zero and not book.writes_zeros
            elif cell == 0:
                outcome = Text("Given 0", "记 0 分")
            else:
                outcome = Text("Left as in the sheet", "保留表中原值")
            students[outcome, reason].append(_format_student(row))
        for (outcome, reason), names in students.items():
            book.add_note(
                f"{outcome.en} in {exercise}, with {reason.value.en}: {', '.join(names)}.",
                f"{exercise} {outcome.zh}（{reason.value.zh}）：{', '.join(names)}。",
            )
    if suggests_zeros:
        book.add_note(
            "To write 0 for no submission, a draft, or an upload that could not be graded, pass"
            " --zeros, or tick “Write 0” on the Export page.",
            "如需为未提交、只有草稿或文件无法评测的学生记 0 分，请加上 --zeros，或在导出页面勾选记 0 分。",
        )


def _format_student(row: GradebookRow) -> str:
    return row.student if row.name in row.student else f"{row.student} ({row.name})"


def select_enrolled_rows(book: Gradebook, lms_id_kind: str | None = None) -> list[GradebookRow]:
    """The roster's rows, and those with an id of `lms_id_kind`: an unknown user stops an import."""
    rows = [row for row in book.rows if not row.is_unassigned]
    if not book.roster:
        return rows
    enrolled_rows = [row for row in rows if row.cells or lms_id_kind in row.ids]
    return restrict_rows(book, rows, enrolled_rows, Text("row in the roster", "名单中的记录"))


def restrict_rows(
    book: Gradebook, rows: list[GradebookRow], kept_rows: list[GradebookRow], requirement: Text
) -> list[GradebookRow]:
    """Return `kept_rows`, and add a note naming the rest of `rows`, which lack `requirement`."""
    kept = set(kept_rows)
    omitted_rows = [row for row in rows if row not in kept]
    if any(row.has_score for row in omitted_rows) and not any(row.has_score for row in kept):
        raise UsageError(
            f"nobody who handed in work has a {requirement.en}. Is this the right sheet?"
        )
    if names := ", ".join(row.student for row in omitted_rows):
        book.add_note(
            f"Left out, with no {requirement.en}: {names}.",
            f"因缺少{requirement.zh}而未导出：{names}。",
        )
    return kept_rows
