"""The class list, from a gradebook download or a plain sheet."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from grader.classroom.roster.headers import Header, find_header
from grader.classroom.roster.matching import RosterIndex, get_upload_label
from grader.classroom.roster.person import Person
from grader.classroom.roster.tables import Table, read_candidate_tables
from grader.classroom.roster.worksheet import IDENTIFIER, WorksheetColumns, has_status_cell
from grader.core.errors import UsageError
from grader.core.names import (
    make_canvas_key,
    make_distinct_keys,
    normalize_name,
    strip_control_characters,
)
from grader.core.submission import LOGIN_ID_KINDS, Role, Submission

__all__ = ["Person", "Roster", "read_roster"]

_ROLE_NAMES: dict[Role, str] = {
    "student": "student learner 学生",
    "ta": "ta teachingassistant noneditingteacher 助教",
    "instructor": "instructor teacher editingteacher 教师 老师",
}
_KEY_ID_KINDS = ("username", "sid", "email", "moodle")  # The first one present is the key.
_EXCEL_TEXT = re.compile(r"""="(.*)"|'([0-9]+)|([0-9]+)\.0""")
_ROUNDED_ID = re.compile(r"[0-9][.,][0-9]+E\+[0-9]+", re.I)
_FOOTER = re.compile(r"# |(grand )?totals?\b(?!,)|points possible|合计|总计|总人数|共 ?[0-9]", re.I)
_CANVAS_TEST_LOGIN = re.compile(r"[0-9a-f]{40}")


class Roster:
    """The people of a sheet, and the sheet itself, so that grades can be written into it."""

    def __init__(
        self,
        header: list[str],
        rows: Table,
        persons: Sequence[Person],
        columns: dict[str, int],
        worksheet: WorksheetColumns | None,
    ) -> None:
        self.header = header
        self.rows = rows  # All below the header, as wide as it, Canvas's Points Possible too.
        self.columns = columns  # By kind, as in `Header`.
        self.worksheet = worksheet  # Set if the sheet is Moodle's grading worksheet.
        self.members = [p for p in persons if p.role == "student" and not _is_test_student(p)]
        self.staff = [person for person in persons if person.role != "student"]
        self._member_keys = {person.student for person in self.members}
        self._index = RosterIndex(persons)

    def is_member(self, person: Person) -> bool:
        """False for staff, and for Canvas's test student."""
        return person.student in self._member_keys

    def find_candidates(self, submission: Submission) -> list[Person]:
        """Everyone who may be the author of `submission`: several only if they share a name or id."""
        # A name has already proved ambiguous for a submission with `candidates`.
        return self._index.find_candidates(submission, by_id_only=bool(submission.candidates))

    def find_group_members(self, submission: Submission) -> list[Person]:
        """The members of the group that `submission` is named after, if it is a group's."""
        if submission.group:  # Already one member's copy.
            return []
        members = self._index.find_group_members(get_upload_label(submission))
        if self.worksheet:
            return members
        candidates = self.find_candidates(submission) if members else []
        # Canvas puts one member's id in the name of a group's file.
        has_member_id = "canvas" in submission.ids and all(p in members for p in candidates)
        return members if has_member_id or not candidates else []

    def match_submissions(self, submissions: Sequence[Submission]) -> list[list[Person]]:
        """The authors of each of one exercise's submissions. Empty if unknown or ambiguous."""
        groups = list(map(self.find_group_members, submissions))
        candidates = list(map(self.find_candidates, submissions))
        accounts = defaultdict(set)
        for submission, persons in zip(submissions, candidates, strict=True):
            if len(persons) == 1 and submission.ids:
                accounts[persons[0].student].add(frozenset(submission.ids.items()))

        def is_certain(submission: Submission, persons: list[Person]) -> bool:
            """Two LMS accounts never match one person by name."""
            if len(persons) != 1:
                return False
            shared_ids = persons[0].ids.items() & submission.ids.items()
            return len(accounts[persons[0].student]) < 2 or bool(shared_ids)

        return [
            members or (persons if is_certain(submission, persons) else [])
            for submission, members, persons in zip(submissions, groups, candidates, strict=True)
        ]


def read_roster(path: Path) -> Roster:
    """Read a gradebook download or a class list, as CSV, TSV or xlsx."""
    header = find_header(read_candidate_tables(path))
    cells = header.cells
    if not header.columns:
        raise UsageError(
            f"{path}: found no header row. Expected a column called Student ID, Username, "
            "Email, Name, 学号 or 姓名."
        )
    if not header.worksheet and has_status_cell(header.table[-1]):
        raise UsageError(
            f"{path} looks like Moodle's grading worksheet, but its first column is not the "
            "participant identifier. Download it again, and keep the order of its columns."
        )
    if repeated := [cells[i] for i in header.columns.values() if cells.count(cells[i]) > 1]:
        raise UsageError(f"{path} has two columns called {repeated[0]}. Make them one list.")
    is_moodle_export = "lastdownloadedfromthiscourse" in map(normalize_name, cells)

    rows: Table = []
    persons: dict[tuple[str, str], Person] = {}
    for row_number, row in enumerate(header.table[header.row_index + 1 :], header.row_index + 2):
        if not "".join(row).strip():
            continue
        location = f"{path}, row {row_number}"
        if "".join(row[len(cells) :]).strip():
            raise UsageError(
                f"{location}: {len(row)} cells, but the header has {len(cells)}. "
                "Put quotes around any name that holds the delimiter."
            )
        rows.append((row + [""] * len(cells))[: len(cells)])
        if [cell.strip() for cell in rows[-1]] == cells or _is_note(rows[-1], header.columns):
            continue
        if not (person := _read_person(rows[-1], header, location)):
            continue
        key = _make_key(person, prefer_name=is_moodle_export)
        identity = next(iter(person.ids.items()), ("row", str(row_number)))
        first = persons.setdefault(identity, replace(person, student=key, row=len(rows) - 1))
        if first.name != person.name:
            raise UsageError(
                f"{location}: {person.name} has the same id, {identity[1]}, as {first.name}"
            )
        if first.role != person.role:
            raise UsageError(
                f"{location}: {identity[1]} is listed as both {first.role} and {person.role}"
            )
    if not persons:
        raise UsageError(f"{path} lists no students below its header")

    keys = make_distinct_keys([(p.student, _get_key_id(p.ids)) for p in persons.values()])
    keyed_persons = [replace(p, student=key) for key, p in zip(keys, persons.values(), strict=True)]
    return Roster(cells, rows, keyed_persons, header.columns, header.worksheet)


def _is_note(row: list[str], columns: dict[str, int]) -> bool:
    """Whether `row` is a total, or a sentence in an id column."""
    filled_indices = [index for index, cell in enumerate(row) if cell.strip()]
    if not filled_indices or _FOOTER.match(first_cell := row[filled_indices[0]].strip()):
        return True
    id_indices = [columns.get(kind) for kind in LOGIN_ID_KINDS]
    is_sentence = bool(re.search(r"[ :：]", first_cell))
    return is_sentence and len(filled_indices) == 1 and filled_indices[0] in id_indices


def _read_person(row: list[str], header: Header, location: str) -> Person | None:
    """None for a row that lists nobody, such as Canvas's posting policies."""
    values = {kind: _read_cell(row[index], location) for kind, index in header.columns.items()}
    if "moodle" in values:
        match = IDENTIFIER.fullmatch(values["moodle"])
        values["moodle"] = match[2] if match else ""
    name, first, last, role, group = (
        values.pop(kind, "") for kind in ("name", "first", "last", "role", "group")
    )
    ids = {kind: value for kind, value in values.items() if value}
    if not (ids or name or first or last) or any(
        kind in values and kind not in ids for kind in ("canvas", "moodle")
    ):
        return None
    if not (first and last):
        name = " ".join(filter(None, (first, name, last)))
    elif "canvas" in ids:
        name = name or f"{last}, {first}"  # Canvas's sortable name, which its file names hold.
    else:
        is_chinese = re.fullmatch(r"[\u4e00-\u9fff]+", last + first)
        name = name or (last + first if is_chinese else f"{first} {last}")
    return Person(student="", name=name, ids=ids, role=_parse_role(role, location), group=group)


def _read_cell(cell: str, location: str) -> str:
    """`cell` without a spreadsheet's quoting. Empty if it has no letter or digit."""
    if "\n" in cell.strip() and re.search(r'[,;\t"]', cell):
        raise UsageError(f"{location}: a name or id runs over several lines. Is a quote open?")
    value = " ".join(strip_control_characters(re.sub("[\u200b\ufeff]", "", cell)).split())
    if match := _EXCEL_TEXT.fullmatch(value):
        value = "".join(match.groups(""))
    if _ROUNDED_ID.fullmatch(value):
        raise UsageError(
            f"{location}: a spreadsheet has rounded the id to {value}. "
            "Download the list again, or format the column as text and retype it."
        )
    return value if normalize_name(value) else ""


def _parse_role(text: str, location: str) -> Role:
    for role, names in _ROLE_NAMES.items():
        if normalize_name(text or "student") in names.split():
            return role
    raise UsageError(
        f"{location}: expected the role student, ta or instructor, but found {text!r}."
    )


def _is_test_student(person: Person) -> bool:
    """The account of Canvas's Student View. Its name is translated, and it has no SIS id."""
    has_test_login = _CANVAS_TEST_LOGIN.fullmatch(person.ids.get("username", ""))
    is_test_account = bool(has_test_login) or person.name in ("Student, Test", "Test Student")
    return is_test_account and "canvas" in person.ids and "sid" not in person.ids


def _make_key(person: Person, prefer_name: bool) -> str:
    """Where possible, the key that the same LMS's download gives without a roster."""
    if "canvas" in person.ids:
        return make_canvas_key(person.name, person.ids["canvas"])
    if "moodle" in person.ids:
        return person.name or f"Participant_{person.ids['moodle']}"
    return person.name if prefer_name and person.name else _get_key_id(person.ids) or person.name


def _get_key_id(ids: dict[str, str]) -> str:
    return next((ids[kind] for kind in _KEY_ID_KINDS if kind in ids), "")
