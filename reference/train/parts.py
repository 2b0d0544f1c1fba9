"""The functions that the demo is built from: the student's where given, else the reference's."""

import io
import linecache
from collections.abc import Callable
from contextlib import redirect_stdout
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from grader.core.errors import UsageError
from grader.core.messages import LoadRequest
from grader.core.paths import BUNDLED
from grader.course.exercise import load_exercise
from grader.course.source.statements import FILE_NAME
from grader.execution.runner.failures import describe_exception
from grader.execution.runner.loader import load_submission
from reference.train.answers import EXERCISES, Answer, list_used_tasks

type Function = Callable[..., Any]


def assemble_functions(answers: dict[str, Answer]) -> SimpleNamespace:
    """Each task's function, under its own name. Call them only as their stubs describe."""
    functions: dict[str, Function] = {}
    for name in EXERCISES:
        exercise = load_exercise(BUNDLED, name)
        tasks = list_used_tasks(exercise)
        if name in answers:
            functions |= _load_student_functions(answers[name], tasks)
        else:
            module = import_module(exercise.settings.solution.removesuffix(".py").replace("/", "."))
            functions |= {task: getattr(module, task) for task in tasks}
    return SimpleNamespace(**functions)


def _load_student_functions(answer: Answer, tasks: list[str]) -> dict[str, Function]:
    """Loaded as the grader loads them, so that a stray top-level line costs nothing here either."""
    with redirect_stdout(io.StringIO()):
        module, _ = load_submission(
            LoadRequest(answer.source, blanks={}), announce=lambda line: None
        )
    return {task: _wrap_student_function(getattr(module, task), answer.path) for task in tasks}


def _wrap_student_function(function: Function, path: Path) -> Function:
    """`function`, without its prints, and with its exceptions reduced to the student's line."""
    source = linecache.cache[FILE_NAME]

    def call(*args: Any) -> Any:
        linecache.cache[FILE_NAME] = source  # Every answer is loaded under this one file name.
        try:
            with redirect_stdout(io.StringIO()):
                return function(*args)
        except Exception as error:
            failure = describe_exception(error)
            raise UsageError(
                f"{path}:{failure.line}: {failure.type} during training: {failure.message}"
            ) from error

    return call
