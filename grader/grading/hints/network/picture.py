"""The two networks side by side, around their first difference."""

from __future__ import annotations

from collections.abc import Iterator

from grader.core.verdict import SideBySide
from grader.grading.comparison.canonical_graph import CanonicalGraph
from grader.grading.comparison.network import Comparison
from grader.grading.hints.network import graph_diff, labels
from grader.text import Text

ROWS_BEFORE = 4
# Enough to show a missing node, too few to reveal the rest of the answer.
ROWS_AFTER = 1


def draw_side_by_side(comparison: Comparison) -> Iterator[SideBySide]:
    index = comparison.first_difference
    if index is None or comparison.grade != "wrong" or not graph_diff.is_certain(comparison):
        return
    graphs = comparison.expected.canonical, comparison.actual.canonical
    pair = [graph.nodes[index] for graph in graphs if index < len(graph.nodes)]
    has_same_kind = len(pair) == 2 and pair[0].kind == pair[1].kind
    settings = graph_diff.list_differing_settings(pair[1], pair[0]) if has_same_kind else []
    start = max(index - ROWS_BEFORE, 0)
    expected, actual = (
        [
            _format_row(graph, row, settings if row == index else [])
            for row in range(start, min(index + ROWS_AFTER + 1, len(graph.nodes)))
        ]
        for graph in graphs
    )
    title = Text(
        "The layers around the first difference (← names the layers that one reads from)",
        "第一处不同附近的各层（← 后面是该层的输入来自哪些层）",
    )
    yield SideBySide(title, expected, actual, index - start)


def _format_row(graph: CanonicalGraph, index: int, settings: list[str]) -> str:
    node = graph.nodes[index]
    reads_previous = node.inputs in ((), (index - 1,))
    sources = "" if reads_previous else f" ← {', '.join(f'#{i}' for i in node.inputs)}"
    return f"#{index} {labels.format_label(node, settings)}{sources}"
