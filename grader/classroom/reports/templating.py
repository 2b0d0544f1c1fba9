"""The jinja2 environment that every page shares."""

import re
from functools import cache, lru_cache
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from grader.classroom.reports import formatting, heatmap, listing, loss_curve
from grader.core.paths import TEMPLATES
from grader.core.verdict import CaseResult, Heatmap
from grader.text import Language, Text


@cache
def read_asset(name: str) -> Markup:
    """A style sheet or script, to be put inside a page."""
    return Markup((TEMPLATES / name).read_text(encoding="utf-8"))


def render_code_spans(text: str) -> Markup:
    """Escaped `text`, with each span between backticks as a `code` element."""
    html = escape(formatting.escape_control_characters(text))
    return Markup(re.sub(r"`([^`\n]+)`", r"<code>\1</code>", html))


@cache
def create_environment(language: Language) -> Environment:
    """Templates write literal text as `t(english, chinese)`, and a `Text` prints in `language`."""

    def format_value(value: Any) -> Any:
        if isinstance(value, Text):
            value = value.localize(language)
        if type(value) is str:  # Markup is a subclass, and is safe already.
            return formatting.escape_control_characters(value)
        return formatting.round_score(value) if isinstance(value, float) else value

    environment = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=True,
        auto_reload=False,
        finalize=format_value,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )

    # Students with the same answer have the same cases, the longest part of a page.
    @lru_cache(maxsize=128)
    def render_cases_table(*cases: CaseResult) -> Markup:
        return Markup(environment.get_template("cases.html").render(cases=cases))

    environment.tests["heatmap"] = lambda picture: isinstance(picture, Heatmap)
    environment.globals.update(
        language=language,
        t=lambda english, chinese: chinese if language == "zh" else english,
        read_asset=read_asset,
        render_code_spans=lambda text: render_code_spans(text.localize(language)),
        render_cases_table=render_cases_table,
        formatting=formatting,
        render_listings=listing.render_listings,
        draw_heatmap=heatmap.draw_heatmap,
        draw_loss_curve=loss_curve.draw_loss_curve,
    )
    return environment
