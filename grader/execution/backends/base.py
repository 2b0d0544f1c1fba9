"""The `Backend` interface, and `evaluate_case`, which is written once on top of it."""

from __future__ import annotations

import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from typing import Any

import numpy as np

from grader.cases import Case, Observation
from grader.core.output import CaseOutput, Tree, iterate_leaves
from grader.execution.backends.values import (
    MAX_LEAVES,
    ResultError,
    convert_argument,
    convert_leaf,
    convert_result,
    create_cotangents,
    list_arrays,
)

type Tensor = Any
type FlatFunction = Callable[[list[Tensor]], list[Any]]
# Maps cotangents, by output index, to pairs of a source and its gradient (None if it is lost).
# The primals come first, in order. Any module parameters follow.
type Pullback = Callable[[dict[int, np.ndarray]], list[tuple[Tensor, Tensor | None]]]


class Backend:
    """Runs functions on one framework's tensors. The defaults implement NumPy arrays."""

    has_mutable_tensors = True
    # Whether code that computes the right values may raise an exception only when it is
    # differentiated, as a conversion to NumPy does in PyTorch and JAX.
    raises_on_lost_gradient = False

    def configure_process(self, use_fast_path: bool) -> None:
        """Apply process-wide settings. Must run no op, because threads do not survive a fork."""

    def run_warm_up(self) -> None:
        """Run common ops once, so that forked children inherit their initialized state."""

    def to_tensor(self, array: np.ndarray) -> Tensor:
        """A tensor that shares no memory with `array`."""
        return np.array(array)

    def to_array(self, value: Any) -> Tree:
        """One leaf of a result as an array, or as text."""
        return convert_leaf(value)

    def cast_tensor(self, value: Any, dtype: np.dtype) -> Tensor:
        """A tensor, array, list or number as a tensor of `dtype`. Gradients pass through."""
        return np.asarray(value, dtype)

    @contextmanager
    def enter_case(self, case: Case) -> Iterator[Observation]:
        """Configure the framework for `case`. Yields the dict that becomes `CaseOutput.details`."""
        with np.errstate(all="ignore"):
            yield {}

    def evaluate_vjp(
        self, function: FlatFunction, primals: list[Tensor], track_parameters: bool
    ) -> tuple[list[Any], Pullback]:
        """Call `function(primals)`, whose outputs may have any type. Return them and a pullback."""
        return function(primals), lambda cotangents: [(primal, None) for primal in primals]

    def evaluate_case(self, function: Callable[..., Any], case: Case) -> CaseOutput:
        """Call `function` on `case`. A gradient that is lost or cannot be computed is all zeros."""
        with self.enter_case(case) as details:
            if not (case.gradients and self.raises_on_lost_gradient):
                return _Evaluation(self, function, case, details).compute_output(
                    bool(case.gradients)
                )
            with suppress(Exception):
                return _Evaluation(self, function, case, details).compute_output(differentiate=True)
            # The first call has printed this text already.
            with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
                return _Evaluation(self, function, case, details).compute_output(
                    differentiate=False
                )


class _Evaluation:
    """One call of a function on a case."""

    def __init__(
        self, backend: Backend, function: Callable[..., Any], case: Case, details: Observation
    ) -> None:
        self._backend = backend
        self._function = function
        self._case = case
        self._details = details
        self._gradient_inputs = {
            path: leaf
            for name in case.gradients
            for path, leaf in iterate_leaves(case.args[name], name)
            if isinstance(leaf, np.ndarray)
        }
        self._sources = {
            path: array for path, array in self._gradient_inputs.items() if array.dtype.kind == "f"
        }
        self._output_indices: Tree = None  # The result, with each tensor replaced by its index.
        self._modified_arguments: list[str] = []

    def compute_output(self, differentiate: bool) -> CaseOutput:
        backend = self._backend
        primals = [backend.to_tensor(array) for array in self._sources.values()]
        pullback = None
        if differentiate and primals:
            track_parameters = bool(self._case.scenario)
            outputs, pullback = backend.evaluate_vjp(self._call_function, primals, track_parameters)
        else:
            outputs = self._call_function(primals)
        arrays = [backend.to_array(output) for output in outputs]
        gradients = self._compute_gradients(pullback, arrays) if pullback else {}
        for path in self._gradient_inputs.keys() - gradients.keys():
            gradients[path] = np.zeros(self._gradient_inputs[path].shape, np.float32)
        return CaseOutput(
            convert_result(self._output_indices, arrays.__getitem__),
            {path: gradients[path] for path in self._gradient_inputs},
            self._modified_arguments,
            self._details,
        )

    def _call_function(self, primals: list[Tensor]) -> list[Any]:
        """Call the function with `primals` among its arguments. Returns the result's leaves."""
        case = self._case
        tensors = {id(a): primal for a, primal in zip(self._sources.values(), primals, strict=True)}

        def get_tensor(array: np.ndarray) -> Tensor:
            return tensors[id(array)] if id(array) in tensors else self._backend.to_tensor(array)

        arguments = {
            name: convert_argument(value, get_tensor, name in case.list_arguments)
            for name, value in case.args.items()
        }
        leaves_before = {
            name: dict(iterate_leaves(argument))
            for name, argument in arguments.items()
            if self._backend.has_mutable_tensors or isinstance(argument, list | tuple | dict)
        }
        result = self._function(*arguments.values())
        self._modified_arguments = [
            name
            for name, leaves in leaves_before.items()
            if self._is_modified(case.args[name], leaves, arguments[name])
        ]
        outputs: list[Any] = []

        def append_output(leaf: Any) -> int:
            if len(outputs) == MAX_LEAVES:
                raise ResultError(f"a result with more than {MAX_LEAVES} parts")
            outputs.append(leaf)
            return len(outputs) - 1

        self._output_indices = convert_result(result, append_output)
        return outputs

    def _is_modified(self, original: Any, leaves_before: dict[str, Any], argument: Any) -> bool:
        """Whether a container in `argument` has other items now, or a tensor has other values."""
        try:
            leaves = dict(iterate_leaves(argument))
            return leaves.keys() != leaves_before.keys() or not all(
                self._is_unchanged(value, leaves_before[path], leaves[path])
                for path, value in iterate_leaves(original)
            )
        except Exception:  # It holds something that cannot be read now, such as itself.
            return True

    def _is_unchanged(self, original: Any, before: Any, after: Any) -> bool:
        if not isinstance(original, np.ndarray):
            return after is before or bool(after == before)
        if not self._backend.has_mutable_tensors:
            return after is before
        array = self._backend.to_array(after)
        expected = original.astype(array.dtype, copy=False)
        return bool(array.shape == original.shape and array.tobytes() == expected.tobytes())

    def _compute_gradients(self, pullback: Pullback, arrays: list[Tree]) -> Observation:
        pairs = pullback(create_cotangents(arrays, self._case))
        paths: list[str | None] = [*self._sources]
        paths += [self._find_source(parameter) for parameter, _ in pairs[len(paths) :]]
        gradients: Observation = {}
        for path, (_, gradient) in zip(paths, pairs, strict=True):
            if path and gradient is not None:
                array = self._backend.to_array(gradient)
                gradients[path] = (
                    np.asarray(gradients[path] + array) if path in gradients else array
                )
        return gradients

    def _find_source(self, parameter: Tensor) -> str | None:
        """The path of the argument that a module's `parameter` was loaded from, if there is one."""
        with suppress(ResultError):
            values = self._backend.to_array(parameter)
            for path, array in self._sources.items():
                if np.array_equal(values, array.astype(values.dtype)):
                    return path
        return None


def has_float64_arguments(case: Case) -> bool:
    return any(array.dtype == np.float64 for array in list_arrays(case.args))
