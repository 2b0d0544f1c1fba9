"""Gives each upload its final key, and accounts for every student on the roster."""

from __future__ import annotations

from collections import defaultdict
from typing import TYPE_CHECKING

from msgspec.structs import replace

from grader.classroom.intake.layouts import Upload
from grader.classroom.roster.worksheet import read_status, read_times
from grader.core.names import make_distinct_keys, strip_control_characters
from grader.core.submission import Submission
from grader.text import Text

if TYPE_CHECKING:
    from grader.classroom.roster.reader import Person, Roster


def identify_uploads(uploads: list[Upload], roster: Roster | None) -> list[Upload]:
    """One upload for each student. A student without files gets one with a `problem`."""
    keys = _make_keys(uploads, taken_keys=[])
    uploads = [
        _update_upload(upload, upload_key=key) for upload, key in zip(uploads, keys, strict=True)
    ]
    if roster is None:
        return [_set_key(upload, key) for upload, key in zip(uploads, keys, strict=True)]

    uploads_by_student: dict[str, list[Upload]] = defaultdict(list)
    unmatched_uploads: list[Upload] = []
    authors = roster.match_submissions([upload.submission for upload in uploads])
    for upload, persons in zip(uploads, authors, strict=True):
        is_group = bool(roster.find_group_members(upload.submission))
        for person in persons:
            submission = _assign_submission(upload.submission, person, roster, is_group)
            uploads_by_student[person.student].append(replace(upload, submission=submission))
        if not persons:
            candidates = filter(roster.is_member, roster.find_candidates(upload.submission))
            candidate_keys = tuple(person.student for person in candidates)
            unmatched_uploads.append(_update_upload(upload, candidates=candidate_keys))

    keys = _make_keys(unmatched_uploads, [p.student for p in (*roster.members, *roster.staff)])
    identified = [_set_key(u, key) for u, key in zip(unmatched_uploads, keys, strict=True)]
    possible_keys = defaultdict(list)
    for upload in identified:
        for student in upload.submission.candidates:
            possible_keys[student].append(upload.submission.student)
    for person in roster.members:
        if own_uploads := uploads_by_student[person.student]:
            nodes = [node for upload in own_uploads for node in upload.nodes]
            identified.append(replace(own_uploads[0], nodes=nodes))
        else:
            problem = _describe_absence(possible_keys[person.student])
            submission = Submission(
                student=person.student, name=person.name, ids=person.ids, problem=problem
            )
            identified.append(Upload(submission, []))
    return identified


def _assign_submission(
    submission: Submission, person: Person, roster: Roster, is_group: bool
) -> Submission:
    """`submission` as the work of `person`, with what a Moodle worksheet states about it."""
    moodle_id = submission.ids.get("moodle", "")
    if is_group:
        # The upload's ids are the group's, or in Canvas those of the member who submitted it.
        canvas_id = submission.ids.get("canvas")
        ids = submission.ids if canvas_id and canvas_id == person.ids.get("canvas") else {}
        submission = replace(submission, name="", ids=ids, group=person.group, group_id=moodle_id)
    submission = replace(
        submission,
        student=person.student,
        name=person.name or submission.name,
        ids=person.ids | submission.ids,
    )
    # The worksheet of another assignment has other participant numbers, and other times.
    if not roster.worksheet or not (is_group or moodle_id == person.ids["moodle"]):
        return submission
    row = roster.rows[person.row]
    status = read_status(row, roster.worksheet)
    if status.is_draft:
        return replace(submission, is_draft=True)
    submitted_at, due = read_times(row, roster.worksheet)
    return replace(submission, submitted_at=submitted_at, flagged_late=status.is_late, lms_due=due)


def _make_keys(uploads: list[Upload], taken_keys: list[str]) -> list[str]:
    submissions = [upload.submission for upload in uploads]
    requests = [(s.student, s.ids.get("moodle") or s.ids.get("email", "")) for s in submissions]
    return make_distinct_keys(requests, taken_keys)


def _set_key(upload: Upload, key: str) -> Upload:
    submission = upload.submission
    if key == submission.student:
        return upload
    name = submission.name or strip_control_characters(submission.student)
    return _update_upload(upload, student=key, name=name)


def _update_upload(upload: Upload, **changes: object) -> Upload:
    return replace(upload, submission=replace(upload.submission, **changes))


def _describe_absence(possible_keys: list[str]) -> Text:
    if not possible_keys:
        return Text("No submission was found.", "没有找到提交的作业。")
    names = ", ".join(possible_keys)
    return Text(
        f"No submission could be matched: several students have this name. See {names}.",
        f"有多名学生同名，无法确定哪份作业属于该生。请查看 {names}。",
    )
