"""A network's weights: the role, regulariser and initial value of each, and its value from a seed."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from keras import initializers, ops, regularizers
from keras.src.backend.common.stateless_scope import get_stateless_scope

from grader.core.graph import Weight

# Keras's own layers name their weights, whatever the layer is called.
ROLES_BY_NAME = {
    "gamma": "scale",
    "beta": "shift",
    "bias": "shift",
    "moving_mean": "mean",
    "moving_variance": "variance",
}
# Between the gain that preserves the signal of a plain stack and the one that bounds residual sums.
KERNEL_GAIN = 1.4
# A factor of 3 beyond the range that the docs state, so that sampling cannot decide a verdict.
MIN_KERNEL_SPREAD, MAX_KERNEL_MAGNITUDE = 1e-4 / 3, 3.0
MAX_BIAS_MAGNITUDE = 100.0
MAX_NEUTRAL_DEVIATION = 0.25  # Of a normalisation's weight from 0 or 1.
SAMPLE_AXIS_SIZE = 16

_samples: dict[object, np.ndarray] = {}  # By the type and configuration of a built-in initializer.


def describe_weight(variable: Any) -> Weight:
    return Weight(
        get_role(variable),
        tuple(variable.shape),
        variable.trainable,
        variable.constraint is not None,
        describe_initial_value(variable),
    )


def get_role(variable: Any) -> str:
    if len(variable.shape) > 1:
        return "kernel"
    if variable.name in ROLES_BY_NAME:
        return ROLES_BY_NAME[variable.name]
    starts_at_one = _is_near(_sample_initial_value(variable), 1)
    if variable.trainable:
        return "scale" if starts_at_one else "shift"
    return "variance" if starts_at_one else "mean"


def describe_initial_value(variable: Any) -> str:
    """What is unusual about the initial value, such as "zero". Empty if it suits the role."""
    role, initializer = get_role(variable), type(variable._initializer)
    neutral = int(role in ("scale", "variance"))
    usual = (
        initializers.GlorotUniform
        if role == "kernel"
        else (initializers.Zeros, initializers.Ones)[neutral]
    )
    if initializer is usual and not _has_value(variable):
        return ""
    sample = _sample_initial_value(variable)
    if not np.isfinite(sample).all():
        return "not finite"
    if role == "kernel":
        return _describe_kernel(sample)
    if variable.name == "bias":
        return "too large" if np.abs(sample).max() > MAX_BIAS_MAGNITUDE else ""
    return "" if _is_near(sample, neutral) else f"not {neutral}" if sample.any() else "zero"


def _describe_kernel(sample: np.ndarray) -> str:
    if not sample.any():
        return "zero"
    if np.sqrt(np.mean(sample**2)) > MAX_KERNEL_MAGNITUDE:
        return "too large"
    # Equal filters receive equal gradients, so they stay equal.
    spread = sample.std(axis=-1).mean() if sample.shape[-1] > 1 else sample.std()
    if sample.size == 1 or spread > MIN_KERNEL_SPREAD:
        return ""
    return "constant" if spread < 1e-6 * np.abs(sample).max() else "too small"


def _is_near(sample: np.ndarray, value: int) -> bool:
    return bool(abs(sample.mean() - value) <= MAX_NEUTRAL_DEVIATION >= sample.std())


def _sample_initial_value(variable: Any) -> np.ndarray:
    """Part of the initial value: drawing all of a large network's would take seconds."""
    shape = tuple(min(size, SAMPLE_AXIS_SIZE) for size in variable.shape)
    if _has_value(variable):
        return _to_float64(variable.value)[tuple(map(slice, shape))]
    initializer = variable._initializer
    if not type(initializer).__module__.startswith("keras."):
        return _to_float64(initializer(variable.shape, dtype=variable.dtype))[
            tuple(map(slice, shape))
        ]
    configuration = {name: v for name, v in initializer.get_config().items() if name != "seed"}
    key = (type(initializer), repr(configuration), shape)
    if key not in _samples:
        _samples[key] = _to_float64(initializer(shape, dtype="float32"))
    return _samples[key]


def _has_value(variable: Any) -> bool:
    """Whether `variable` has been allocated, or assigned to as by `set_weights`."""
    scope = get_stateless_scope()
    return variable._value is not None or bool(scope and id(variable) in scope.state_mapping)


def _to_float64(tensor: Any) -> np.ndarray:
    return np.asarray(ops.convert_to_numpy(tensor), np.float64)


def is_builtin_regularizer(regularizer: Any) -> bool:
    return type(regularizer) in (type(None), regularizers.L1, regularizers.L2, regularizers.L1L2)


def describe_regularizer(regularizer: Any) -> str:
    """A regulariser by what it computes, such as "L2 0.0005"."""
    if regularizer is None:
        return "none"
    if is_builtin_regularizer(regularizer):
        l1, l2 = (float(getattr(regularizer, name, 0)) for name in ("l1", "l2"))
    else:
        probe = ops.convert_to_tensor([[[[0.5, -0.5]]]])
        once, twice = (float(regularizer(probe * factor)) for factor in (1, 2))
        l2 = twice - 2 * once
        l1 = once - l2 / 2
    largest = max(abs(l1), abs(l2))
    terms = [f"{n} {v:.4g}" for n, v in (("L1", l1), ("L2", l2)) if abs(v) > 1e-5 * largest]
    return " + ".join(terms) or "none"


def generate_weight(weight: Weight, seed: int) -> np.ndarray:
    """A value that depends on the weight's role and shape, never on a name or an order.

    Weights with equal descriptions share one array, so a network needs a fraction of its size.
    """

    def draw_uniform(stream: int) -> np.ndarray:
        rng = np.random.default_rng([seed, stream, *weight.shape])
        return rng.random(weight.shape, np.float32) * 2 - 1

    if weight.role == "kernel":
        fan_in = math.prod(weight.shape[:-1])
        return np.asarray(draw_uniform(0) * math.sqrt(3 * KERNEL_GAIN / fan_in))
    # Small variances expose a wrong epsilon. The scale compensates for them.
    deviation = 0.55 + 0.45 * draw_uniform(1)
    vectors: dict[str, np.ndarray] = {
        "variance": deviation**2,
        "scale": deviation * (1 + 0.2 * draw_uniform(2)),
        "shift": 0.3 * draw_uniform(3),
        "mean": 0.3 * draw_uniform(4),
    }
    return vectors[weight.role]
