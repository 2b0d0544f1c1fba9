"""Random tokens that can be redeemed once. A restart invalidates all of them."""

from __future__ import annotations

import secrets
import threading
import time

from grader.classroom.lti.records import LtiError

MAX_TICKET_COUNT = 10_000  # Anyone can start a login, so the oldest tickets are evicted.


class TicketRegistry[T]:
    def __init__(self, lifetime_seconds: float) -> None:
        self._lifetime_seconds = lifetime_seconds
        self._tickets: dict[str, tuple[T, float]] = {}
        self._lock = threading.Lock()

    def issue_ticket(self, value: T) -> str:
        ticket = secrets.token_urlsafe()
        with self._lock:
            self._tickets[ticket] = (value, time.monotonic() + self._lifetime_seconds)
            if len(self._tickets) > MAX_TICKET_COUNT:
                del self._tickets[next(iter(self._tickets))]
        return ticket

    def redeem_ticket(self, ticket: str) -> T:
        with self._lock:
            entry = self._tickets.pop(ticket, None)
        if entry is None or time.monotonic() >= entry[1]:
            raise LtiError(
                "This launch has expired or was already used. Open the activity in the LMS again.",
                "本次启动已过期或已被使用。请回到教学平台重新打开这个活动。",
            )
        return entry[0]
