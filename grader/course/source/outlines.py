"""Tells a function that still equals its stub from an answer."""

from __future__ import annotations

import ast


def get_body_outline(function: ast.FunctionDef) -> list[str]:
    return [ast.dump(node) for node in _list_real_statements(function)]


def is_blank(function: ast.FunctionDef, stub_outline: list[str]) -> bool:
    body = _list_real_statements(function)
    return len(body) == len(stub_outline) and list(map(ast.dump, body)) == stub_outline


def _list_real_statements(function: ast.FunctionDef) -> list[ast.stmt]:
    """The function's body without its docstring and placeholders."""
    return [node for node in function.body if not _is_placeholder(node)]


def _is_placeholder(node: ast.stmt) -> bool:
    match node:
        case ast.Pass() | ast.Expr(value=ast.Constant()):
            return True
        case ast.Raise(exc=ast.Name(id=name) | ast.Call(func=ast.Name(id=name))):
            return name == "NotImplementedError"
    return False
