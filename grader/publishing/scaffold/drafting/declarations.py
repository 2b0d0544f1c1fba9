"""Infers the declarations of `Inputs` from the argument values of several calls.

It starts from the sizes of one call, and keeps each generalization that the solution accepts.
"""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Any

import numpy as np

from grader.core.output import iterate_leaves

type Slot = tuple[str, int]  # A parameter and one of its axes. An integer parameter has axis -1.
type Declarations = dict[str, str]  # Source code, by the name of an argument or an axis.

MAX_CHOICES = 4
MAX_SPLIT_SLOTS = 5
MIN_MASK_SIZE = 3  # Fewer zeros and ones are probably just simple numbers.
# A call whose values are this many times larger than the others' tests for overflow.
EXTREME_RATIO = 20


@dataclass(frozen=True)
class _Plan:
    axes: dict[Slot, str]  # An axis name, or a multiple such as "4*units".
    sizes: dict[str, tuple[int, ...]]  # The sizes of the axes that cannot have every size.
    choices: dict[str, str] = field(default_factory=dict)  # Of the other plain parameters.


class DeclarationSearch:
    def __init__(
        self, calls: list[dict[str, Any]], accepts: Callable[[Declarations], bool]
    ) -> None:
        """`calls` have the same parameters and ranks. `accepts` runs the solution."""
        self._calls = sorted(calls, key=lambda call: -_count_distinct_sizes(call))
        self._base = self._calls[0]
        self._arrays = [name for name, value in self._base.items() if isinstance(value, np.ndarray)]
        self._accepts = accepts
        self._sizes: dict[Slot, tuple[int, ...]] = {
            (name, axis): tuple(call[name].shape[axis] for call in self._calls)
            for name in self._arrays
            for axis in range(self._base[name].ndim)
        }
        for name in self._base:
            values = tuple(call[name] for call in self._calls)
            if all(type(v) is int for v in values) and max(values) > 1:
                self._sizes |= {(name, -1): values} if values in self._sizes.values() else {}
        self._plan = self._create_plan()

    def generalize_sizes(self) -> bool:
        """False if the solution rejects random values even with the sizes of a recorded call."""
        if not self._try_plan(self._plan):
            return False
        if not self._try_plan(replace(self._plan, sizes={})):
            for axis in list(self._plan.sizes):
                if axis in self._plan.sizes:
                    any(map(self._try_plan, self._propose_sizes(axis)))
        for axis in dict.fromkeys(self._plan.axes.values()):
            any(map(self._try_plan, self._propose_splits(axis)))
        for name in self._plan.choices:
            plans = (
                replace(self._plan, choices=self._plan.choices | {name: choice})
                for choice in self._propose_choices(name)
            )
            any(map(self._try_plan, plans))
        return True

    def format_declarations(
        self, gradients: list[str], extremes: bool = False, plan: _Plan | None = None
    ) -> Declarations:
        plan = plan or self._plan
        fixed = {a: sizes[0] for a, sizes in plan.sizes.items() if len(sizes) == 1}
        fixed = {axis: size for axis, size in fixed.items() if axis not in self._base}
        declarations = {}
        for name in self._base:
            if name in plan.choices:
                declarations[name] = plan.choices[name]
            elif name in self._arrays:
                axes = (plan.axes.get((name, axis), "1") for axis in range(self._base[name].ndim))
                shape = " ".join(str(fixed.get(axis, axis)) for axis in axes)
                bound = self._find_index_bound(name, plan)
                declarations[name] = _declare_array(
                    [call[name] for call in self._calls],
                    shape,
                    bound and (str(fixed[bound]) if bound in fixed else f'"{bound}"'),
                    name in gradients,
                    extremes,
                )
        used = set(re.findall(r"\w+", " ".join(plan.axes.values())))
        for axis, sizes in plan.sizes.items():
            if axis not in fixed and axis in used:
                declarations[axis] = f"OneOf({', '.join(map(str, sizes))})"
        return declarations

    def _try_plan(self, plan: _Plan) -> bool:
        if is_accepted := self._accepts(self.format_declarations([], plan=plan)):
            self._plan = plan
        return is_accepted

    def _create_plan(self) -> _Plan:
        """Axes that have equal sizes in every call share a name. One that is always 1 stays 1."""
        groups = defaultdict(list)
        for slot, sizes in self._sizes.items():
            if set(sizes) != {1}:
                groups[sizes].append(slot)
        axes = {slot: self._name_axis(slots) for slots in groups.values() for slot in slots}
        plain = [name for name in self._base if name not in self._arrays and (name, -1) not in axes]
        return _Plan(
            axes,
            {axis: (self._sizes[slot][0],) for slot, axis in axes.items()},
            {name: f"OneOf({format_literal(self._base[name])})" for name in plain},
        )

    def _name_axis(self, slots: list[Slot]) -> str:
        name, axis = min(slots, key=lambda slot: slot[1] >= 0)
        if axis < 0:
            return name
        labels = {1: ["length"], 2: ["rows", "columns"]}.get(self._base[name].ndim)
        return f"{name}_{labels[axis] if labels else f'axis{axis}'}"

    def _propose_sizes(self, axis: str) -> Iterator[_Plan]:
        plan = self._plan
        [size] = plan.sizes[axis]
        free = {name: sizes for name, sizes in plan.sizes.items() if name != axis}
        yield replace(plan, sizes=free)
        for other, sizes in free.items():
            factor, remainder = divmod(sizes[0], size or 1)
            if other not in self._base and len(sizes) == 1 and not remainder and 1 < factor <= 4:
                axes = {s: f"{factor}*{axis}" if a == other else a for s, a in plan.axes.items()}
                yield replace(plan, axes=axes, sizes={a: s for a, s in free.items() if a != other})
        for second in (size + 1, 2 * size):
            yield replace(plan, sizes=plan.sizes | {axis: (size, second)})

    def _propose_splits(self, axis: str) -> Iterator[_Plan]:
        """Separate the two axes of an array that is square in the only example of it."""
        plan = self._plan
        slots = [slot for slot, name in plan.axes.items() if name == axis]
        names = [name for name, _ in slots]
        is_square = len(set(names)) < len(names) and len(set(self._sizes[slots[0]])) == 1
        if axis in plan.sizes or not is_square or len(slots) > MAX_SPLIT_SLOTS:
            return
        kept = min(slots, key=lambda slot: slot[1] >= 0)
        others = [slot for slot in slots if slot != kept]
        for subset in (s for n in range(1, len(slots)) for s in combinations(others, n)):
            moved = [name for name, _ in subset]
            if any(0 < moved.count(name) < names.count(name) for name in names):
                new_axis = self._name_axis(list(subset))
                yield replace(plan, axes=plan.axes | dict.fromkeys(subset, new_axis))

    def _propose_choices(self, name: str) -> Iterator[str]:
        values = [call[name] for call in self._calls]
        first, types = values[0], set(map(type, values))
        is_numeric = types <= {int, float} and all(map(math.isfinite, values))
        if is_numeric and not self._arrays:  # Otherwise the hidden cases would equal the public.
            low, high = min(values), max(values)
            high = high if high > low else low + abs(low) + 2
            yield f'Whole("", {low}, {high + 1})' if types == {int} else f'Real("", {low}, {high})'
        literals = list(dict.fromkeys(map(format_literal, values)))[:MAX_CHOICES]
        if len(literals) > 1:
            yield f"OneOf({', '.join(literals)})"
        elif is_numeric and first > 0:
            yield f"OneOf({first}, {first + 1 if types == {int} else first / 2})"

    def _find_index_bound(self, name: str, plan: _Plan) -> str:
        """The shortest axis that the integer array `name` may index, or ""."""
        arrays = [call[name] for call in self._calls]
        if any(a.dtype.kind not in "iu" or a.min() < 0 for a in arrays):
            return ""
        maxima = [int(array.max()) for array in arrays]
        own = {axis for (parameter, _), axis in plan.axes.items() if parameter == name}
        candidates = [
            (self._sizes[slot][0], axis)
            for slot, axis in plan.axes.items()
            if axis not in own
            and all(m < n for m, n in zip(maxima, self._sizes[slot], strict=True))
        ]
        return min(candidates)[1] if candidates and max(maxima) > 1 else ""


def format_literal(value: Any) -> str:
    if isinstance(value, np.ndarray):
        shortest = value.astype(str).astype(float) if value.dtype.kind == "f" else value
        is_default = value.size and value.dtype.name in ("float64", "int64", "bool")
        dtype = "" if is_default else f', "{value.dtype}"'
        text = f"np.array({format_literal(shortest.tolist())}{dtype})"
        return text if value.size else f"{text}.reshape{value.shape}"
    if any(isinstance(leaf, str) for _, leaf in iterate_leaves(value)):
        return repr(value)
    return re.sub(r"\b(inf|nan)\b", r"np.\1", repr(value))


def _count_distinct_sizes(call: dict[str, Any]) -> int:
    shapes = (value.shape for value in call.values() if isinstance(value, np.ndarray))
    return len({size for shape in shapes for size in shape if size > 1})


def _declare_array(
    arrays: list[np.ndarray], shape: str, bound: str, has_gradient: bool, has_extreme: bool
) -> str:
    """Keeps the constraints that every one of `arrays` satisfies."""
    values = np.concatenate([array.ravel() for array in arrays])
    dtype = "float64" if values.dtype == np.float64 else "float32"
    if values.dtype.kind == "b":
        return f'Mask("{shape}", "bool")'
    if values.dtype.kind != "f":
        low, high = int(values.min()), int(values.max())
        return f'Whole("{shape}", {0 if bound else low}, {bound or max(high, low + 1) + 1})'
    options = [f'dtype="{dtype}"'] if dtype == "float64" else []
    has_rows = arrays[0].ndim > 0 and max(array.shape[-1] for array in arrays) > 1
    are_rows_normalized = has_rows and all(np.allclose(array.sum(-1), 1) for array in arrays)
    is_binary = set(values.tolist()) == {0, 1} and values.size >= MIN_MASK_SIZE
    if is_binary and not (are_rows_normalized and arrays[0].ndim > 1):
        return f'Mask("{shape}", "{dtype}")'
    if are_rows_normalized and values.min() >= 0:
        transform = "a == a.max(-1, keepdims=True)" if is_binary else "a / a.sum(-1, keepdims=True)"
        options.append(f"then=lambda a: {transform}")
        return f'Real("{shape}", 0.1, 1, {", ".join(options)})'
    magnitudes = [np.abs(array).max() for array in arrays]
    typical = max(1, min(magnitudes))
    ordinary = [a for a, m in zip(arrays, magnitudes, strict=True) if m <= EXTREME_RATIO * typical]
    if has_gradient:
        options.insert(0, "gradient=True")
    if has_extreme and len(ordinary) < len(arrays):
        options.append(f"extreme=({_format_range(arrays)})")
    arguments = ", ".join([f'"{shape}"', _format_range(ordinary), *options])
    return f"Real({arguments})"


def _format_range(arrays: list[np.ndarray]) -> str:
    low, high = min(float(a.min()) for a in arrays), max(float(a.max()) for a in arrays)
    if low == high:
        low, high = sorted((low / 2, low * 1.5)) if low else (-1, 1)
    return f"{low:.3g}, {high:.3g}" if f"{low:.3g}" != f"{high:.3g}" else f"{low}, {high}"
