"""`grader serve --lti` with a platform on loopback: over HTTP, and in a browser."""

import html
import re
import shutil
from pathlib import Path
from urllib.parse import urlencode

import pytest
import requests
from playwright.sync_api import expect

from tests.support.browser import PHONE, chromium, has_horizontal_overflow, page  # noqa: F401
from tests.support.commands import wait_until
from tests.support.lti_platform import (
    CLIENT_ID,
    INSTRUCTOR,
    REGISTRATION_TOKEN,
    TEACHING_ASSISTANT,
    LocalPlatform,
)
from tests.support.store_factories import call_grader
from tests.support.web_server import Client, Server

EXAMPLES = Path(__file__).parents[3] / "docs" / "examples"
LEVEL = "batchnorm"  # It needs NumPy only, and has a manual task of 10 points.
SOLUTION = (EXAMPLES / "reference" / f"{LEVEL}.py").read_text(encoding="utf-8")
TEACHER, ASSISTANT, ADA, WEI = "1234"


def create_session():
    session = requests.Session()
    session.trust_env = False
    return session


def read_fields(response):
    pairs = re.findall(r'name="(\w+)" value="([^"]*)"', response.text)
    return {name: html.unescape(value) for name, value in pairs}


def launch_user(server, platform, user_id, session=None):
    """The session, and the last response of the launch."""
    session = session or create_session()
    parameters = platform.create_login_parameters(user_id, f"{server.url}/lti/launch", LEVEL)
    form = session.get(f"{server.url}/lti/start", params=parameters)
    headers = {"Origin": platform.url}
    launch = session.post(
        f"{server.url}/lti/launch", read_fields(form), headers=headers, allow_redirects=False
    )
    return session, session.get(launch.next.url) if launch.next else launch


def evaluate_solution(server, cookies):
    client = Client(server.port)
    client.cookie = "; ".join(f"{name}={value}" for name, value in cookies.items())
    client.evaluate_source(SOLUTION, LEVEL)


def sign_in_owner(server):
    session = create_session()
    session.get(server.link)
    return session


def connect_course(server, platform):
    assert launch_user(server, platform, TEACHER)[1].status_code == 403
    owner, url = sign_in_owner(server), f"{server.url}/class/lti"
    form = {"course": read_fields(owner.get(url))["course"], "is_connected": "true"}
    assert owner.post(url, form | {"action": "set-connected"}).ok


def register_manually(server, platform):
    platform.tool = {
        "jwks_uri": f"{server.url}/lti/keys",
        "redirect_uris": [f"{server.url}/lti/launch"],
    }
    form = {
        "action": "save-platform",
        "origins": platform.url,
        "issuer": platform.url,
        "client_id": CLIENT_ID,
        "authorization_url": f"{platform.url}/authorize",
        "token_url": f"{platform.url}/token",
        "key_set_url": f"{platform.url}/keys",
    }
    assert sign_in_owner(server).post(f"{server.url}/class/lti", form).ok
    platform.line_items[1] = f"tensorgrader:{LEVEL}"


def create_platform():
    platform = LocalPlatform()
    platform.add_user(TEACHER, "Tess Teacher", INSTRUCTOR)
    platform.add_user(ASSISTANT, "Sam Assistant", TEACHING_ASSISTANT)
    platform.add_user(ADA, "<i>Ada</i>", lis_person_sourcedid="1001")
    platform.add_user(WEI, "李伟", lis_person_sourcedid="1002")
    return platform


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    directory = tmp_path_factory.mktemp("course")
    for part in ("reference", f"exercises/{LEVEL}"):
        shutil.copytree(EXAMPLES / part, directory / part)
    return directory


@pytest.fixture(scope="module")
def lms(tmp_path_factory, course):
    """A server, and a manually registered platform whose course is connected."""
    directory = tmp_path_factory.mktemp("lti")
    with Server(directory, "--lti", course=course) as server, create_platform() as platform:
        register_manually(server, platform)
        connect_course(server, platform)
        yield server, platform


@pytest.mark.parametrize(
    ("user_id", "statuses"),
    [(None, [403] * 3), (ADA, [403] * 3), (ASSISTANT, [200, 200, 403]), (TEACHER, [200] * 3)],
    ids=["nobody", "student", "ta", "instructor"],
)
def test_each_role_gets_its_staff_routes_only(lms, user_id, statuses):
    session = launch_user(*lms, user_id)[0] if user_id else create_session()
    url, form = f"{lms[0].url}/class/lti", {"action": "create-invitation", "origins": lms[1].url}
    responses = [session.get(url), session.post(f"{url}/synchronize"), session.post(url, form)]
    assert [response.status_code for response in responses] == statuses


def test_a_ta_sees_no_registration_address(lms):
    url = f"{lms[0].url}/class/lti"
    form = {"action": "create-invitation", "origins": lms[1].url}
    assert "/lti/register/" in sign_in_owner(lms[0]).post(url, form).text
    assert "/lti/register/" not in launch_user(*lms, ASSISTANT)[0].get(url).text


def test_the_platforms_pages_cannot_change_the_settings(lms):
    server, platform = lms
    form = {"action": "create-invitation", "origins": platform.url}
    headers = {"Origin": platform.url}
    response = sign_in_owner(server).post(f"{server.url}/class/lti", form, headers=headers)
    assert response.status_code == 403


def test_an_invalid_address_is_shown_again_with_the_cause(lms):
    form = {"action": "create-invitation", "origins": "<moodle>"}
    response = sign_in_owner(lms[0]).post(f"{lms[0].url}/class/lti", form)
    assert response.status_code == 400
    assert "starts with https://" in response.text
    assert 'value="&lt;moodle&gt;"' in response.text


@pytest.mark.parametrize(
    ("method", "path"),
    [
        ("GET", "login"),
        ("POST", "login"),
        ("GET", "start"),
        ("POST", "launch"),
        ("GET", "enter"),
        ("POST", "select"),
        ("GET", "register/unknown"),
    ],
)
def test_a_session_gives_no_access_to_the_platforms_routes(lms, method, path):
    response = sign_in_owner(lms[0]).request(method, f"{lms[0].url}/lti/{path}")
    assert response.status_code == 403
    assert "Set-Cookie" not in response.headers


def test_a_launch_replaces_the_previous_user_of_the_browser(lms):
    session, response = launch_user(*lms, ADA)
    assert response.url.endswith(f"/levels/{LEVEL}")
    assert "&lt;i&gt;Ada&lt;/i&gt;" in response.text
    assert "李伟" in launch_user(*lms, WEI, session)[1].text


def test_a_mark_survives_an_outage_and_a_kill(tmp_path, course):
    with create_platform() as platform:
        with Server(tmp_path, "--lti", course=course) as server:
            register_manually(server, platform)
            connect_course(server, platform)
            platform.score_status = 503
            session, _ = launch_user(server, platform, ADA)
            evaluate_solution(server, session.cookies)
            arguments = ("override", server.output_directory, "1001", 77, "--reason", "test")
            assert call_grader(*arguments) == 0
            owner = sign_in_owner(server)
            wait_until(lambda: ("POST", "/items/1/scores") in platform.requests)
            assert "Undelivered: 1" in owner.get(f"{server.url}/class/lti").text
            keys = platform.fetch_tool_keys()
            server.process.kill()
        platform.score_status, platform.fetch_tool_keys = None, lambda: keys
        with Server(tmp_path, "--lti", course=course):
            assert wait_until(lambda: platform.get_score(ADA)) == 77


def open_activity(page, server, platform, user_id, path):  # noqa: F811
    """The tool's frame. Use the keyboard in it: Chromium can drop a click on a new frame."""
    page.bring_to_front()
    parameters = platform.create_login_parameters(user_id, server.url + path, LEVEL)
    page.goto(f"{platform.url}/activity?{urlencode(parameters)}")
    return page.frame_locator("iframe")


def launch_in_window(page, server, platform, user_id):  # noqa: F811
    frame = open_activity(page, server, platform, user_id, "/lti/launch")
    with page.expect_popup() as popup:
        frame.get_by_role("link", name="Open in a new window").press("Enter")
    return popup.value


def test_from_registration_to_the_gradebook_in_a_browser(page, tmp_path, course):  # noqa: F811
    with Server(tmp_path, "--lti", course=course) as server, create_platform() as platform:
        page.goto(server.link)
        page.goto(f"{server.url}/class/lti")
        page.locator("#invite input").fill(platform.url)
        page.keyboard.press("Enter")
        query = {
            "openid_configuration": f"{platform.url}/configuration",
            "registration_token": REGISTRATION_TOKEN,
        }
        page.goto(f"{page.inner_text('.invitation code')}?{urlencode(query)}")
        assert "is registered" in page.inner_text("h1")

        frame = open_activity(page, server, platform, TEACHER, "/lti/select")
        assert "is not connected" in frame.locator("h1").inner_text()
        page.goto(f"{server.url}/class/lti")
        assert page.inner_text(".course h3").startswith("<b>course-1</b>")
        page.get_by_role("button", name="Connect", exact=True).click()
        frame = open_activity(page, server, platform, TEACHER, "/lti/select")
        frame.get_by_role("checkbox").press("Space")
        frame.get_by_role("button", name="Add to the course").press("Enter")
        frame.get_by_text("Added").wait_for()
        max_score = platform.content_items[0]["lineItem"]["scoreMaximum"]

        window = launch_in_window(page, server, platform, ADA)
        window.wait_for_url(f"**/levels/{LEVEL}")
        evaluate_solution(server, {c["name"]: c["value"] for c in page.context.cookies()})
        window = launch_in_window(page, server, platform, ASSISTANT)
        window.get_by_role("link", name="Marking").click()
        window.get_by_role("link", name="Mark", exact=True).click()
        window.get_by_label("Score, out of 10").fill("6")
        window.get_by_role("button", name="Save and go to the next").click()
        assert wait_until(lambda: platform.get_score(ADA)) == max_score - 4
        assert platform.requests.count(("POST", "/items/1/scores")) == 1

        window = launch_in_window(page, server, platform, TEACHER)
        window.wait_for_url("**/class")
        window.set_viewport_size(PHONE)
        window.goto(f"{server.url}/class/lti?lang=zh")
        expect(window.get_by_role("status")).to_contain_text("已送达：1")
        window.locator("#manual summary").click()
        assert not has_horizontal_overflow(window)
