"""Operations that a repair candidate may insert, under one name on every backend."""

from __future__ import annotations

import importlib
from collections.abc import Callable
from typing import Any

from grader.core.backend_spec import BackendName

type Unary = Callable[[Any], Any]

OPERATIONS_NAME = "_operations"  # The global through which a candidate reaches them.


class Operations:
    """For a module with NumPy's names."""

    def __init__(self, module: Any) -> None:
        self._module = module
        self.exp, self.log, self.sqrt = module.exp, module.log, module.sqrt
        self.tanh, self.floor = module.tanh, module.floor
        self.abs = abs
        self.square = lambda x: x * x
        self.relu: Unary = lambda x: (x + abs(x)) / 2
        self.sigmoid = lambda x: 0.5 + 0.5 * module.tanh(0.5 * x)
        self.sum: Unary = lambda x: x.sum(-1)
        self.max: Unary = lambda x: module.amax(x, -1)
        self.flip = lambda x, axis: module.flip(x, (axis,))
        self.transpose = lambda x, first, second: x.swapaxes(first, second)
        self.stop_gradient = lambda x: x
        self.astype = lambda x: x.long() if hasattr(x, "long") else x.astype(int)
        self.normalize: Unary = lambda x: x / self.sum(x)[..., None]
        self.copy = lambda x: x * 1

    def compute_softmax(self, x: Any) -> Any:
        return self.normalize(self.exp(x - self.max(x)[..., None]))

    def compute_cross_entropy(self, target: Any, logits: Any) -> Any:
        return self.relu(logits) - logits * target + self._module.log1p(self.exp(-abs(logits)))

    def compute_probability_cross_entropy(self, target: Any, probability: Any) -> Any:
        return -target * self.log(probability) - (1 - target) * self.log(1 - probability)


def load_operations(backend: BackendName) -> Operations:
    if backend == "tensorflow":
        tf = importlib.import_module("tensorflow")
        operations = Operations(tf.math)
        operations.sigmoid, operations.relu = tf.sigmoid, tf.nn.relu
        operations.sum = lambda x: tf.reduce_sum(x, -1)
        operations.max = lambda x: tf.reduce_max(x, -1)
        operations.flip = lambda x, axis: tf.reverse(x, [axis])
        operations.transpose = tf.experimental.numpy.swapaxes
        operations.astype = lambda x: tf.cast(x, "int32")
        operations.stop_gradient = tf.stop_gradient
        return operations
    module = importlib.import_module({"torch": "torch", "jax": "jax.numpy"}.get(backend, "numpy"))
    operations = Operations(module)
    if backend == "torch":
        operations.stop_gradient = lambda x: x.detach()
    elif backend == "jax":
        operations.stop_gradient = importlib.import_module("jax.lax").stop_gradient
    return operations
