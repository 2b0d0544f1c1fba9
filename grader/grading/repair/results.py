"""What a search proves. It holds no repaired code, and no line number of any one file."""

from __future__ import annotations

from dataclasses import dataclass

from grader.course.source.program import Location


@dataclass(frozen=True)
class Repair:
    """An edit with which, together with the result's other repairs, the public cases pass."""

    kind: str
    location: Location
    fragments: tuple[str, ...]  # Quotations of the student's code. "" where none is available.
    operations: tuple[str, ...]
    is_repeated: bool  # The same change is made to other code as well.
    cost: float
    # A later statement, with the variable that it reads, whose mistake the edit may compensate for.
    reader: tuple[Location, str] | None = None


@dataclass(frozen=True)
class Localization:
    """What the intermediate values show."""

    suspects: tuple[Location, ...] = ()  # The statements that may hold the mistake, in order.
    likeliest: Location | None = None
    # The last computed value before `likeliest` that the solution computes too, with its text.
    last_confirmed: tuple[Location, str] | None = None
    unused_variable: str = ""  # A variable assigned at or before `likeliest` that nothing reads.
    # If `likeliest` gives the first NaN or infinity: its operation and its text.
    non_finite: tuple[str, str] | None = None
    # An operation that overflows, clips or stops the gradient.
    unsafe_operation: Location | None = None
    omission_site: Location | None = None  # The value to which an omitted step would apply.
    # The first value that a known mistake causes, unless another statement is likelier.
    first_wrong: Location | None = None


@dataclass(frozen=True)
class SearchResult:
    repairs: tuple[Repair, ...] = ()
    localization: Localization = Localization()
