"""The definitions that one task runs, normalized to one statement per row for cheap editing."""

from __future__ import annotations

import ast
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from grader.course.source.expressions import get_called_name

MAX_QUOTE_LENGTH = 48
# These decorators keep the result, and would compile or cache every candidate.
COMPILING_DECORATOR = re.compile(r"\b(?:function|jit|compile|script|cache|lru_cache)\b")


class Location(NamedTuple):
    """A position in a `Program`. It is equal for files that differ only in layout."""

    row: int
    column: int


class Splice(NamedTuple):
    """Replaces the characters `start` to `end` of one row."""

    row: int
    start: int
    end: int
    text: str


@dataclass(frozen=True)
class Program:
    rows: tuple[str, ...]
    row_ranges: Mapping[str, range]  # The rows of each definition, by task name.
    given_rows: frozenset[str] = frozenset()  # The stub's own statements, which are never edited.
    # What an edit may introduce besides local variables:
    attributes: tuple[str, ...] = ()  # Each "self.name" that the file assigns.
    functions: Mapping[str, int] = field(default_factory=dict)  # With their parameter counts.
    numbers: tuple[float, ...] = ()  # Those in the stub's docstring.

    @cached_property
    def definitions(self) -> dict[str, ast.FunctionDef]:
        functions = ast.parse("\n".join(self.rows)).body
        return dict(zip(self.row_ranges, functions, strict=True))  # type: ignore[arg-type]

    @cached_property
    def parents(self) -> dict[ast.AST, ast.AST]:
        return {
            child: node
            for definition in self.definitions.values()
            for node in ast.walk(definition)
            for child in ast.iter_child_nodes(node)
        }

    def get_sources(self, splices: Iterable[Splice] | None = None) -> dict[str, str]:
        """The source of each definition that `splices` change, or by default of all."""
        rows = self.rows if splices is None else self._splice_rows(splices)
        return {
            name: "\n".join(edited)
            for name, span in self.row_ranges.items()
            if (edited := rows[span.start : span.stop]) != self.rows[span.start : span.stop]
            or splices is None
        }

    def apply_splices(self, splices: Iterable[Splice]) -> Program:
        return replace(self, rows=self._splice_rows(splices))

    def create_splice(self, node: ast.expr | ast.stmt | ast.keyword, text: str) -> Splice:
        row = self.rows[node.lineno - 1]
        start, end = node.col_offset, node.end_col_offset or 0
        if not row.isascii():  # `ast` counts UTF-8 bytes.
            start, end = (len(row.encode()[:n].decode(errors="ignore")) for n in (start, end))
        return Splice(node.lineno - 1, start, end, text)

    def get_text(self, node: ast.expr | ast.stmt | ast.keyword) -> str:
        row, start, end, _ = self.create_splice(node, "")
        return self.rows[row][start : end if node.lineno == node.end_lineno else None]

    def quote_node(self, node: ast.expr | ast.stmt | ast.keyword) -> str:
        """The text of `node`, abbreviated to `MAX_QUOTE_LENGTH` characters."""
        if len(text := self.get_text(node)) <= MAX_QUOTE_LENGTH:
            return text
        if isinstance(node, ast.Call):
            callee = self.get_text(node.func)
            return (
                f"{callee if len(callee) < MAX_QUOTE_LENGTH else f'….{get_called_name(node)}'}(…)"
            )
        return f"{text[: MAX_QUOTE_LENGTH - 8]}…"

    def is_editable(self, node: ast.expr | ast.stmt | ast.keyword) -> bool:
        row = self.rows[node.lineno - 1].strip()
        return row not in self.given_rows and not row.startswith(("def ", "@", "import ", "from "))

    def get_statement(self, node: ast.AST) -> ast.stmt:
        while not isinstance(node, ast.stmt):
            node = self.parents[node]
        return node

    def _splice_rows(self, splices: Iterable[Splice]) -> tuple[str, ...]:
        rows = list(self.rows)
        for row, start, end, text in sorted(splices, reverse=True):
            rows[row] = rows[row][:start] + text + rows[row][end:]
        return tuple(rows)


class LineMap:
    """Maps a `Location` to a line of the file that the program came from."""

    def __init__(self, program: Program, originals: Iterable[ast.FunctionDef]) -> None:
        self._lines: dict[int, dict[int, int]] = defaultdict(dict)
        for normalized, original in zip(program.definitions.values(), originals, strict=True):
            for node, source_node in zip(ast.walk(normalized), ast.walk(original), strict=False):
                if isinstance(node, ast.expr | ast.stmt | ast.keyword):
                    row, column = get_location(node)
                    self._lines[row][column] = getattr(source_node, "lineno", original.lineno)

    def is_wrapped(self, row: int) -> bool:
        """Whether the statement in `row` takes several lines of the file."""
        return len(set(self._lines[row].values())) > 1

    def get_line(self, location: Location) -> int | None:
        if not (columns := sorted(self._lines[location.row])):
            return None
        index = max(bisect_right(columns, location.column) - 1, 0)
        return self._lines[location.row][columns[index]]


def get_location(node: ast.expr | ast.stmt | ast.keyword) -> Location:
    return Location(node.lineno - 1, node.col_offset)


def iterate_statements(node: ast.AST) -> Iterator[ast.stmt]:
    """`node` and the statements in it, in source order. Much quicker than `ast.walk`."""
    if isinstance(node, ast.stmt):
        yield node
    for name in ("body", "cases", "handlers", "orelse", "finalbody"):
        for child in getattr(node, name, ()):
            yield from iterate_statements(child)


def get_node_key(node: ast.expr | ast.arg, name: str, definition: ast.FunctionDef) -> str:
    """Identifies `node` in the definition `name`, whichever row that definition starts on."""
    return f"{name}:{node.lineno - definition.lineno}:{node.col_offset}:{node.end_col_offset}"


def create_program(definitions: Mapping[str, ast.FunctionDef]) -> Program:
    """Removes docstrings, `print` calls and compiling decorators from `definitions` in place."""
    rows: list[str] = []
    row_ranges = {}
    for name, definition in definitions.items():
        _remove_inert_code(definition)
        start = len(rows)
        rows += ast.unparse(definition).split("\n")
        row_ranges[name] = range(start, len(rows))
    return Program(tuple(rows), row_ranges)


def list_attributes(statements: Iterable[ast.stmt]) -> tuple[str, ...]:
    """Each "self.name" that the classes among `statements` assign."""
    names = {
        f"self.{node.attr}"
        for statement in statements
        if isinstance(statement, ast.ClassDef)
        for node in ast.walk(statement)
        if isinstance(node, ast.Attribute)
        and isinstance(node.ctx, ast.Store)
        and getattr(node.value, "id", "") == "self"
    }
    return tuple(sorted(names))


def _remove_inert_code(block: ast.stmt) -> None:
    if isinstance(block, ast.FunctionDef):
        block.decorator_list = [
            node
            for node in block.decorator_list
            if not COMPILING_DECORATOR.search(ast.unparse(node))
        ]
    for name in ("body", "orelse"):
        if statements := getattr(block, name, None):
            statements[:] = [node for node in statements if not _is_inert(node)] or [
                ast.copy_location(ast.Pass(), block)
            ]
            for statement in statements:
                _remove_inert_code(statement)


def _is_inert(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Pass) or (
        isinstance(statement, ast.Expr)
        and (
            isinstance(statement.value, ast.Constant) or get_called_name(statement.value) == "print"
        )
    )
