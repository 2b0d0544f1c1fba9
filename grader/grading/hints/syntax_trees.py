"""Queries on a student's file that several hints share. Nothing here runs it."""

from __future__ import annotations

import ast
from collections.abc import Collection, Iterator
from functools import cached_property

from grader.course.source.definitions import find_definition, get_span
from grader.course.source.statements import InvalidStatement, split_statements


class SubmissionTree:
    """Parses `source` on first use, leaving out its invalid statements."""

    def __init__(self, source: str, tasks: Collection[str], stub_rows: frozenset[str]) -> None:
        self.source = source
        self.tasks = tasks
        self.stub_rows = stub_rows  # The lines of the stub, as `ast.unparse` writes them.

    @cached_property
    def statements(self) -> list[ast.stmt]:
        statements = split_statements(self.source, self.tasks)
        return [each for each in statements if not isinstance(each, InvalidStatement)]

    def iterate_enclosing_statements(self, line: int) -> Iterator[ast.stmt]:
        """The statements that contain `line`, outermost first."""
        nodes: list[ast.AST] = [*self.statements]
        while statement := next((node for node in nodes if _contains_line(node, line)), None):
            if isinstance(statement, ast.stmt):
                yield statement
            nodes = list(ast.iter_child_nodes(statement))


def _contains_line(node: ast.AST, line: int) -> bool:
    if not isinstance(node, ast.stmt | ast.ExceptHandler):
        return False
    first, last = get_span(node)  # type: ignore[arg-type]
    return first <= line <= last


def list_names(root: ast.AST, context: type[ast.expr_context]) -> list[ast.Name]:
    return [
        node
        for node in ast.walk(root)
        if isinstance(node, ast.Name) and isinstance(node.ctx, context)
    ]


def find_return_line(task: str, tree: SubmissionTree) -> int | None:
    """The line that decides the result's type: a `return`, or what the stub's `return` reads."""
    if (definition := find_definition(tree.statements, task)) is None:
        return None
    last = definition.body[-1]
    if isinstance(last, ast.Return) and ast.unparse(last) in tree.stub_rows:
        returned = {node.id for node in list_names(last, ast.Load)}
        lines = [node.lineno for node in list_names(definition, ast.Store) if node.id in returned]
        return max(lines, default=last.lineno)
    returns = [node.lineno for node in ast.walk(definition) if isinstance(node, ast.Return)]
    return returns[0] if len(returns) == 1 else None
