"""Compares a child's outcome with the expected one, for either kind of exercise."""

from __future__ import annotations

from typing import Protocol

from msgspec.structs import replace

from grader.core.answer_key import SolvedCase
from grader.core.evidence import CaseEvaluation, Evidence, Finding, Grade
from grader.core.messages import ExceptionInfo, Outcome
from grader.core.output import CaseOutput
from grader.core.verdict import Heatmap, SideBySide, Status
from grader.course.exercise import Exercise
from grader.grading.comparison.structure import conform_tree
from grader.grading.network_checker import NetworkChecker
from grader.grading.numeric_checker import NumericChecker


class ResultChecker(Protocol):
    def compare_case(self, sample: SolvedCase, actual: CaseOutput, /) -> Grade:
        """`actual` is untrusted: it may have any structure, dtypes, shapes and numbers."""

    def describe_output(self, output: CaseOutput, /) -> str:
        """A few words for the table of public cases."""

    def diagnose_public_cases(self, evidence: Evidence) -> list[Finding]:
        """What the public cases prove by themselves. If nothing, the probes run."""

    def diagnose_with_probes(self, evidence: Evidence) -> list[Finding]:
        """What the public cases and the probes prove together."""

    def draw_pictures(self, evidence: Evidence) -> list[Heatmap | SideBySide]: ...


def create_checker(exercise: Exercise) -> ResultChecker:
    return (NetworkChecker if exercise.settings.kind == "network" else NumericChecker)(exercise)


def evaluate_outcome(
    checker: ResultChecker, sample: SolvedCase, outcome: Outcome
) -> CaseEvaluation:
    """Any failure on an extreme case costs only part of the points, unless a call is forbidden."""
    if not outcome.failure and outcome.output.structure != sample.expected.structure:
        outcome = _conform_outcome(outcome, sample.expected)
    status: Status = "error" if outcome.failure else checker.compare_case(sample, outcome.output)
    if outcome.forbidden_call:
        status = "wrong"
    elif sample.case.extreme and status != "passed":
        status = "partial"
    return CaseEvaluation(sample, outcome, status)


def _conform_outcome(outcome: Outcome, expected: CaseOutput) -> Outcome:
    """None or a string in place of numbers is an error. A list may stand for an array."""
    output = outcome.output
    for path, leaf in output.leaves.items():
        expects_numbers = any(name.startswith(path) for name in expected.arrays)
        if expects_numbers and path not in output.arrays:
            return Outcome(
                failure=ExceptionInfo("ResultError", "None" if leaf is None else "a str")
            )
    return replace(
        outcome, output=replace(output, value=conform_tree(output.value, expected.value))
    )
