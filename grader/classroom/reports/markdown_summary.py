"""A result as Markdown, for a step summary or a release's notes."""

import re

from grader.classroom.reports.feedback import format_feedback, format_task_score
from grader.classroom.reports.formatting import (
    PUBLIC_ONLY,
    STATUS_MARKS,
    STATUS_NAMES,
    describe_pending_tasks,
    format_total_score,
    is_failed,
    round_score,
)
from grader.core.results import Result
from grader.text import Language, Text

TABLE_HEADER = Text("| Task | Result | Points |", "| 任务 | 结果 | 得分 |")


def render_result(result: Result, language: Language) -> str:
    tasks = result.verdict.tasks
    rows = [
        f"| `{task.name}` | {STATUS_MARKS[task.status]} {STATUS_NAMES[task.status].localize(language)} "
        f"| {format_task_score(result, task)} |"
        for task in tasks
    ]
    blocks = [
        f"## {result.exercise}: {format_total_score(result)}/{round_score(result.max_score)}",
        "\n".join([TABLE_HEADER.localize(language), "|---|---|--:|", *rows]),
    ]
    if note := describe_pending_tasks(result):
        blocks.append(note.localize(language))
    for task in tasks:
        if is_failed(task):
            blocks += [
                f"### `{task.name}`",
                _create_code_block(format_feedback(result, task, language)),
            ]
    if not result.verdict.hidden_cases:
        blocks.append(PUBLIC_ONLY.localize(language))
    return "\n\n".join(blocks) + "\n\n"


def _create_code_block(text: str) -> str:
    """A code block that nothing in `text` can close."""
    fence = "```" + max(re.findall("`+", text), key=len, default="")
    return f"{fence}text\n{text}\n{fence}"
