"""Names the likeliest statement from the intermediate values alone."""

from __future__ import annotations

import ast
import math
import re
from functools import partial

import numpy as np

from grader.course.source.expressions import get_called_name
from grader.course.source.program import Location, Program, get_location
from grader.grading.repair.expression_edits import SYMBOLS, get_power_name
from grader.grading.repair.intermediates import Trace
from grader.grading.repair.results import Localization

MAX_UNRANKED_STATEMENTS = 2  # Among more, the first is too weak a guess without other evidence.
# These insert infinities on purpose.
MASKING_FUNCTIONS = {"masked_fill", "masked_fill_", "where", "full", "full_like", "float"}
ACTIVATIONS = {"exp", "sqrt", "abs", "relu", "sigmoid", "softmax"}  # Often part of the formula.
# These lose a gradient or the precision of extreme values.
UNSAFE_FUNCTION = re.compile(
    r"(?:np|numpy|math)\.\w+$|(?:^|\.)(?:numpy|eval|get_value|stop_gradient|no_grad|detach|item|tolist|float"
    r"|constant|tensor|round"
    r"|clip|clamp|clip_by_value|log|exp|sqrt|abs|relu|sigmoid|softmax)$"
)


def find_only_suspect(program: Program, has_right_values: bool) -> Location | None:
    """The one statement that can hold the mistake, if the source alone shows it.

    With `has_right_values`, the mistake is an overflow or a lost gradient, which takes a call.
    """
    statements = Trace(program, [], np.zeros((0, 3))).list_suspect_statements()
    if has_right_values and len(statements) > 1:
        calls = [
            node
            for statement in statements
            for node in ast.walk(statement)
            if isinstance(node, ast.Call) and UNSAFE_FUNCTION.search(program.get_text(node.func))
        ]
        return get_location(calls[0]) if len({call.lineno for call in calls}) == 1 else None
    return get_location(statements[0]) if len(statements) == 1 else None


def locate_mistake(trace: Trace, improvable: ast.AST | None = None) -> Localization:
    """An edit of `improvable` brings the result nearer to the expected one."""
    statements = trace.list_suspect_statements()
    # A statement that only unpacks sizes or counts is rarely the mistake.
    computing = [each for each in statements if _computes_array(trace, each)] or statements
    if improvable and (statement := trace.program.get_statement(improvable)) in statements:
        computing = [statement]
    non_finite = _find_non_finite_value(trace)
    likeliest: ast.expr | ast.stmt | None = non_finite or max(
        computing, key=partial(_estimate_likelihood, trace), default=None
    )
    confirmed = _find_last_confirmed(trace, likeliest) if likeliest else None
    unused = None if non_finite else _find_unused_variable(trace)
    if unused:
        later = (each for each in statements if each.lineno > unused.lineno)
        likeliest, confirmed = next(later, unused), None
    elif not (non_finite or confirmed or len(computing) <= MAX_UNRANKED_STATEMENTS):
        likeliest = None
    unsafe = non_finite or _find_unsafe_call(trace)
    return Localization(
        tuple(map(get_location, statements)),
        get_location(likeliest) if likeliest else None,
        (get_location(confirmed), trace.program.quote_node(confirmed)) if confirmed else None,
        unused.id if unused else "",
        _describe_non_finite(trace, non_finite) if non_finite else None,
        get_location(unsafe) if unsafe else None,
        get_location(trace.omission_sites[0]) if trace.omission_sites else None,
        _locate_first_wrong_value(trace) if len(statements) == 1 or not likeliest else None,
    )


def _locate_first_wrong_value(trace: Trace) -> Location | None:
    """None unless a suspect statement computes it."""
    node = trace.first_wrong
    is_computed = node and trace.program.get_statement(node) in trace.list_suspect_statements()
    return get_location(node) if node and is_computed else None


def _estimate_likelihood(trace: Trace, statement: ast.stmt) -> float:
    """Each operation may be the mistake, above all one that directly reads a confirmed value."""
    nodes = list(ast.walk(statement))
    count = sum(isinstance(node, ast.BinOp | ast.Call) and node in trace.suspects for node in nodes)
    assigned = {getattr(node, "id", "") for node in trace.confirmed if _is_computed(trace, node)}
    reads_confirmed = any(
        node in trace.confirmed
        and (_is_computed(trace, node) or getattr(node, "id", 0) in assigned)
        for node in nodes
    )
    return math.sqrt(count) * (2.5 if reads_confirmed else 1)


def _is_computed(trace: Trace, node: ast.AST) -> bool:
    """A mere slice is not: the solution may take the same one for another purpose."""
    if isinstance(getattr(node, "ctx", None), ast.Store):
        node = getattr(trace.program.get_statement(node), "value", node)
    return any(isinstance(each, ast.BinOp | ast.Call | ast.Compare) for each in ast.walk(node))


def _find_last_confirmed(trace: Trace, likeliest: ast.expr | ast.stmt) -> ast.expr | None:
    computed = [
        node
        for node, value in trace.values.items()
        if isinstance(node, ast.expr)
        and node in trace.confirmed
        and node in trace.frontier
        and node.lineno <= likeliest.lineno
        and not value.is_repeated
        and _is_computed(trace, node)
        and (node.lineno == likeliest.lineno or isinstance(node, ast.Name))
    ]
    # Within one statement, the largest expression is the least likely to match by chance.
    return max(
        computed, key=lambda node: (node.lineno, len(trace.program.get_text(node))), default=None
    )


def _find_unused_variable(trace: Trace) -> ast.Name | None:
    """An array that the answer computes and then never reads."""
    read = {
        node.id
        for node in trace.program.parents
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)
    }
    for node, value in trace.values.items():
        is_assigned = isinstance(trace.program.parents[node], ast.Assign) and value.projection
        if isinstance(node, ast.Name) and is_assigned and node.id not in {*read, "_"}:
            return node
    return None


def _computes_array(trace: Trace, statement: ast.stmt) -> bool:
    """Whether `statement` does arithmetic on arrays whose result the solution does not compute."""
    if isinstance(statement, ast.For | ast.While | ast.If | ast.FunctionDef):
        return False
    return any(
        isinstance(node, ast.BinOp | ast.Call | ast.Compare)
        and node in trace.suspects
        and (value := trace.values.get(node)) is not None
        and value.projection is not None
        for node in ast.walk(statement)
    )


def _find_non_finite_value(trace: Trace) -> ast.expr | None:
    nodes = (
        node
        for node, value in trace.values.items()
        if isinstance(node, ast.Call | ast.BinOp)
        and node in trace.suspects
        and not all(map(math.isfinite, value.projection or ()))
        and get_called_name(node) not in MASKING_FUNCTIONS
    )
    return next(nodes, None)


def _describe_non_finite(trace: Trace, node: ast.expr) -> tuple[str, str]:
    operation = get_called_name(node)
    if isinstance(node, ast.BinOp):
        operation = get_power_name(node) or SYMBOLS.get(type(node.op), "")
    return operation, trace.program.quote_node(node)


def _find_unsafe_call(trace: Trace) -> ast.expr | None:
    nodes = [
        node
        for node, value in trace.values.items()
        if isinstance(node, ast.Call)
        and value.projection
        and trace.program.is_editable(node)
        and UNSAFE_FUNCTION.search(trace.program.get_text(node.func))
    ]
    return min(nodes, key=lambda node: get_called_name(node) in ACTIVATIONS, default=None)
