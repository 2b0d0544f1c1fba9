"""Results that are the expected ones times a constant, a batch size or an element count."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction

import numpy as np

from grader.core.evidence import CaseEvaluation, Finding
from grader.grading.comparison.projections import (
    CLEARLY_DIFFERENT,
    MATCH_DISTANCE,
    compute_distances,
    compute_projection,
)
from grader.grading.hints.formatting import create_finding
from grader.text import Text

# One number is always some multiple of another, so a constant must show in several.
MIN_NUMBERS = 2


def fit_scale_factor(
    actual: np.ndarray, expected: np.ndarray, tolerance: float = MATCH_DISTANCE
) -> float | None:
    """The factor that turns `expected` into `actual`, within `tolerance` of each row's largest."""
    if actual.shape != expected.shape or not np.isfinite([actual, expected]).all():
        return None
    with np.errstate(all="ignore"):
        factor = float((actual * expected).sum() / np.square(expected).sum())
        is_fit = (compute_distances(actual, factor * expected) <= tolerance).all()
    return factor if is_fit and math.isfinite(factor) else None


def find_common_factor(actual: np.ndarray, expected: np.ndarray) -> float | None:
    """A scale factor other than 0 and 1 that several results share."""
    if expected.any(axis=1).sum() < MIN_NUMBERS:
        return None
    factor = fit_scale_factor(actual, expected)
    return factor if factor and abs(factor - 1) > CLEARLY_DIFFERENT else None


def format_factor(factor: float) -> str:
    fraction = Fraction(factor).limit_denominator(12)
    recurring = fraction.denominator in (3, 6, 7, 9, 11, 12)
    return (
        str(fraction)
        if recurring and math.isclose(fraction, factor, rel_tol=1e-4)
        else f"{factor:.4g}"
    )


def describe_constant_factor(factor: float, is_additional: bool = False) -> Finding:
    start = (
        Text("Besides that, your result", "除此之外，结果")
        if is_additional
        else Text("Your result", "结果")
    )
    if math.isclose(factor, -1, rel_tol=1e-3):
        hint = Text(
            f"{start.en} has the wrong sign. Look for a minus that is missing or extra.",
            f"{start.zh}的符号反了。请检查是否多了或少了负号。",
        )
        return create_finding("sign", Text("Flipped sign", "符号相反"), hint)
    times = format_factor(factor)
    hint = Text(
        f"{start.en} is always {times} times what it should be. Look for a constant factor or "
        "weight that is missing, extra or misplaced.",
        f"{start.zh}总是应有值的 {times} 倍。请检查是否漏掉、多乘或放错了某个常数系数。",
    )
    return create_finding(
        "constant-factor", Text("Off by a constant factor", "相差一个常数倍"), hint
    )


def explain_factor(cases: Sequence[CaseEvaluation]) -> Finding | None:
    actual, expected = (
        [evaluation.actual for evaluation in cases],
        [evaluation.sample.expected for evaluation in cases],
    )
    if [each.structure for each in actual] != [each.structure for each in expected]:
        return None
    if factor := find_common_factor(compute_projection(actual), compute_projection(expected)):
        return describe_constant_factor(factor)
    nonzero_cases = [
        each for each in cases if any(array.any() for array in each.sample.expected.arrays.values())
    ]
    ratios = [
        fit_scale_factor(
            compute_projection([each.actual]), compute_projection([each.sample.expected])
        )
        for each in nonzero_cases
    ]
    if len(nonzero_cases) <= MIN_NUMBERS or not all(ratios):
        return None
    counts = [dict(_iterate_counts(evaluation)) for evaluation in nonzero_cases]
    # An exact count first, and only then a count times a constant.
    for exact in (True, False):
        for description in counts[0]:
            sizes = np.array([count.get(description, 0) for count in counts], float)
            for power in (1, -1) if sizes.all() and np.ptp(sizes) else ():
                remainder = np.array(ratios) / sizes**power
                if np.allclose(
                    remainder, 1 if exact else remainder[0], rtol=2 * MATCH_DISTANCE, atol=0
                ):
                    return _describe_count_factor(description, power, remainder[0])
    return None


def _iterate_counts(evaluation: CaseEvaluation) -> Iterator[tuple[Text, float]]:
    """Numbers that a student might multiply or divide by."""
    arrays = {n: a for n, a in evaluation.sample.case.args.items() if isinstance(a, np.ndarray)}
    for name, array in arrays.items():
        if array.ndim == 0:
            yield Text(name, name), float(array)
    for name, array in arrays.items():
        for axis, size in enumerate(array.shape):
            batch = " (the batch size)" if axis == 0 and array.ndim > 3 else ""
            yield (
                Text(f"the length of axis {axis} of {name}{batch}", f"{name} 第 {axis} 维的长度"),
                size,
            )
        if array.ndim > 1:
            yield Text(f"the number of elements in {name}", f"{name} 的元素个数"), array.size
            yield (
                Text(f"the number of elements in one row of {name}", f"{name} 每一行的元素个数"),
                math.prod(array.shape[1:]),
            )
            if np.isin(array, (0, 1)).all():
                yield (
                    Text(f"the number of ones in {name}", f"{name} 中 1 的个数"),
                    float(array.sum()),
                )


def _describe_count_factor(description: Text, power: int, remainder: float) -> Finding:
    scaled = (
        Text()
        if math.isclose(remainder, 1, rel_tol=1e-3)
        else Text(f" times {format_factor(remainder)},", f"的 {format_factor(remainder)} 倍再")
    )
    if power > 0:
        hint = Text(
            f"Your result is the expected one{scaled.en} multiplied by {description.en}. Look for a "
            "division that is missing, or a sum where an average belongs.",
            f"结果等于期望值{scaled.zh}乘以 {description.zh}。请检查是否漏了除法，或者该求平均的地方用了求和。",
        )
    else:
        hint = Text(
            f"Your result is the expected one{scaled.en} divided by {description.en}. Look for a mean "
            "where a sum belongs, or one division too many.",
            f"结果等于期望值{scaled.zh}除以 {description.zh}。请检查是否在该求和的地方求了平均，或者多除了一次。",
        )
    return create_finding("count-factor", Text("Scaled by a size", "多乘或多除了某个数量"), hint)
