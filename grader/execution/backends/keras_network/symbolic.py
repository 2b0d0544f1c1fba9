"""Calls a layer's own code on symbolic tensors, so that Keras records its primitive operations."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import reduce
from typing import Any

import keras
from keras import layers, ops
from keras.src.activations import activations
from keras.src.ops import nn

if keras.backend.backend() == "tensorflow":
    from grader.execution.backends.keras_network.tensorflow_dispatch import redirect_tensorflow_ops
else:
    from contextlib import nullcontext as redirect_tensorflow_ops  # type: ignore[assignment]


class SymbolicWeight(keras.KerasTensor):  # type: ignore[misc]
    """Replaces a variable during a trace. Updates are not part of a graph."""

    def __init__(self, variable: Any) -> None:
        super().__init__(variable.shape, variable.dtype)
        self.variable = variable

    def assign(self, value: Any) -> Any:
        return value

    assign_add = assign_sub = assign


def _apply_normalization(
    operation: Any, x: Any, mean: Any, variance: Any, offset: Any = None, scale: Any = None
) -> Any:
    if operation.axis % len(x.shape) != len(x.shape) - 1:
        raise NotImplementedError(f"batch_normalization on axis {operation.axis}")
    y = ops.divide(ops.subtract(x, mean), ops.sqrt(ops.add(variance, operation.epsilon)))
    y = y if scale is None else y * scale
    return y if offset is None else y + offset


def _compute_moments(operation: Any, x: Any) -> tuple[Any, Any]:
    axes, keepdims = operation.axes, operation.keepdims
    return ops.mean(x, axes, keepdims), ops.var(x, axes, keepdims)


def apply_activation(layer: Any, x: Any) -> Any:
    """`layer.activation(x)`. Two of Keras's activation functions reject symbolic tensors."""
    if layer.activation is activations.mish:
        return activations.Mish()(x)
    return ops.hard_silu(x) if layer.activation is activations.hard_silu else layer.activation(x)


# Equivalents of the built-in operations whose own `call` rejects symbolic tensors.
EQUIVALENT_FUNCTIONS: dict[type, Callable[..., Any]] = {
    layers.Activation: apply_activation,
    layers.Multiply: lambda _, inputs: reduce(ops.multiply, inputs),
    layers.Subtract: lambda _, inputs: reduce(ops.subtract, inputs),
    layers.Maximum: lambda _, inputs: reduce(ops.maximum, inputs),
    layers.Minimum: lambda _, inputs: reduce(ops.minimum, inputs),
    layers.Average: lambda _, inputs: reduce(ops.add, inputs) / len(inputs),
    nn.Moments: _compute_moments,
    nn.BatchNorm: _apply_normalization,
}


def call_symbolically(
    function: Callable[..., Any], owner: Any, args: Sequence[Any], kwargs: dict[str, Any]
) -> Any:
    """The results of `function`, or None if it needs values or adds a loss.

    `owner` is the layer whose variables `function` may use.
    """
    scope = keras.StatelessScope(collect_losses=True, initialize_variables=False)
    try:
        with scope, redirect_tensorflow_ops(), ExitStack() as cleanup:
            # Reading a value now raises an exception, and so never becomes a constant.
            weights = {id(v): SymbolicWeight(v) for v in getattr(owner, "weights", ())}
            scope.state_mapping.update(weights)
            for name, value in list(vars(owner).items()):
                if id(value) in weights:
                    cleanup.enter_context(_replace_attribute(owner, name, weights[id(value)]))
            results = function(*args, **kwargs)
    except Exception:
        return None
    is_symbolic = all(
        isinstance(result, keras.KerasTensor) for result in keras.tree.flatten(results)
    )
    return results if is_symbolic and not scope.losses else None


@contextmanager
def _replace_attribute(owner: Any, name: str, value: Any) -> Iterator[None]:
    original, vars(owner)[name] = vars(owner)[name], value
    try:
        yield
    finally:
        vars(owner)[name] = original
