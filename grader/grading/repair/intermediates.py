"""Compares a program's intermediate values with the solution's, and follows the data flow.

A value that the solution also computes is *confirmed*. An unconfirmed value proves nothing, since
a right answer may take another route: it only remains a *suspect*.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence

import numpy as np

from grader.core.trace import TracedValue
from grader.course.source.expressions import get_called_name, get_root_name
from grader.course.source.program import Program, get_node_key, iterate_statements
from grader.grading.comparison.projections import compute_distances

MATCH_DISTANCE = 2e-4
SIZE_QUERIES = ("shape", "size", "dtype", "len")


def match_values(values: Sequence[TracedValue], projections: np.ndarray) -> np.ndarray:
    """A boolean matrix: whether each of `values` equals each row of `projections`."""
    traced = np.array([value.projection or (np.nan,) * 3 for value in values])
    return match_projections(traced, projections)


def match_projections(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """A boolean matrix: whether each projection in `one` equals each in `other`."""
    return compute_distances(one.reshape(-1, 1, 3), other.reshape(1, -1, 3)) <= MATCH_DISTANCE


class Trace:
    """One run of `program` on one failing case."""

    def __init__(
        self, program: Program, values: Sequence[TracedValue], projections: np.ndarray
    ) -> None:
        self.program = program
        nodes = {
            get_node_key(node, name, definition): node
            for name, definition in program.definitions.items()
            for node in (ast.walk(definition) if values else ())
            if isinstance(node, ast.expr | ast.arg)
        }
        known = [value for value in values if value.key in nodes]
        matches = match_values(known, projections)
        self.is_matched = matches.any(axis=0)  # For each of the solution's values.
        # In order of evaluation.
        self.values: dict[ast.AST, TracedValue] = {nodes[value.key]: value for value in known}
        self.confirmed: set[ast.AST] = {
            nodes[value.key] for value, row in zip(known, matches, strict=True) if row.any()
        }
        self.suspects: set[ast.AST] = set()  # They reach the result through no confirmed value.
        self.frontier: set[ast.AST] = set()  # The confirmed code that suspects read directly.
        self.partly_confirmed: set[ast.AST] = set()  # Suspects that are right at first.
        self.omission_sites: list[ast.expr] = []  # Values to which an omitted step would apply.
        self.first_wrong: ast.expr | None = None  # The first value that a known mistake causes.
        self._later_rows: set[int] = set()  # They first run after `first_wrong`.
        self._writers: dict[ast.FunctionDef, list[tuple[str, ast.stmt]]] = {
            definition: list(_iterate_writes(definition))
            for definition in program.definitions.values()
        }
        self._effects = {
            definition: list(_iterate_effects(definition, writes))
            for definition, writes in self._writers.items()
        }
        # If the wrong result itself is confirmed, a last step is missing, and anything is suspect.
        for stops_at_confirmed in (True, False):
            self._stops_at_confirmed = stops_at_confirmed
            self.suspects.clear()
            for definition in program.definitions.values():
                for statement in self._effects[definition]:
                    self._visit_statement(statement, definition)
            if self.list_suspect_statements():
                break

    def list_suspect_statements(self) -> list[ast.stmt]:
        statements = (node for node in self.suspects if isinstance(node, ast.stmt))
        return sorted(filter(self.program.is_editable, statements), key=lambda node: node.lineno)

    def count_operations(self) -> int:
        operations = (ast.Call, ast.BinOp, ast.Subscript, ast.Compare)
        return sum(
            value.evaluation_count
            for node, value in self.values.items()
            if isinstance(node, operations) and value.shape
        )

    def narrow_suspects(self, task: str, wrong_projections: np.ndarray) -> None:
        """Keep the suspects that reach the first value of `task` among `wrong_projections`."""
        matches = match_values(list(self.values.values()), wrong_projections).any(axis=1)
        nodes = [node for node in self.values if isinstance(node, ast.expr | ast.arg)]
        wrong = (
            node
            for node, is_match in zip(nodes, matches, strict=True)
            if is_match
            and isinstance(node, ast.expr)
            and node not in self.confirmed
            and node.lineno - 1 in self.program.row_ranges[task]
        )
        if (first := next(wrong, None)) is None or not self._stops_at_confirmed:
            return
        earlier_rows = {node.lineno for node in nodes[: nodes.index(first) + 1]}
        self._later_rows = {node.lineno for node in nodes} - earlier_rows
        old_state = self.suspects, self.frontier
        self.first_wrong, self.suspects, self.frontier = first, set(), set()
        for name, definition in self.program.definitions.items():
            if name != task:
                for statement in self._effects[definition]:
                    self._visit_statement(statement, definition)
            elif isinstance(first, ast.Name) and isinstance(first.ctx, ast.Load):
                self._visit_expression(first, definition)  # It was modified in place.
            else:
                roots = [] if isinstance(first, ast.Name) else [first]
                self._visit_statement(self.program.get_statement(first), definition, roots)
        # A mere renaming has a confirmed value even where it stands for a missing step.
        self.suspects |= {
            node
            for node in self.frontier
            if isinstance(node, ast.Assign) and isinstance(node.value, ast.Name)
        }
        if not self.list_suspect_statements():
            self.first_wrong, (self.suspects, self.frontier) = None, old_state

    def mark_omission_sites(self, projections: np.ndarray, prefers_reader: bool) -> None:
        """Record the nodes that compute or read one of `projections`, the likeliest first."""
        matches = match_values(list(self.values.values()), projections).any(axis=1)
        parents = self.program.parents
        nodes = [
            node
            for node, is_match in zip(self.values, matches, strict=True)
            if is_match
            and isinstance(node, ast.expr)
            and self.program.is_editable(node)
            and not isinstance(getattr(node, "ctx", None), ast.Store)
            and getattr(parents[node], "attr", get_called_name(parents[node])) not in SIZE_QUERIES
        ]
        priorities = {node: self._rank_site(node, prefers_reader) for node in nodes}
        self.omission_sites = sorted(filter(priorities.get, nodes), key=priorities.__getitem__)

    def _rank_site(self, node: ast.expr, prefers_reader: bool) -> int:
        """1 for the likeliest site of an omitted step, and 0 for none."""
        statement = self.program.get_statement(node)
        if statement not in self.suspects and (prefers_reader or statement not in self.frontier):
            return 0
        is_read = isinstance(node, ast.Name | ast.Subscript)
        if is_read and isinstance(self.program.parents[node], ast.Assign):
            return 1  # A mere renaming.
        if isinstance(node, ast.Name) and not any(
            name == node.id for writers in self._writers.values() for name, _ in writers
        ):
            return 0  # An argument is read in too many statements.
        return 2 if is_read == prefers_reader else 3

    def _visit_statement(
        self, statement: ast.stmt, definition: ast.FunctionDef, roots: Sequence[ast.expr] = ()
    ) -> None:
        """`roots` are the expressions to follow, by default all of the statement's."""
        if (
            statement in self.suspects
            or statement is definition
            or statement.lineno in self._later_rows
        ):
            return
        self.suspects.add(statement)
        for child in roots or ast.iter_child_nodes(statement):
            if isinstance(child, ast.expr):
                self._visit_expression(child, definition)
        self._visit_statement(
            self.program.get_statement(self.program.parents[statement]), definition
        )
        if isinstance(statement, ast.For | ast.While | ast.FunctionDef):
            for node in ast.walk(statement):
                if isinstance(node, ast.Break | ast.Continue | ast.Return):
                    self._visit_statement(node, definition)

    def _visit_expression(self, node: ast.AST, definition: ast.FunctionDef) -> None:
        is_read = isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)
        writers = self._find_writers(node, definition) if is_read else []  # type: ignore[arg-type]
        # A value in a loop was recorded on the first iteration only, as `first_wrong` was.
        max_count = self.values[self.first_wrong].evaluation_count if self.first_wrong else 1
        if (
            self._stops_at_confirmed
            and node in self.confirmed
            and self.values[node].evaluation_count <= max_count
        ):
            for root in (node, *writers):
                self.frontier.update(ast.walk(root))
            return
        if node in self.confirmed:
            self.partly_confirmed.update(ast.walk(node))
        self.suspects.add(node)
        for statement in writers:
            self._visit_statement(statement, definition)
        for child in ast.iter_child_nodes(node):
            self._visit_expression(child, definition)

    def _find_writers(self, read: ast.Name, definition: ast.FunctionDef) -> list[ast.stmt]:
        """The statements whose assignment may reach `read`."""
        outermost: ast.AST = read
        while self.program.parents[outermost] is not definition:
            outermost = self.program.parents[outermost]
        is_loop = isinstance(outermost, ast.For | ast.While)
        end = (outermost.end_lineno or 0) + 1 if is_loop else read.lineno  # type: ignore[attr-defined]
        writers = []
        for name, statement in reversed(self._writers[definition]):
            if name == read.id and statement.lineno < end:
                writers.append(statement)
                if statement in definition.body and _is_rebinding(statement):
                    break
        return writers


def _is_rebinding(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Assign) and not any(
        isinstance(target, ast.Subscript | ast.Attribute) for target in statement.targets
    )


def _iterate_writes(definition: ast.FunctionDef) -> Iterator[tuple[str, ast.stmt]]:
    """Each variable with a statement that binds or may mutate it, in source order."""
    for statement in iterate_statements(definition):
        match statement:
            case ast.Assign(targets=targets):
                pass
            case (
                ast.AugAssign(target=target) | ast.AnnAssign(target=target) | ast.For(target=target)
            ):
                targets = [target]
            case ast.Expr(value=ast.Call(func=function, args=arguments)):
                targets = [function, *arguments[:1]]
            case ast.FunctionDef(name=name):
                yield name, statement
                continue
            case _:
                continue
        for target in targets:
            for element in ast.walk(target) if isinstance(target, ast.Tuple) else [target]:
                yield get_root_name(element), statement


def _iterate_effects(
    definition: ast.FunctionDef, writes: list[tuple[str, ast.stmt]]
) -> Iterator[ast.stmt]:
    """The statements that return a value or may mutate an argument."""
    yield from (node for node in iterate_statements(definition) if isinstance(node, ast.Return))
    shared = {argument.arg for argument in definition.args.args}
    for name, statement in writes:
        if isinstance(statement, ast.For):  # Its variable may be an item of an argument.
            shared.add(name)
        elif name in shared and not _is_rebinding(statement):
            yield statement
        elif get_called_name(getattr(statement, "value", None)).endswith("_"):
            yield statement  # PyTorch's in-place operations.
