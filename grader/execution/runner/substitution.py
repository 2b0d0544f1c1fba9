"""Replaces a submission's failed tasks with the reference's, for a rerun of their caller."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import Any

import numpy as np

from grader.core.messages import Substitution
from grader.execution.backends import load_backend

FILE_NAME = "<solutions>"


class ReferenceDefinitions:
    def __init__(self, substitution: Substitution) -> None:
        self._substitution = substitution
        self._namespace: dict[str, Any] = {"__name__": "solutions"}
        exec(compile(substitution.source, FILE_NAME, "exec", dont_inherit=True), self._namespace)
        self._originals: dict[str, Any] = {}  # The submission's own functions.
        self._functions = {
            name: self._create_lenient_function(name)
            for name in substitution.replaced
            if "." not in name
        }
        methods = [name for name in substitution.replaced + substitution.withheld if "." in name]
        class_names = {name.partition(".")[0] for name in methods} & self._namespace.keys()
        self._classes = {name: self._namespace[name] for name in class_names}

    def apply_to(self, namespace: dict[str, Any]) -> None:
        """Call this after every top-level statement, so that aliases get the reference too."""
        for name, function in self._functions.items():
            if (current := namespace.get(name)) is not function and callable(current):
                self._originals.setdefault(name, current)
            namespace[name] = function
        for name, reference_class in self._classes.items():
            current = namespace.setdefault(name, reference_class)
            if isinstance(current, type) and current is not self._namespace[name]:
                self._patch_class(current, name)
        for name in self._substitution.withheld:
            if name in namespace:
                self._namespace[name] = namespace[name]

    def _patch_class(self, student_class: type, class_name: str) -> None:
        """Move the replaced methods, and the members that only the solution has, into the class."""
        self._namespace[class_name] = student_class
        for name, member in vars(self._classes[class_name]).items():
            is_replaced = f"{class_name}.{name}" in self._substitution.replaced
            if is_replaced or not (hasattr(student_class, name) or name.startswith("__")):
                _rebind_super(member, student_class)
                setattr(student_class, name, member)

    def _create_lenient_function(self, name: str) -> Callable[..., Any]:
        """The reference `name`, which also accepts what the submission's own may accept.

        If it raises, it is retried with the arguments bound by the submission's signature and
        converted to the types of its own cases.
        """
        reference = self._namespace[name]

        @wraps(reference)
        def call_reference(*arguments: Any, **keywords: Any) -> Any:
            with suppress(Exception):
                return reference(*arguments, **keywords)
            call = _bind_arguments(reference, self._originals.get(name), arguments, keywords)
            examples = self._substitution.example_arguments.get(name, ())
            for parameter, example in zip(call.signature.parameters, examples, strict=False):
                if parameter in call.arguments:
                    call.arguments[parameter] = self._coerce_value(
                        call.arguments[parameter], example
                    )
            return reference(*call.args, **call.kwargs)

        return call_reference

    def _coerce_value(self, value: Any, example: Any) -> Any:
        if isinstance(example, np.ndarray):
            return load_backend(self._substitution.backend).cast_tensor(value, example.dtype)
        if isinstance(example, list | tuple) and example:
            last = len(example) - 1
            items = [
                self._coerce_value(item, example[min(index, last)])
                for index, item in enumerate(value)
            ]
            return items if isinstance(example[0], np.ndarray) else tuple(items)
        return type(example)(value) if isinstance(example, int | float) else value


def _bind_arguments(
    reference: Callable[..., Any],
    original: Callable[..., Any] | None,
    arguments: tuple[Any, ...],
    keywords: dict[str, Any],
) -> inspect.BoundArguments:
    """Bind a call to `reference`. The `original` may have renamed or appended parameters."""
    signature = inspect.signature(reference)
    try:
        return signature.bind(*arguments, **keywords)
    except TypeError:
        if original is None:
            raise
    call = inspect.signature(original).bind(*arguments, **keywords)
    call.apply_defaults()
    return signature.bind(*call.args[: len(signature.parameters)])


def _rebind_super(member: Any, owner: type) -> None:
    """Make `super()` in `member` refer to `owner`, through the implicit `__class__` cell."""
    function = inspect.unwrap(getattr(member, "fget", member))
    if inspect.isfunction(function) and "__class__" in function.__code__.co_freevars:
        assert function.__closure__
        function.__closure__[function.__code__.co_freevars.index("__class__")].cell_contents = owner
