"""A submission, as intake found it. Field names are stored in `store.sqlite`."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import datetime
from typing import Literal

from msgspec import Struct

from grader.text import Text

# A notebook's Markdown or raw cell that holds a `def` ends the source, with this before each line.
MARKDOWN_LINE_PREFIX = "# [markdown] "

type Role = Literal["student", "ta", "instructor"]

LOGIN_ID_KINDS = ("sid", "username", "email")
# Each of these identifies one person in every exercise.
PERSON_ID_KINDS = ("canvas", *LOGIN_ID_KINDS)
# Moodle's participant number identifies a person within one assignment only.
EXERCISE_ID_KINDS = ("moodle",)


def normalize_id(kind: str, value: str) -> str:
    """The form in which ids of one kind are compared. Spreadsheets drop a `sid`'s leading zeros."""
    return value.casefold().lstrip("0") or "0" if kind == "sid" else value.casefold()


def has_conflicting_ids(first: Mapping[str, str], second: Mapping[str, str]) -> bool:
    """Whether the two hold different values for one of `PERSON_ID_KINDS`."""
    return any(
        normalize_id(kind, first[kind]) != normalize_id(kind, second[kind])
        for kind in PERSON_ID_KINDS
        if kind in first and kind in second
    )


class Submission(Struct, frozen=True, kw_only=True):
    """One student's upload. Each member of a group has their own copy."""

    student: str  # Unique in the download, whatever the case, and safe as a file name.
    name: str = ""  # The person's name, where the download or the roster gives one.
    file_name: str = ""
    source: str | None = None  # Decoded, with LF line ends. None when there is a `problem`.
    problem: Text = Text()  # Why there is nothing to grade.
    submitted_at: datetime | None = None  # Naive where the download names no time zone.
    flagged_late: bool = False  # The LMS's own late flag.
    # By kind: `PERSON_ID_KINDS`, `EXERCISE_ID_KINDS`, and `canvas_file` (see `attachment_id`).
    ids: dict[str, str] = {}
    # The `student` that the same upload has without a roster. Empty where there is no upload.
    upload_key: str = ""
    # The roster's students who may be the author, if the match is ambiguous.
    candidates: tuple[str, ...] = ()
    group: str = ""  # The group's name, if the upload is a group's.
    group_id: str = ""  # Moodle's id of that group.
    # The modification time of the download on the instructor's disk, in UTC. Never for lateness.
    downloaded_at: datetime | None = None
    lms_due: datetime | None = None  # An extension that the LMS granted. Naive.
    is_draft: bool = False  # Uploaded but not submitted, so `source` is None.
    draft_source: str | None = None

    @property
    def attachment_id(self) -> int | None:
        """Canvas's highest attachment id. Of one student's uploads, the later has the higher."""
        return int(self.ids["canvas_file"]) if "canvas_file" in self.ids else None
