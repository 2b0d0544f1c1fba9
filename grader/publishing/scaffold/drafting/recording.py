"""Runs an assignment's examples and tests, and records the calls of the solution's functions."""

from __future__ import annotations

import ast
import inspect
import re
import sys
import traceback
from collections import Counter
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial, wraps
from typing import Any, NamedTuple

import numpy as np

from grader.core.serialization import NUMBER_KINDS, encode_message
from grader.course.source.definitions import iterate_definitions
from grader.course.source.references import find_reachable_names, list_units
from grader.publishing.scaffold.drafting.messages import ProgramCell
from grader.publishing.timeouts import run_with_timeout

PROGRAM_FILE_NAME = "<assignment>"
STATEMENT_CPU_SECONDS = 10
MAX_CALLS = 40  # For each function, of direct calls and of nested calls.
MAX_ELEMENTS = 2**18
ARRAY_PACKAGES = {"numpy", "torch", "jax", "jaxlib", "tensorflow", "keras"}
# A value with such a name is in a format of the student's choosing.
CACHE_NAME = re.compile(r"(?i)cache|^(ctx|memo|saved)")


class UnsupportedValueError(Exception):
    """A value that a case cannot hold."""


class Reference(NamedTuple):
    """The result of an earlier call, or its item `item_index`."""

    call: Call
    item_index: int | None


@dataclass(eq=False)
class Call:
    name: str  # `function` or `Class.method`.
    arguments: dict[str, Any] = field(default_factory=dict)  # Plain values and references.
    keyword_only: Collection[str] = ()
    is_hidden: bool = False
    is_nested: bool = False  # Another task made it.
    error: str = ""  # Why it cannot be replayed.
    result: Any = None
    modified_arguments: list[str] = field(default_factory=list)  # If it returns None.
    instance: Instance | None = None
    earlier_calls: tuple[Call, ...] = ()  # On the same instance, starting with its construction.
    is_evaluating: bool = False  # The instance is a module in evaluation mode.


@dataclass(eq=False)
class Instance:
    value: Any
    calls: list[Call] = field(default_factory=list)
    depth: int = 0  # The number of its methods that are running.
    weight_names: list[str] = field(default_factory=list)
    weights: dict[str, np.ndarray] | None = None  # Their values at the first call of a method.


def copy_value(value: Any) -> Any:
    """`value` as plain data, with every tensor as an array."""
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or type(value) in (bool, int, float, str):
        return value
    if isinstance(value, list | tuple):
        return (list if isinstance(value, list) else tuple)(map(copy_value, value))
    if isinstance(value, dict) and all(type(key) in (str, int) for key in value):
        return {key: copy_value(item) for key, item in value.items()}
    if type(value).__module__.partition(".")[0] in ARRAY_PACKAGES and hasattr(value, "shape"):
        with suppress(Exception):  # A tracer has no values.
            array = np.asarray(value.detach().numpy() if hasattr(value, "detach") else value)
            if array.dtype.kind in NUMBER_KINDS and array.size <= MAX_ELEMENTS:
                return array.copy()
    shape = f" of shape {tuple(value.shape)}" if hasattr(value, "__array__") else ""
    raise UnsupportedValueError(f"a {type(value).__name__}{shape}")


class CallRecorder:
    def __init__(
        self, cells: list[ProgramCell], names: Collection[str], tasks: Collection[str]
    ) -> None:
        """`names` are all of the solution's functions and methods, including `tasks`."""
        self.calls: list[Call] = []  # Those that returned, in that order.
        self.omissions: list[str] = []
        self.raised_counts: Counter[str] = Counter()
        self._names = names
        self._tasks = tasks
        self._locations = [location for cell in cells for location in cell.locations]
        self._hidden_flags = [flag for cell in cells for flag in cell.hidden_flags]
        self._statements = self._parse_cells(cells)
        self._instances: dict[int, Instance] = {}
        self._call_counts: Counter[tuple[str, bool]] = Counter()
        self._depth = 0  # The number of tasks that are running.
        self._is_paused = False

    def run_examples(self) -> None:
        """Run only the statements that use a task, and those that they need."""
        namespace: dict[str, Any] = {"__name__": "__main__"}
        for statement in self._select_statements():
            code = compile(ast.Module([statement], []), PROGRAM_FILE_NAME, "exec")
            run_statement = partial(exec, code, namespace)
            try:
                if isinstance(statement, ast.Import | ast.ImportFrom):
                    run_statement()
                else:
                    run_with_timeout(STATEMENT_CPU_SECONDS, run_statement)
                self._wrap_definitions(statement, namespace)
            except (Exception, SystemExit) as error:
                cause = f"{type(error).__name__}: {error}".partition("\n")[0].removesuffix(": ")
                location = self._locations[statement.lineno - 1]
                self.omissions.append(f"{location}: this statement raised {cause[:150]}")

    def _parse_cells(self, cells: list[ProgramCell]) -> list[ast.stmt]:
        statements, offset = [], 0
        for cell in cells:
            try:
                text = "\n" * offset + "\n".join(cell.lines)
                compile(text, PROGRAM_FILE_NAME, "exec")
                statements += ast.parse(text).body
            except SyntaxError as error:
                self.omissions.append(f"{cell.locations[0]}: this cell cannot run ({error.msg})")
            offset += len(cell.lines)
        # The examples under `if __name__ == "__main__":` run one by one, like any other.
        return [
            inner
            for node in statements
            for inner in (
                node.body
                if isinstance(node, ast.If) and "__name__" in ast.unparse(node.test)
                else [node]
            )
        ]

    def _select_statements(self) -> list[ast.stmt]:
        definitions = ast.FunctionDef | ast.ClassDef
        used = {
            n.id for node in self._statements for n in ast.walk(node) if isinstance(n, ast.Name)
        }
        statements = list(self._statements)
        for node in self._statements:  # A test function that only a test runner would call.
            if isinstance(node, ast.FunctionDef) and node.name.startswith("test"):
                names = [arg.arg for arg in node.args.args]
                if node.name not in used:
                    call = ast.parse(f"{node.name}({', '.join(names)})").body[0]
                    statements.insert(statements.index(node) + 1, call)
                    ast.increment_lineno(call, node.lineno - 1)
        units = list_units(statements)
        examples = [
            unit
            for unit in units
            if not isinstance(unit.node, definitions)
            and not find_reachable_names(units, unit.reads).isdisjoint(self._tasks)
        ]
        needed = find_reachable_names(units, {"*"}.union(*(unit.reads for unit in examples)))
        selected = {unit.node for unit in units if unit.binds & needed}
        selected.update(unit.node for unit in examples)
        return [node for node in statements if node in selected] if examples else []

    def _wrap_definitions(self, statement: ast.stmt, namespace: dict[str, Any]) -> None:
        for name, definition in iterate_definitions([statement]):
            if name not in self._names:
                continue
            if name == definition.name:
                namespace[name] = self._wrap_function(name, namespace[name], is_method=False)
                continue
            owner = namespace[name.partition(".")[0]]
            member = vars(owner).get(definition.name)
            if isinstance(member, staticmethod):
                function = self._wrap_function(name, member.__func__, is_method=False)
                setattr(owner, definition.name, staticmethod(function))
            elif inspect.isfunction(member):
                setattr(owner, definition.name, self._wrap_function(name, member, is_method=True))

    def _wrap_function(
        self, name: str, function: Callable[..., Any], is_method: bool
    ) -> Callable[..., Any]:
        @wraps(function)
        def record_call(*args: Any, **kwargs: Any) -> Any:
            if self._is_paused:
                return function(*args, **kwargs)
            call = Call(name, is_nested=self._depth > 0)
            self._call_counts[name, call.is_nested] += 1
            is_recorded = self._call_counts[name, call.is_nested] <= MAX_CALLS
            if is_recorded:
                bound = inspect.signature(function).bind(*args, **kwargs)
                self._bind_arguments(call, bound, is_method)
            else:
                call.error = "too many calls"
            instance = self._enter_instance(call, args[0]) if is_method else Instance(None)
            self._depth += name in self._tasks
            instance.depth += 1
            try:
                result = function(*args, **kwargs)
            except Exception:
                self.raised_counts[name] += not call.is_nested
                raise
            finally:
                self._depth -= name in self._tasks
                instance.depth -= 1
            if is_method and not instance.depth:
                instance.calls.append(call)
                if name.endswith(".__init__"):
                    instance.weight_names = self._find_weights(args[0], args[1:], kwargs)
            if is_recorded:
                call.result = result
                if result is None and not call.error:
                    call.modified_arguments = _list_modified_arguments(call, bound)
                self.calls.append(call)
            return result

        return record_call

    def _bind_arguments(self, call: Call, bound: inspect.BoundArguments, is_method: bool) -> None:
        call.is_hidden = any(
            frame.f_code.co_filename == PROGRAM_FILE_NAME and self._hidden_flags[line_number - 1]
            for frame, line_number in traceback.walk_stack(sys._getframe())
        )
        parameters = list(bound.signature.parameters.values())[is_method:]
        call.keyword_only = {p.name for p in parameters if p.kind == p.KEYWORD_ONLY}
        positional = [p for p in parameters if p.kind <= p.POSITIONAL_OR_KEYWORD]
        while positional and positional[-1].name not in bound.arguments:
            positional.pop()
        for parameter in parameters:
            if parameter in positional or parameter.name in bound.arguments:
                value = bound.arguments.get(parameter.name, parameter.default)
                try:
                    if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
                        raise UnsupportedValueError("variadic")
                    call.arguments[parameter.name] = self._copy_argument(parameter.name, value)
                except UnsupportedValueError as error:
                    call.error = f"its argument {parameter.name} is {error}"

    def _copy_argument(self, name: str, value: Any) -> Any:
        for call in reversed(self.calls) if CACHE_NAME.search(name) and value is not None else ():
            items = call.result if isinstance(call.result, tuple | list) else ()
            for index, item in [(None, call.result), *enumerate(items)]:
                if item is value:
                    return Reference(call, index)
        if CACHE_NAME.search(name) and value is not None:
            raise UnsupportedValueError("a cache that no recorded call returned")
        return copy_value(value)

    def _enter_instance(self, call: Call, value: Any) -> Instance:
        instance = call.instance = self._instances.setdefault(id(value), Instance(value))
        if not call.name.endswith(".__init__"):
            if not instance.calls:
                construction = Call(f"{type(value).__name__}.__init__", instance=instance)
                construction.error = "`__init__` calls it" if instance.depth else ""
                call.earlier_calls = (construction,)
                instance.calls += [] if instance.depth else [construction]
            else:
                call.earlier_calls = tuple(instance.calls)
            if instance.weights is None and instance.calls:
                weights = _copy_weights(value)
                instance.weights = {n: weights[n] for n in instance.weight_names if n in weights}
            call.is_evaluating = getattr(value, "training", True) is False
        return instance

    def _find_weights(self, value: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> list[str]:
        """A module's parameters, or the arrays that a second construction initializes differently."""
        weights = _copy_weights(value)
        if hasattr(value, "named_parameters") or not weights:
            return list(weights)
        self._is_paused = True
        try:
            others = _copy_weights(type(value)(*args, **kwargs))
        finally:
            self._is_paused = False
        return [name for name in weights if not np.array_equal(weights[name], others.get(name, ()))]


def _list_modified_arguments(call: Call, bound: inspect.BoundArguments) -> list[str]:
    names = []
    for name, before in call.arguments.items():
        with suppress(UnsupportedValueError, KeyError, TypeError, OverflowError):
            if encode_message(copy_value(bound.arguments[name])) != encode_message(before):
                names.append(name)
    return names


def _copy_weights(value: Any) -> dict[str, np.ndarray]:
    is_module = hasattr(value, "named_parameters")
    items = value.named_parameters() if is_module else getattr(value, "__dict__", {}).items()
    weights = {}
    for name, item in items:
        with suppress(UnsupportedValueError):
            if isinstance(array := copy_value(item), np.ndarray):
                weights[name] = array
    return weights
