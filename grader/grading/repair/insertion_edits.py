"""Edits that apply a missing operation or operand to a value."""

from __future__ import annotations

import ast

from grader.core.trace import TracedValue
from grader.course.source.expressions import get_number, get_root_name
from grader.grading.repair.call_edits import UNARY_OPERATIONS, format_operation
from grader.grading.repair.edits import FRONTIER_PENALTY, EditContext, can_broadcast, is_scalar
from grader.grading.repair.expression_edits import OPERAND_ROLES, SYMBOLS, Edits

OMISSION_BONUS, MAX_OMISSION_SITES = 2.0, 3
# With masks, adding a variable often repairs a result by an algebraic coincidence.
OPERAND_COSTS = {"/": 0.2, "+": 0.8, "-": 0.8}
UNKNOWN_VALUE = TracedValue("", "float", (0, 0, 0), None, 1)
# An operand inside these operators commutes with them, so it is inserted outside only.
PRECEDENCE_CLASSES = {"+": "+-", "-": "+-", "*": "*/", "/": "*/"}
_VALUE_NODES = (
    *(ast.Name, ast.Attribute, ast.Subscript, ast.Call, ast.BinOp, ast.UnaryOp),
    *(ast.Compare, ast.BoolOp, ast.ListComp, ast.Tuple, ast.List),
)


def generate_insertion_edits(context: EditContext, node: ast.expr, is_exhaustive: bool) -> Edits:
    """Without `is_exhaustive`, only the few likeliest insertions, and all at an omission site."""
    parent = context.parents[node]
    is_stored = isinstance(getattr(node, "ctx", None), ast.Store | ast.Del)
    if is_stored or not isinstance(node, _VALUE_NODES) or get_number(node) is not None:
        return
    if isinstance(node, ast.Tuple | ast.List) or isinstance(parent, ast.Expr):
        return
    value = context.trace.values.get(node)
    if value is None:
        value = UNKNOWN_VALUE
    if value.kind == "other":
        return
    # Prefer the line that computes a value to the lines that read it.
    is_assigned = isinstance(parent, ast.Assign | ast.AugAssign | ast.Return)
    cost = 0 if is_assigned else 0.5 if isinstance(node, ast.Name) else 0.2
    if node in context.trace.confirmed and node in context.trace.frontier:
        cost -= FRONTIER_PENALTY  # A missing step follows a value that is still right.
    if is_assigned and isinstance(node, ast.Name):
        cost -= 0.15  # A mere renaming suggests that a step was meant to go here.
    if node in (sites := context.trace.omission_sites[:MAX_OMISSION_SITES]):
        cost = sites.index(node) / 2 - OMISSION_BONUS
        is_exhaustive = not is_exhaustive
    is_indexed = getattr(parent, "value", None) is node and isinstance(parent, ast.Subscript)
    if not is_exhaustive:
        if value.shape == (2,) and isinstance(node, ast.Name) and not is_indexed:
            yield context.create_edit("swapped-pair", node, f"{node.id}[::-1]", 1.1 + cost)
        if not is_indexed:
            yield from _insert_likely_operands(context, node, value, cost)
        return
    if value.shape:
        yield from _rearrange_axes(context, node, value, cost + is_indexed / 2)
        yield from _insert_own_functions(context, node, cost)
    if (
        is_indexed
        or value.kind == "sequence"
        or (
            isinstance(parent, ast.Attribute)
            and (parent.attr in ("shape", "dtype", "size", "ndim"))
        )
    ):
        return
    yield from _insert_operations(context, node, value, cost)
    yield from _insert_operands(context, node, value, cost)


def _is_outermost(context: EditContext, node: ast.expr, symbol: str) -> bool:
    parent = context.parents[node]
    outer = SYMBOLS.get(type(parent.op), " ") if isinstance(parent, ast.BinOp) else " "
    return outer not in PRECEDENCE_CLASSES[symbol]


def _insert_likely_operands(
    context: EditContext, node: ast.expr, value: TracedValue, cost: float
) -> Edits:
    """An unused variable or a constant, on a value that is assigned or is a term of a sum."""
    parent, text = context.parents[node], context.enclose_text(node)
    is_term = isinstance(parent, ast.BinOp) and isinstance(parent.op, ast.Add | ast.Sub)
    if value.kind != "float" or not (is_term or isinstance(parent, ast.stmt)):
        return
    # Of equivalent positions, the last is the one that leaves earlier values right.
    cost += -node.lineno / 1000
    for name, operand in context.get_variables(node).items():
        if name in context.unused_names and _can_combine(value, operand):
            for rank, symbol in enumerate("*/+-"):
                if _is_outermost(context, node, symbol):
                    yield context.create_edit(
                        f"missing-{OPERAND_ROLES[symbol]}",
                        node,
                        f"({text} {symbol} {name})",
                        0.9 + cost + rank / 4,
                        node,
                        name,
                        operations=(symbol,),
                        variant=name,
                    )
    if isinstance(parent, ast.Assign) and _is_mutated_view(context, parent):
        copied = format_operation("copy", text)
        yield context.create_edit("missing-operation", node, copied, 1.4, operations=("copy",))
    if isinstance(parent, ast.stmt):
        yield from _insert_branches(context, node, value, cost)
    yield context.create_edit("scale", node, f"(2 * {text})", 2.5 + cost, is_fitted=True)
    if not is_term:
        yield context.create_edit("offset", node, f"({text} + 1)", 2.9 + cost, is_fitted=True)


def _is_mutated_view(context: EditContext, assignment: ast.Assign) -> bool:
    target = assignment.targets[0]
    return isinstance(assignment.value, ast.Name | ast.Subscript) and any(
        isinstance(node, ast.Subscript)
        and isinstance(node.ctx, ast.Store)
        and get_root_name(node) == getattr(target, "id", None)
        for node in context.parents
    )


def _insert_branches(
    context: EditContext, node: ast.expr, value: TracedValue, cost: float
) -> Edits:
    """Pass an input through unchanged, depending on a flag that the code never reads."""
    variables = context.get_variables(node)
    for flag in sorted(context.unused_names & variables.keys()):
        traced = variables[flag]
        if traced is None or (traced.kind == "bool" and not traced.shape):
            source = next((n for n, v in variables.items() if v and v.shape == value.shape), None)
            for test in (flag, f"not {flag}") if source else ():
                text = f"({context.enclose_text(node)} if {test} else {source})"
                yield context.create_edit(
                    "missing-branch", node, text, 2.2 + cost, flag, variant=test
                )


def _can_combine(value: TracedValue, operand: TracedValue | None) -> bool:
    if operand is None or value is UNKNOWN_VALUE:
        return True
    return operand.kind not in ("other", "sequence") and (
        can_broadcast(value.shape, operand.shape) or can_broadcast(operand.shape, value.shape)
    )


def _insert_operands(
    context: EditContext, node: ast.expr, value: TracedValue, cost: float
) -> Edits:
    text = context.enclose_text(node)
    symbols = [symbol for symbol in "*/+-" if _is_outermost(context, node, symbol)]
    if value.kind == "bool":
        symbols = ["&", "|"]
    for name, operand in context.get_variables(node).items():
        if name == text:
            continue
        forms = {name: 0.0} if _can_combine(value, operand) else {}
        shape = operand.shape if operand else ()
        if shape == (2,) and name in forms:
            forms[f"{name}[::-1]"] = 0.1
        if 0 < len(shape) < len(value.shape) and shape == value.shape[: len(shape)]:
            forms[f"{name}[...{', None' * (len(value.shape) - len(shape))}]"] = 0.3
        if name in forms and (operand is None or operand.kind == "float"):
            forms[f"(1 - {name})"] = 1
        if is_scalar(operand) or (operand is None and name.startswith("self.")):
            forms[f"({name} ** 0.5)"] = 1
        bonus = (name in context.unused_names) + 1.5 * (name in context.suspect_names)
        for form, extra in forms.items():
            for symbol in symbols:
                if extra == 1 and symbol in "+-":
                    continue
                role = "condition" if value.kind == "bool" else OPERAND_ROLES[symbol]
                if extra == 1:
                    role = f"{'complement' if form.startswith('(1') else 'root'}-{role}"
                yield context.create_edit(
                    f"missing-{role}",
                    node,
                    f"({text} {symbol} {form})",
                    3.6 + cost + extra / 2 - bonus + OPERAND_COSTS.get(symbol, 0),
                    node,
                    name,
                    operations=(symbol,),
                    variant=form,
                )
    if value.kind != "bool":
        for kind, suffix in (
            *(("off-by-one-value", suffix) for suffix in ("+ 1", "- 1")),
            *(
                ("missing-half", "/ 2" if value.kind == "float" else "// 2"),
                ("missing-double", "* 2"),
            ),
        ):
            if _is_outermost(context, node, suffix[0]):
                text_cost = 3.1 + cost
                yield context.create_edit(
                    kind, node, f"({text} {suffix})", text_cost, variant=suffix
                )


def _insert_operations(
    context: EditContext, node: ast.expr, value: TracedValue, cost: float
) -> Edits:
    text = context.enclose_text(node)
    if value.kind == "bool":
        negated = f"(~{text})" if value.shape else f"(not {text})"
        yield context.create_edit("inverted", node, negated, 2.6 + cost)
        return
    yield context.create_edit("sign", node, f"(-{text})", 2.9 + cost)
    # An integer argument is a count or an index, whose root is right only by chance.
    is_count = value.kind == "int" and isinstance(context.parents[node], ast.Call)
    if not (value.shape or is_count):  # A Python number, which a framework's functions may refuse.
        for name, power in (("sqrt", 0.5), ("square", 2)):
            powered = f"({text} ** {power})"
            yield context.create_edit(
                "missing-operation", node, powered, 2.8 + cost, operations=(name,)
            )
    if value.kind == "float" or value.shape:
        yield context.create_edit("missing-complement", node, f"(1 - {text})", 2.7 + cost)
    if not value.shape:
        return
    names = ["copy", "stop_gradient", *UNARY_OPERATIONS, "astype", "normalize"]
    for rank, name in enumerate(names):
        replacement = format_operation(name, text)
        yield context.create_edit(
            "missing-operation", node, replacement, 3 + cost + rank / 50, operations=(name,)
        )
    for name in ("sum", "max"):
        replacement = format_operation(name, text)
        yield context.create_edit(
            "missing-operation", node, replacement, 4 + cost, operations=(name,)
        )


def _rearrange_axes(context: EditContext, node: ast.expr, value: TracedValue, cost: float) -> Edits:
    text, rank = context.enclose_text(node), len(value.shape)
    if value.kind == "sequence":
        yield context.create_edit("missing-reversal", node, f"{text}[::-1]", 2.6 + cost)
        return
    for axis in range(-1, -min(rank, 3) - 1, -1):
        is_pair = value.shape[axis] == 2
        replacement = format_operation("flip", text, str(axis))
        yield context.create_edit(
            "swapped-pair" if is_pair else "missing-reversal",
            node,
            replacement,
            3.5 - is_pair + cost,
            variant=axis,
        )
    for axis in range(min(rank - 1, 4)):
        replacement = format_operation("transpose", text, str(axis), str(axis + 1))
        yield context.create_edit(
            "missing-operation",
            node,
            replacement,
            3.4 + cost,
            operations=("transpose",),
            variant=axis,
        )
    for index in ("..., None", "..., None, :", ":, None", ":, None, None", ":, None, None, None"):
        yield context.create_edit("missing-axis", node, f"{text}[{index}]", 3 + cost, variant=index)


def _insert_own_functions(context: EditContext, node: ast.expr, cost: float) -> Edits:
    functions = [name for name, arity in context.program.functions.items() if arity == 1]
    attributes = [name for name in context.program.attributes if name in context.unused_names]
    for name in (*functions, *attributes):
        if name not in context.program.row_ranges:
            text = f"{name}({context.get_text(node)})"
            yield context.create_edit(
                "missing-call", node, text, 1.7 + cost, node, name, variant=name
            )
