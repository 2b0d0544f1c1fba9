"""Declares the functions of an exercise's `scenarios.py`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any


def scenario[F: Callable[..., Any]](task: str) -> Callable[[F], F]:
    """Declare that the decorated `function(module, *args)` tests `task`.

    `module` is the solution or a submission. The function's result is compared.
    """
    if not isinstance(task, str):
        raise TypeError('expected the name of a task, as in @scenario("Dropout.forward")')

    def assign_task(function: F) -> F:
        vars(function)["task"] = task
        return function

    return assign_task


def get_scenario_task(function: Callable[..., Any]) -> str | None:
    """The task that `function` tests, or None if `function` is not a scenario."""
    return getattr(function, "task", None)
