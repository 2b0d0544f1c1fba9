"""Runs a trace and a repair search in a child of their own, and shares equal searches."""

from __future__ import annotations

import threading
from collections import OrderedDict
from typing import Any, NamedTuple

from msgspec.structs import replace

from grader.core import serialization
from grader.core.answer_key import KnownMistake
from grader.core.evidence import Evidence
from grader.core.messages import CandidateRequest, CandidateResult, LoadRequest
from grader.core.trace import Omission
from grader.course.source.excerpts import Excerpt
from grader.execution.sandbox.host import ChildTerminatedError
from grader.execution.sandbox.session import Session
from grader.execution.sandbox.watchdog import Budget
from grader.grading.repair.evaluation import EditEvaluator
from grader.grading.repair.localization import locate_mistake
from grader.grading.repair.results import SearchResult
from grader.grading.repair.search import MAX_EDITS, RepairSearch, merge_rewrites
from grader.grading.task_runner import TaskRunner

MAX_CACHED_SEARCHES = 2000
UNITS_PER_SUSPECT = 70  # For each suspect statement, when only the line is needed.
MAX_TERMINATIONS = 2  # Batches that may take the child down before the search ends.


class Effort(NamedTuple):
    budget: float  # In the work units of `EditEvaluator`.
    max_edits: int
    needs_cause: bool  # If not, a single suspect statement makes the search unnecessary,
    wrapped_rows: frozenset[int] = frozenset()  # unless it takes several lines of the file.


LINE_ONLY = Effort(600, 2, needs_cause=False)
SINGLE_EDIT = Effort(500, 1, needs_cause=True)
FULL_SEARCH = Effort(1700, MAX_EDITS, needs_cause=True)


class _SearchAborted(Exception):
    pass


class Investigator:
    """Safe to share between threads."""

    def __init__(self, runner: TaskRunner) -> None:
        self._runner = runner
        self._backend = runner.exercise.backend.name
        self._results: OrderedDict[tuple[str, str, Effort], SearchResult] = OrderedDict()
        self._lock = threading.Lock()

    def investigate_failure(
        self,
        excerpt: Excerpt,
        evidence: Evidence,
        effort: Effort,
        omission: Omission | None = None,
        mistake: KnownMistake | None = None,
    ) -> SearchResult:
        """The child loads `excerpt.source` and nothing else, so that text determines the result."""
        key = (evidence.task.name, excerpt.source, effort)
        with self._lock:
            if key in self._results:
                self._results.move_to_end(key)
                return self._results[key]
        load = LoadRequest(excerpt.source, {}, [], scenarios=self._runner.exercise.scenarios)
        with self._runner.open_session(load) as session:
            result = self._search(session, excerpt, evidence, effort, omission, mistake)
        with self._lock:
            self._results[key] = result
            if len(self._results) > MAX_CACHED_SEARCHES:
                self._results.popitem(last=False)
        return result

    def _search(
        self,
        session: Session,
        excerpt: Excerpt,
        evidence: Evidence,
        effort: Effort,
        omission: Omission | None,
        mistake: KnownMistake | None,
    ) -> SearchResult:
        termination_count = 0

        def run_candidates(
            candidates: list[dict[str, str]], cases: list[Any], step_limit: int, is_traced: bool
        ) -> list[CandidateResult]:
            nonlocal termination_count
            cases = [replace(case, facts={}) for case in cases]
            request = CandidateRequest(self._backend, cases, candidates, step_limit, is_traced)
            try:
                budget = Budget(self._runner.limits.cpu_seconds)
                results = session.run(serialization.encode_message(request), 0, budget).candidates
            except ChildTerminatedError:
                results = []
            if len(results) == len(candidates):
                return results
            if (termination_count := termination_count + 1) > MAX_TERMINATIONS:
                raise _SearchAborted
            return [CandidateResult()] * len(candidates)

        checker = self._runner.checker
        evaluator = EditEvaluator(excerpt.program, evidence, checker, run_candidates, self._backend)
        state = evaluator.trace_program(excerpt.program)
        if not state.trace.values or not evaluator.is_reproduced(state):
            return SearchResult()
        if omission:
            operand = omission.operands[evaluator.case_index]
            state.trace.mark_omission_sites(operand, prefers_reader=omission.is_inline)
        if mistake and mistake.wrong_values:
            wrong_values = mistake.wrong_values[evaluator.case_index]
            state.trace.narrow_suspects(evidence.task.name, wrong_values)
        localization = locate_mistake(state.trace)
        budget = effort.budget
        if not effort.needs_cause:
            rows = [suspect.row for suspect in localization.suspects]
            if (len(rows) == 1 and rows[0] not in effort.wrapped_rows) or (
                evaluator.is_partial and localization.unsafe_operation
            ):
                return SearchResult((), localization)
            budget = min(budget, UNITS_PER_SUSPECT * max(len(rows), 2))
        try:
            repairs = RepairSearch(evaluator, effort.needs_cause).find_repairs(
                state, budget, effort.max_edits
            )
        except _SearchAborted:
            repairs = []
        if not repairs and state.nearest_edit:
            localization = locate_mistake(state.trace, state.nearest_edit.node)
        return SearchResult(merge_rewrites(repairs), localization)
