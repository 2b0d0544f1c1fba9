"""Edits of calls: another function, other options, or no call at all."""

from __future__ import annotations

import ast

from grader.course.source.expressions import get_called_name, get_number
from grader.course.source.program import Splice
from grader.execution.backends.operations import OPERATIONS_NAME
from grader.grading.repair.edits import EditContext
from grader.grading.repair.expression_edits import (
    AXIS_FUNCTIONS,
    AXIS_KEYWORDS,
    SYMBOLS,
    Edits,
    get_power_name,
    permute_elements,
)

# Functions of one library that take the same arguments.
FAMILIES = [
    family.split()
    for family in (
        "argmax argmin max min",
        "sum mean prod max min median",
        "maximum minimum",
        "max maximum",
        "min minimum",
        "amax amin",
        "any all max",
        "var std",
        "floor ceil round rint",
        "zeros ones",
        "zeros_like ones_like",
        "empty zeros",
        "triu tril",
        "logical_and logical_or",
        "greater less greater_equal less_equal",
        "concatenate stack",
        "hstack vstack",
        "repeat tile",
        "sort argsort",
        "rand randn",
        "rand_like randn_like",
        "uniform normal",
        "multiply divide matmul",
        "add subtract",
        "log log2 log10 log1p",
        "softmax log_softmax",
        "binary_crossentropy categorical_crossentropy",
        "sigmoid_cross_entropy_with_logits softmax_cross_entropy_with_logits",
    )
]
# Each unary operation, with its attribute of `Operations`.
UNARY_OPERATIONS = {
    **{name: name for name in ("sigmoid", "tanh", "relu", "exp", "log", "sqrt", "square", "abs")},
    "softmax": "compute_softmax",
    "floor": "floor",
}
REPLACEABLE_OPERATIONS = {*UNARY_OPERATIONS, "softplus", "clip", "clamp", "clip_by_value", "round"}
REDUCTIONS = {"sum", "mean", "prod", "max", "min", "amax", "amin", "any", "all", "var", "std"}
COMMUTATIVE_FUNCTIONS = {"maximum", "minimum", "max", "min", "add", "multiply", "logical_and"}
# The keyword that a function may lack, and the kind of mistake.
OPTIONS = {
    "meshgrid": ("indexing='ij'", "axis-order"),
    "var": ("unbiased=False", "variance-correction"),
    "std": ("unbiased=False", "variance-correction"),
    "Linear": ("bias=False", "option"),
    "Dense": ("use_bias=False", "option"),
    "choice": ("replace=False", "option"),
}
KEYWORD_KINDS = {
    **dict.fromkeys(("ddof", "unbiased", "correction"), "variance-correction"),
    **dict.fromkeys(AXIS_KEYWORDS, "axis"),
    "indexing": "axis-order",
    "dtype": "dtype",
}


def format_operation(name: str, *arguments: str) -> str:
    return f"{OPERATIONS_NAME}.{UNARY_OPERATIONS.get(name, name)}({', '.join(arguments)})"


def generate_call_edits(context: EditContext, node: ast.expr) -> Edits:
    if isinstance(node, ast.Call):
        name = get_called_name(node).removeprefix("reduce_")
        yield from _replace_function(context, node, name)
        yield from _edit_keywords(context, node, name)
        yield from _remove_call(context, node, name)
        yield from _reorder_operations(context, node)
        yield from _edit_reshape(context, node, name)
        if name not in COMMUTATIVE_FUNCTIONS:
            yield from permute_elements(context, node, node.args)
        if name in REPLACEABLE_OPERATIONS and (operand := context.get_operand(node)):
            yield from _replace_unary_operation(context, node, name, operand)
        if "entropy" in name:
            yield from _replace_cross_entropy(context, node)
    elif isinstance(node, ast.BinOp):
        if name := get_power_name(node):
            yield from _replace_unary_operation(context, node, name, node.left)
        yield from _move_operand_into_call(context, node)


def _replace_function(context: EditContext, node: ast.Call, name: str) -> Edits:
    callee = context.get_text(node.func)
    for family in FAMILIES:
        for rank, other in enumerate(family if name in family else ()):
            if other != name:
                text, cost = callee.removesuffix(name) + other, 0.7 + rank / 8
                edit = context.create_edit("function", node, "", cost, operations=(name, other))
                edit.splices = (context.program.create_splice(node.func, text),)
                yield edit
    functions = context.program.functions
    if callee in functions:
        others = [other for other in functions if functions[other] == functions[callee]]
    else:
        others = [*context.program.attributes] if callee in context.program.attributes else []
    for other in others:
        if other != callee:
            cost = 1.2 if other in context.unused_names else 2.2
            edit = context.create_edit("callee", node, "", cost, node.func, variant=other)
            edit.splices = (context.program.create_splice(node.func, other),)
            yield edit


def _replace_unary_operation(
    context: EditContext, node: ast.expr, name: str, operand: ast.expr
) -> Edits:
    text = context.get_text(operand)
    for rank, other in enumerate(UNARY_OPERATIONS):
        if other != name:
            replacement, cost = format_operation(other, text), 1.4 + rank / 20
            yield context.create_edit("function", node, replacement, cost, operations=(name, other))
    if name in ("square", "abs") and isinstance(operand, ast.BinOp):
        sides = [context.get_text(operand.left), context.get_text(operand.right)]
        for function in ("compute_cross_entropy", "compute_probability_cross_entropy"):
            for step in (1, -1):
                yield context.create_edit(
                    "function",
                    node,
                    format_operation(function, *sides[::step]),
                    2.3,
                    operations=(f"{name}_error", "binary_crossentropy"),
                    variant=(function, step),
                )


def _replace_cross_entropy(context: EditContext, node: ast.Call) -> Edits:
    arguments = [*node.args, *(keyword.value for keyword in node.keywords)][:2]
    if len(arguments) < 2:
        return
    target, prediction = map(context.enclose_text, arguments)
    operations = (get_called_name(node), "square_error")
    for activation in ("copy", "sigmoid", "softmax"):
        text = f"({target} - {format_operation(activation, prediction)}) ** 2"
        yield context.create_edit(
            "function", node, f"({text})", 2.3, operations=operations, variant=activation
        )
    text = format_operation("compute_cross_entropy", target, prediction)
    if "losses" in context.get_text(node.func):
        yield context.create_edit("averaged-loss", node, text, 1.5, node.func)
    elif "binary" not in operations[0] and "sigmoid" not in operations[0]:
        operations = (operations[0], "binary_crossentropy")
        yield context.create_edit("function", node, text, 1.5, operations=operations)
    if isinstance(inner := arguments[1], ast.Call) and get_called_name(inner) == "sigmoid":
        logits = context.get_text(context.get_operand(inner) or inner)
        text = format_operation("compute_cross_entropy", target, logits)
        yield context.create_edit("saturation", node, text, 1.3, inner)


def _edit_keywords(context: EditContext, node: ast.Call, name: str) -> Edits:
    callee = context.get_text(node.func)
    positional = [context.get_text(argument) for argument in node.args]
    keywords = {keyword.arg: context.get_text(keyword) for keyword in node.keywords}

    def replace_keyword(kind: str, key: str, text: str, cost: float) -> Edits:
        arguments = filter(None, [*positional, *(keywords | {key: text}).values()])
        yield context.create_edit(
            kind,
            node,
            f"{callee}({', '.join(arguments)})",
            cost,
            node,
            key,
            operations=(name,),
            variant=(key, text),
        )

    for keyword in node.keywords:
        key, flag = keyword.arg or "", getattr(keyword.value, "value", None)
        kind = KEYWORD_KINDS.get(key, "option")
        if key == "from_logits":
            kind = "probabilities-as-logits" if flag else "logits-as-probabilities"
        elif key.startswith("keepdim"):
            kind = "extra-axis" if flag else "dropped-axis"
        text = f"{key}={not flag}" if isinstance(flag, bool) else ""
        yield from replace_keyword(kind, key, text, 1 if text else 1.4)
    if name.endswith("crossentropy") and "from_logits" not in keywords:
        yield from replace_keyword(
            "logits-as-probabilities", "from_logits", "from_logits=True", 0.5
        )
    if name in OPTIONS and (key := OPTIONS[name][0].partition("=")[0]) not in keywords:
        yield from replace_keyword(OPTIONS[name][1], key, OPTIONS[name][0], 1)
    has_axis = AXIS_KEYWORDS & keywords.keys() or any(
        get_number(argument) is not None for argument in node.args
    )
    if name in AXIS_FUNCTIONS and not has_axis:
        for rank, axis in enumerate((-1, 0, 1, -2, 2)):
            yield from replace_keyword(
                "missing-axis-argument", "axis", f"axis={axis}", 1 + rank / 4
            )
        if name in REDUCTIONS:
            yield from replace_keyword("missing-axis-argument", "axis", "axis=-1, keepdims=True", 2)
    if name in REDUCTIONS and has_axis and not keywords.keys() & {"keepdims", "keepdim"}:
        yield from replace_keyword("dropped-axis", "keepdims", "keepdims=True", 1.1)


def _remove_call(context: EditContext, node: ast.Call, name: str) -> Edits:
    operand = context.get_operand(node)
    for index, kept in enumerate(dict.fromkeys([operand, *node.args][:4])):
        if kept is not None and not isinstance(kept, ast.Constant | ast.Starred):
            text, cost = context.enclose_text(kept), 1 if index == 0 else 1.8
            yield context.create_edit(
                "extra-operation", node, text, cost, operations=(name,), variant=index
            )


def _replace_child(context: EditContext, node: ast.expr, child: ast.expr, text: str) -> str:
    """The text of `node`, with `text` in place of `child`."""
    outer, inner = (context.program.create_splice(each, "") for each in (node, child))
    row = context.program.rows[outer.row]
    return f"{row[outer.start : inner.start]}({text}){row[inner.end : outer.end]}"


def _reorder_operations(context: EditContext, node: ast.Call) -> Edits:
    """Apply the call before the operation that computes its operand, instead of after it."""
    inner, name = context.get_operand(node), get_called_name(node)
    if isinstance(inner, ast.Call) and (operand := context.get_operand(inner)):
        text = _replace_child(context, node, inner, context.get_text(operand))
        operations = (name, get_called_name(inner))
        replacement = _replace_child(context, inner, operand, text)
        yield context.create_edit("call-order", node, replacement, 2.1, operations=operations)
    elif isinstance(inner, ast.BinOp) and (symbol := SYMBOLS.get(type(inner.op))):
        plain = [context.enclose_text(side) for side in (inner.left, inner.right)]
        called = [_replace_child(context, node, inner, text) for text in plain]
        for index, (left, right) in enumerate(
            [called, (called[0], plain[1]), (plain[0], called[1])]
        ):
            text = f"({left} {symbol} {right})"
            yield context.create_edit(
                "call-order", node, text, 2.1, operations=(name, symbol), variant=index
            )


def _move_operand_into_call(context: EditContext, node: ast.BinOp) -> Edits:
    """`f(a) + b` becomes `f(a + b)`, and so does `f(a) + f(b)`."""
    symbol, sides = SYMBOLS.get(type(node.op)), (node.left, node.right)
    operands = [context.get_operand(side) if isinstance(side, ast.Call) else None for side in sides]
    for index, (call, operand) in enumerate(zip(sides, operands, strict=True)):
        if symbol is None or operand is None:
            continue
        parts: list[ast.expr] = [*sides]
        parts[index] = operand
        if get_called_name(node.left) == get_called_name(node.right):
            parts[1 - index] = operands[1 - index] or parts[1 - index]
        inner = f" {symbol} ".join(map(context.enclose_text, parts))
        yield context.create_edit(
            "call-order",
            node,
            _replace_child(context, call, operand, inner),
            2.1,
            operations=(symbol, get_called_name(call)),
            variant=index,
        )


def _edit_reshape(context: EditContext, node: ast.Call, name: str) -> Edits:
    """A reshape straight to the target shape, where two axes had to be transposed."""
    if name not in ("reshape", "view") or not node.args:
        return
    last = node.args[-1]
    sizes = last.elts if isinstance(last, ast.Tuple | ast.List) else node.args
    for axis in range(len(sizes) - 1):
        first, second = sizes[axis : axis + 2]
        row, start, end, _ = context.program.create_splice(node, "")
        edit = context.create_edit("reshape-order", node, "", 2.2, variant=axis)
        edit.splices = (
            Splice(row, start, start, f"{OPERATIONS_NAME}.transpose("),
            context.program.create_splice(first, context.get_text(second)),
            context.program.create_splice(second, context.get_text(first)),
            Splice(row, end, end, f", {axis}, {axis + 1})"),
        )
        yield edit
