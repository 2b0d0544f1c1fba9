"""A picture of where the gradient differs."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from grader.core.evidence import Evidence
from grader.core.exercise import Tolerance
from grader.core.verdict import Heatmap
from grader.grading.comparison.tolerance import compare_elements
from grader.text import Text

MAX_COLUMNS = 54
MAX_ROWS = 12


def draw_gradient_map(evidence: Evidence, tolerance: Tolerance) -> Iterator[Heatmap]:
    """At most one map, of the first failing case: a row for each index of the last axis."""
    for evaluation in evidence.public:
        for name, expected in evaluation.sample.expected.gradients.items():
            actual = evaluation.actual.gradients.get(name)
            if (
                actual is None
                or actual.shape != expected.shape
                or expected.ndim < 2
                or not expected.size
            ):
                continue
            equal = compare_elements(actual, expected, tolerance)
            cells = np.where(equal, np.where(expected == 0, ".", "="), "x")
            shown = cells.reshape(-1, expected.shape[-1])[:MAX_COLUMNS, :MAX_ROWS].T
            if (shown == "x").any():
                case = evaluation.sample.case.name
                title = Text(
                    f"The gradient of {name} on “{case.en}”. Rows are indices of its last axis; columns are the "
                    "positions along the other axes, in order.",
                    f"用例“{case.localize('zh')}”上 {name} 的梯度。每行是最后一维的一个下标，各列依次是其余各维上的位置。",
                )
                yield Heatmap(title, ["".join(row) for row in shown])
                return
