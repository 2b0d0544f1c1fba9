"""Converts one call of a Keras layer or op to a node that is the same for all of its spellings."""

from __future__ import annotations

import json
import re
from contextlib import suppress
from functools import lru_cache
from typing import Any

import keras
import numpy as np
from keras import layers
from keras.src.activations import activations
from keras.src.ops import image, nn, numpy

from grader.core import graph
from grader.core.graph import Node, to_word
from grader.core.graph_operations import PRIMITIVE_OPERATIONS, parse_attributes
from grader.execution.backends.keras_network.weights import (
    describe_initial_value,
    describe_regularizer,
    describe_weight,
)

type Padding = tuple[int, ...]  # Top, bottom, left, right.
NO_PADDING: Padding = (0, 0, 0, 0)
WEIGHTED_LAYERS = (layers.Conv2D, layers.BatchNormalization)
# Substitutes for an unknown size. Every usual stride divides it.
PLACEHOLDER_SIZE = 720_720
# A subclass that defines no other method computes what its base class does.
CONFIGURATION_METHODS = {"__init__", "get_config", "from_config", "__annotate_func__"}
PRIMITIVE_ALIASES = {"true_divide": "divide", "abs": "absolute", "amax": "max", "amin": "min"}


def get_operation_type(operation: Any) -> type:
    """The type of `operation`, or the built-in type whose constructor alone it overrides."""
    return _resolve_type(type(operation))  # type: ignore[arg-type]


@lru_cache
def _resolve_type(cls: type) -> type:
    for base in cls.__mro__:
        if base.__module__.startswith("keras."):
            return base
        members = {name for name, value in vars(base).items() if hasattr(value, "__get__")}
        if members - CONFIGURATION_METHODS - {"__dict__", "__weakref__"}:
            break
    return cls


def is_builtin_layer(operation: Any) -> bool:
    """Whether `operation` is a Keras layer that runs no code of the student's."""
    cls = get_operation_type(operation)
    return cls.__module__.startswith("keras.src.layers.") and cls not in (
        *(layers.Layer, layers.Lambda, layers.Activation),
    )


def has_hidden_behavior(call: Any) -> bool:
    """Whether the call does more than its operation's `call` method and settings show."""
    operation = call.operation
    if not isinstance(operation, keras.Layer):
        return call.outputs[0].dtype not in ("float32", "bool")
    return (
        "call" in vars(operation)
        or not type(operation).__call__.__module__.startswith("keras.")
        or call.arguments.kwargs.get("mask") is not None
        or (len(call.arguments.args) > 1 and is_builtin_layer(operation))
        or operation.activity_regularizer is not None
        or operation.compute_dtype != "float32"
    )


def get_padding(call: Any) -> Padding | None:
    """The rows and columns of zeros that the call adds, if that is all that it does."""
    operation, arguments, cls = call.operation, call.arguments, get_operation_type(call.operation)
    if cls is layers.ZeroPadding2D and operation.data_format == "channels_last":
        return tuple(side for axis in operation.padding for side in axis)
    if cls is numpy.Pad and operation.mode == "constant":
        value = arguments.kwargs.get("constant_values", [*arguments.args, None][1])
        sides = [int(side) for axis in operation.pad_width for side in axis]
        is_zero = value is None or (isinstance(value, int | float) and value == 0)
        if is_zero and len(sides) == 8 and not any(sides[:2] + sides[6:]):
            return tuple(sides[2:6])
    return None


def format_padding(sides: Padding) -> dict[str, str]:
    return {"padding": " ".join(str(side) for side in sides)}


def is_identity(call: Any) -> bool:
    operation, cls = call.operation, get_operation_type(call.operation)
    if cls.__name__ == "Cast" and cls.__module__.startswith("keras."):
        return bool(call.input_tensors[0].dtype == call.outputs[0].dtype)
    if cls is layers.Dropout:
        return not operation.rate
    return cls in (layers.Identity, numpy.Copy) and len(call.input_tensors) == 1


def convert_known_layer(call: Any, padding: Padding) -> Node | None:
    """A node of a canonical kind, without inputs, for all of the call but a fused activation."""
    operation, cls = call.operation, get_operation_type(call.operation)
    if cls is layers.Conv2D:
        return _convert_convolution(operation, call.input_tensors[0].shape, padding)
    if cls is layers.BatchNormalization and not operation.renorm:
        return _convert_normalization(operation, len(call.outputs[0].shape))
    if cls in (layers.LeakyReLU, nn.LeakyRelu):
        return create_rectifier(operation.negative_slope)
    if cls in (layers.ReLU, activations.ReLU) and operation.max_value is None:
        return None if operation.threshold else create_rectifier(operation.negative_slope)
    if cls is nn.Relu:
        return create_rectifier(0)
    if cls in (layers.Add, numpy.Add):
        return Node(graph.ADD)
    if cls in (layers.Concatenate, numpy.Concatenate) and operation.axis is not None:
        return Node(graph.CONCATENATE, {"axis": str(operation.axis % len(call.outputs[0].shape))})
    if cls is layers.UpSampling2D and operation.data_format == "channels_last":
        return create_upsampling(operation.size, operation.interpolation)
    return _convert_resampling(call) if cls in (numpy.Repeat, image.Resize) else None


def convert_primitive(call: Any) -> tuple[Node, list[Any]] | None:
    """The node without inputs and its operands, if the call is a supported primitive operation."""
    operation, cls = call.operation, get_operation_type(call.operation)
    kind = re.sub(r"(?<=.)(?=[A-Z])", "_", cls.__name__).lower()
    kind = PRIMITIVE_ALIASES.get(kind, kind)
    is_op = cls.__module__.startswith("keras.") and not isinstance(operation, keras.Layer)
    if kind not in PRIMITIVE_OPERATIONS or not (is_op or cls is layers.Dropout):
        return None
    keywords = [value for name, value in call.arguments.kwargs.items() if name != "training"]
    operands = [operand for operand in (*call.arguments.args, *keywords) if operand is not None]
    with suppress(ValueError, TypeError, AttributeError, IndexError):
        if cls is numpy.GetItem:
            values, operands = {"key": _convert_key(operands[1])}, operands[:1]
        else:
            names = PRIMITIVE_OPERATIONS[kind].attributes.__struct_fields__
            values = {name: getattr(operation, name) for name in names}
        if cls is numpy.Reshape:  # The batch size is unknown.
            values = {"newshape": [-1 if size is None else size for size in values["newshape"]]}
        settings = {name: _format_json(value) for name, value in values.items()}
        parse_attributes(Node(kind, settings, (0,) * len(operands)))
        return Node(kind, settings, stride=_compute_stride(call)), operands
    return None


def convert_constant(value: Any) -> Node | None:
    with suppress(ValueError, TypeError):
        array = np.asarray(
            keras.ops.convert_to_numpy(value) if keras.ops.is_tensor(value) else value, float
        )
        if array.shape == () and np.isfinite(array):
            return Node(graph.CONSTANT, {"value": repr(float(array))})
    return None


def convert_variable(variable: Any) -> Node:
    weight = describe_weight(variable)
    settings = {
        "role": weight.role,
        "shape": to_word(_format_json(weight.shape)),
        "trainable": _format_flag(weight.trainable),
        "decay": describe_regularizer(variable.regularizer),
        **({"initial value": weight.initial_value} if weight.initial_value else {}),
    }
    return Node(graph.WEIGHT, settings)


def create_opaque_node(call: Any) -> Node:
    """A node for a call that only its numbers can verify."""
    settings = {"name": to_word(type(call.operation).__name__)}
    return Node(graph.OPAQUE, settings, stride=_compute_stride(call))


def create_rectifier(slope: float) -> Node:
    return Node(graph.RECTIFIER, {"slope": f"{float(slope):g}"})


def create_upsampling(size: tuple[int, ...], interpolation: str) -> Node:
    settings = {"size": _format_pair(size), "interpolation": interpolation}
    return Node(graph.UPSAMPLING, settings, stride=max(1 / size[0], 1e-3))


def _compute_stride(call: Any) -> float:
    before, after = (
        (*tensor.shape, None, None)[1] for tensor in (call.input_tensors[0], call.outputs[0])
    )
    if not (before and after):
        return 1
    stride = round(before / after) if before > after else 1 / round(after / before)
    return float(min(max(stride, 1e-3), 1e3))


def _convert_convolution(layer: Any, shape: tuple[Any, ...], padding: Padding) -> Node | None:
    if layer.data_format != "channels_last" or layer.lora_enabled:
        return None
    effective_padding: list[int] = []
    for axis in range(2):
        before, after = padding[2 * axis : 2 * axis + 2]
        size = shape[1 + axis] or PLACEHOLDER_SIZE + before + after
        stride = layer.strides[axis]
        extent = (layer.kernel_size[axis] - 1) * layer.dilation_rate[axis] + 1
        implicit = max(extent - (size % stride or stride), 0) if layer.padding == "same" else 0
        # Zeros beyond the last window are never read, so they make no difference.
        unread = (size + implicit - extent) % stride
        effective_padding += [
            before + implicit // 2,
            max(after + implicit - implicit // 2 - unread, 0),
        ]
    settings = {
        "filters": str(layer.filters),
        "kernel": _format_pair(layer.kernel_size),
        "strides": _format_pair(layer.strides),
        **format_padding(tuple(effective_padding)),
        "dilation": _format_pair(layer.dilation_rate),
        "groups": str(layer.groups),
        "bias": _format_flag(layer.use_bias),
        "decay": describe_regularizer(layer.kernel.regularizer),
        "bias decay": describe_regularizer(layer.bias.regularizer if layer.use_bias else None),
        "trainable": _format_flag(layer.trainable),
        **_describe_anomalies(kernel=layer.kernel, bias=layer.bias),
    }
    return Node(graph.CONVOLUTION, settings, stride=layer.strides[0])


def _convert_normalization(layer: Any, rank: int) -> Node:
    scale, shift = (getattr(weight, "regularizer", None) for weight in (layer.gamma, layer.beta))
    settings = {
        "axis": str(layer.axis % rank),
        "momentum": f"{layer.momentum:g}",
        "epsilon": f"{layer.epsilon:g}",
        "scale": _format_flag(layer.scale),
        "shift": _format_flag(layer.center),
        "decay": describe_regularizer(scale),
        "bias decay": describe_regularizer(shift),
        "trainable": _format_flag(layer.trainable),
        **_describe_anomalies(
            scale=layer.gamma,
            shift=layer.beta,
            mean=layer.moving_mean,
            variance=layer.moving_variance,
        ),
    }
    return Node(graph.NORMALIZATION, settings)


def _describe_anomalies(**variables: Any) -> dict[str, str]:
    """A setting for each unusual initial value, and one if any of `variables` is constrained."""
    variables = {name: variable for name, variable in variables.items() if variable is not None}
    settings = {f"initial {name}": describe_initial_value(v) for name, v in variables.items()}
    if any(variable.constraint is not None for variable in variables.values()):
        settings["constraint"] = "yes"
    return {name: word for name, word in settings.items() if word}


def _convert_resampling(call: Any) -> Node | None:
    """A `repeat` or a `resize` that enlarges an image by integer factors."""
    operation, shape = call.operation, call.input_tensors[0].shape
    if len(shape) != 4:
        return None
    if isinstance(operation, numpy.Repeat):
        count, axis = operation.repeats, operation.axis
        if isinstance(count, int) and count > 0 and axis is not None and axis % 4 in (1, 2):
            return create_upsampling((count, 1) if axis % 4 == 1 else (1, count), "nearest")
        return None
    keeps_ratio = operation.crop_to_aspect_ratio or operation.pad_to_aspect_ratio
    if keeps_ratio or operation.data_format != "channels_last" or None in shape[1:3]:
        return None
    quotients = [divmod(int(new), old) for new, old in zip(operation.size, shape[1:3], strict=True)]
    if any(remainder or not factor for factor, remainder in quotients):
        return None
    return create_upsampling(tuple(factor for factor, _ in quotients), operation.interpolation)


def _convert_key(key: Any) -> list[Any]:
    parts = key if isinstance(key, tuple) else (key,)
    return [
        [p.start, p.stop, p.step] if isinstance(p, slice) else "..." if p is ... else p
        for p in parts
    ]


def _format_json(value: Any) -> str:
    """Raises ValueError if the text does not fit in a setting."""
    text = json.dumps(value, separators=(",", ":"), default=lambda array: array.tolist())
    if len(text) > graph.MAX_WORD_LENGTH:
        raise ValueError(f"a setting of {len(text)} characters exceeds {graph.MAX_WORD_LENGTH}")
    return text


def _format_pair(sizes: tuple[int, ...]) -> str:
    return "x".join(str(size) for size in sizes)


def _format_flag(value: object) -> str:
    return "yes" if value else "no"
