"""The typed result of calling a function on one case."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from msgspec import Struct

from grader.cases import Observation

MAX_DEPTH = 12
# In `CaseOutput.details` of a probe: the line and shapes of an op that broadcast both operands.
BROADCAST = "broadcast"

# An array, a string, None, or a list or dict of these. A tuple is a list, and a number a 0-d array.
type Tree = Any


class CaseOutput(Struct, frozen=True, omit_defaults=True, dict=True):
    """Decoding validates the leaf types and the depth. All else is untrusted."""

    value: Tree = None
    gradients: Observation = {}  # By argument name.
    modified_arguments: list[str] = []  # The arguments that the call changed in place.
    details: Observation = {}  # Specific to one backend, such as a network's graph.

    def __post_init__(self) -> None:
        for path, leaf in self.leaves.items():
            if not (leaf is None or isinstance(leaf, np.ndarray | str)):
                raise TypeError(f"expected an array, a string or None at {path}")

    @cached_property
    def leaves(self) -> dict[str, Any]:
        """The leaves of `value` by path: "value", "value[0]" or "value['loss']"."""
        return dict(iterate_leaves(self.value))

    @cached_property
    def arrays(self) -> Observation:
        """The numeric leaves."""
        return {path: leaf for path, leaf in self.leaves.items() if isinstance(leaf, np.ndarray)}

    @cached_property
    def strings(self) -> dict[str, str]:
        return {path: leaf for path, leaf in self.leaves.items() if isinstance(leaf, str)}

    @cached_property
    def structure(self) -> Tree:
        """`value` with each array replaced by its shape, and each string by `str`."""
        return _get_structure(self.value)


def iterate_leaves(tree: Tree, path: str = "value", depth: int = 0) -> Iterator[tuple[str, Any]]:
    if depth > MAX_DEPTH:
        raise ValueError(f"a result nested deeper than {MAX_DEPTH} levels")
    if isinstance(tree, dict):
        for key in sorted(tree, key=repr):
            yield from iterate_leaves(tree[key], f"{path}[{key!r}]", depth + 1)
    elif isinstance(tree, list | tuple):
        for index, item in enumerate(tree):
            yield from iterate_leaves(item, f"{path}[{index}]", depth + 1)
    else:
        yield path, tree


def _get_structure(tree: Tree) -> Tree:
    if isinstance(tree, dict):
        return {key: _get_structure(item) for key, item in tree.items()}
    if isinstance(tree, list | tuple):
        return [_get_structure(item) for item in tree]
    if isinstance(tree, np.ndarray):
        return tree.shape
    return None if tree is None else str
