"""The LMS courses that are connected to the class, with their members and gradebook columns."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import closing
from datetime import UTC, datetime
from typing import Any

from msgspec import structs

from grader.classroom.lti.launch import Launch
from grader.classroom.lti.members import fetch_members
from grader.classroom.lti.records import LmsCourse, LtiError, Member
from grader.classroom.lti.scores import LINE_ITEMS_SCOPE, fetch_line_items
from grader.classroom.lti.transport import PlatformConnector
from grader.classroom.store import Store
from grader.classroom.store.lti import LtiRepository
from grader.classroom.store.students import remove_shared_ids
from grader.core.identity import ROSTER_ORIGIN, Identity, Student
from grader.core.names import make_safe_key
from grader.core.submission import LOGIN_ID_KINDS, Role
from grader.services.lti.platforms import PlatformService
from grader.text import Text

LMS_AUTHOR = "LMS"  # The author of enrollments in the change log.


class CourseService:
    def __init__(self, store: Store, platforms: PlatformService) -> None:
        self._store = store
        self._platforms = platforms
        self._repository = LtiRepository(store.database)

    def list_courses(self) -> list[LmsCourse]:
        """Those of the registered platforms, connected or not."""
        platforms = self._platforms.get_platforms()
        return [c for c in self._repository.get_courses().values() if c.platform_key in platforms]

    def list_connected_courses(self) -> list[LmsCourse]:
        return [course for course in self.list_courses() if course.is_connected]

    def get_members(self, course: LmsCourse) -> dict[str, Member]:
        return self._repository.get_members(course.key)

    def set_connected(self, course: LmsCourse, is_connected: bool, author: str) -> None:
        """Disconnecting ends the members' sessions, and keeps their work."""
        with self._store.database.transaction():
            course = self._update_course(
                course, is_connected=is_connected, author=author, changed_at=datetime.now(UTC)
            )
            members = list(self.get_members(course).values()) if is_connected else []
            self._enroll_members(course, members, replace=True, author=author)

    def remove_platform(self, platform_key: str, author: str) -> None:
        with self._store.database.transaction():
            for course in self.list_connected_courses():
                if course.platform_key == platform_key:
                    self.set_connected(course, False, author)
            self._platforms.delete_platform(platform_key)

    def record_launch(self, launch: Launch) -> LmsCourse:
        """Store the course's service URLs, and return it. A new course is not connected."""
        signed = launch.course
        with self._store.database.transaction():
            stored = self._repository.get_courses().get(signed.key)
            course = structs.replace(
                old := stored or signed,
                title=signed.title,
                members_url=signed.members_url or old.members_url,
                line_items_url=signed.line_items_url or old.line_items_url,
                scopes=signed.scopes or old.scopes,
                line_items=old.line_items | signed.line_items,
            )
            if course != stored:
                self._repository.save_course(course)
        return course

    def enroll_launching_user(self, launch: Launch) -> tuple[Student, Role]:
        """Join the user to their record in the class, or create one."""
        # The member list shows whether two accounts claim one id, so it precedes a first launch.
        is_new = launch.member.user_id not in self.get_members(launch.course)
        if launch.is_role_ambiguous or (
            is_new and not self._reload_course(launch.course).refresh_error
        ):
            self.refresh_course(launch.course)
        with self._store.database.transaction():
            course = self._reload_course(launch.course)
            require_connected(course)
            member = _merge_member(
                self.get_members(course).get(launch.member.user_id), launch.member
            )
            if member.role == "instructor":
                member = structs.replace(member, role=self._choose_staff_role(launch, member))
            self._repository.save_members(course.key, [member], replace=False)
            [student] = self._enroll_members(course, [member])
        return student, member.role

    def refresh_course(self, course: LmsCourse) -> None:
        """Read the members and the columns from the LMS. An error is stored in the course."""
        course, reason = self._reload_course(course), Text()
        for refresh in (self._refresh_members, self._refresh_line_items):
            try:
                with closing(self._platforms.create_connector(course.platform_key)) as connector:
                    refresh(connector, course)
            except LtiError as error:
                reason = reason or error.reason
        self._update_course(course, refreshed_at=datetime.now(UTC), refresh_error=reason)

    def _choose_staff_role(self, launch: Launch, member: Member) -> Role:
        """For a user whom the launch calls Instructor. The roster can say that they are a TA."""
        student = self._store.students.find_by_id(launch.course.id_kind, member.user_id)
        if not student:
            [student] = self._enroll_members(launch.course, [structs.replace(member, role="ta")])
        if (roster_role := student.enrollments.get(ROSTER_ORIGIN)) in ("ta", "instructor"):
            return roster_role
        is_confirmed = not launch.is_role_ambiguous or member.listed_role == "instructor"
        return "instructor" if is_confirmed else "ta"

    def _refresh_members(self, connector: PlatformConnector, course: LmsCourse) -> None:
        if not course.members_url:
            return
        known_ids = self.get_members(course).keys()
        listed = fetch_members(connector, course)
        with self._store.database.transaction():
            if not self._reload_course(course).is_connected:
                return
            stored = self.get_members(course)
            # The list lacks whoever launched during the request, and the site's administrators.
            members = {
                user_id: member
                for user_id, member in stored.items()
                if user_id not in known_ids or (member.role != "student" and not member.listed_role)
            }
            for update in listed:
                old = stored.get(update.user_id)
                # The role of a launch stands until the list's own role changes.
                role = old.role if old and old.listed_role == update.listed_role else update.role
                members[update.user_id] = structs.replace(_merge_member(old, update), role=role)
            self._repository.save_members(course.key, members.values(), replace=True)
            self._enroll_members(course, list(members.values()), replace=True)

    def _refresh_line_items(self, connector: PlatformConnector, course: LmsCourse) -> None:
        if not (course.line_items_url and LINE_ITEMS_SCOPE in course.scopes):
            return
        listed = fetch_line_items(connector, course)
        deleted_urls = course.line_items.keys() - listed.keys()
        with self._store.database.transaction():
            # A launch names the activity's current level, which may differ from the column's tag.
            merged = listed | self._reload_course(course).line_items
            line_items = {
                url: name for url, name in merged.items() if name and url not in deleted_urls
            }
            self._update_course(course, line_items=line_items)

    def _enroll_members(
        self,
        course: LmsCourse,
        members: Sequence[Member],
        replace: bool = False,
        author: str = LMS_AUTHOR,
    ) -> list[Student]:
        everyone = self.get_members(course) | {member.user_id: member for member in members}
        identities = remove_shared_ids([_create_identity(course, m) for m in everyone.values()])
        by_user_id = dict(zip(everyone, identities, strict=True))
        enrollments = [(by_user_id[member.user_id], member.role) for member in members]
        return self._store.students.enroll(enrollments, f"lti:{course.key}", author, replace)

    def _reload_course(self, course: LmsCourse) -> LmsCourse:
        return self._repository.get_courses()[course.key]

    def _update_course(self, course: LmsCourse, **fields: Any) -> LmsCourse:
        with self._store.database.transaction():
            course = structs.replace(self._reload_course(course), **fields)
            self._repository.save_course(course)
        return course


def require_connected(course: LmsCourse) -> None:
    """Any teacher on a platform can add the tool to a course, which must not admit them."""
    if not course.is_connected:
        raise LtiError(
            f"“{course.title}” is not connected to this grader. The instructor connects it on the"
            " grader's LMS page. Then open this activity again.",
            f"“{course.title}”尚未连接到本评测系统。请教师在评测系统的“教学平台”页面连接该课程，"
            "然后重新打开这个活动。",
        )


def _merge_member(old: Member | None, new: Member) -> Member:
    """A launch and the member list each lack some fields."""
    if old is None:
        return new
    return structs.replace(
        new,
        name=new.name or old.name,
        ids=old.ids | new.ids,
        listed_role=new.listed_role or old.listed_role,
    )


def _create_identity(course: LmsCourse, member: Member) -> Identity:
    logins = (member.ids[kind] for kind in LOGIN_ID_KINDS if kind in member.ids)
    key = make_safe_key(next(logins, member.name or f"user_{member.user_id}"))
    return Identity(key=key, name=member.name, ids=member.ids | {course.id_kind: member.user_id})
