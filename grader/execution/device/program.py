"""Validates an untrusted graph without allocating a tensor, and turns it into a `Network`."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import keras
import numpy as np
from keras import ops

from grader.core.graph import INPUT, Graph, Node, to_word
from grader.core.graph_operations import (
    MAX_RANK,
    Attributes,
    Convolution,
    Pooling,
    PrimitiveConvolution,
    Variable,
    parse_attributes,
)
from grader.execution.device.frameworks import FRAMEWORK, Tensors, is_device_error
from grader.execution.device.operations import apply_operation, compile_operation, list_variables
from grader.execution.device.training import Network, generate_initial_value

# Both limits apply to one example, so that every device accepts the same graphs.
MAX_MEMORY_BYTES = 8 * 2**30
MAX_MULTIPLY_ADDS = 3 * 10**11
BYTES_PER_PARAMETER = 4 * 4  # The initial value, the value, its gradient and the updated value.
BYTES_PER_ACTIVATION = 4 * 3  # The value, its gradient and one temporary.


class InvalidGraphError(Exception):
    """The graph is malformed or exceeds a limit."""


class Step(NamedTuple):
    kind: str
    attributes: Attributes
    inputs: tuple[int, ...]
    variables: range  # Indices in `Program.variables`.
    shape: tuple[int, ...]  # Of the result.


@dataclass(frozen=True)
class Program:
    steps: list[Step]
    outputs: list[int]
    variables: list[Variable]

    @property
    def output_shapes(self) -> list[tuple[int, ...]]:
        return [self.steps[index].shape for index in self.outputs]

    @property
    def parameter_count(self) -> int:
        return sum(math.prod(variable.shape) for variable in self.variables)


def read_program(graph: Graph, input_shape: tuple[int, ...]) -> Program:
    """Check every operation, attribute, shape and limit. `input_shape` includes the batch axis."""
    reader = _ProgramReader(input_shape)
    for index, node in enumerate(graph.nodes):
        try:
            reader.add_node(node)
        except InvalidGraphError:
            raise
        except Exception as error:  # Keras's shape inference raises many types.
            raise _create_node_error(index, node.kind, error) from None
    return Program(reader.steps, graph.outputs, reader.variables)


def _create_node_error(index: int, kind: str, error: Exception) -> InvalidGraphError:
    cause = " ".join(str(error).partition("Arguments received")[0].split())
    return InvalidGraphError(f"node {index} ({kind}): {to_word(cause)}")


class _ProgramReader:
    def __init__(self, input_shape: tuple[int, ...]) -> None:
        self.steps: list[Step] = []
        self.variables: list[Variable] = []
        self._input_shape = input_shape
        self._dtypes: list[str] = []
        self._groups: dict[int, range] = {}
        self._memory_bytes = self._multiply_adds = 0.0

    def add_node(self, node: Node) -> None:
        attributes = parse_attributes(node)
        shapes = [self.steps[index].shape for index in node.inputs]
        variables = list_variables(attributes, shapes[0] if shapes else ())
        dtypes = [self._dtypes[index] for index in node.inputs] + ["float32"] * len(variables)
        shapes += [variable.shape for variable in variables]
        result = keras.KerasTensor(self._input_shape)
        if node.kind != INPUT:
            result = apply_operation(node.kind, attributes, *map(keras.KerasTensor, shapes, dtypes))
        shape = tuple(result.shape)
        if len(shape) > MAX_RANK or not all(isinstance(size, int) and size > 0 for size in shape):
            raise ValueError(f"the result has the shape {shape}")
        indices = self._register_variables(variables, node.weight_group)
        self._add_cost(attributes, node.kind, shapes, shape)
        self._dtypes.append(keras.backend.standardize_dtype(result.dtype))
        self.steps.append(Step(node.kind, attributes, node.inputs, indices, shape))

    def _register_variables(self, variables: list[Variable], group: int) -> range:
        if group in self._groups:
            if [self.variables[index] for index in self._groups[group]] != variables:
                raise ValueError(f"the weights of group {group} differ between its nodes")
            return self._groups[group]
        indices = range(len(self.variables), len(self.variables) + len(variables))
        self.variables += variables
        self._memory_bytes += BYTES_PER_PARAMETER * sum(math.prod(v.shape) for v in variables)
        if group:
            self._groups[group] = indices
        return indices

    def _add_cost(
        self,
        attributes: Attributes,
        kind: str,
        shapes: list[tuple[int, ...]],
        shape: tuple[int, ...],
    ) -> None:
        batch_size = self._input_shape[0]
        element_count = multiply_adds = math.prod(shape)
        if isinstance(attributes, Convolution | PrimitiveConvolution):
            pixel_count = math.prod((shapes[0] if kind == "conv_transpose" else shape)[:-1])
            multiply_adds = pixel_count * math.prod(shapes[1])
            element_count = max(element_count, _count_padded_elements(attributes, *shapes[:2]))
        elif isinstance(attributes, Pooling):
            multiply_adds *= math.prod(np.broadcast_to(attributes.pool_size, 2).tolist())
        elif kind == "matmul":
            multiply_adds *= shapes[0][-1]
        # A tensor without the batch axis does not shrink with the batch.
        divisor = batch_size if shape[:1] == (batch_size,) else 1
        self._memory_bytes += BYTES_PER_ACTIVATION * element_count / divisor
        self._multiply_adds += multiply_adds / divisor
        if self._memory_bytes > MAX_MEMORY_BYTES:
            raise InvalidGraphError(
                f"training on one example needs more than {MAX_MEMORY_BYTES / 2**30:g} GiB"
            )
        if self._multiply_adds > MAX_MULTIPLY_ADDS:
            raise InvalidGraphError(
                f"one example needs more than {MAX_MULTIPLY_ADDS:,} multiply-adds"
            )


def _count_padded_elements(
    attributes: Convolution | PrimitiveConvolution, shape: tuple[int, ...], kernel: tuple[int, ...]
) -> int:
    """An upper bound on the size of a convolution's padded input."""
    batch_size, rows, columns, channels = shape
    if isinstance(attributes, Convolution):
        margins = [sum(attributes.padding[:2]), sum(attributes.padding[2:])]
    else:
        margins = ((np.array(kernel[:2]) - 1) * attributes.dilation_rate).tolist()
    return batch_size * (rows + margins[0]) * (columns + margins[1]) * channels


def create_network(program: Program) -> Network:
    """Allocate the weights of a validated `program` on the host."""
    rng = np.random.default_rng(1)
    variables = program.variables
    initial_values = [
        generate_initial_value(rng, v.role, v.shape, v.initial_value) for v in variables
    ]
    trainable = [index for index, variable in enumerate(variables) if variable.trainable]
    last_readers = {source: i for i, step in enumerate(program.steps) for source in step.inputs}
    last_readers |= dict.fromkeys(program.outputs, -1)

    def run_forward(weights: Tensors, inputs: Any) -> tuple[Tensors, Any]:
        values = dict(zip(trainable, weights, strict=True))
        results: dict[int, Any] = {}
        for index, step in enumerate(program.steps):
            operands = [results[source] for source in step.inputs] + [
                values[i] if i in values else ops.convert_to_tensor(initial_values[i])
                for i in step.variables
            ]
            results[index] = inputs if step.kind == INPUT else _run_step(index, step, operands)
            for source in set(step.inputs):
                if last_readers[source] == index:
                    del results[source]
        penalty = sum(
            coefficient * compute_norm(value)
            for index, value in values.items()
            for coefficient, compute_norm in zip(variables[index].decay, _NORMS, strict=True)
            if coefficient
        )
        return [ops.cast(results[index], "float32") for index in program.outputs], penalty

    return Network(run_forward, [initial_values[i] for i in trainable], program.parameter_count)


def _run_step(index: int, step: Step, operands: Tensors) -> Any:
    """A framework may reject operands that passed Keras's shape inference."""
    try:
        result = compile_operation(step.kind, step.attributes)(*operands)
        if (shape := tuple(result.shape)) != step.shape:
            raise ValueError(f"the result has the shape {shape}, expected {step.shape}")
    except Exception as error:
        if is_device_error(error):
            raise
        raise _create_node_error(index, step.kind, error) from None
    return result


_NORMS: tuple[Callable[[Any], Any], ...] = (
    FRAMEWORK.compile_function(lambda weight: ops.sum(ops.abs(weight))),
    FRAMEWORK.compile_function(lambda weight: ops.sum(weight * weight)),
)
