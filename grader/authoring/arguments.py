"""The argument types that an author can declare, and how each is sampled."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

import numpy as np

type Sizes = Mapping[str, Any]

_FACTOR = r"(?:[^\W\d]\w*|[0-9]+)"
_AXIS = re.compile(rf"{_FACTOR}(?:[+*]{_FACTOR})*")
# Few enough that words repeat, and some are prefixes of others.
DEFAULT_VOCABULARY = ("a", "an", "ant", "the", "then", "cat", "sat", "on", "mat", "low", "lower")


def parse_axes(shape: str) -> list[str]:
    """The axes of a shape such as "batch heads*depth 5+classes". Brackets and commas are ignored."""
    if not isinstance(shape, str):
        raise ValueError(f'expected a shape as a string, such as "batch 4", but found {shape!r}')
    axes = re.sub(r" *([+*]) *", r"\1", shape).strip("()[] ").replace(",", " ").split()
    if invalid := [axis for axis in axes if not _AXIS.fullmatch(axis)]:
        raise ValueError(f"expected names, numbers, + and * in a shape, but found {invalid[0]!r}")
    return axes


def compute_axis_size(axis: str | int, sizes: Sizes) -> int:
    if isinstance(axis, int):
        return axis
    terms = (term.split("*") for term in axis.replace(" ", "").split("+"))
    return sum(math.prod(int(f) if f.isdigit() else sizes[f] for f in term) for term in terms)


def _list_axis_names(*shapes: str | int) -> list[str]:
    axes = (axis for shape in shapes if not isinstance(shape, int) for axis in parse_axes(shape))
    return [factor for axis in axes for factor in re.split(r"[+*]", axis) if not factor.isdigit()]


def _sample_lengths(rng: np.random.Generator, count: int, maximum: int) -> list[int]:
    """`count` lengths up to `maximum`. One is `maximum`, and another is 1 if `count` exceeds 1."""
    lengths = [maximum, 1, *rng.integers(1, maximum + 1, count).tolist()][:count]
    return [int(length) for length in rng.permutation(lengths)]


@dataclass(frozen=True)
class ShapedArgument:
    shape: str = ""

    def list_axis_names(self) -> list[str]:
        """The names that `sample_value` looks up in `sizes`."""
        return _list_axis_names(*parse_axes(self.shape))

    def compute_shape(self, sizes: Sizes) -> tuple[int, ...]:
        return tuple(compute_axis_size(axis, sizes) for axis in parse_axes(self.shape))

    def sample_value(self, rng: np.random.Generator, sizes: Sizes, extreme: bool) -> Any:
        raise NotImplementedError


@dataclass(frozen=True)
class Real(ShapedArgument):
    """Floating-point numbers. Without a shape or a gradient, a Python float."""

    low: float = -2
    high: float = 2
    _: KW_ONLY
    gradient: bool = False
    extreme: tuple[float, float] | None = None  # The range in the one case for partial credit.
    then: Callable[[np.ndarray], Any] | None = None  # Such as sorting, or scaling rows to sum to 1.
    dtype: str = "float32"

    def sample_value(self, rng: np.random.Generator, sizes: Sizes, extreme: bool) -> Any:
        if self.dtype not in ("float32", "float64"):
            raise ValueError(f'expected dtype "float32" or "float64", but found {self.dtype!r}')
        bounds = self.extreme if extreme else None
        array = rng.uniform(*(bounds or (self.low, self.high)), self.compute_shape(sizes))
        if bounds:  # Even a small array contains both bounds.
            indices = rng.permutation(array.size)[:2]
            array.flat[indices] = bounds[::-1][: len(indices)]
        array = np.asarray(self.then(array) if self.then else array, self.dtype)
        return array if array.ndim or self.gradient else float(array)


@dataclass(frozen=True)
class Whole(ShapedArgument):
    """Integers from `low` to `high`, exclusive. Without a shape, a Python int."""

    low: int | str = 0
    high: int | str = 10

    def list_axis_names(self) -> list[str]:
        return super().list_axis_names() + _list_axis_names(self.low, self.high)

    def sample_value(self, rng: np.random.Generator, sizes: Sizes, extreme: bool) -> Any:
        low, high = compute_axis_size(self.low, sizes), compute_axis_size(self.high, sizes)
        array = rng.integers(low, high, self.compute_shape(sizes), np.int32)
        if array.size > 1:  # Both bounds occur, to expose off-by-one errors.
            array.flat[rng.permutation(array.size)[:2]] = low, high - 1
        return array if array.ndim else int(array)


@dataclass(frozen=True)
class Tokens(ShapedArgument):
    """Token ids below `vocabulary`. With `padding`, rows have different lengths and end in that id."""

    vocabulary: int | str = 10
    _: KW_ONLY
    padding: int | None = None

    def list_axis_names(self) -> list[str]:
        return super().list_axis_names() + _list_axis_names(self.vocabulary)

    def sample_value(self, rng: np.random.Generator, sizes: Sizes, extreme: bool) -> Any:
        if self.padding is None:
            return Whole(self.shape, 0, self.vocabulary).sample_value(rng, sizes, extreme)
        id_count, shape = compute_axis_size(self.vocabulary, sizes), self.compute_shape(sizes)
        if not shape:
            raise ValueError("`padding` requires a shape with at least one axis")
        # A vocabulary of the padding id alone gives rows of padding.
        ids = [index for index in range(id_count) if index != self.padding] or [self.padding]
        rows = rng.choice(np.array(ids, np.int32), (math.prod(shape[:-1]), shape[-1]))
        for row, length in zip(rows, _sample_lengths(rng, *rows.shape), strict=True):
            row[length:] = self.padding
        return rows.reshape(shape)


@dataclass(frozen=True)
class Words(ShapedArgument):
    """Nested lists of strings, or one string without a shape. `separator` joins the last axis."""

    vocabulary: Sequence[str] = DEFAULT_VOCABULARY
    _: KW_ONLY
    separator: str | None = None

    def sample_value(self, rng: np.random.Generator, sizes: Sizes, extreme: bool) -> Any:
        indices = rng.integers(len(self.vocabulary), size=self.compute_shape(sizes))
        return self._look_up_words(np.asarray(indices))

    def _look_up_words(self, indices: np.ndarray) -> Any:
        if not indices.ndim:
            return self.vocabulary[int(indices)]
        items = [self._look_up_words(row) for row in indices]
        if indices.ndim == 1 and self.separator is not None:
            return self.separator.join(items)
        return items


@dataclass(frozen=True)
class Mask(ShapedArgument):
    """Zeros and ones. Every row has a one. If possible, the first has a zero and the last has none."""

    dtype: str = "float32"

    def sample_value(self, rng: np.random.Generator, sizes: Sizes, extreme: bool) -> Any:
        shape = self.compute_shape(sizes)
        # A trailing axis written as 1 is for broadcasting, so it is not the row axis.
        lengths = [n for n, axis in zip(shape, parse_axes(self.shape), strict=True) if axis != "1"]
        rows = (rng.random(shape) < 0.6).reshape(-1, lengths[-1] if lengths else 1)
        one_indices = rng.integers(rows.shape[1], size=len(rows))
        rows[-1] = True
        rows[0, one_indices[0] - 1] = False
        rows[np.arange(len(rows)), one_indices] = True
        return rows.reshape(shape).astype(self.dtype)


@dataclass(frozen=True)
class Ragged(ShapedArgument):
    """A list of `shape` values of `item`. The size of `item`'s first axis is their maximum length.

    Within a case, ragged arguments with equal count and maximum have the same lengths.
    """

    item: ShapedArgument = ShapedArgument()

    def list_axis_names(self) -> list[str]:
        is_valid = isinstance(self.item, ShapedArgument) and parse_axes(self.item.shape)
        if not is_valid or len(parse_axes(self.shape)) != 1:
            raise ValueError(
                'expected one axis and an item, as in Ragged("batch", Real("steps 3"))'
            )
        return super().list_axis_names() + self.item.list_axis_names()

    def sample_value(self, rng: np.random.Generator, sizes: Sizes, extreme: bool) -> Any:
        [count], maximum = self.compute_shape(sizes), self.item.compute_shape(sizes)[0]
        other_axes = " ".join(parse_axes(self.item.shape)[1:])
        lengths = _sample_lengths(np.random.default_rng([count, maximum]), count, maximum)
        items = (replace(self.item, shape=f"{length} {other_axes}") for length in lengths)
        return [item.sample_value(rng, sizes, extreme) for item in items]


class OneOf:
    """The values of a plain argument, or the sizes of the axis with this name. Typical first."""

    def __init__(self, first: Any, *others: Any) -> None:
        self.values = (first, *others)
