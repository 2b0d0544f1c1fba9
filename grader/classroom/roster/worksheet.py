"""Moodle's offline grading worksheet, in any language.

Moodle translates every header, so the columns are found by their cells and their fixed order:
identifier, [name, email, ...], status, [opening, due and cut-off dates], [group], [marker], grade,
maximum, [workflow state], "can be changed", [submission time], [text], grade time, [comments].
English headers take precedence, since they also identify the columns of a rearranged sheet.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from datetime import datetime
from functools import cache
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from grader.classroom.roster.tables import Table
from grader.core.errors import UsageError
from grader.core.names import MOODLE_ANONYMOUS_NAMES, normalize_name

if TYPE_CHECKING:
    from dateparser.date import DateDataParser

IDENTIFIER = re.compile(r"(\D+?) ?([0-9]+)")

_GRADE_HEADERS = "grade 成绩 成績 bewertung note calificación nota valutazione"
# Before Moodle 4.5, a status has no trailing dash to recognise it by.
_STATUS_HEADERS = (
    "status statut stato estado estat egoera būsena durum κατάσταση статус الحالة حالت "
    "状态 狀態 ステータス 상태"
)
_NUMBER = re.compile(r"[0-9]+(?:[^\w\s][0-9]+)?")
_CLOCK_TIME = re.compile(r"\d:\d\d")
# A date within a sentence. The word before its first digit may be the month.
_DATE = re.compile(r"(?:[^\W\d]+ )?\d.*\d:\d\d(?: ?[AaPp][Mm])?")
_AMBIGUOUS_DATE = re.compile(r"(?<!\d)\d\d?[-/.]\d\d?[-/.]\d\d")
_MAX_DATE_LENGTH = 100
_IDENTIFIER_ROW_COUNT = 2
_DASHES = (" -", " –", " —")  # An editor may replace the hyphen.


class WorksheetColumns(NamedTuple):
    """Column indices. None for a column that the sheet lacks."""

    identifier: int
    name: int | None
    email: int | None
    status: int | None
    due: int | None
    group: int | None
    grade: int | None
    maximum: int | None
    submission_time: int | None
    grade_time: int | None


class RowStatus(NamedTuple):
    """What a row states about the participant's upload, apart from times."""

    has_upload: bool = False
    is_draft: bool = False
    is_late: bool = False


def find_worksheet_columns(header: list[str], rows: Table) -> WorksheetColumns | None:
    """None unless `rows`, the rows below `header`, are those of a worksheet."""
    # A title above the header fills one cell.
    identifier = _find_identifier_column(header, rows) if all(header[:2]) else None
    if identifier is None:
        return None
    rows = [
        [cell.strip() for cell in row] + [""] * len(header)
        for row in rows
        if len(row) > identifier and IDENTIFIER.fullmatch(row[identifier].strip())
    ]
    labels = list(map(normalize_name, header))

    def find_by_header(names: str) -> int | None:
        return next((index for index, label in enumerate(labels) if label in names.split()), None)

    def find_by_cells(test: Callable[[str], object], start: int, stop: int | None) -> list[int]:
        indices = range(len(header))[start:stop]
        return [i for i in indices if i != identifier and all(test(row[i]) for row in rows)]

    maximum = _get_first([find_by_header("maximumgrade"), *_find_maximum_columns(rows, header)])
    grade = _get_first([find_by_header(_GRADE_HEADERS), maximum - 1 if maximum else None])
    dashed_columns = find_by_cells(lambda cell: cell.endswith(_DASHES), 0, None)
    status = _get_first([*dashed_columns, find_by_header(_STATUS_HEADERS)])
    times = find_by_cells(lambda cell: cell == "-" or _is_time(cell), (grade or 0) + 1, None)
    if not (dashed_columns or (maximum and times) or _has_known_prefix(rows[0][identifier])):
        return None

    due = group = None
    if status is not None and grade is not None:
        dates = find_by_cells(lambda cell: not cell or _is_time(cell), status + 1, grade)
        due = status + 2 if dates[:3] == [status + 1, status + 2, status + 3] else None
        group = _get_first(find_by_cells(lambda c: c and not _is_time(c), status + 1, grade))
    has_name = status is not None and status > identifier + 1
    email = _get_first(find_by_cells(lambda c: re.fullmatch(r"\S+@\S+", c), 0, status)[::-1])
    return WorksheetColumns(
        identifier=identifier,
        name=identifier + 1 if has_name and email != identifier + 1 else None,
        email=email,
        status=status,
        due=_get_first([find_by_header("duedate"), due]),
        group=_get_first([find_by_header("group"), group]),
        grade=grade,
        maximum=maximum,
        submission_time=_get_first([find_by_header("lastmodifiedsubmission"), *times[:-1]]),
        grade_time=_get_first([find_by_header("lastmodifiedgrade"), *times[::-1]]),
    )


def _get_first(indices: Iterable[int | None]) -> int | None:
    return next((index for index in indices if index is not None), None)


def _has_known_prefix(cell: str) -> bool:
    match = IDENTIFIER.fullmatch(cell.strip())
    return bool(match and match[1].capitalize() in MOODLE_ANONYMOUS_NAMES)


def _find_identifier_column(header: list[str], rows: Table) -> int | None:
    """The column with a word and a number in one of its first cells, but not in its header."""
    for row in islice((row for row in rows if "".join(row).strip()), _IDENTIFIER_ROW_COUNT):
        for index, (title, cell) in enumerate(zip(header, row, strict=False)):
            is_candidate = index == 0 or _has_known_prefix(cell)
            if is_candidate and IDENTIFIER.fullmatch(cell.strip()) and not re.search(r"\d", title):
                return index
    return None


def has_status_cell(row: list[str]) -> bool:
    return any(re.search(r" - +- *$", cell) for cell in row)


def _find_maximum_columns(rows: Table, header: list[str]) -> list[int]:
    """From the right: each column of one repeated number, between the grades and a word."""
    return [
        index
        for index in range(len(header) - 2, 2, -1)
        if _NUMBER.fullmatch(rows[0][index])
        and all(
            row[index] == rows[0][index]
            and (not row[index - 1] or _NUMBER.fullmatch(row[index - 1]))
            and row[index + 1]
            and not _NUMBER.fullmatch(row[index + 1])
            for row in rows
        )
    ]


def _is_time(text: str) -> bool:
    return len(text) < _MAX_DATE_LENGTH and bool(_CLOCK_TIME.search(text))


def get_cell(row: list[str], index: int | None) -> str:
    return "" if index is None else row[index].strip()


def _split_status(row: list[str], columns: WorksheetColumns) -> list[str]:
    """The state, then any lateness, lock, grading state and extension."""
    return [part.strip() for part in re.split("|".join(_DASHES), get_cell(row, columns.status))]


def read_status(row: list[str], columns: WorksheetColumns) -> RowStatus:
    """In every language a draft is `Draft (not submitted)`, and lateness is a duration."""
    state, *details = _split_status(row, columns)
    has_upload = _is_time(get_cell(row, columns.submission_time))
    has_duration = any(re.search(r"\d", text) and not _is_time(text) for text in details[:1])
    return RowStatus(
        has_upload=has_upload,
        is_draft=state.endswith((")", "）")),
        # Without an upload, the duration is the time since the due date.
        is_late=has_duration and (has_upload or columns.submission_time is None),
    )


def read_times(
    row: list[str], columns: WorksheetColumns
) -> tuple[datetime | None, datetime | None]:
    """The submission time and the participant's own due date, in the downloading user's zone."""
    submission_text = get_cell(row, columns.submission_time)
    extensions = filter(_is_time, _split_status(row, columns)[1:])
    due_text = next(extensions, get_cell(row, columns.due))
    submitted_at, due = _parse_time(submission_text), _parse_time(due_text)
    if _is_time(submission_text) and submitted_at is None and read_status(row, columns).is_late:
        raise UsageError(
            f"cannot read the submission time {submission_text!r} of "
            f"{row[columns.identifier]}, who is late. Download the worksheet again, with "
            "Moodle's language set to English, and give it as --roster without editing it."
        )
    # With an unreadable due date, the submission time alone could make timely work late.
    return (None, None) if _is_time(due_text) and due is None else (submitted_at, due)


def _parse_time(text: str) -> datetime | None:
    match = _DATE.search(text) if _is_time(text) else None
    if not match or _AMBIGUOUS_DATE.search(text):
        return None
    time = _get_date_parser().get_date_data(match[0]).date_obj
    return time.replace(tzinfo=None) if time else None


@cache
def _get_date_parser() -> DateDataParser:
    from dateparser.date import DateDataParser  # Its import takes longer than the rest of intake.

    return DateDataParser(settings={"STRICT_PARSING": True, "PARSERS": ["absolute-time"]})
