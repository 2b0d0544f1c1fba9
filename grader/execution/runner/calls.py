"""Turns a case into the function to call: a task itself, or a scenario that uses it."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from types import ModuleType
from typing import Any

import grader.authoring  # noqa: F401  `scenarios.py` imports it, and a confined child cannot.
from grader.cases import Case
from grader.course.source.definitions import resolve_callable


def load_scenarios(source: str) -> ModuleType:
    module = ModuleType("scenarios")
    exec(compile(source, "<scenarios>", "exec", dont_inherit=True), vars(module))
    return module


def bind_case(module: ModuleType, scenarios: ModuleType, case: Case) -> Callable[..., Any]:
    """The function that takes the arguments of `case`, and runs the code of `module`."""
    if case.scenario:
        return partial(getattr(scenarios, case.scenario), module)
    return resolve_callable(vars(module), case.task)
