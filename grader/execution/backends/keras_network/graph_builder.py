"""Collects nodes, and rewrites the spellings of one computation to the same nodes."""

from __future__ import annotations

from msgspec.structs import replace

from grader.core.graph import ADD, INPUT, MAX_NODES, PADDING, RECTIFIER, UPSAMPLING, Node
from grader.core.graph_operations import CANONICAL_KINDS
from grader.execution.backends.keras_network import conversion, rectifiers
from grader.execution.backends.values import ResultError

# Rewriting, and tracing a layer in both modes, leave nodes that no output needs.
MAX_UNPRUNED_NODES = 4 * MAX_NODES


class GraphBuilder:
    def __init__(self) -> None:
        self.nodes = [Node(INPUT)]
        self._indices: dict[object, int] = {}
        self._owners: list[object] = [None]
        self._forms: dict[int, rectifiers.Form] = {}

    def add_node(self, node: Node, owner: object = None) -> int:
        """The index of `node`. `owner` identifies its weights or, if it is opaque, its call."""
        if node.kind == PADDING:
            source, sides = self.split_padding(node.inputs[0], _parse_padding(node))
            node = replace(node, settings=conversion.format_padding(sides), inputs=(source,))
        elif node.kind == UPSAMPLING:
            node = self._merge_upsampling(node)
        elif node.kind not in CANONICAL_KINDS or node.kind in (ADD, RECTIFIER):
            return self._add_elementwise(node, owner)
        return self._insert_node(node, owner)

    def split_padding(
        self, index: int, more: conversion.Padding = conversion.NO_PADDING
    ) -> tuple[int, conversion.Padding]:
        """Node `index` without its zero padding, and that padding plus `more`."""
        if (node := self.nodes[index]).kind != PADDING:
            return index, more
        return node.inputs[0], tuple(a + b for a, b in zip(_parse_padding(node), more, strict=True))

    def prune_nodes(self, outputs: list[int]) -> tuple[list[Node], list[int], list[object]]:
        """The nodes that `outputs` need, the new indices of `outputs`, and the nodes' owners."""
        required = {0, *outputs}
        for index in reversed(range(len(self.nodes))):
            if index in required:
                required.update(self.nodes[index].inputs)
        if len(required) > MAX_NODES:
            raise _create_size_error()
        new_indices = {old: new for new, old in enumerate(sorted(required))}
        nodes = [
            replace(self.nodes[old], inputs=tuple(new_indices[i] for i in self.nodes[old].inputs))
            for old in new_indices
        ]
        return nodes, [new_indices[i] for i in outputs], [self._owners[i] for i in new_indices]

    def _merge_upsampling(self, node: Node) -> Node:
        previous = self.nodes[node.inputs[0]]
        if previous.kind != UPSAMPLING or any(
            each.settings["interpolation"] != "nearest" for each in (node, previous)
        ):
            return node
        factors = (map(int, each.settings["size"].split("x")) for each in (node, previous))
        merged = conversion.create_upsampling(tuple(map(int.__mul__, *factors)), "nearest")
        return replace(node, settings=merged.settings, stride=merged.stride, inputs=previous.inputs)

    def _add_elementwise(self, node: Node, owner: object) -> int:
        operands = [self._forms.get(i) or rectifiers.create_identity_form(i) for i in node.inputs]
        form = rectifiers.derive_form(node, operands)
        if form and form.source is not None and node.kind != RECTIFIER:
            if (slope := rectifiers.get_slope(form)) == 1:
                return form.source
            if slope is not None:
                settings = conversion.create_rectifier(slope).settings
                node = replace(
                    node, kind=RECTIFIER, settings=settings, inputs=(form.source,), label=""
                )
        index = self._insert_node(node, owner)
        if form:
            self._forms[index] = form
        return index

    def _insert_node(self, node: Node, owner: object) -> int:
        """The same operation with the same weights on the same inputs is one node."""
        identity = (owner, node.kind, tuple(node.settings.items()), node.inputs)
        if identity not in self._indices:
            if len(self.nodes) == MAX_UNPRUNED_NODES:
                raise _create_size_error()
            self._indices[identity] = len(self.nodes)
            self.nodes.append(node)
            self._owners.append(owner)
        return self._indices[identity]


def _parse_padding(node: Node) -> conversion.Padding:
    return tuple(map(int, node.settings["padding"].split()))


def _create_size_error() -> ResultError:
    return ResultError(f"a network of more than {MAX_NODES} layers")
