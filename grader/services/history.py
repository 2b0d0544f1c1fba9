"""Takes work out of the gradebook, and takes a change back. Neither deletes anything."""

from __future__ import annotations

from collections.abc import Sequence

from grader.classroom.store import Store
from grader.classroom.store.changes import Action, Change
from grader.core.identity import Student
from grader.services.enrollment import write_links_file
from grader.services.errors import InvalidRequestError
from grader.services.score_changes import Outcome, apply_change
from grader.text import Text

# A TA may make and undo these changes. The rest are the instructor's.
TA_ACTIONS: frozenset[Action] = frozenset(
    ("grade", "assign", "override", "comment", "extend", "late", "discard")
)
# A link that leaked must never work again, and a migration is undone from its backup.
IRREVERSIBLE_ACTIONS: frozenset[Action] = frozenset(("new-link", "migrate"))


def forget_students(
    store: Store, author: str, exercise: str, students: Sequence[Student]
) -> Outcome:
    """Stop counting their work so far. Their overrides and extensions stay."""
    students = list({student.id: student for student in students}.values())
    keys = ", ".join(student.key for student in students)
    summary = Text(f"No longer in {exercise}: {keys}.", f"已从 {exercise} 中移除：{keys}。")
    with apply_change(
        store, author, "forget", summary, exercise=exercise, students=students
    ) as outcome:
        for student in students:
            if not store.submissions.exclude_work(outcome.change, exercise, student):
                raise InvalidRequestError(
                    f"{student.key} has no work in {exercise}.",
                    f"{student.key} 在 {exercise} 中没有作业。",
                )
    return outcome


def discard_attempt(store: Store, author: str, student: Student, attempt_id: int) -> Outcome:
    """Stop counting one web attempt, and hide it from the student's history."""
    attempt = store.attempts.get_attempt(attempt_id)
    if not (attempt and attempt.student_id == student.id and attempt.is_counted):
        raise InvalidRequestError(
            f"{student.key} has no attempt {attempt_id} that counts.",
            f"{student.key} 没有编号为 {attempt_id} 的有效提交。",
        )
    summary = Text(
        f"Discarded attempt {attempt_id} of {student.key} in {attempt.exercise}.",
        f"已作废 {student.key} 在 {attempt.exercise} 中的提交 {attempt_id}。",
    )
    with apply_change(
        store, author, "discard", summary, exercise=attempt.exercise, students=[student]
    ) as outcome:
        store.attempts.discard_attempt(outcome.change, attempt_id)
    return outcome


def can_undo(change: Change) -> bool:
    return change.is_active and change.action not in IRREVERSIBLE_ACTIONS


def get_original_action(store: Store, change: Change) -> Action:
    """For an undo, the action of the change that it concerns. Check a TA's right against this."""
    while change.undone_id and (undone := store.changes.get_change(change.undone_id)):
        change = undone
    return change.action


def undo_change(store: Store, author: str, change_id: int | None = None) -> Outcome:
    """Take back a change, by default the latest. Undoing an undo restores its change."""
    change = _choose_change(store, change_id)
    summary = Text(
        f"Undid change {change.id}: {change.summary.en}",
        f"已撤销操作 {change.id}：{change.summary.localize('zh')}",
    )
    with apply_change(store, author, "undo", summary, undone_id=change.id) as outcome:
        target: Change | None = _choose_change(store, change.id)  # Another process may undo it.
        is_active = False
        while target:
            store.changes.set_active(target.id, is_active)
            target = store.changes.get_change(target.undone_id) if target.undone_id else None
            is_active = not is_active
        store.students.rebuild_students()
    if get_original_action(store, change) in ("roster", "assign"):
        write_links_file(store)
    return outcome


def _choose_change(store: Store, change_id: int | None) -> Change:
    if change_id is None:
        changes = (each for each in store.changes.list_changes() if each.action != "undo")
        if not (change := next((each for each in changes if each.is_active), None)):
            raise InvalidRequestError("there is no change to undo.", "没有可以撤销的操作。")
    elif not (change := store.changes.get_change(change_id)):
        raise InvalidRequestError(
            f"there is no change {change_id}. `grader log` lists them.",
            f"没有编号为 {change_id} 的操作。",
        )
    if not change.is_active:
        raise InvalidRequestError(
            f"change {change.id} is undone already.", f"操作 {change.id} 已经撤销过了。"
        )
    if not can_undo(change):
        raise InvalidRequestError(
            f"change {change.id} ({change.action}) cannot be undone. `grader log` lists the others.",
            f"操作 {change.id}（{change.action}）无法撤销。",
        )
    return change
