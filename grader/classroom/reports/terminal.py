"""The plain text that `grader check` prints."""

from grader.classroom.reports.feedback import format_quoted_feedback, format_task_score
from grader.classroom.reports.formatting import (
    PUBLIC_ONLY,
    STATUS_MARKS,
    STATUS_NAMES,
    describe_build_check,
    describe_lateness,
    describe_pending_tasks,
    format_total_score,
    round_score,
)
from grader.classroom.reports.plain_text import (
    GUTTER,
    align_columns,
    escape_ci_commands,
    to_single_line,
)
from grader.core.results import Result
from grader.core.verdict import Verdict
from grader.text import Language, Text


def render_result(result: Result, language: Language) -> str:
    """Each task's verdict, then the score. There is no final line feed."""
    submission, tasks = result.submission, result.verdict.tasks
    lines = [to_single_line(f"{result.exercise}: {submission.file_name or result.student}"), ""]
    if submission.problem:
        lines += [GUTTER + line for line in submission.problem.localize(language).split("\n")]
        lines.append("")
    headings = align_columns(
        [task.name, STATUS_NAMES[task.status].localize(language), format_task_score(result, task)]
        for task in tasks
    )
    for task, heading in zip(tasks, headings, strict=True):
        lines.append(f"{STATUS_MARKS[task.status]} {heading}")
        if not submission.problem and (feedback := format_quoted_feedback(result, task, language)):
            lines += [*feedback, ""]
    if lines[-1]:
        lines.append("")
    if build_check_lines := _describe_build_check(result.verdict, language):
        lines += [*build_check_lines, ""]
    score = f"{format_total_score(result)}/{round_score(result.max_score)}"
    lines.append(Text(f"Score: {score}", f"得分：{score}").localize(language))
    for note in filter(None, (describe_lateness(result), describe_pending_tasks(result))):
        lines[-1] += f" ({note.localize(language)})"
    if not result.verdict.hidden_cases:
        lines.append(PUBLIC_ONLY.localize(language))
    return escape_ci_commands("\n".join(lines))


def _describe_build_check(verdict: Verdict, language: Language) -> list[str]:
    texts = (
        verdict.build_check and describe_build_check(verdict.build_check),
        verdict.build_check_note,
    )
    lines = [GUTTER + to_single_line(text.localize(language)) for text in texts if text]
    return [Text("Build check", "构建检查").localize(language), *lines] if lines else []
