"""A GitHub Actions log: the text format, then an annotation on each failing line."""

from grader.classroom.reports import terminal
from grader.classroom.reports.feedback import format_headline
from grader.classroom.reports.formatting import escape_control_characters, is_failed
from grader.core.results import Result
from grader.core.verdict import TaskResult
from grader.text import Language

MAX_ERRORS = 10  # GitHub shows at most 10 errors and 10 warnings for one step.
_MESSAGE_ESCAPES = str.maketrans({"%": "%25", "\n": "%0A"})
_PROPERTY_ESCAPES = _MESSAGE_ESCAPES | str.maketrans({":": "%3A", ",": "%2C"})


def render_result(result: Result, language: Language) -> str:
    failed_tasks = [task for task in result.verdict.tasks if is_failed(task)]
    annotations = [
        _format_annotation("error" if index < MAX_ERRORS else "warning", result, task, language)
        for index, task in enumerate(failed_tasks)
    ]
    return "\n".join([terminal.render_result(result, language), *annotations])


def _format_annotation(level: str, result: Result, task: TaskResult, language: Language) -> str:
    file_name = result.submission.file_name
    properties = {"file": file_name}
    if file_name.lower().endswith(".py"):  # A notebook's line numbers differ from its source's.
        first, last = (task.line, task.line) if task.line else task.span or (1, 1)
        properties |= {"line": str(first), "endLine": str(last)}
    properties["title"] = format_headline(result, task, language)
    parameters = ",".join(
        f"{name}={escape_control_characters(value).translate(_PROPERTY_ESCAPES)}"
        for name, value in properties.items()
    )
    message = escape_control_characters(task.hint.localize(language)).translate(_MESSAGE_ESCAPES)
    return f"::{level} {parameters}::{message}"
