"""Lessons: Markdown with `$...$` formulas, as HTML that needs no script and no network."""

import html
import re
from functools import cache
from typing import Any
from xml.etree.ElementTree import tostring

from latex2mathml.converter import convert_to_element
from markdown_it import MarkdownIt
from markupsafe import Markup
from mdit_py_plugins.anchors import anchors_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin

from grader.classroom.reports.listing import highlight_source
from grader.classroom.reports.templating import create_environment
from grader.core.errors import UsageError
from grader.text import Language, Text


def render_lesson(markdown: str) -> str:
    """An HTML fragment, which `lesson.css` styles inside an element of class `lesson`."""
    return str(_create_parser().render(markdown.removeprefix("\ufeff")))


def render_lesson_page(markdown: str, language: Language) -> str:
    """A self-contained page, named after the lesson's top heading."""
    fragment = render_lesson(markdown)
    heading = re.search(r"<h1.*?</h1>", fragment, re.DOTALL)
    title = Markup(heading[0]).striptags() if heading else Text("Lesson", "课程讲义")
    template = create_environment(language).get_template("lesson.html")
    return template.render(title=title, lesson=Markup(fragment))


@cache
def _create_parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False, "highlight": _highlight_code}).enable("table")
    parser.use(anchors_plugin, max_level=3)
    parser.use(dollarmath_plugin, allow_digits=False, double_inline=True, renderer=_render_formula)
    parser.add_render_rule("table_open", lambda *_: '<div class="scroll"><table>\n')
    parser.add_render_rule("table_close", lambda *_: "</table></div>\n")
    return parser


def _highlight_code(source: str, syntax: str, _attributes: str) -> str:
    """Highlighted Python. For other languages, "" makes markdown-it escape `source`."""
    return "\n".join(highlight_source(source)) if syntax in ("python", "py") else ""


def _render_formula(latex: str, options: dict[str, Any]) -> str:
    try:
        math = convert_to_element(latex, display="block" if options["display_mode"] else "inline")
    except Exception as error:  # latex2mathml's errors have no common base.
        raise UsageError(
            f"cannot read the lesson's formula ${latex}$ ({type(error).__name__})."
        ) from error
    # The tree's text holds entities. The library's own writer keeps them by unescaping all
    # of its output, which would turn `\text{a<b}` into a tag.
    for element in math.iter():
        element.text = element.text and html.unescape(element.text)
    return tostring(math, encoding="unicode")
