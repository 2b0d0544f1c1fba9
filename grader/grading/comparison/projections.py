"""Linear projections of results, so that an answer key can hold those of many mistakes."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from grader.core.output import CaseOutput
from grader.core.trace import project_array

MATCH_DISTANCE = 5e-5
CLEARLY_DIFFERENT = 2e-3


def compute_projection(results: Sequence[CaseOutput]) -> np.ndarray:
    """Three projections of each returned array, as rows. Scaling a result scales its row."""
    rows = [project_array(array) for result in results for array in result.arrays.values()]
    return np.array(rows).reshape(-1, 3)


def format_shapes(results: Sequence[CaseOutput]) -> str:
    return str([[array.shape for array in result.arrays.values()] for result in results])


def compute_distances(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The relative distance of each row. Either side may be a stack of projections."""
    with np.errstate(all="ignore"):
        size = np.maximum(np.abs(one).max(axis=-1), np.abs(other).max(axis=-1))
        return np.asarray(np.abs(one - other).max(axis=-1) / np.maximum(size, 1e-30))


def is_clearly_different(one: np.ndarray, other: np.ndarray) -> bool:
    return bool((compute_distances(one, other) > CLEARLY_DIFFERENT).any())


def is_distinguishable(results: Sequence[CaseOutput], *others: Sequence[CaseOutput]) -> bool:
    """Whether `results` are finite, and differ from each of `others` on the same cases."""
    projection = compute_projection(results)
    return bool(np.isfinite(projection).all()) and all(
        format_shapes(results) != format_shapes(same_cases)
        or is_clearly_different(projection, compute_projection(same_cases))
        for same_cases in (other[: len(results)] for other in others)
    )
