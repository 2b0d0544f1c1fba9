"""One row for each person, with their score in each exercise."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from grader.classroom.gradebook.scores import (
    NO_RESULT,
    BlankReason,
    ExerciseScore,
    create_exercise_score,
)
from grader.classroom.roster.worksheet import WorksheetColumns, get_cell, read_status
from grader.core.errors import UsageError
from grader.core.names import normalize_name
from grader.core.results import Result
from grader.core.submission import Submission
from grader.text import Text

if TYPE_CHECKING:
    from grader.classroom.roster.reader import Roster


@dataclass(eq=False)
class GradebookRow:
    student: str
    name: str = ""
    ids: dict[str, str] = field(default_factory=dict)
    cells: list[str] | None = None  # The person's row in the roster.
    is_unassigned: bool = False  # The row is an upload whose author is ambiguous.
    entries: dict[str, ExerciseScore] = field(default_factory=dict)  # By exercise.

    def get_entry(self, exercise: str) -> ExerciseScore:
        return self.entries.get(exercise, NO_RESULT)

    @property
    def has_score(self) -> bool:
        return any(entry.score is not None for entry in self.entries.values())


@dataclass
class Gradebook:
    """The roster's students in its order, then everyone else."""

    rows: list[GradebookRow]
    max_scores: dict[str, float]  # By exercise.
    roster: Roster | None
    writes_zeros: bool = False  # For the reasons with `BlankReason.allows_zero`.
    notes: list[Text] = field(default_factory=list)  # For the instructor.

    def add_note(self, en: str, zh: str) -> None:
        self.notes.append(Text(en, zh))


def build_gradebook(
    results: Iterable[Result], roster: Roster | None = None, writes_zeros: bool = False
) -> Gradebook:
    """`results` has one key for each person. Results of the roster's staff are omitted."""
    entries: dict[str, list[tuple[Result, ExerciseScore]]] = defaultdict(list)
    for entry in map(create_exercise_score, results):
        assert entry.result is not None
        entries[entry.result.exercise].append((entry.result, entry))
    listed_rows = {
        person.student: GradebookRow(
            person.student, person.name, dict(person.ids), roster.rows[person.row]
        )
        for roster in ([roster] if roster else [])
        for person in roster.members
    }
    other_rows: dict[str, GradebookRow] = {}
    for exercise, pairs in sorted(entries.items()):
        submissions = [result.submission for result, _ in pairs]
        authors = roster.match_submissions(submissions) if roster else [[] for _ in pairs]
        for (result, entry), persons in zip(pairs, authors, strict=True):
            submission = result.submission
            rows = [listed_rows[p.student] for p in persons if p.student in listed_rows]
            if not persons:
                new_row = GradebookRow(result.student, is_unassigned=result.is_unassigned)
                rows = [other_rows.setdefault(result.student, new_row)]
            for row in rows:
                if not (roster and roster.find_group_members(submission)):
                    row.name, row.ids = row.name or submission.name, submission.ids | row.ids
                _add_entry(row, exercise, entry)

    unlisted_rows = sorted(other_rows.values(), key=lambda row: row.student.casefold())
    max_scores = {name: max(r.max_score for r, _ in entries[name]) for name in sorted(entries)}
    book = Gradebook([*listed_rows.values(), *unlisted_rows], max_scores, roster, writes_zeros)
    for exercise in max_scores:
        _apply_canvas_groups(book, exercise)
        if roster and roster.worksheet:
            _apply_worksheet_status(book, exercise, roster.worksheet)
    if unassigned := ", ".join(row.student for row in unlisted_rows if row.is_unassigned):
        book.add_note(
            f"Unassigned work, which `grader assign DIR WORK STUDENT` settles: {unassigned}.",
            f"尚未确定归属的作业（可用 `grader assign DIR WORK STUDENT` 指定）：{unassigned}。",
        )
    return book


def _add_entry(row: GradebookRow, exercise: str, entry: ExerciseScore) -> None:
    other = row.entries.setdefault(exercise, entry)
    if other.result and entry.result and len({other.score, entry.score} - {None}) > 1:
        raise UsageError(
            f"{other.result.student} and {entry.result.student} are one person on the roster, with"
            f" two scores for {exercise}: {other.score:g} and {entry.score:g}. Join them with"
            " `grader assign`, or drop one with `grader forget`."
        )
    row.entries[exercise] = min(other, entry, key=lambda each: each.precedence)


def _apply_canvas_groups(book: Gradebook, exercise: str) -> None:
    """In a group assignment whose members are unknown, anyone without work may be a teammate.

    Canvas names a group's file after the group, with the id of one member.
    """
    uploads = [
        (row, result.submission)
        for row in book.rows
        if (result := row.get_entry(exercise).result)
        and result.submission.attachment_id
        and not result.submission.group
    ]
    labels = {row: _get_canvas_label(submission) for row, submission in uploads}
    mismatch_count = sum(not _is_canvas_label_of(labels[row], row.name) for row, _ in uploads)
    if 2 * mismatch_count <= len(uploads):
        return
    # A later download may name another member, and only the group's latest upload counts.
    uploads.sort(key=lambda pair: pair[1].attachment_id or 0)
    latest_rows = {labels[row]: row for row, _ in uploads}
    for row in book.rows:
        is_superseded = row in labels and latest_rows[labels[row]] is not row
        if is_superseded or row.get_entry(exercise).blank_reason is BlankReason.NO_SUBMISSION:
            row.entries[exercise] = ExerciseScore(None, BlankReason.GROUP_UNKNOWN)


def _get_canvas_label(submission: Submission) -> str:
    return (submission.upload_key or submission.student).rpartition("_")[0]


def _is_canvas_label_of(label: str, name: str) -> bool:
    """True for an unknown `name`. Canvas may drop accented letters, and order names either way."""
    label_letters, name_letters = (
        sorted(filter(str.isascii, normalize_name(text))) for text in (label, name)
    )
    if not (label_letters or name_letters):
        return not (label and name) or sorted(normalize_name(label)) == sorted(normalize_name(name))
    return not name or label_letters == name_letters


def _apply_worksheet_status(book: Gradebook, exercise: str, columns: WorksheetColumns) -> None:
    """Account for the drafts and uploads that only the roster, a Moodle worksheet, shows."""
    for row in book.rows:
        if not row.cells:
            continue
        status, entry = read_status(row.cells, columns), row.get_entry(exercise)
        result = entry.result
        if entry.blank_reason is BlankReason.NO_SUBMISSION:
            if status.has_upload and len(book.max_scores) == 1:
                reason = BlankReason.DRAFT if status.is_draft else BlankReason.NOT_DOWNLOADED
                row.entries[exercise] = ExerciseScore(result, reason)
        elif (
            result and not entry.blank_reason and _is_missing_worksheet_status(result, row, columns)
        ):
            if status.is_draft:
                row.entries[exercise] = ExerciseScore(result, BlankReason.DRAFT)
            elif status.is_late and result.lateness and not result.lateness.days_late:
                raise UsageError(
                    f"the worksheet says that {row.student} is late, but {exercise} was graded"
                    " without it. Run `grader grade` again with the worksheet as --roster."
                )


def _is_missing_worksheet_status(
    result: Result, row: GradebookRow, columns: WorksheetColumns
) -> bool:
    """Whether `result` is the upload that `row` describes, graded without the worksheet."""
    submission = result.submission
    if submission.submitted_at or submission.flagged_late or result.overrides:
        return False
    group = normalize_name(get_cell(row.cells or [], columns.group))
    is_group_upload = bool(group) and group == normalize_name(submission.name)
    return is_group_upload or submission.ids.get("moodle") == row.ids["moodle"]
