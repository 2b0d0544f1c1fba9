"""Autolab's output: the text format, and then the scores as the last line."""

import json

from grader.classroom.reports import terminal
from grader.classroom.reports.formatting import list_automatic_tasks, round_score
from grader.core.results import Result
from grader.text import Language


def render_result(result: Result, language: Language) -> str:
    """A manual task is omitted, so that a regrade keeps the score that staff entered."""
    tasks = list_automatic_tasks(result)
    scores = {task.name: round_score(result.get_task_score(task)) for task in tasks}
    return f"{terminal.render_result(result, language)}\n{json.dumps({'scores': scores})}"
