"""The similarity pages, on a store whose verdicts come from the answers' labels."""

import shutil

import pytest

from grader.classroom.store import Store
from grader.core.paths import BUNDLED
from tests.support.answers import LABELLED
from tests.support.browser import PHONE, chromium, has_horizontal_overflow, page  # noqa: F401
from tests.support.similarity import create_loss_result
from tests.support.store_factories import record_results
from tests.support.web_server import Client, Server

ROSTER = "Username,Name,Role\nada,Ada Byron,student\nmax,<i>Max</i>,student\nsam,Sam,ta\n"
LIST_PATH = "/class/similarity/yolov3_loss"
PAIR_PATH = f"{LIST_PATH}/ada/max"
WRONG = next(answer for answer in LABELLED if answer["id"] == "wh-mf-twice")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    directory = tmp_path_factory.mktemp("similarity")
    copy = WRONG | {"body": WRONG["body"] + "  # <img src=x>"}
    with Store(directory / "out") as store:
        record_results(
            store,
            create_loss_result("ada", WRONG),
            create_loss_result("max", copy),
            *(create_loss_result(answer["id"], answer) for answer in LABELLED[:8]),
        )
    for part in ("reference", "exercises/yolov3_loss"):
        shutil.copytree(BUNDLED / part, directory / "course" / part)
    with Server(directory, roster=ROSTER, course=directory / "course") as server:
        yield server


@pytest.mark.parametrize("path", ["/class/similarity", LIST_PATH, PAIR_PATH])
def test_only_staff_get_the_pages(server, path):
    clients = Client(server.port), server.sign_in("ada"), server.sign_in("sam"), server.sign_in()
    assert [client.get(path).status for client in clients] == [403, 403, 200, 200]


@pytest.mark.parametrize("students", ["ada/ada", "ada/sam", "nobody/ada"])
def test_a_pair_needs_two_students_with_work(server, students):
    assert server.sign_in().get(f"{LIST_PATH}/{students}").status == 404


def test_a_pair_opens_with_its_shared_lines_marked(server, page):  # noqa: F811
    page.set_viewport_size(PHONE)
    page.goto(server.link)
    page.goto(server.url + LIST_PATH)
    assert page.locator("tbody tr").count() == 1
    page.get_by_role("link", name="Ada Byron / <i>Max</i>").click()
    marked = [text.strip() for text in page.locator("section mark").all_inner_texts()]
    assert marked == [WRONG["body"], WRONG["body"] + "  # <img src=x>"]
    assert not has_horizontal_overflow(page)
    page.get_by_role("link", name="中文").click()
    assert "高亮的行" in page.inner_text("main")
