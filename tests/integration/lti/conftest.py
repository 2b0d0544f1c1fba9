"""A tool and a platform that are registered with each other, with no web server between them."""

from functools import cache
from urllib.parse import parse_qsl, urlsplit

import pytest

from grader.classroom.lti.records import LtiError
from grader.classroom.store import Store
from grader.services.lti import LtiTool, platforms
from tests.support.lti_platform import INSTRUCTOR, REGISTRATION_TOKEN, LocalPlatform
from tests.support.store_factories import AUTHOR, EXERCISE

TOOL_URL = "https://grader.example.edu"
BROWSER_TOKEN = "browser"
get_cached_key_pair = cache(platforms.generate_key_pair)


class Installation:
    """Carries messages between the two as a browser would."""

    def __init__(self, store, platform):
        self.store, self.platform = store, platform
        self.restart_tool()
        platform.fetch_tool_keys = lambda: self.tool.platforms.get_key_set()

    def restart_tool(self):
        self.tool = LtiTool(self.store, TOOL_URL)

    def create_invitation(self, origin=None):
        self.tool.platforms.create_invitation((origin or self.platform.url,), AUTHOR)
        return self.tool.platforms.list_invitations()[-1].token

    def accept_invitation(self, token):
        url = f"{self.platform.url}/configuration"
        self.tool.platforms.accept_invitation(token, url, REGISTRATION_TOKEN)

    def start_login(self, user_id, path="/lti/launch", browser_token=BROWSER_TOKEN, **options):
        """The state, and the claims that the platform would sign."""
        hints = self.platform.create_login_parameters(user_id, TOOL_URL + path, EXERCISE, **options)
        platform = self.tool.platforms.find_platform(hints["iss"], hints["client_id"])
        url = self.tool.logins.start_login(platform, hints, browser_token)
        query = dict(parse_qsl(urlsplit(url).query))
        return query["state"], self.platform.create_claims(query)

    def post_launch(self, state, claims):
        """The ticket."""
        return self.tool.logins.receive_launch(state, self.platform.sign_claims(claims))[1]

    def launch_user(self, user_id, **options):
        """The student and the role."""
        ticket = self.post_launch(*self.start_login(user_id, **options))
        return self.tool.logins.complete_launch(ticket, BROWSER_TOKEN)[1:]

    def get_course(self):
        return self.tool.courses.list_courses()[0]

    def run_full_synchronization(self):
        self.tool.synchronizer.request_synchronization()
        self.tool.synchronizer.run_step()


@pytest.fixture
def unregistered(tmp_path, monkeypatch):
    monkeypatch.setattr(platforms, "generate_key_pair", get_cached_key_pair)
    with Store(tmp_path) as store, LocalPlatform() as platform:
        platform.add_user("1", "Tess Teacher", INSTRUCTOR, email="tess@example.edu")
        platform.add_user("2", "Ada Byron", email="ada@example.edu", lis_person_sourcedid="1001")
        platform.add_user("3", "李伟", email="wei@example.edu", lis_person_sourcedid="1002")
        platform.line_items[1] = f"tensorgrader:{EXERCISE}"
        installation = Installation(store, platform)
        yield installation
        installation.tool.outbox.close_connectors()


@pytest.fixture
def lms(unregistered):
    """With one connected course, whose member list has not been read yet."""
    unregistered.accept_invitation(unregistered.create_invitation())
    with pytest.raises(LtiError, match="not connected"):
        unregistered.launch_user("1")
    unregistered.tool.courses.set_connected(unregistered.get_course(), True, AUTHOR)
    return unregistered
