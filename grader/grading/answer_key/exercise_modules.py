"""Loads an exercise's own code. Only a trusted process imports this module."""

from __future__ import annotations

import ast
import pkgutil
import runpy
import sys
from collections.abc import Sequence
from functools import cached_property
from types import ModuleType
from typing import Any

import numpy as np

from grader.cases import Case
from grader.core import serialization
from grader.core.errors import UsageError
from grader.core.exercise import Task
from grader.core.messages import Outcome, RunRequest
from grader.core.output import CaseOutput
from grader.course.exercise import Exercise
from grader.course.source.definitions import get_definition_source, replace_definition
from grader.course.source.references import iterate_imports
from grader.course.source.solution import apply_edit, infer_imports
from grader.execution.backends import load_backend, seed_generators
from grader.execution.runner.calls import bind_case, load_scenarios
from grader.execution.runner.child import evaluate_cases
from grader.mistakes import Mistake

_case_decoder = serialization.create_decoder(list[Case])


class ExerciseModules:
    """The solution, scenarios, cases and known mistakes of one exercise."""

    def __init__(self, exercise: Exercise) -> None:
        self.exercise = exercise
        self._backend = load_backend(exercise.backend.name)
        self.scenarios = sys.modules["scenarios"] = load_scenarios(exercise.scenarios)
        sys.path.insert(0, str(exercise.course))
        self.solution = sys.modules["solution"] = ModuleType("solution")
        self.namespace = vars(self.solution)
        self.solution.__file__ = str(exercise.course / exercise.settings.solution)
        seed_generators()
        exec(compile(exercise.solution, exercise.settings.solution, "exec"), self.namespace)
        for task in exercise.automatic_tasks:
            owner, _, method = task.name.partition(".")
            if owner not in self.namespace or (
                method and not hasattr(self.namespace[owner], method)
            ):
                raise UsageError(
                    f"{exercise.settings.solution} does not define the task {task.name}"
                )
        self._cases_path = exercise.directory / "cases.py"
        self._generate = runpy.run_path(str(self._cases_path))["cases"]

    def generate_cases(self, seed: int, hidden: bool) -> list[Case]:
        """The public or the hidden cases, as a child would receive them."""
        cases = [
            case
            for case in self._generate(np.random.default_rng([seed, hidden]))
            if hidden or not case.hidden
        ]
        names = [task.name for task in self.exercise.automatic_tasks]
        for case in cases:
            if case.task not in names:
                raise UsageError(f"{self._cases_path} has a case for the unknown task {case.task}")
            if case.scenario and not hasattr(self.scenarios, case.scenario):
                raise UsageError(
                    f"{self._cases_path}: scenarios.py does not define {case.scenario}"
                )
        ordinary = {case.task for case in cases if not (case.extreme or case.probe)}
        if missing := [name for name in names if name not in ordinary]:
            raise UsageError(f"{self._cases_path} has no ordinary case for {missing[0]}")
        return _case_decoder.decode(serialization.encode_message(cases))  # type: ignore[no-any-return]

    @cached_property
    def mistakes(self) -> list[Mistake]:
        path = self.exercise.directory / "mistakes.py"
        return list(runpy.run_path(str(path))["MISTAKES"]) if path.exists() else []

    def build_mistake_sources(self, mistake: Mistake) -> list[str]:
        """The source of the wrong definition, for each of the mistake's edits."""
        original = get_definition_source(self.exercise.solution, mistake.task)
        sources = [apply_edit(original, edit) for edit in mistake.edits]
        if None in sources:
            raise UsageError(
                f"{self.exercise.directory / 'mistakes.py'}: the text that {mistake.name} replaces "
                f"must stand exactly once in the solution's {mistake.task}"
            )
        return [source for source in sources if source]

    def load_variant(self, task: str, definition: str) -> ModuleType:
        """The solution with `definition`, indented as in the solution, defining `task`."""
        module = ModuleType("solution")
        vars(module).update(self.namespace)
        code: Any = definition
        if "." in task:  # A method needs its whole class to be defined again.
            tree = ast.parse(replace_definition(self.exercise.solution, task, definition))
            tree.body = [node for node in tree.body if isinstance(node, ast.ClassDef)]
            code = compile(tree, self.exercise.settings.solution, "exec")
        exec(infer_imports(definition, self.exercise.backend), vars(module))
        exec(code, vars(module))
        return module

    def load_answer(self, source: str) -> ModuleType:
        """A whole file by the author, such as one of `right_answers/`."""
        module = ModuleType("answer")
        exec(source, vars(module))
        return module

    def run_case(self, module: ModuleType, case: Case) -> CaseOutput:
        """Evaluate `case` on the code of `module`, and raise whatever that raises."""
        seed_generators()
        return self._backend.evaluate_case(bind_case(module, self.scenarios, case), case)

    def run_cases(self, module: ModuleType, cases: Sequence[Case]) -> list[Outcome]:
        """Evaluate `cases` as a child does, with an exception as an outcome."""
        request = RunRequest(cases[0].task, self.exercise.backend.name, [*cases])
        return evaluate_cases(module, self.scenarios, request)

    def run_variant(self, definition: str, cases: Sequence[Case]) -> list[CaseOutput] | None:
        """The outputs of a changed `definition` of the cases' task, or None if it raises."""
        try:
            module = self.load_variant(cases[0].task, definition)
            return [self.run_case(module, case) for case in cases]
        except Exception:
            return None

    def resolve_forbidden_names(self, task: Task) -> tuple[str, ...]:
        """`task.forbidden`, with the solution's import aliases written in full."""
        if not task.forbidden:
            return ()
        imports = "\n".join(
            [*self.exercise.backend.preamble_imports.values(), self.exercise.solution]
        )
        aliases = dict(iterate_imports(ast.parse(imports).body))
        full_names = []
        for name in task.forbidden:
            first, dot, rest = name.partition(".")
            full_name = aliases.get(first, first) + dot + rest
            full_names.append(full_name if "." in full_name else f"builtins.{name}")
            try:
                pkgutil.resolve_name(full_names[-1])
            except (ImportError, AttributeError, ValueError) as error:
                raise UsageError(
                    f"{self.exercise.directory / 'exercise.toml'}: `forbidden` of {task.name} "
                    f"lists {name}, which does not exist ({error})"
                ) from None
        return tuple(full_names)
