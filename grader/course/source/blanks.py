"""Fits the marked blocks of a solution to whole statements, and empties them to make the stub."""

from __future__ import annotations

import ast
import warnings
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from grader.core.errors import UsageError
from grader.course.source.definitions import get_span
from grader.course.source.marked_lines import SourceLine, join_lines
from grader.course.source.markers import format_marker

type Scope = ast.Module | ast.ClassDef | ast.FunctionDef


@dataclass(frozen=True)
class Blank:
    owner: str  # `function`, `Class.method`, a top-level variable, or "" for supporting code.
    statements: tuple[ast.stmt, ...]
    start: int  # Line numbers in `MarkedSolution.lines`, inclusive.
    end: int
    placeholder: str = ""  # The code that the stub needs here.


class MarkedSolution:
    """A solution and its stub, with markers in one spelling. A UsageError names the invalid line.

    A block around whole definitions keeps the signatures of those in `public_names` in the stub,
    and hides the others. If it has none of those, it keeps each signature with a public name.
    """

    def __init__(self, lines: list[SourceLine], public_names: Collection[str] = ()) -> None:
        self.lines = _split_inline_definitions(lines)
        self.tree = parse_lines(self.lines)
        self._public_names = public_names
        self._check_blocks()
        self.blanks = sorted(
            self._find_blanks(self.tree.body, self.tree, ""), key=lambda b: b.start
        )
        self.source = join_lines(list(self._render_lines(is_stub=False)))
        stub_lines = list(self._render_lines(is_stub=True))
        parse_lines(stub_lines, "with the blocks emptied, this line of the stub is not Python: ")
        self.stub = join_lines(stub_lines)

    def create_error(self, line_number: int, message: str) -> UsageError:
        return self.lines[line_number - 1].create_error(message)

    def _check_blocks(self) -> None:
        """A block that runs from one function into the next lacks two markers."""
        for function in self.tree.body:
            if not isinstance(function, ast.FunctionDef | ast.ClassDef):
                continue
            span = _list_line_numbers(function)
            block = self.lines[span[-1] - 1].block
            following = next((line for line in self.lines[span[-1] :] if line.is_code), None)
            is_open = following and following.block == block != self.lines[span[0] - 1].block
            if block and is_open and not block.startswith("suffix"):
                raise UsageError(
                    f"{block}: expected an End marker inside {function.name}, but this block "
                    "continues after it."
                )

    def _find_blanks(
        self, body: list[ast.stmt], scope: Scope, owner: str, is_hidden: bool = False
    ) -> list[Blank]:
        """`scope` is the enclosing definition, and `is_hidden` hides all of `body`."""
        blanks: list[Blank] = []
        nested: list[Blank] = []
        for index, node in enumerate(body):
            block = self._get_own_block(node)
            if not isinstance(scope, ast.FunctionDef) and self._is_revealed(node, body, scope):
                assert isinstance(node, ast.FunctionDef | ast.ClassDef)
                name = f"{owner}.{node.name}" if owner else node.name
                nested += self._find_blanks(node.body, node, name, is_hidden or bool(block))
            elif is_hidden or block:
                blank = self._create_blank(node, scope, owner)
                previous = blanks[-1] if blanks else None
                if previous and previous.statements[-1] is body[index - 1]:
                    is_same_block = is_hidden or self._get_own_block(body[index - 1]) == block
                    if previous.end >= blank.start or (
                        is_same_block and previous.owner == blank.owner
                    ):
                        statements = (*blanks.pop().statements, node)
                        blank = replace(previous, statements=statements, end=blank.end)
                blanks.append(blank)
            else:
                for inner in _list_bodies(node):
                    nested += self._find_blanks(inner, scope, owner)
        if body is not self.tree.body and sum(len(b.statements) for b in blanks) == len(body):
            blanks[0] = replace(blanks[0], placeholder="pass")
        return blanks + nested

    def _is_revealed(self, node: ast.stmt, body: list[ast.stmt], scope: Scope) -> bool:
        """Whether `node` is a definition that can hold tasks, and the stub shows its signature."""
        can_hold_tasks = isinstance(node, ast.FunctionDef) or (
            isinstance(node, ast.ClassDef) and scope is self.tree
        )
        if not can_hold_tasks or body is not scope.body:
            return False
        assert isinstance(node, ast.FunctionDef | ast.ClassDef)
        block = self._get_own_block(node)
        if not block or node.name in self._public_names:
            return True
        names = (
            getattr(other, "name", "") for other in body if self._get_own_block(other) == block
        )
        if scope is self.tree and any(name in self._public_names for name in names):
            return False
        return not node.name.startswith("_") or node.name.endswith("__")

    def _get_own_block(self, node: ast.stmt) -> str:
        """The block that has a line of `node`, other than the lines of statements nested in it."""
        numbers = set(_list_line_numbers(node))
        for child in (child for body in _list_bodies(node) for child in body):
            span, first_line = _list_line_numbers(child), self.lines[child.lineno - 1]
            if child.col_offset > len(first_line.indent):  # It shares a line with its header.
                continue
            if first_line.text.lstrip().startswith("elif") and (
                block := self._get_own_block(child)
            ):
                return block
            numbers -= set(span)
        lines = (self.lines[number - 1] for number in sorted(numbers))
        is_simple = not _list_bodies(node)  # In a string, even a line like a comment is code.
        is_text = is_simple and any(
            isinstance(part, ast.Constant | ast.JoinedStr) and part.lineno != part.end_lineno
            for part in ast.walk(node)
        )
        return next((line.block for line in lines if line.block and (line.is_code or is_text)), "")

    def _create_blank(self, node: ast.stmt, scope: Scope, owner: str) -> Blank:
        span = _list_line_numbers(node)
        start, end, block = span[0], span[-1], self._get_own_block(node)

        def is_remark(number: int) -> bool:
            line = self.lines[number - 1] if 0 < number <= len(self.lines) else None
            return bool(line and block and line.block == block and not line.is_code)

        while is_remark(start - 1):
            start -= 1
        last = end
        while is_remark(last + 1):
            last += 1
        # Remarks before further code of the block belong to that code.
        if last == len(self.lines) or self.lines[last].block != block:
            end = last
        if isinstance(scope, ast.FunctionDef):
            return Blank(owner, (node,), start, end)
        match node:
            case (
                ast.Assign(targets=[ast.Name(id=name)], value=ast.Constant(value=str()))
                | ast.AnnAssign(target=ast.Name(id=name), value=ast.Constant(value=str()))
            ) if node in self.tree.body:
                return Blank(name, (node,), start, end, f'{name} = r"""\n\n"""')
        return Blank("", (node,), start, end)

    def _render_lines(self, is_stub: bool) -> Iterator[SourceLine]:
        signature_numbers = {
            number
            for node in ast.walk(self.tree)
            if isinstance(node, ast.FunctionDef | ast.ClassDef)
            for number in range(_list_line_numbers(node)[0], _list_line_numbers(node.body[0])[0])
        }

        def list_given_lines(start: int, stop: int) -> Iterator[SourceLine]:
            for number, line in enumerate(self.lines[start:stop], start + 1):
                if not (is_stub and line.block and line.text.strip()) or (
                    line.is_code and number in signature_numbers
                ):
                    yield line

        index = 0
        for blank in self.blanks:
            yield from list_given_lines(index, blank.start - 1)
            first = self.lines[_list_line_numbers(blank.statements[0])[0] - 1]
            answer, index = self.lines[blank.start - 1 : blank.end], blank.end
            yield first._replace(text=format_marker("Begin", first.indent))
            if not is_stub:
                yield from answer
            else:
                for line in answer:
                    if line.prompt and not blank.placeholder.endswith('"'):
                        yield line._replace(text=first.indent + line.prompt)
                    elif not (line.block or line.is_code) and line.text.strip():
                        yield line
                yield first._replace(text=blank.placeholder and first.indent + blank.placeholder)
            yield first._replace(text=format_marker("End", first.indent))
        yield from list_given_lines(index, len(self.lines))


def parse_lines(lines: list[SourceLine], context: str = "") -> ast.Module:
    """Raises a UsageError with the line's location, and `context` before the parser's message."""
    try:
        with warnings.catch_warnings(
            action="ignore"
        ):  # Such as LaTeX's backslashes in a docstring.
            return ast.parse(join_lines(lines))
    except SyntaxError as error:
        line = lines[min(error.lineno or 1, len(lines)) - 1]
        raise line.create_error(f"{context}{error.msg}.") from None
    except (ValueError, RecursionError, MemoryError) as error:
        raise lines[0].create_error(f"Python cannot read this code: {error}.") from None


def _list_line_numbers(node: ast.stmt) -> range:
    """The line numbers of `node`, with its decorators."""
    first, last = get_span(node)
    return range(first, last + 1)


def _list_bodies(node: ast.AST) -> list[list[ast.stmt]]:
    """The statement lists directly inside `node`, including those of its `except` and `case`."""
    bodies = []
    for _, value in ast.iter_fields(node):
        if isinstance(value, list) and value and isinstance(value[0], ast.stmt):
            bodies.append(value)
        elif isinstance(value, list):
            bodies += [v.body for v in value if isinstance(v, ast.ExceptHandler | ast.match_case)]
    return bodies


def _split_inline_definitions(lines: list[SourceLine]) -> list[SourceLine]:
    """Move the marked body of a `def f(): body` to its own line, so that markers fit around it."""
    lines = list(lines)
    functions = (n for n in ast.walk(parse_lines(lines)) if isinstance(n, ast.FunctionDef))
    for function in sorted(functions, key=lambda node: -node.lineno):
        first = function.body[0]
        line = lines[first.lineno - 1]
        encoded = line.text.encode()  # The syntax tree counts columns in bytes.
        header, body = encoded[: first.col_offset].decode(), encoded[first.col_offset :].decode()
        if line.block and header.strip():
            indent = f"{lines[function.lineno - 1].indent}    "
            parts = header.rstrip(), indent + body
            lines[first.lineno - 1 : first.lineno] = [line._replace(text=part) for part in parts]
    return lines
