"""Evaluates functions that build Keras networks: their graph and, if needed, their numbers."""

from __future__ import annotations

import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import keras
import msgspec
import numpy as np
from keras import layers
from keras.src.backend.common import global_state
from keras.src.models.functional import Functional

from grader.cases import Case, Observation
from grader.core.graph import GRAPH, Build, Graph, encode_detail
from grader.core.output import CaseOutput
from grader.course.source.statements import FILE_NAME
from grader.execution.backends.keras_network import fast_path
from grader.execution.backends.keras_network.call_stacks import get_call_stack, record_call_stacks
from grader.execution.backends.keras_network.execution import run_network, train_model
from grader.execution.backends.keras_network.tracing import Tracer
from grader.execution.backends.values import ResultError, convert_argument
from grader.text import Text

# A network up to this size is run even if its graph is transparent, as a check of the tracing.
MAX_CHEAP_PARAMETER_COUNT = 100_000

# The graphs that were not run, by function and call. Cases that differ in the seed alone share one.
_graph_cache: WeakKeyDictionary[Any, dict[str, Observation]] = WeakKeyDictionary()


class _BuiltNetwork(NamedTuple):
    image: Any
    outputs: list[Any]
    model: Any  # None unless the function returned one.
    tracer: Tracer
    graph: Graph


def configure_process() -> None:
    """Patch Keras for speed. Only a sandbox process calls this, unless its fast path is off."""
    fast_path.install_fast_path()


def evaluate_case(function: Callable[..., Any], case: Case) -> CaseOutput:
    build = msgspec.convert(case.args, Build)
    cache: dict[str, Observation] = {}
    with suppress(TypeError):  # Not every callable has a weak reference.
        cache = _graph_cache.setdefault(function, cache)
    cache_key = repr(msgspec.structs.replace(build, seed=0))
    if cache_key in cache:
        return CaseOutput(details=cache[cache_key])
    try:
        # In this scope a layer records its weights' shapes, and allocates nothing.
        with keras.StatelessScope(initialize_variables=False):
            details = _evaluate_build(function, build, _is_solution(function, case))
    finally:
        # Keras would allocate them all when the next such scope ends.
        global_state.set_global_attribute("uninitialized_variables", [])
    if details.keys() == {GRAPH}:
        cache[cache_key] = details
    return CaseOutput(details=details)


def _evaluate_build(function: Callable[..., Any], build: Build, is_solution: bool) -> Observation:
    with record_call_stacks():
        network = _build_network(function, build)
        second = _build_network(function, build.second_call) if build.second_call else None
    graph = network.tracer.add_conflict(network.graph, second.tracer if second else None)
    graph = msgspec.structs.replace(graph, result_line=_find_result_line(function, network.model))
    details = {GRAPH: encode_detail(graph)}
    if is_solution and build.trusts_graph and not graph.transparent:
        raise ValueError("trusts_graph needs a solution that consists of standard layers")
    # A transparent graph that equals the key's has the key's numbers, and any other is wrong.
    is_trusted = build.trusts_graph and not network.tracer.has_custom_code
    is_cheap = graph.parameter_count <= MAX_CHEAP_PARAMETER_COUNT
    needs_numbers = is_solution or not graph.transparent or (is_cheap and not is_trusted)
    if not (build.run_on and graph.is_connected and needs_numbers) or graph.conflict:
        return details
    model = network.model if graph.is_model else keras.Model(network.image, network.outputs)
    if build.training_steps:
        return details | train_model(model, build)
    return details | run_network(model, network.tracer.list_variables(), build)


def _build_network(function: Callable[..., Any], build: Build) -> _BuiltNetwork:
    image = keras.Input(build.shape)
    result = _call_function(function, build, image)
    outputs = _get_outputs(result, image)
    model, tracer = result if isinstance(result, keras.Model) else None, Tracer()
    graph = tracer.trace_graph(image, outputs, is_model=model is not None)
    return _BuiltNetwork(image, outputs, model, tracer, graph)


def _is_solution(function: Callable[..., Any], case: Case) -> bool:
    """A submission that imitates the key builder's `solution` module only forces a full run."""
    return getattr(sys.modules.get("solution"), case.task, None) is function


def _call_function(function: Callable[..., Any], build: Build, image: Any) -> Any:
    arguments, keywords = (
        convert_argument(part, np.array) for part in (build.arguments, build.keywords)
    )
    if not build.makes_layer:
        return function(image, *arguments, **keywords)
    layer = function(*arguments, **keywords)
    if not callable(layer):
        raise ResultError(_describe_type(layer))
    return layer(image)


def _get_outputs(result: Any, image: Any) -> list[Any]:
    # A functional model is a `Function`. If it overrides `call`, its recorded outputs say nothing.
    if isinstance(result, keras.Function) and (
        not isinstance(result, keras.Model) or type(result).call is Functional.call
    ):
        result = result._outputs_struct
    elif isinstance(result, keras.Model):
        result = result(image)
    outputs = list(result) if isinstance(result, list | tuple) and result else [result]
    for output in outputs:
        if not isinstance(output, keras.KerasTensor):
            raise ResultError(_describe_type(output))
    return outputs


def _find_result_line(function: Callable[..., Any], model: Any) -> int:
    """The line that created `model` or, without one, the last line of `function`."""
    if model is not None and (call_stack := get_call_stack(model)):
        return call_stack[-1][1]
    code = getattr(function, "__code__", None)
    if code is None or code.co_filename != FILE_NAME:
        return 0
    return int(max(line or 0 for _, _, line in code.co_lines()))


def _describe_type(value: object) -> str:
    return "None" if value is None else f"a {type(value).__name__}"


def run_warm_up() -> None:
    def use_common_layers(x: Any) -> Any:
        y = layers.Conv2D(2, 3, strides=2, kernel_regularizer="l2")(layers.ZeroPadding2D()(x))
        y = layers.Conv2D(2, 1, padding="same", use_bias=False)(y)
        y = layers.UpSampling2D()(layers.LeakyReLU()(layers.BatchNormalization()(y)))
        return layers.Concatenate()([layers.Add()([x, y]), x])

    case = Build(shape=(4, 4, 2), run_on=(2, 4, 4, 2)).case("", Text())
    for _ in range(2):
        evaluate_case(use_common_layers, case)
