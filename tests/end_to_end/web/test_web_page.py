"""The page as students and instructors use it, in Chromium."""

import re
import shutil
import textwrap

import pytest
from playwright.sync_api import expect

from grader.core.paths import BUNDLED
from tests.support.answers import PLAIN, TOY, TOY_COURSE, make_loss_file, make_toy_file
from tests.support.browser import PHONE, chromium, has_horizontal_overflow, page  # noqa: F401
from tests.support.web_server import ROSTER, Client, Server

# ruff: noqa: F811

OTHER_STUDENTS = (
    "typist",
    "keeper",
    "uploader",
    "offline",
    "phone",
    "crasher",
    "tabs",
    "leaver",
    "conflict",
)
STUB = (TOY_COURSE / "exercises/toy/stub.py").read_text(encoding="utf-8")
ACE = "ace.edit('editor')"
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    roster = ROSTER + "".join(f"{name},,\n" for name in OTHER_STUDENTS)
    with Server(tmp_path_factory.mktemp("class"), roster=roster) as server:
        yield server


def open_level(page, link):
    page.goto(link)
    page.locator(".levels a").first.click()
    page.wait_for_load_state()


def read_editor(page):
    return page.evaluate(f"{ACE}.getValue()")


def paste_source(page, source):
    page.evaluate(f"{ACE}.focus()")
    page.keyboard.press("Control+a")
    page.keyboard.insert_text(source)


def evaluate_editor(page, headline):
    page.keyboard.press("Control+Enter")
    expect(page.locator(".headline")).to_contain_text(headline)


def test_practice_goes_from_blank_to_hint_to_pass(page, tmp_path):
    course = tmp_path / "course"
    for directory in ("reference", "exercises/yolov3_loss"):
        shutil.copytree(BUNDLED / directory, course / directory)
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    with Server(tmp_path, course=course) as practice:
        assert practice.link == f"{practice.url}/"
        assert Client(practice.port).get("/class").status == 403
        open_level(page, practice.link)
        expect(page.locator(".lesson math").first).to_be_attached()
        expect(page.locator(".blank-marker").first).to_be_visible()

        squared = (
            "object_mask * box_loss_scale * K.square(raw_true_xy - K.sigmoid(raw_pred[..., :2]))"
        )
        paste_source(page, make_loss_file(xy_loss=f"xy_loss = {squared}"))
        page.get_by_role("button", name="Evaluate").click()
        expect(page.locator(".task.wrong .hint")).to_contain_text("squared error", timeout=200_000)
        page.get_by_role("button", name="Open the lesson here").click()
        expect(page.get_by_role("heading", name="Centre loss")).to_be_in_viewport()

        page.get_by_role("button", name=re.compile(r"^Line \d+$")).click()
        page.keyboard.press("Control+Shift+L")  # Selects the line.
        page.keyboard.insert_text(textwrap.indent(PLAIN["xy_loss"].rstrip() + "\n", "    "))
        evaluate_editor(page, "Every task passed.")
        page.get_by_role("link", name="all levels").click()
        expect(page.locator(".overall")).to_contain_text("1 of 1 finished")
    assert all(url.startswith((practice.url, "data:")) for url in requests)


def test_keyboard_alone_fills_blanks(page, server):
    open_level(page, server.links["typist"])
    keyboard = page.keyboard
    keyboard.press("Tab")
    keyboard.press("Enter")  # Skip to the editor, where the cursor is in the first blank.
    keyboard.type("if True:\nresult = x * x")
    assert "\n    if True:\n        result = x * x\n" in read_editor(page)
    evaluate_editor(page, "0 of 3")
    expect(page.locator(".task.wrong .hint")).to_contain_text("You square x.")
    for _ in "* x":
        keyboard.press("Backspace")
    keyboard.type("+ x")
    for task in ("softplus", "total"):
        for _ in range(8):
            keyboard.press("ArrowDown")
        keyboard.type(TOY[task])
    evaluate_editor(page, "Every task passed.")
    expect(page.locator("#standing")).to_contain_text("40 / 40")

    keyboard.press("Escape")
    for _ in range(3):
        keyboard.press("Tab")
    expect(page.get_by_role("button", name="History")).to_be_focused()


def test_failing_line_is_marked_and_output_stays_text(page, server):
    open_level(page, server.links["crasher"])
    markup = "</script><img src=x onerror=throw(1)>"
    paste_source(page, make_toy_file(softplus=f"print({markup!r})\nresult = 1 / 0"))
    evaluate_editor(page, "2 of 3")
    page.reload()
    expect(page.locator(".printed")).to_contain_text(markup)
    expect(page.locator(".failing-line")).to_be_visible()
    line = read_editor(page).split("\n").index("    result = 1 / 0") + 1
    assert [a["row"] + 1 for a in page.evaluate(f"{ACE}.session.getAnnotations()")] == [line]
    page.get_by_role("button", name=f"Line {line}").click()
    assert page.evaluate(f"{ACE}.getCursorPosition().row") == line - 1


def test_restore_and_reset_lose_no_code(page, server):
    open_level(page, server.links["keeper"])
    right, wrong = make_toy_file(), make_toy_file(double="result = x")
    for source, outcome in ((right, "Every task"), (wrong, "2 of 3")):
        paste_source(page, source)
        evaluate_editor(page, outcome)
    page.get_by_role("button", name="History").click()
    expect(page.locator(".attempts li")).to_have_text(
        [re.compile("30 / 40"), re.compile("40 / 40.*counts", re.S)]
    )
    page.get_by_role("button", name="Restore").last.click()
    expect(page.locator(".headline")).to_contain_text("Every task")
    assert read_editor(page) == right

    expect(page.locator("#outdated")).to_be_hidden()
    paste_source(page, "# never evaluated")
    expect(page.locator("#outdated")).to_be_visible()
    page.get_by_role("button", name="Reset").click()
    page.get_by_role("button", name="Keep it").click()
    assert read_editor(page) == "# never evaluated"
    page.get_by_role("button", name="Reset").click()
    page.get_by_role("button", name="Replace").click()
    expect(page.locator(".blank-marker").first).to_be_visible()
    assert read_editor(page) == STUB
    page.evaluate(f"{ACE}.focus()")
    page.keyboard.press("Control+z")
    assert read_editor(page) == "# never evaluated"


def test_upload_and_download_keep_source(page, server):
    open_level(page, server.links["uploader"])
    source = "# 我的答案\n" + make_toy_file()

    def upload_file(name, data):
        with page.expect_file_chooser() as chooser:
            page.get_by_role("button", name="Upload").click()
        chooser.value.set_files({"name": name, "mimeType": "text/plain", "buffer": data})

    upload_file("答案.zip", b"not a zip")
    expect(page.locator("#notice")).to_contain_text("答案.zip")
    assert read_editor(page) == STUB
    upload_file("答案.py", source.encode("gbk"))
    expect(page.locator("#editor")).to_contain_text("我的答案")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    assert download.value.suggested_filename == "toy.py"
    assert download.value.path().read_text(encoding="utf-8") == source


def test_draft_survives_reload_and_lost_connection(page, server):
    open_level(page, server.links["offline"])
    page.on("dialog", lambda dialog: dialog.accept())
    paste_source(page, "# just typed")
    page.reload()
    assert read_editor(page) == "# just typed"

    page.context.set_offline(True)
    paste_source(page, "# on the train")
    expect(page.locator("#saved")).to_have_text("Not saved")
    page.keyboard.press("Control+Enter")
    expect(page.locator("#notice")).to_have_text("The server cannot be reached.")
    page.context.set_offline(False)
    expect(page.locator("#saved")).to_have_text("Saved")
    assert server.sign_in("offline").get("/api/levels/toy/draft").json["source"] == "# on the train"


def test_open_tab_loads_newer_draft_and_refuses_other_user(page, server):
    open_level(page, server.links["tabs"])
    server.sign_in("tabs").save_draft("# from home")
    page.evaluate("dispatchEvent(new Event('focus'))")
    expect(page.locator("#editor")).to_contain_text("# from home")

    other_tab = page.context.new_page()
    other_tab.goto(server.links["leaver"])
    paste_source(page, "# not the newcomer's")
    expect(page.locator("#notice")).to_contain_text("Someone else has signed in")
    assert server.sign_in("leaver").get("/api/levels/toy/draft").json["source"] == STUB
    other_tab.get_by_role("button", name="Sign out").click()
    expect(other_tab.get_by_role("heading")).to_contain_text("Open your personal link")


@pytest.mark.parametrize(
    ("button", "expected"), [("Keep this tab's version", "# stale"), ("Use the other", "# newer")]
)
def test_stale_tab_keeps_both_drafts_until_student_chooses(page, server, button, expected):
    elsewhere = server.sign_in("conflict")
    elsewhere.save_draft("# base")
    open_level(page, server.links["conflict"])
    elsewhere.save_draft("# newer")
    paste_source(page, "# stale")
    expect(page.locator("#conflict mark")).to_have_text(["# stale", "# newer"])
    page.get_by_role("button", name="Decide later").click()
    draft = elsewhere.get("/api/levels/toy/draft").json
    assert [draft["source"], draft["conflicts"][0]["source"]] == ["# stale", "# newer"]

    page.reload()
    page.get_by_role("button", name=button).click()
    expect(page.locator("#choose-version")).to_be_hidden()
    draft = elsewhere.get("/api/levels/toy/draft").json
    assert (read_editor(page), draft["source"], draft["conflicts"]) == (expected, expected, [])


def test_chinese_page_fits_phone(page, server):
    page.set_viewport_size(PHONE)
    page.goto(server.links["phone"])
    page.get_by_role("link", name="中文").click()
    expect(page.get_by_role("heading")).to_have_text("关卡")
    assert not has_horizontal_overflow(page)
    page.get_by_role("link", name="玩具").click()
    page.wait_for_load_state()
    expect(page.locator("#editor")).to_be_hidden()
    page.get_by_role("button", name="代码", exact=True).click()
    paste_source(page, make_toy_file(double="result = x * x"))
    page.get_by_role("button", name="评测", exact=True).click()
    expect(page.locator(".task.wrong .hint")).to_contain_text("你对 x 求了平方。")
    expect(page.locator(".task.wrong .hint")).to_be_in_viewport()
    assert not has_horizontal_overflow(page)


def test_live_page_lists_blocked_student(page, server):
    page.goto(server.link)
    page.get_by_text("Not started").click()
    expect(page.locator("#absent")).to_contain_text("<i>Max</i>")
    student = server.sign_in("max")
    for n in range(5):
        student.evaluate_source(make_toy_file(double=f"result = x * x  # {n}"))
    row = page.locator(".blocked tbody tr").filter(has_text="Max")
    expect(row).to_have_text(re.compile(r"<i>Max</i>\s*Toy\s*double wrong\s*Squares\s*4"))
    expect(page.locator(".mistakes")).to_contain_text("Squares")
    expect(page.locator("#absent").get_by_text("李伟")).to_be_visible()

    row.get_by_role("link").click()
    expect(page.locator("#toy-double .listing")).to_contain_text("x * x  # 4")
    page.go_back()
    page.get_by_role("link", name="Report").click()
    page.get_by_label("Find a student").fill("max")
    expect(page.locator(".students tbody tr")).to_have_count(1)
