"""Converts a case's arguments to a framework's tensors, and results to plain arrays."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from grader.cases import Case
from grader.core.output import MAX_DEPTH, Tree, iterate_leaves
from grader.core.serialization import NUMBER_KINDS

MAX_ELEMENTS = 2**20  # In one array.
MAX_LEAVES = 2**16  # In one result.
MAX_TEXT_LENGTH = 2**20  # Of one string.


class ResultError(Exception):
    """The function returned a value that cannot be compared. The message describes the value."""


def convert_argument(
    value: Any, convert: Callable[[np.ndarray], Any], keep_lists: bool = False
) -> Any:
    """A copy of a case's argument with `convert` applied to each array.

    Serialization does not distinguish lists from tuples. Without `keep_lists`, a sequence that
    holds no array becomes a tuple.
    """
    if isinstance(value, np.ndarray):
        return convert(value)
    if isinstance(value, dict):
        return {key: convert_argument(item, convert, keep_lists) for key, item in value.items()}
    if isinstance(value, list | tuple):
        items = [convert_argument(item, convert, keep_lists) for item in value]
        return items if keep_lists or list_arrays(value) else tuple(items)
    return value


def list_arrays(tree: Any) -> list[np.ndarray]:
    return [leaf for _, leaf in iterate_leaves(tree) if isinstance(leaf, np.ndarray)]


def convert_result(result: Any, convert: Callable[[Any], Any], depth: int = 0) -> Tree:
    """`result` as lists and dicts, with `convert` applied to each leaf that is not text or None.

    Leaves are converted in the order of `iterate_leaves`.
    """
    if depth > MAX_DEPTH:
        raise ResultError(f"a result nested deeper than {MAX_DEPTH} levels")
    if result is None:
        return None
    if isinstance(result, str):
        return _convert_text(result)
    if isinstance(result, list | tuple):
        return [convert_result(item, convert, depth + 1) for item in result]
    if isinstance(result, Mapping):
        items = {_convert_key(key): item for key, item in result.items()}
        return {k: convert_result(items[k], convert, depth + 1) for k in sorted(items, key=repr)}
    return convert(result)


def _convert_text(text: str) -> str:
    if len(text) > MAX_TEXT_LENGTH:
        raise ResultError(f"a string of {len(text)} characters")
    return text.encode(errors="replace").decode()  # A plain `str` without lone surrogates.


def _convert_key(key: Any) -> Any:
    if isinstance(key, np.generic):
        key = key.item()
    if isinstance(key, tuple):
        return tuple(map(_convert_key, key))
    if isinstance(key, str):
        return _convert_text(key)
    if key is None or type(key) in (bool, float) or (type(key) is int and abs(key) < 2**63):
        return key
    raise ResultError(f"a dict with a key of type {type(key).__name__}")


def to_array(value: Any) -> np.ndarray:
    """`value` as a numeric array. Raises `ResultError` for any other type, or too many elements."""
    array = np.asarray(value)
    if array.dtype.type.__module__ == "ml_dtypes":  # Such as bfloat16.
        array = array.astype(np.float32)
    if array.dtype.kind not in NUMBER_KINDS or array.dtype.itemsize > 8:
        raise ResultError("None" if value is None else f"a {type(value).__name__}")
    if array.size > MAX_ELEMENTS:
        raise ResultError(f"a result of shape {array.shape}")
    return array


def convert_leaf(value: Any) -> Tree:
    """`value` as a numeric array or, if it is an array of strings, as nested lists of `str`."""
    if isinstance(value, np.ndarray) and value.dtype.kind in "UT":
        return convert_result(value.tolist(), to_array)
    return to_array(value)


def create_cotangents(leaves: Sequence[Tree], case: Case) -> dict[int, np.ndarray]:
    """The read-only float64 weights of each array among a result's `leaves`, by leaf index.

    Equal weights would hide the gradient of an output with a constant sum, such as a softmax.
    Counting elements across leaves gives a list of rows the same weights as their matrix.
    """
    cotangents = {}
    offset = 0
    for index, leaf in enumerate(leaves):
        if isinstance(leaf, np.ndarray):
            start = index if case.cotangent_by_leaf else offset
            cotangents[index] = _create_cotangent(leaf.shape, start)
            offset += leaf.size
    return cotangents


@lru_cache(maxsize=64)
def _create_cotangent(shape: tuple[int, ...], offset: int) -> np.ndarray:
    indices = np.arange(offset, offset + math.prod(shape)).reshape(shape)
    cotangent = np.asarray(1 + 0.5 * np.sin(indices))
    cotangent.flags.writeable = False
    return cotangent
