"""Python source as highlighted, numbered lines of HTML."""

import keyword
import re
from html import escape

from markupsafe import Markup

from grader.classroom.reports.formatting import escape_control_characters

CONTEXT_LINES = 2

# Pygments takes many times as long, which would dominate the time to render a page.
# An unclosed string runs to the end of its line or file, so invalid code is highlighted too.
_TOKEN_PATTERN = re.compile(
    rf"""(?P<comment>\#.*)
    |(?P<string>(?P<triple>"{{3}}|'{{3}})(?s:[^\\"']++|\\.?|["'])*?(?:(?P=triple)|\Z)
        |"(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?)
    |\b(?:(?P<number>\d[\w.]*+)|(?P<keyword>(?:{"|".join(keyword.kwlist)})\b))""",
    re.VERBOSE,
)


def highlight_source(source: str) -> list[str]:
    """One piece of HTML for each line."""
    # Element content needs no escaped quotes, and no entity contains a token.
    html = escape(escape_control_characters(source), quote=False)
    return _TOKEN_PATTERN.sub(_wrap_token, html).split("\n")


def _wrap_token(token: re.Match[str]) -> str:
    start_tag = f'<span class="{token.lastgroup}">'
    return start_tag + token[0].replace("\n", f"</span>\n{start_tag}") + "</span>"


def render_listings(source: str, span: tuple[int, int] | None, line: int | None) -> list[Markup]:
    """The function at `span`, and the context of `line` if that is outside `span`."""
    lines = source.removesuffix("\n").split("\n")
    ranges = [span] if span else []
    if line and not (span and span[0] <= line <= span[1]):
        ranges.insert(0, (line - CONTEXT_LINES, line + CONTEXT_LINES))
    listings = []
    for first, last in ranges:
        first = max(first, 1)
        # A function starts outside any string. Other excerpts may not, so read from the top.
        start = first - 1 if (first, last) == span else 0
        highlighted = highlight_source("\n".join(lines[start:last]))[first - 1 - start :]
        if first <= len(lines):
            listings.append(_number_lines(highlighted, first, line))
    return listings


def _number_lines(lines: list[str], first: int, marked_line: int | None) -> Markup:
    rows = []
    for number, html in enumerate(lines, first):
        tag = "mark" if number == marked_line else "span"
        rows.append(f'<{tag} data-line="{number}">{html}\n</{tag}>')
    return Markup("".join(rows))
