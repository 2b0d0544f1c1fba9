"""What an exercise's `cases.py` yields, and what running a function on a case gives."""

from __future__ import annotations

from typing import Any

import numpy as np
from msgspec import Struct

from grader.text import Text

# Arrays by name. For a result: "value", or "value[0]" for the parts of a tuple.
type Observation = dict[str, np.ndarray]


class Case(Struct, frozen=True):
    """One call of a task's function.

    `args` are passed by position. They may be arrays, numbers, text, and lists or dicts of these.
    A sequence without arrays in it arrives as a tuple.
    """

    task: str
    name: Text
    args: dict[str, Any]
    gradients: tuple[str, ...] = ()  # The arguments whose gradients are compared.
    facts: dict[str, int | str] = {}  # Such as {"batch": 3}, for "right only when ..." hints.
    extreme: bool = False  # Failing only on such cases earns partial credit.
    probe: bool = False  # Runs only to explain a failure, and never changes a verdict.
    scenario: str = ""  # A function of `scenarios.py` to call, as `f(module, *args)`.
    hidden: bool = False  # Never among the public cases.
    list_arguments: tuple[str, ...] = ()  # The arguments whose sequences all arrive as lists.
    cotangent_by_leaf: bool = False  # The gradient weighting of format 1 handouts.
