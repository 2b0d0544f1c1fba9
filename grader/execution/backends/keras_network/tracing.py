"""Walks Keras's record of a network, through nested models and custom layers, into a `Graph`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import keras
from keras import activations, layers
from keras.src.models.functional import Functional
from msgspec.structs import replace

from grader.core.graph import (
    ADD,
    CONCATENATE,
    FOREIGN_INPUT,
    MAX_NODES,
    MAX_STACK_DEPTH,
    NORMALIZATION,
    PADDING,
    CallStack,
    Conflict,
    Graph,
    Node,
    to_word,
)
from grader.core.graph_operations import CANONICAL_KINDS
from grader.execution.backends.keras_network import conversion, symbolic
from grader.execution.backends.keras_network.call_stacks import get_call_stack
from grader.execution.backends.keras_network.graph_builder import GraphBuilder
from grader.execution.backends.keras_network.weights import describe_weight, is_builtin_regularizer

MAX_TRACE_DEPTH = 30

type NodeIndices = dict[int, int]  # By the id of a symbolic tensor.


class Scope(NamedTuple):
    """The traced layers that enclose a call."""

    depth: int = 0
    training: bool | None = None  # The value that the enclosing layer's `call` has received.
    call_stack: CallStack = ()  # Where the enclosing layer was created.
    label: str = ""


class Tracer:
    def __init__(self) -> None:
        self.operations: dict[int, Any] = {}  # The outermost ones, by id.
        self.has_custom_code = False  # Whether a layer was traced, or a regulariser probed.
        self._builder = GraphBuilder()
        self._is_complete = True  # Whether the nodes show all that the calls do.
        self._call_stacks: dict[CallStack, int] = {(): 0}
        self._weighted_layer_ids: set[object] = set()
        self._calls: list[Any] = []  # Keeps the objects alive whose ids identify nodes.

    def trace_graph(self, image: Any, outputs: list[Any], is_model: bool) -> Graph:
        ends = self._walk_graph(outputs, {id(image): 0}, Scope(), is_outermost=True)
        nodes, ends, owners = self._builder.prune_nodes(ends)
        use_counts = Counter(owner for owner in owners if owner in self._weighted_layer_ids)
        groups = {owner: n for n, owner in enumerate(use_counts, 1) if use_counts[owner] > 1}
        nodes = [
            replace(node, weight_group=groups[owner]) if owner in groups else node
            for node, owner in zip(nodes, owners, strict=True)
        ]
        variables = self.list_variables()
        self.has_custom_code |= not all(is_builtin_regularizer(v.regularizer) for v in variables)
        return Graph(
            nodes,
            ends,
            shapes=[tuple(output.shape[1:]) for output in outputs],
            weights=sorted(map(describe_weight, variables)),
            is_model=is_model,
            transparent=self._is_complete and all(node.kind in CANONICAL_KINDS for node in nodes),
            call_stacks=list(self._call_stacks),
        )

    def list_variables(self) -> list[Any]:
        """The variables that training would see."""
        weights = (getattr(operation, "weights", ()) for operation in self.operations.values())
        return list({id(variable): variable for each in weights for variable in each}.values())

    def add_conflict(self, graph: Graph, other: Tracer | None) -> Graph:
        """`graph` with the first layer that clashes with one of its own, or with one of `other`."""
        others = other.operations if other else {}
        shared = {id(variable) for variable in other.list_variables()} if other else set()
        name_counts = Counter(each.name for each in (self.operations | others).values())
        for operation in self.operations.values():
            shares_weights = bool(shared) and any(
                id(variable) in shared for variable in getattr(operation, "weights", ())
            )
            if shares_weights or name_counts[operation.name] > 1:
                created_at = self._index_call_stack(get_call_stack(operation))
                conflict = Conflict(to_word(operation.name), shares_weights, created_at)
                return replace(graph, conflict=conflict, call_stacks=list(self._call_stacks))
        return graph

    def _walk_graph(
        self, outputs: list[Any], indices: NodeIndices, scope: Scope, is_outermost: bool = False
    ) -> list[int]:
        pending = list(outputs)
        while pending:
            tensor = pending[-1]
            if id(tensor) in indices:
                pending.pop()
                continue
            operation, call_index, _ = getattr(tensor, "_keras_history", (None, 0, 0))
            if isinstance(tensor, symbolic.SymbolicWeight):
                indices[id(tensor)] = self._add_variable(tensor.variable)
            elif operation is None or (call := operation._inbound_nodes[call_index]).is_input:
                created_at = self._index_call_stack(get_call_stack(operation)) if operation else 0
                indices[id(tensor)] = self._builder.add_node(
                    Node(FOREIGN_INPUT, created_at=created_at)
                )
            elif missing := [t for t in call.input_tensors if id(t) not in indices]:
                pending += missing
            else:
                if is_outermost:
                    self.operations[id(operation)] = operation
                self._calls.append(call)
                results = self._convert_call(call, indices, scope)
                indices.update(zip(map(id, call.outputs), results, strict=True))
        return [indices[id(output)] for output in outputs]

    def _convert_call(self, call: Any, indices: NodeIndices, scope: Scope) -> list[int]:
        operation, cls = call.operation, conversion.get_operation_type(call.operation)
        inputs = [indices[id(tensor)] for tensor in call.input_tensors]
        training = call.arguments.kwargs.get("training")
        if conversion.has_hidden_behavior(call) or training not in (None, scope.training):
            self._is_complete = False
        model = operation._functional if cls is keras.Sequential else operation
        if conversion.get_operation_type(model) is Functional:
            inner_indices = dict(zip(map(id, model.inputs), inputs, strict=False))
            return self._walk_graph(model.outputs, inner_indices, scope)
        if conversion.is_identity(call):
            return inputs
        if (index := self._convert_known_call(call, indices, scope)) is not None:
            return [index]
        if cls in symbolic.EQUIVALENT_FUNCTIONS:
            function = partial(symbolic.EQUIVALENT_FUNCTIONS[cls], operation)
        else:
            function = operation.call
        if isinstance(operation, keras.Layer) or cls in symbolic.EQUIVALENT_FUNCTIONS:
            results = self._trace_layer(call, function, inputs, scope)
            if results is not None:
                return results
        return self._add_opaque_call(call, inputs, scope)

    def _convert_known_call(self, call: Any, indices: NodeIndices, scope: Scope) -> int | None:
        operation, cls = call.operation, conversion.get_operation_type(call.operation)
        source, padding = indices[id(call.input_tensors[0])], conversion.NO_PADDING
        padded_at = self._builder.nodes[source].created_at
        if cls is layers.Conv2D:  # The zeros that it reads are its own padding.
            source, padding = self._builder.split_padding(source)
        operands = call.input_tensors[:1]
        if (sides := conversion.get_padding(call)) is not None:
            node = Node(PADDING, conversion.format_padding(sides))
        elif (known := conversion.convert_known_layer(call, padding)) is not None:
            node = known
            if node.kind in (ADD, CONCATENATE):
                keywords = [v for name, v in call.arguments.kwargs.items() if name != "training"]
                operands = keras.tree.flatten([call.arguments.args, keywords])
        elif primitive := conversion.convert_primitive(call):
            node, operands = primitive
        else:
            return None
        inputs = [self._add_operand(operand, indices) for operand in operands]
        if None in inputs:
            return None
        owner = None
        if cls in conversion.WEIGHTED_LAYERS:
            self._weighted_layer_ids.add(owner := id(operation))
            inputs = [source]
        elif cls is layers.Dropout:
            owner = id(call)
        is_frozen = scope.depth and call.arguments.kwargs.get("training") is False
        if node.kind == NORMALIZATION and is_frozen and scope.training is not False:
            node = replace(node, settings=node.settings | {"training": "no"})
        node = replace(node, inputs=tuple(inputs), padded_at=padded_at if any(padding) else 0)
        index = self._builder.add_node(self._locate_node(node, call, scope), owner)
        if cls is layers.Conv2D and operation.activation is not activations.linear:
            return self._trace_activation(call, index, scope)
        return index

    def _add_operand(self, operand: Any, indices: NodeIndices) -> int | None:
        if isinstance(operand, keras.KerasTensor):
            return indices[id(operand)]
        if isinstance(operand, keras.Variable):
            return self._add_variable(operand)
        node = conversion.convert_constant(operand)
        return None if node is None else self._builder.add_node(node)

    def _add_variable(self, variable: Any) -> int:
        return self._builder.add_node(conversion.convert_variable(variable), id(variable))

    def _trace_activation(self, call: Any, index: int, scope: Scope) -> int:
        tensor = keras.KerasTensor(call.outputs[0].shape, call.outputs[0].dtype)
        inner_scope = self._enter_layer(call, scope)._replace(label=scope.label)
        activation = partial(symbolic.apply_activation, call.operation)
        result = symbolic.call_symbolically(activation, call.operation, [tensor], {})
        if not isinstance(result, keras.KerasTensor):
            return self._add_opaque_call(call, [index], scope)[0]
        return self._walk_graph([result], {id(tensor): index}, inner_scope)[0]

    def _trace_layer(
        self, call: Any, function: Callable[..., Any], inputs: list[int], scope: Scope
    ) -> list[int] | None:
        """The primitive operations of a layer in training mode, or None if it cannot be traced."""
        if scope.depth == MAX_TRACE_DEPTH:
            return None
        inner_scope = self._enter_layer(call, scope)
        has_mode = getattr(call.operation, "_call_has_training_arg", False)
        if conversion.get_operation_type(call.operation) is layers.Lambda:
            has_mode = call.operation._fn_expects_training_arg
        mode = call.arguments.kwargs.get("training") if scope.depth else None
        mode = scope.training if mode is None else mode
        traces = []
        for training in (True, False) if has_mode and mode is None else (mode,):
            tensors = {id(t): keras.KerasTensor(t.shape, t.dtype) for t in call.input_tensors}
            args, kwargs = call.arguments.fill_in(tensors)
            kwargs.pop("training", None)
            kwargs |= {"training": training} if has_mode else {}
            result = symbolic.call_symbolically(function, call.operation, args, kwargs)
            results = keras.tree.flatten(result)
            if result is None or not _has_declared_shapes(results, call.outputs):
                return None
            indices = {
                id(tensors[id(t)]): i for t, i in zip(call.input_tensors, inputs, strict=True)
            }
            traces.append(
                self._walk_graph(results, indices, inner_scope._replace(training=training))
            )
        self._is_complete &= traces[0] == traces[-1]
        return traces[0]

    def _add_opaque_call(self, call: Any, inputs: list[int], scope: Scope) -> list[int]:
        node = replace(conversion.create_opaque_node(call), inputs=tuple(inputs))
        node = self._locate_node(node, call, scope)
        return [self._builder.add_node(node, (id(call), i)) for i in range(len(call.outputs))]

    def _enter_layer(self, call: Any, scope: Scope) -> Scope:
        self.has_custom_code = True
        class_name = type(call.operation).__name__  # Its frames only call `super().__init__`.
        frames = tuple(frame for frame in get_call_stack(call.operation) if frame[0] != class_name)
        call_stack = (scope.call_stack + frames)[:MAX_STACK_DEPTH]
        return Scope(scope.depth + 1, scope.training, call_stack, _get_label(call, scope))

    def _locate_node(self, node: Node, call: Any, scope: Scope) -> Node:
        created, called = get_call_stack(call.operation), get_call_stack(call)
        # A sublayer's constructor has run outside the trace, so its stack is complete.
        if not created or created == called:
            created = scope.call_stack + created
        return replace(
            node,
            label=_get_label(call, scope) if node.kind not in CANONICAL_KINDS else scope.label,
            created_at=self._index_call_stack(created),
            called_at=self._index_call_stack(scope.call_stack + called),
        )

    def _index_call_stack(self, call_stack: CallStack) -> int:
        if len(self._call_stacks) == 4 * MAX_NODES:
            return 0
        return self._call_stacks.setdefault(call_stack[:MAX_STACK_DEPTH], len(self._call_stacks))


def _get_label(call: Any, scope: Scope) -> str:
    if scope.label or not conversion.is_builtin_layer(call.operation):
        return scope.label
    return conversion.get_operation_type(call.operation).__name__


def _has_declared_shapes(results: Sequence[Any], declared: Sequence[Any]) -> bool:
    """An unknown size matches any size."""
    return [len(t.shape) for t in results] == [len(t.shape) for t in declared] and all(
        size == other or None in (size, other)
        for result, tensor in zip(results, declared, strict=True)
        for size, other in zip(result.shape, tensor.shape, strict=True)
    )
