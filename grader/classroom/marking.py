"""Which of a student's submissions counts. Nothing here depends on the order of grading."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, tzinfo
from typing import NamedTuple

from msgspec import structs

from grader.core.lateness import is_missing_submission, to_utc
from grader.core.results import Comment, Lateness
from grader.core.submission import Submission

_EARLIEST = datetime.min.replace(tzinfo=UTC)


class Upload(NamedTuple):
    """A submission, as one run of `grader grade` read it."""

    submission: Submission
    fingerprint: str
    download: str  # The path that was graded.
    downloaded_at: datetime | None
    sequence_number: int  # Rises with each run.


class Contender(NamedTuple):
    """A web attempt or the latest upload."""

    score: float  # Before overrides and lateness.
    submitted_at: datetime | None  # Aware.
    lateness: Lateness | None
    attempt_id: int | None  # None for the upload.
    fingerprint: str


def select_latest_upload(uploads: Sequence[Upload], zone: tzinfo | None) -> Upload:
    """The latest readable upload, else the latest unreadable one, else the latest missing one."""
    drafts = {upload.submission.draft_source for upload in uploads if upload.submission.is_draft}
    # A download that is graded without its worksheet does not show that an upload is a draft.
    submitted = [
        upload
        for upload in uploads
        if not is_missing_submission(upload.submission)
        and (upload.submission.submitted_at or upload.submission.source not in drafts - {None})
    ]
    if not submitted:
        missing = [upload for upload in uploads if is_missing_submission(upload.submission)]
        return max(missing, key=lambda each: (each.submission.is_draft, _get_download_order(each)))
    readable = [upload for upload in submitted if upload.submission.source is not None]
    return _select_latest(readable or submitted, zone)


def _select_latest(uploads: Sequence[Upload], zone: tzinfo | None) -> Upload:
    """Order by the LMS's own evidence. Without any, the download's file time decides."""
    dated: list[tuple[datetime, Upload]] = []
    numbered: list[tuple[int, Upload]] = []
    # A path's current content replaces what it held before.
    undated: dict[tuple[str, str], Upload] = {}
    for upload in sorted(uploads, key=lambda upload: upload.sequence_number):
        if upload.submission.submitted_at:
            dated.append((to_utc(upload.submission.submitted_at, zone), upload))
        elif upload.submission.attachment_id is not None:
            numbered.append((upload.submission.attachment_id, upload))
        else:
            undated[upload.download, upload.submission.upload_key] = upload
    finalists = [
        max(group, key=lambda pair: (pair[0], _get_download_order(pair[1])))[1]
        for group in (dated, numbered)
        if group
    ]
    # The same source without its time is the same upload, graded without the worksheet.
    ordered_sources = {upload.submission.source for _, upload in (*dated, *numbered)}
    finalists += [x for x in undated.values() if x.submission.source not in ordered_sources]
    return max(finalists, key=_get_download_order)


def _get_download_order(upload: Upload) -> tuple[datetime, int]:
    return upload.downloaded_at or _EARLIEST, upload.sequence_number


def select_best_contender(contenders: Iterable[Contender]) -> Contender:
    """The highest score after its late penalty. Of equals, the least late and then the latest."""

    def rank_contender(contender: Contender) -> tuple[float, int, datetime, int]:
        lateness = contender.lateness or Lateness(due=_EARLIEST)
        return (
            round(contender.score * (1 - lateness.penalty), 2),
            -lateness.days_late,
            contender.submitted_at or _EARLIEST,
            contender.attempt_id or 0,
        )

    return max(contenders, key=rank_contender)


def locate_comment(comment: Comment, source: str | None) -> Comment:
    """Move a line comment to the nearest line of `source` that has its code, if there is one."""
    if (line := comment.line) is None:
        return comment
    lines = enumerate((source or "").split("\n"), 1)
    matches = [number for number, text in lines if text == comment.code]
    return structs.replace(comment, line=min(matches, key=lambda n: abs(n - line), default=None))
