"""Checks the answer key's gradients against central finite differences of the solution's values.

A solution that loses a gradient by accident would give every right answer partial credit.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from grader.core.answer_key import AnswerKey, SolvedCase
from grader.core.output import CaseOutput, iterate_leaves
from grader.course.source.solution import extract_definitions
from grader.execution.backends.values import create_cotangents
from grader.grading.acceptance import AcceptanceRules
from grader.grading.answer_key.exercise_modules import ExerciseModules
from grader.publishing.verify.results import CheckResult, format_count

# Relative to the argument's standard deviation. Smaller steps are lost in float32 rounding.
STEP_SIZES = (1e-2, 3e-3, 1e-3)
RELATIVE_TOLERANCE = 0.03
ROUNDING_ERROR = 8 * float(np.finfo(np.float32).eps)
CASES_PER_SCENARIO = 2
# With these, a gradient differs from the derivative on purpose.
CUSTOM_GRADIENT = re.compile(
    r"\b(stop_gradient|detach|no_grad|custom_gradient|custom_vjp|custom_jvp|Function)\b"
)


class _Slope(NamedTuple):
    """Derivatives along one direction, for one step size."""

    analytic: float
    numeric: float
    curvature: float  # The difference of the two one-sided estimates.
    noise: float  # The error that rounding may cause in `numeric`.

    def is_close(self, other: float) -> bool:
        scale = max(abs(self.numeric), abs(other))
        return abs(self.numeric - other) <= RELATIVE_TOLERANCE * scale + self.noise


def check_gradients(modules: ExerciseModules, answer_key: AnswerKey) -> Iterator[CheckResult]:
    """Fails only where the estimates agree with each other, and all disagree with the key."""
    rules = AcceptanceRules(modules.exercise)
    rng = np.random.default_rng(0)
    match_count, skipped_count, errors = 0, 0, []
    for task, task_key in answer_key.tasks.items():
        is_custom = CUSTOM_GRADIENT.search(extract_definitions(modules.exercise.solution, (task,)))
        samples = [s for s in task_key.public if s.case.gradients and not rules.find_rule(s.case)]
        for scenario in dict.fromkeys(sample.case.scenario for sample in samples):
            for sample in [s for s in samples if s.case.scenario == scenario][:CASES_PER_SCENARIO]:
                for name in sample.case.gradients:
                    slopes = [] if is_custom else _measure_slopes(modules, sample, name, rng)
                    if any(slope.is_close(slope.analytic) for slope in slopes):
                        match_count += 1
                    elif slopes and all(_is_reliable(slope, slopes[0]) for slope in slopes):
                        errors.append(
                            f"{task}: along a random change of {name}, the solution's values have "
                            f"the slope {slopes[0].numeric:.4g}, but its gradient gives "
                            f"{slopes[0].analytic:.4g}. Keep {name} a tensor throughout, or do not "
                            "declare its gradient"
                        )
                    else:
                        skipped_count += 1
    if match_count or skipped_count or errors:
        claim = (
            f"finite differences confirm {format_count(match_count, 'gradient')} of the solution"
        )
        if skipped_count:
            claim += f" ({skipped_count} more are stopped on purpose, or near a discontinuity)"
        yield CheckResult(claim, errors)


def _is_reliable(slope: _Slope, reference: _Slope) -> bool:
    discrepancy = abs(slope.numeric - slope.analytic)
    return slope.is_close(reference.numeric) and slope.curvature < discrepancy / 2


def _measure_slopes(
    modules: ExerciseModules, sample: SolvedCase, name: str, rng: np.random.Generator
) -> list[_Slope]:
    """Empty if the argument `name` cannot be perturbed."""
    case, expected = sample.case, sample.expected
    arrays = {
        path: leaf
        for path, leaf in iterate_leaves(case.args[name], name)
        if isinstance(leaf, np.ndarray) and leaf.dtype.kind == "f" and path in expected.gradients
    }
    directions = {p: rng.normal(0, float(a.std()) or 1, a.shape) for p, a in arrays.items()}
    cotangents = create_cotangents(list(expected.leaves.values()), case)
    analytic = sum(float(np.sum(expected.gradients[path] * d)) for path, d in directions.items())

    def weight_output(output: CaseOutput) -> np.ndarray:
        if output.structure != expected.structure:
            raise ValueError("the perturbation changed the shape of the result")
        leaves = list(output.leaves.values())
        return np.concatenate([np.ravel(leaves[i] * weights) for i, weights in cotangents.items()])

    def evaluate_at(step: float) -> np.ndarray:
        moved = {id(a): np.asarray(a + step * directions[p], a.dtype) for p, a in arrays.items()}
        args = case.args | {name: _replace_leaves(case.args[name], moved)}
        return weight_output(
            modules.run_case(modules.solution, replace(case, args=args, gradients=()))
        )

    try:
        centre = weight_output(expected)
        pairs = [(step, evaluate_at(step), evaluate_at(-step)) for step in STEP_SIZES]
    except Exception:  # The perturbed argument is outside the solution's domain.
        return []
    with np.errstate(all="ignore"):
        return [
            _Slope(
                analytic,
                float(np.sum(above - below)) / (2 * step),
                abs(float(np.sum(above + below - 2 * centre))) / step,
                ROUNDING_ERROR * float(np.linalg.norm(centre)) / step,
            )
            for step, above, below in pairs
        ]


def _replace_leaves(tree: Any, replacements: dict[int, np.ndarray]) -> Any:
    """`replacements` is indexed by the `id` of a leaf."""
    if isinstance(tree, dict):
        return {key: _replace_leaves(item, replacements) for key, item in tree.items()}
    if isinstance(tree, list | tuple):
        return [_replace_leaves(item, replacements) for item in tree]
    return replacements.get(id(tree), tree)
