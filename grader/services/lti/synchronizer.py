"""The thread that refreshes the connected courses and empties the outbox, with retries."""

from __future__ import annotations

import logging
import threading
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from time import monotonic, thread_time

from grader.classroom.lti.records import LtiError
from grader.classroom.store import Store
from grader.services.lti.courses import CourseService
from grader.services.lti.outbox import Outbox, OutboxEntry

MIN_POLL_INTERVAL_SECONDS = 1
MAX_POLL_INTERVAL_SECONDS = 10
MAX_CPU_FRACTION = 0.05  # Of one core. A busy class is polled less often.
RESCAN_INTERVAL_SECONDS = 60  # A mark can be released by the clock, with no write to the store.
REFRESH_INTERVAL_SECONDS = 900
MAX_RETRY_DELAY_SECONDS = 300

log = logging.getLogger(__name__)


class _Backoff:
    """For each key, a delay that doubles with each consecutive failure."""

    def __init__(self) -> None:
        self._failures: dict[Hashable, tuple[int, float]] = {}  # The count, and the retry time.

    def is_waiting(self, key: Hashable) -> bool:
        return key in self._failures and monotonic() < self._failures[key][1]

    def record_failure(self, key: Hashable) -> None:
        count = self._failures.get(key, (0, 0))[0] + 1
        self._failures[key] = (count, monotonic() + min(2**count, MAX_RETRY_DELAY_SECONDS))

    def record_success(self, key: Hashable) -> None:
        self._failures.pop(key, None)


class Synchronizer:
    def __init__(self, store: Store, courses: CourseService, outbox: Outbox) -> None:
        self._store = store
        self._courses = courses
        self._outbox = outbox
        self._is_stopping = threading.Event()
        self._is_reset_requested = threading.Event()
        self._backoff = _Backoff()
        self._refresh_times: dict[str, float] = {}
        self._scanned_version: object = None
        self._entries: list[OutboxEntry] = []

    @contextmanager
    def run_thread(self) -> Iterator[None]:
        """Leaving waits for the request in progress."""
        thread = threading.Thread(target=self._poll_until_stopped, name="lti")
        thread.start()
        try:
            yield
        finally:
            self._is_stopping.set()
            thread.join()
            self._outbox.close_connectors()

    def request_synchronization(self) -> None:
        """Make the next step refresh every course and retry every entry, whatever their delays."""
        self._is_reset_requested.set()

    def run_step(self) -> None:
        if self._is_reset_requested.is_set():
            self._is_reset_requested.clear()
            self._backoff, self._refresh_times, self._scanned_version = _Backoff(), {}, None
            self._outbox.close_connectors()
        courses = self._courses.list_connected_courses()
        for course in courses:
            if self._is_stopping.is_set():
                return
            if monotonic() >= self._refresh_times.get(course.key, 0):
                self._refresh_times[course.key] = monotonic() + REFRESH_INTERVAL_SECONDS
                self._courses.refresh_course(course)
        version = (
            self._store.get_revision(),
            self._courses.list_connected_courses(),
            monotonic() // RESCAN_INTERVAL_SECONDS,
        )
        if version != self._scanned_version or any(map(self._is_due, self._entries)):
            self._entries = self._outbox.compute_state().entries
            self._scanned_version = version
            self._deliver_entries()

    def _poll_until_stopped(self) -> None:
        delay = 0.0
        while not self._is_stopping.wait(delay):
            start = thread_time()
            try:
                self.run_step()
                delay = (thread_time() - start) / MAX_CPU_FRACTION
            except Exception:  # Such as a full disk. The next step finds the same entries.
                log.exception("the marks could not be sent to the LMS")
                delay, self._scanned_version = MAX_POLL_INTERVAL_SECONDS, None
            delay = min(max(delay, MIN_POLL_INTERVAL_SECONDS), MAX_POLL_INTERVAL_SECONDS)

    def _is_due(self, entry: OutboxEntry) -> bool:
        return not any(map(self._backoff.is_waiting, _get_backoff_keys(entry)))

    def _deliver_entries(self) -> None:
        """An entry that failed goes last, so that it cannot block the others."""
        entries = sorted(self._entries, key=lambda e: e.failure.failure_count if e.failure else 0)
        self._entries = []
        for entry in entries:
            if self._is_stopping.is_set() or self._is_reset_requested.is_set():
                return
            if not (self._is_due(entry) and self._try_delivery(entry)):
                self._entries.append(entry)

    def _try_delivery(self, entry: OutboxEntry) -> bool:
        course_key, entry_key = _get_backoff_keys(entry)
        try:
            self._outbox.deliver_entry(entry)
        except LtiError as error:
            self._backoff.record_failure(entry_key)
            if error.is_outage:
                self._backoff.record_failure(course_key)
            return False
        self._backoff.record_success(course_key)
        self._backoff.record_success(entry_key)
        return True


def _get_backoff_keys(entry: OutboxEntry) -> tuple[Hashable, Hashable]:
    """A changed mark has a new key, so it is tried at once."""
    return entry.course.key, (entry.line_item_url, entry.user_id, entry.mark)
