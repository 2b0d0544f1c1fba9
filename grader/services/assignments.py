"""Settles whose work is whose, where the ids do not."""

from __future__ import annotations

from grader.classroom.store import Store
from grader.core.identity import Assignment, Student
from grader.core.lateness import is_missing_submission
from grader.services.errors import InvalidRequestError
from grader.services.score_changes import Outcome, apply_change
from grader.text import Text


def list_unassigned(store: Store) -> list[Student]:
    """The records whose work may be that of any of their `candidates`."""
    return [s for s in store.students.list_students() if s.candidates and _has_work(store, s)]


def list_possible_duplicates(store: Store) -> list[list[Student]]:
    """Groups of records with one name, which no id joins or tells apart."""
    students = {s.key: s for s in store.students.list_students() if s.possible_duplicates}
    groups = {tuple(sorted((s.key, *s.possible_duplicates))) for s in students.values()}
    largest = [keys for keys in groups if not any(set(keys) < set(other) for other in groups)]
    return [[students[key] for key in keys] for keys in sorted(largest)]


def assign_work(
    store: Store, author: str, source: Student, target: Student, exercise: str | None = None
) -> Outcome:
    """Join `source` to `target`, or with `exercise` move only that exercise's uploads."""
    if source.id == target.id:
        raise InvalidRequestError(
            f"both names are {source.key} already.", f"这两个名字已经都是 {source.key}。"
        )
    if {source.kind, target.kind} & {"sample", "practice"}:
        raise InvalidRequestError(
            "sample and practice work cannot be assigned.", "示例作业和练习记录不能分配给学生。"
        )
    if exercise is None and source.kind == target.kind == "member" and source.role != target.role:
        raise InvalidRequestError(
            f"{source.key} has the role {source.role}, and {target.key} the role {target.role}."
            " Only accounts with the same role can be joined.",
            f"{source.key} 和 {target.key} 的角色不同，不能合并。",
        )
    identity_ids, is_partial = _select_identities(store, source, exercise)
    scope = f" ({exercise})" if exercise else ""
    summary = Text(
        f"Assigned the work of {source.key}{scope} to {target.key}.",
        f"已将 {source.key}{scope} 的作业分配给 {target.key}。",
    )
    with apply_change(store, author, "assign", summary) as outcome:
        store.students.assign(outcome.change, identity_ids, Assignment(target.id, is_partial))
        store.students.rebuild_students()
    return outcome


def separate_work(
    store: Store, author: str, source: Student, exercise: str | None = None
) -> Outcome:
    """Keep `source`, or with `exercise` only that exercise's uploads, as a person of their own."""
    identity_ids, is_partial = _select_identities(store, source, exercise)
    scope = f" ({exercise})" if exercise else ""
    summary = Text(
        f"The work of {source.key}{scope} is a separate person's.",
        f"{source.key}{scope} 的作业属于另一个人。",
    )
    with apply_change(store, author, "assign", summary) as outcome:
        store.students.assign(outcome.change, identity_ids, Assignment(identity_ids[0], is_partial))
        store.students.rebuild_students()
    return outcome


def join_namesakes(store: Store, author: str) -> Outcome:
    """Join each group of possible duplicates in which every record may be each of the others."""
    groups = [
        group
        for group in list_possible_duplicates(store)
        if all(len(student.possible_duplicates) == len(group) - 1 for student in group)
        and all(student.role == "student" for student in group)
    ]
    if not groups:
        raise InvalidRequestError(
            "no records can be joined by their name. `grader assign DIR` lists what is left.",
            "没有可以按姓名合并的记录。",
        )
    summary = Text(
        f"Joined the records of {len(groups)} name(s).", f"已按姓名合并 {len(groups)} 组记录。"
    )
    with apply_change(store, author, "assign", summary) as outcome:
        for target, *others in groups:
            identity_ids = [id for other in others for id in store.students.list_identities(other)]
            store.students.assign(outcome.change, identity_ids, Assignment(target.id))
        store.students.rebuild_students()
    return outcome


def _select_identities(
    store: Store, student: Student, exercise: str | None
) -> tuple[list[int], bool]:
    """The ids of the identities to move, and whether the student has others."""
    identities = store.students.list_identities(student)
    selected = [
        id
        for id, identity in identities.items()
        if exercise is None or (identity.exercise == exercise and identity.upload_key)
    ]
    if not selected:
        raise InvalidRequestError(
            f"{student.key} has no upload in {exercise}.",
            f"{student.key} 在 {exercise} 中没有上传的作业。",
        )
    return selected, len(selected) < len(identities)


def _has_work(store: Store, student: Student) -> bool:
    uploads = store.submissions.list_uploads(student, None)
    return any(not is_missing_submission(upload.submission) for _, upload, _ in uploads)
