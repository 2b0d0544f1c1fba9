"""Scores and comments that staff give: overrides, and the marks of manual tasks."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

from msgspec import structs

from grader.classroom.store import Store
from grader.classroom.store.changes import Action
from grader.core.identity import Student
from grader.core.results import PENDING_STATUS, Comment, Override, Result
from grader.services.errors import InvalidRequestError
from grader.services.lookup import require_result
from grader.services.score_changes import Outcome, apply_change
from grader.text import Text

MAX_TEXT_LENGTH = 10_000
MANUAL_MARK_REASON = "manual mark"


class Feedback(NamedTuple):
    """A validated override or comment, for one student in one exercise."""

    exercise: str
    student: Student
    value: Override | Comment


def set_override(
    store: Store,
    author: str,
    exercise: str,
    student: Student,
    score: float,
    task: str | None = None,
    reason: str = "",
    comment: str = "",
) -> Outcome:
    """Set one task's points, or (`task` is None) the final score. A manual task needs no reason."""
    result = require_result(store, student, exercise)
    override = create_override(result, score, task, reason, comment)
    summary = Text(
        f"Set for {student.key} in {exercise}: {describe_override(override).en}",
        f"已为 {student.key} 的 {exercise} 设置：{describe_override(override).zh}",
    )
    outcome = apply_feedback(store, author, summary, [Feedback(exercise, student, override)])
    if task and any(other.task is None for other in result.overrides):
        note = Text("The override of their final score still applies.", "对总分的调整仍然有效。")
        outcome.notes.append(note)
    return outcome


def remove_override(
    store: Store, author: str, exercise: str, student: Student, task: str | None = None
) -> Outcome:
    overrides = store.adjustments.get_adjustments(student)[exercise].overrides
    if not (override := next((each for each in overrides if each.task == task), None)):
        raise InvalidRequestError(
            f"{student.key} has no override of {task or 'the final score'}.",
            f"{student.key} 的{task or '总分'}没有被调整过。",
        )
    summary = Text(
        f"Removed for {student.key} in {exercise}: {describe_override(override).en}",
        f"已为 {student.key} 的 {exercise} 取消：{describe_override(override).zh}",
    )
    with apply_change(
        store, author, "override", summary, exercise=exercise, students=[student]
    ) as outcome:
        store.adjustments.remove_override(outcome.change, exercise, student, task)
    return outcome


def add_comment(
    store: Store,
    author: str,
    exercise: str,
    student: Student,
    text: str,
    task: str | None = None,
    line: int | None = None,
) -> Outcome:
    """`line` is a line of the source that counts."""
    comment = create_comment(require_result(store, student, exercise), text, task, line)
    summary = Text(
        f"Added for {student.key} in {exercise}: {describe_comment(comment).en}",
        f"已为 {student.key} 的 {exercise} 添加：{describe_comment(comment).zh}",
    )
    return apply_feedback(store, author, summary, [Feedback(exercise, student, comment)])


def remove_comment(
    store: Store, author: str, exercise: str, student: Student, comment_id: int
) -> Outcome:
    comments = store.adjustments.get_adjustments(student)[exercise].comments
    if not (comment := next((each for each in comments if each.id == comment_id), None)):
        raise InvalidRequestError(
            f"{student.key} has no comment {comment_id} in {exercise}.",
            f"{student.key} 在 {exercise} 中没有编号为 {comment_id} 的评语。",
        )
    summary = Text(
        f"Removed for {student.key} in {exercise}: {describe_comment(comment).en}",
        f"已为 {student.key} 的 {exercise} 删除：{describe_comment(comment).zh}",
    )
    with apply_change(store, author, "comment", summary, students=[]) as outcome:
        store.adjustments.remove_comment(outcome.change, exercise, student, comment_id)
    return outcome


def apply_feedback(
    store: Store, author: str, summary: Text, feedback: Sequence[Feedback]
) -> Outcome:
    """Store all of `feedback` as one change. A comment that is there already is not repeated."""
    students = list({each.student.id: each.student for each in feedback}.values())
    has_override = any(isinstance(each.value, Override) for each in feedback)
    action: Action = "override" if has_override else "comment"
    with apply_change(store, author, action, summary, students=students) as outcome:
        for exercise, student, value in feedback:
            if isinstance(value, Override):
                store.adjustments.set_override(outcome.change, exercise, student, value)
                continue
            comments = store.adjustments.get_adjustments(student)[exercise].comments
            if value not in (structs.replace(comment, id=0) for comment in comments):
                store.adjustments.add_comment(outcome.change, exercise, student, value)
    return outcome


def create_override(
    result: Result, score: float, task: str | None, reason: str, comment: str
) -> Override:
    _check_task(result, task)
    tasks = {each.name: each for each in result.verdict.tasks}
    max_score, target = tasks[task].max_score if task else result.max_score, task or result.exercise
    if not 0 <= score <= max_score:
        raise InvalidRequestError(
            f"give a score from 0 to {max_score:g} for {target}, not {score:g}.",
            f"{target} 的分数应在 0 到 {max_score:g} 之间，不能是 {score:g}。",
        )
    is_manual = task is not None and str(tasks[task].status) == PENDING_STATUS
    if not (reason := _clean_text(reason) or MANUAL_MARK_REASON * is_manual):
        raise InvalidRequestError(
            'say why, such as --reason "regrade request of 5 October".', "请填写调整的原因。"
        )
    return Override(
        task=task,
        score=score,
        reason=reason,
        comment=_clean_text(comment),
        source_digest=compute_source_digest(result.submission.source),
    )


def create_comment(result: Result, text: str, task: str | None, line: int | None) -> Comment:
    _check_task(result, task)
    if not (text := _clean_text(text)):
        raise InvalidRequestError("the comment is empty.", "评语不能为空。")
    if line is None:
        return Comment(text=text, task=task)
    source = result.submission.source or ""
    lines = source.removesuffix("\n").split("\n") if source else []
    if not 1 <= line <= len(lines):
        raise InvalidRequestError(
            f"the code of {result.student} has {len(lines)} line(s), so it has no line {line}.",
            f"{result.student} 的代码共 {len(lines)} 行，没有第 {line} 行。",
        )
    spans = ((each.name, each.span) for each in result.verdict.tasks if each.span)
    task = task or next((name for name, (first, last) in spans if first <= line <= last), None)
    return Comment(text=text, task=task, line=line, code=lines[line - 1])


def compute_source_digest(source: str | None) -> str:
    """Compare it with `Override.source_digest` to see whether the marked source still counts."""
    return hashlib.sha256((source or "").encode(errors="replace")).hexdigest()[:16]


def describe_override(override: Override) -> Text:
    score, reason, comment = f"{override.score:g}", override.reason, override.comment
    return Text(
        f"{override.task or 'final score'} = {score}"
        f" (reason: {reason}{f'; comment: {comment}' if comment else ''})",
        f"{override.task or '总分'} = {score}（原因：{reason}{f'；评语：{comment}' if comment else ''}）",
    )


def describe_comment(comment: Comment) -> Text:
    if comment.line:
        return Text(
            f"comment on line {comment.line}: {comment.text}",
            f"第 {comment.line} 行的评语：{comment.text}",
        )
    return Text(
        f"comment on {comment.task or 'the exercise'}: {comment.text}",
        f"{comment.task or '整个练习'}的评语：{comment.text}",
    )


def _check_task(result: Result, task: str | None) -> None:
    if task is not None and task not in (names := [each.name for each in result.verdict.tasks]):
        raise InvalidRequestError(
            f"{result.exercise} has no task {task!r}. Its tasks are {', '.join(names)}.",
            f"{result.exercise} 没有任务“{task}”。它的任务有：{'、'.join(names)}。",
        )


def _clean_text(text: str) -> str:
    if len(text) > MAX_TEXT_LENGTH:
        raise InvalidRequestError(
            f"a reason or comment has {len(text)} characters, and the limit is {MAX_TEXT_LENGTH}.",
            f"原因或评语有 {len(text)} 个字符，上限是 {MAX_TEXT_LENGTH} 个。",
        )
    return text.replace("\r\n", "\n").strip()
