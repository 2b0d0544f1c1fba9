"""When two arrays count as equal."""

from __future__ import annotations

import numpy as np

from grader.core.exercise import Tolerance

# Rounding may leave this much where the solution gives exactly 0.
MIN_ABSOLUTE_TOLERANCE = 1e-7


def compare_elements(actual: np.ndarray, expected: np.ndarray, tolerance: Tolerance) -> np.ndarray:
    """Elementwise, for arrays of one shape. Whole numbers and truth values must be exact."""
    if expected.dtype.kind != "f":
        return np.asarray(actual == expected)
    size = np.abs(expected)
    if not np.isfinite(largest := size.max(initial=0)):
        floor = (
            tolerance.absolute * size.max(initial=0, where=np.isfinite(size))
            + MIN_ABSOLUTE_TOLERANCE
        )
        return np.asarray(np.isclose(actual, expected, tolerance.relative, floor, equal_nan=True))
    allowed = tolerance.relative * size + (tolerance.absolute * largest + MIN_ABSOLUTE_TOLERANCE)
    with np.errstate(all="ignore"):
        return np.asarray(np.abs(actual - expected) <= allowed)


def is_all_close(
    actual: dict[str, np.ndarray], expected: dict[str, np.ndarray], tolerance: Tolerance
) -> bool:
    return actual.keys() == expected.keys() and all(
        actual[name].shape == array.shape
        and (
            _is_identical(actual[name], array)
            or compare_elements(actual[name], array, tolerance).all()
        )
        for name, array in expected.items()
    )


def _is_identical(one: np.ndarray, other: np.ndarray) -> bool:
    """True of most right answers, and many times quicker to find out."""
    return one.dtype == other.dtype and one.tobytes() == other.tobytes()
