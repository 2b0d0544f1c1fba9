"""The term's settings for an exercise, and the weighted course total."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Literal

from msgspec import Struct

from grader.core.results import Result

type ReleaseMode = Literal["immediately", "after-deadline", "at-time", "withheld"]


class Release(Struct, frozen=True):
    """When students see something."""

    mode: ReleaseMode = "immediately"
    time: datetime | None = None  # For `at-time`.

    def is_released(self, now: datetime, due: datetime | None) -> bool:
        """With no deadline (`due` is None), `after-deadline` never releases."""
        if self.mode in ("immediately", "withheld"):
            return self.mode == "immediately"
        release_time = self.time if self.mode == "at-time" else due
        return release_time is not None and now > release_time


class Schedule(Struct, frozen=True, kw_only=True):
    """One exercise's settings. A `due` argument is a student's own, extended deadline."""

    opens_at: datetime | None = None
    weight: float | None = None  # None weights the exercise by its points.
    hidden_results: Release = Release()
    marks: Release = Release()
    due: datetime | None = None  # The class's deadline.

    def is_open(self, now: datetime) -> bool:
        return self.opens_at is None or now >= self.opens_at

    def are_hidden_results_released(self, now: datetime, due: datetime | None = None) -> bool:
        return self.hidden_results.is_released(now, due or self.due)

    def are_marks_released(self, now: datetime, due: datetime | None = None) -> bool:
        """A mark reveals the hidden cases' results, so it is never released before them."""
        return self.are_hidden_results_released(now, due) and self.marks.is_released(
            now, due or self.due
        )


def compute_course_total(results: Iterable[Result], weights: Mapping[str, float]) -> float | None:
    """One student's weighted percentage over the exercises in `weights`.

    An exercise without a result adds nothing. Returns None if a weighted exercise has an unmarked
    task or unassigned work, or if the weights sum to 0.
    """
    weighted = [(weights.get(result.exercise, 0), result) for result in results]
    if not (weight_sum := sum(weights.values())) or any(
        weight and (result.pending_tasks or result.possible_work) for weight, result in weighted
    ):
        return None
    earned = sum(w * result.score / result.max_score for w, result in weighted if result.max_score)
    return round(100 * earned / weight_sum, 2)
