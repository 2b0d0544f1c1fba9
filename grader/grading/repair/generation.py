"""Lists a program's candidate edits, the most probable first."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from operator import attrgetter

from grader.grading.repair.call_edits import generate_call_edits
from grader.grading.repair.edits import EditContext, SourceEdit
from grader.grading.repair.expression_edits import generate_expression_edits
from grader.grading.repair.insertion_edits import generate_insertion_edits
from grader.grading.repair.statement_edits import generate_statement_edits

MAX_NODES = 400  # Bounds the work on a long answer. Suspect nodes come first.
# Exhaustive insertions cost more than this, and are generated only if cheaper edits fail.
INSERTION_COST = 2.6


def list_modifications(context: EditContext) -> list[SourceEdit]:
    """Edits that change or remove code."""
    edits: list[SourceEdit] = []
    for node in _select_nodes(context):
        if isinstance(node, ast.stmt):
            edits += generate_statement_edits(context, node)
        else:
            edits += generate_expression_edits(context, node)
            edits += generate_call_edits(context, node)
    return edits


def iterate_edits(context: EditContext) -> Iterator[SourceEdit]:
    """All edits by rising cost. An edit that gives the same text as an earlier one is skipped."""
    expressions = [node for node in _select_nodes(context) if isinstance(node, ast.expr)]

    def list_insertions(is_exhaustive: bool) -> list[SourceEdit]:
        return [
            edit
            for node in expressions
            for edit in generate_insertion_edits(context, node, is_exhaustive)
        ]

    def iterate_by_cost() -> Iterator[SourceEdit]:
        edits = context.add_groups([*list_modifications(context), *list_insertions(False)])
        edits.sort(key=attrgetter("cost"))
        yield from (edit for edit in edits if edit.cost < INSERTION_COST)
        remaining = [edit for edit in edits if edit.cost >= INSERTION_COST]
        remaining += context.add_groups(list_insertions(True))
        yield from sorted(remaining, key=attrgetter("cost"))

    listed = set()
    for edit in iterate_by_cost():
        if (key := (edit.splices, edit.is_fitted)) not in listed:
            listed.add(key)
            yield edit


def _select_nodes(context: EditContext) -> list[ast.expr | ast.stmt]:
    trace, nodes = context.trace, context.nodes
    if trace.first_wrong:  # No other code can have caused that value.
        nodes = [node for node in nodes if node in trace.suspects or node in trace.frontier]
    return sorted(nodes, key=lambda node: node not in trace.suspects)[:MAX_NODES]
