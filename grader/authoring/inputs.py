"""Turns declared arguments into cases: distinct sizes, edges, extremes and probes."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Callable, Iterator
from itertools import count, islice
from typing import Any

import numpy as np

from grader.authoring.arguments import OneOf, Ragged, Real, ShapedArgument, Sizes, parse_axes
from grader.authoring.scenarios import get_scenario_task
from grader.cases import Case
from grader.core.errors import UsageError
from grader.text import Text, join_texts

type Function = Callable[..., Any]

# Along a shorter axis, many results are constant: a softmax of one number, or two normalized.
MIN_TYPICAL_SIZE = 3


class Inputs:
    """The `cases` of a `cases.py`, for task functions, methods and scenarios.

    Each takes the declared arguments that it names. An argument that is named like an axis gets
    that axis's size.
    """

    def __init__(self, /, *functions: Function, **declared: ShapedArgument | OneOf) -> None:
        self._file_name = sys._getframe(1).f_code.co_filename
        self._functions = functions
        self._declared = declared
        self._arrays = {
            name: each for name, each in declared.items() if isinstance(each, ShapedArgument)
        }
        self._choices = {name: each for name, each in declared.items() if isinstance(each, OneOf)}
        self._check_declarations()
        self._parameters = {function: self._get_parameters(function) for function in functions}
        used = {name for f in functions for name in (*self._parameters[f], *self._list_facts(f))}
        if unused := [name for name in declared if name not in used]:
            raise self._create_error(f"{unused[0]} is no argument or axis of the listed functions")

    def __call__(self, rng: np.random.Generator) -> Iterator[Case]:
        for function in self._functions:
            typical, contrasting, variants = self._plan_sizes(self._list_facts(function))
            # Even without a named axis there are two cases, since one sample proves little.
            for sizes in (typical, contrasting, *variants):
                yield self._create_case(function, sizes, rng)
            if self._describe_extremes(function):
                yield self._create_case(function, typical, rng, extreme=True)
            for fact, size in self._plan_probes(typical, contrasting):
                yield self._create_case(function, typical | {fact: size}, rng, probe=True)

    def _plan_sizes(self, facts: list[str]) -> tuple[dict[str, Any], Sizes, list[Sizes]]:
        """Two cases that differ in every fact, and those that differ from the first in one."""
        listed = {fact: self._choices[fact].values for fact in facts if fact in self._choices}
        free = [fact for fact in facts if fact not in listed]
        first = {fact: values[0] for fact, values in listed.items()}
        second = {fact: values[:2][-1] for fact, values in listed.items()}
        first |= zip(free, self._iterate_unused_sizes(first), strict=False)
        # The reverse order, so that each axis is once longer and once shorter than each other.
        for skipped in count():
            sizes = islice(self._iterate_unused_sizes(second), skipped, None)
            second_free = dict(zip(reversed(free), sizes, strict=False))
            if all(second_free[fact] != first[fact] for fact in free):
                break
        typical = {fact: first[fact] for fact in facts}
        changes = [(fact, value) for fact in facts for value in listed.get(fact, (0, 1))[1:]]
        contrasting = typical | second | second_free
        variants: list[Sizes] = [typical | {fact: value} for fact, value in changes]
        return typical, contrasting, [sizes for sizes in variants if sizes != contrasting]

    def _plan_probes(self, typical: Sizes, contrasting: Sizes) -> Iterator[tuple[str, int]]:
        """One new size for each axis, so that a hint can name the axis that matters."""
        size = next(n for n in self._iterate_unused_sizes(typical) if n not in contrasting.values())
        return ((fact, size) for fact in typical if fact not in self._choices)

    def _iterate_unused_sizes(self, sizes: Sizes) -> Iterator[int]:
        axes = (axis for array in self._arrays.values() for axis in parse_axes(array.shape))
        used = [*(int(axis) for axis in axes if axis.isdigit()), *sizes.values()]
        return (size for size in count(MIN_TYPICAL_SIZE) if size not in used)

    def _create_case(
        self,
        function: Function,
        sizes: Sizes,
        rng: np.random.Generator,
        extreme: bool = False,
        probe: bool = False,
    ) -> Case:
        args = {}
        for name, default in self._parameters[function].items():
            try:
                array = self._arrays.get(name)
                args[name] = (
                    array.sample_value(rng, sizes, extreme) if array else sizes.get(name, default)
                )
            except (TypeError, ValueError) as error:
                message = f"cannot sample {name} with {dict(sizes)}: {error}"
                raise self._create_error(message) from None
        size_text = ", ".join(f"{fact}={value}" for fact, value in sizes.items())
        title = Text(size_text) if size_text else Text("random numbers", "随机数")
        if extreme:
            title = join_texts(self._describe_extremes(function), ", ")
        scenario_task = get_scenario_task(function)
        if scenario_task:
            title = join_texts([Text(function.__name__), title], ": ")
        reals = self._get_reals(function)
        # Where a function is saturated or constant, right answers' gradients are rounding noise.
        is_flat = extreme or any(sizes[fact] == 1 for fact in sizes if fact not in self._choices)
        return Case(
            scenario_task or _get_task_name(function),
            title,
            args,
            gradients=() if is_flat else tuple(name for name in reals if reals[name].gradient),
            facts={fact: v if type(v) is int else str(v) for fact, v in sizes.items()},
            extreme=extreme,
            probe=probe,
            scenario=function.__name__ if scenario_task else "",
            list_arguments=tuple(name for name, value in args.items() if isinstance(value, list)),
        )

    def _get_reals(self, function: Function) -> dict[str, Real]:
        arrays = {name: self._arrays.get(name) for name in self._parameters[function]}
        items = {name: a.item if isinstance(a, Ragged) else a for name, a in arrays.items()}
        return {name: item for name, item in items.items() if isinstance(item, Real)}

    def _describe_extremes(self, function: Function) -> list[Text]:
        return [
            Text(f"{name} from {low:g} to {high:g}", f"{name} 取 {low:g} 到 {high:g}")
            for name, real in self._get_reals(function).items()
            for low, high in ([real.extreme] if real.extreme else [])
        ]

    def _list_facts(self, function: Function) -> list[str]:
        """The function's axes, then its plain arguments."""
        parameters = self._parameters[function]
        arrays = [self._arrays[name] for name in parameters if name in self._arrays]
        axes = [name for array in arrays for name in array.list_axis_names()]
        plain = {*self._choices, *self._get_axis_names()} - self._arrays.keys()
        return list(dict.fromkeys([*axes, *(name for name in parameters if name in plain)]))

    def _get_axis_names(self) -> set[str]:
        return {name for array in self._arrays.values() for name in array.list_axis_names()}

    def _get_parameters(self, function: Function) -> dict[str, Any]:
        """The parameters to pass, with their defaults. They go by position, so none is skipped."""
        known = {*self._declared, *self._get_axis_names()}
        parameters = [
            each
            for each in inspect.signature(function).parameters.values()
            if each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD)
        ]
        if get_scenario_task(function) or [each.name for each in parameters[:1]] == ["self"]:
            del parameters[:1]  # The runner passes the module or the instance.
        for each in parameters:
            if each.name not in known and each.default is each.empty:
                name = _get_task_name(function)
                raise self._create_error(f"describe the argument {each.name} of {name}")
        while parameters and parameters[-1].name not in known:
            parameters.pop()
        return {each.name: each.default for each in parameters}

    def _check_declarations(self) -> None:
        described = self._arrays.keys() | self._choices.keys()
        if undescribed := [name for name in self._declared if name not in described]:
            raise self._create_error(
                f"describe {', '.join(undescribed)} with Real, Mask, Whole, Tokens, Words, Ragged "
                f'or OneOf, such as {undescribed[0]}=Real("batch features")'
            )
        for name, array in self._arrays.items():
            try:
                array.list_axis_names()
            except ValueError as error:
                raise self._create_error(f"{name}: {error}") from None

    def _create_error(self, message: str) -> UsageError:
        return UsageError(f"{self._file_name}: {message}.")


def _get_task_name(function: Function) -> str:
    """`function` or `Class.method`."""
    return function.__qualname__.rpartition("<locals>.")[2]
