"""The LTI tool's keys, platforms, courses, members and deliveries."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from msgspec import json

from grader.classroom.lti.records import (
    Delivery,
    Invitation,
    KeyPair,
    LmsCourse,
    Member,
    Platform,
)
from grader.classroom.store.database import Database


class LtiRepository:
    def __init__(self, database: Database) -> None:
        self._database = database

    def ensure_keys(self, generate_keys: Callable[[], KeyPair]) -> KeyPair:
        if not self._select_records(KeyPair, "lti_keys"):
            body = json.encode(generate_keys())
            self._execute_statement("INSERT OR IGNORE INTO lti_keys VALUES (1, ?)", body)
        return self._select_records(KeyPair, "lti_keys")[0]

    def list_invitations(self) -> list[Invitation]:
        return self._select_records(Invitation, "lti_invitations")

    def save_invitation(self, invitation: Invitation) -> None:
        row = (invitation.token, json.encode(invitation))
        self._execute_statement("REPLACE INTO lti_invitations VALUES (?, ?)", *row)

    def delete_invitation(self, token: str) -> None:
        self._execute_statement("DELETE FROM lti_invitations WHERE token = ?", token)

    def get_platforms(self) -> dict[str, Platform]:
        """By key."""
        return {each.key: each for each in self._select_records(Platform, "lti_platforms")}

    def save_platform(self, platform: Platform) -> None:
        row = (platform.key, json.encode(platform))
        self._execute_statement("REPLACE INTO lti_platforms VALUES (?, ?)", *row)

    def delete_platform(self, key: str) -> None:
        """Its courses remain, for a later registration with the same issuer and client id."""
        self._execute_statement("DELETE FROM lti_platforms WHERE key = ?", key)

    def get_courses(self) -> dict[str, LmsCourse]:
        """By key."""
        return {each.key: each for each in self._select_records(LmsCourse, "lti_courses")}

    def save_course(self, course: LmsCourse) -> None:
        query = "INSERT INTO lti_courses VALUES (?1, ?2) ON CONFLICT DO UPDATE SET body = ?2"
        self._execute_statement(query, course.key, json.encode(course))

    def get_members(self, course_key: str) -> dict[str, Member]:
        """By user id."""
        members = self._select_records(Member, "lti_members WHERE course_key = ?", course_key)
        return {member.user_id: member for member in members}

    def save_members(self, course_key: str, members: Iterable[Member], replace: bool) -> None:
        """With `replace`, delete the course's other members."""
        rows = [(course_key, member.user_id, json.encode(member)) for member in members]
        with self._database.transaction() as connection:
            if replace:
                connection.execute("DELETE FROM lti_members WHERE course_key = ?", (course_key,))
            connection.executemany("REPLACE INTO lti_members VALUES (?, ?, ?)", rows)

    def get_deliveries(self, line_item_url: str) -> dict[str, Delivery]:
        """By user id."""
        query = "SELECT user_id, body FROM lti_deliveries WHERE line_item_url = ?"
        rows = self._database.fetch_rows(query, line_item_url)
        return {user_id: self._database.decode(body, Delivery) for user_id, body in rows}

    def save_delivery(self, line_item_url: str, user_id: str, delivery: Delivery) -> None:
        row = (line_item_url, user_id, json.encode(delivery))
        self._execute_statement("REPLACE INTO lti_deliveries VALUES (?, ?, ?)", *row)

    def _select_records[T](self, record_type: type[T], source: str, *values: str) -> list[T]:
        rows = self._database.fetch_rows(f"SELECT body FROM {source} ORDER BY rowid", *values)
        return [self._database.decode(body, record_type) for (body,) in rows]

    def _execute_statement(self, statement: str, *values: object) -> None:
        with self._database.transaction() as connection:
            connection.execute(statement, values)
