"""Makes a handout's pytest tests: one for each task, with the hints of `grader check`."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from pathlib import Path

import pytest

from grader.classroom.reports.feedback import format_headline, format_quoted_feedback
from grader.core.errors import UsageError
from grader.core.results import Result
from grader.course.exercise import load_exercise
from grader.grading.grader import Options
from grader.services.check_file import configure_trusted_code, get_default_language, open_checker
from grader.text import Text

MANUAL_TASK = Text("Staff mark this task.", "此任务由老师人工评分。")


def tests_of(file: Path, exercise_name: str) -> Callable[[str], None]:
    """A parametrised test of the answer in `file`, against the handout in its directory."""
    try:
        exercise = load_exercise(file.parent, exercise_name)
    except UsageError as error:
        pytest.exit(f"grader: {error}", returncode=2)
    language = get_default_language(exercise)

    @cache
    def check_file() -> Result:
        try:
            with open_checker(exercise, configure_trusted_code(Options())) as checker:
                return checker.check(file)
        except (UsageError, OSError) as error:
            pytest.exit(f"grader: {error}", returncode=2)

    @pytest.mark.parametrize("name", [task.name for task in exercise.tasks])
    def test_task(name: str) -> None:
        result = check_file()
        task = next(task for task in result.verdict.tasks if task.name == name)
        if task.status == "pending":
            pytest.skip(MANUAL_TASK.localize(language))
        if task.status != "passed":
            lines = [
                format_headline(result, task, language),
                *format_quoted_feedback(result, task, language),
            ]
            pytest.fail("\n".join(lines), pytrace=False)

    return test_task
