"""Each route for each role over HTTP, and the staff pages in Chromium."""

import re
import shutil
from datetime import timedelta

import pytest
from msgspec import structs
from playwright.sync_api import expect

from grader.classroom.store import Store
from grader.text import Text
from grader.web.app import list_routes
from grader.web.security import CROSS_SITE_PREFIX
from tests.support.answers import TOY_COURSE, make_toy_file
from tests.support.browser import chromium, has_horizontal_overflow, page  # noqa: F401
from tests.support.lms_downloads import to_zip_bytes
from tests.support.store_factories import call_grader, read_rows
from tests.support.web_server import Client, Server

# ruff: noqa: F811

MARKUP = "<img src=x onerror=throw(1)>"
ROSTER = f"""Username,Name,Role
ada,Ada Byron,student
bo,{MARKUP},student
cy,Cy Chen,student
late,Lee Tate,student
wli1,Li Wei,student
wli2,Li Wei,student
waiter,Wanda Ait,student
tess,Tess Tutor,ta
ines,Ines Ito,instructor
"""
SQUARES = make_toy_file(double="result = x * x")
ANYONE = {"anonymous", "student", "ta", "instructor", "printed link"}
MEMBERS = {"student", "ta", "instructor"}
STAFF = {"ta", "instructor", "printed link"}
INSTRUCTORS = {"instructor", "printed link"}
TA_ACTIONS = (
    *("override", "remove-override", "comment", "remove-comment", "extension", "days-late"),
    *("discard", "new-link", "override-sheet", "upload", "assign", "separate", "join-namesakes"),
    *("export", "undo"),
)
INSTRUCTOR_ACTIONS = ("forget", "roster", "zone", "deadline", "schedule")
STAFF_PAGES = (
    *("/class", "/class/report", "/class/students", "/class/students/{key}", "/class/marking"),
    *("/class/marking/{exercise}/{task}", "/class/uploads", "/class/export", "/class/log"),
    *("/class/lti", "/class/similarity", "/class/similarity/{level}"),
)
# Who is not refused, by method and path.
PERMISSIONS = {
    ("GET", "/"): MEMBERS | STAFF,
    ("GET", "/join/{token}"): set(),  # With a token that is not valid.
    ("POST", "/leave"): ANYONE,
    ("GET", "/levels"): MEMBERS,
    ("GET", "/levels/{level}"): MEMBERS,
    ("GET", "/levels/{level}/feedback"): MEMBERS,
    ("GET", "/api/levels/{level}/draft"): MEMBERS,
    ("PUT", "/api/levels/{level}/draft"): MEMBERS,
    ("POST", "/api/levels/{level}/upload"): MEMBERS,
    ("POST", "/api/levels/{level}/attempts"): MEMBERS,
    ("GET", "/api/levels/{level}/attempts/{id:int}"): MEMBERS,
    ("GET", "/api/levels/{level}/history/{page:int}"): MEMBERS,
    **{("GET", path): STAFF for path in (*STAFF_PAGES, "/api/class", "/api/class/progress")},
    ("GET", "/class/similarity/{level}/{first}/{second}"): STAFF,
    ("POST", "/class/lti/synchronize"): STAFF,
    ("POST", "/class/lti"): INSTRUCTORS,
    ("GET", "/class/term"): INSTRUCTORS,
    ("GET", "/class/links.csv"): INSTRUCTORS,
    **{("POST", f"/api/class/{action}"): STAFF for action in TA_ACTIONS},
    **{("POST", f"/api/class/{action}"): INSTRUCTORS for action in INSTRUCTOR_ACTIONS},
}
PATH_VALUES = {"level": "toy", "exercise": "toy", "task": "total", "key": "ada", "first": "ada"}
PATH_VALUES |= {"second": "bo", "id": "1", "page": "0", "token": "guess"}
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """`total` is a manual task. `ada` and `bo` have an attempt each."""
    directory = tmp_path_factory.mktemp("class")
    course = shutil.copytree(TOY_COURSE, directory / "course")
    settings = course / "exercises/toy/exercise.toml"
    settings.write_text(settings.read_text("utf-8") + "manual = true\n", "utf-8")
    cases = course / "exercises/toy/cases.py"
    cases.write_text(re.sub(r'.*Case\("total".*\n', "", cases.read_text("utf-8")), "utf-8")
    with Server(directory, roster=ROSTER, course=course) as server:
        server.sign_in("ada").evaluate_source(make_toy_file() + "# ada's own words\n")
        server.sign_in("bo").evaluate_source(SQUARES + f"# {MARKUP}\n")
        yield server


@pytest.fixture
def undo_changes(server):
    """Afterwards, undo whatever the test changed."""
    with Store(server.output_directory) as store:
        earlier_count = len(store.changes.list_changes())
        yield
        for change in store.changes.list_changes()[:-earlier_count]:
            if change.is_active and change.action not in ("undo", "new-link"):
                assert call_grader("undo", server.output_directory, change.id) == 0


def fill_path(path):
    return re.sub(r"\{(\w+)[^}]*}", lambda match: PATH_VALUES[match[1]], path)


def upload_file(page, label, name, data):
    page.get_by_label(label).set_input_files(
        {"name": name, "mimeType": "text/plain", "buffer": data}
    )


def test_every_route_has_a_permission():
    routes = {
        (method, route.path)
        for route in list_routes()
        for method in route.methods - {"HEAD"}
        if not route.path.startswith(
            CROSS_SITE_PREFIX
        )  # Signed by the LMS, with tests of their own.
    }
    assert routes == PERMISSIONS.keys()


@pytest.mark.parametrize("role", sorted(ANYONE))
def test_route_admits_its_roles_only(server, role):
    keys = {"student": "cy", "ta": "tess", "instructor": "ines", "printed link": None}
    client = Client(server.port) if role == "anonymous" else server.sign_in(keys[role])
    for (method, path), roles in PERMISSIONS.items():
        # No body is valid, so that an admitted request changes nothing.
        reply = client.request(method, fill_path(path), None if method == "GET" else b"\xff")
        assert (reply.status != 403) == (role in roles), (method, path, reply.status)
        assert reply.status < 500, (method, path)
        if role not in STAFF:
            assert "own words" not in reply.text


def test_ta_cannot_reach_staff_links_or_course_settings(server, undo_changes):
    ta, instructor, links = server.sign_in("tess"), server.sign_in("ines"), server.links
    assert ta.post_form("new-link", student="ines").status == 403
    assert ta.post_form("assign", work="tess", student="ines").status == 403
    change = instructor.post_form("zone", zone="UTC").json["change"]
    assert ta.post_form("undo", change=change).status == 403
    undo = instructor.post_form("undo", change=change).json["change"]
    assert ta.post_form("undo", change=undo).status == 403
    assert server.links == links


def test_staff_attempt_gets_a_verdict_but_no_mark(server):
    assert server.sign_in("tess").evaluate_source(make_toy_file())["score"] == 20
    with Store(server.output_directory) as store:
        assert "tess" not in {result.student for result in store.iterate_results()}


def test_session_ends_at_sign_out(server):
    with Store(server.output_directory) as store:
        cy = store.students.find_by_key("cy")
        token = store.credentials.create_session(cy, "student", timedelta(hours=1))
        without_role = store.credentials.create_session(cy, "instructor", timedelta(hours=1))
        expired = store.credentials.create_session(cy, "student", timedelta(hours=-1))
    client = Client(server.port)
    for each, status in ((without_role, 403), (expired, 403), (token, 200)):
        client.cookie = f"tensorgrader-{server.port}={each}"
        assert client.get("/").status == status
    client.request("POST", "/leave")
    assert client.get("/").status == 403


def test_closed_level_serves_no_lesson_or_stub(server, undo_changes):
    instructor, student = server.sign_in("ines"), server.sign_in("cy")
    instructor.post_form("zone", zone="Asia/Shanghai")
    fields = {"exercise": "toy", "hidden_results": "immediately", "marks": "immediately"}
    assert instructor.post_form("schedule", opens="2999-01-01T08:00", **fields).status == 200
    for method, path in PERMISSIONS:
        if "levels/{level}" in path:
            assert student.request(method, fill_path(path)).status == 403
    home = student.get("/").text
    assert ("2999-01-01 08:00:00 CST" in home, "softplus" in home) == (True, False)
    assert instructor.get("/levels/toy").status == 200
    instructor.post_form("schedule", opens="", **fields)
    assert student.get("/levels/toy").status == 200


def test_withheld_results_appear_nowhere_until_released(server, undo_changes):
    student, directory = server.sign_in("waiter"), server.output_directory
    attempt = student.evaluate_source(make_toy_file())
    with Store(directory) as store:  # As if a hidden case had failed.
        fingerprint = store.database.fetch_value(
            "SELECT fingerprint FROM attempts WHERE id = ?", attempt["id"]
        )
        verdict = store.verdicts.get_verdict(fingerprint)
        verdict.tasks[0] = structs.replace(
            verdict.tasks[0],
            status="wrong",
            score=0,
            hint=Text("A hidden case fails."),
            public_status="passed",
            public_score=10,
        )
        store.verdicts.save_verdict("hidden failure", verdict)
        store.attempts.finish_attempt(attempt["id"], "hidden failure")
    comment = "--task", "total", "--comment", "Early remark"
    assert call_grader("override", directory, "waiter", "3.25", *comment) == 0
    paths = ["/", "/levels/toy", "/levels/toy/feedback", "/api/levels/toy/history/0"]
    paths.append(f"/api/levels/toy/attempts/{attempt['id']}")

    def find_details():
        text = "".join(student.get(path).text for path in paths)
        return [detail in text for detail in ("A hidden case fails", "13.25", "Early remark")]

    assert find_details() == [True, True, True]
    assert call_grader("term", directory, "--marks", "withheld") == 0
    assert find_details() == [True, False, False]
    assert call_grader("term", directory, "--marks", "default", "--hidden-results", "withheld") == 0
    assert find_details() == [False, False, False]
    assert student.get(paths[-1]).json["score"] == 20
    past = "--hidden-results", "2020-01-01", "--zone", "UTC"
    assert call_grader("term", directory, "--exercise", "toy", *past) == 0
    assert find_details() == [True, True, True]


def test_mark_is_refused_if_source_changed_since_page_load(server):
    fields = {"student": "ada", "exercise": "toy", "task": "total", "score": 5}
    assert server.sign_in("tess").post_form("override", source_digest="old", **fields).status == 409


def test_ta_marks_queue_by_keyboard(page, server, undo_changes):
    page.goto(server.links["tess"])
    page.get_by_role("link", name="Marking").click()
    page.get_by_role("link", name="Mark", exact=True).click()
    expect(page.get_by_role("heading", level=1)).to_have_text("total · Ada Byron")
    keyboard, score = page.keyboard, page.get_by_label("Score, out of 20")
    expect(score).to_be_focused()
    page.wait_for_load_state()
    keyboard.type("17.5")
    line = page.locator(".source > :not(.outside) [data-line]").last.inner_text()
    keyboard.press("Alt+l")
    for text, key in ((line, "Tab"), (MARKUP, "Enter")):
        keyboard.type(text)
        keyboard.press(key)
    expect(page.locator(".line-comment")).to_contain_text(MARKUP)
    expect(score).to_have_value("17.5")
    expect(score).to_be_focused()
    keyboard.press("Tab")
    keyboard.type("Clear and short.")
    keyboard.press("Control+Enter")

    expect(page.get_by_role("heading", level=1)).to_have_text(f"total · {MARKUP}")
    expect(page.locator("#messages")).to_contain_text("ada, toy: 20 → 37.5")
    page.wait_for_load_state()
    keyboard.press("Alt+1")
    expect(score).to_have_value("17.5")
    keyboard.press("Enter")
    expect(page.locator("#messages")).to_contain_text("bo, toy: 10 → 27.5")

    page.get_by_role("link", name="Log").click()
    expect(page.locator(".log li").first).to_contain_text("Tess Tutor (tess)")
    page.locator(".log li").first.get_by_role("button", name="Undo").click()
    expect(page.locator("#messages")).to_contain_text("bo, toy: 27.5 → 10")

    page.goto(server.links["ada"])
    page.locator(".levels a").click()
    page.get_by_role("link", name="Feedback from staff").click()
    for text in ("37.5", "Clear and short.", f"Comment on line {line}", MARKUP):
        expect(page.locator("main")).to_contain_text(text)


def test_instructor_uploads_assigns_extends_and_exports(page, server, undo_changes):
    page.goto(server.links["ines"])
    page.get_by_role("link", name="Term").click()
    page.get_by_role("textbox", name="Deadline").fill("2020-01-01T23:59")
    page.get_by_label("Penalty a day").fill("10")
    page.get_by_role("button", name="Save the deadline").click()
    expect(page.get_by_role("alert")).to_contain_text("time zone")
    page.get_by_label("time zone").fill("Asia/Shanghai")
    page.get_by_role("button", name="Set the zone").click()
    expect(page.locator("#messages")).to_contain_text("Asia/Shanghai")
    page.get_by_role("textbox", name="Deadline").fill("2020-01-01T23:59")
    page.get_by_label("Penalty a day").fill("10")
    page.get_by_role("button", name="Save the deadline").click()
    expect(page.locator("#messages")).to_contain_text("toy is due 2020-01-01 23:59:59 +08:00")

    page.get_by_role("link", name="Upload").click()
    upload_file(page, "The download", "broken.zip", b"not a zip")
    page.get_by_role("button", name="Grade", exact=True).click()
    expect(page.get_by_role("alert")).to_contain_text("roken.zip")
    expect(page.get_by_role("alert")).not_to_contain_text(".draft-")
    files = {"liwei_4107_1_toy.py": SQUARES, "tatelee_LATE_4108_2_toy.py": make_toy_file() + "#"}
    upload_file(page, "The download", "submissions.zip", to_zip_bytes(files))
    page.get_by_role("button", name="Grade", exact=True).click()
    page.get_by_label("Its author").select_option(label="Li Wei (wli2)")
    expect(page.locator("#jobs")).to_contain_text("Graded 2 new or changed file(s)")
    page.get_by_role("button", name="Assign").click()
    expect(page.locator("#unassigned")).to_contain_text("All work is assigned.")

    page.get_by_role("link", name="Gradebook").click()
    page.get_by_label("Find a student").fill("tate")
    expect(page.locator("#gradebook tbody tr:visible")).to_have_text([re.compile(r"late\s+18")])
    page.get_by_role("link", name="Lee Tate").click()
    page.get_by_text("Extension and lateness").click()
    page.get_by_label("Extra days").fill("2")
    page.get_by_role("button", name="Extend").click()
    expect(page.locator("#messages")).to_contain_text("late, toy: 18 → 20")
    page.get_by_text("Set a score").click()
    page.get_by_role("combobox", name="Task").select_option("total")
    page.get_by_label("Score", exact=True).fill("15")
    page.get_by_role("button", name="Set the score").click()
    expect(page.locator(".total")).to_have_text("35 / 40")
    old_link = server.links["late"]
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Replace the link").click()
    expect(page.locator("#messages")).to_contain_text("/join/")
    assert old_link != server.links["late"] in page.locator("#messages").inner_text()

    page.get_by_role("link", name="Export").click()
    page.get_by_label("Format").select_option("csv")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download", exact=True).click()
    rows = {row[0]: row for row in read_rows(download.value.path(), "utf-8-sig")}
    assert "35" in rows["late"]
    assert not {"0", "10"} & {*rows["wli1"], *rows["wli2"]}  # No work, and an unmarked task.


def test_staff_pages_have_navigation_and_fit_a_phone_in_chinese(page, server):
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(server.links["ines"])
    page.get_by_role("link", name="中文").click()
    for path in (*STAFF_PAGES, "/class/term"):
        page.goto(server.url + fill_path(path))
        page.evaluate("document.querySelectorAll('details').forEach((each) => (each.open = true))")
        for role, name in (("link", "成绩册"), ("link", "English"), ("button", "退出")):
            expect(page.get_by_role(role, name=name, exact=True)).to_be_visible()
        assert not has_horizontal_overflow(page), path
