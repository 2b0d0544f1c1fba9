"""The result of one check of `grader verify`, and the options of a run."""

from __future__ import annotations

from msgspec import Struct

from grader.course.exercise import Exercise


class CheckResult(Struct, frozen=True):
    claim: str
    errors: list[str]  # Empty when the claim holds.
    notes: list[str] = []  # For the author to judge. They fail nothing.


class VerificationOptions(Struct, frozen=True):
    seed_count: int
    mutant_seconds: float  # CPU time for automatic mutants. 0 skips them.


def format_count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def read_answers(exercise: Exercise, directory_name: str) -> dict[str, str]:
    """The source of each file in `right_answers` or `wrong_answers`, by file name."""
    paths = sorted(exercise.directory.glob(f"{directory_name}/*.py"))
    return {path.name: path.read_text(encoding="utf-8-sig") for path in paths}
