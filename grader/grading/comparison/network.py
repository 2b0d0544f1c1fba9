"""Compares two networks: by their graphs if both are transparent, and otherwise by their numbers."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from grader.cases import Observation
from grader.core.evidence import Grade
from grader.core.exercise import Tolerance
from grader.core.graph import (
    CONVOLUTION,
    INFERENCE,
    INPUT_GRADIENT,
    NORMALIZATION,
    OPAQUE,
    PENALTY,
    STATISTICS,
    TRAINING,
    UNREACHED,
    Graph,
    Node,
)
from grader.grading.comparison.canonical_graph import CanonicalGraph
from grader.grading.comparison.tolerance import is_all_close

# Rounding may put a unit on the other side of a rectifier's kink, so gradients agree only roughly.
MAX_GRADIENT_ERROR = 0.1
# One small layer is a tiny share of the penalty, which is a plain sum and rounds well.
PENALTY_TOLERANCE = Tolerance(relative=2e-5, absolute=0)


class TracedNetwork:
    def __init__(self, graph: Graph, details: Observation) -> None:
        self.graph = graph
        self.details = details
        self.canonical = CanonicalGraph(graph)

    @property
    def has_numbers(self) -> bool:
        return UNREACHED in self.details

    def select_arrays(self, prefix: str) -> Observation:
        return {name: array for name, array in self.details.items() if name.startswith(prefix)}


class Comparison:
    def __init__(
        self, expected: TracedNetwork, actual: TracedNetwork, tolerance: Tolerance
    ) -> None:
        self.expected, self.actual = expected, actual
        self._tolerance = tolerance

    @cached_property
    def grade(self) -> Grade:
        expected, actual = self.expected.graph, self.actual.graph
        if (
            (actual.is_model, actual.weights) != (expected.is_model, expected.weights)
            or not (actual.is_connected and self.has_same_shapes)
            or (actual.conflict and not expected.conflict)
            or self.shared_node is not None
        ):
            return "wrong"
        if actual.transparent and expected.transparent:
            if self.actual.canonical.computation != self.expected.canonical.computation:
                return "wrong"
            if not self.actual.has_numbers:
                return "passed"
        if not self.expected.has_numbers:  # The case is too large to run.
            return "passed"
        if self.differing_numbers:
            return "wrong"
        return "passed" if self._has_same_gradients() else "partial"

    @cached_property
    def has_same_shapes(self) -> bool:
        """Keras cannot always infer a size through a custom layer, so an unknown size matches."""
        actual, expected = self.actual.graph.shapes, self.expected.graph.shapes
        return [len(shape) for shape in actual] == [len(shape) for shape in expected] and all(
            size in (expected_size, None)
            for shapes in zip(actual, expected, strict=True)
            for size, expected_size in zip(*shapes, strict=True)
        )

    @cached_property
    def shared_node(self) -> Node | None:
        """A node that shares its weights, if the solution's nodes share none.

        The numbers cannot show this, because weights of one shape get the same value.
        """
        if any(node.weight_group for node in self.expected.canonical.nodes):
            return None
        return next((node for node in self.actual.canonical.nodes if node.weight_group), None)

    @cached_property
    def differing_numbers(self) -> str | None:
        """The name of the first group of arrays that differs, if the solution was run."""
        for name in (INFERENCE, TRAINING, STATISTICS, PENALTY) if self.expected.has_numbers else ():
            actual, expected = self.actual.select_arrays(name), self.expected.select_arrays(name)
            tolerance = PENALTY_TOLERANCE if name == PENALTY else self._tolerance
            if not is_all_close(actual, expected, tolerance):
                return name
        return None

    @cached_property
    def first_difference(self) -> int | None:
        """The first index at which the canonical graphs differ, as far as they were traced."""
        actual, expected = self.actual.canonical.nodes, self.expected.canonical.nodes
        for index, (node, expected_node) in enumerate(zip(actual, expected, strict=False)):
            if node.signature != expected_node.signature and not _can_replace(node, expected_node):
                return index
        return None if len(actual) == len(expected) else min(len(actual), len(expected))

    def _has_same_gradients(self) -> bool:
        expected, actual = self.expected.details, self.actual.details
        gradient, expected_gradient = actual.get(INPUT_GRADIENT), expected[INPUT_GRADIENT]
        if gradient is None or gradient.shape != expected_gradient.shape:
            return False
        with np.errstate(all="ignore"):
            error = np.linalg.norm(gradient - expected_gradient)
        is_close = bool(error <= MAX_GRADIENT_ERROR * np.linalg.norm(expected_gradient))
        return is_close and np.array_equal(actual.get(UNREACHED, -1), expected[UNREACHED])


def _can_replace(node: Node, expected: Node) -> bool:
    """Whether `node` is an untraced call in the position of a node without weights."""
    has_weights = expected.kind in (CONVOLUTION, NORMALIZATION)
    return node.kind == OPAQUE and not has_weights and {*node.inputs} == {*expected.inputs}
