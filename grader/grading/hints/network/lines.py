"""Chooses the line of the student's file that is responsible for a node."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from grader.core.graph import CallStack, Graph, Node


class LineFinder:
    def __init__(self, graph: Graph, other_functions: Collection[str]) -> None:
        """`other_functions` are the other tasks and the stub's helpers, which are not at fault."""
        self._graph = graph
        self._other_functions = other_functions

    def find_line(
        self, stack_indices: Iterable[int], correct_nodes: Iterable[Node] = ()
    ) -> int | None:
        """A line of the first usable call stack.

        That is the outermost line that has created none of `correct_nodes`, or else the innermost.
        """
        correct_lines = {
            line for node in correct_nodes for _, line in self._get_own_frames(node.created_at)
        }
        for index in stack_indices:
            if lines := [line for _, line in self._get_own_frames(index)]:
                return next((line for line in lines if line not in correct_lines), lines[-1])
        return None

    def _get_own_frames(self, index: int) -> CallStack:
        frames = self._graph.get_call_stack(index)
        end = next((i for i, (name, _) in enumerate(frames) if name in self._other_functions), None)
        return frames[:end]
