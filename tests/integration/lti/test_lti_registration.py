"""Registration, and the rule that the tool contacts registered platforms only."""

from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st
from urllib3.util import parse_url

from grader.classroom.lti.records import LtiError
from grader.classroom.lti.transport import parse_origin
from grader.services.lti import platforms
from tests.support.lti_platform import CLAIM, CLIENT_ID, TOOL_CONFIGURATION, LocalPlatform
from tests.support.store_factories import AUTHOR, add_attempt


def test_dynamic_registration_stores_the_platform_and_uses_up_the_invitation(unregistered):
    token = unregistered.create_invitation()
    unregistered.accept_invitation(token)
    [platform] = unregistered.tool.platforms.get_platforms().values()
    assert (platform.issuer, platform.client_id) == (unregistered.platform.url, CLIENT_ID)
    assert platform.author == AUTHOR
    assert unregistered.platform.tool[TOOL_CONFIGURATION]["domain"] == "grader.example.edu"
    with pytest.raises(LtiError, match="already used"):
        unregistered.accept_invitation(token)


def test_registration_without_a_valid_invitation_sends_no_request(unregistered, monkeypatch):
    revoked = unregistered.create_invitation()
    unregistered.tool.platforms.delete_invitation(revoked)
    for_another_lms = unregistered.create_invitation("https://lms.example.edu")
    expired = unregistered.create_invitation()
    for token in ("", "unknown", "令牌", revoked, for_another_lms):
        with pytest.raises(LtiError):
            unregistered.accept_invitation(token)
    monkeypatch.setattr(platforms, "INVITATION_LIFETIME", timedelta(0))
    monkeypatch.setattr(platforms.secrets, "token_urlsafe", lambda: expired)
    unregistered.create_invitation()
    with pytest.raises(LtiError, match="expired"):
        unregistered.accept_invitation(expired)
    assert unregistered.platform.requests == []


@pytest.mark.parametrize("field", ["issuer", "registration_endpoint", "jwks_uri", "token_endpoint"])
def test_a_configuration_that_names_another_local_server_is_refused(unregistered, field):
    token = unregistered.create_invitation()
    with LocalPlatform() as other:
        unregistered.platform.configuration_overrides = {field: other.url}
        with pytest.raises(LtiError, match="not one of the addresses"):
            unregistered.accept_invitation(token)
        assert other.requests == []
    assert unregistered.platform.tool is None
    unregistered.platform.configuration_overrides = {}
    unregistered.accept_invitation(token)


def test_an_invalid_configuration_names_the_field(unregistered):
    unregistered.platform.configuration_overrides = {"jwks_uri": None}
    with pytest.raises(LtiError, match="jwks_uri"):
        unregistered.accept_invitation(unregistered.create_invitation())


def test_service_urls_outside_the_registered_origins_are_not_contacted(lms):
    with LocalPlatform() as other:
        state, claims = lms.start_login("2")
        for name, value in claims.items():
            if name.endswith(("endpoint", "namesroleservice")) and not name.startswith(CLAIM):
                value |= {key: other.url for key in value if key != "scope"}
        lms.tool.logins.complete_launch(lms.post_launch(state, claims), "browser")
        add_attempt(lms.store, "1001", 80)
        lms.run_full_synchronization()
        assert other.requests == []
    [entry] = lms.tool.outbox.compute_state().entries
    assert other.url in entry.failure.error.en
    assert other.url in lms.get_course().refresh_error.en


def test_a_removed_platform_cannot_launch_and_its_members_are_unenrolled(lms):
    student, _ = lms.launch_user("2")
    state, claims = lms.start_login("2")
    lms.tool.courses.remove_platform(lms.get_course().platform_key, AUTHOR)
    with pytest.raises(LtiError, match="registered"):
        lms.post_launch(state, claims)
    assert lms.store.students.find_by_key(student.key).enrollments == {}


def test_the_key_set_is_public_and_survives_a_restart(lms, monkeypatch):
    key_set = lms.tool.platforms.get_key_set()
    monkeypatch.undo()  # So that a second key pair would differ.
    lms.restart_tool()
    assert lms.tool.platforms.get_key_set() == key_set
    assert set(key_set["keys"][0]) == {"kty", "kid", "n", "e", "alg", "use"}


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("HTTPS://Moodle.Example.edu:443/lms/", "https://moodle.example.edu"),
        ("https://lms.example.edu:8443?a", "https://lms.example.edu:8443"),
        ("http://localhost:8080", "http://localhost:8080"),
        ("http://lms.example.edu", None),
        ("lms.example.edu", None),
        ("https://lms.example.edu@other.example", None),
        ("https://lms.example.edu; script-src *", None),
    ],
)
def test_parse_origin(url, expected):
    if expected:
        assert parse_origin(url) == expected
    else:
        with pytest.raises(LtiError, match="https://"):
            parse_origin(url)


@given(st.text("ab.:@/\\?#1\n", max_size=8))
def test_parse_origin_agrees_with_the_http_client_on_the_host(suffix):
    url = f"https://lms{suffix}"
    try:
        origin = parse_origin(url)
    except LtiError:
        return
    assert parse_url(origin).host == parse_url(url).host
