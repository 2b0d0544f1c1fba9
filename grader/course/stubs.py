"""An exercise's stub, with its docstrings in the student's language."""

from __future__ import annotations

import ast
import textwrap
from itertools import accumulate

from grader.course.exercise import Exercise
from grader.course.source.definitions import iterate_definitions
from grader.text import Language


def localize_stub(exercise: Exercise, language: Language) -> str:
    """The stub as a student gets it. A task without `doc_zh` keeps its English docstring."""
    chinese = {task.name: task.doc_zh for task in exercise.tasks if task.doc_zh}
    if language != "zh" or not chinese:
        return exercise.stub
    source = exercise.stub.encode()  # The syntax tree counts columns in bytes.
    starts = [0, *accumulate(map(len, source.splitlines(keepends=True)))]
    for name, function in reversed(list(iterate_definitions(ast.parse(source).body))):
        if name in chinese and ast.get_docstring(function):
            old = function.body[0]
            assert old.end_lineno and old.end_col_offset
            start = starts[old.lineno - 1] + old.col_offset
            end = starts[old.end_lineno - 1] + old.end_col_offset
            new = _format_docstring(chinese[name], " " * old.col_offset)
            source = source[:start] + new.encode() + source[end:]
    return source.decode()


def _format_docstring(text: str, indent: str) -> str:
    text = text.strip().replace("\\", "\\\\").replace('"""', r"\"\"\"")
    closing = '\n"""' if "\n" in text or text.endswith('"') else '"""'
    return textwrap.indent(f'"""{text}{closing}', indent).lstrip()
