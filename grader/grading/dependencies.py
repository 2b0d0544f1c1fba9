"""Which tasks a task depends on: those that the exercise declares, and those that a file calls."""

from __future__ import annotations

import ast
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property

from grader.core.answer_key import AnswerKey
from grader.course.exercise import Exercise
from grader.course.source.references import Unit, find_reachable_names, list_units
from grader.course.source.statements import InvalidStatement, split_statements

type Graph = dict[str, set[str]]


class ExerciseDependencies:
    """The dependencies that hold for every file."""

    def __init__(self, exercise: Exercise, key: AnswerKey) -> None:
        names = [*key.tasks]
        self.scenario_calls = _find_scenario_calls(exercise.scenarios, key)
        self.declared: Graph = {
            task.name: {
                *task.depends,
                *self.scenario_calls[task.name],
                *_list_members(task.name, names),
            }.intersection(names)
            for task in exercise.tasks
            if not task.manual
        }


class FileDependencies:
    """The dependencies in one file, which is parsed only when they are first needed."""

    def __init__(self, source: str, exercise_dependencies: ExerciseDependencies) -> None:
        self._source = source
        self._declared = exercise_dependencies.declared
        self._scenario_calls = exercise_dependencies.scenario_calls

    def find_called_tasks(self, task: str) -> set[str]:
        """The other tasks that run when the cases of `task` do, as far as the source shows."""
        return _find_descendants(self._calls, task) - {task}

    def find_replaceable_tasks(self, task: str) -> set[str]:
        """The tasks that a rerun of `task` may take from the reference.

        An undeclared call counts only if the callee does not lead back to `task`. Otherwise two
        tasks that merely call each other would both pass.
        """
        graph = {name: self._declared[name] | calls for name, calls in self._calls.items()}
        declared = _find_descendants(self._declared, task)
        return {
            name
            for name in _find_descendants(graph, task) - {task}
            if name in declared or task not in _find_descendants(graph, name)
        }

    @cached_property
    def _calls(self) -> Graph:
        tasks = self._declared.keys()
        statements = split_statements(self._source, tasks)
        units = list_units([each for each in statements if not isinstance(each, InvalidStatement)])
        return {
            task: (_find_direct_calls(units, task, tasks) | self._scenario_calls[task]) & tasks
            for task in tasks
        }


def _find_direct_calls(units: list[Unit], task: str, tasks: Collection[str]) -> set[str]:
    return find_reachable_names(units, [task], boundary=set(tasks) - {task})


def _find_descendants(graph: Mapping[str, set[str]], root: str) -> set[str]:
    reached: set[str] = set()
    frontier = graph[root]
    while frontier:
        reached |= frontier
        frontier = set().union(*(graph[name] for name in frontier)) - reached
    return reached


def _list_members(name: str, tasks: Iterable[str]) -> list[str]:
    """The tasks that are methods of the class `name`, or of the class of the method `name`."""
    return [task for task in tasks if task.startswith(f"{name.partition('.')[0]}.")]


def _find_scenario_calls(source: str, key: AnswerKey) -> Graph:
    """For each task, the tasks that its scenarios name as an attribute, as `module.relu` does."""
    units = list_units(ast.parse(source).body)
    calls: Graph = {}
    for task, task_key in key.tasks.items():
        reached = find_reachable_names(units, {each.case.scenario for each in task_key.public})
        attributes = {
            node.attr
            for unit in units
            if unit.binds & reached
            for node in ast.walk(unit.node)
            if isinstance(node, ast.Attribute)
        }
        # The framework calls these methods of an instance that a scenario creates or calls.
        attributes |= {"__init__", "__call__", "build", "call", "forward"}
        calls[task] = {name for name in key.tasks if attributes.issuperset(name.split("."))}
    return calls
