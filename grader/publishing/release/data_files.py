"""Finds the files of a course that a release needs, and refuses those that it cannot hold."""

from __future__ import annotations

import ast
from pathlib import Path

from grader.core.answer_key import AnswerKey
from grader.core.errors import UsageError
from grader.course.exercise import Exercise
from grader.grading.acceptance import ACCEPT_FILE, AcceptanceRules
from grader.grading.answer_key.input_files import record_read_paths
from grader.publishing.release.wheel import iterate_imported_names

PUBLIC_SOURCE_NAMES = ("stub.py", "scenarios.py", ACCEPT_FILE)
PRIVATE_NAMES = ("exercise.toml", "right_answers", "sample_class")


def find_public_files(exercise: Exercise, answer_key: AnswerKey) -> set[Path]:
    """The public sources, and the data that `accept.py` reads when it runs on the public cases."""
    sources = {path for name in PUBLIC_SOURCE_NAMES if (path := exercise.directory / name).exists()}
    if (accept_path := exercise.directory / ACCEPT_FILE) not in sources:
        return sources
    _check_imports(exercise, accept_path)
    with record_read_paths(exercise) as read_paths:
        rules = AcceptanceRules(exercise)
        for sample in (sample for task in answer_key.tasks.values() for sample in task.public):
            if rules.find_rule(sample.case):
                rules.find_objection(sample, sample.expected)
    data_paths = {path for path in read_paths if path.is_file()} - {*map(Path.resolve, sources)}
    for path in sorted(data_paths):
        if not path.is_relative_to(exercise.course) or _is_private(exercise, path):
            raise UsageError(
                f"{accept_path} reads {path}, which a handout cannot include. Put the data that "
                f"it needs in a file of its own in {exercise.directory}."
            )
    return sources | data_paths


def _check_imports(exercise: Exercise, path: Path) -> None:
    names = iterate_imported_names(ast.parse(path.read_bytes()))
    for package in sorted({name.partition(".")[0] for name in names} - {"grader"}):
        if any(exercise.course.glob(f"{package}.py")) or any(exercise.course.glob(f"{package}/")):
            raise UsageError(
                f"{path} imports {package}, a part of the course that a handout cannot include. "
                f"Define what it needs in {path.name} itself."
            )


def _is_private(exercise: Exercise, path: Path) -> bool:
    parts = path.relative_to(exercise.course).parts
    is_code = path.suffix in (".py", ".pyc", ".ipynb")
    return is_code or parts[0] == "reference" or any(part in PRIVATE_NAMES for part in parts)


def find_private_files(exercise: Exercise, answer_key: AnswerKey) -> set[Path]:
    """Every file that building `answer_key` and grading with it read."""
    paths = set(exercise.source_files) | {exercise.directory / "exercise.toml"}
    for name in answer_key.input_files:
        path = exercise.course / name
        paths.update(path.iterdir() if path.is_dir() else [path])
    for path in sorted(paths):
        if path.is_file() and (".." in path.parts or not path.is_relative_to(exercise.course)):
            raise UsageError(f"move {path} into {exercise.course}, so that it can be bundled.")
    return paths
