"""Edits of operators, variables, numbers, indices and sequences."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from itertools import combinations
from typing import Any

from grader.core.trace import TracedValue
from grader.course.source.expressions import get_called_name, get_number
from grader.execution.backends.operations import OPERATIONS_NAME
from grader.grading.repair.edits import EditContext, SourceEdit, can_broadcast, is_scalar

type Edits = Iterator[SourceEdit]

SYMBOLS: dict[type[ast.AST], str] = {
    **{ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Mod: "%"},
    **{ast.Pow: "**", ast.MatMult: "@", ast.BitAnd: "&", ast.BitOr: "|", ast.BitXor: "^"},
    **{ast.And: "and", ast.Or: "or", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="},
    **{ast.Eq: "==", ast.NotEq: "!=", ast.In: "in", ast.NotIn: "not in"},
}
# The likeliest replacement comes first.
REPLACEMENTS = {
    "+": ("-", "*"),
    "-": ("+", "/"),
    "*": ("/", "+", "**", "@"),
    "/": ("*", "//", "-"),
    "//": ("/", "%", "*"),
    "%": ("//",),
    "**": ("*",),
    "@": ("*",),
    "&": ("|",),
    "|": ("&",),
    "^": ("**",),
}
OPPOSITE_COMPARISONS = {"<": ">", "<=": ">=", "==": "!=", "in": "not in"}
OPPOSITE_COMPARISONS |= {second: first for first, second in OPPOSITE_COMPARISONS.items()}
OPERAND_ROLES = {"+": "term", "-": "term", "*": "factor", "/": "divisor", "//": "divisor"}
AXIS_KEYWORDS = {"axis", "dim", "axes", "dims", "perm"}
AXIS_FUNCTIONS = {
    *("sum", "mean", "prod", "max", "min", "amax", "amin", "any", "all", "var", "std", "median"),
    *("argmax", "argmin", "sort", "argsort", "softmax", "log_softmax", "logsumexp", "cumsum"),
    *("concatenate", "concat", "cat", "stack", "expand_dims", "unsqueeze", "squeeze", "flip"),
    *("transpose", "swapaxes", "permute", "permute_dimensions", "moveaxis", "unstack", "reverse"),
}
MAX_PERMUTED_LENGTH = 6


def generate_expression_edits(context: EditContext, node: ast.expr) -> Edits:
    if (number := get_number(node)) is not None:
        if get_number(context.parents[node]) is None:
            yield from _edit_number(context, node, number)
            yield from _replace_expression(context, node)
        return
    if isinstance(node, ast.Call | ast.BinOp | ast.Subscript):
        yield from _replace_expression(context, node)
    match node:
        case ast.BinOp():
            yield from _edit_arithmetic(context, node)
            yield from _regroup_operands(context, node)
        case ast.BoolOp(op=operator, values=values):
            texts = [context.enclose_text(value) for value in values]
            old, new = ("and", "or") if isinstance(operator, ast.And) else ("or", "and")
            text = f"({f' {new} '.join(texts)})"
            yield context.create_edit("operator", node, text, 1, operations=(old, new))
            for index, value in enumerate(values):
                text = f"({f' {old} '.join(texts[:index] + texts[index + 1 :])})"
                yield context.create_edit("extra-condition", node, text, 1.5, value, variant=index)
        case ast.Compare(ops=[operator]) if type(operator) in SYMBOLS:
            yield from _edit_comparison(context, node, SYMBOLS[type(operator)])
        case ast.UnaryOp(op=operator, operand=operand):
            kind = "sign" if isinstance(operator, ast.USub) else "inverted"
            yield context.create_edit(kind, node, context.enclose_text(operand), 1)
        case ast.Constant(value=bool(flag)) if not isinstance(context.parents[node], ast.keyword):
            yield context.create_edit("inverted", node, str(not flag), 1.5)
        case ast.Constant(value=str(text)):
            yield from _edit_string(context, node, text)
        case ast.Attribute(attr="T" | "mT" | "data" as attribute, value=operand):
            text, name = (
                context.enclose_text(operand),
                "detach" if attribute == "data" else "transpose",
            )
            yield context.create_edit("extra-operation", node, text, 1, operations=(name,))
        case ast.Name(ctx=ast.Store(), id=name) if name == "_" or name in context.unused_names:
            traced = context.trace.values.get(node)
            for other, stored in context.get_variables(node).items():
                if traced and stored and traced.shape == stored.shape and other != name:
                    yield context.create_edit(
                        "unstored", node, other, 1.4, node, other, variant=other
                    )
        case ast.Name(ctx=ast.Load()) | ast.Attribute(value=ast.Name(id="self")):
            yield from _replace_variable(context, node)
        case ast.Slice():
            yield from _edit_slice(context, node)
        case ast.Subscript():
            yield from _edit_subscript(context, node)
        case ast.Tuple(elts=elements) | ast.List(elts=elements):
            yield from permute_elements(context, node, elements)
        case ast.IfExp(test=test, body=body, orelse=orelse):
            yield context.create_edit("inverted", test, f"(not {context.enclose_text(test)})", 1)
            for index, branch in enumerate((body, orelse)):
                text = context.enclose_text(branch)
                yield context.create_edit("extra-condition", node, text, 2, test, variant=index)


def get_power_name(node: ast.BinOp) -> str:
    """The function that `node` is equivalent to, if it is a square or a square root."""
    exponent = get_number(node.right) if isinstance(node.op, ast.Pow) else None
    return {2: "square", 0.5: "sqrt"}.get(exponent or 0, "")


def permute_elements(context: EditContext, parent: ast.expr, elements: list[ast.expr]) -> Edits:
    """Swap two of `elements`, or two pairs of them."""
    count = len(elements)
    if not 2 <= count <= MAX_PERMUTED_LENGTH:
        return
    swaps = [[pair] for pair in combinations(range(count), 2)]
    if count >= 4:
        swaps += [[(0, 1), (2, 3)], [(0, 2), (1, 3)], [(0, 3), (1, 2)]]
    texts = [context.get_text(element) for element in elements]
    for swap in swaps:
        first, second = swap[0]
        moved = {texts[index] for pair in swap for index in pair}
        if texts[first] == texts[second] or "..." in moved:
            continue
        is_new_axis = bool(moved & {"None", "np.newaxis", "tf.newaxis"})
        edit = context.create_edit(
            "new-axis-position" if is_new_axis else "order",
            parent,
            "",
            1.2 + 0.3 * (second - first - 1) + 0.1 * count,
            *([context.parents[parent]] if is_new_axis else [elements[first], elements[second]]),
            variant=swap,
        )
        edit.splices = tuple(
            context.program.create_splice(elements[target], texts[source])
            for pair in swap
            for target, source in (pair, pair[::-1])
        )
        yield edit


def _edit_arithmetic(context: EditContext, node: ast.BinOp) -> Edits:
    if (symbol := SYMBOLS.get(type(node.op))) is None:
        return
    left, right = context.enclose_text(node.left), context.enclose_text(node.right)
    for rank, other in enumerate(REPLACEMENTS[symbol]):
        text = f"({left} {other} {right})"
        # Dividing by a number is multiplying by another one, which is the plainer explanation.
        cost = 1 + rank / 2 + ({symbol, other} == {"*", "/"} and get_number(node.right) is not None)
        yield context.create_edit("operator", node, text, cost, operations=(symbol, other))
    if symbol == "*" and get_number(node.right) == 2 and isinstance(node.left, ast.BinOp):
        factor, inner = context.enclose_text(node.left.right), SYMBOLS.get(type(node.left.op))
        text = f"({context.enclose_text(node.left.left)} {inner} {factor} ** 2)"
        yield context.create_edit("operator", node, text, 1.5, operations=("*", "**"))
    if symbol in ("-", "/", "//", "@"):
        yield context.create_edit("operand-order", node, f"({right} {symbol} {left})", 1.2)
    if symbol == "-" and get_number(node.left) == 1:
        yield context.create_edit("extra-complement", node, right, 0.9)
        return
    if symbol == "*" and (traced := context.trace.values.get(node.right)) and len(traced.shape) > 1:
        text = f"({left} - 1e9 * (1 - 1.0 * {right}))"
        yield context.create_edit("mask-product", node, text, 2.9, node.right)
    role = OPERAND_ROLES.get(symbol, "condition" if symbol in "&|" else "factor")
    if symbol == "**":
        operation = get_power_name(node) or "**"
        yield context.create_edit("extra-operation", node, left, 1.1, operations=(operation,))
    else:
        kind = "extra-modulo" if symbol == "%" else f"extra-{role}"
        cost = 0.9 if get_number(node.right) == 1 else 1.1
        yield context.create_edit(kind, node, left, cost, node.right, operations=(symbol,))
    if symbol in ("+", "*", "&", "|", "@"):
        yield context.create_edit(
            f"extra-{role}", node, right, 1.1, node.left, operations=(symbol,), variant="left"
        )


def _regroup_operands(context: EditContext, node: ast.BinOp) -> Edits:
    enclose, outer = context.enclose_text, SYMBOLS.get(type(node.op))
    for side, inner in (("left", node.left), ("right", node.right)):
        if not isinstance(inner, ast.BinOp) or not (symbol := SYMBOLS.get(type(inner.op))):
            continue
        first, second = enclose(inner.left), enclose(inner.right)
        if side == "left":
            other = enclose(node.right)
            texts = [f"{first} {symbol} ({second} {outer} {other})"]
            texts.append(f"({first} {outer} {other}) {symbol} {second}")
        else:
            other = enclose(node.left)
            texts = [f"({other} {outer} {first}) {symbol} {second}"]
            texts.append(f"{first} {symbol} ({other} {outer} {second})")
        for index, text in enumerate(texts if {outer, symbol} not in ({"*"}, {"+"}) else ()):
            yield context.create_edit("grouping", node, f"({text})", 1.9, variant=(side, index))


def _edit_comparison(context: EditContext, node: ast.Compare, symbol: str) -> Edits:
    left, right = context.enclose_text(node.left), context.enclose_text(node.comparators[0])
    others = {OPPOSITE_COMPARISONS[symbol]: "comparison-direction"}
    if symbol[0] in "<>":
        toggled = symbol[0] if len(symbol) == 2 else f"{symbol}="
        others |= {toggled: "comparison-boundary"}
        others |= {OPPOSITE_COMPARISONS[toggled]: "comparison-direction"}
    if "in" not in symbol:
        others |= {other: "comparison" for other in ("<", ">", "==", "!=") if other not in others}
    for rank, (other, kind) in enumerate(others.items()):
        text = f"({left} {other} {right})"
        yield context.create_edit(kind, node, text, 1 + rank / 5, variant=other)


def _replace_variable(context: EditContext, node: ast.expr) -> Edits:
    old, variables = context.get_text(node), context.get_variables(node)
    old_value = context.trace.values.get(node) or variables.get(old)
    statement = context.program.get_statement(node)
    for name, value in variables.items():
        if name == old or (cost := _estimate_replacement_cost(old_value, value)) is None:
            continue
        cost -= 0.6 * (name in context.unused_names) + 0.2 * _have_similar_names(old, name)
        yield context.create_edit("variable", node, name, cost, node, variant=name)
    if is_scalar(old_value) and old_value and old_value.kind == "int":
        yield from _replace_with_size(context, node, "variable", 3)
    # Exchange two variables throughout the statement, once for each pair.
    reads = [
        other
        for other in ast.walk(statement)
        if isinstance(other, ast.Name | ast.Attribute)
        and other.lineno == node.lineno
        and isinstance(other.ctx, ast.Load)
    ]
    texts = [context.get_text(other) for other in reads]
    if node not in reads or reads[texts.index(old)] is not node:
        return
    for name in dict.fromkeys(texts):
        if name > old and name in variables:
            cost = _estimate_replacement_cost(old_value, variables[name])
            if cost is not None and cost < 2.1:
                edit = context.create_edit("order", node, "", cost + 0.2, old, name, variant=name)
                edit.splices = tuple(
                    context.program.create_splice(other, name if text == old else old)
                    for other, text in zip(reads, texts, strict=True)
                    if text in (old, name)
                )
                yield edit


def _replace_expression(context: EditContext, node: ast.expr) -> Edits:
    """Replace an operand with a variable that it does not read, such as a wrong divisor."""
    if not isinstance(context.parents[node], ast.BinOp):
        return
    old = context.trace.values.get(node)
    read = {context.get_text(each) for each in ast.walk(node) if isinstance(each, ast.Name)}
    for name, value in context.get_variables(node).items():
        if name in read or value is None or value.kind in ("other", "bool"):
            continue
        is_pair = value.shape == (2,)
        is_target = name in context.unused_names and get_number(node) is not None
        if (old and old.shape == value.shape) or is_pair or is_target:
            cost = 2.3 if name in context.unused_names else 3.3
            for text in (name, f"{name}[::-1]")[: 1 + is_pair]:
                yield context.create_edit("operand", node, text, cost, node, name, variant=text)


def _estimate_replacement_cost(old: TracedValue | None, new: TracedValue | None) -> float | None:
    if old is None or new is None:
        return 2.8
    if old.projection and old.projection == new.projection and old.shape == new.shape:
        return None
    if old.shape == new.shape:
        return 2 if old.kind == new.kind else 3
    if "other" in (old.kind, new.kind) or bool(old.shape) != bool(new.shape):
        return None
    if can_broadcast(old.shape, new.shape) or can_broadcast(new.shape, old.shape):
        return 2.6
    return 2.9 if len(old.shape) == len(new.shape) or old.shape[-1] == new.shape[-1] else 4


def _have_similar_names(name: str, other: str) -> bool:
    return len(name) == len(other) or not set(name.split("_")).isdisjoint(other.split("_"))


def _edit_number(context: EditContext, node: ast.expr, number: float) -> Edits:
    parent = context.parents[node]
    owner = context.parents[parent] if isinstance(parent, ast.Tuple | ast.List) else parent
    is_integer = isinstance(number, int)
    if is_integer and (
        getattr(owner, "arg", "") in AXIS_KEYWORDS
        or get_called_name(owner).removeprefix("reduce_") in AXIS_FUNCTIONS
    ):
        call: Any = context.parents[owner] if isinstance(owner, ast.keyword) else owner
        for rank, axis in enumerate(axis for axis in (-1, 0, 1, -2, 2, 3, -3) if axis != number):
            cost = 1.02 + rank / 10
            yield context.create_edit("axis", node, str(axis), cost, call, variant=axis)
        return
    if not isinstance(parent, ast.Slice):
        is_index = is_integer and isinstance(owner, ast.Subscript)
        quoted = owner if isinstance(owner, ast.expr) else context.program.get_statement(node)
        for kind, value, cost in _list_numbers(context, parent, number, is_index):
            if value != number:
                variant = value - number
                text = f"({value!r})"
                yield context.create_edit(kind, node, text, cost, quoted, node, variant=variant)
        if not is_index and isinstance(parent, ast.BinOp | ast.Assign | ast.AugAssign):
            text = f"({2 * number or 1!r})"
            yield context.create_edit("number", node, text, 1.6, quoted, node, is_fitted=True)
    for name, traced in context.get_variables(node).items():
        if is_scalar(traced) or (traced is None and name.startswith("self.")):
            cost = 1.2 if name in context.unused_names else 2.4
            yield context.create_edit("hard-coded", node, name, cost, node, name, variant=name)
    if number >= 2 and number % 1 == 0:
        yield from _replace_with_size(context, node, "hard-coded-size", 2.7)


def _list_numbers(
    context: EditContext, parent: ast.AST, number: float, is_index: bool
) -> Iterator[tuple[str, float, float]]:
    """The kind of mistake, the replacement and the cost of each alternative to `number`."""
    if is_index:
        for value in dict.fromkeys((number + 1, number - 1, number + 2, number - 2, 0, -1)):
            yield "index", value, 1 + min(abs(value - number), 3) / 4
        return
    if isinstance(parent, ast.Compare) and number == 0:  # Another bound may pass by chance.
        yield from (("sign-test", step, 1.5) for step in (1, -1))
    elif number % 1 == 0:
        yield from (("number", number + step, 1.5) for step in (1, -1))
    if isinstance(parent, ast.Compare) and isinstance(parent.ops[0], ast.Eq | ast.NotEq):
        return  # Any other number would match one case only by chance.
    yield from (("number", value, 1.7) for value in context.program.numbers)
    yield from (("number", value, 2.2) for value in (0, 1, 2 * number, number / 2, -number))
    yield from (("number", value, 2.8) for value in (10 * number, number / 10))
    if get_called_name(parent).rstrip("_") in ("masked_fill", "where"):
        yield "mask-value", -1e30, 1.3
    if isinstance(parent, ast.Compare) and 0 < number < 1:
        yield from (("number", tenths / 10, 2.4) for tenths in range(1, 10))
    if get_called_name(parent) == "range":
        yield "iteration-count", 300, 2
    if 0 < abs(number) < 0.1 or abs(number) > 100:
        yield "number", number * 1e-6 if abs(number) < 1 else number * 1e6, 2.6


def _replace_with_size(context: EditContext, node: ast.expr, kind: str, cost: float) -> Edits:
    variables = context.get_variables(node).items()
    shaped = [(name, value) for name, value in variables if value and value.shape][:3]
    for name, value in shaped:
        sizes = [f"{name}.shape[{axis}]" for axis in range(1, min(len(value.shape), 5))]
        for text in (f"len({name})", *sizes):
            yield context.create_edit(kind, node, text, cost, node, variant=text)


def _find_subscript(context: EditContext, node: ast.AST) -> ast.expr:
    while not isinstance(node, ast.Subscript):
        node = context.parents[node]
    return node


def _edit_slice(context: EditContext, node: ast.Slice) -> Edits:
    subscript = _find_subscript(context, node)
    lower, upper, step = (
        context.enclose_text(bound) if bound else ""
        for bound in (node.lower, node.upper, node.step)
    )
    if get_number(node.step) == -1 and not (lower or upper):
        yield context.create_edit("extra-reversal", node, ":", 0.9, subscript)
        return

    def shift_bound(bound: str, offset: int) -> str:
        return f"{bound or 0} + {offset}"

    texts: dict[str, float] = {}
    if lower or upper:
        start, stop = get_number(node.lower) if lower else 0, get_number(node.upper)
        for offset in (1, -1, 2, -2, 3, -3, 4, -4) if start is not None else (1, -1):
            if start is None or start < 0 or start + offset >= 0:
                end = shift_bound(upper, offset) if upper else ""
                texts[f"{shift_bound(lower, offset)}:{end}"] = 0.8 + abs(offset) / 5
        for offset in (1, -1, 2, -2):
            if upper and (start is None or stop is None or stop + offset > start):
                texts[f"{lower}:{shift_bound(upper, offset)}"] = 1.2 + abs(offset) / 4
            if upper and (start is None or start + offset >= 0):
                texts[f"{shift_bound(lower, offset)}:{upper}"] = 1.3 + abs(offset) / 4
        texts |= {f"{lower}:": 1.3, f":{upper}": 1.8, f"{upper}:{lower if not upper else ''}": 1.5}
        texts[":"] = 2
        if lower and not upper:
            texts |= {f"{lower}:{shift_bound(lower, width)}": 1.8 for width in (1, 2)}
        if start is not None and stop == start + 1:
            yield context.create_edit("extra-axis", node, str(start), 1.7, subscript)
    else:
        yield context.create_edit("leading-axes", node, "...", 1.4, subscript)
    for text, cost in texts.items():
        variant = re.sub(r"\(?-?\d+\)? \+", "", text)
        suffix = f":{step}" if step else ""
        yield context.create_edit("slice", node, text + suffix, cost, subscript, variant=variant)
    if step:
        yield context.create_edit("slice", node, f"{lower}:{upper}", 1.5, subscript)


def _edit_subscript(context: EditContext, node: ast.Subscript) -> Edits:
    base = context.enclose_text(node.value)
    elements = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
    texts = [context.get_text(element) for element in elements]
    value = context.trace.values.get(node.value)
    if isinstance(node.ctx, ast.Load) and "None" not in texts:
        yield context.create_edit("extra-index", node, base, 2.2)
    if value and value.kind in ("sequence", "other"):
        return

    def replace_indices(kind: str, indices: list[str], cost: float, variant: object) -> SourceEdit:
        text = f"{base}[{', '.join(indices) or '...'}]"
        return context.create_edit(kind, node, text, cost, variant=variant)

    if "..." not in texts:
        yield replace_indices("index-axis", ["...", *texts], 1.6, "ellipsis")
        yield replace_indices("index-axis", [":", *texts], 2.2, "colon")
    elif texts[0] == "...":
        yield replace_indices("index-axis", texts[1:], 2.4, "first")
    for index, element in enumerate(elements):
        before, (text, *after) = texts[:index], texts[index:]
        if text in ("None", "np.newaxis", "tf.newaxis"):
            yield replace_indices("extra-axis", before + after, 1.3, index)
            yield replace_indices("new-axis-position", [*texts, ":"], 1.5, index)
        elif isinstance(number := get_number(element), int):
            kept = f"{number}:{number + 1 or ''}"
            yield replace_indices("dropped-axis", [*before, kept, *after], 1.1, index)
            if isinstance(node.ctx, ast.Load) and before == ["..."] and after in ([], [":"]):
                moved = f"{OPERATIONS_NAME}.transpose({base}, -1, -2)" if after else base
                reduced = f"{OPERATIONS_NAME}.max({moved})"
                yield context.create_edit("single-entry", node, reduced, 2.5)
            if isinstance(node.ctx, ast.Load) and before and not after:
                product = (
                    f"({base}[{', '.join(texts)}] * {base}[{', '.join(before)}, {number + 1}])"
                )
                yield context.create_edit("missing-neighbour", node, product, 3)
        if text != "...":
            yield replace_indices("missing-axis", [*before, "None", text, *after], 2.3, index)


def _edit_string(context: EditContext, node: ast.expr, text: str) -> Edits:
    parent = context.parents[node]
    if isinstance(parent, ast.Subscript):
        keys = {
            other.slice.value
            for other in context.parents
            if isinstance(other, ast.Subscript)
            and isinstance(other.slice, ast.Constant)
            and isinstance(other.slice.value, str)
        }
        for key in sorted(keys - {text}):
            yield context.create_edit("variable", node, repr(key), 1.8, parent, variant=key)
    elif get_called_name(parent) == "einsum":
        for index in range(len(text) - 1):
            if (pair := text[index : index + 2]).isalpha():
                swapped = text[:index] + pair[::-1] + text[index + 2 :]
                yield context.create_edit("axis-order", node, repr(swapped), 1.6, variant=index)
    elif text in ("xy", "ij"):
        yield context.create_edit("axis-order", node, repr("xy" if text == "ij" else "ij"), 1)
    elif text.startswith(("int", "float16")):
        yield context.create_edit("dtype", node, "'float32'", 1.5)
    elif text.lstrip("-") == "inf":
        yield context.create_edit("sign", node, repr("inf" if "-" in text else "-inf"), 1.5)
