"""Derives the tasks of a marked solution: their order, dependencies and points."""

from __future__ import annotations

import ast
import re
from collections import defaultdict
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter

from grader.core.errors import UsageError
from grader.course.source.blanks import MarkedSolution
from grader.course.source.definitions import iterate_definitions
from grader.course.source.marked_lines import join_lines
from grader.course.source.markers import format_marker
from grader.course.source.references import find_reachable_names, list_units
from grader.publishing.scaffold.assignment import Assignment, Question

DEFAULT_TOTAL_POINTS = 100


@dataclass
class NewTask:
    name: str
    cell: int
    definition: ast.FunctionDef | None  # None for a written answer.
    depends: list[str] = field(default_factory=list)
    points: float = 0
    is_manual: bool = False
    section: str = ""


def derive_tasks(solution: MarkedSolution, assignment: Assignment) -> list[NewTask]:
    """In the source's order, except that a task follows those that it calls."""
    tasks = _find_tasks(solution)
    if not tasks:
        raise UsageError(
            f"{assignment.file_name}: expected markers in a function or a method, but found none. "
            f"Put the part that students write between the lines {format_marker('Begin')} and "
            f"{format_marker('End')}."
        )
    _assign_dependencies(solution, tasks)
    if assignment.questions:
        _assign_source_points(assignment, tasks)
    else:
        share, remainder = divmod(DEFAULT_TOTAL_POINTS, len(tasks))
        for index, task in enumerate(reversed(_sort_tasks(solution, tasks))):
            task.points = max(1, share + (index < remainder))
    for name in [name for name, task in tasks.items() if not task.points]:
        assignment.omissions.append(f"{name} as a task: the source gives it no points")
        del tasks[name]
    if not tasks:
        raise UsageError(f"{assignment.file_name} gives no points to any of its answers.")
    automatic = {name for name, task in tasks.items() if not task.is_manual}
    for task in tasks.values():
        task.depends = [name for name in task.depends if name in automatic]
    return _sort_tasks(solution, tasks)


def _find_tasks(solution: MarkedSolution) -> dict[str, NewTask]:
    owners = {blank.owner: blank.start for blank in reversed(solution.blanks) if blank.owner}
    definitions: dict[str, ast.FunctionDef] = {}
    for name, definition in iterate_definitions(solution.tree.body):
        if name in owners and definitions.setdefault(name, definition) is not definition:
            raise solution.create_error(definition.lineno, f"{name} is defined twice. Remove one.")
    return {
        name: NewTask(
            name,
            solution.lines[owners[name] - 1].cell,
            definitions.get(name),
            is_manual=name not in definitions,
        )
        for name in sorted(owners, key=owners.__getitem__)
    }


def _assign_dependencies(solution: MarkedSolution, tasks: dict[str, NewTask]) -> None:
    units = list_units(solution.tree.body)
    for name, task in tasks.items():
        reachable = find_reachable_names(units, [name])
        task.depends = [other for other in tasks if other in reachable and other != name]
    # A method that `__init__` calls needs an instance in turn. `__init__` is graded first.
    for name, task in tasks.items():
        if name.endswith(".__init__"):
            task.depends = [other for other in task.depends if name not in tasks[other].depends]


def _sort_tasks(solution: MarkedSolution, tasks: dict[str, NewTask]) -> list[NewTask]:
    sorter = TopologicalSorter({name: task.depends for name, task in tasks.items()})
    try:
        sorter.prepare()
    except CycleError as error:
        cycle = [task for name, task in tasks.items() if name in error.args[1]]
        raise solution.create_error(
            cycle[0].definition.lineno if cycle[0].definition else 1,
            f"the tasks {', '.join(task.name for task in cycle)} call each other in a cycle, so "
            "none can be graded first. Remove the markers from one of them.",
        ) from None
    ordered: list[NewTask] = []
    ready: set[str] = set()
    while sorter.is_active():
        ready.update(sorter.get_ready())
        name = next(name for name in tasks if name in ready)
        ready.remove(name)
        sorter.done(name)
        ordered.append(tasks[name])
    return ordered


def _assign_source_points(assignment: Assignment, tasks: dict[str, NewTask]) -> None:
    """Each question's points are shared equally among its tasks, so the total is the source's."""
    shares = [(question, _match_tasks(question, tasks)) for question in assignment.questions]
    # A task that no test names is tested through its callers, or with the rest of its cell.
    matched = {name for _, names in shares for name in names}
    for name in [name for name in tasks if name not in matched]:
        for question, names in shares:
            is_called = any(name in tasks[other].depends for other in names)
            is_beside = any(tasks[name].cell == cell.number for cell in question.cells)
            if question.points and (is_called or is_beside) and not question.is_written:
                names.append(name)
                break
    points: dict[str, float] = defaultdict(float)
    automatic = {name for q, names in shares if q.points and not q.is_manual for name in names}
    for question, names in shares:
        if question.points and not names:
            assignment.omissions.append(
                f"{question.points:g} points of {question.name}: its tests name no task"
            )
        if question.is_manual and (tested := automatic.intersection(names)):
            assignment.omissions.append(
                f"the manual marking of {min(tested)}: tests cover it too, so they decide all of "
                "its points"
            )
        for index, name in enumerate(names):
            # Differences of rounded multiples add up to the question's points exactly.
            bounds = [round(question.points * n / len(names), 2) for n in (index, index + 1)]
            points[name] += (question.points if name == names[-1] else bounds[1]) - bounds[0]
            tasks[name].is_manual |= question.is_manual and name not in automatic
    for name, task in tasks.items():
        task.points = round(points[name], 10)


def _match_tasks(question: Question, tasks: dict[str, NewTask]) -> list[str]:
    if question.is_written:
        return [question.name] if question.name in tasks else []
    numbers = {cell.number for cell in question.cells}
    functions = [name for name, task in tasks.items() if task.definition]
    own = [name for name in functions if tasks[name].cell in numbers]
    words = set(re.findall(r"\w+", "".join(join_lines(test.all_lines) for test in question.tests)))
    tested = [name for name in functions if name.partition(".")[0] in words]
    own_tested = [name for name in own if name in tested]
    if question.is_manual or (own and not tested):
        return own
    return own_tested or tested
