"""Functions of JAX arrays."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from grader.cases import Case, Observation
from grader.execution.backends.base import (
    Backend,
    FlatFunction,
    Pullback,
    Tensor,
    has_float64_arguments,
)


class JaxBackend(Backend):
    has_mutable_tensors = False
    raises_on_lost_gradient = True

    def __init__(self) -> None:
        self._enable_fast_path: Callable[[], AbstractContextManager[None]] = nullcontext

    def configure_process(self, use_fast_path: bool) -> None:
        jax.config.update("jax_cpu_enable_async_dispatch", False)
        jax.config.update("jax_traceback_filtering", "off")
        jax.config.update("jax_traceback_in_locations_limit", 0)
        if use_fast_path:  # Its private imports need not exist in the JAX that Keras runs on.
            from grader.execution.backends.jax.fast_path import enable_fast_path

            self._enable_fast_path = enable_fast_path

    def to_tensor(self, array: np.ndarray) -> Tensor:
        return jax.device_put(np.array(array))

    def cast_tensor(self, value: Any, dtype: np.dtype) -> Tensor:
        return jnp.asarray(value, jax.dtypes.canonicalize_dtype(dtype))

    @contextmanager
    def enter_case(self, case: Case) -> Iterator[Observation]:
        with (
            jax.enable_x64(True) if has_float64_arguments(case) else nullcontext(),
            self._enable_fast_path(),
            super().enter_case(case) as details,
        ):
            yield details

    def evaluate_vjp(
        self, function: FlatFunction, primals: list[Tensor], track_parameters: bool
    ) -> tuple[list[Any], Pullback]:
        outputs: list[Any] = []

        def trace_function(tracers: list[Tensor]) -> tuple[dict[int, Tensor], dict[int, Tensor]]:
            outputs.extend(function(tracers))
            arrays = {i: leaf for i, leaf in enumerate(outputs) if isinstance(leaf, jax.Array)}
            floats = {i: a for i, a in arrays.items() if jnp.issubdtype(a.dtype, jnp.floating)}
            return floats, arrays

        targets, compute_vjp, concrete = jax.vjp(trace_function, primals, has_aux=True)

        def compute_gradients(
            cotangents: dict[int, np.ndarray],
        ) -> list[tuple[Tensor, Tensor | None]]:
            weights = {i: cotangents[i].astype(target.dtype) for i, target in targets.items()}
            return list(zip(primals, compute_vjp(weights)[0], strict=True))

        return [concrete.get(index, leaf) for index, leaf in enumerate(outputs)], compute_gradients

    def run_warm_up(self) -> None:
        """Only traces, since running an op would start XLA's threads."""

        def use_common_ops(x: Tensor) -> Tensor:
            a, b = jnp.split(x @ x.T + 1, 2)
            y = jax.nn.softmax(jnp.where(a > 0, jnp.tanh(a), jax.nn.sigmoid(b))) / jnp.exp(b) ** 2
            return jnp.mean(jnp.stack([jax.nn.relu(y[0]), jnp.log(y[1])]))

        jax.make_jaxpr(jax.grad(use_common_ops))(jax.ShapeDtypeStruct((4, 4), np.float32))


BACKEND = JaxBackend()
