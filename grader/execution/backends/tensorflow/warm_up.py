"""Ops that answers commonly use. TensorFlow builds each kernel on first use, which is slow."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import tensorflow as tf
from keras import ops
from tensorflow.keras import backend as K

from grader.cases import Case
from grader.text import Text


def generate_warm_up_calls() -> Iterator[tuple[Callable[..., Any], Case]]:
    x = np.ones((2, 2, 2, 2, 4), np.float32)
    for _ in range(2):
        yield _use_indexing_ops, Case("", Text(), {"x": x}, gradients=("x",))
    for dtype in ("float64", "float32", "float32"):
        yield (
            lambda x, dtype: K.cast(_use_arithmetic_ops(K.cast(x, dtype)), "float32"),
            Case("", Text(), {"x": x, "dtype": dtype}, gradients=("x",)),
        )


def _use_arithmetic_ops(x: Any) -> Any:
    a, b = tf.split(x, [2, -1], axis=-1)
    total = K.binary_crossentropy(K.sigmoid(a), b, from_logits=True) / (2 - K.square(a))
    total += K.binary_crossentropy(a, K.sigmoid(b)) * K.softplus(b) + K.sqrt(K.abs(a)) ** 2
    total += ops.binary_crossentropy(a, b, from_logits=True) * ops.maximum(a, ops.exp(b))
    total += K.expand_dims(K.max(K.minimum(a, b), axis=-1)) * K.cast(a > b, x.dtype)
    total += tf.where(a[..., :1] > 0, K.softmax(a), K.zeros_like(b)) - K.ones_like(a)
    total += K.sum(a, -1, True) * K.prod(b, -1, True) + K.mean(K.stack([a, b]), axis=0)
    return K.sum(total) + K.mean(K.concatenate([a, b])) + ops.sum(K.reshape(x, [-1]))


def _use_indexing_ops(x: Any) -> Any:
    a, b = tf.unstack(tf.gather(x, [0, 1], axis=-1), axis=-1)
    selected = tf.boolean_mask(tf.stack([a, b], -1), tf.logical_and(a > 0, b >= 0))
    total = tf.nn.log_softmax(selected) + tf.math.log_sigmoid(selected) + tf.nn.relu(selected)
    total += tf.math.squared_difference(total, tf.math.log1p(tf.repeat(selected[:, :1], 2, -1)))
    clipped = tf.squeeze(tf.clip_by_value(x[..., None], 0, 1), -1) * K.switch(x <= 1, x, x)
    return tf.add_n([K.sum(total), tf.einsum("...,...->...", a, b)[0, 0, 0, 0], K.sum(clipped)])
