"""Classroom 50's result.json. The runner identifies the submission in environment variables."""

import json
import math
import os
from datetime import UTC, datetime
from typing import Any

from grader.classroom.reports.feedback import format_feedback
from grader.classroom.reports.formatting import list_automatic_tasks
from grader.core.results import Result
from grader.core.verdict import TaskResult
from grader.text import Language


def render_result(result: Result, language: Language) -> str:
    tests = [_build_test(result, task, language) for task in list_automatic_tasks(result)]
    commit = _get_variable("COMMIT_URL", "local")
    document = {
        "schema": "classroom50/result/v1",
        "classroom": _get_variable("CLASSROOM", "local"),
        "assignment": _get_variable("ASSIGNMENT", result.exercise),
        "assignment_type": _get_variable("ASSIGNMENT_TYPE", "individual"),
        "owner": _get_variable("OWNER", _get_variable("USERNAME", result.student)),
        "submission": _get_variable("SUBMISSION_TAG", "submit/local"),
        "commit": commit,
        "release": _get_variable("RELEASE_URL", commit),
        "review": _get_variable("REVIEW_URL", commit),
        "datetime": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
        "score": sum(test["score"] for test in tests),
        "max-score": sum(test["max-score"] for test in tests),
        "tests": tests,
    }
    return json.dumps(document, indent=2)


def _get_variable(name: str, default: str) -> str:
    return os.environ.get(name) or default


def _build_test(result: Result, task: TaskResult, language: Language) -> dict[str, Any]:
    """Scores must be integers. Partial credit rounds down, so it never reaches `max-score`."""
    passed, max_score = task.status == "passed", math.ceil(task.max_score)
    return {
        "test-name": task.name,
        "passed": passed,
        "score": max_score if passed else math.floor(round(result.get_task_score(task), 6)),
        "max-score": max_score,
        "output": format_feedback(result, task, language),
    }
