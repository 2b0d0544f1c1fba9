"""`grader verify`: checks that an exercise tells right answers from wrong ones."""

from __future__ import annotations

from collections.abc import Iterator

import msgspec

from grader.core.backend_spec import get_backend_spec
from grader.core.verdict import TaskResult
from grader.course.exercise import Exercise
from grader.course.source.definitions import locate_answers
from grader.grading.grader import Grader
from grader.publishing.verify.lessons import check_sections, find_unfinished_lessons
from grader.publishing.verify.results import (
    CheckResult,
    VerificationOptions,
    format_count,
    read_answers,
)


def verify_exercise(
    grader: Grader, exercise: Exercise, options: VerificationOptions
) -> Iterator[CheckResult]:
    yield check_sections(exercise)
    yield from find_unfinished_lessons(exercise)
    yield from _check_in_sandbox(grader, exercise)
    request = msgspec.msgpack.encode((str(exercise.course), exercise.name, options))
    backend = get_backend_spec(exercise.settings).name
    reply = grader.sandbox.run_trusted(f"{__name__}.trusted:run_encoded_checks", request, backend)
    yield from msgspec.msgpack.decode(reply, type=list[CheckResult])


def _check_in_sandbox(grader: Grader, exercise: Exercise) -> Iterator[CheckResult]:
    """Grades whole files exactly as students' files are graded."""

    def grade_source(source: str) -> list[TaskResult]:
        return [task for task in grader.grade(exercise, source).tasks if task.name in automatic]

    automatic = {task.name for task in exercise.automatic_tasks}
    right_answers = read_answers(exercise, "right_answers")
    count = format_count(len(right_answers), "other right answer")
    yield CheckResult(
        f"the solution and {count} pass in the sandbox",
        [
            f"{name}: {task.name} is {task.status}. {task.hint.en}"
            for name, source in {"the solution": exercise.solution, **right_answers}.items()
            for task in grade_source(source)
            if task.status != "passed"
        ],
    )
    if wrong_answers := read_answers(exercise, "wrong_answers"):
        yield CheckResult(
            f"grading catches {format_count(len(wrong_answers), 'wrong answer')}",
            [
                f"{name}: every task that it answers passes"
                for name, source in wrong_answers.items()
                if all(task.status in ("passed", "blank") for task in grade_source(source))
            ],
        )
    errors = [
        f"{task.name} is {task.status}, expected blank"
        for task in grade_source(exercise.stub)
        if task.status != "blank"
    ]
    manual = [name for name in exercise.task_names if name not in automatic]
    located = locate_answers(exercise.stub, manual)
    errors += [f"stub.py does not define the manual task {n}" for n in manual if n not in located]
    yield CheckResult("the stub scores 0", errors)
