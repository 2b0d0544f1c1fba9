"""Recognises a leaky ReLU that is written with primitive operations, such as `maximum(x, x / 10)`.

An elementwise function f with f(c * x) = c**degree * f(x) for every c > 0 is determined by f(-1)
and f(1). Tracking those two values through a graph is exact, and needs no test input.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from grader.core.graph import ADD, CONSTANT, RECTIFIER, Node


class Form(NamedTuple):
    source: int | None  # The index of the node that is x. None for a constant.
    degree: int | None  # None for zero, which has every degree.
    values: tuple[float, float]  # f(-1) and f(1).


# These keep the common degree of their operands.
_LINEAR: dict[str, Callable[..., Any]] = {
    ADD: lambda *terms: sum(terms),
    "subtract": np.subtract,
    "negative": np.negative,
    "absolute": np.abs,
    "maximum": np.maximum,
    "minimum": np.minimum,
    "zeros_like": np.zeros_like,
}
_COMPARISONS = ("greater", "greater_equal", "less", "less_equal")
_KINDS = {*_LINEAR, *_COMPARISONS, "multiply", "divide", "where", "cast", RECTIFIER}


def create_identity_form(index: int) -> Form:
    return Form(index, 1, (-1.0, 1.0))


def derive_form(node: Node, operands: list[Form]) -> Form | None:
    """The form of `node`, whose inputs have the forms `operands`, if it has one."""
    if node.kind == CONSTANT:
        value = float(node.settings["value"])
        return Form(None, 0 if value else None, (value, value))
    sources = {form.source for form in operands} - {None}
    if node.kind not in _KINDS or len(sources) != 1:
        return None
    with np.errstate(all="ignore"):
        degree, values = _evaluate_node(node, operands)
    if degree not in (0, 1, None) or not np.isfinite(values).all():
        return None
    negative, positive = map(float, values)
    return Form(sources.pop(), degree if negative or positive else None, (negative, positive))


def get_slope(form: Form) -> float | None:
    """The negative slope, if `form` is a rectifier."""
    is_rectifier = form.degree == 1 and math.isclose(form.values[1], 1, rel_tol=1e-7)
    return 0 - form.values[0] if is_rectifier else None


def _evaluate_node(node: Node, operands: list[Form]) -> tuple[int | None, Any]:
    """The degree and the values. A degree of -1 means that the function is not homogeneous."""
    values = [np.array(form.values) for form in operands]
    degrees = [form.degree for form in operands]
    if node.kind == "multiply":
        return sum(filter(None, degrees)), values[0] * values[1]
    if node.kind == "divide":
        return -1 if degrees[1] else degrees[0], values[0] / values[1]
    if node.kind == "where":
        return -1 if degrees[0] else _get_common_degree(degrees[1:]), np.where(*values)
    if node.kind == "cast":  # Of a comparison, to float32.
        return -1 if degrees[0] or node.settings["dtype"] == '"bool"' else 0, values[0]
    degree = _get_common_degree(degrees)
    if node.kind in _COMPARISONS:
        return -1 if degree == -1 else 0, getattr(np, node.kind)(*values)
    if node.kind == RECTIFIER:
        return degree, np.where(values[0] < 0, float(node.settings["slope"]) * values[0], values[0])
    return degree, _LINEAR[node.kind](*values)


def _get_common_degree(degrees: list[int | None]) -> int | None:
    distinct = set(degrees) - {None}
    return -1 if len(distinct) > 1 else next(iter(distinct), None)
