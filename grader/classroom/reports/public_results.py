"""A result as the public cases alone decide it, for students who may not yet see more."""

from msgspec.structs import replace

from grader.core.results import Result
from grader.core.verdict import TaskResult
from grader.grading.hints.advice import HIDDEN
from grader.text import Text


def hide_hidden_cases(result: Result) -> Result:
    """`result` with each task's status, score and hint from the public cases only."""
    tasks = [get_public_result(task) for task in result.verdict.tasks]
    verdict = replace(result.verdict, tasks=tasks, hidden_cases=False)
    return replace(result, verdict=verdict, min_score=0)


def get_public_result(task: TaskResult) -> TaskResult:
    if task.public_status is None:
        return task
    is_passed = task.public_status == "passed"
    return replace(
        task,
        status=task.public_status,
        score=task.score if task.public_score is None else task.public_score,
        hint=task.public_hint,
        causes=[cause for cause in task.causes if cause != HIDDEN.cause],
        line=None if is_passed else task.line,
        public_status=None,
        public_score=None,
        public_hint=Text(),
    )
