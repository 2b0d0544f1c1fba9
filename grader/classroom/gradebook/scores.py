"""The score that an export writes for a result, or the reason why it writes none."""

from __future__ import annotations

from enum import Enum
from typing import NamedTuple

from msgspec.structs import replace

from grader.core.lateness import is_missing_submission
from grader.core.results import Result
from grader.text import Text


class BlankReason(Enum):
    """In order of precedence, where several results belong to one person."""

    PENDING = Text("a task still to be marked", "有任务尚待人工评分")
    UNREADABLE = Text("an upload that could not be graded", "提交的文件无法评测")
    DRAFT = Text("a draft that was not submitted", "只有未提交的草稿")
    UNASSIGNED = Text("unassigned work that may be theirs", "可能有尚未确定归属的作业")
    NOT_DOWNLOADED = Text("work that was not downloaded", "有作业未下载")
    GROUP_UNKNOWN = Text("no upload of their own in a group assignment", "小组作业中本人未提交")
    NO_SUBMISSION = Text("no submission", "未提交作业")

    @property
    def allows_zero(self) -> bool:
        """Whether the instructor's request for zeros applies. The others may have earned a mark."""
        return self in (BlankReason.UNREADABLE, BlankReason.DRAFT, BlankReason.NO_SUBMISSION)


class ExerciseScore(NamedTuple):
    """`blank_reason` is None if the score of `result` is exported."""

    result: Result | None
    blank_reason: BlankReason | None

    @property
    def score(self) -> float | None:
        return self.result.score if self.result and not self.blank_reason else None

    @property
    def precedence(self) -> int:
        """Lower for an entry that says more."""
        return [None, *BlankReason].index(self.blank_reason)


NO_RESULT = ExerciseScore(None, BlankReason.NO_SUBMISSION)


def get_blank_reason(result: Result) -> BlankReason | None:
    submission = result.submission
    if submission.source is not None or result.overrides:
        return BlankReason.PENDING if result.pending_tasks else None
    if result.possible_work:
        return BlankReason.UNASSIGNED
    if submission.is_draft:
        return BlankReason.DRAFT
    if is_missing_submission(submission):
        return BlankReason.NO_SUBMISSION
    return BlankReason.UNREADABLE


def create_exercise_score(result: Result) -> ExerciseScore:
    """The entry drops the source, so that a whole class's entries fit in memory."""
    submission = replace(result.submission, source=None, draft_source=None)
    return ExerciseScore(replace(result, submission=submission), get_blank_reason(result))
