"""The operations that an executable graph may contain, with the valid range of each attribute.

A primitive operation has the name of its `keras.ops` function, its attributes are that function's
keyword arguments, and each setting is JSON. The other kinds have the name of a Keras layer.
"""

from __future__ import annotations

import re
from typing import Annotated, Any, Literal, NamedTuple

import msgspec
from msgspec import Meta, Struct

from grader.core.graph import (
    ADD,
    CONCATENATE,
    CONSTANT,
    CONVOLUTION,
    INPUT,
    NORMALIZATION,
    PADDING,
    RECTIFIER,
    UPSAMPLING,
    WEIGHT,
    Node,
)

MAX_RANK = 6

type Axis = Annotated[int, Meta(ge=-MAX_RANK, lt=MAX_RANK)]
type Axes = Annotated[tuple[Axis, ...], Meta(max_length=MAX_RANK)]
type Size = Annotated[int, Meta(ge=1, le=2**24)]
type Factor = Annotated[int, Meta(ge=1, le=64)]
# msgspec 0.23 crashes on a union of a constrained integer and a tuple of fixed length.
type Factors = Factor | Annotated[tuple[Factor, ...], Meta(min_length=2, max_length=2)]
type Margin = Annotated[int, Meta(ge=0, le=1024)]
type Real = Annotated[float, Meta(ge=-1e30, le=1e30)]
type Index = Annotated[int, Meta(ge=-(2**24), le=2**24)]
type Decay = tuple[Real, Real]  # The L1 and the L2 coefficient.
type Role = Literal["kernel", "scale", "shift", "mean", "variance"]
type Interpolation = Literal["nearest", "bilinear", "bicubic"]


class Attributes(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The base class, and the attributes of an operation that has none."""


class Convolution(Attributes, frozen=True):
    filters: Size
    kernel: tuple[Factor, Factor]
    strides: tuple[Factor, Factor]
    padding: tuple[Margin, Margin, Margin, Margin]
    dilation: tuple[Factor, Factor]
    groups: Size
    bias: bool
    decay: Decay
    bias_decay: Decay
    trainable: bool
    constraint: bool = False  # Training ignores it.
    initial_kernel: str = ""
    initial_bias: str = ""


class Normalization(Attributes, frozen=True):
    axis: Axis
    momentum: Real
    epsilon: Real
    scale: bool
    shift: bool
    decay: Decay
    bias_decay: Decay
    trainable: bool
    training: bool = True
    constraint: bool = False
    initial_scale: str = ""
    initial_shift: str = ""
    initial_mean: str = ""
    initial_variance: str = ""


class Variable(Attributes, frozen=True):
    role: Role
    shape: Annotated[tuple[Size, ...], Meta(max_length=MAX_RANK)]
    trainable: bool = True
    decay: Decay = (0, 0)
    initial_value: str = ""


class ZeroPadding(Attributes, frozen=True):
    padding: tuple[Margin, Margin, Margin, Margin]


class Rectifier(Attributes, frozen=True):
    slope: Real


class Upsampling(Attributes, frozen=True):
    size: tuple[Factor, Factor]
    interpolation: Interpolation


class Constant(Attributes, frozen=True):
    value: Real


class OneAxis(Attributes, frozen=True):
    axis: Axis


class Reduction(Attributes, frozen=True):
    axis: Axis | Axes | None
    keepdims: bool


class Window(Attributes, frozen=True):
    strides: Factors | None
    padding: Literal["valid", "same"]
    data_format: Literal["channels_last"] | None


class Pooling(Window, frozen=True):
    pool_size: Factors


class PrimitiveConvolution(Window, frozen=True):
    dilation_rate: Factors


class TransposedConvolution(PrimitiveConvolution, frozen=True):
    output_padding: None


class Pad(Attributes, frozen=True):
    pad_width: Annotated[tuple[tuple[Margin, Margin], ...], Meta(max_length=MAX_RANK)]
    mode: Literal["constant", "reflect", "symmetric"]


class Repeat(OneAxis, frozen=True):
    repeats: Factor


class Reshape(Attributes, frozen=True):
    newshape: Annotated[
        tuple[Annotated[int, Meta(ge=-1, le=2**30)], ...], Meta(max_length=MAX_RANK)
    ]


class Transpose(Attributes, frozen=True):
    axes: Axes | None


class Resize(Attributes, frozen=True):
    size: tuple[Size, Size]
    interpolation: Interpolation
    antialias: bool
    data_format: Literal["channels_last"]


class Clip(Attributes, frozen=True):
    x_min: Real
    x_max: Real


class Cast(Attributes, frozen=True):
    dtype: Literal["float32", "bool"]


class Elu(Attributes, frozen=True):
    alpha: Real


class Gelu(Attributes, frozen=True):
    approximate: bool


class Dropout(Attributes, frozen=True):
    rate: Annotated[float, Meta(ge=0, lt=1)]


type SliceBounds = Annotated[tuple[Index | None, ...], Meta(min_length=3, max_length=3)]


class GetItem(Attributes, frozen=True):
    key: Annotated[
        tuple[Index | SliceBounds | Literal["..."] | None, ...], Meta(max_length=MAX_RANK)
    ]


class Operation(NamedTuple):
    input_count: int | None  # None for two or more.
    attributes: type[Attributes] = Attributes


LAYER_OPERATIONS = {
    INPUT: Operation(0),
    CONVOLUTION: Operation(1, Convolution),
    NORMALIZATION: Operation(1, Normalization),
    PADDING: Operation(1, ZeroPadding),
    RECTIFIER: Operation(1, Rectifier),
    UPSAMPLING: Operation(1, Upsampling),
    ADD: Operation(None),
    CONCATENATE: Operation(None, OneAxis),
}
ACTIVATIONS = (
    *("sigmoid", "tanh", "softplus", "softsign", "silu", "selu", "mish", "relu6"),
    *("hard_sigmoid", "hard_silu"),
)
# Two graphs of these kinds compute the same function only if their nodes are equal.
CANONICAL_KINDS = frozenset({*LAYER_OPERATIONS, *ACTIVATIONS})
_UNARY = (
    *("negative", "absolute", "sign", "square", "sqrt", "rsqrt", "reciprocal", "exp", "log"),
    *("log1p", "zeros_like", "ones_like", "stop_gradient", *ACTIVATIONS),
)
_BINARY = (
    *("subtract", "multiply", "divide", "power", "maximum", "minimum", "matmul"),
    *("greater", "greater_equal", "less", "less_equal"),
)
PRIMITIVE_OPERATIONS = {
    **dict.fromkeys(_UNARY, Operation(1)),
    **dict.fromkeys(_BINARY, Operation(2)),
    **dict.fromkeys(("sum", "mean", "var", "max", "min"), Operation(1, Reduction)),
    **dict.fromkeys(("softmax", "expand_dims"), Operation(1, OneAxis)),
    **dict.fromkeys(("max_pool", "average_pool"), Operation(1, Pooling)),
    **dict.fromkeys(("conv", "depthwise_conv"), Operation(2, PrimitiveConvolution)),
    "conv_transpose": Operation(2, TransposedConvolution),
    "where": Operation(3),
    "pad": Operation(1, Pad),
    "repeat": Operation(1, Repeat),
    "reshape": Operation(1, Reshape),
    "transpose": Operation(1, Transpose),
    "resize": Operation(1, Resize),
    "clip": Operation(1, Clip),
    "cast": Operation(1, Cast),
    "elu": Operation(1, Elu),
    "gelu": Operation(1, Gelu),
    "dropout": Operation(1, Dropout),
    "get_item": Operation(1, GetItem),
    CONSTANT: Operation(0, Constant),
}
OPERATIONS = {**LAYER_OPERATIONS, **PRIMITIVE_OPERATIONS, WEIGHT: Operation(0, Variable)}


def parse_attributes(node: Node) -> Any:
    """The typed attributes of an untrusted `node`. Raises ValueError unless it is executable."""
    if (operation := OPERATIONS.get(node.kind)) is None:
        raise ValueError(f"unsupported operation {node.kind!r}")
    count, expected_count = len(node.inputs), operation.input_count
    if count < 2 if expected_count is None else count != expected_count:
        raise ValueError(f"{count} inputs, expected {expected_count or 'another number'}")
    try:
        values = {
            name.replace(" ", "_"): _parse_setting(name, word)
            for name, word in node.settings.items()
        }
        return msgspec.convert(values, operation.attributes)
    except msgspec.MsgspecError as error:
        raise ValueError(f"invalid attribute: {error}") from None


def _parse_setting(name: str, word: str) -> object:
    """Layer settings are formatted for hints: "3x3", "1 0 1 0", "yes", "L2 0.0005", "nearest"."""
    if name.endswith("decay"):
        terms = dict(re.findall(r"(L[12]) (\S+)", word))
        return float(terms.get("L1", 0)), float(terms.get("L2", 0))
    if re.fullmatch(r"\d+([x ]\d+)+", word):
        return [int(number) for number in re.split("[x ]", word)]
    if word in ("yes", "no"):
        return word == "yes"
    try:
        return msgspec.json.decode(word)
    except msgspec.DecodeError:
        return word
