"""Matches a wrong answer's results against known mistakes and against omitted steps."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from grader.core.answer_key import PAIR_CASES, KnownMistake, Signature
from grader.core.evidence import Evidence, Finding
from grader.core.output import CaseOutput
from grader.core.trace import Omission
from grader.core.verdict import Cause
from grader.grading.comparison.projections import (
    MATCH_DISTANCE,
    compute_distances,
    compute_projection,
    format_shapes,
)
from grader.grading.hints import factors

_is_catalogue_enabled = True


@contextmanager
def disable_catalogues() -> Iterator[None]:
    """Ignore every `mistakes.py`, in all threads. For measuring the other evidence."""
    global _is_catalogue_enabled
    _is_catalogue_enabled = False
    try:
        yield
    finally:
        _is_catalogue_enabled = True


def match_omission(evidence: Evidence) -> Omission | None:
    """The step without which the solution gives the same results."""
    results = [each.actual for each in evidence.public if not each.sample.case.extreme]
    shapes, projection = format_shapes(results), compute_projection(results)
    if not projection.any():  # Many mistakes give zeros.
        return None
    matches = (
        omission
        for omission in evidence.key.profile.omissions
        if omission.shapes == shapes
        and (compute_distances(omission.projection, projection) <= MATCH_DISTANCE).all()
    )
    return next(matches, None)


def match_known_mistakes(evidence: Evidence) -> list[Finding]:
    """The simplest explanation: one mistake, two mistakes, or one and a constant factor."""
    if not _is_catalogue_enabled:
        return []
    ordinary = [each for each in evidence.public if not each.sample.case.extreme]
    results = [each.actual for each in ordinary]
    actual = compute_projection(results)
    if not actual.any():  # Many mistakes give zeros.
        return []

    def describe_signature(signature: Signature) -> list[Finding]:
        mistakes = [evidence.key.mistakes[index] for index in signature.mistakes]
        return [
            Finding(mistake.hint, Cause(mistake.name, mistake.title), is_authored=True)
            for mistake in mistakes
        ]

    singles = _select_comparable(evidence.key.signatures, 1, results)
    if single := _find_equal_signature(singles, actual):
        return describe_signature(single)
    if factors.explain_factor(ordinary):  # A factor alone is simpler than what follows.
        return []
    first = results[:PAIR_CASES]
    pairs = _select_comparable(evidence.key.signatures, 2, first)
    if pairs and (pair := _find_equal_signature(pairs, compute_projection(first))):
        return describe_signature(pair)
    for signature in singles:
        if factor := factors.find_common_factor(actual, signature.sketch):
            return [
                *describe_signature(signature),
                factors.describe_constant_factor(factor, is_additional=True),
            ]
    return []


def get_mistake(evidence: Evidence, finding: Finding) -> KnownMistake | None:
    """The known mistake that `finding` reports, if it reports one."""
    name = finding.cause.name if finding.cause else None
    return next((each for each in evidence.key.mistakes if each.name == name), None)


def _select_comparable(
    signatures: list[Signature], mistakes: int, results: list[CaseOutput]
) -> list[Signature]:
    shapes = format_shapes(results)
    return [each for each in signatures if len(each.mistakes) == mistakes and each.shapes == shapes]


def _find_equal_signature(signatures: list[Signature], projection: np.ndarray) -> Signature | None:
    if not signatures:
        return None
    stack = np.array([signature.sketch for signature in signatures])
    equal = (compute_distances(stack, projection) <= MATCH_DISTANCE).all(axis=1)
    return signatures[int(equal.argmax())] if equal.any() else None
