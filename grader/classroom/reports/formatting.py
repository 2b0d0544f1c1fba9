"""Formats numbers, statuses and students' text, for both the terminal and the pages."""

import re
from collections.abc import Sequence
from datetime import datetime
from typing import Literal

from grader.core.build_check import BuildCheck
from grader.core.lateness import is_missing_submission
from grader.core.results import Comment, Result
from grader.core.verdict import Status, TaskResult
from grader.text import Text

type DisplayStatus = Status | Literal["marked"]

EMPTY_TEXT = Text()
NO_SCORE = "–"
STATUS_NAMES: dict[DisplayStatus, Text] = {
    "passed": Text("passed", "通过"),
    "partial": Text("partial", "部分正确"),
    "wrong": Text("wrong", "结果错误"),
    "error": Text("error", "运行出错"),
    "timeout": Text("timeout", "超时"),
    "blank": Text("blank", "未作答"),
    "pending": Text("pending", "待人工评分"),
    "marked": Text("marked", "已人工评分"),
}
STATUS_MARKS: dict[DisplayStatus, str] = {
    "passed": "✓",
    "partial": "~",
    "wrong": "✗",
    "error": "!",
    "timeout": "…",
    "blank": "-",
    "pending": "?",
    "marked": "*",
}
PUBLIC_ONLY = Text(
    "This check used the public cases only. Grading adds hidden cases of the same kinds.",
    "本次检查只使用了公开用例。正式评分还会加入同类的隐藏用例。",
)

# Controls other than tab and line feed, line separators, bidirectional overrides and surrogates.
_UNSAFE_CHARACTER = re.compile("[\0-\b\v-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def escape_control_characters(text: str) -> str:
    """Replace terminal controls and bidirectional overrides with their escape sequences."""
    return _UNSAFE_CHARACTER.sub(lambda match: ascii(match[0])[1:-1], text)


def round_score(score: float) -> int | float:
    """`score` rounded to 6 decimal places, as an `int` if it has no fractional part."""
    rounded = round(score, 6)
    return int(rounded) if rounded == int(rounded) else rounded


def compute_percentage(count: int, total: int) -> int:
    """The rounded percentage. It is 0 only if `count` is 0, and 100 only if it is `total`."""
    if count in (0, total):
        return 100 if count else 0
    return min(99, max(1, round(100 * count / total)))


def format_timestamp(time: datetime) -> str:
    return time.strftime("%Y-%m-%d %H:%M %Z").rstrip()


def describe_lateness(result: Result) -> Text:
    """The days late and the penalty. Empty if the submission is on time."""
    if not (lateness := result.lateness):
        return Text("marked late", "标记为迟交") if result.submission.flagged_late else EMPTY_TEXT
    if not (days := lateness.days_late):
        return EMPTY_TEXT
    english, chinese = f"{days} day{'s' * (days != 1)} late", f"迟交 {days} 天"
    if not lateness.penalty or any(override.task is None for override in result.overrides):
        return Text(english, chinese)
    percentage = round_score(round(100 * lateness.penalty, 2))
    return Text(f"{english}, {percentage}% off", f"{chinese}，扣 {percentage}%")


def get_display_name(results: Sequence[Result]) -> str:
    """The name of the student whose `results` these are. Not every download gives one."""
    return next((each for each in results if each.submission.name), results[0]).display_name


def is_failed(task: TaskResult) -> bool:
    return task.status not in ("passed", "pending")


def list_automatic_tasks(result: Result) -> list[TaskResult]:
    return [task for task in result.verdict.tasks if task.status != "pending"]


def get_display_status(result: Result, task: TaskResult) -> DisplayStatus:
    """`task.status`, or "marked" for a manual task that no longer waits for staff."""
    if task.status == "pending" and task.name not in result.pending_tasks:
        return "marked"
    return task.status


def get_display_score(result: Result, task: TaskResult) -> float | None:
    """The task's points after any override. None for a manual task without its own mark."""
    if task.status == "pending" and all(each.task != task.name for each in result.overrides):
        return None
    return result.get_task_score(task)


def has_score(result: Result) -> bool:
    """False if a score of 0 would only mean that nothing has been submitted or marked."""
    return bool(result.overrides) or not (
        is_missing_submission(result.submission)
        or result.submission.is_draft
        or all(task.status == "pending" for task in result.verdict.tasks)
    )


def format_score(score: float | None) -> str:
    return NO_SCORE if score is None else str(round_score(score))


def format_total_score(result: Result) -> str:
    return format_score(result.score if has_score(result) else None)


def describe_pending_tasks(result: Result) -> Text:
    """The points that staff have yet to mark. Empty if there are none."""
    if not (names := result.pending_tasks):
        return EMPTY_TEXT
    points = round_score(sum(task.max_score for task in result.verdict.tasks if task.name in names))
    return Text(
        f"{points} more point{'s' * (points != 1)} to be marked by staff",
        f"另有 {points} 分待人工评分",
    )


def list_comments(result: Result, task: TaskResult | None) -> list[Comment]:
    """The comments on `task` or its lines. With None, those that belong to no task."""

    def find_task(comment: Comment) -> TaskResult | None:
        for each in [] if result.submission.problem else result.verdict.tasks:
            first_line, last_line = each.span or (0, -1)
            is_inside = comment.task is None and first_line <= (comment.line or 0) <= last_line
            if is_inside or comment.task == each.name:
                return each
        return None

    return [comment for comment in result.comments if find_task(comment) == task]


def format_loss(loss: float | None) -> str:
    """`loss` with 4 significant digits. None stands for NaN or infinity."""
    if loss is None:
        return "NaN"
    return f"{loss:,.0f}" if 1e3 <= abs(loss) < 1e6 else f"{loss:.4g}"


def format_throughput(images_per_second: float) -> str:
    return f"{images_per_second:,.0f}" if images_per_second >= 100 else f"{images_per_second:.3g}"


def describe_losses(losses: Sequence[float | None]) -> Text:
    first, last, count = format_loss(losses[0]), format_loss(losses[-1]), len(losses)
    return Text(f"loss {first} → {last} in {count} steps", f"{count} 步内损失 {first} → {last}")


def describe_build_check(build_check: BuildCheck) -> Text:
    device, count = build_check.device, f"{build_check.parameter_count:,}"
    throughput = format_throughput(build_check.images_per_second)
    losses = describe_losses(build_check.losses)
    return Text(
        f"{device}: {count} parameters, {throughput} images/s, {losses.en}",
        f"{device}：{count} 个参数，每秒 {throughput} 张图像，{losses.zh}",
    )
