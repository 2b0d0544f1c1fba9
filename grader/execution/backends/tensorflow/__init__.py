"""Functions of TensorFlow tensors."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.python import pywrap_tfe
from tensorflow.python.eager import context
from tensorflow.python.framework.ops import EagerTensor

from grader.cases import Case, Observation
from grader.core.output import Tree
from grader.execution.backends.base import Backend, FlatFunction, Pullback, Tensor
from grader.execution.backends.tensorflow import configuration, fast_path
from grader.execution.backends.tensorflow.broadcasts import record_broadcasts
from grader.execution.backends.tensorflow.eager_functions import install_eager_functions
from grader.execution.backends.tensorflow.seeding import install_seeding
from grader.execution.backends.tensorflow.warm_up import generate_warm_up_calls


class TensorFlowBackend(Backend):
    has_mutable_tensors = False

    def configure_process(self, use_fast_path: bool) -> None:
        configuration.configure_process()
        install_seeding()
        if use_fast_path:
            configuration.disable_op_functions()
            fast_path.install_fast_path()
            install_eager_functions()

    def run_warm_up(self) -> None:
        for function, case in generate_warm_up_calls():
            self.evaluate_case(function, case)

    def to_tensor(self, array: np.ndarray) -> Tensor:
        return fast_path.wrap_array(array.copy())

    def to_array(self, value: Any) -> Tree:
        if type(value) is not EagerTensor:
            if isinstance(value, tf.RaggedTensor):
                return [self.to_array(row) for row in value]
            if isinstance(value, tf.SparseTensor):
                value = tf.sparse.to_dense(tf.sparse.reorder(value))
            elif isinstance(value, tf.IndexedSlices):
                value = tf.convert_to_tensor(value)
            else:
                return super().to_array(value)
        if value.dtype is tf.string:
            texts = np.asarray(value.numpy(), np.bytes_)
            return super().to_array(np.asarray(np.strings.decode(texts, "utf-8", "replace")))
        return super().to_array(value._numpy())

    def cast_tensor(self, value: Any, dtype: np.dtype) -> Tensor:
        return tf.cast(tf.convert_to_tensor(value, dtype_hint=dtype), dtype)

    @contextmanager
    def enter_case(self, case: Case) -> Iterator[Observation]:
        context.ensure_initialized()
        with ExitStack() as stack:
            if not tf.executing_eagerly():  # Files that follow TensorFlow 1 tutorials disable it.
                stack.enter_context(context.eager_mode())
            details = stack.enter_context(super().enter_case(case))
            stack.enter_context(fast_path.enable_fast_path())
            yield stack.enter_context(record_broadcasts()) if case.probe else details

    def evaluate_vjp(
        self, function: FlatFunction, primals: list[Tensor], track_parameters: bool
    ) -> tuple[list[Any], Pullback]:
        # The tape behind `tf.GradientTape`, whose argument checks cost more than a small case.
        tape = pywrap_tfe.TFE_Py_TapeSetNew(False, track_parameters)
        try:
            for primal in primals:
                pywrap_tfe.TFE_Py_TapeWatch(tape, primal)
            outputs = function(primals)
        finally:
            pywrap_tfe.TFE_Py_TapeSetRemove(tape)

        def compute_gradients(
            cotangents: dict[int, np.ndarray],
        ) -> list[tuple[Tensor, Tensor | None]]:
            variables = pywrap_tfe.TFE_Py_TapeWatchedVariables(tape) if track_parameters else ()
            sources = [*primals, *variables]
            handles = [*primals, *(variable.handle for variable in variables)]
            targets, weights = [], []
            for index, cotangent in cotangents.items():
                output = outputs[index]
                if isinstance(output, tf.Tensor) and output.dtype.is_floating:
                    targets.append(output)
                    weights.append(fast_path.wrap_array(cotangent.astype(output.dtype.name)))
            gradients = [None] * len(sources)
            # These exceptions mean that an op has no gradient.
            with suppress(LookupError, tf.errors.OpError), np.errstate(all="ignore"):
                if targets:
                    gradients = pywrap_tfe.TFE_Py_TapeGradient(
                        tape, targets, handles, weights, sources, "none"
                    )
            return list(zip(sources, gradients, strict=True))

        return outputs, compute_gradients


BACKEND = TensorFlowBackend()
