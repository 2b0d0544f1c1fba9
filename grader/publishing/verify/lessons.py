"""Checks an exercise's lessons."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from markdown_it import MarkdownIt

from grader.course.exercise import Exercise
from grader.course.lessons import get_lesson_path, load_lessons
from grader.publishing.verify.results import CheckResult


class Heading(NamedTuple):
    level: int
    text: str  # As it is rendered.
    markdown: str


def list_headings(markdown: str) -> list[Heading]:
    return [
        Heading(
            int(opening.tag[1]),
            "".join(part.content for part in inline.children or () if part.type != "html_inline"),
            inline.content,
        )
        for opening, inline in pairwise(MarkdownIt().parse(markdown))
        if opening.type == "heading_open"
    ]


def check_sections(exercise: Exercise) -> CheckResult:
    sections = {f"the section of {task.name}": task.section for task in exercise.tasks}
    sections["gradient_section"] = exercise.settings.gradient_section
    errors = []
    for language, markdown in (load_lessons(exercise) or {"en": ""}).items():
        headings = {text for h in list_headings(markdown) for text in (h.text, h.markdown)}
        errors += [
            f"{owner}, “{section.localize(language)}”, is no heading of "
            f"{get_lesson_path(exercise, language).name}"
            for owner, section in sections.items()
            if section and section.localize(language) not in headings
        ]
    return CheckResult("hints point to headings that the lessons have", errors)


def find_unfinished_lessons(exercise: Exercise) -> Iterator[CheckResult]:
    """The placeholders that `grader new` left for the author."""
    locations = [
        f"{get_lesson_path(exercise, language).name}:{number}"
        for language, markdown in load_lessons(exercise).items()
        for number, line in enumerate(markdown.splitlines(), 1)
        if line.startswith("TODO")
    ]
    if locations:
        yield CheckResult("the lessons still say TODO:", [], [", ".join(locations)])
