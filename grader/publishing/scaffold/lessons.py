"""Turns a notebook's prose into a lesson, and finds each task's heading in it."""

from __future__ import annotations

import re
from typing import NamedTuple

from grader.publishing.scaffold.assignment import Assignment
from grader.publishing.scaffold.tasks import NewTask
from grader.publishing.verify.lessons import list_headings
from grader.text import Language


class Lesson(NamedTuple):
    language: Language
    title: str
    markdown: str


def build_lesson(assignment: Assignment, tasks: list[NewTask]) -> Lesson | None:
    """None if the source has no prose. Sets the `section` of `tasks`."""
    prose = {n: text for n, text in assignment.prose.items() if n not in assignment.example_cells}
    text = "\n\n".join(prose.values())
    if not text:
        return None
    is_chinese = len(re.findall(r"[\u4e00-\u9fff]", text)) > len(re.findall("[A-Za-z]+", text))
    headings = [(n, heading) for n in sorted(prose) for heading in list_headings(prose[n])]
    title = next((heading.text for _, heading in headings[:1] if heading.level == 1), "")
    parts = [(number, markdown) for number, markdown in assignment.prose.items()]
    for task in tasks:
        earlier = [heading.text for number, heading in headings if number <= task.cell]
        task.section = earlier[-1] if earlier and earlier[-1] != title else ""
        if not task.definition:
            instruction = (
                "请把回答写在字符串 `{}` 中。" if is_chinese else "Answer in the string `{}`."
            )
            parts.append((task.cell, instruction.format(task.name)))
    markdown = "\n\n".join(part for _, part in sorted(parts, key=lambda part: part[0]))
    return Lesson("zh" if is_chinese else "en", title, f"{markdown}\n")
