"""Summaries of intermediate values, and what the answer key records about the solution's."""

from __future__ import annotations

from functools import lru_cache
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta, Struct

type ValueKind = Literal["float", "int", "bool", "sequence", "other"]
type Shape = Annotated[tuple[Annotated[int, Meta(ge=0, le=2**31)], ...], Meta(max_length=12)]


class TracedValue(Struct, frozen=True, array_like=True):
    """The first value of one expression on one case."""

    key: Annotated[str, Meta(max_length=400)]  # From `get_node_key`.
    kind: ValueKind
    shape: Shape
    # None for a value that would match by chance: a constant array or an integer scalar.
    projection: tuple[float, float, float] | None
    evaluation_count: Annotated[int, Meta(ge=1, le=2**31)]

    @property
    def is_repeated(self) -> bool:
        return self.evaluation_count > 1


class Omission(Struct, frozen=True):
    """The result of the solution without one of its steps."""

    kind: str  # Such as "factor" or "operation".
    operation: str  # The name of the removed operator or function.
    names: tuple[str, ...]  # The variables that the removed step reads.
    target: str  # The variable that the step contributes to, or "".
    is_inline: bool  # The step applies to a variable, inside a larger expression.
    shapes: str
    projection: np.ndarray  # Of the results on the ordinary public cases.
    operands: list[np.ndarray]  # For each public case, the projections of the step's input.


class SolutionProfile(Struct, frozen=True):
    values: list[np.ndarray] = []  # For each public case, one projection per intermediate value.
    omissions: list[Omission] = []


def is_distinctive(array: np.ndarray) -> bool:
    """Whether another computation is unlikely to give `array` by chance."""
    if array.size < 2:
        return array.size == 1 and array.dtype.kind == "f" and array.item() % 1 != 0
    return bool((array != array.flat[0]).any()) or not np.isfinite(array.flat[0])


def project_array(array: np.ndarray) -> np.ndarray:
    """Three linear projections of the flattened `array`."""
    size = array.size
    is_small = size <= _SMALL_DIRECTIONS.shape[1]
    directions = _SMALL_DIRECTIONS if is_small else _create_directions(1 << size.bit_length())
    with np.errstate(all="ignore"):
        return np.asarray(directions[:, :size] @ array.ravel().astype(np.float64))


@lru_cache(maxsize=32)
def _create_directions(size: int) -> np.ndarray:
    steps = np.arange(1, size + 1, dtype=np.float64)
    return np.cos(np.outer([1.0, 2.6, 4.1], steps * steps))


_SMALL_DIRECTIONS = _create_directions(8192)  # Computed before a fork, for every child.
