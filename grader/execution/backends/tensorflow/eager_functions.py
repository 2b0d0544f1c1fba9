"""Runs a `tf.function` or a `tf.vectorized_map` eagerly, where tracing would give the same result.

Tracing takes about 0.1 s for each case, and needs a cold child. It is skipped only for
straight-line code that applies pure ops with static shapes to float tensors. Such code cannot read
a tensor's value, branch on it or have a side effect, which is how the two modes differ.
"""

from __future__ import annotations

import dis
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache, wraps
from types import CodeType, FunctionType, ModuleType
from typing import Any

import tensorflow as tf
from tensorflow.python.eager.polymorphic_function.polymorphic_function import Function
from tensorflow.python.framework.ops import EagerTensor

from grader.execution.backends.tensorflow.fast_path import is_fast_path_enabled

MAX_CALL_DEPTH = 4
MAX_MAPPED_ROWS = 128
ALLOWED_OPCODE = re.compile(
    r"(LOAD|STORE)_FAST\w*|LOAD_(CONST|SMALL_INT|GLOBAL|DEREF|ATTR)|BINARY_(OP|SLICE)|COMPARE_OP"
    r"|UNARY_NEGATIVE|BUILD_(TUPLE|LIST|SLICE)|LIST_EXTEND|UNPACK_SEQUENCE|CALL|CALL_KW|PUSH_NULL"
    r"|RESUME|COPY_FREE_VARS|POP_TOP|NOP|RETURN_VALUE"
)
ALLOWED_ATTRIBUTE = re.compile(
    r"math|nn|ops|newaxis|float32|dtype|cast|constant|(zeros|ones)_like|stop_gradient|where"
    r"|add|add_n|subtract|multiply|divide|negative|abs|square|sqrt|pow|exp|log|log1p|matmul"
    r"|maximum|minimum|clip|clip_by_value|squared_difference|(not_)?equal|(greater|less)(_equal)?"
    r"|(reduce_)?(sum|mean|max|min)|relu|tanh|softplus|(log_)?(sigmoid|softmax)"
    r"|binary_crossentropy|(sigmoid|weighted)_cross_entropy_with_logits"
    r"|concat|concatenate|stack|expand_dims|transpose"
)

_eager_call_depth = 0


@cache
def _list_free_names(code: CodeType) -> tuple[str, ...] | None:
    """The global and enclosed names that `code` reads, or None if it must be traced."""
    names = []
    for instruction in dis.get_instructions(code):
        if not ALLOWED_OPCODE.fullmatch(instruction.opname):
            return None
        if instruction.opname == "LOAD_ATTR" and not ALLOWED_ATTRIBUTE.fullmatch(
            instruction.argval
        ):
            return None
        if instruction.opname in ("LOAD_GLOBAL", "LOAD_DEREF"):
            names.append(instruction.argval)
    return tuple(names)


def _is_pure_function(function: Any, may_capture_values: bool, depth: int = 0) -> bool:
    if type(function) is not FunctionType or depth > MAX_CALL_DEPTH:
        return False
    names = _list_free_names(function.__code__)
    if names is None or function.__defaults__ or function.__kwdefaults__:
        return False
    cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
    values = [cells[n].cell_contents if n in cells else function.__globals__[n] for n in names]
    return all(
        (isinstance(value, ModuleType) and value.__name__.startswith(("tensorflow", "keras")))
        or (may_capture_values and _is_plain_value(value))
        or _is_pure_function(value, may_capture_values, depth + 1)
        for value in values
    )


def _is_float_tensor(value: Any) -> bool:
    return type(value) is EagerTensor and value.dtype.is_floating


def _is_plain_value(value: Any) -> bool:
    return type(value) in (int, float) or _is_float_tensor(value)


def _call_function(self: Any, *args: Any) -> Any:
    # A trace freezes the values that it captures, whereas eager code would read them again.
    if self.input_signature or self._jit_compile or not all(map(_is_plain_value, args)):
        return None
    is_pure = _is_pure_function(self.python_function, may_capture_values=False)
    return self.python_function(*args) if is_pure else None


def _map_rows(function: Any, elements: Any) -> Any:
    tensors = tf.nest.flatten(elements)
    if not (all(map(_is_float_tensor, tensors)) and _is_pure_function(function, True)):
        return None
    if len(tensors[0]) > MAX_MAPPED_ROWS:
        return None
    rows = zip(*map(tf.unstack, tensors), strict=True)
    results = [function(tf.nest.pack_sequence_as(elements, row)) for row in rows]
    return tf.stack(results) if results and all(map(_is_float_tensor, results)) else None


def _install_eager_call(owner: Any, name: str, call_eagerly: Callable[..., Any]) -> None:
    original = getattr(owner, name)

    @wraps(original)
    def dispatch_call(*args: Any, **kwargs: Any) -> Any:
        global _eager_call_depth
        if is_fast_path_enabled() and not kwargs:
            _eager_call_depth += 1
            with suppress(Exception):  # The code is pure, so TensorFlow can run it again.
                try:
                    result = call_eagerly(*args)
                finally:
                    _eager_call_depth -= 1
                if _is_float_tensor(result):
                    return result
        return original(*args, **kwargs)

    dispatch_call.autograph_info__ = None  # type: ignore[attr-defined]  # AutoGraph must skip it.
    setattr(owner, name, dispatch_call)


def _forbid_in_eager_call(name: str) -> None:
    """Unpacking and indexing use these methods implicitly, and a symbolic tensor has neither."""
    original = getattr(EagerTensor, name)

    def check_call(self: Any) -> Any:
        if _eager_call_depth:
            raise TypeError(f"a symbolic tensor does not support {name}")
        return original(self)

    setattr(EagerTensor, name, check_call)


@cache
def install_eager_functions() -> None:
    _install_eager_call(Function, "__call__", _call_function)
    _install_eager_call(tf, "vectorized_map", _map_rows)
    _forbid_in_eager_call("__iter__")
    _forbid_in_eager_call("__index__")
