"""One task's feedback as plain text, which every text format shares."""

from collections.abc import Iterator

from grader.classroom.reports.formatting import (
    STATUS_NAMES,
    format_score,
    get_display_score,
    get_display_status,
)
from grader.classroom.reports.plain_text import GUTTER, escape_ci_commands
from grader.core.results import Result
from grader.core.verdict import TaskResult
from grader.text import Language, Text

MAX_PRINTED_LINES = 20
MAX_LINE_LENGTH = 200


def format_headline(result: Result, task: TaskResult, language: Language) -> str:
    status_name = STATUS_NAMES[get_display_status(result, task)].localize(language)
    return f"{task.name}: {status_name} {format_task_score(result, task)}"


def format_task_score(result: Result, task: TaskResult) -> str:
    return f"{format_score(get_display_score(result, task))}/{format_score(task.max_score)}"


def format_feedback(result: Result, task: TaskResult, language: Language) -> str:
    """The hint, the source line and the printed output. The caller must escape or quote it."""
    if problem := result.submission.problem:
        return escape_ci_commands(problem.localize(language))
    lines = _iterate_feedback_lines(task, result.submission.source or "", language)
    return escape_ci_commands("\n".join(lines))


def format_quoted_feedback(result: Result, task: TaskResult, language: Language) -> list[str]:
    """The lines of `format_feedback`, each after `GUTTER`, so that they are safe in a log."""
    feedback = format_feedback(result, task, language)
    return [GUTTER + line for line in feedback.split("\n")] if feedback else []


def _iterate_feedback_lines(task: TaskResult, source: str, language: Language) -> Iterator[str]:
    if task.hint:
        yield task.hint.localize(language)
    if task.line and 1 <= task.line <= len(source_lines := source.split("\n")):
        label = Text(f"line {task.line}: ", f"第 {task.line} 行：").localize(language)
        yield label + _truncate_line(source_lines[task.line - 1].strip())
    if task.printed:
        yield Text("It printed:", "打印的内容：").localize(language)
        printed_lines = task.printed.splitlines()
        yield from (f"  {_truncate_line(line)}" for line in printed_lines[:MAX_PRINTED_LINES])
        if (count := len(printed_lines) - MAX_PRINTED_LINES) > 0:
            yield Text(f"… and {count} more", f"……另有 {count} 行").localize(language)


def _truncate_line(line: str) -> str:
    return line if len(line) <= MAX_LINE_LENGTH else line[:MAX_LINE_LENGTH] + "…"
