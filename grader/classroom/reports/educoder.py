"""Educoder compares text: a right answer gets one fixed line, and any other the hints."""

from grader.classroom.reports import terminal
from grader.classroom.reports.formatting import is_failed
from grader.core.results import Result
from grader.text import Language, Text

EXPECTED_OUTPUT = Text("All tasks passed.", "全部任务通过。")


def render_result(result: Result, language: Language) -> str:
    if not any(map(is_failed, result.verdict.tasks)):
        return EXPECTED_OUTPUT.localize(language)
    return terminal.render_result(result, language)  # Its last line is never student output.
