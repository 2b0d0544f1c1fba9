"""Queries on expression nodes."""

from __future__ import annotations

import ast


def get_number(node: ast.AST | None) -> float | None:
    """The value of a numeric literal, which may be negated."""
    match node:
        case ast.Constant(value=int(value) | float(value)) if not isinstance(value, bool):
            return value
        case ast.UnaryOp(op=ast.USub()) if (number := get_number(node.operand)) is not None:
            return -number
    return None


def get_called_name(node: ast.AST | None) -> str:
    """The last component of the name that `node` calls, or "" if it is not a call."""
    if not isinstance(node, ast.Call):
        return ""
    return getattr(node.func, "attr", None) or getattr(node.func, "id", "")


def get_root_name(node: ast.AST) -> str:
    """The variable that a chain of attributes and subscripts starts from, or ""."""
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return node.id if isinstance(node, ast.Name) else ""


def create_symmetric_map[T](*pairs: tuple[T, T]) -> dict[T, T]:
    return dict(pairs) | {second: first for first, second in pairs}
