"""Calls the functions of an exercise's `accept.py`, for tasks with many right results."""

from __future__ import annotations

import runpy
from collections.abc import Callable
from typing import Any

import numpy as np

from grader.cases import Case
from grader.core.answer_key import SolvedCase
from grader.core.errors import UsageError, describe_error
from grader.core.output import CaseOutput
from grader.course.exercise import Exercise
from grader.text import Text

ACCEPT_FILE = "accept.py"


class AcceptanceRules:
    def __init__(self, exercise: Exercise) -> None:
        self._path = exercise.directory / ACCEPT_FILE
        try:
            self._namespace = runpy.run_path(str(self._path)) if self._path.exists() else {}
        except (Exception, SystemExit) as error:
            raise UsageError(describe_error(error, self._path)) from error

    def find_rule(self, case: Case) -> Callable[..., Any] | None:
        """The function named after the case's scenario, or else after its task."""
        owner, _, method = case.task.partition(".")
        rule = self._namespace.get(owner)
        return self._namespace.get(case.scenario) or (
            vars(rule).get(method) if rule and method else rule
        )

    def find_objection(self, sample: SolvedCase, actual: CaseOutput) -> Text | None:
        """Why the case's rule rejects `actual`, which has the expected structure, or None."""
        rule = self.find_rule(sample.case)
        assert rule is not None
        leaves = dict(actual.leaves)
        for path, expected in sample.expected.arrays.items():
            # A rule does arithmetic, which booleans refuse and narrow types would overflow in.
            if not np.can_cast(expected.dtype, leaves[path].dtype):
                leaves[path] = leaves[path].astype(np.result_type(expected, leaves[path]))
        try:
            with np.errstate(all="ignore"):
                objection = rule(sample.case.args, sample.expected.leaves, leaves)
        except (Exception, SystemExit) as error:
            raise UsageError(describe_error(error, self._path)) from error
        if not (objection is None or isinstance(objection, Text)):
            raise UsageError(
                f"{self._path}: expected {rule.__name__} to return a Text or None, "
                f"got {type(objection).__name__}"
            )
        return objection
