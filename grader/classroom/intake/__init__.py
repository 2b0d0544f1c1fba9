"""Turns a directory, an archive or an LMS download into submissions, without running them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from grader.classroom.intake import limits
from grader.classroom.intake.choice import choose_answer
from grader.classroom.intake.download import open_download
from grader.classroom.intake.identity import identify_uploads
from grader.classroom.intake.layouts import Upload, get_stem
from grader.classroom.intake.limits import MAX_NOTEBOOK_BYTES, MAX_SOURCE_BYTES, SubmissionError
from grader.classroom.intake.sources import read_source
from grader.classroom.intake.tree import FileNode, create_disk_node, create_memory_node
from grader.core.errors import UsageError
from grader.core.names import make_safe_key, strip_control_characters
from grader.core.submission import Submission
from grader.text import Text

if TYPE_CHECKING:
    from grader.classroom.roster.reader import Roster

__all__ = [
    "MAX_NOTEBOOK_BYTES",
    "MAX_SOURCE_BYTES",
    "collect_submissions",
    "read_file",
    "read_upload",
]

MAX_LISTED_NAMES = 3
DRAFT_PROBLEM = Text(
    "This upload is a draft (not submitted) in Moodle, so it is not graded.",
    "这份作业在 Moodle 中仍是草稿（未提交），因此没有评测。",
)


def collect_submissions(
    path: Path,
    functions: Sequence[str],
    exercise: str,
    roster: Roster | None = None,
    exclude: Sequence[Path] = (),
) -> list[Submission]:
    """Every student's submission in a directory, a zip or one file, sorted by student.

    `functions` and `exercise` select the answer among a student's files. A submission with nothing
    to grade has a `problem`. Uploads by the roster's staff are omitted.
    """
    with ExitStack() as stack:
        try:
            uploads = open_download(path, exclude, stack)
            download_time = path.stat().st_mtime
        except OSError as error:
            raise UsageError(f"cannot read {path}: {error.strerror}") from error
        except SubmissionError as error:
            raise UsageError(str(error)) from error
        if not uploads:
            raise UsageError(
                f"no submissions in {path}: expected <student>.py files, "
                "a directory for each student, or an LMS download"
            )

        submissions, total_size = [], 0
        for upload in identify_uploads(uploads, roster):
            submission = upload.submission
            if not submission.problem:
                submission = _read_latest_answer(upload, functions, exercise)
                if submission.downloaded_at is None:
                    submission = replace(submission, downloaded_at=_to_datetime(download_time))
            total_size += len(submission.source or "")
            if total_size > limits.MAX_CLASS_SOURCE_BYTES:
                name, limit = f"the code in {path}", limits.MAX_CLASS_SOURCE_BYTES
                raise UsageError(str(limits.create_size_error(name, limit)))
            if submission.is_draft:
                submission = replace(
                    submission, source=None, draft_source=submission.source, problem=DRAFT_PROBLEM
                )
            submissions.append(submission)
    return sorted(submissions, key=lambda submission: submission.student)


def read_file(path: Path, functions: Sequence[str] = (), exercise: str = "") -> Submission:
    """One student's file. In a directory or a zip, `functions` and `exercise` select the answer."""
    try:
        return _read_node(create_disk_node(path), functions, exercise)
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from error


def read_upload(
    file_name: str, data: bytes, functions: Sequence[str] = (), exercise: str = ""
) -> Submission:
    """Like `read_file`, for a file in memory."""
    base_name = re.split(r"[/\\]", file_name)[-1][-255:]
    return _read_node(create_memory_node(base_name, data), functions, exercise)


def _read_node(node: FileNode, functions: Sequence[str], exercise: str) -> Submission:
    is_directory = node.kind == "directory"
    is_container = is_directory or node.name.lower().endswith(".zip")
    key = make_safe_key(node.name if is_directory else get_stem(node.name))
    submission = _read_answer(Submission(student=key), [node], functions, exercise, is_container)
    return replace(submission, downloaded_at=None)


def _read_latest_answer(upload: Upload, functions: Sequence[str], exercise: str) -> Submission:
    """The latest attempt that has an answer, or else the latest attempt with its `problem`."""
    latest = _read_answer(upload.submission, upload.nodes, functions, exercise)
    if latest.source is None:
        for submitted_at, nodes in upload.earlier_attempts:
            earlier = _read_answer(upload.submission, nodes, functions, exercise)
            if earlier.source is not None:
                return replace(earlier, submitted_at=submitted_at)
    return latest


def _read_answer(
    submission: Submission,
    nodes: list[FileNode],
    functions: Sequence[str],
    exercise: str,
    is_container: bool = True,
) -> Submission:
    """`submission` with its source or problem. A file that is no container may have any name."""
    try:
        answer = (
            choose_answer(nodes, functions, exercise) if is_container else read_source(nodes[0])
        )
    except SubmissionError as error:
        # Without `file_name`, the submission would count as missing.
        names = sorted(strip_control_characters(node.name) for node in nodes)
        file_name = ", ".join(names[:MAX_LISTED_NAMES]) + ", ..." * (len(names) > MAX_LISTED_NAMES)
        return replace(submission, file_name=file_name, problem=error.problem)
    # A file in a student's zip has no time of its own, so the zip's time is used.
    times = [node.modified_time for node in (answer.file, *nodes) if node.modified_time]
    return replace(
        submission,
        file_name=strip_control_characters(answer.file.name),
        source=answer.text,
        downloaded_at=_to_datetime(times[0]) if times else None,
    )


def _to_datetime(timestamp: float) -> datetime:
    return datetime.fromtimestamp(timestamp, UTC)
