"""The training loop of a build check, and the comparison of a device with the CPU."""

from __future__ import annotations

import math
import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import keras
import numpy as np
from keras import ops

from grader.execution.device.frameworks import FRAMEWORK, Tensors, get_peak_host_memory

BATCH_SIZES = {"cpu": 1, "gpu": 8}
STEP_COUNTS = {"cpu": 2, "gpu": 20}
STEP_LENGTH = 0.25  # The Euclidean norm of each update, so that no network needs a learning rate.
MAX_FORWARD_ERROR = 1e-3
# Rounding moves some units across a rectifier's kink, so gradients agree less closely.
MAX_BACKWARD_ERROR = 5e-2

type LossFunction = Callable[[Tensors, Tensors], Any]  # Of the outputs and the targets.


@dataclass(frozen=True)
class Network:
    # From the trainable weights and the input batch to the outputs and the regularisation loss.
    run_forward: Callable[[Tensors, Any], tuple[Tensors, Any]]
    initial_weights: list[np.ndarray]
    parameter_count: int


@dataclass(frozen=True)
class Objective:
    inputs: np.ndarray
    targets: Sequence[np.ndarray]
    compute_loss: LossFunction


def compute_mean_square(outputs: Tensors, targets: Tensors) -> Any:
    """The loss for a network that the exercise's own loss cannot be applied to."""
    return sum(ops.mean(ops.square(output)) for output in outputs)


def generate_initial_value(
    rng: np.random.Generator, role: str, shape: Sequence[int], anomaly: str = ""
) -> np.ndarray:
    """A weight's value from NumPy, so that all frameworks and devices start from the same one."""
    if anomaly == "zero":
        return np.zeros(shape, np.float32)
    if role != "kernel":
        return np.full(shape, role in ("scale", "variance"), np.float32)
    bound = math.sqrt(3 / math.prod(shape[:-1]))
    if anomaly == "constant":
        return np.full(shape, bound, np.float32)
    value = rng.random(shape, np.float32)
    value -= 0.5
    value *= 2 * bound
    return value


def wrap_model(model: Any, get_role: Callable[[Any], str]) -> Network:
    """A Keras `model` as a `Network`. Its own variables are neither read nor updated."""
    rng = np.random.default_rng(1)
    trainable = [weight for weight in model.weights if weight.trainable]
    fixed = [weight for weight in model.weights if not weight.trainable]
    initial_weights, fixed_values = (
        [generate_initial_value(rng, get_role(weight), weight.shape) for weight in weights]
        for weights in (trainable, fixed)
    )

    def run_forward(weights: Tensors, inputs: Any) -> tuple[Tensors, Any]:
        state = list(zip([*trainable, *fixed], [*weights, *fixed_values], strict=True))
        with keras.StatelessScope(state, collect_losses=True, initialize_variables=False):
            outputs = keras.tree.flatten(model(inputs, training=True))
            return list(outputs), sum(ops.sum(loss) for loss in model.losses)

    parameter_count = sum(math.prod(weight.shape) for weight in model.weights)
    return Network(FRAMEWORK.compile_function(run_forward), initial_weights, parameter_count)


class Trainer:
    """One network and one batch, on the device that is current when this is created."""

    def __init__(self, network: Network, objective: Objective) -> None:
        self._network = network
        self._compute_loss = objective.compute_loss
        self._weights = _copy_to_device(network.initial_weights)
        self.inputs, *self._targets = _copy_to_device([objective.inputs, *objective.targets])

    def compute_outputs(self) -> Tensors:
        return self._network.run_forward(self._weights, self.inputs)[0]

    def compute_gradients(self) -> tuple[Any, Tensors]:
        def compute_total_loss(weights: Tensors) -> Tensors:
            outputs, penalty = self._network.run_forward(weights, self.inputs)
            return [self._compute_loss(outputs, self._targets) + penalty]

        [loss], gradients = FRAMEWORK.evaluate_vjp(compute_total_loss, self._weights, ops.ones_like)
        return loss, [
            ops.zeros_like(weight) if gradient is None else ops.convert_to_tensor(gradient)
            for weight, gradient in zip(self._weights, gradients, strict=True)
        ]

    def run_step(self) -> float:
        """Update the weights. Returns the loss before the update."""
        loss, gradients = self.compute_gradients()
        if gradients:
            norm = ops.sqrt(sum(map(_sum_squares, gradients)))
            rate = STEP_LENGTH / ops.maximum(norm, 1e-20)
            pairs = zip(self._weights, gradients, strict=True)
            self._weights = [_update_weight(weight, gradient, rate) for weight, gradient in pairs]
            ops.convert_to_numpy(rate)  # Waits for the backward pass, which is asynchronous.
        return float(ops.convert_to_numpy(loss))


def _copy_to_device(arrays: Sequence[np.ndarray]) -> Tensors:
    return [ops.copy(ops.convert_to_tensor(array)) for array in arrays]


@FRAMEWORK.compile_function
def _sum_squares(tensor: Any) -> Any:
    return ops.sum(tensor * tensor)


@FRAMEWORK.compile_function
def _update_weight(weight: Any, gradient: Any, rate: Any) -> Any:
    return weight - rate * gradient


def train_network(network: Network, objective: Objective, step_count: int) -> dict[str, Any]:
    """Train on the current device. Returns the fields of a `BuildCheck`."""
    trainer = Trainer(network, objective)
    if gpu_name := FRAMEWORK.get_gpu_name(trainer.inputs):
        FRAMEWORK.reset_peak_gpu_memory()
    losses, durations = [], []
    for _ in range(step_count):
        start = time.perf_counter()
        losses.append(trainer.run_step())
        durations.append(time.perf_counter() - start)
    return {
        "device": gpu_name or "CPU",
        "input_shape": objective.inputs.shape,
        "parameter_count": network.parameter_count,
        "losses": [loss if math.isfinite(loss) else None for loss in losses],
        # The first step may include compilation.
        "images_per_second": len(objective.inputs) / statistics.median_low(durations),
        "peak_memory_bytes": FRAMEWORK.get_peak_gpu_memory()
        if gpu_name
        else get_peak_host_memory(),
    }


def run_self_test(
    network: Network, objective: Objective, device: str
) -> Iterator[tuple[bool, str]]:
    """Compare `device` with the CPU, and train on it. Yields each claim, and whether it holds."""
    results, devices = [], []
    for name in ("cpu", device):
        with keras.device(f"{name}:0"):
            trainer = Trainer(network, objective)
            outputs = trainer.compute_outputs()
            devices.append("gpu" if FRAMEWORK.get_gpu_name(outputs[0]) else "cpu")
            parts = (outputs, trainer.compute_gradients()[1])
            results.append([list(map(ops.convert_to_numpy, part)) for part in parts])
    forward, backward = map(_compute_relative_error, *results)
    del results, trainer, outputs, parts
    yield (
        devices == ["cpu", device]
        and forward < MAX_FORWARD_ERROR
        and backward < MAX_BACKWARD_ERROR,
        f"{devices[1]} against {devices[0]}: relative error {forward:.1e} forward, "
        f"{backward:.1e} backward",
    )
    with keras.device(f"{device}:0"):
        record = train_network(network, objective, STEP_COUNTS[device])
    losses = [math.nan if loss is None else loss for loss in record["losses"]]
    yield (
        losses[-1] < losses[0],
        f"the loss goes from {losses[0]:.0f} to {losses[-1]:.0f} in {len(losses)} steps "
        f"({record['device']}, {keras.backend.backend()}, {network.parameter_count:,} parameters, "
        f"batch {len(objective.inputs)}: {record['images_per_second']:.2f} images a second, "
        f"peak {record['peak_memory_bytes'] / 2**30:.1f} GiB)",
    )


def _compute_relative_error(expected: list[np.ndarray], actual: list[np.ndarray]) -> float:
    differences = (a - b for a, b in zip(actual, expected, strict=True))
    error, norm = (sum(np.vdot(x, x) for x in arrays) for arrays in (differences, expected))
    return math.sqrt(error / norm)
