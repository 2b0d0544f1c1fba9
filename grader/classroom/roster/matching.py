"""Looks people up by a submission's ids and names, the most reliable evidence first."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from grader.classroom.roster.person import Person
from grader.core.names import normalize_name
from grader.core.submission import (
    EXERCISE_ID_KINDS,
    LOGIN_ID_KINDS,
    PERSON_ID_KINDS,
    Submission,
    has_conflicting_ids,
)

type LookupKey = tuple[str, str]  # A kind of evidence, and its value.

MAX_NAME_ROTATIONS = 8
_ID_KINDS = (*PERSON_ID_KINDS, *EXERCISE_ID_KINDS)


class RosterIndex:
    """An index of the people and the groups on a roster."""

    def __init__(self, persons: Sequence[Person]) -> None:
        self._persons: dict[LookupKey, list[Person]] = defaultdict(list)
        self._groups: dict[str, list[Person]] = defaultdict(list)
        for person in persons:
            for key in set(_generate_person_keys(person)):
                self._persons[key].append(person)
            if person.group:
                self._groups[normalize_name(person.group)].append(person)

    def find_candidates(self, submission: Submission, by_id_only: bool = False) -> list[Person]:
        """Everyone who matches the most reliable evidence that anyone matches."""
        for kind, value in _generate_submission_keys(submission):
            persons = self._persons.get((kind, value), []) if value else []
            if kind == "moodle":
                persons = [person for person in persons if _is_participant(person, submission)]
            elif kind not in _ID_KINDS:
                if by_id_only:
                    break
                persons = [p for p in persons if not has_conflicting_ids(p.ids, submission.ids)]
            if persons:
                return persons
        return []

    def find_group_members(self, group_name: str) -> list[Person]:
        """File names lose punctuation, so it counts only where two groups differ in nothing else."""
        persons = self._groups.get(normalize_name(group_name), [])
        if len({person.group for person in persons}) > 1:
            return [person for person in persons if person.group.replace("_", " ") == group_name]
        return persons


def get_upload_label(submission: Submission) -> str:
    """The name of the person or group, as the download spells it."""
    return submission.name or submission.student.removesuffix(f"_{submission.ids.get('canvas')}")


def _generate_person_keys(person: Person) -> Iterator[LookupKey]:
    yield "key", person.student
    for kind, value in person.ids.items():
        yield kind, value.casefold()
        if kind in LOGIN_ID_KINDS:
            yield "login", value.casefold()
            yield "normalized login", _normalize_login(value)
    if person.name:
        last, _, first = person.name.partition(",")
        words = [*first.split(), *last.split()]
        yield "name", normalize_name("".join(words))
        if first:
            yield "name", normalize_name(person.name)
        for index in range(1, min(len(words), MAX_NAME_ROTATIONS)):
            yield "rotated name", normalize_name("".join(words[index:] + words[:index]))


def _generate_submission_keys(submission: Submission) -> Iterator[LookupKey]:
    ids, key = submission.ids, submission.student
    for kind in _ID_KINDS:
        yield kind, ids.get(kind, "").casefold()
    yield "key", key
    logins = [ids[kind] for kind in LOGIN_ID_KINDS if kind in ids] if ids else [key]
    yield from (("login", login.casefold()) for login in logins)
    yield from (("normalized login", _normalize_login(login)) for login in logins)

    keys = (key, submission.upload_key or key)
    if submission.name and all(each.endswith(f"_{ids.get('moodle')}") for each in keys):
        return  # One of several namesakes in one Moodle download.
    name = normalize_name(get_upload_label(submission))
    yield "name", name
    yield "rotated name", name
    if ids:
        return

    # Compound names from students or platforms: 2026001_李伟_作业3, cs101-lab3-mquill.
    numbers = re.findall(r"[0-9]{5,}", key)
    yield from (("normalized login", _normalize_login(number)) for number in numbers)
    for hyphen in re.finditer("-", key):
        if re.search(r"[-_0-9]", key[: hyphen.start()]):  # Not mary-ann.
            yield "login", key[hyphen.end() :].casefold()
    if not numbers:
        yield from (("name", word) for word in re.findall(r"[\u4e00-\u9fff]{2,}", key))


def _normalize_login(login: str) -> str:
    """`login` without a mail domain, or the leading zeros that spreadsheets drop."""
    return login.casefold().partition("@")[0].lstrip("0")


def _is_participant(person: Person, submission: Submission) -> bool:
    """A Moodle group's id looks like a participant number, so the names must agree too."""
    person_name, upload_name = normalize_name(person.name), normalize_name(submission.name)
    if not upload_name or sorted(person_name) == sorted(upload_name):
        return True
    if not person_name:  # An anonymous worksheet.
        return not person.group
    # Some sites add a username or a middle name.
    person_words, upload_words = (
        set(map(normalize_name, name.split())) for name in (person.name, submission.name)
    )
    return (
        upload_name.endswith(person_name)
        or person_words <= upload_words
        or upload_words <= person_words
    )
