"""Turns a recorded call, with the calls that prepare it, into a function of plain arguments."""

from __future__ import annotations

import re
from collections.abc import Collection
from contextlib import suppress
from itertools import count
from typing import Any

import numpy as np

from grader.core.output import iterate_leaves
from grader.publishing.scaffold.drafting.recording import (
    Call,
    Reference,
    UnsupportedValueError,
    copy_value,
)

MAX_STEPS = 6
MAX_LITERAL_LENGTH = 400


class CallTemplate:
    """Raises UnsupportedValueError if the call cannot be replayed."""

    def __init__(self, call: Call, cache_indices: Collection[int] = ()) -> None:
        """`cache_indices` are the items of the result that must not be compared."""
        self.call = call
        self.values: dict[str, Any] = {}  # By parameter: arrays and literals.
        self.body: list[str] = []
        self.step_count = 0  # Not counting constructions.
        self._variables: dict[object, str] = {}  # By call and by instance.
        self._arguments: dict[str, str] = {}  # The code of each argument of the latest call.
        self._names = {"module", "scenario"}
        expression = self._format_call(call)
        self.is_direct = not self.body and expression == (
            f"module.{call.name}({', '.join(self.values)})"
        )
        self._add_return(expression, cache_indices)
        for index, statement in enumerate(self.body):  # Drop the variables that nothing reads.
            variable, _, value = statement.partition(" = ")
            later_words = re.findall(r"\w+", " ".join(self.body[index + 1 :]))
            if variable in self._variables.values() and variable not in later_words:
                self.body[index] = value

    def _add_return(self, expression: str, cache_indices: Collection[int]) -> None:
        call = self.call
        arrays = [name for name, value in self.values.items() if isinstance(value, np.ndarray)]
        if call.name.endswith(".__init__"):
            # Attribute names and initial values are the student's choice.
            self.body.append(f"return sorted(list(p.shape) for p in {expression}.parameters())")
        elif call.modified_arguments:
            # A list is passed as an expression, so the scenario must keep what the call changes.
            self.is_direct = False
            variables = []
            for name in call.modified_arguments:
                if (variable := self._arguments[name]) not in self.values:
                    variable = self._reserve_name(name)
                    self.body.append(f"{variable} = {self._arguments[name]}")
                    expression = expression.replace(self._arguments[name], variable)
                variables.append(variable)
            self.body += [expression, f"return {', '.join(variables)}"]
        elif call.result is None and call.instance and arrays:  # It changes an earlier argument.
            self.body += [expression, f"return {', '.join(arrays)}"]
        elif call.result is None:
            raise UnsupportedValueError("it returns None")
        elif isinstance(call.result, set):
            _check_result(list(call.result))
            self.is_direct = False
            self.body.append(f"return sorted({expression})")
        elif cache_indices and isinstance(call.result, tuple):
            result = self._reserve_name("result")
            indices = [index for index in range(len(call.result)) if index not in cache_indices]
            _check_result([call.result[index] for index in indices])
            items = ", ".join(f"{result}[{index}]" for index in indices)
            self.is_direct = False
            self.body += [f"{result} = {expression}", f"return {items}"]
        else:
            _check_result(call.result)
            self.body.append(f"return {expression}")

    def _format_call(self, call: Call) -> str:
        """The expression of `call`, after adding the statements that it needs to `body`."""
        if call.error:
            raise UnsupportedValueError(call.error)
        is_construction = call.name.endswith(".__init__")
        self.step_count += not is_construction
        if self.step_count > MAX_STEPS:
            raise UnsupportedValueError(f"it follows more than {MAX_STEPS} other calls")
        for earlier in call.earlier_calls:
            self._assign_result(earlier)
        self._arguments = {n: self._format_value(n, value) for n, value in call.arguments.items()}
        arguments = ", ".join(
            f"{name}=" * (name in call.keyword_only) + code
            for name, code in self._arguments.items()
        )
        if is_construction:
            return f"module.{call.name.partition('.')[0]}({arguments})"
        if not call.instance:
            return f"module.{call.name}({arguments})"
        variable = self._variables[call.earlier_calls[0]]
        if call.is_evaluating:
            self.body.append(f"{variable}.eval()")
        return f"{variable}.{call.name.partition('.')[2]}({arguments})"

    def _assign_result(self, call: Call) -> str:
        if call not in self._variables:
            expression = self._format_call(call)
            is_construction = call.name.endswith(".__init__")
            variable = self._reserve_name("instance" if is_construction else "result")
            self._variables[call] = variable
            self.body.append(f"{variable} = {expression}")
            if is_construction and call.instance:
                self._add_weights(variable, call.instance.value, call.instance.weights or {})
        return self._variables[call]

    def _add_weights(self, variable: str, instance: Any, weights: dict[str, np.ndarray]) -> None:
        for name, array in weights.items():
            parameter = self._format_value(name, array)
            self.body.append(
                f'{variable}.get_parameter("{name}").data.copy_({parameter}.detach())'
                if hasattr(instance, "named_parameters")
                else f"{variable}.{name} = {parameter}"
            )

    def _format_value(self, name: str, value: Any) -> str:
        if isinstance(value, Reference):
            variable = self._assign_result(value.call)
            return variable if value.item_index is None else f"{variable}[{value.item_index}]"
        leaves = [leaf for _, leaf in iterate_leaves(value)]
        if isinstance(value, list) and {type(leaf) for leaf in leaves} <= {int, float}:
            with suppress(ValueError, OverflowError):  # Its rows have different lengths.
                if (array := np.array(value)).dtype.kind in "if":
                    return f"{self._format_value(name, array)}.tolist()"
        if not isinstance(value, np.ndarray) and any(isinstance(x, np.ndarray) for x in leaves):
            keys = value if isinstance(value, dict) else range(len(value))
            items = {key: self._format_value(f"{name}_{key}", value[key]) for key in keys}
            if isinstance(value, dict):
                return f"{{{', '.join(f'{key!r}: {item}' for key, item in items.items())}}}"
            joined = ", ".join(items.values())
            return f"[{joined}]" if isinstance(value, list) else f"({joined},)"
        if not isinstance(value, np.ndarray) and len(repr(value)) > MAX_LITERAL_LENGTH:
            raise UnsupportedValueError(
                f"its argument {name} has over {MAX_LITERAL_LENGTH} characters"
            )
        parameter = self._reserve_name(re.sub(r"\W+|^(?=\d)", "_", name))
        self.values[parameter] = value
        return parameter

    def _reserve_name(self, stem: str) -> str:
        names = (stem if number == 1 else f"{stem}_{number}" for number in count(1))
        name = next(name for name in names if name not in self._names)
        self._names.add(name)
        return name


def _check_result(result: Any) -> None:
    try:
        copy_value(result)
    except UnsupportedValueError as error:
        raise UnsupportedValueError(f"it returns {error}") from None
