"""Converts a result to the expected structure, where both hold the same numbers."""

from __future__ import annotations

import numpy as np

from grader.core.output import Tree, iterate_leaves


def conform_tree(actual: Tree, expected: Tree) -> Tree:
    """`actual`, with a list for an array of its shape, and the reverse for a list of numbers.

    Any other difference stays, for the comparison to reject.
    """
    match actual, expected:
        case dict(), dict() if actual.keys() == expected.keys():
            return {key: conform_tree(item, expected[key]) for key, item in actual.items()}
        case list(), list() if len(actual) == len(expected):
            return [conform_tree(*pair) for pair in zip(actual, expected, strict=True)]
        case list(), np.ndarray():
            array = _stack_list(actual)
            return array if array is not None and array.shape == expected.shape else actual
        case np.ndarray(), list() if _contains_only_numbers(expected):
            array = _stack_list(expected)
            return (
                _unstack_array(actual)
                if array is not None and array.shape == actual.shape
                else actual
            )
    return actual


def _contains_only_numbers(tree: Tree) -> bool:
    return all(isinstance(leaf, np.ndarray) and not leaf.ndim for _, leaf in iterate_leaves(tree))


def _stack_list(items: list[Tree]) -> np.ndarray | None:
    """None if `items` is ragged, or holds anything but numbers."""
    try:
        array = np.array(items)
    except ValueError:
        return None
    return array if array.dtype.kind in "biuf" else None


def _unstack_array(array: np.ndarray) -> Tree:
    return [_unstack_array(np.asarray(item)) for item in array] if array.ndim else array
