"""The student's and the class's pages, in real Chromium."""

# ruff: noqa: F811
import html
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from grader.classroom.reports import pages
from grader.classroom.reports.listing import highlight_source, render_listings
from grader.classroom.reports.loss_curve import HEIGHT, WIDTH, draw_loss_curve
from grader.core.results import Comment
from grader.text import LANGUAGES, Text
from tests.support.browser import PHONE, chromium, has_horizontal_overflow, page  # noqa: F401
from tests.support.result_factories import (
    make_class_results,
    make_injection_result,
    make_manual_result,
    make_missing_result,
    make_mixed_result,
    make_network_result,
    make_result,
    make_task,
)

CODE = st.lists(st.sampled_from(['"""', "'''", *"'\"\\\n#<&1 x", "if", "中"])).map("".join)


def get_column_texts(page, index):
    return page.locator(f".students tbody tr:visible > :nth-child({index})").all_inner_texts()


def get_scores(page):
    return [None if text == "–" else float(text) for text in get_column_texts(page, 2)]


@given(CODE)
def test_highlight_source_preserves_the_text_of_each_line(source):
    lines = highlight_source(source)
    assert all(line.count("<span") == line.count("</span>") for line in lines)
    assert [html.unescape(re.sub("<.*?>", "", line)) for line in lines] == source.split("\n")


def test_highlight_source_classifies_tokens():
    assert highlight_source('if iffy2: "#" # 1') == [
        '<span class="keyword">if</span> iffy2: <span class="string">"#"</span> '
        '<span class="comment"># 1</span>'
    ]


@pytest.mark.parametrize(
    ("span", "line", "expected"),
    [
        ((4, 6), 5, [[4, 5, 6]]),
        ((7, 8), 1, [[1, 2, 3], [7, 8]]),
        (None, 9, [[7, 8, 9]]),
        (None, 50, []),
        (None, None, []),
    ],
)
def test_listings_show_the_function_and_the_line(span, line, expected):
    listings = render_listings("x\n" * 9, span, line)
    assert [list(map(int, re.findall(r'data-line="(\d+)', item))) for item in listings] == expected


def test_task_block_omits_the_listing_on_request():
    sample = make_mixed_result()
    block = pages.render_task_block(sample, sample.verdict.tasks[0], "zh", code=False)
    assert "对你的结果没有影响" in block
    assert "K.square" not in block


def test_task_block_renders_backticks_in_a_hint_as_code():
    result = make_result(tasks=[make_task(status="wrong", hint=Text("`a<b` has one ` <i>\u202e"))])
    block = pages.render_task_block(result, result.verdict.tasks[0], "en")
    assert "<code>a&lt;b</code> has one ` &lt;i&gt;\\u202e" in block


def test_student_page_shows_score_adjustments_and_feedback(page):
    source = pages.render_student_page([make_mixed_result()], "en")
    assert "private note" not in source
    page.set_content(source)
    overview = page.inner_text(".overview")
    for fact in ("49.5 / 100", "wh_loss to 15. Nearly.", "1 day late, 10% off", "Extended", "CPU"):
        assert fact in overview
    wrong = page.locator("#yolov3_loss-xy_loss")
    assert wrong.locator("mark").get_attribute("data-line") == "10"
    assert "K.square" in wrong.locator("mark").inner_text()
    assert wrong.get_by_role("img", name="5 of 32 cells differ").is_visible()
    assert wrong.get_by_text("shape (2, 3)").is_visible()
    wrong.get_by_text("Public cases: 0 of 8 passed").click()
    assert wrong.get_by_text("a batch of 8").is_visible()
    assert "LeakyReLU 0.1" in page.inner_text(".first-difference")


def test_student_page_shows_a_problem_instead_of_tasks():
    source = pages.render_student_page([make_missing_result("wu")], "en")
    assert "No file was handed in." in source
    assert "xy_loss" not in source
    assert "<b>–</b>" in source


def test_pages_escape_student_text(page):
    text = "\"'></title></code></pre></script><img src=x onerror=oops()>{{7*7}}"
    for source in (
        pages.render_student_page([make_injection_result(text)], "en"),
        pages.render_class_page([make_injection_result(text)], "en"),
    ):
        page.set_content(source)
        assert page.locator("img, [onerror]").count() == 0
        assert text in page.inner_text("main")


@pytest.mark.parametrize("language", LANGUAGES)
def test_pages_fit_a_phone_and_fetch_nothing(page, language):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.set_viewport_size(PHONE)
    results = [make_mixed_result(), make_injection_result("x" * 300)]
    for source in (
        pages.render_student_page(results, language),
        pages.render_class_page(results, language),
    ):
        page.set_content(source)
        page.evaluate("document.querySelectorAll('details').forEach(item => item.open = true)")
        assert not has_horizontal_overflow(page)
    assert not requests


def test_class_table_sorts_filters_and_paginates(page, tmp_path):
    results = [*make_class_results(150), make_mixed_result("zhao")]
    (tmp_path / "index.html").write_text(pages.render_class_page(results, "en"), encoding="utf-8")
    page.goto((tmp_path / "index.html").as_uri())
    assert page.inner_text("output") == "Showing 100 of 151"
    scores = [None] * 6 + sorted(item.score for item in results if item.submission.source)
    page.get_by_role("button", name="Score").press("Enter")
    assert get_scores(page) == scores[:100]
    page.get_by_role("button", name="Score").click()
    page.get_by_role("button", name="Show more").click()
    assert get_scores(page) == scores[::-1]
    page.select_option("select", label="Did not pass wh_loss")
    failed = sum(item.verdict.tasks[1].status != "passed" for item in results)
    assert len(get_column_texts(page, 1)) == failed
    page.select_option("select", label="Late")
    assert get_column_texts(page, 1) == ["李伟 zhao"]
    page.select_option("select", label="Everyone")
    page.fill("input", "S00149")
    assert get_column_texts(page, 1) == ["s00149"]


def test_class_page_links_a_cause_to_student_pages(page, tmp_path):
    student = "李 #1%"
    (tmp_path / "students").mkdir()
    student_page = pages.render_student_page([make_mixed_result(student)], "en")
    (tmp_path / f"students/{student}.html").write_text(student_page, encoding="utf-8")
    class_page = pages.render_class_page(
        [make_result("an"), make_missing_result("bo"), make_mixed_result(student)], "en"
    )
    (tmp_path / "index.html").write_text(class_page, encoding="utf-8")
    page.goto((tmp_path / "index.html").as_uri())
    assert "No file was handed in.\n\nbo" in page.inner_text(".problems")
    assert "50% 1/2" in page.locator(".rates li").first.inner_text()
    page.locator(".group", has_text="Box scale left out").get_by_role("link").click()
    assert page.inner_text(".total") == "49.5 / 100"


@given(st.lists(st.none() | st.floats(-1e30, 1e30), min_size=1, max_size=20))
def test_loss_curve_has_one_marker_inside_the_plot_for_each_step(losses):
    svg = draw_loss_curve(losses, "loss", "step")
    points = re.findall(r'<circle cx="(.*?)" cy="(.*?)"', svg)
    assert (len(points), svg.count("×")) == (len(losses) - losses.count(None), losses.count(None))
    assert all(0 <= float(x) <= WIDTH and 0 <= float(y) <= HEIGHT for x, y in points)


def test_student_and_class_pages_plot_the_build_check(page):
    results = [make_network_result("an"), make_network_result("bo")]
    refused = make_network_result("cy", build_check=None, note=Text("Too large."))
    for source in (
        pages.render_student_page(results[:1], "en"),
        pages.render_class_page([*results, refused], "en"),
    ):
        page.set_content(source)
        block = page.locator(".build-check")
        for expected in ("NVIDIA H100", "62,001,757", "70 images/s", "9.1 GiB"):
            assert expected in block.inner_text()
        plot = block.get_by_role("img", name="loss 8,080 → 493.2 in 5 steps")
        y_coordinates = [point.bounding_box()["y"] for point in plot.locator("circle").all()]
        assert len(y_coordinates) == 4 and y_coordinates == sorted(set(y_coordinates))
    groups = page.locator(".build-checks .group")
    assert groups.first.get_by_role("link").all_inner_texts() == ["an", "bo"]
    assert "1 × Too large." in groups.last.inner_text()


def test_class_page_distinguishes_namesakes_and_lists_unassigned_work(page):
    fields = {"name": "Li Wei", "problem": Text("It is a PDF."), "source": None}
    results = [
        make_result("Li Wei", submission={"candidates": ("s01", "s02")}),
        *(
            make_result(key, submission=fields, name_qualifier=key, possible_work=("Li Wei",))
            for key in ("s01", "s02")
        ),
    ]
    page.set_content(pages.render_class_page(results, "en"))
    assert page.locator(".problems a").all_inner_texts() == ["Li Wei (s01)", "Li Wei (s02)"]
    assert page.locator(".unassigned td").all_inner_texts() == ["Li Wei", "s01, s02"]
    assert page.get_by_text("may be the author of Li Wei").count() == 2
    page.set_content(pages.render_student_page(results[1:2], "en"))
    assert page.inner_text("h1") == "Li Wei (s01)" and "s02" not in page.content()


def test_pages_show_an_unmarked_manual_task_as_pending(page):
    results = [make_manual_result("an"), make_manual_result("bo", mark=12)]
    page.set_content(pages.render_class_page(results, "en"))
    assert get_column_texts(page, 4) == ["pending", "marked 12"]
    page.select_option("select", label="To be marked: wh_loss")
    assert get_column_texts(page, 1) == ["an"]
    page.set_content(pages.render_student_page(results[:1], "en"))
    assert page.inner_text(".task.pending .points") == "– / 20"
    assert "Not final: 20 more points to be marked" in page.inner_text(".overview")
    page.set_content(pages.render_student_page(results[1:], "en"))
    assert page.inner_text(".task.marked .points") == "12 / 20"


def test_student_page_shows_each_comment_in_its_task(page):
    comments = [
        Comment(text="Well organised."),
        Comment(text="Why 0.5?", line=23, code="    x * 0.5"),
        Comment(text="Simplify.", task="loss_sum", code="old = 1"),
        Comment(text="On a removed task.", task="removed"),
    ]
    page.set_content(pages.render_student_page([make_result(comments=comments)], "en"))
    texts = {
        selector: page.locator(f"{selector} .staff-comment").all_inner_texts()
        for selector in (".overview", "#yolov3_loss-wh_loss", "#yolov3_loss-loss_sum")
    }
    assert list(texts.values()) == [
        ["Comment: Well organised.", "Comment: On a removed task."],
        ["Comment on line 23\nx * 0.5\nWhy 0.5?"],
        ["Comment on a line of an earlier version\nold = 1\nSimplify."],
    ]


def test_class_page_lists_weighted_course_totals(page):
    weights = {"darknet53": 1, "yolov3_loss": 3}
    results = [
        *(make_network_result("an"), make_manual_result("an", mark=0)),
        make_manual_result("bo"),
        *(make_network_result("cy"), make_missing_result("cy")),
        make_result("unassigned", submission={"candidates": ("an", "bo")}),
    ]
    page.set_content(pages.render_class_page(results, "en", weights=weights))
    table = page.locator(".course-totals")
    assert "darknet53 (25%)" in table.locator("thead").inner_text()
    table.get_by_role("button", name="Total").click()
    rows = [row.locator("> *").all_inner_texts() for row in table.locator("tbody tr").all()]
    assert rows == [
        ["bo", "not final", "–", "20/40"],
        ["cy", "25", "20/20", "–"],
        ["an", "62.5", "20/20", "20/40"],
    ]
    assert "62.5%" in pages.render_student_page(results[:2], "en", weights)
    assert "Course total" not in pages.render_student_page(results[:1], "en", weights)
