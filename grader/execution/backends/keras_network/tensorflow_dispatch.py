"""Lets common TensorFlow functions accept Keras's symbolic tensors while a layer is traced."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import reduce
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import ops
from tensorflow.python.util import dispatch


def _resize_images(images: Any, size: Any, method: str = "bilinear") -> Any:
    return ops.image.resize(images, tuple(int(side) for side in size), method)


def _pad_tensor(
    tensor: Any, paddings: Any, mode: str = "constant", constant_values: Any = None
) -> Any:
    return ops.pad(tensor, np.asarray(paddings).tolist(), mode.lower(), constant_values or None)


def _apply_convolution(input: Any, filters: Any, strides: Any, padding: str) -> Any:
    if not isinstance(strides, int) and len(strides) == 4:
        strides = strides[1:3]
    return ops.conv(input, filters, strides, padding)


def _wrap_reduction(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda input_tensor, axis=None, keepdims=False: function(input_tensor, axis, keepdims)


# Each takes the parameters of the TensorFlow function. Any other argument makes the trace fail.
EQUIVALENT_FUNCTIONS: dict[Callable[..., Any], Callable[..., Any]] = {
    **{
        getattr(tf.math, name): getattr(ops, name)
        for name in (
            *("add", "subtract", "multiply", "divide", "negative", "abs", "sign", "square", "sqrt"),
            *("rsqrt", "exp", "log", "log1p", "maximum", "minimum", "tanh", "sigmoid", "softplus"),
            *("greater", "greater_equal", "less", "less_equal"),
        )
    },
    **{
        getattr(tf, f"reduce_{name}"): _wrap_reduction(getattr(ops, name))
        for name in ("sum", "mean", "max", "min")
    },
    tf.identity: lambda input: input,
    tf.stop_gradient: ops.stop_gradient,
    tf.zeros_like: lambda input: ops.zeros_like(input),
    tf.where: ops.where,
    tf.cast: lambda x, dtype: ops.cast(x, tf.as_dtype(dtype).name),
    tf.shape: lambda input: np.array(input.shape, object),  # An unknown size is None.
    tf.add_n: lambda inputs: reduce(ops.add, inputs),
    tf.concat: lambda values, axis: ops.concatenate(values, axis),
    tf.repeat: lambda input, repeats, axis: ops.repeat(input, repeats, axis),
    tf.reshape: lambda tensor, shape: ops.reshape(tensor, tuple(shape)),
    tf.transpose: lambda a, perm=None: ops.transpose(a, perm),
    tf.clip_by_value: ops.clip,
    **dict.fromkeys((tf.pad, tf.compat.v1.pad), _pad_tensor),
    tf.image.resize: _resize_images,
    tf.nn.relu: ops.relu,
    tf.nn.silu: ops.silu,
    tf.nn.leaky_relu: lambda features, alpha=0.2: ops.leaky_relu(features, alpha),
    tf.nn.bias_add: ops.add,
    tf.nn.moments: lambda x, axes, shift=None, keepdims=False: ops.moments(x, axes, keepdims),
    tf.nn.conv2d: _apply_convolution,
}
# A public function is a stack of decorators, and the dispatcher receives an inner one.
_EQUIVALENTS_BY_TARGET = {inspect.unwrap(key): value for key, value in EQUIVALENT_FUNCTIONS.items()}


class _Dispatcher:
    """TensorFlow calls `handle` after a function has rejected its arguments."""

    def handle(self, function: Callable[..., Any], args: Any, kwargs: dict[str, Any]) -> Any:
        equivalent = _EQUIVALENTS_BY_TARGET.get(target := inspect.unwrap(function))
        leaves = keras.tree.flatten([list(args), kwargs])
        if equivalent is None or not any(map(keras.backend.is_keras_tensor, leaves)):
            return dispatch.OpDispatcher.NOT_SUPPORTED
        bound = inspect.signature(target).bind(*args, **kwargs)
        bound.arguments.pop("name", None)
        return equivalent(*bound.args, **bound.kwargs)


@contextmanager
def redirect_tensorflow_ops() -> Iterator[None]:
    dispatch._GLOBAL_DISPATCHERS.append(dispatcher := _Dispatcher())
    try:
        yield
    finally:
        dispatch._GLOBAL_DISPATCHERS.remove(dispatcher)
