"""A graph in an order that depends on its structure alone, with a location for each node."""

from __future__ import annotations

import math
import zlib
from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property

from msgspec import structs

from grader.core.graph import ADD, CONVOLUTION, Graph, Node


@dataclass(frozen=True)
class NodeLocation:
    """A node's location in hints. A field that is None or 0 would not help to find the node."""

    stage: int | None = None  # How often the resolution has changed so far.
    output: int = 0  # Beyond the last residual block: the first output that needs the node.
    block: int = 0  # The residual block, within its stage.
    convolution: int = 0  # The latest one, within the block, the stage or the output's branch.


class CanonicalGraph:
    """The nodes that the outputs need, each after its inputs, the longest path first."""

    def __init__(self, graph: Graph) -> None:
        ranks = _rank_nodes(graph.nodes)
        new_indices: dict[int, int] = {}
        groups = {0: 0}
        self.nodes: list[Node] = []
        self._output_numbers: list[int] = []
        for number, output in sorted(enumerate(graph.outputs, 1), key=lambda o: ranks[o[1]]):
            pending = [output]
            while pending:
                node = graph.nodes[pending[-1]]
                if missing := [i for i in node.inputs if i not in new_indices]:
                    pending.append(max(missing, key=ranks.__getitem__))
                elif (index := pending.pop()) not in new_indices:
                    inputs = [new_indices[i] for i in node.inputs]
                    if node.kind == ADD:
                        inputs.sort()
                    group = groups.setdefault(node.weight_group, len(groups))
                    new_indices[index] = len(self.nodes)
                    self.nodes.append(
                        structs.replace(node, inputs=tuple(inputs), weight_group=group)
                    )
                    self._output_numbers.append(number)
        self.outputs = [new_indices[output] for output in graph.outputs]

    @cached_property
    def computation(self) -> tuple[object, ...]:
        """Equal for graphs that apply the same operations, with the same sharing of weights."""
        return [(node.signature, node.weight_group) for node in self.nodes], self.outputs

    @cached_property
    def locations(self) -> list[NodeLocation]:
        stages, block_nodes = self._compute_stages(), self._find_block_nodes()
        has_stages = len(set(stages[1:])) > 1
        has_branches = has_stages and len(self.outputs) > 1
        trunk_end = max(block_nodes, default=len(self.nodes))
        block_counts: Counter[int] = Counter()
        convolution_counts: Counter[NodeLocation] = Counter()
        locations = []
        for index, node in enumerate(self.nodes):
            stage = stages[index]
            if has_branches and index > trunk_end:
                region = NodeLocation(output=self._output_numbers[index])
            else:
                block = block_counts[stage] + 1 if index in block_nodes else 0
                region = NodeLocation(stage if has_stages else None, block=block)
            block_counts[stage] += node.kind == ADD
            convolution_counts[region] += node.kind == CONVOLUTION
            locations.append(replace(region, convolution=convolution_counts[region]))
        if convolution_counts.total() == 1:
            return [replace(location, convolution=0) for location in locations]
        return locations

    def get_node(self, index: int) -> Node | None:
        return self.nodes[index] if index < len(self.nodes) else None

    def count_blocks(self, stage: int | None) -> int:
        return max((each.block for each in self.locations if each.stage == stage), default=0)

    def is_block_start(self, index: int) -> bool:
        if not 0 < index < len(self.nodes):
            return False
        previous, current = self.locations[index - 1 : index + 1]
        is_new = (current.stage, current.block) != (previous.stage, previous.block)
        return current.block > 0 and is_new

    def _compute_stages(self) -> list[int]:
        stages: list[int] = []
        for node in self.nodes:
            changes_resolution = not math.isclose(node.stride, 1)
            stages.append(max((stages[i] for i in node.inputs), default=0) + changes_resolution)
        return stages

    def _find_block_nodes(self) -> set[int]:
        """The indices of the nodes between a sum and the start of its shortcut."""
        indices: set[int] = set()
        last_sum = 0
        for index, node in enumerate(self.nodes):
            if node.kind == ADD and node.inputs:
                indices.update(range(max(node.inputs[0], last_sum) + 1, index + 1))
                last_sum = index
        return indices


def _rank_nodes(nodes: list[Node]) -> list[tuple[int, int]]:
    """Each node's depth and, to break ties, a checksum of its ancestors."""
    ranks: list[tuple[int, int]] = []
    for node in nodes:
        input_ranks = sorted(ranks[i] for i in node.inputs)
        checksum = zlib.crc32(repr((node.kind, node.settings, input_ranks)).encode())
        ranks.append((input_ranks[-1][0] + 1 if input_ranks else 0, checksum))
    return ranks
