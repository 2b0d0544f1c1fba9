"""The class list of the web page, and its members' personal links."""

from __future__ import annotations

from pathlib import Path

from grader.classroom.gradebook.cells import write_csv
from grader.classroom.roster.reader import Roster
from grader.classroom.store import Store
from grader.classroom.store.credentials import INSTRUCTOR_LINK_SECRET, PRACTICE_LINK_SECRET
from grader.core.files import write_text_atomically
from grader.core.identity import ROSTER_ORIGIN, Identity, Student
from grader.core.submission import Role
from grader.services.errors import InvalidRequestError
from grader.text import Text

LINKS_FILE = "links.csv"
_LINKS_HEADER = ["student", "name", "email", "link"]
_URL_SETTING = "server url"


def list_roster_members(roster: Roster) -> list[tuple[Identity, Role]]:
    return [
        (Identity(key=person.student, name=person.name, ids=person.ids), person.role)
        for person in (*roster.members, *roster.staff)
    ]


def enroll_roster(store: Store, author: str, roster: Roster) -> list[Student]:
    """Replace the class list. Whoever leaves it keeps their marks, and their link stops working."""
    check_links_file(store.directory)
    students = store.students.enroll(list_roster_members(roster), ROSTER_ORIGIN, author, True)
    write_links_file(store)
    return students


def set_server_url(store: Store, url: str) -> None:
    """Remember what links start with, for commands that run beside the server."""
    store.settings.set_value(_URL_SETTING, url)


def get_link(store: Store, student: Student | None, url: str | None = None) -> str:
    """The personal link of `student`, or with None the instructor's link that `serve` prints."""
    if student is None:
        token = store.credentials.get_secret(INSTRUCTOR_LINK_SECRET)
    elif student.kind == "practice":
        token = store.credentials.get_secret(PRACTICE_LINK_SECRET)
    else:
        token = store.credentials.get_link_token(student)
    return f"{url or store.settings.get_value(_URL_SETTING) or ''}/join/{token}"


def replace_link(store: Store, author: str, student: Student | None) -> str:
    """Revoke the link and the sessions of `student` (see `get_link`), and return the new link."""
    if student and ROSTER_ORIGIN not in student.enrollments:
        raise InvalidRequestError(
            f"{student.key} has no link, since the server's roster does not list them.",
            f"{student.key} 不在网页的名单中，没有专属链接。",
        )
    check_links_file(store.directory)
    summary = Text(
        f"Replaced the link of {student.key if student else 'the instructor'}.",
        f"已更换{f' {student.key} ' if student else '教师'}的链接。",
    )
    with store.changes.record_change(author, "new-link", summary):
        if student is None:
            store.credentials.revoke_secret(INSTRUCTOR_LINK_SECRET)
            store.credentials.revoke_secret(PRACTICE_LINK_SECRET)
        else:
            store.credentials.revoke_credentials(student)
        link = get_link(store, student)
    write_links_file(store)
    return link


def build_links_table(store: Store) -> list[list[str]]:
    """A header, and a row for each person on the class list, for a mail merge."""
    with store.database.transaction():
        return [
            [*_LINKS_HEADER, "role"],
            *(
                [s.key, s.name, s.ids.get("email", ""), get_link(store, s), role]
                for s in store.students.list_students()
                if (role := s.enrollments.get(ROSTER_ORIGIN))
            ),
        ]


def write_links_file(store: Store) -> None:
    """Only its owner can read it."""
    path, table = store.directory / LINKS_FILE, build_links_table(store)
    if len(table) > 1 or path.exists():
        check_links_file(store.directory)
        with write_text_atomically(path, "utf-8-sig", mode=0o600) as file:
            write_csv([[*row] for row in table], file)


def check_links_file(directory: Path) -> None:
    """Refuse to replace a `links.csv` that has another header than the grader's."""
    path = directory / LINKS_FILE
    if path.exists():
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            header = file.readline(100).strip().split(",")
        if header not in (_LINKS_HEADER, [*_LINKS_HEADER, "role"]):
            raise InvalidRequestError(
                f"{path} was not written by the grader, which would replace it."
                " Move it, or choose another output directory.",
                f"{path} 不是评测程序生成的，不能覆盖。请先移走它。",
            )
