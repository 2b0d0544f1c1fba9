"""Deadlines, and the late penalty of a submission."""

from __future__ import annotations

import math
from datetime import UTC, datetime, timedelta, tzinfo
from zoneinfo import ZoneInfo

from msgspec import Struct

from grader.core.results import Lateness
from grader.core.submission import Submission


class Deadline(Struct, frozen=True, kw_only=True):
    """When an exercise is due, and the late penalty, as fractions of the score from 0 to 1."""

    due: datetime  # The last second that is on time.
    zone: str  # Such as Asia/Shanghai. Times that name no zone are read in it.
    daily_penalty: float = 0.0  # For each 24 hours, or part of them.
    max_penalty: float = 1.0

    @property
    def tzinfo(self) -> ZoneInfo:
        return ZoneInfo(self.zone)


def is_missing_submission(submission: Submission) -> bool:
    """Whether nothing was submitted: `submission` is only a roster row, or an LMS draft."""
    if submission.source is not None:
        return False
    has_upload = submission.file_name or submission.submitted_at or submission.flagged_late
    return submission.is_draft or not has_upload


def to_utc(time: datetime, zone: tzinfo | None) -> datetime:
    """`time` in UTC. A naive one is read in `zone` (None: this machine's); if twice, the first."""
    return (time if time.tzinfo else time.replace(tzinfo=zone)).astimezone(UTC)


def compute_lateness(
    submission: Submission,
    deadline: Deadline,
    extension: datetime | None = None,
    stated_days: int | None = None,
) -> Lateness:
    """Days late: `stated_days`, else from the submission's time, else 1 for the LMS's late flag."""
    zone = deadline.tzinfo
    lms_due = submission.lms_due and to_utc(submission.lms_due, zone)
    due = max(filter(None, (deadline.due, extension, lms_due)))
    is_extended = due > deadline.due
    if stated_days is not None:
        days_late = stated_days
    elif is_missing_submission(submission):
        days_late = 0
    elif submission.submitted_at:
        submitted_at = to_utc(submission.submitted_at, zone).replace(microsecond=0)
        days_late = max(0, math.ceil((submitted_at - due) / timedelta(days=1)))
    else:
        days_late = int(submission.flagged_late and not is_extended)
    return Lateness(
        due=due.astimezone(zone),
        extended=is_extended,
        days_late=days_late,
        penalty=round(min(days_late * deadline.daily_penalty, deadline.max_penalty), 6),
    )
