"""Runs edits on the public cases, and counts the work that this takes."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from grader.core.answer_key import SolvedCase
from grader.core.backend_spec import BackendName
from grader.core.evidence import Evidence, get_worst_status
from grader.core.messages import CandidateResult
from grader.core.output import CaseOutput
from grader.core.verdict import Status
from grader.course.source.program import Program
from grader.grading.checker import ResultChecker
from grader.grading.repair.candidates import (
    RunCandidates,
    choose_screening_case,
    decode_output,
    decode_outputs,
    find_separating_arguments,
    fit_weight,
    get_candidate_status,
    interpolate_outputs,
    remove_gradients,
)
from grader.grading.repair.edits import SourceEdit
from grader.grading.repair.intermediates import Trace, match_projections, match_values

# Work units for running a candidate on one case, and for each operation that it evaluates.
# They approximate milliseconds. JAX compiles each operation for each new shape.
UNIT_COSTS: dict[BackendName, tuple[float, float]] = {
    "numpy": (0.35, 0.003),
    "tensorflow": (0.4, 0.04),
    "torch": (0.6, 0.015),
    "jax": (1.5, 0.1),
}
TRACE_COST_FACTOR = 3
# A candidate may take this multiple of the unedited program's steps, and at least the minimum.
STEP_LIMIT_FACTOR, MIN_STEP_LIMIT, MAX_STEP_LIMIT = 4, 600, 50_000
OTHER_CASE_STEP_FACTOR = 20  # The other cases may be larger than the screening case.
MAX_CONFIRMED_PER_ROW = 2
CONSTANT_KINDS = ("number", "index")


@dataclass
class SearchState:
    """A program that fails the screening case."""

    trace: Trace
    output: CaseOutput | None
    statuses: dict[bytes, Status] = field(default_factory=dict)  # By encoded output.
    # One edit for each distinct wrong output, with that output.
    failures: list[tuple[SourceEdit, CaseOutput]] = field(default_factory=list)
    nearest_edit: SourceEdit | None = None  # One that clearly improves the result.

    @property
    def program(self) -> Program:
        return self.trace.program


class EditEvaluator:
    def __init__(
        self,
        program: Program,
        evidence: Evidence,
        checker: ResultChecker,
        run: RunCandidates,
        backend: BackendName,
    ) -> None:
        self.program = program
        self._checker = checker
        self._run = run
        self._samples = [each.sample for each in evidence.public]
        self._failed_indices = [
            index for index, each in enumerate(evidence.public) if each.status != "passed"
        ]
        self.is_partial = get_worst_status([each.status for each in evidence.public]) == "partial"
        self.separating_arguments = find_separating_arguments(evidence)
        has_loops = any(isinstance(node, ast.For | ast.While) for node in program.parents)
        self.case_index = choose_screening_case(evidence, has_loops)
        self.full_sample = self._samples[self.case_index]
        self.value_sample = remove_gradients(self.full_sample)
        # One number says little about progress, so a scalar result is judged by its gradient.
        is_scalar = all(array.size == 1 for array in self.full_sample.expected.arrays.values())
        self.progress_sample = (
            self.full_sample if is_scalar or self.is_partial else self.value_sample
        )
        values = evidence.key.profile.values
        self._projections = values[self.case_index] if values else np.zeros((0, 3))
        self._base_units, self._operation_units = UNIT_COSTS[backend]
        self._step_limit = MAX_STEP_LIMIT
        self._step_units = 0.0
        self.candidate_units = self._base_units  # Of the unedited program.
        self.spent_units = 0.0

    def trace_program(self, program: Program) -> SearchState:
        (result,) = self._run_sources([program.get_sources()], [self.value_sample], True)
        trace = Trace(program, result.values, self._projections)
        if program is self.program:
            steps = min(result.step_count, MAX_STEP_LIMIT)
            self._step_limit = min(max(STEP_LIMIT_FACTOR * steps, MIN_STEP_LIMIT), MAX_STEP_LIMIT)
            self._step_units = trace.count_operations() * self._operation_units / (steps + 1)
            self.candidate_units += self._step_units * (steps + 1)
        return SearchState(trace, decode_output(result))

    def is_reproduced(self, state: SearchState) -> bool:
        """Whether the normalized program fails as the file does. If not, edits prove nothing."""
        return self.is_partial or self._get_status(self.value_sample, state.output) != "passed"

    def trace_edits(
        self, state: SearchState, edits: Sequence[SourceEdit], sample: SolvedCase
    ) -> list[tuple[int, CaseOutput | None]]:
        """For each edit, how many more of the solution's values it computes, and its output."""
        sources = [state.program.apply_splices(edit.splices).get_sources() for edit in edits]
        return [
            (self._count_new_matches(state, result), decode_output(result))
            for result in self._run_sources(sources, [sample], True)
        ]

    def is_unconfirmed_after_edit(
        self, state: SearchState, edit: SourceEdit, target: ast.Name
    ) -> bool:
        """Whether `edit` changes the floats in `target` to others that the solution lacks."""
        old = state.trace.values.get(target)
        if not (old and old.projection):
            return False
        edited = self.trace_program(state.program.apply_splices(edit.splices)).trace
        new = next((each for each in edited.values.values() if each.key == old.key), None)
        if not (new and new.projection and new.kind == "float"):
            return False
        change = edit.weight * np.subtract(new.projection, old.projection)
        matches = match_projections(change + old.projection, self._projections)
        return bool(change.any()) and not matches.any()

    def screen_edits(
        self, state: SearchState, edits: Sequence[SourceEdit], measures_progress: bool
    ) -> list[SourceEdit]:
        """Those that pass the screening case. The others are added to `state.failures`."""
        sources = [self._get_sources(state, edit) for edit in edits]
        has_gradients = self.is_partial or measures_progress
        sample = self.progress_sample if has_gradients else self.value_sample
        results = self._run_sources(sources, [sample])
        screened: list[SourceEdit] = []
        for edit, result in zip(edits, results, strict=True):
            if edit.is_fitted:
                if (weight := self._fit_edit(state, decode_output(result))) is not None:
                    screened.append(replace(edit, weight=weight))
                continue
            if result.outputs not in state.statuses:
                output = decode_output(result)
                state.statuses[result.outputs] = self._get_status(sample, output)
                if output:
                    state.failures.append((edit, output))
            if state.statuses[result.outputs] in ("passed", "" if self.is_partial else "partial"):
                screened.append(edit)
        return screened

    def confirm_edits(
        self, state: SearchState, screened: list[SourceEdit], needs_proof: bool
    ) -> list[tuple[SourceEdit, Status]]:
        """The edits that pass all the public cases, or that earn partial credit.

        Without `needs_proof` the cause is known, and the screening case suffices for its line.
        """
        if not needs_proof and (exact := [edit for edit in screened if not edit.is_fitted]):
            return [(edit, "passed") for edit in exact]
        second = next((index for index in self._failed_indices if index != self.case_index), None)
        # A fitted edit fits any one number, and a small case lets many edits through.
        if len(screened) > 1 and second is not None and not self._samples[second].case.extreme:
            sample = remove_gradients(self._samples[second])
            results = zip(screened, self._run_screened(state, screened, [sample]), strict=True)
            screened = [
                each
                for each, outputs in results
                if get_candidate_status(self._checker, [sample], outputs) == "passed"
            ]
        rows = [edit.node.lineno for edit in screened]
        screened = [
            each
            for index, each in enumerate(screened)
            if rows[:index].count(rows[index]) < MAX_CONFIRMED_PER_ROW
        ]
        confirmed: list[tuple[SourceEdit, Status]] = []
        all_outputs = self._run_screened(state, screened, self._samples)
        for edit, outputs in zip(screened, all_outputs, strict=True):
            status = get_candidate_status(self._checker, self._samples, outputs)
            if status in ("passed", "partial"):
                confirmed.append((edit, status))
            elif outputs and self._is_hard_coded(state, edit, outputs):
                # No constant serves all cases. This ranks like a repair for partial credit.
                edit = replace(edit, kind="hard-coded-size", fragments=(edit.node,))
                confirmed.append((edit, "partial"))
        return confirmed

    def _count_new_matches(self, state: SearchState, result: CandidateResult) -> int:
        """A lost match is not counted: a repair on another route may lose one rightly."""
        is_matched = match_values(result.values, self._projections).any(axis=0)
        return int((is_matched & ~state.trace.is_matched).sum())

    def _get_status(self, sample: SolvedCase, output: CaseOutput | None) -> Status:
        return get_candidate_status(self._checker, [sample], [output] if output else None)

    def _get_sources(self, state: SearchState, edit: SourceEdit) -> dict[str, str]:
        if state.program is self.program:
            return self.program.get_sources(edit.splices)
        return state.program.apply_splices(edit.splices).get_sources()

    def _run_sources(
        self, sources: list[dict[str, str]], samples: Sequence[SolvedCase], is_traced: bool = False
    ) -> list[CandidateResult]:
        if not sources:
            return []
        cases = [sample.case for sample in samples]
        is_screening = len(cases) == 1 and cases[0].args is self.full_sample.case.args
        factor = 1 if is_screening else OTHER_CASE_STEP_FACTOR * len(cases)
        results = self._run(sources, cases, factor * self._step_limit, is_traced)
        units = sum(
            self._base_units * len(cases) + self._step_units * (result.step_count + len(cases))
            for result in results
        )
        self.spent_units += units * (TRACE_COST_FACTOR if is_traced else 1)
        return results

    def _run_screened(
        self, state: SearchState, screened: list[SourceEdit], samples: Sequence[SolvedCase]
    ) -> list[list[CaseOutput] | None]:
        """Each edit's outputs. Those of a fitted edit are interpolated to its weight."""
        sources = [self._get_sources(state, edit) for edit in screened]
        if any(edit.is_fitted for edit in screened):
            sources.append(state.program.get_sources())
        decoded = [
            decode_outputs(each, len(samples)) for each in self._run_sources(sources, samples)
        ]
        for index, edit in enumerate(screened):
            if edit.is_fitted:
                pairs = zip(decoded[-1] or [], decoded[index] or [], strict=False)
                decoded[index] = [interpolate_outputs(*pair, edit.weight) for pair in pairs] or None
        return decoded[: len(screened)]

    def _fit_edit(self, state: SearchState, output: CaseOutput | None) -> float | None:
        if self.is_partial or not output or not state.output:
            return None
        weight = fit_weight(state.output, output, self.value_sample.expected)
        if weight is None or abs(weight + 1) < 1e-3:  # A factor of 0 removes the term.
            return None
        fitted = interpolate_outputs(state.output, CaseOutput(output.value), weight)
        return weight if self._get_status(self.value_sample, fitted) == "passed" else None

    def _is_hard_coded(
        self, state: SearchState, edit: SourceEdit, outputs: list[CaseOutput]
    ) -> bool:
        """Whether another constant passes all the cases that the student's constant fails."""
        if edit.kind not in CONSTANT_KINDS or edit.is_fitted or state.program is not self.program:
            return False
        return all(
            self._get_status(self._samples[index], outputs[index]) == "passed"
            for index in self._failed_indices
        )
