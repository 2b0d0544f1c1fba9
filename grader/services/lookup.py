"""Resolves the exercise and student names that staff type."""

from __future__ import annotations

import difflib
from collections.abc import Collection

from grader.classroom.identity.clusters import group_by
from grader.classroom.store import Store
from grader.core.identity import Student
from grader.core.lateness import Deadline
from grader.core.names import fold_case
from grader.core.results import Result
from grader.services.errors import InvalidRequestError


def choose_exercise(requested: str | None, known: Collection[str]) -> str:
    if not known:
        raise InvalidRequestError(
            "the directory holds no grades yet. Run `grader grade` first.", "还没有任何成绩。"
        )
    if requested is None and len(known) == 1:
        return next(iter(known))
    if requested is not None and requested in known:
        return requested
    cause = "several exercises are possible" if requested is None else f"no exercise {requested!r}"
    names = ", ".join(sorted(known))
    raise InvalidRequestError(
        f"{cause}. Give --exercise with one of: {names}.", f"请从这些练习中选择一个：{names}。"
    )


def list_known_exercises(store: Store) -> set[str]:
    """The exercises that have results, a deadline or a schedule."""
    return {*store.list_exercises(), *store.term.list_exercises()}


def choose_deadline(store: Store, requested: str | None) -> tuple[str, Deadline]:
    exercise = choose_exercise(requested, list_known_exercises(store))
    if not (deadline := store.term.get_deadline(exercise)):
        raise InvalidRequestError(
            f"{exercise} has no deadline. Set one with `grader deadline` first.",
            f"{exercise} 还没有截止时间，请先设置。",
        )
    return exercise, deadline


def choose_student(store: Store, requested: str) -> Student:
    return StudentIndex(store).choose_student(requested)


def require_result(store: Store, student: Student, exercise: str) -> Result:
    if not (result := store.get_result(student, exercise)):
        raise InvalidRequestError(
            f"{student.key} has no result for {exercise}."
            " Grade it with --roster, which adds those who submitted nothing.",
            f"{student.key} 在 {exercise} 中没有成绩。",
        )
    return result


class StudentIndex:
    """The store's people by key, and by each name, id and earlier key."""

    def __init__(self, store: Store) -> None:
        students = store.students.list_students()
        self._by_key = {fold_case(student.key): student for student in students}
        # Sample and practice work that a class has displaced must not make a name ambiguous.
        students = [s for s in students if s.is_in_gradebook or s.kind == "member"]
        pairs = {
            (_normalize_alias(a), fold_case(s.key)) for s in students for a in (s.key, *s.aliases)
        }
        self._keys_by_alias = group_by(sorted(pairs))

    def choose_student(self, requested: str) -> Student:
        """The one person whose key, or else whose name or id, is `requested`."""
        alias = _normalize_alias(requested)
        found = [self._by_key[key] for key in self._keys_by_alias.get(alias, ())]
        exact = self._by_key.get(fold_case(requested.strip()))
        if exact:
            return exact
        if len(found) == 1:
            return found[0]
        if found:
            choices = [student.key for student in found]
            raise InvalidRequestError(
                f"{requested!r} could be {' or '.join(choices)}. Give one of those.",
                f"“{requested}”可能是 {' 或 '.join(choices)}，请指明其中一个。",
            )
        close_aliases = difflib.get_close_matches(alias, self._keys_by_alias)
        keys = (
            self._by_key[key].key for close in close_aliases for key in self._keys_by_alias[close]
        )
        if suggestions := dict.fromkeys(keys):
            raise InvalidRequestError(
                f"no student {requested!r}. Did you mean {' or '.join(suggestions)}?",
                f"没有学生“{requested}”。是不是 {' 或 '.join(suggestions)}？",
            )
        raise InvalidRequestError(
            f"no student {requested!r}. grades.csv lists the students;"
            " grading with --roster adds those who submitted nothing.",
            f"没有学生“{requested}”。",
        )


def _normalize_alias(text: str) -> str:
    """A spreadsheet drops an id's leading zeros."""
    text = fold_case(" ".join(text.split()))
    return text.lstrip("0") or "0" if text.isdigit() else text
