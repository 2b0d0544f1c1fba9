"""The checker of functions that return numbers and text."""

from __future__ import annotations

import re
from typing import Any

import numpy as np
from msgspec import structs

from grader.core.answer_key import SolvedCase
from grader.core.evidence import Evidence, Finding, Grade, get_worst_status
from grader.core.output import CaseOutput
from grader.core.verdict import Cause, Heatmap, SideBySide
from grader.course.exercise import Exercise
from grader.grading.acceptance import AcceptanceRules
from grader.grading.comparison.tolerance import is_all_close
from grader.grading.hints import gradient_map, known, partial, probes
from grader.grading.hints.composition import shorten_finding
from grader.grading.hints.structure import explain_structure

MAX_DESCRIBED_LEAVES = 6


class NumericChecker:
    def __init__(self, exercise: Exercise) -> None:
        self.rules = AcceptanceRules(exercise)
        settings = exercise.settings
        self._settings = {
            task.name: structs.replace(settings, tolerance=task.tolerance or settings.tolerance)
            for task in exercise.tasks
        }

    def compare_case(self, sample: SolvedCase, actual: CaseOutput) -> Grade:
        expected, tolerance = sample.expected, self._settings[sample.case.task].tolerance
        if actual.structure != expected.structure:
            return "wrong"
        if self.rules.find_rule(sample.case):
            return "passed" if self.rules.find_objection(sample, actual) is None else "wrong"
        if actual.strings != expected.strings or not is_all_close(
            actual.arrays, expected.arrays, tolerance
        ):
            return "wrong"
        return (
            "passed" if is_all_close(actual.gradients, expected.gradients, tolerance) else "partial"
        )

    def describe_output(self, output: CaseOutput) -> str:
        return "; ".join(map(_describe_leaf, list(output.leaves.values())[:MAX_DESCRIBED_LEAVES]))

    def diagnose_public_cases(self, evidence: Evidence) -> list[Finding]:
        status = get_worst_status([each.status for each in evidence.public])
        if status == "partial":
            return partial.explain_partial_credit(evidence, self._settings[evidence.task.name])
        return known.match_known_mistakes(evidence) if status == "wrong" else []

    def diagnose_with_probes(self, evidence: Evidence) -> list[Finding]:
        if any(self.rules.find_rule(each.sample.case) for each in evidence.public):
            # The expected values are one right result of many, so only the rule can judge.
            return self.find_objections(evidence) or explain_structure(evidence.public)
        return probes.explain_with_probes(evidence, self._settings[evidence.task.name])

    def find_objections(self, evidence: Evidence) -> list[Finding]:
        """The message of `accept.py` for the first public case that it rejects."""
        for each in evidence.public:
            sample = each.sample
            is_comparable = (
                each.status == "wrong" and each.actual.structure == sample.expected.structure
            )
            has_rule = is_comparable and self.rules.find_rule(sample.case)
            if has_rule and (objection := self.rules.find_objection(sample, each.actual)):
                first_sentence = shorten_finding(Finding(objection)).hint
                cause = Cause(re.sub(r"[\d.]+", "#", first_sentence.en), first_sentence)
                return [Finding(objection, cause, is_authored=True)]
        return []

    def draw_pictures(self, evidence: Evidence) -> list[Heatmap | SideBySide]:
        tolerance = self._settings[evidence.task.name].tolerance
        return [*gradient_map.draw_gradient_map(evidence, tolerance)]


def _describe_leaf(leaf: Any) -> str:
    if not isinstance(leaf, np.ndarray):
        return f"{leaf!r:.40}"
    if leaf.ndim == 0:
        return f"{float(leaf):.6g}"
    with np.errstate(all="ignore"):
        return f"{leaf.shape} Σ {leaf.sum(dtype=np.float64):.6g}"
