"""Each executable operation, written once on `keras.ops`. It accepts symbolic tensors too."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache, partial, reduce
from typing import Any

import keras
from keras import ops
from msgspec import structs

from grader.core import graph
from grader.core.graph_operations import (
    Attributes,
    Constant,
    Convolution,
    Dropout,
    GetItem,
    Normalization,
    OneAxis,
    Rectifier,
    Upsampling,
    Variable,
    ZeroPadding,
)
from grader.execution.device.frameworks import FRAMEWORK

MAX_COMPILED_OPERATIONS = 1024


def list_variables(attributes: Attributes, input_shape: tuple[int, ...]) -> list[Variable]:
    """The weights that an operation receives after its inputs. `input_shape` is its first input's."""
    match attributes:
        case Variable():
            return [attributes]
        case Convolution(filters=filters, groups=groups, trainable=trainable):
            channels = input_shape[-1]
            if len(input_shape) != 4 or channels % groups or filters % groups:
                raise ValueError(f"{filters} filters in {groups} groups do not fit {input_shape}")
            kernel = Variable(
                role="kernel",
                shape=(*attributes.kernel, channels // groups, filters),
                trainable=trainable,
                decay=attributes.decay,
                initial_value=attributes.initial_kernel,
            )
            bias = Variable("shift", (filters,), trainable, attributes.bias_decay)
            return [kernel, bias] if attributes.bias else [kernel]
        case Normalization(trainable=trainable):
            shape = (input_shape[attributes.axis],)
            scale = Variable("scale", shape, trainable, attributes.decay, attributes.initial_scale)
            shift = Variable("shift", shape, trainable, attributes.bias_decay)
            return [
                Variable("mean", shape, trainable=False),
                Variable("variance", shape, trainable=False),
                *([scale] if attributes.scale else []),
                *([shift] if attributes.shift else []),
            ]
    return []


def apply_operation(kind: str, attributes: Attributes, *operands: Any) -> Any:
    """`kind` and `attributes` must have passed `parse_attributes`."""
    if kind in _IMPLEMENTATIONS:
        return _IMPLEMENTATIONS[kind](attributes, *operands)
    function = getattr(ops.image if kind == "resize" else ops, kind)
    return function(*operands, **structs.asdict(attributes))


@lru_cache(MAX_COMPILED_OPERATIONS)
def compile_operation(kind: str, attributes: Attributes) -> Callable[..., Any]:
    """Graphs share their operations, so JAX compiles each once for all students."""
    return FRAMEWORK.compile_function(partial(apply_operation, kind, attributes))


def _pad_with_zeros(attributes: ZeroPadding | Convolution, x: Any) -> Any:
    sides = attributes.padding
    return ops.pad(x, [(0, 0), sides[:2], sides[2:], (0, 0)]) if any(sides) else x


def _apply_convolution(attributes: Convolution, x: Any, kernel: Any, bias: Any = None) -> Any:
    rows, columns = (size // 2 for size in attributes.kernel)
    # "same" gives the same result without a padded copy of the input.
    is_same = (
        attributes.strides == attributes.dilation == (1, 1)
        and attributes.kernel == (2 * rows + 1, 2 * columns + 1)
        and attributes.padding == (rows, rows, columns, columns)
    )
    if keras.backend.is_keras_tensor(kernel):  # Keras's shape inference does not allow groups.
        kernel = keras.KerasTensor((*attributes.kernel, x.shape[-1], attributes.filters))
    y = ops.conv(
        x if is_same else _pad_with_zeros(attributes, x),
        kernel,
        strides=attributes.strides,
        padding="same" if is_same else "valid",
        dilation_rate=attributes.dilation,
    )
    return y if bias is None else y + bias


def _apply_normalization(
    attributes: Normalization, x: Any, mean: Any, variance: Any, *learned: Any
) -> Any:
    axis = attributes.axis % len(x.shape)
    if attributes.training and attributes.trainable:
        mean, variance = ops.moments(x, [other for other in range(len(x.shape)) if other != axis])
    scale = learned[0] if attributes.scale else None
    shift = learned[-1] if attributes.shift else None
    return ops.batch_normalization(x, mean, variance, axis, shift, scale, attributes.epsilon)


def _apply_upsampling(attributes: Upsampling, x: Any) -> Any:
    rows, columns = attributes.size
    if attributes.interpolation == "nearest":
        return ops.repeat(ops.repeat(x, rows, axis=1), columns, axis=2)
    return ops.image.resize(x, (x.shape[1] * rows, x.shape[2] * columns), attributes.interpolation)


def _apply_rectifier(attributes: Rectifier, x: Any) -> Any:
    return ops.leaky_relu(x, attributes.slope)


def _concatenate_inputs(attributes: OneAxis, *inputs: Any) -> Any:
    return ops.concatenate(list(inputs), attributes.axis)


def _create_constant(attributes: Constant) -> Any:
    return ops.full((), attributes.value, "float32")


def _apply_dropout(attributes: Dropout, x: Any) -> Any:
    return (
        x if keras.backend.is_keras_tensor(x) else keras.random.dropout(x, attributes.rate, seed=0)
    )


def _get_item(attributes: GetItem, x: Any) -> Any:
    key = [slice(*part) if isinstance(part, tuple) else part for part in attributes.key]
    return x[tuple(... if part == "..." else part for part in key)]


_IMPLEMENTATIONS: dict[str, Callable[..., Any]] = {
    graph.CONVOLUTION: _apply_convolution,
    graph.NORMALIZATION: _apply_normalization,
    graph.PADDING: _pad_with_zeros,
    graph.RECTIFIER: _apply_rectifier,
    graph.UPSAMPLING: _apply_upsampling,
    graph.ADD: lambda _, *inputs: reduce(ops.add, inputs),
    graph.CONCATENATE: _concatenate_inputs,
    graph.CONSTANT: _create_constant,
    graph.WEIGHT: lambda _, value: value,
    "mish": lambda _, x: x * ops.tanh(ops.softplus(x)),
    "dropout": _apply_dropout,
    "get_item": _get_item,
}
