"""Finds a student's answers, and lets only right ones into the training."""

import shlex
from pathlib import Path
from typing import NamedTuple

from grader.classroom import intake
from grader.core.errors import UsageError
from grader.core.paths import BUNDLED
from grader.course.exercise import Exercise, load_exercise
from grader.execution.isolation import (
    IsolationMode,
)
from grader.grading.grader import Grader, Options

EXERCISES = ("box_iou", "anchors", "targets", "decode", "yolov3_loss", "darknet53")
# The full-size networks would take hours to train, so the demo builds a small one from the blocks.
TOO_LARGE = ("darknet_body", "yolo_body")


class Answer(NamedTuple):
    path: Path
    source: str


def list_used_tasks(exercise: Exercise) -> list[str]:
    return [task.name for task in exercise.tasks if task.name not in TOO_LARGE]


def load_checked_answers(directory: Path) -> dict[str, Answer]:
    """The answers in `directory`, by exercise. Raises UsageError unless each passes the grader."""
    if not directory.is_dir():
        raise UsageError(f"expected a directory of answers, but {directory} is not a directory")
    paths = {name: directory / f"{name}.py" for name in EXERCISES}
    exercises = [load_exercise(BUNDLED, name) for name, path in paths.items() if path.exists()]
    if not exercises:
        names = ", ".join(path.name for path in paths.values())
        raise UsageError(f"found no answers in {directory}. Name each after its exercise: {names}")
    answers = {
        exercise.name: _read_answer(paths[exercise.name], exercise) for exercise in exercises
    }

    faults = []
    # The answers are about to run in this very process, so a sandbox would protect nothing.
    with Grader(exercises, Options(device="cpu", isolation=IsolationMode.TRUSTED)) as grader:
        for exercise in exercises:
            path, source = answers[exercise.name]
            print(f"Checking {path}", flush=True)
            failed = [
                f"{task.name} ({task.status})"
                for task in grader.grade(exercise, source).tasks
                if task.status != "passed" and task.name in list_used_tasks(exercise)
            ]
            if failed:
                faults.append(
                    f"{path} does not pass yet: {', '.join(failed)}. For hints, run:\n"
                    f"  grader check {shlex.quote(str(path))} --exercise {exercise.name}"
                )
    if faults:
        advice = (
            "Fix these, or move a file out of the directory to train with the reference's version."
        )
        raise UsageError("\n".join([*faults, advice]))
    return answers


def format_credits(answers: dict[str, Answer]) -> str:
    """Whose code each part is."""
    lines = []
    for name in EXERCISES:
        whose = "the reference's"
        if name in answers:
            tasks = ", ".join(list_used_tasks(load_exercise(BUNDLED, name)))
            whose = f"yours, from {answers[name].path}: {tasks}"
        lines.append(f"  {name:12} {whose}")
    return "\n".join([f"{len(answers)} of the {len(EXERCISES)} parts are yours:", *lines])


def _read_answer(path: Path, exercise: Exercise) -> Answer:
    submission = intake.read_file(path.resolve(), list_used_tasks(exercise), exercise.name)
    if submission.source is None:
        raise UsageError(
            f"{path}: {submission.problem.en} Then run: "
            f"grader check {shlex.quote(str(path))} --exercise {exercise.name}"
        )
    return Answer(path, submission.source)
