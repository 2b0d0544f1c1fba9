"""Small changes to a function, each of which should change what it computes."""

from __future__ import annotations

import ast
import copy
import textwrap
from collections.abc import Iterator
from typing import Any, NamedTuple

from grader.course.source.definitions import find_definition
from grader.course.source.expressions import create_symmetric_map, get_called_name, get_number

# `<` never becomes `<=`: on random real numbers the two agree.
OPERATORS: dict[type[ast.AST], type[Any]] = {
    **create_symmetric_map((ast.Add, ast.Sub), (ast.Mult, ast.Div), (ast.FloorDiv, ast.Mod)),
    **create_symmetric_map((ast.BitAnd, ast.BitOr), (ast.And, ast.Or), (ast.Eq, ast.NotEq)),
    **create_symmetric_map((ast.Lt, ast.Gt), (ast.LtE, ast.GtE)),
    ast.Pow: ast.Mult,
    ast.MatMult: ast.Mult,
}
OPPOSITE_CALLS = create_symmetric_map(
    ("sum", "mean"),
    ("max", "min"),
    ("maximum", "minimum"),
    ("argmax", "argmin"),
    ("reduce_sum", "reduce_mean"),
    ("reduce_max", "reduce_min"),
    ("any", "all"),
    ("floor", "ceil"),
    ("zeros_like", "ones_like"),
)
SIGN_INVARIANT_CALLS = {"abs", "square"}
DROPPABLE_CALLS = SIGN_INVARIANT_CALLS | {
    *("exp", "log", "sqrt", "floor", "clip", "sigmoid", "softmax", "softplus", "relu", "tanh"),
    *("stop_gradient", "transpose", "swapaxes"),
}
# A number below or above these stands for "almost 0" or "infinite", and twice it does as well.
MIN_MAGNITUDE, MAX_MAGNITUDE = 1e-5, 1e4


class Mutant(NamedTuple):
    line: int
    change: str
    source: str  # The whole definition, indented as in the solution.


def generate_mutants(solution: str, task: str) -> list[Mutant]:
    """Distinct mutants of the body of the definition `task`, with the solution's line numbers."""
    function = find_definition(ast.parse(solution).body, task)
    if function is None:
        return []
    indent = solution.split("\n")[function.lineno - 1][: function.col_offset]
    mutants: dict[str, Mutant] = {}
    for node, parent in _iterate_nodes(function):
        for changed in _mutate_node(node, parent):
            # Seeding the memo makes the copy hold `changed` where `node` was.
            source = ast.unparse(copy.deepcopy(function, {id(node): changed}))
            context = parent if _needs_context(node, parent) else node
            after = ast.unparse(copy.deepcopy(context, {id(node): changed}))
            change = f"{ast.unparse(context)}  →  {after}"
            mutants.setdefault(
                source, Mutant(getattr(node, "lineno", 0), change, textwrap.indent(source, indent))
            )
    mutants.pop(ast.unparse(function), None)
    return list(mutants.values())


def _iterate_nodes(parent: ast.AST) -> Iterator[tuple[ast.AST, ast.AST]]:
    """Each node that takes part in computing the result, with its parent."""
    for field, value in ast.iter_fields(parent):
        if field in ("annotation", "returns", "decorator_list"):
            continue
        for node in value if isinstance(value, list) else [value]:
            if isinstance(node, ast.arguments | ast.Assert | ast.Raise | ast.JoinedStr):
                continue
            if isinstance(node, ast.AST):
                yield node, parent
                if get_number(node) is None:
                    yield from _iterate_nodes(node)


def _needs_context(node: ast.AST, parent: ast.AST) -> bool:
    small = isinstance(node, ast.Slice | ast.Constant) or get_number(node) is not None
    return small and isinstance(parent, ast.expr | ast.keyword | ast.Assign)


def _mutate_node(node: ast.AST, parent: ast.AST) -> Iterator[ast.AST]:
    if (number := get_number(node)) is not None:
        yield from map(_create_literal, _mutate_number(number, parent))
        return
    match node:
        case ast.Constant(value=bool(flag)):
            yield ast.Constant(not flag)
        case ast.BinOp():
            yield from _mutate_arithmetic(node, parent)
        case ast.AugAssign(op=op) | ast.BoolOp(op=op) if type(op) in OPERATORS:
            yield _replace_fields(node, op=OPERATORS[type(op)]())
        case ast.Compare(ops=[comparison]) if type(comparison) in OPERATORS:
            yield _replace_fields(node, ops=[OPERATORS[type(comparison)]()])
        case ast.UnaryOp(op=ast.USub() | ast.Not() | ast.Invert()) if not _is_sign_invariant(
            parent
        ):
            yield node.operand
        case ast.Slice():
            yield from _mutate_slice(node)
        case ast.Call():
            yield from _mutate_call(node)


def _mutate_arithmetic(node: ast.BinOp, parent: ast.AST) -> Iterator[ast.AST]:
    if _is_neutral(node.right, node.op):
        return
    if type(node.op) in OPERATORS:
        yield _replace_fields(node, op=OPERATORS[type(node.op)]())
    yield node.left
    if _is_neutral(node.left, node.op) and isinstance(node.op, ast.Add | ast.Mult):
        return
    if isinstance(node.op, ast.Add | ast.Mult | ast.BitAnd | ast.BitOr):
        yield node.right
    elif isinstance(node.op, ast.Div) or (
        isinstance(node.op, ast.Sub) and not _is_sign_invariant(parent)
    ):
        yield _replace_fields(node, left=node.right, right=node.left)


def _is_neutral(operand: ast.expr, op: ast.operator) -> bool:
    """Whether the operand is an identity element or an epsilon."""
    if (number := get_number(operand)) is None:
        return False
    if isinstance(op, ast.Add | ast.Sub):
        return abs(number) < MIN_MAGNITUDE
    return number == 1 and isinstance(op, ast.Mult | ast.Div | ast.Pow)


def _mutate_slice(node: ast.Slice) -> Iterator[ast.AST]:
    if node.step:
        yield _replace_fields(node, step=None)
    lower, upper = get_number(node.lower), get_number(node.upper)
    if lower is not None and upper is not None:
        for shift in (1, -1) if lower else (1,):
            yield _replace_fields(
                node, lower=_create_literal(lower + shift), upper=_create_literal(upper + shift)
            )


def _mutate_call(node: ast.Call) -> Iterator[ast.AST]:
    name = get_called_name(node)
    if opposite := OPPOSITE_CALLS.get(name):
        if isinstance(node.func, ast.Attribute):
            yield _replace_fields(node, func=_replace_fields(node.func, attr=opposite))
        elif opposite in ("max", "min", "any", "all"):
            yield _replace_fields(node, func=ast.Name(opposite))
    if name in DROPPABLE_CALLS and node.args and not isinstance(node.args[0], ast.Starred):
        yield node.args[0]


def _mutate_number(number: float, parent: ast.AST) -> Iterator[float]:
    if number and not MIN_MAGNITUDE < abs(number) < MAX_MAGNITUDE:
        return
    if isinstance(number, float):
        yield 2 * number or 1.0
    elif isinstance(parent, ast.Slice) and parent.upper and get_number(parent.upper) == number:
        yield number - 1  # A slice that ends too late is often the same slice.
    elif number >= 0:
        yield number + 1
    elif number != -1 or not isinstance(parent, ast.Tuple | ast.List) or _is_index(parent):
        yield number - 1  # In a shape, NumPy reads any negative size as -1.


def _is_index(node: ast.Tuple | ast.List) -> bool:
    return any(isinstance(item, ast.Slice) or ast.unparse(item) == "..." for item in node.elts)


def _is_sign_invariant(node: ast.AST) -> bool:
    if isinstance(node, ast.BinOp):
        return isinstance(node.op, ast.Pow) and get_number(node.right) == 2
    return isinstance(node, ast.Call) and get_called_name(node) in SIGN_INVARIANT_CALLS


def _create_literal(number: float) -> ast.expr:
    return ast.parse(repr(number), mode="eval").body


def _replace_fields[T: ast.AST](node: T, **fields: object) -> T:
    changed = copy.copy(node)
    vars(changed).update(fields)
    return changed
