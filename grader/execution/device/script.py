"""Runs a `build_check.py` by itself, on the solution's Keras model and without the grader."""

from __future__ import annotations

import argparse
from collections.abc import Callable, Sequence
from typing import Any

import keras

from grader.execution.device import training
from grader.execution.device.frameworks import FRAMEWORK, find_gpu_name


def run_script(
    build_model: Callable[..., Any],
    input_shape: Sequence[int],
    arguments: Sequence[Any],
    generate_batch: Callable[[int], tuple[Any, Any]],
    compute_loss: training.LossFunction,
) -> int:
    """Print the claims of `run_self_test`, and return the exit status."""
    parser = argparse.ArgumentParser(description="Build, compare and train a network on a device.")
    parser.add_argument("device", choices=list(training.BATCH_SIZES))
    device = parser.parse_args().device
    FRAMEWORK.disable_tf32()
    if device == "gpu" and find_gpu_name() is None:
        parser.exit(2, f"{keras.backend.backend()} finds no GPU that it can use.\n")
    with keras.StatelessScope(initialize_variables=False):
        model = build_model(keras.Input(input_shape), *arguments)
    inputs, targets = generate_batch(training.BATCH_SIZES[device])
    objective = training.Objective(inputs, targets, FRAMEWORK.compile_function(compute_loss))
    has_passed = True
    for holds, claim in training.run_self_test(
        training.wrap_model(model, _get_role), objective, device
    ):
        print(f"  {'ok    ' if holds else 'FAILED'} {claim}", flush=True)
        has_passed &= holds
    return 0 if has_passed else 1


def _get_role(variable: Any) -> str:
    if len(variable.shape) > 1:
        return "kernel"
    return "scale" if variable.name in ("gamma", "moving_variance") else "shift"
