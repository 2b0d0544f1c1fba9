"""Skips work that takes most of the time in which Keras builds a layer, and changes no graph."""

from __future__ import annotations

import gc
import inspect
from collections.abc import Callable
from functools import lru_cache, partial
from types import FunctionType, MethodType, NoneType, SimpleNamespace
from typing import Any

import keras
from keras.src import backend
from keras.src.layers import layer
from keras.src.ops import operation

from grader.execution.backends.keras_network.symbolic import call_symbolically

# Types and attributes that hold no weight and no layer.
UNTRACKED_TYPES = {
    *(NoneType, bool, int, float, str, FunctionType, inspect.Signature),
    *(keras.DTypePolicy, keras.InputSpec, keras.regularizers.L2),
    *(keras.initializers.GlorotUniform, keras.initializers.Ones, keras.initializers.Zeros),
}
UNTRACKED_ATTRIBUTES = {
    *("_inbound_nodes", "_outbound_nodes", "_losses", "_loss_ids", "_losses_override"),
    *("call_signature_parameters", "_call_context_args", "_call_has_context_arg"),
    *("_auto_config", "_build_shapes_dict", "_reduction_axes"),
}
NON_TENSOR_TYPES = {*UNTRACKED_TYPES, list, tuple, keras.KerasTensor}
# Layers form reference cycles, and all of them are in use until the case ends.
GC_THRESHOLD = 500_000


def install_fast_path() -> None:
    gc.set_threshold(GC_THRESHOLD)
    set_tracked_attribute = layer.Layer.__setattr__

    def set_attribute(self: Any, name: str, value: Any) -> None:
        # Keras and TensorFlow each search every new attribute for weights and layers.
        is_untracked = type(value) in UNTRACKED_TYPES or (
            type(value) is tuple and UNTRACKED_TYPES.issuperset(map(type, value))
        )
        if name in UNTRACKED_ATTRIBUTES or (is_untracked and not hasattr(type(self), name)):
            object.__setattr__(self, name, value)
        else:
            set_tracked_attribute(self, name, value)

    layer.Layer.__setattr__ = set_attribute
    if keras.backend.backend() == "tensorflow":
        from keras.src.backend.tensorflow.trackable import KerasAutoTrackable

        # TensorFlow keeps a second record of a layer's parts, which only its checkpoints read.
        KerasAutoTrackable.__setattr__ = object.__setattr__
        is_tensor = backend.ops.is_tensor
        backend.ops.is_tensor = lambda x: type(x) not in NON_TENSOR_TYPES and is_tensor(x)
    backend.compute_output_spec = partial(_infer_output_spec, backend.compute_output_spec)
    cached = {"signature": _get_signature, "getfullargspec": lru_cache(inspect.getfullargspec)}
    layer.inspect = operation.inspect = SimpleNamespace(**(vars(inspect) | cached))


def _infer_output_spec(
    infer_on_framework: Callable[..., Any], function: Callable[..., Any], *args: Any, **kwargs: Any
) -> Any:
    """Infer a custom layer's shapes symbolically where it can be traced.

    The framework would draw the initial value of every weight, and PyTorch may allocate gigabytes.
    """

    def copy_tensor(value: Any) -> Any:
        is_symbolic = isinstance(value, keras.KerasTensor)
        return keras.KerasTensor(value.shape, value.dtype) if is_symbolic else value

    if isinstance(owner := getattr(function, "__self__", None), keras.Layer):
        copies = keras.tree.map_structure(copy_tensor, (args, kwargs))
        if (results := call_symbolically(function, owner, *copies)) is not None:
            return keras.tree.map_structure(copy_tensor, results)
    return infer_on_framework(function, *args, **kwargs)


def _get_signature(function: Any) -> inspect.Signature:
    if isinstance(
        method := getattr(function, "__wrapped__", None), MethodType
    ):  # A layer's `build`.
        function = method
    if isinstance(function, MethodType):
        return _get_cached_signature(function.__func__, is_bound=True)
    if getattr(function, "__name__", "") == "__init__":
        return _get_cached_signature(function, is_bound=False)
    return inspect.signature(function)


@lru_cache
def _get_cached_signature(function: Any, is_bound: bool) -> inspect.Signature:
    return inspect.signature(MethodType(function, object) if is_bound else function)
