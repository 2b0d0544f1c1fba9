"""Edits of whole statements. None changes the number of rows."""

from __future__ import annotations

import ast

from grader.course.source.expressions import get_called_name
from grader.course.source.program import Splice
from grader.grading.repair.edits import EditContext
from grader.grading.repair.expression_edits import REPLACEMENTS, SYMBOLS, Edits

INDENT = "    "
SIMPLE_STATEMENTS = ast.Assign | ast.AugAssign | ast.Expr | ast.Return | ast.Break


def generate_statement_edits(context: EditContext, node: ast.stmt) -> Edits:
    create_edit, get_text = context.create_edit, context.get_text
    match node:
        case ast.Assign(targets=[target], value=value) if not isinstance(target, ast.Tuple):
            name = get_text(target)
            if name in context.get_variables(node) or not isinstance(target, ast.Name):
                text = f"{name} = {name} + {context.enclose_text(value)}"
                yield create_edit("overwritten", node, text, 1.1, target)
                yield create_edit("extra-statement", node, "pass", 1.3)
                yield create_edit(
                    "not-in-place", node, f"{name}[...] = {get_text(value)}", 2.2, name
                )
        case ast.AugAssign(target=target, op=operator, value=value) if type(operator) in SYMBOLS:
            name, symbol, operand = get_text(target), SYMBOLS[type(operator)], get_text(value)
            yield create_edit("accumulated", node, f"{name} = {operand}", 1.1, target)
            yield create_edit(
                "in-place", node, f"{name} = {name} {symbol} ({operand})", 1.6, target
            )
            yield create_edit("extra-statement", node, "pass", 1.3)
            for other in REPLACEMENTS[symbol][:2]:
                text = f"{name} {other}= {operand}"
                yield create_edit("operator", node, text, 1, operations=(symbol, other))
        case ast.Expr(value=value):
            yield create_edit("extra-statement", node, "pass", 1.3)
            if isinstance(value, ast.Call) and (receiver := context.get_operand(value)):
                text = f"{get_text(receiver)} = {get_text(value)}"
                yield create_edit("discarded", node, text, 1.2)
        case ast.Assert():
            yield create_edit("extra-statement", node, "pass", 2)
        case ast.Break():
            yield create_edit("early-exit", node, "continue", 1)
            yield create_edit("early-exit", node, "pass", 1.1, variant="pass")
        case ast.Continue():
            yield create_edit("extra-statement", node, "pass", 1.3)
        case ast.If(test=test) | ast.While(test=test):
            yield create_edit("inverted", test, f"not {context.enclose_text(test)}", 1.1)
            yield create_edit("extra-condition", test, "True", 1.5)
            yield create_edit("extra-branch", test, "False", 1.5)
            for flag in sorted(context.unused_names & context.get_variables(node).keys()):
                for text in (flag, f"not {flag}"):
                    yield create_edit("missing-branch", test, text, 1.2, flag, variant=text)
        case ast.For(iter=iterable):
            text = f"list({get_text(iterable)})[::-1]"
            yield create_edit("loop-order", iterable, text, 2.1)
            if get_called_name(iterable) == "range" and len(iterable.args) == 2:  # type: ignore[attr-defined]
                text = f"range({get_text(iterable.args[1])})"  # type: ignore[attr-defined]
                yield create_edit("loop-range", iterable, text, 1)
    if isinstance(node, SIMPLE_STATEMENTS):
        yield from _move_statement(context, node)
    if isinstance(node, ast.Assign) and _find_stale_state(context, node):
        yield from _store_state(context, node)


def _store_state(context: EditContext, first: ast.Assign) -> Edits:
    """From `first` on, write back each value that comes from state which nothing updates."""
    assignments = [
        (node, state)
        for node in _get_block(context, first)
        if isinstance(node, ast.Assign) and (state := _find_stale_state(context, node))
    ]
    if assignments[0][0] is first:
        edit = context.create_edit("not-stored", first, "", 1.9, assignments[0][1])
        edit.is_repeated = len(assignments) > 1
        edit.splices = tuple(
            context.program.create_splice(
                node, f"{context.get_text(state)}[...] = {context.get_text(node)}"
            )
            for node, state in assignments
        )
        yield edit


def _find_stale_state(context: EditContext, node: ast.Assign) -> ast.expr | None:
    """A loop variable that `node` rebinds, or an attribute of its shape that is never assigned."""
    target, values = node.targets[0], context.trace.values
    if not (isinstance(target, ast.Name) and target in values and values[target].shape):
        return None
    for read in ast.walk(node.value):
        if isinstance(read, ast.expr) and read in values:
            text = context.get_text(read)
            is_state = (text == target.id and text in context.loop_variables) or (
                isinstance(read, ast.Attribute | ast.Subscript)
                and text.startswith("self.")
                and text not in context.assigned_texts
            )
            if is_state and values[read].shape == values[target].shape:
                return read
    return None


def _get_block(context: EditContext, node: ast.stmt) -> list[ast.stmt]:
    return next(
        statements
        for field in ("body", "orelse", "finalbody")
        if node in (statements := getattr(context.parents[node], field, []))
    )


def _move_statement(context: EditContext, node: ast.stmt) -> Edits:
    parent, block = context.parents[node], _get_block(context, node)
    index, row, text = block.index(node), node.lineno - 1, context.get_text(node)
    if index and node is block[-1] and isinstance(parent, ast.For | ast.While | ast.If):
        edit = context.create_edit("indented", node, "", 1.7)
        edit.splices = (Splice(row, 0, len(INDENT), ""),)
        yield edit
    if index == 0 and len(block) > 1 and isinstance(parent, ast.For) and block is parent.body:
        header, own_row = context.program.rows[row - 1 : row + 1]
        edit = context.create_edit("indented", node, "", 1.8, variant="first")
        edit.splices = (
            Splice(row - 1, parent.col_offset, len(header), text),
            Splice(row, 0, len(own_row), header),
        )
        yield edit
    if index and isinstance(block[index - 1], ast.For | ast.While | ast.If):
        yield context.create_edit("dedented", node, INDENT + text, 1.9)
    for later in block[index + 1 : index + 3]:
        if not isinstance(later, SIMPLE_STATEMENTS):
            break
        if context.program.is_editable(later):
            moved = block[index : block.index(later) + 1]
            for variant, shift in enumerate((1, -1)[: len(moved) - 1]):
                edit = context.create_edit("statement-order", node, "", 2.3, variant=variant)
                edit.splices = tuple(
                    context.program.create_splice(old, context.get_text(new))
                    for old, new in zip(moved, moved[shift:] + moved[:shift], strict=True)
                )
                yield edit
