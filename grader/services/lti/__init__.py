"""Runs a class from an LMS: registration, sign-in, the member list and grade passback."""

from __future__ import annotations

from grader.classroom.store import Store
from grader.services.lti.courses import CourseService
from grader.services.lti.logins import LoginService
from grader.services.lti.outbox import Outbox
from grader.services.lti.platforms import PlatformService
from grader.services.lti.synchronizer import Synchronizer


class LtiTool:
    """One server's LTI services. `url` is the server's public address."""

    def __init__(self, store: Store, url: str) -> None:
        self.platforms = PlatformService(store, url)
        self.courses = CourseService(store, self.platforms)
        self.logins = LoginService(self.platforms, self.courses, url)
        self.outbox = Outbox(store, self.platforms, self.courses)
        self.synchronizer = Synchronizer(store, self.courses, self.outbox)
