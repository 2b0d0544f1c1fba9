"""The lesson renderer."""

# ruff: noqa: F811
import pytest

from grader.classroom.reports import lesson
from grader.core.errors import UsageError
from grader.core.paths import BUNDLED
from grader.text import LANGUAGES
from tests.support.browser import PHONE, chromium, has_horizontal_overflow, page  # noqa: F401


def test_render_lesson_converts_formulas_to_mathml():
    fragment = lesson.render_lesson("Half is $\\frac{1}{2}$.\n\n$$\n\\sigma(z) < 1\n$$\n")
    assert fragment.count("<math") == 2
    for part in ("<mfrac>", 'display="block"', "<mi>σ</mi>", "<mo>&lt;</mo>"):
        assert part in fragment


def test_render_lesson_ignores_dollar_signs_in_prices_and_code():
    assert "<math" not in lesson.render_lesson("From $5 to $10.")
    assert "<math" not in lesson.render_lesson("`$x$`")


@pytest.mark.parametrize(
    "markdown", ["<script>x</script>", "$\\text{<script>}$", "```python\n<script>\n```"]
)
def test_render_lesson_escapes_html(markdown):
    assert "&lt;script&gt;" in lesson.render_lesson(markdown)


def test_render_lesson_names_an_invalid_formula():
    with pytest.raises(UsageError, match=r"\$x_1_2\$"):
        lesson.render_lesson("$x_1_2$")


def test_render_lesson_ignores_byte_order_mark_and_crlf():
    markdown = "# 标题\n\n$$\nx\n$$\n"
    assert lesson.render_lesson("\ufeff" + markdown.replace("\n", "\r\n")) == lesson.render_lesson(
        markdown
    )


def test_lesson_page_title_is_the_first_heading():
    assert "<title>A &amp; b</title>" in lesson.render_lesson_page("# A & `b`", "en")
    assert "<title>课程讲义</title>" in lesson.render_lesson_page("Text", "zh")


@pytest.mark.parametrize("language", LANGUAGES)
def test_loss_lesson_fits_a_phone_viewport(page, language):
    path = BUNDLED / f"exercises/yolov3_loss/lesson.{language}.md"
    page.set_viewport_size(PHONE)
    page.set_content(lesson.render_lesson_page(path.read_text(encoding="utf-8"), language))
    assert not has_horizontal_overflow(page)
    assert page.locator("script, [src]").count() == 0
    assert not set("$\\&") & set(page.inner_text("main"))
    assert "**" not in page.inner_text("main")
    numerator, denominator = (part.bounding_box() for part in page.locator("mfrac > *").all()[:2])
    assert numerator["y"] + numerator["height"] <= denominator["y"]
    targets = page.eval_on_selector_all(
        "a[href^='#']",
        "links => links.map(a => document.getElementById(decodeURI(a.hash.slice(1))).innerText)",
    )
    assert targets == page.locator("a[href^='#']").all_inner_texts() != []
