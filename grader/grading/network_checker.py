"""The checker of functions that build networks."""

from __future__ import annotations

import re

from grader.core.answer_key import SolvedCase
from grader.core.evidence import CaseEvaluation, Evidence, Finding, Grade
from grader.core.exercise import Tolerance
from grader.core.graph import read_graph
from grader.core.output import CaseOutput
from grader.core.verdict import Heatmap, SideBySide
from grader.course.exercise import Exercise
from grader.grading.comparison.network import Comparison, TracedNetwork
from grader.grading.hints.network import explain, picture
from grader.grading.hints.network.labels import format_shapes
from grader.grading.hints.network.lines import LineFinder

MAX_SHAPES_SHOWN = 6


class NetworkChecker:
    def __init__(self, exercise: Exercise) -> None:
        self._tolerances: dict[str, Tolerance] = {
            task.name: task.tolerance or exercise.settings.tolerance for task in exercise.tasks
        }
        self._stub_definitions = set(
            re.findall(r"^(?:def|class) (\w+)", exercise.stub, re.MULTILINE)
        )

    def compare_case(self, solved: SolvedCase, actual: CaseOutput) -> Grade:
        comparison = self._compare_networks(solved, actual)
        return comparison.grade if comparison else "wrong"

    def describe_output(self, output: CaseOutput) -> str:
        if (graph := read_graph(output.details)) is None:
            return ""
        return f"{format_shapes(graph.shapes[:MAX_SHAPES_SHOWN])}; #θ {graph.parameter_count:,}"

    def diagnose_public_cases(self, evidence: Evidence) -> list[Finding]:
        failures = (evaluation.outcome.failure for evaluation in evidence.public)
        if failure := next(filter(None, failures), None):
            return explain.explain_failure(failure)
        if (selected := self._select_failed_case(evidence)) is None:
            return []
        case, comparison = selected[0].sample.case, selected[1]
        other_functions = self._stub_definitions - {case.task.partition(".")[0]}
        finding = explain.explain_difference(
            comparison, LineFinder(comparison.actual.graph, other_functions)
        )
        return [explain.add_context(finding, case.name)]

    def diagnose_with_probes(self, evidence: Evidence) -> list[Finding]:
        return []  # Two graphs leave nothing to probe for.

    def draw_pictures(self, evidence: Evidence) -> list[Heatmap | SideBySide]:
        selected = self._select_failed_case(evidence)
        return [*picture.draw_side_by_side(selected[1])] if selected else []

    def _select_failed_case(self, evidence: Evidence) -> tuple[CaseEvaluation, Comparison] | None:
        """The first of the failed cases that cost the most points."""
        for status in ("wrong", "partial"):
            for evaluation in (each for each in evidence.public if each.status == status):
                if comparison := self._compare_networks(evaluation.sample, evaluation.actual):
                    return evaluation, comparison
        return None

    def _compare_networks(self, solved: SolvedCase, actual: CaseOutput) -> Comparison | None:
        if (graph := read_graph(actual.details)) is None:
            return None
        expected_graph = read_graph(solved.expected.details)
        assert expected_graph is not None
        return Comparison(
            TracedNetwork(expected_graph, solved.expected.details),
            TracedNetwork(graph, actual.details),
            self._tolerances[solved.case.task],
        )
