"""The verdict on one file. Field names and tags are stored in `store.sqlite`."""

from __future__ import annotations

from typing import Literal, NamedTuple

from msgspec import Struct

from grader.core.build_check import BuildCheck
from grader.text import Text

# "pending" is a task that staff mark.
type Status = Literal["passed", "partial", "wrong", "error", "timeout", "blank", "pending"]


class Span(NamedTuple):
    """A definition's location in a file: its first and last line, counted from 1."""

    first: int
    last: int


class CaseResult(Struct, frozen=True):
    """One public case, as the student may see it."""

    name: Text
    passed: bool
    expected: str = ""
    received: str = ""


class Heatmap(Struct, frozen=True, tag="heatmap"):
    """Where a tensor differs. A cell is `.` (both zero), `=` (equal) or `x` (different)."""

    title: Text
    rows: list[str]


class SideBySide(Struct, frozen=True, tag="side-by-side"):
    """Two lists of steps, such as the layers of two networks, around their first difference."""

    title: Text
    expected: list[str]
    received: list[str]
    first_difference: int


class Cause(Struct, frozen=True):
    """A diagnosed mistake. Class reports group students by `name`."""

    name: str
    title: Text


class TaskResult(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The verdict on one function."""

    name: str
    status: Status
    score: float
    max_score: float
    hint: Text = Text()  # Plain text, perhaps of several lines. Empty for a pass.
    causes: list[Cause] = []
    line: int | None = None  # The line of the student's file to look at, from 1.
    span: Span | None = None
    printed: str = ""  # What the function printed on the public cases.
    cases: list[CaseResult] = []
    pictures: list[Heatmap | SideBySide] = []
    # Set only where the hidden cases lowered `status`: the result of the public cases alone.
    public_status: Status | None = None
    public_score: float | None = None
    public_hint: Text = Text()


class Verdict(Struct, frozen=True, kw_only=True):
    """What the judge says of one file. It does not depend on who handed the file in."""

    tasks: list[TaskResult]
    device: str = "cpu"  # The device that was really used.
    hidden_cases: bool = True  # False from a handout, which has the public cases only.
    build_check: BuildCheck | None = None
    build_check_note: Text = Text()  # Why a network has no build check, or how its check differed.
    is_provisional: bool = (
        False  # A machine failure cost the build check, so the next run regrades.
    )

    @property
    def score(self) -> float:
        return sum(task.score for task in self.tasks)

    @property
    def max_score(self) -> float:
        return sum(task.max_score for task in self.tasks)
