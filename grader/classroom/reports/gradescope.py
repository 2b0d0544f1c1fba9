"""Gradescope's results.json. Results of hidden cases are visible after publication only."""

import json
from typing import Any

from grader.classroom.reports.feedback import format_feedback
from grader.classroom.reports.formatting import (
    PUBLIC_ONLY,
    STATUS_NAMES,
    list_automatic_tasks,
    round_score,
)
from grader.classroom.reports.public_results import get_public_result
from grader.core.results import Result
from grader.core.verdict import TaskResult
from grader.text import Language, Text

PUBLIC_CASES = Text("public cases", "公开用例")
POINTS_AFTER_PUBLICATION = Text(
    "These are the public cases. Points, which also count hidden cases of the same kinds, "
    "appear when grades are published.",
    "以下是公开用例的结果。得分还取决于同类的隐藏用例，将在成绩发布后显示。",
)


def render_result(result: Result, language: Language) -> str:
    tasks, has_hidden = list_automatic_tasks(result), result.verdict.hidden_cases
    public = [
        _build_test(result, get_public_result(task), language)
        | {"name": f"{task.name} ({PUBLIC_CASES.localize(language)})"}
        for task in tasks
        if has_hidden
    ]
    scored = [
        _build_test(result, task, language)
        | {
            "score": round_score(result.get_task_score(task)),
            "max_score": round_score(task.max_score),
            "visibility": "after_published" if has_hidden else "visible",
        }
        for task in tasks
    ]
    document = {
        "score": round_score(result.score),
        "output": (POINTS_AFTER_PUBLICATION if has_hidden else PUBLIC_ONLY).localize(language),
        "output_format": "text",
        "test_output_format": "text",
        "test_name_format": "text",
        "visibility": "visible",
        "stdout_visibility": "hidden",
        "tests": public + scored,
    }
    return json.dumps(document, indent=2)


def _build_test(result: Result, task: TaskResult, language: Language) -> dict[str, Any]:
    output = (
        f"{STATUS_NAMES[task.status].localize(language)}\n{format_feedback(result, task, language)}"
    )
    return {
        "name": task.name,
        "status": "passed" if task.status == "passed" else "failed",
        "output": output.rstrip(),
        "output_format": "text",
        "visibility": "visible",
    }
