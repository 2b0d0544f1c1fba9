"""Everything that an exercise's own modules import. It loads no framework."""

from grader.authoring.arguments import Mask, OneOf, Ragged, Real, Tokens, Whole, Words
from grader.authoring.inputs import Inputs
from grader.authoring.randomness import (
    check_bernoulli,
    check_categorical,
    check_distribution,
    check_dropout,
    check_normal,
    check_uniform,
)
from grader.authoring.scenarios import scenario
from grader.cases import Case, Observation
from grader.core.graph import Build
from grader.mistakes import Edit, Mistake
from grader.text import Text

__all__ = [
    "Build",
    "Case",
    "Edit",
    "Inputs",
    "Mask",
    "Mistake",
    "Observation",
    "OneOf",
    "Ragged",
    "Real",
    "Text",
    "Tokens",
    "Whole",
    "Words",
    "check_bernoulli",
    "check_categorical",
    "check_distribution",
    "check_dropout",
    "check_normal",
    "check_uniform",
    "scenario",
]
