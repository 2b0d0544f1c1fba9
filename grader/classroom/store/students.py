"""Identities, the students that are derived from them, and the rosters that list them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence

from msgspec import json, structs

from grader.classroom.identity.clusters import get_person_ids
from grader.classroom.identity.records import Membership, build_students
from grader.classroom.store.changes import Change, ChangeRepository
from grader.classroom.store.database import Database
from grader.core.identity import LTI_ID_PREFIX, Assignment, Identity, Student
from grader.core.names import fold_case
from grader.core.submission import Role
from grader.text import Text

# The `item` of a membership that a roster gave without enrolling anyone, as `grade --roster` does.
_LISTING = ""


class StudentRepository:
    def __init__(self, database: Database, changes: ChangeRepository) -> None:
        self._database = database
        self._changes = changes

    def list_students(self) -> list[Student]:
        """Everyone, staff included, in the order of their keys."""
        return self._select_students("ORDER BY folded_key")

    def find_by_key(self, key: str) -> Student | None:
        return next(iter(self._select_students("WHERE folded_key = ?", fold_case(key))), None)

    def find_by_identity(self, identity_id: int) -> Student | None:
        """Also gives the current record for an earlier `Student.id`."""
        clause = "WHERE id = (SELECT student_id FROM identities WHERE id = ?)"
        return next(iter(self._select_students(clause, identity_id)), None)

    def find_by_id(self, kind: str, value: str) -> Student | None:
        """The student who has this exact id, if only one has."""
        found = [student for student in self.list_students() if student.ids.get(kind) == value]
        return found[0] if len(found) == 1 else None

    def list_identities(self, student: Student) -> dict[int, Identity]:
        query = "SELECT id, body FROM identities WHERE student_id = ? ORDER BY id"
        rows = self._database.fetch_rows(query, student.id)
        return {id: self._database.decode(body, Identity) for id, body in rows}

    def add_identities(self, identities: Sequence[Identity]) -> tuple[list[int], bool]:
        """The id of each, and whether any is new. If so, call `rebuild_students`."""
        identity_ids, has_new = [], False
        for identity in identities:
            body = json.encode(identity, order="sorted")
            id = self._database.fetch_value("SELECT id FROM identities WHERE body = ?", body)
            if id is None:
                query = "INSERT INTO identities VALUES (NULL, NULL, ?) RETURNING id"
                id, has_new = self._database.fetch_value(query, body), True
            identity_ids.append(id)
        return identity_ids, has_new

    def ensure_student(self, identity: Identity) -> Student:
        """The student with this identity, who is on no roster if it is new."""
        with self._database.transaction():
            [identity_id], is_new = self.add_identities([identity])
            if is_new:
                self.rebuild_students()
            return self._get_by_identity(identity_id)

    def enroll(
        self,
        members: Sequence[tuple[Identity, Role]],
        origin: str,
        author: str,
        replace: bool = False,
    ) -> list[Student]:
        """Make `members` members of the class. With `replace`, drop `origin`'s other members."""
        with self._database.transaction():
            members = self._remove_foreign_lti_ids(members)
            identity_ids = self._set_memberships(members, origin, author, replace)
            return [self._get_by_identity(identity_id) for identity_id in identity_ids]

    def add_members(self, members: Sequence[tuple[Identity, Role]], author: str) -> list[int]:
        """Note that a roster lists `members`, without enrolling them. Returns their identity ids."""
        with self._database.transaction():
            return self._set_memberships(members, _LISTING, author, replace=False)

    def assign(self, change: Change, identity_ids: Iterable[int], assignment: Assignment) -> None:
        """It takes effect at the next `rebuild_students`."""
        for identity_id in identity_ids:
            self._changes.add_value(change, "assignment", assignment, identity_id=identity_id)

    def rebuild_students(self) -> None:
        """Derive the students again. It needs a transaction."""
        database = self._database
        rows = database.fetch_rows("SELECT id, student_id, body FROM identities")
        identities = {id: database.decode(body, Identity) for id, _, body in rows}
        assignments = {
            identity_id: database.decode(body, Assignment)
            for identity_id, _, body in self._select_values("assignment")
        }
        students = build_students(identities, assignments, self._load_memberships())
        new_rows = {(s.id, fold_case(s.key), json.encode(s)) for s, _ in students}
        old_rows = set(database.fetch_rows("SELECT * FROM students"))
        old_student_ids = {id: student_id for id, student_id, _ in rows}
        execute_many = database.connection.executemany
        execute_many("DELETE FROM students WHERE id = ?", [row[:1] for row in old_rows - new_rows])
        execute_many("INSERT INTO students VALUES (?, ?, ?)", new_rows - old_rows)
        execute_many(
            "UPDATE identities SET student_id = ? WHERE id = ?",
            [(s.id, id) for s, ids in students for id in ids if old_student_ids[id] != s.id],
        )
        database.increment_revision()

    def _set_memberships(
        self, members: Sequence[tuple[Identity, Role]], origin: str, author: str, replace: bool
    ) -> list[int]:
        identities = remove_shared_ids([identity for identity, _ in members])
        identity_ids, _ = self.add_identities(identities)
        roles: dict[int, Role | None] = dict(
            zip(identity_ids, (r for _, r in members), strict=True)
        )
        current = {
            identity_id: body and json.decode(body)
            for identity_id, item, body in self._select_values("membership")
            if item == origin
        }
        if replace:
            roles = dict.fromkeys(current) | roles
        elif origin != _LISTING:  # A person's new identity replaces their enrollment.
            roles = dict.fromkeys(self._find_same_accounts(identities) & current.keys()) | roles
        if changed := {id: role for id, role in roles.items() if current.get(id) != role}:
            added_count = sum(role is not None for role in changed.values())
            removed_count = len(changed) - added_count
            summary = Text(
                f"Roster: {added_count} added or changed, {removed_count} removed.",
                f"名单：新增或修改 {added_count} 人，移除 {removed_count} 人。",
            )
            with self._changes.record_change(author, "roster", summary) as change:
                for id, role in changed.items():
                    self._changes.add_value(change, "membership", role, identity_id=id, item=origin)
                self.rebuild_students()
        return identity_ids

    def _find_same_accounts(self, identities: Sequence[Identity]) -> set[int]:
        accounts = {account for identity in identities for account in _get_accounts(identity.ids)}
        return {
            identity_id
            for student in (self.list_students() if accounts else ())
            if accounts & _get_accounts(student.ids)
            for identity_id in self.list_identities(student)
        }

    def _remove_foreign_lti_ids(
        self, members: Sequence[tuple[Identity, Role]]
    ) -> Sequence[tuple[Identity, Role]]:
        """An LMS user may edit their own ids, which must not join them to another's record."""
        if not any(_get_accounts(identity.ids) for identity, _ in members):
            return members
        holders: dict[tuple[str, str], list[Student]] = {}
        for student in self.list_students():
            for pair in get_person_ids(student.ids).items():
                holders.setdefault(pair, []).append(student)

        def remove_foreign_ids(identity: Identity) -> Identity:
            accounts = _get_accounts(identity.ids)
            own = [student for account in accounts for student in holders.get(account, ())]
            foreign_kinds = {
                kind
                for kind, value in get_person_ids(identity.ids).items()
                if (kind, value) in holders and not any(s in own for s in holders[kind, value])
                for holder in holders[kind, value]
                if own or any(account_kind in holder.ids for account_kind, _ in accounts)
            }
            return _remove_ids(identity, foreign_kinds)

        return [(remove_foreign_ids(identity), role) for identity, role in members]

    def _load_memberships(self) -> dict[int, Membership]:
        memberships: dict[int, Membership] = {}
        for identity_id, origin, body in self._select_values("membership"):
            membership = memberships.setdefault(identity_id, Membership())
            if body is not None:
                membership.listed_role = json.decode(body)
            if origin != _LISTING and body is None:
                membership.enrollments.pop(origin, None)
            elif origin != _LISTING:
                membership.enrollments[origin] = membership.listed_role
        return memberships

    def _select_values(self, kind: str) -> list[tuple[int, str, bytes]]:
        query = "SELECT identity_id, item, body FROM active_adjustments WHERE kind = ? ORDER BY id"
        return self._database.fetch_rows(query, kind)

    def _select_students(self, clause: str, *values: object) -> list[Student]:
        rows = self._database.fetch_rows(f"SELECT body FROM students {clause}", *values)
        return [self._database.decode(body, Student) for (body,) in rows]

    def _get_by_identity(self, identity_id: int) -> Student:
        student = self.find_by_identity(identity_id)
        assert student is not None
        return student


def remove_shared_ids(identities: Sequence[Identity]) -> list[Identity]:
    """An id that two members in one list have, such as a placeholder email, identifies neither."""
    person_ids = [get_person_ids(identity.ids) for identity in identities]
    counts = Counter(pair for ids in person_ids for pair in ids.items())
    return [
        _remove_ids(identity, {kind for kind, value in ids.items() if counts[kind, value] > 1})
        for identity, ids in zip(identities, person_ids, strict=True)
    ]


def _remove_ids(identity: Identity, kinds: set[str]) -> Identity:
    return structs.replace(identity, ids={k: v for k, v in identity.ids.items() if k not in kinds})


def _get_accounts(ids: dict[str, str]) -> set[tuple[str, str]]:
    return {(kind, value) for kind, value in ids.items() if kind.startswith(LTI_ID_PREFIX)}
