"""How a roster, a download or a sign-in names a person, and the student that joins such names."""

from __future__ import annotations

from typing import Literal

from msgspec import Struct

from grader.core.submission import Role

# A `member` is from a roster or an LMS sign-in, and an `upload` from a download. `sample` is an
# invented student of an exercise's sample class, and `practice` the user of a server without a class.
type IdentityKind = Literal["member", "upload", "sample", "practice"]

LTI_ID_PREFIX = "lti:"  # An id kind with this prefix holds one platform's case-sensitive user ids.
PRACTICE_KEY = "practice"
ROSTER_ORIGIN = "roster"  # The origin of the enrollments that give a personal link.
ROLES: tuple[Role, ...] = ("student", "ta", "instructor")  # By rising privilege.


class Identity(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What one source states about a person. It never changes once it is stored."""

    key: str  # The student key that the source proposes.
    name: str = ""
    ids: dict[str, str] = {}
    kind: IdentityKind = "member"
    # The remaining fields are for uploads.
    exercise: str = ""
    upload_key: str = ""
    group: str = ""
    member_id: int | None = None  # The identity of the roster member that intake matched.
    is_ambiguous: bool = False  # Intake could not choose among the roster's members.
    migrated_key: str = ""  # The `student` value in a store of format 1.


class Assignment(Struct, frozen=True):
    """A staff decision that an identity is the same person as the identity `target_id`."""

    target_id: int
    # Whether to ignore the identity's own ids, because they join it to the wrong person.
    is_exclusive: bool = False


class Student(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One person, staff included. `id` and `key` can change when identities are joined."""

    id: int  # The id of one of the person's identities.
    key: str  # Unique in the store whatever the case, and safe as a file name.
    name: str = ""
    ids: dict[str, str] = {}  # Without those that are valid in one exercise only.
    kind: IdentityKind = "member"  # `member` if any of the identities is one.
    role: Role = "student"
    enrollments: dict[str, Role] = {}  # By origin. An enrolled student appears in every exercise.
    is_in_gradebook: bool = True  # False for staff, and for sample or practice work beside a class.
    name_qualifier: str = ""  # An id that distinguishes the person from others of the same name.
    aliases: tuple[str, ...] = ()  # Every key, name and id that staff may type for the person.
    candidates: tuple[str, ...] = ()  # For unassigned work, the keys of its possible authors.
    possible_work: tuple[str, ...] = ()  # The keys of unassigned work that may be this person's.
    possible_duplicates: tuple[str, ...] = ()  # Keys of records that may be the same person.

    @property
    def display_name(self) -> str:
        name = self.name or self.key
        return f"{name} ({self.name_qualifier})" if self.name_qualifier else name
