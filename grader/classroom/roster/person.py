"""One row of a roster."""

from msgspec import Struct

from grader.core.submission import Role


class Person(Struct, frozen=True, kw_only=True):
    student: str  # The key, as in `Submission`.
    name: str = ""
    ids: dict[str, str] = {}  # By kind: `PERSON_ID_KINDS` and `EXERCISE_ID_KINDS`.
    role: Role = "student"
    group: str = ""
    row: int = 0  # The index of the person's row in `Roster.rows`.
