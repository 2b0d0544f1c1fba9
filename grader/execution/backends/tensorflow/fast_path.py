"""NumPy implementations of the most common ops on small float32 tensors.

On a small tensor, TensorFlow spends nearly all its time in Python dispatch and in its gradient
functions. A fast op does the same arithmetic in NumPy and records it on the backend's own tape,
so it composes with every other op. Everything else falls back to TensorFlow: another dtype, graph
mode, an invalid argument, an underflow (TensorFlow flushes subnormal numbers to zero), and the
rest of a case once the code starts a tape or a forward accumulator of its own.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, wraps
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.python import pywrap_tfe
from tensorflow.python.eager import context, tape
from tensorflow.python.framework.ops import EagerTensor

type Array = Any
type Pullback = Callable[[Array], Array]  # From the result's gradient to one operand's.
type BinaryRule = Callable[[Array, Array], tuple[Array, tuple[Pullback, Pullback]]]

FLOAT32 = np.dtype(np.float32)
CPU = "/job:localhost/replica:0/task:0/device:CPU:0"
UNDERFLOW_EXPONENT = 87  # Above this, exp(-x) is subnormal in float32.
MAX_RANK = 5  # TensorFlow rejects some broadcasts of a higher rank.

_count_watching_tapes = pywrap_tfe.TFE_Py_TapeSetPossibleGradientTypes
_record_operation = pywrap_tfe.TFE_Py_TapeSetRecordOperation
_is_enabled = False


class UnsupportedOperandError(Exception):
    """TensorFlow must handle this call."""


@contextmanager
def enable_fast_path() -> Iterator[None]:
    """Use the fast ops, if they are installed and no tape or op callback is active."""
    global _is_enabled
    _is_enabled = pywrap_tfe.TFE_Py_TapeSetIsEmpty() and not context.context().op_callbacks
    try:
        yield
    finally:
        _is_enabled = False


def is_fast_path_enabled() -> bool:
    return _is_enabled and context.context().executing_eagerly()


def wrap_array(array: Array) -> Any:
    """A tensor that may share memory with `array`, which the caller must not modify afterwards."""
    return EagerTensor(array, CPU, None)


def _read_operand(value: Any, allow_number: bool = False) -> Array:
    if type(value) is EagerTensor:
        array = value._numpy()
        if getattr(array, "dtype", None) == FLOAT32 and array.size and array.ndim <= MAX_RANK:
            return array
    elif (
        allow_number and type(value) in (int, float) and (value == 0 or 2**-64 < abs(value) < 2**24)
    ):
        return np.float32(value)
    raise UnsupportedOperandError


def _record_result(value: Array, operands: Sequence[Any], pullbacks: Sequence[Pullback]) -> Any:
    watched_operands, watched_pullbacks = [], []
    for operand, pullback in zip(operands, pullbacks, strict=True):
        if type(operand) is EagerTensor and _count_watching_tapes((operand,)):
            watched_operands.append(operand)
            watched_pullbacks.append(pullback)
    result = wrap_array(value)

    def compute_gradients(upstream: Any) -> list[Any]:
        dense = upstream if type(upstream) is EagerTensor else tf.convert_to_tensor(upstream)
        return [wrap_array(pullback(dense._numpy())) for pullback in watched_pullbacks]

    if watched_operands:
        _record_operation("FastOp", [result], watched_operands, compute_gradients, None)
    return result


def _reduce_to_shape(gradient: Array, shape: tuple[int, ...]) -> Array:
    if gradient.shape == shape:
        return gradient
    added = gradient.ndim - len(shape)
    axes = (*range(added), *(added + axis for axis, size in enumerate(shape) if size == 1))
    return gradient.sum(axes).reshape(shape)


BINARY_RULES: dict[str, BinaryRule] = {
    "add": lambda x, y: (x + y, (np.copy, np.copy)),
    "sub": lambda x, y: (x - y, (np.copy, np.negative)),
    "mul": lambda x, y: (x * y, (lambda g: g * y, lambda g: x * g)),
    "truediv": lambda x, y: (x / y, (lambda g: g / y, lambda g: g * (-x / y / y))),
}


def _create_operator(rule: BinaryRule, is_reflected: bool) -> Callable[..., Any]:
    def apply_operator(self: Any, other: Any) -> Any:
        operands = (other, self) if is_reflected else (self, other)
        x, y = _read_operand(operands[0], True), _read_operand(operands[1], True)
        value, (pull_back_x, pull_back_y) = rule(x, y)
        if value.size > max(x.size, y.size):  # `record_broadcasts` must see this op.
            raise UnsupportedOperandError
        pullbacks = (
            lambda g: _reduce_to_shape(pull_back_x(g), x.shape),
            lambda g: _reduce_to_shape(pull_back_y(g), y.shape),
        )
        return _record_result(value, operands, pullbacks)

    return apply_operator


def _negate_tensor(self: Any) -> Any:
    return _record_result(-_read_operand(self), [self], [np.negative])


def _square_tensor(x: Any) -> Any:
    array = _read_operand(x)
    return _record_result(array * array, [x], [lambda g: g * (array * 2)])


def _slice_tensor(self: Any, index: Any) -> Any:
    array = _read_operand(self)
    for part in index if type(index) is tuple else (index,):
        bounds = (part.start, part.stop, part.step) if type(part) is slice else (part,)
        if part is not ... and not all(
            n is None or (type(n) is int and abs(n) < 2**31) for n in bounds
        ):
            raise UnsupportedOperandError

    def scatter_gradient(gradient: Array) -> Array:
        scattered = np.zeros(array.shape, FLOAT32)
        scattered[index] = gradient
        return scattered

    return _record_result(array[index].copy(), [self], [scatter_gradient])


def _sum_elements(input_tensor: Any, axis: Any = None, keepdims: bool = False) -> Any:
    array = _read_operand(input_tensor)
    if axis is not None or keepdims is not False:
        raise UnsupportedOperandError
    return _record_result(array.sum(), [input_tensor], [lambda g: np.full(array.shape, g, FLOAT32)])


def _compute_cross_entropy(labels: Any, logits: Any) -> Any:
    t, z = _read_operand(labels), _read_operand(logits)
    if t.shape != z.shape:
        raise UnsupportedOperandError
    magnitude = np.abs(z)
    exponential = np.exp(-magnitude, out=np.zeros_like(z), where=~(magnitude > UNDERFLOW_EXPONENT))
    value = np.maximum(z, 0) - z * t + np.log1p(exponential)

    def pull_back_logits(g: Array) -> Array:
        tail = exponential / (1 + exponential)
        return g * np.where(z >= 0, 1 - t - tail, tail - t)

    return _record_result(value, (labels, logits), (lambda g: -g * z, pull_back_logits))


def _install_op(owner: Any, name: str, fast_op: Callable[..., Any]) -> None:
    original = getattr(owner, name)
    is_inherited = owner is EagerTensor  # NumPy behaviour may replace `Tensor`'s operators later.
    run_fast_op = np.errstate(all="ignore", under="raise")(fast_op)

    @wraps(original, updated=())
    def dispatch_op(*args: Any, **kwargs: Any) -> Any:
        if is_fast_path_enabled():
            try:
                return run_fast_op(*args, **kwargs)
            except Exception:
                pass  # TensorFlow computes the result, or raises its own error.
        return (getattr(tf.Tensor, name) if is_inherited else original)(*args, **kwargs)

    setattr(owner, name, dispatch_op)
    dispatch_op.autograph_info__ = None  # type: ignore[attr-defined]  # AutoGraph must skip it.


def _disable_on_call(owner: Any, name: str) -> None:
    original = getattr(owner, name)

    @wraps(original)
    def disable_fast_path(*args: Any, **kwargs: Any) -> Any:
        global _is_enabled
        _is_enabled = False
        return original(*args, **kwargs)

    setattr(owner, name, disable_fast_path)


@cache
def install_fast_path() -> None:
    for name, rule in BINARY_RULES.items():
        _install_op(EagerTensor, f"__{name}__", _create_operator(rule, is_reflected=False))
        _install_op(EagerTensor, f"__r{name}__", _create_operator(rule, is_reflected=True))
    _install_op(EagerTensor, "__neg__", _negate_tensor)
    _install_op(EagerTensor, "__getitem__", _slice_tensor)
    for module in (tf, tf.math):
        _install_op(module, "square", _square_tensor)
        _install_op(module, "reduce_sum", _sum_elements)
    _install_op(tf.nn, "sigmoid_cross_entropy_with_logits", _compute_cross_entropy)
    # The pullbacks support neither symbolic tensors nor differentiation of their own.
    _disable_on_call(tape, "push_new_tape")
    _disable_on_call(tape, "push_tape")
    _disable_on_call(tf.autodiff.ForwardAccumulator, "_push_accumulator")
    _disable_on_call(tf.debugging, "enable_check_numerics")
