"""The judge's side of running candidates: sends source code, and compares what comes back."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import replace

from grader.core import serialization
from grader.core.answer_key import SolvedCase
from grader.core.evidence import Evidence, get_worst_status
from grader.core.messages import CandidateResult, Outcome
from grader.core.output import CaseOutput, Tree
from grader.core.verdict import Status
from grader.grading.checker import ResultChecker, evaluate_outcome

# Takes the candidates' sources, the cases, the step limit and whether to trace.
type RunCandidates = Callable[[list[dict[str, str]], list[Any], int, bool], list[CandidateResult]]

SMALL_CASE_ELEMENTS = 2000  # Below this size, vectorized code spends its time on overhead.

_output_decoder = serialization.create_decoder(list[CaseOutput])


def choose_screening_case(evidence: Evidence, has_loops: bool) -> int:
    """The index of the public case on which candidates run first: a small one that fails."""
    status = get_worst_status([each.status for each in evidence.public])

    def get_priority(index: int) -> tuple[bool, int]:
        case = evidence.public[index].sample.case
        size = sum(np.size(value) for value in case.args.values() if isinstance(value, np.ndarray))
        # An axis of length 1 hides mistakes, and makes many edits look alike.
        shapes = [each.shape for each in evidence.public[index].sample.expected.arrays.values()]
        is_degenerate = has_loops and any(1 in shape[:-1] for shape in shapes)
        return case.extreme or is_degenerate, size if has_loops else max(size, SMALL_CASE_ELEMENTS)

    failing = [index for index, each in enumerate(evidence.public) if each.status == status]
    return min(failing, key=get_priority)


def find_separating_arguments(evidence: Evidence) -> set[str]:
    """The scalar arguments that have one value on all passed cases, and never on a failed one."""
    passed = [each.sample.case.args for each in evidence.public if each.status == "passed"]
    failed = [each.sample.case.args for each in evidence.public if each.status != "passed"]
    return {
        name
        for name, value in (passed[0].items() if passed else ())
        if isinstance(value, int | float)
        and all(np.array_equal(args.get(name, ()), value) for args in passed)
        and not any(np.array_equal(args.get(name, ()), value) for args in failed)
    }


def remove_gradients(sample: SolvedCase) -> SolvedCase:
    return SolvedCase(replace(sample.case, gradients=()), replace(sample.expected, gradients={}))


def decode_outputs(result: CandidateResult, case_count: int) -> list[CaseOutput] | None:
    """None if the candidate raised, or the child sent anything else than one output per case."""
    with suppress(msgspec.DecodeError, ValueError, TypeError, OverflowError, RecursionError):
        outputs: list[CaseOutput] = _output_decoder.decode(result.outputs)
        if len(outputs) == case_count:
            return outputs
    return None


def decode_output(result: CandidateResult) -> CaseOutput | None:
    outputs = decode_outputs(result, 1)
    return outputs[0] if outputs else None


def get_candidate_status(
    checker: ResultChecker, samples: Sequence[SolvedCase], outputs: Sequence[CaseOutput] | None
) -> Status:
    if outputs is None:
        return "error"
    try:
        return get_worst_status(
            [
                evaluate_outcome(checker, sample, Outcome(output)).status
                for sample, output in zip(samples, outputs, strict=True)
            ]
        )
    except Exception:  # `accept.py` need not handle every result that an edit can produce.
        return "error"


def measure_similarity(actual: CaseOutput | None, expected: CaseOutput) -> float:
    """From 1 to 3 for a result of the expected structure, and less for any other."""
    if actual is None or actual.structure != expected.structure:
        return -1 if actual is None else 0
    actual_arrays = actual.arrays | actual.gradients
    scores: list[float] = []
    with np.errstate(all="ignore"):
        for name, array in (expected.arrays | expected.gradients).items():
            if (other := actual_arrays.get(name)) is None or other.shape != array.shape:
                scores.append(0)
                continue
            x, y = other.ravel().astype(np.float64), array.ravel().astype(np.float64)
            is_used = (x != 0) | (y != 0)
            share = (np.abs(x - y) <= 1e-3 * np.abs(y))[is_used].mean() if is_used.any() else 1
            cosine = abs(x @ y) / np.sqrt((x @ x) * (y @ y)) if is_used.any() else 1
            scores.append(float(share + (cosine**4 if np.isfinite(cosine) else 0)))
    return 1 + float(np.mean(scores)) if scores else 1


def fit_weight(base: CaseOutput, probe: CaseOutput, expected: CaseOutput) -> float | None:
    """The least-squares `t` in `expected = base + t * (probe - base)`."""
    if not (expected.arrays and base.structure == probe.structure == expected.structure):
        return None
    with np.errstate(all="ignore"):
        x, y, z = (
            np.concatenate([array.ravel() for array in output.arrays.values()]).astype(np.float64)
            for output in (base, probe, expected)
        )
        weight = float((z - x) @ (y - x) / ((y - x) @ (y - x)))
    return weight if abs(weight) < 1e4 else None


def interpolate_outputs(base: CaseOutput, probe: CaseOutput, weight: float) -> CaseOutput:
    def interpolate_tree(first: Tree, second: Tree) -> Tree:
        if isinstance(first, dict):
            return {key: interpolate_tree(first[key], second[key]) for key in first}
        if isinstance(first, list):
            return [interpolate_tree(*pair) for pair in zip(first, second, strict=True)]
        if isinstance(first, np.ndarray) and first.dtype.kind == "f":
            return np.asarray(first + weight * (second.astype(np.float64) - first))
        return first

    shapes = [{key: array.shape for key, array in each.gradients.items()} for each in (base, probe)]
    if base.structure != probe.structure or shapes[0] != shapes[1]:
        return base
    with np.errstate(all="ignore"):
        return CaseOutput(
            interpolate_tree(base.value, probe.value),
            interpolate_tree(base.gradients, probe.gradients),
        )
