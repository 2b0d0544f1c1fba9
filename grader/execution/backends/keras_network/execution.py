"""Runs a network on the CPU with seeded weights: at inference, in training, and backwards."""

from __future__ import annotations

from typing import Any

import keras
import numpy as np
from keras import ops

from grader.cases import Observation
from grader.core.build_check import BuildCheck
from grader.core.graph import (
    INFERENCE,
    INPUT_GRADIENT,
    PENALTY,
    STATISTICS,
    TRAINING,
    TRAINING_RUN,
    UNREACHED,
    Build,
    Weight,
    encode_detail,
)
from grader.core.output import iterate_leaves
from grader.execution.backends.keras_network.weights import (
    describe_weight,
    generate_weight,
    get_role,
)
from grader.execution.backends.values import to_array
from grader.execution.device import training
from grader.execution.device.frameworks import FRAMEWORK


def run_network(model: Any, variables: list[Any], build: Build) -> Observation:
    weights = [describe_weight(variable) for variable in variables]
    values = {w: ops.convert_to_tensor(generate_weight(w, build.seed)) for w in set(weights)}
    state = [(variable, values[w]) for variable, w in zip(variables, weights, strict=True)]
    trained = [pair for pair in state if pair[0].trainable]
    fixed = [pair for pair in state if not pair[0].trainable]
    batch = ops.convert_to_tensor(_generate_batch(build))

    def run_inference(sources: list[Any]) -> list[Any]:
        mapping = [(pair[0], value) for pair, value in zip(trained, sources[1:], strict=True)]
        with keras.StatelessScope(mapping + fixed, initialize_variables=False):
            return list(keras.tree.flatten(model(sources[0], training=False)))

    sources = [batch, *(value for _, value in trained)]
    outputs, gradients = FRAMEWORK.evaluate_vjp(run_inference, sources, _create_cotangent)
    details = _convert_arrays(outputs, INFERENCE) | {
        INPUT_GRADIENT: _to_array(ops.zeros_like(batch) if gradients[0] is None else gradients[0]),
        UNREACHED: np.array(sum(not _is_nonzero_and_finite(g) for g in gradients[1:])),
    }
    del gradients
    with keras.StatelessScope(state, collect_losses=True, initialize_variables=False):
        details |= _convert_arrays(keras.tree.flatten(model(batch, training=True)), TRAINING)
        details[PENALTY] = np.array(sum(float(ops.sum(loss)) for loss in model.losses), float)
        updates: dict[Weight, Any] = {}
        for variable, weight in zip(variables, weights, strict=True):
            if not weight.trainable:
                update = ops.convert_to_numpy(variable.value) - ops.convert_to_numpy(values[weight])
                updates[weight] = updates.get(weight, 0) + update
    # One array for each kind of weight, so that large ones do not hide a change in small ones.
    return details | _convert_arrays([updates[weight] for weight in sorted(updates)], STATISTICS)


def train_model(model: Any, build: Build) -> Observation:
    """Train on a neutral loss: the sandbox must not hold the exercise's own, which is a solution."""
    objective = training.Objective(_generate_batch(build), [], training.compute_mean_square)
    network = training.wrap_model(model, get_role)
    fields = training.train_network(network, objective, build.training_steps)
    return {TRAINING_RUN: encode_detail(BuildCheck(**fields))}


def _generate_batch(build: Build) -> np.ndarray:
    return np.random.default_rng(build.seed).standard_normal(build.run_on, np.float32)


def _to_array(tensor: Any) -> np.ndarray:
    return to_array(ops.convert_to_numpy(tensor))


def _convert_arrays(tensors: list[Any], name: str) -> Observation:
    return {path: _to_array(tensor) for path, tensor in iterate_leaves(tensors, name)}


def _create_cotangent(output: Any) -> Any:
    """Equal elements would hide the gradient of a constant sum. Handouts depend on these values."""
    cotangent = np.random.default_rng(0).standard_normal(tuple(output.shape), np.float32)
    return ops.cast(cotangent, output.dtype)


def _is_nonzero_and_finite(gradient: Any) -> bool:
    if gradient is None:
        return False
    array = ops.convert_to_numpy(gradient)
    return bool(0 < max(array.max(), -array.min()) < np.inf)
