"""What running a task shows: the input of scoring and of hints."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from grader.core.answer_key import SolvedCase, TaskAnswerKey
from grader.core.exercise import Task
from grader.core.messages import DefinitionStatus, ExceptionInfo, Outcome
from grader.core.output import CaseOutput
from grader.core.verdict import Cause, Heatmap, SideBySide, Status
from grader.text import Text

type Grade = Literal["passed", "partial", "wrong"]


type LimitViolation = Literal["time", "memory", "disk", "stall"]
type TerminationReason = LimitViolation | Literal["exit", "crash", "tampering"]

STATUSES_BY_SEVERITY: tuple[Status, ...] = (
    "passed",
    "partial",
    "wrong",
    "error",
    "timeout",
    "blank",
)


@dataclass(frozen=True)
class CaseEvaluation:
    """A case that the student may hear about, and how their function did on it."""

    sample: SolvedCase
    outcome: Outcome
    status: Status

    @property
    def actual(self) -> CaseOutput:
        return self.outcome.output


@dataclass(frozen=True)
class Evidence:
    """All that a hint may rest on. It never holds a hidden case."""

    task: Task
    key: TaskAnswerKey
    public: list[CaseEvaluation]
    probes: list[CaseEvaluation] = field(default_factory=list)


@dataclass(frozen=True)
class Finding:
    """One thing that the evidence proves."""

    hint: Text
    cause: Cause | None = None
    line: int | None = None
    section: Text | None = None  # Where to reread, if not the task's own part of the lesson.
    is_authored: bool = False  # The exercise's author wrote `hint`.


def get_worst_status(statuses: Sequence[Status]) -> Status:
    return max(statuses, key=STATUSES_BY_SEVERITY.index, default="passed")


@dataclass
class TaskRun:
    """The outcome of one task. Of hidden cases and of reruns it keeps only the status."""

    status: Status
    function: DefinitionStatus = field(default_factory=lambda: DefinitionStatus("ready"))
    top_level_failures: list[ExceptionInfo] = field(default_factory=list)
    ending: TerminationReason | None = None  # Why the child ended on the public cases, if it did.
    stack_lines: list[int] = field(default_factory=list)  # At that time, innermost first.
    evidence: Evidence | None = None  # From the file as written.
    printed: str = ""
    public_status: Status | None = None  # Set if the hidden cases lowered `status`.
    # The failed tasks that it calls. They may be the cause of anything in `evidence`.
    failed_dependencies: list[str] = field(default_factory=list)
    rerun_status: Status | None = None  # With reference dependencies: passed, partial or wrong.
    broken_caller: str = ""  # The task that fails because this one modifies its arguments.


@dataclass(frozen=True)
class Diagnosis:
    """What the student is shown about one failed task."""

    findings: list[Finding] = field(default_factory=list)
    pictures: list[Heatmap | SideBySide] = field(default_factory=list)
