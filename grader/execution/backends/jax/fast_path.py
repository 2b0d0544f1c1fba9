"""Evaluates common JAX primitives in NumPy, in place of compiling them.

XLA takes about 40 ms to compile a primitive for new shapes, and every case has new shapes. Tracing,
type checks and differentiation remain JAX's own. XLA still runs every primitive that has no rule
here, and every call that underflows or is invalid, because NumPy's result could differ.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, suppress
from functools import cache
from typing import Any

import jax
import numpy as np
from jax._src import core
from jax._src.interpreters import pxla

type Array = Any

DTYPES = {np.dtype(name) for name in ("bool", "int32", "int64", "float32", "float64")}


def _broadcast_in_dim(x: Array, shape: Any, broadcast_dimensions: Any, **_: Any) -> Array:
    sizes = dict(zip(broadcast_dimensions, x.shape, strict=True))
    x = x.transpose(np.argsort(broadcast_dimensions))
    return np.broadcast_to(x.reshape([sizes.get(axis, 1) for axis in range(len(shape))]), shape)


def _contract_arrays(x: Array, y: Array, dimension_numbers: Any, **_: Any) -> Array:
    (x_contracted, y_contracted), (x_batch, y_batch) = dimension_numbers
    shared = dict(zip((*y_contracted, *y_batch), (*x_contracted, *x_batch), strict=True))
    y_labels = [shared.get(axis, x.ndim + axis) for axis in range(y.ndim)]
    free = [label for label in (*range(x.ndim), *y_labels) if label not in shared.values()]
    return np.einsum(x, list(range(x.ndim)), y, y_labels, [*x_batch, *free])


def _slice_array(x: Array, start_indices: Any, limit_indices: Any, strides: Any) -> Array:
    return x[tuple(map(slice, start_indices, limit_indices, strides or [1] * x.ndim))]


def _pad_array(x: Array, value: Array, padding_config: Any) -> Array:
    if any(interior for _, _, interior in padding_config):
        raise NotImplementedError
    widths = np.array(padding_config, int).reshape(-1, 3)[:, :2]
    padded = np.pad(x, widths.clip(min=0), constant_values=value)
    return padded[tuple(slice(-low, high or None) for low, high in widths.clip(max=0))]


def _reshape_array(x: Array, new_sizes: Any, dimensions: Any, **_: Any) -> Array:
    return (x if dimensions is None else x.transpose(dimensions)).reshape(new_sizes)


def _run_scan(
    *operands: Array, jaxpr: Any, reverse: bool, length: int, ft_in: Any, **_: Any
) -> list[Array]:
    constants, carry, xs = map(list, ft_in.update(operands).unpack())
    if not length:
        raise NotImplementedError
    steps: list[Any] = [None] * length
    for index in reversed(range(length)) if reverse else range(length):
        results = _run_jaxpr(jaxpr, [*constants, *carry, *(x[index] for x in xs)])
        carry, steps[index] = results[: len(carry)], results[len(carry) :]
    return [*carry, *map(np.stack, zip(*steps, strict=True))]


def _wrap_elementwise(function: Callable[..., Array]) -> Callable[..., Array]:
    """The parameters of these primitives only select the dtype, or a higher accuracy."""
    return lambda *operands, **_: function(*operands)


def _wrap_reduction(function: Callable[..., Array]) -> Callable[..., Array]:
    return lambda x, axes, **_: function(x, tuple(axes))


ELEMENTWISE_FUNCTIONS: dict[str, Callable[..., Array]] = {
    **{name: getattr(np, name) for name in ("abs", "sign", "square", "sqrt", "exp", "expm1")},
    **{name: getattr(np, name) for name in ("log", "log1p", "tanh", "sin", "cos", "add")},
    **{"add_any": np.add, "sub": np.subtract, "mul": np.multiply, "neg": np.negative},
    **{"max": np.maximum, "min": np.minimum, "pow": np.power, "is_finite": np.isfinite},
    **{"eq": np.equal, "ne": np.not_equal, "gt": np.greater, "ge": np.greater_equal},
    **{"lt": np.less, "le": np.less_equal, "and": np.bitwise_and, "or": np.bitwise_or},
    "not": np.invert,
    "div": lambda x, y: np.divide(x, y, dtype=x.dtype),  # Raises for integers.
    "rsqrt": lambda x: 1 / np.sqrt(x),
    "logistic": lambda x: 1 / (1 + np.exp(-x)),
    "one_minus_square": lambda x: (1 + x) * (1 - x),
    "select_n": lambda index, *choices: np.choose(index, choices),
    **dict.fromkeys(("convert_element_type", "stop_gradient", "copy"), np.asarray),
}
RULES: dict[str, Callable[..., Any]] = {
    **{name: _wrap_elementwise(function) for name, function in ELEMENTWISE_FUNCTIONS.items()},
    "reduce_sum": _wrap_reduction(np.sum),
    "reduce_max": _wrap_reduction(np.max),
    "reduce_min": _wrap_reduction(np.min),
    "integer_pow": lambda x, y: x**y,
    "broadcast_in_dim": _broadcast_in_dim,
    "dot_general": _contract_arrays,
    "slice": _slice_array,
    "pad": _pad_array,
    "reshape": _reshape_array,
    "transpose": lambda x, permutation: x.transpose(permutation),
    "squeeze": lambda x, dimensions: x.squeeze(tuple(dimensions)),
    "rev": lambda x, dimensions: np.flip(x, tuple(dimensions)),
    "concatenate": lambda *xs, dimension: np.concatenate(xs, dimension),
    "stack": lambda *xs, axis: np.stack(xs, axis),
    "split": lambda x, sizes, axis: np.split(x, np.cumsum(sizes[:-1], dtype=int), axis),
    "unstack": lambda x, axis: np.unstack(x, axis=axis),
    "iota": lambda shape, dimension, **_: np.indices(shape)[dimension],
    "jit": lambda *xs, jaxpr, **_: _run_jaxpr(jaxpr, xs),
    "custom_jvp_call": lambda *xs, call_jaxpr, **_: _run_jaxpr(call_jaxpr, xs),
    "scan": _run_scan,
}


def _apply_rule(
    primitive: Any, operands: Sequence[Any], params: Any, input_types: Any, output_types: Any
) -> list[Array] | None:
    """The primitive's outputs as NumPy arrays, or None if XLA must compute them."""
    rule = RULES.get(primitive.name)
    dtypes = [getattr(each, "dtype", None) for each in (*input_types, *output_types)]
    if rule and DTYPES.issuperset(dtypes):
        with suppress(Exception), np.errstate(all="ignore", under="raise", invalid="raise"):
            arrays = map(np.asarray, operands, dtypes)
            outputs = rule(*arrays, **params)
            outputs = outputs if primitive.multiple_results else [outputs]
            return [np.asarray(x, t.dtype) for x, t in zip(outputs, output_types, strict=True)]
    return None


def _run_jaxpr(jaxpr: Any, arguments: Sequence[Array]) -> list[Array]:
    if jaxpr.effects:  # A fallback would repeat them.
        raise NotImplementedError
    values = dict(zip([*jaxpr.constvars, *jaxpr.invars], [*jaxpr.consts, *arguments], strict=True))

    def read_value(atom: Any) -> Array:
        return atom.val if isinstance(atom, core.Literal) else values[atom]

    for equation in jaxpr.eqns:
        primitive, params = equation.primitive, equation.params
        operands = list(map(read_value, equation.invars))
        input_types = [atom.aval for atom in equation.invars]
        output_types = [variable.aval for variable in equation.outvars]
        outputs = _apply_rule(primitive, operands, params, input_types, output_types)
        if outputs is None:
            outputs = primitive.bind(*operands, **primitive.get_bind_params(params))
            outputs = outputs if primitive.multiple_results else [outputs]
        values.update(zip(equation.outvars, outputs, strict=True))
    return list(map(read_value, jaxpr.outvars))


@cache
def _get_sharding() -> Any:
    return jax.sharding.make_single_device_sharding(jax.devices()[0])


def _create_jax_array(array: Array, array_type: Any) -> Any:
    """Unlike `jax.device_put`, this keeps a weak type."""
    sharding = _get_sharding()
    devices = list(sharding.device_set)
    return pxla.batched_device_put(array_type, sharding, [array], devices, committed=False)


class _NumpyTrace(core.EvalTrace):  # type: ignore[misc]
    def process_primitive(self, primitive: Any, operands: Any, params: Any, /) -> Any:
        with core.set_current_trace(core.eval_trace):
            if primitive.name in RULES and not any(isinstance(x, core.Tracer) for x in operands):
                input_types = list(map(core.typeof, operands))
                output_types, _ = primitive.abstract_eval(*input_types, **params)
                output_types = output_types if primitive.multiple_results else [output_types]
                outputs = _apply_rule(primitive, operands, params, input_types, output_types)
                if outputs is not None:
                    arrays = list(map(_create_jax_array, outputs, output_types))
                    return arrays if primitive.multiple_results else arrays[0]
            return core.eval_trace.process_primitive(primitive, operands, params)


_TRACE = _NumpyTrace()


def enable_fast_path() -> AbstractContextManager[None]:
    return core.set_current_trace(_TRACE)  # type: ignore[no-any-return]
