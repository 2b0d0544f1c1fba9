"""The messages between the judge and a child. A child's responses are never trusted."""

from __future__ import annotations

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from grader.cases import Case
from grader.core.backend_spec import BackendName
from grader.core.output import CaseOutput
from grader.core.trace import TracedValue
from grader.core.verdict import Span

MAX_TEXT = 4000
MAX_LISTED = 20
MAX_LINE = 10**7

type BoundedText = Annotated[str, Meta(max_length=MAX_TEXT)]
type LineNumber = Annotated[int, Meta(ge=0, le=MAX_LINE)]


class Substitution(Struct, frozen=True):
    """Reference definitions that replace some of the submission's."""

    source: str  # An excerpt of the solution.
    replaced: list[str]
    withheld: list[str]  # Absent from `source`, which calls the submission's own in their place.
    example_arguments: dict[str, list[Any]] = {}  # Of a public case, for each replaced function.
    backend: BackendName = "numpy"


class LoadRequest(Struct, tag=True):
    """Run a file's top level in a new namespace."""

    source: str
    blanks: dict[str, list[str]]  # Each task, with the `get_body_outline` of its stub.
    skipped_lines: list[int] = []  # Top-level statements that terminated an earlier child.
    substitution: Substitution | None = None
    scenarios: str = ""  # The source of the exercise's `scenarios.py`.


class RunRequest(Struct, tag=True):
    task: str
    backend: BackendName
    cases: list[Case]
    forbidden: tuple[str, ...] = ()  # Full dotted names.


class CandidateRequest(Struct, tag=True):
    """Run `cases` once for each candidate: the source of the definitions that it replaces."""

    backend: BackendName
    cases: list[Case]
    candidates: list[dict[str, str]]
    step_limit: int  # Of jumps, mostly loop iterations, for one candidate.
    is_traced: bool


class ExceptionInfo(Struct, frozen=True):
    """An exception or a syntax error, in the student's terms."""

    type: BoundedText
    message: BoundedText = ""
    line: LineNumber = 0  # The innermost line of the student's own file, or 0.
    column: LineNumber = 0  # Only for a syntax error.
    shapes: Annotated[dict[BoundedText, BoundedText], Meta(max_length=MAX_LISTED)] = {}
    # For an attribute that only TensorFlow 1 had: its name now, or "" if it has none.
    successor: BoundedText | None = None


class DefinitionStatus(Struct, frozen=True):
    """What became of one task's function when the file was loaded."""

    state: Literal["ready", "blank", "missing", "broken"]
    span: Span | None = None
    failure: ExceptionInfo | None = None

    def __post_init__(self) -> None:
        if self.span and not 0 <= self.span.first <= self.span.last <= MAX_LINE:
            raise ValueError(f"expected an ordered span of lines, got {self.span}")


class StatementStarted(Struct, tag=True):
    """Sent before a top-level statement, so that the judge knows which one never came back."""

    line: LineNumber


class LoadResponse(Struct, tag=True):
    functions: dict[str, DefinitionStatus]
    # Of top-level statements.
    failures: Annotated[list[ExceptionInfo], Meta(max_length=MAX_LISTED)]


class ForbiddenCall(Struct, frozen=True):
    name: BoundedText
    line: LineNumber


class Outcome(Struct, frozen=True):
    output: CaseOutput = CaseOutput()
    failure: ExceptionInfo | None = None
    forbidden_call: ForbiddenCall | None = None


class CandidateResult(Struct, frozen=True, array_like=True):
    # An encoded `list[CaseOutput]`, so that equal results are compared once. Empty if it raised.
    outputs: bytes = b""
    step_count: Annotated[int, Meta(ge=0)] = 0
    values: list[TracedValue] = []


class RunResponse(Struct, tag=True):
    outcomes: list[Outcome]  # One for each case of a `RunRequest`.
    printed: BoundedText = ""
    candidates: list[CandidateResult] = []  # One for each candidate of a `CandidateRequest`.


type Request = LoadRequest | RunRequest | CandidateRequest
type Response = StatementStarted | LoadResponse | RunResponse
