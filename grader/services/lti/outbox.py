"""Grade passback. The outbox is the difference between the store's marks and those delivered.

Nothing is queued, so a kill or a change by another process cannot lose a mark.
"""

from __future__ import annotations

import time
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import NamedTuple

from msgspec import structs

from grader.classroom.lti.records import Delivery, LmsCourse, LtiError, Mark
from grader.classroom.lti.scores import post_score
from grader.classroom.lti.transport import PlatformConnector
from grader.classroom.reports.formatting import has_score
from grader.classroom.store import Store
from grader.classroom.store.lti import LtiRepository
from grader.classroom.store.repositories import Repositories
from grader.classroom.store.results import ResultReader
from grader.core.results import Result
from grader.core.term import Schedule
from grader.services.lti.courses import CourseService
from grader.services.lti.platforms import PlatformService


class OutboxEntry(NamedTuple):
    """A gradebook cell that may differ from `mark`."""

    course: LmsCourse
    exercise: str
    line_item_url: str
    user_id: str
    name: str
    mark: Mark | None  # None clears the cell.
    previous: Delivery | None

    @property
    def failure(self) -> Delivery | None:
        """The previous delivery, if it was a failed one of the same mark."""
        previous = self.previous
        return previous if previous and previous.error and previous.mark == self.mark else None


class OutboxState(NamedTuple):
    entries: list[OutboxEntry]
    delivered_count: int
    # Marks in an exercise that has a column, of students who are in no connected course with one.
    unmatched: list[Result]


class Outbox:
    def __init__(self, store: Store, platforms: PlatformService, courses: CourseService) -> None:
        self._store = store
        self._platforms = platforms
        self._courses = courses
        self._repository = LtiRepository(store.database)
        self._connectors: dict[str, PlatformConnector] = {}

    def compute_state(self) -> OutboxState:
        courses = self._courses.list_connected_courses()
        exercises = {name for course in courses for name in course.line_items.values()}
        with self._store.open_snapshot() as snapshot:  # A student's key can change between reads.
            ids = {student.key: student.ids for student in snapshot.students.list_students()}
            marks = {name: list(_iterate_marks(snapshot, name)) for name in sorted(exercises)}
        entries, delivered_count, matched = [], 0, set()
        for course in courses:
            members = self._courses.get_members(course)
            for url, exercise in course.line_items.items():
                by_user = {ids[r.student].get(course.id_kind): (r, m) for r, m in marks[exercise]}
                deliveries = self._repository.get_deliveries(url)
                for user_id in (id for id, member in members.items() if member.role == "student"):
                    result, mark = by_user.get(user_id, (None, None))
                    if result:
                        matched.add((exercise, result.student))
                    previous = deliveries.get(user_id)
                    if not is_delivered(mark, previous):
                        name = result.display_name if result else members[user_id].name
                        entries.append(
                            OutboxEntry(course, exercise, url, user_id, name, mark, previous)
                        )
                    elif mark:
                        delivered_count += 1
        results = (result for pairs in marks.values() for result, _ in pairs)
        unmatched = [
            result for result in results if (result.exercise, result.student) not in matched
        ]
        return OutboxState(entries, delivered_count, unmatched)

    def deliver_entry(self, entry: OutboxEntry) -> None:
        """Raises `LtiError` after storing it. Only one thread may deliver."""
        # Moodle refuses a second score for one cell within the same second.
        timestamp = max(int(time.time()), entry.previous.timestamp + 1 if entry.previous else 0)
        delivery = structs.replace(
            entry.failure or Delivery(mark=entry.mark, timestamp=0), timestamp=timestamp
        )
        cell = (entry.line_item_url, entry.user_id)
        # Stored first, because after a kill the LMS may hold either this mark or the previous one.
        self._repository.save_delivery(*cell, delivery)
        platform_key = entry.course.platform_key
        try:
            if platform_key not in self._connectors:
                self._connectors[platform_key] = self._platforms.create_connector(platform_key)
            post_score(self._connectors[platform_key], *cell, delivery)
        except LtiError as error:
            failure_count = delivery.failure_count + 1
            failed = structs.replace(delivery, failure_count=failure_count, error=error.reason)
            self._repository.save_delivery(*cell, failed)
            if error.is_outage:  # The access token may have been revoked.
                self.close_connectors()
            raise
        confirmed = Delivery(mark=entry.mark, timestamp=timestamp, is_confirmed=True)
        self._repository.save_delivery(*cell, confirmed)

    def close_connectors(self) -> None:
        while self._connectors:
            self._connectors.popitem()[1].close()


def _iterate_marks(snapshot: Repositories, exercise: str) -> Iterator[tuple[Result, Mark]]:
    schedule, now = snapshot.term.get_schedule(exercise), datetime.now(UTC)
    for result in ResultReader(snapshot).iterate_class_results(exercise):
        if mark := create_mark(result, schedule, now):
            yield result, mark


def is_delivered(mark: Mark | None, delivery: Delivery | None) -> bool:
    """A cell that was never written is not cleared: it may hold a grade entered in the LMS."""
    return delivery.is_confirmed and delivery.mark == mark if delivery else mark is None


def create_mark(result: Result, schedule: Schedule, now: datetime) -> Mark | None:
    """None for no work, unassigned work, an unmarked task, or a mark that is not released."""
    is_final = has_score(result) and not (result.pending_tasks or result.is_unassigned)
    due = result.lateness.due if result.lateness else None
    if not (is_final and result.max_score and schedule.are_marks_released(now, due)):
        return None
    comments = [(override.task, override.comment) for override in result.overrides]
    comments += [(comment.task, comment.text) for comment in result.comments if not comment.code]
    submitted_at = result.submission.submitted_at
    return Mark(
        score=result.score,
        max_score=result.max_score,
        comment="\n".join(f"{task}: {text}" if task else text for task, text in comments if text),
        submitted_at=submitted_at if submitted_at and submitted_at.tzinfo else None,
    )
