"""Generated classes in which no two files have the same syntax tree in any task."""

import ast
import random
from collections.abc import Callable
from pathlib import Path

from grader.course.exercise import Exercise
from grader.course.source.definitions import get_definition_source, get_span, iterate_definitions
from grader.course.source.solution import apply_edit, replace_function
from grader.course.source.statements import split_statements
from tests.support.answers import DEVELOPMENT, HELD_OUT, LABELLED, make_loss_file, read_mistakes

type SourceFactory = Callable[[random.Random], str]


def write_class(directory: Path, exercise: Exercise, size: int, factory: SourceFactory) -> Path:
    rng = random.Random(size)
    directory.mkdir()
    for number in range(size):
        source = _make_tasks_distinct(factory(rng), exercise.task_names, number)
        (directory / f"s{number:05}.py").write_text(source, encoding="utf-8")
    return directory


def _make_tasks_distinct(source: str, tasks: list[str], number: int) -> str:
    """Add an assignment of the student's own before the last statement of each task."""
    statements = [each for each in split_statements(source, tasks) if isinstance(each, ast.stmt)]
    lines = source.split("\n")
    for name, definition in reversed(list(iterate_definitions(statements))):
        if name in tasks:
            index = get_span(definition.body[-1]).first - 1
            indent = lines[index][: definition.body[0].col_offset]
            lines.insert(index, f"{indent}note_{number} = 'student {number}'")
    return "\n".join(lines)


def make_labelled_source(rng: random.Random) -> str:
    """One of the 60 labelled answers, 37 of them wrong, beside plain right ones."""
    answer = rng.choice(LABELLED)
    return str(make_loss_file(**{answer["function"]: answer["body"]}))


def make_unusual_source(rng: random.Random) -> str:
    """One of the other 230, whose right ones use tf.function, loops and the like."""
    answer = rng.choice(DEVELOPMENT + HELD_OUT)
    return str(make_loss_file(**{answer["function"]: answer["body"]}))


def create_catalogue_factory(exercise: Exercise, wrong_share: float) -> SourceFactory:
    """Makes a right answer in one of its styles, or the solution with a known mistake."""
    styles = sorted(exercise.directory.glob("right_answers/*.py"))
    right = [exercise.solution, *(path.read_text(encoding="utf-8") for path in styles)]
    wrong = []
    for mistake in read_mistakes(exercise):
        original = get_definition_source(exercise.solution, mistake.task)
        if definition := apply_edit(original, mistake.edits[0]):
            wrong.append(
                replace_function(exercise.solution, mistake.task, definition, exercise.backend)
            )
    return lambda rng: rng.choice(wrong if rng.random() < wrong_share else right)
