"""Functions that build Keras networks, on whichever framework Keras uses."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import keras
import numpy as np

from grader.cases import Case
from grader.core.output import CaseOutput
from grader.execution.backends import keras_network, load_backend
from grader.execution.backends.base import Backend, Tensor
from grader.execution.backends.keras_configuration import configure_keras


class KerasNetworkBackend(Backend):
    def configure_process(self, use_fast_path: bool) -> None:
        load_backend(keras.backend.backend()).configure_process(use_fast_path=False)
        configure_keras()
        if use_fast_path:
            keras_network.configure_process()

    def run_warm_up(self) -> None:
        keras_network.run_warm_up()

    def cast_tensor(self, value: Any, dtype: np.dtype) -> Tensor:
        return keras.ops.cast(value, dtype.name)

    def evaluate_case(self, function: Callable[..., Any], case: Case) -> CaseOutput:
        """The result is a graph, so the numeric evaluation of the base class does not apply."""
        return keras_network.evaluate_case(function, case)


BACKEND = KerasNetworkBackend()
