"""A handout's Jupyter notebook: the lesson, a cell for each definition, and the check."""

from __future__ import annotations

import ast
import json
import re
from itertools import pairwise
from typing import Any

from grader.course.exercise import Exercise
from grader.course.source.definitions import get_span
from grader.course.stubs import localize_stub
from grader.text import Language, Text

ANSWERS_HEADING = Text(
    "## Your code\n\nWrite your code between each Begin and End, and run the cell. "
    "Then run the last cell to check it.",
    "## 你的代码\n\n请在各处 Begin 和 End 之间填写代码并运行该单元格，然后运行最后一个单元格进行检查。",
)
METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python"},
}


def build_notebook(exercise: Exercise, lesson: str, language: Language) -> bytes:
    # Intake ignores magics, so grading the notebook does not run its check.
    check = f"%reload_ext grader.notebook\n%check {exercise.name}"
    sources = [
        ("markdown", lesson),
        ("markdown", ANSWERS_HEADING.localize(language)),
        *(("code", cell) for cell in _split_stub(exercise, language)),
        ("code", check),
    ]
    cells = [_create_cell(index, *source) for index, source in enumerate(sources)]
    notebook = {"cells": cells, "metadata": METADATA, "nbformat": 4, "nbformat_minor": 5}
    return f"{json.dumps(notebook, ensure_ascii=False, indent=1)}\n".encode()


def _split_stub(exercise: Exercise, language: Language) -> list[str]:
    """Start a cell at the comments above each top-level function, class or written answer."""
    source = localize_stub(exercise, language)
    lines, starts = source.split("\n"), [0]
    for statement in ast.parse(source).body:
        target = ast.unparse(statement.targets[0]) if isinstance(statement, ast.Assign) else None
        if isinstance(statement, ast.FunctionDef | ast.ClassDef) or target in exercise.task_names:
            start = get_span(statement).first - 1
            while start > starts[-1] and lines[start - 1].startswith("#"):
                start -= 1
            starts.append(start)
    cells = ("\n".join(lines[start:end]) for start, end in pairwise([*starts, len(lines)]))
    return [cell.strip("\n") for cell in cells if cell.strip()]


def _create_cell(index: int, cell_type: str, source: str) -> dict[str, Any]:
    cell = {
        "cell_type": cell_type,
        "id": f"cell-{index}",
        "metadata": {},
        "source": re.findall(r".*\n|.+", source),
    }
    return cell | {"execution_count": None, "outputs": []} if cell_type == "code" else cell
