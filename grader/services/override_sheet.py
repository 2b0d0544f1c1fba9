"""Applies a sheet of scores and comments: all of its rows, or none."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Collection
from pathlib import Path

from grader.classroom.roster.tables import Table, read_candidate_tables
from grader.classroom.store import Store
from grader.core.results import Override
from grader.services import lookup, overrides
from grader.services.errors import InvalidRequestError
from grader.services.overrides import Feedback
from grader.services.score_changes import Outcome
from grader.text import Text, join_texts

COLUMNS = ("student", "exercise", "task", "score", "comment", "reason", "line")
MAX_LISTED_ERRORS = 20
MAX_TITLE_ROWS = 30
# Three digits after a comma may be a thousands separator.
_SCORE = re.compile(r"[-+]?(\d+(\.\d*|,\d\d?|,\d{4,})?|\.\d+)([eE][-+]?\d\d?)?", re.ASCII)


def apply_override_sheet(
    store: Store, author: str, path: Path, exercise: str | None = None, reason: str = ""
) -> Outcome:
    """`exercise` and `reason` apply to the rows that have none."""
    header, rows, first_row_number = _read_sheet(path)
    reader = _RowReader(store, exercise, reason.strip() or f"from {path.name}")
    feedback, errors = [], []
    for row_number, row in enumerate(rows, first_row_number):
        try:
            if "".join(row[len(header) :]).strip():
                raise InvalidRequestError(
                    f"it has {len(row)} cells, but the header has {len(header)}."
                    " Put quotes around a cell that holds the delimiter.",
                    f"这一行有 {len(row)} 格，而表头只有 {len(header)} 格。含分隔符的内容请加引号。",
                )
            cells = dict.fromkeys(COLUMNS, "") | dict(
                zip(header, map(str.strip, row), strict=False)
            )
            if cells["score"] or cells["comment"]:
                feedback.append(reader.read_row(cells, row_number))
        except InvalidRequestError as error:
            prefix = Text(f"  row {row_number}: ", f"  第 {row_number} 行：")
            errors.append(join_texts([prefix, error.text], ""))
    if errors:
        title = Text(
            f"{path.name} has {len(errors)} row(s) with errors. Nothing was changed.",
            f"{path.name} 中有 {len(errors)} 行有错误，未作任何修改。",
        )
        message = join_texts([title, *errors[:MAX_LISTED_ERRORS]])
        raise InvalidRequestError(message.en, message.zh)
    if not feedback:
        raise InvalidRequestError(
            f"{path.name} has no row with a score or a comment.",
            f"{path.name} 中没有填写分数或评语的行。",
        )
    score_count = sum(isinstance(each.value, Override) for each in feedback)
    comment_count = len(feedback) - score_count
    summary = Text(
        f"Applied {path.name}: {score_count} score(s), and {comment_count} comment(s) without one.",
        f"已应用 {path.name}：{score_count} 个分数，以及 {comment_count} 条不带分数的评语。",
    )
    return overrides.apply_feedback(store, author, summary, feedback)


def _read_sheet(path: Path) -> tuple[list[str], Table, int]:
    """The header in lower case, the rows below it, and the number of the first of them."""
    for table in read_candidate_tables(path):
        for index, row in enumerate(table[:MAX_TITLE_ROWS]):
            header = [_normalize_cell(cell) for cell in row]
            if "student" not in header or not {"score", "comment"} & {*header}:
                continue
            if repeated := [column for column in COLUMNS if header.count(column) > 1]:
                raise InvalidRequestError(
                    f"{path.name} has two columns called {repeated[0]}.",
                    f"{path.name} 中有两列都叫 {repeated[0]}。",
                )
            return header, table[index + 1 :], index + 2
    raise InvalidRequestError(
        f"{path.name}: expected a header with the columns student, exercise, task, score, comment.",
        f"{path.name} 的表头应包含 student、exercise、task、score、comment 这几列。",
    )


def _normalize_cell(text: str) -> str:
    """A Chinese input method types full-width letters and digits."""
    return unicodedata.normalize("NFKC", text).strip().casefold()


def _match_name(text: str, names: Collection[str]) -> str:
    """The one of `names` that `text` spells in any case, or else `text`."""
    matches = [name for name in names if _normalize_cell(name) == _normalize_cell(text)]
    return matches[0] if len(matches) == 1 else text


class _RowReader:
    def __init__(self, store: Store, default_exercise: str | None, default_reason: str) -> None:
        self._store = store
        self._students = lookup.StudentIndex(store)
        self._exercises = store.list_exercises()
        self._default_exercise = default_exercise
        self._default_reason = default_reason
        # By exercise, student id and task: the first row that gave a score, and its override.
        self._overrides: dict[tuple[str, int, str | None], tuple[int, Override]] = {}

    def read_row(self, cells: dict[str, str], row_number: int) -> Feedback:
        requested = _match_name(cells["exercise"], self._exercises) or self._default_exercise
        exercise = lookup.choose_exercise(requested, self._exercises)
        # The grader's own CSV files put an apostrophe before a key such as `=1+1`.
        student = self._students.choose_student(re.sub(r"^'(?=[-+=@])", "", cells["student"]))
        result = lookup.require_result(self._store, student, exercise)
        task_names = [task.name for task in result.verdict.tasks]
        task, comment = _match_name(cells["task"], task_names) or None, cells["comment"]
        line = _parse_line(cells["line"], has_score=bool(cells["score"]))
        if not cells["score"]:
            return Feedback(
                exercise, student, overrides.create_comment(result, comment, task, line)
            )
        reason = cells["reason"] or self._default_reason
        score = _parse_score(unicodedata.normalize("NFKC", cells["score"]))
        override = overrides.create_override(result, score, task, reason, comment)
        key = exercise, student.id, task
        first_row, first = self._overrides.setdefault(key, (row_number, override))
        if first != override:
            raise InvalidRequestError(
                f"row {first_row} gives {student.key} another score or comment for {task or exercise}.",
                f"第 {first_row} 行已经为 {student.key} 的 {task or exercise} 填写了不同的分数或评语。",
            )
        return Feedback(exercise, student, override)


def _parse_score(text: str) -> float:
    if not _SCORE.fullmatch(text):
        raise InvalidRequestError(
            f"expected a number as the score, got {text!r}.", f"分数应为数字，不能是“{text}”。"
        )
    return float(text.replace(",", "."))


def _parse_line(text: str, has_score: bool) -> int | None:
    if text and (has_score or not re.fullmatch(r"[0-9]{1,9}", text)):
        raise InvalidRequestError(
            f"expected a line number, in a row without a score, got {text!r}.",
            f"行号应为整数，且只能用于不带分数的评语，不能是“{text}”。",
        )
    return int(text) if text else None
