"""Splits a file into statements, so that a syntax error costs only its own function or method."""

from __future__ import annotations

import ast
import re
import warnings
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import pairwise

from grader.core.verdict import Span

FILE_NAME = "<submission>"
DEFINITION = re.compile(r"(?:[^\S\n]*@.*\n)*[^\S\n]*(def|class)\s+(\w+)")
# An unindented line that cannot begin a statement.
CONTINUATION = re.compile(r"[\s#)\]}]|$|(?:else|elif|except|finally)\b")
# For each error of a statement that may continue on unindented lines: what could end it.
TERMINATORS = {
    "was never closed": re.compile(r"[)\]}]"),
    "unterminated triple-quoted": re.compile("'''|\"\"\""),
    "unexpected EOF": re.compile(""),
}
# Bounds the characters that are scanned again in search of such an end, in one file.
MAX_RESCANNED_CHARACTERS = 2**21


@dataclass(frozen=True)
class InvalidStatement:
    """Lines that do not parse."""

    error: SyntaxError
    span: Span
    name: str | None  # The function, class or `Class.method` that they were meant to define.


type Statement = ast.stmt | InvalidStatement


def split_statements(source: str, tasks: Collection[str]) -> list[Statement]:
    """The file's statements in order, with its own line numbers. Takes linear time.

    A class keeps its valid methods, and is followed by an `InvalidStatement` for each other one.
    """
    lines = source.split("\n")
    with warnings.catch_warnings(action="ignore", category=SyntaxWarning):
        whole = _parse_lines(lines, 0, len(lines))
        if not isinstance(whole, SyntaxError):
            return [*whole]
        return _join_unindented_answers(list(_Splitter(lines, tasks).iterate_statements()))


def _parse_lines(
    lines: list[str], start: int, stop: int, header: str = ""
) -> list[ast.stmt] | SyntaxError:
    """Parse `lines[start:stop]`, after the one line `header` if it is given."""
    offset = start - bool(header)
    try:
        tree = ast.parse(header + "\n".join(lines[start:stop]) + "\n", FILE_NAME)
    except SyntaxError as error:
        error.lineno = min(max((error.lineno or 0) + offset, start + 1), stop)
        error.filename = FILE_NAME
        error.msg = re.sub(r"(?<=line )\d+", lambda n: str(int(n[0]) + offset), error.msg)
        return error
    except (ValueError, RecursionError, MemoryError) as error:
        return SyntaxError(str(error), (FILE_NAME, start + 1, 1, lines[start]))
    return (ast.increment_lineno(tree, offset) if offset else tree).body


class _Splitter:
    """Cuts an invalid file into pieces at the lines where a statement appears to begin."""

    def __init__(self, lines: list[str], tasks: Collection[str]) -> None:
        self._lines = lines
        self._tasks = tasks
        self._edges = [0, *self._find_piece_starts(), len(lines)]
        self._rescan_budget = MAX_RESCANNED_CHARACTERS

    def iterate_statements(self) -> Iterator[Statement]:
        index = 0
        while index < len(self._edges) - 1:
            start = self._edges[index]
            parsed, next_index = self._parse_piece(index)
            definition = DEFINITION.match(self._get_text(start, self._edges[index + 1]))
            if definition and definition[1] == "class":
                class_end = self._find_class_end(next_index)
                if class_end > next_index or isinstance(parsed, SyntaxError):
                    yield from self._recover_class(definition[2], start, self._edges[class_end])
                    index = class_end
                    continue
            if isinstance(parsed, SyntaxError):
                yield self._create_invalid(
                    parsed, start, self._edges[next_index], definition[2] if definition else None
                )
            else:
                yield from parsed
            index = next_index

    def _find_piece_starts(self) -> Iterator[int]:
        is_in_class = self._lines[0].startswith("class ")
        for index, (previous, line) in enumerate(pairwise(self._lines), start=1):
            definition = DEFINITION.match(line)
            is_unindented = not CONTINUATION.match(line)
            if definition and is_unindented:
                is_in_class = definition[1] == "class"
            is_task = definition and not is_in_class and definition[2] in self._tasks
            if (is_unindented or is_task) and not previous.startswith("@"):
                yield index

    def _get_text(self, start: int, stop: int) -> str:
        return "\n".join(self._lines[start:stop])

    def _create_invalid(
        self, error: SyntaxError, start: int, stop: int, name: str | None
    ) -> InvalidStatement:
        line_count = self._get_text(start, stop).rstrip().count("\n") + 1
        return InvalidStatement(error, Span(start + 1, start + line_count), name)

    def _parse_piece(self, index: int) -> tuple[list[ast.stmt] | SyntaxError, int]:
        """Also returns the next piece's index: a bracket or a string may span several pieces."""
        edges = self._edges
        first_result = result = _parse_lines(self._lines, edges[index], edges[index + 1])
        length = len(self._get_text(edges[index], edges[index + 1]))
        for last in range(index + 1, len(edges) - 1):
            if not isinstance(result, SyntaxError) or self._rescan_budget < 0:
                break
            terminator = next((v for k, v in TERMINATORS.items() if k in result.msg), None)
            if terminator is None:
                break
            text = self._get_text(edges[last], edges[last + 1])
            length += len(text) + 1
            self._rescan_budget -= len(text) + 1
            if terminator.search(text):
                self._rescan_budget -= length
                result = _parse_lines(self._lines, edges[index], edges[last + 1])
                if not isinstance(result, SyntaxError):
                    return result, last + 1
        return first_result, index + 1

    def _find_class_end(self, index: int) -> int:
        """The index of the piece after a class, whose answers may have lost their indentation."""
        end = index
        for last in range(index, len(self._edges) - 1):
            start, stop = self._edges[last : last + 2]
            if DEFINITION.match(self._get_text(start, stop)):
                break
            error = _parse_lines(self._lines, start, stop)
            if isinstance(error, IndentationError) and not error.msg.startswith("expected"):
                end = last + 1
        return end

    def _recover_class(self, name: str, start: int, stop: int) -> Iterator[Statement]:
        """Parse the header with the class's attributes, and then each method alone."""
        edges = [*self._find_method_starts(name, start, stop), stop]
        head = self._lines[start : edges[0]]
        header_length = next((n for n, line in enumerate(head, 1) if line.startswith("class")), 1)
        for candidate in (head, [*head, " pass"], [*head[:header_length], " pass"]):
            parsed = _parse_lines(candidate, 0, len(candidate))
            if not isinstance(parsed, SyntaxError) and isinstance(parsed[0], ast.ClassDef):
                definition = ast.increment_lineno(parsed[0], start)
                break
        else:
            error = _parse_lines(self._lines, start, stop)
            assert isinstance(error, SyntaxError)
            yield self._create_invalid(error, start, stop, name)
            return
        invalid_methods = []
        for first, last in pairwise(edges):
            parsed = _parse_lines(self._lines, first, last, header="class _:\n")
            if not isinstance(parsed, SyntaxError) and len(parsed) > 1:
                parsed = _create_indentation_error(parsed[1].lineno)
            if isinstance(parsed, SyntaxError):
                method = DEFINITION.match(self._get_text(first, last))
                method_name = f"{name}.{method[2]}" if method else None
                invalid_methods.append(self._create_invalid(parsed, first, last, method_name))
            elif isinstance(parsed[0], ast.ClassDef):
                definition.body += parsed[0].body
        definition.end_lineno = stop
        yield definition
        yield from invalid_methods

    def _find_method_starts(self, name: str, start: int, stop: int) -> Iterator[int]:
        method_indent = None
        for index in range(start + 1, stop):
            line = self._lines[index]
            header = re.match(r"(\s+)(?:@|def\s+(\w+))", line)
            if not header or self._lines[index - 1].lstrip().startswith("@"):
                continue
            indent = len(header[1].expandtabs(4))
            method_indent = method_indent or indent
            if indent <= method_indent or f"{name}.{header[2]}" in self._tasks:
                yield index


def _create_indentation_error(line: int) -> IndentationError:
    return IndentationError("expected an indented block", (FILE_NAME, line, 1, ""))


def _join_unindented_answers(statements: list[Statement]) -> list[Statement]:
    """An unindented answer separates its function from the `return`. Make them one statement."""
    kept: list[Statement] = []
    truncated: tuple[int, ast.FunctionDef] | None = None
    for statement in statements:
        if isinstance(statement, ast.FunctionDef):
            has_return = any(isinstance(node, ast.Return) for node in ast.walk(statement))
            truncated = None if has_return else (len(kept), statement)
        elif isinstance(statement, ast.ClassDef) or (
            isinstance(statement, InvalidStatement) and statement.name
        ):
            truncated = None
        elif (
            isinstance(statement, InvalidStatement)
            and isinstance(statement.error, IndentationError)
            and truncated
        ):
            index, function = truncated
            first = kept[index + 1] if len(kept) > index + 1 else statement
            line = first.span.first if isinstance(first, InvalidStatement) else first.lineno
            span = Span(function.lineno, statement.span.last)
            statement = InvalidStatement(_create_indentation_error(line), span, function.name)
            del kept[index:]
            truncated = None
        kept.append(statement)
    return kept
