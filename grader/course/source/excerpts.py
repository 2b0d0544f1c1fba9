"""Cuts from a file the part that one task runs, and the program that may be edited in it."""

from __future__ import annotations

import ast
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from grader.course.exercise import Exercise
from grader.course.source.definitions import find_definition, iterate_definitions
from grader.course.source.program import (
    LineMap,
    Program,
    create_program,
    list_attributes,
)
from grader.course.source.references import find_reachable_names, list_units

MAX_DOCSTRING_NUMBERS = 6
_NUMBER = re.compile(r"(?<![\w.])\d+\.\d+|(?<![\w.])\d{3,}")


@dataclass(frozen=True)
class Excerpt:
    statements: list[ast.stmt]  # All that the task and its declared dependencies need.
    definitions: dict[str, ast.FunctionDef]  # Those of `program`, with the file's line numbers.
    program: Program

    @cached_property
    def source(self) -> str:
        """Equal for files that differ only in layout, comments or code that the task never runs."""
        return ast.unparse(ast.Module(self.statements, []))

    @cached_property
    def line_map(self) -> LineMap:
        return LineMap(self.program, self.definitions.values())

    def find_wrapped_rows(self) -> frozenset[int]:
        """The rows of the student's own statements that take several lines of the file."""
        return frozenset(
            node.lineno - 1
            for node in self.program.parents
            if isinstance(node, ast.stmt)
            and self.program.is_editable(node)
            and self.line_map.is_wrapped(node.lineno - 1)
        )


class ExcerptCutter:
    """Safe to share between threads."""

    def __init__(self, exercise: Exercise) -> None:
        self._tasks = {task.name: task for task in exercise.tasks}
        self._scenario_words = set(re.findall(r"\w+", exercise.scenarios))
        stub = ast.parse(exercise.stub)
        self.stub_rows = frozenset(map(str.strip, ast.unparse(stub).split("\n")))
        self._numbers = {
            name: _list_docstring_numbers(definition)
            for name, definition in iterate_definitions(stub.body)
        }
        self._attributes = {  # A docstring may name inherited ones, such as `self.training`.
            name: re.findall(r"\bself\.\w+", ast.get_docstring(definition) or "")
            for name, definition in iterate_definitions(stub.body)
        }
        self._given_rows = {
            name: frozenset(map(str.strip, ast.unparse(definition).split("\n")))
            for name, definition in iterate_definitions(stub.body)
        }

    def cut_excerpt(
        self, statements: Sequence[ast.stmt], task: str, is_solution: bool = False
    ) -> Excerpt | None:
        """Modifies `statements`. The program of a solution includes the tasks that it calls."""
        if find_definition(statements, task) is None:
            return None
        definitions = dict(iterate_definitions(statements))
        units = list_units(statements)
        other_tasks = self._tasks.keys() - {task}
        called = find_reachable_names(units, [task], () if is_solution else other_tasks)
        if not is_solution:
            called -= other_tasks
        editable = {
            name: definition
            for name, definition in definitions.items()
            if name in called and not self._is_given(name, definition, is_solution)
        }
        if task not in editable:
            return None
        used_by_scenarios = (
            name for name in definitions if name.partition(".")[0] in self._scenario_words
        )
        roots = [task, *self._tasks[task].depends, *used_by_scenarios, "annotations", "*"]
        needed = find_reachable_names(units, roots)
        kept_nodes = {unit.node for unit in units if unit.binds & needed}
        kept = [statement for statement in statements if statement in kept_nodes]
        program = replace(
            create_program(editable),
            given_rows=self._given_rows.get(task, frozenset()),
            attributes=tuple(sorted({*list_attributes(kept), *self._attributes.get(task, ())})),
            functions={
                statement.name: len(statement.args.args)
                for statement in kept
                if isinstance(statement, ast.FunctionDef)
            },
            numbers=self._numbers.get(task, ()),
        )
        return Excerpt(kept, editable, program)

    def _is_given(self, name: str, definition: ast.FunctionDef, is_solution: bool) -> bool:
        """Whether `definition` is a helper that the stub provides."""
        if name in self._tasks or name not in self._given_rows:
            return False
        rows = ast.unparse(definition).split("\n")
        return is_solution or self._given_rows[name].issuperset(map(str.strip, rows))


def _list_docstring_numbers(definition: ast.FunctionDef) -> tuple[float, ...]:
    numbers = dict.fromkeys(map(float, _NUMBER.findall(ast.get_docstring(definition) or "")))
    return tuple(numbers)[:MAX_DOCSTRING_NUMBERS]
