"""Finds and replaces a task's definition. A task is a function, or a method `Class.method`."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any

from grader.core.verdict import Span
from grader.course.source.statements import InvalidStatement, split_statements

_HEADER = re.compile(r"^([^\S\n]*)(def|class)\s+(\w+)", re.MULTILINE)


def iterate_definitions(statements: Iterable[ast.stmt]) -> Iterator[tuple[str, ast.FunctionDef]]:
    """Each top-level function and each method of a top-level class, with its task name."""
    for statement in statements:
        if isinstance(statement, ast.FunctionDef):
            yield statement.name, statement
        elif isinstance(statement, ast.ClassDef):
            for member in statement.body:
                if isinstance(member, ast.FunctionDef):
                    yield f"{statement.name}.{member.name}", member


def find_definition(statements: Iterable[ast.stmt], name: str) -> ast.FunctionDef | None:
    """The last definition of `name`, which is the one that Python keeps."""
    return dict(iterate_definitions(statements)).get(name)


def get_span(statement: ast.stmt) -> Span:
    """The lines of `statement`, decorators included."""
    first = min(node.lineno for node in [statement, *getattr(statement, "decorator_list", ())])
    return Span(first, statement.end_lineno or statement.lineno)


@lru_cache(maxsize=256)
def _locate_definition(source: str, name: str) -> Span:
    if (definition := find_definition(ast.parse(source).body, name)) is None:
        raise ValueError(f"the source has no definition of {name}")
    return get_span(definition)


def get_definition_source(source: str, name: str) -> str:
    """The lines that define `name`, with their indentation and decorators."""
    first, last = _locate_definition(source, name)
    return "\n".join(source.split("\n")[first - 1 : last]) + "\n"


def replace_definition(source: str, name: str, definition: str) -> str:
    """`source` with `definition`, which is indented as the old one, defining `name`."""
    first, last = _locate_definition(source, name)
    lines = source.split("\n")
    return "\n".join([*lines[: first - 1], definition.removesuffix("\n"), *lines[last:]])


def scan_defined_names(text: str) -> set[str]:
    """The task names that `text` appears to define. It need not be valid Python."""
    names, class_name = set(re.findall(r"def\s+(\w+)", text)), ""
    for indent, keyword, name in _HEADER.findall(text):
        if not indent:
            class_name = name if keyword == "class" else ""
        elif keyword == "def" and class_name:
            names.add(f"{class_name}.{name}")
    return names


def resolve_callable(namespace: Mapping[str, Any], name: str) -> Callable[..., Any]:
    """The function `name`. A method is called on a new instance that gets no arguments."""
    class_name, _, method = name.rpartition(".")
    if not class_name:
        return namespace[name]  # type: ignore[no-any-return]
    return lambda *arguments: getattr(namespace[class_name](), method)(*arguments)


def locate_answers(source: str, tasks: Collection[str]) -> dict[str, Span]:
    """The lines of each task in a submission. A written answer is a top-level assignment."""
    spans: dict[str | None, Span] = {}
    for statement in split_statements(source, tasks):
        if isinstance(statement, InvalidStatement):
            spans[statement.name] = statement.span
        elif isinstance(statement, ast.Assign):
            spans[ast.unparse(statement.targets[0])] = get_span(statement)
        else:
            spans |= {name: get_span(node) for name, node in iterate_definitions([statement])}
    return {name: spans[name] for name in tasks if name in spans}
