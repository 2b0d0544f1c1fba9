"""Finds known mistakes that a student's results could not tell apart."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from grader.core.answer_key import AnswerKey
from grader.grading.answer_key.exercise_modules import ExerciseModules
from grader.grading.comparison.projections import (
    MATCH_DISTANCE,
    compute_distances,
    compute_projection,
    format_shapes,
)
from grader.mistakes import Mistake
from grader.publishing.verify.results import CheckResult


class _MistakeOutput(NamedTuple):
    mistake: Mistake
    shapes: str
    projection: np.ndarray


def check_distinct_mistakes(modules: ExerciseModules, answer_key: AnswerKey) -> CheckResult:
    errors = [
        f"{first.mistake.task}: {first.mistake.name} and {second.mistake.name} give the same "
        "numbers under different hints. Merge them, or add a case that tells them apart"
        for first, second in combinations(_run_mistakes(modules, answer_key), 2)
        if (first.mistake.task, first.shapes) == (second.mistake.task, second.shapes)
        and first.mistake.hint != second.mistake.hint
        and (compute_distances(first.projection, second.projection) <= MATCH_DISTANCE).all()
    ]
    return CheckResult("no two known mistakes give the same results", list(dict.fromkeys(errors)))


def _run_mistakes(modules: ExerciseModules, answer_key: AnswerKey) -> Iterator[_MistakeOutput]:
    """The output of each edit on the cases that hints are matched on, unless it raises."""
    for mistake in modules.mistakes:
        samples = answer_key.tasks[mistake.task].public
        cases = [replace(s.case, gradients=()) for s in samples if not s.case.extreme]
        for source in modules.build_mistake_sources(mistake) if mistake.earns == "nothing" else ():
            if outputs := modules.run_variant(source, cases):
                yield _MistakeOutput(mistake, format_shapes(outputs), compute_projection(outputs))
