"""What a key holds. It has no source code and no seed, so its public part can be handed out."""

from __future__ import annotations

import numpy as np
from msgspec import Struct, structs

from grader.cases import Case
from grader.core.output import CaseOutput
from grader.core.trace import SolutionProfile
from grader.text import Text

# There are hundreds of pairs of mistakes, so each runs on this many cases only.
PAIR_CASES = 2
FORMAT = 2  # Of a handout's key. Format 1 has no `format` field.


class SolvedCase(Struct, frozen=True):
    case: Case
    expected: CaseOutput
    varied: str = ""  # For a probe: the one argument that differs from the first public case.


class KnownMistake(Struct, frozen=True):
    name: str
    title: Text
    hint: Text
    # For each public case, the projections of the intermediate values that this mistake causes.
    wrong_values: list[np.ndarray] = []


class Signature(Struct, frozen=True):
    """What one mistake gives on the ordinary public cases, or two give on the first of them."""

    mistakes: list[int]  # Indices into `TaskAnswerKey.mistakes`.
    shapes: str
    sketch: np.ndarray


class TaskAnswerKey(Struct, frozen=True):
    public: list[SolvedCase]
    hidden: list[SolvedCase]
    probes: list[SolvedCase]
    mistakes: list[KnownMistake] = []
    signatures: list[Signature] = []
    forbidden: tuple[str, ...] = ()  # `Task.forbidden`, with import aliases resolved.
    profile: SolutionProfile = SolutionProfile()


class AnswerKey(Struct, frozen=True):
    tasks: dict[str, TaskAnswerKey]  # A manual task has none.
    input_files: dict[str, str] = {}  # The hash of each file that was read to build the key.
    format: int = FORMAT

    def drop_hidden_cases(self) -> AnswerKey:
        """The key of a handout. It also lacks the omissions, which describe the solution's steps."""
        return AnswerKey(
            {
                name: structs.replace(task, hidden=[], profile=SolutionProfile(task.profile.values))
                for name, task in self.tasks.items()
            }
        )
