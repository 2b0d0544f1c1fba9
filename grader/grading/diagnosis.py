"""The stage after the verdict: gathers evidence on public cases, the cheapest first."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

from grader.core.evidence import (
    CaseEvaluation,
    Diagnosis,
    Evidence,
    Finding,
    TaskRun,
    get_worst_status,
)
from grader.core.exercise import Task
from grader.core.messages import LoadRequest
from grader.course.source.excerpts import Excerpt, ExcerptCutter
from grader.execution.sandbox.host import ChildTerminatedError
from grader.execution.sandbox.session import Session
from grader.execution.sandbox.watchdog import Budget
from grader.grading.hints import advice, factors, known, loading, repairs
from grader.grading.hints.composition import prefix_line, shorten_finding
from grader.grading.hints.exceptions import SYMPTOM_CAUSES
from grader.grading.hints.structure import explain_structure
from grader.grading.hints.syntax_trees import SubmissionTree, find_return_line
from grader.grading.hints.termination import explain_termination
from grader.grading.numeric_checker import NumericChecker
from grader.grading.repair.investigation import FULL_SEARCH, LINE_ONLY, SINGLE_EDIT, Investigator
from grader.grading.repair.localization import find_only_suspect
from grader.grading.repair.results import SearchResult
from grader.grading.task_runner import TaskRunner


class TaskDiagnoser:
    """Never changes a status. Safe to share between threads."""

    def __init__(self, runner: TaskRunner) -> None:
        self._runner = runner
        self._cutter = ExcerptCutter(runner.exercise)
        self._investigator = Investigator(runner)

    def diagnose_task(
        self, session: Session, load: LoadRequest, task: Task, run: TaskRun
    ) -> Diagnosis:
        """`session` starts its child on first use. It has seen no solution and no hidden case."""
        tree = SubmissionTree(load.source, load.blanks, self._cutter.stub_rows)
        if violation := advice.explain_rule_violation(task, run, tree):
            return Diagnosis([violation])
        findings = self._list_findings(session, task, run, tree)
        pictures = self._runner.checker.draw_pictures(run.evidence) if run.evidence else []
        return Diagnosis(findings, pictures)

    def _list_findings(
        self, session: Session, task: Task, run: TaskRun, tree: SubmissionTree
    ) -> list[Finding]:
        if run.function.state != "ready":
            return [
                loading.explain_definition(task.name, run.function, run.top_level_failures, tree)
            ]
        if conflict := loading.explain_conflict(run.function, tree):
            return [conflict]
        if run.failed_dependencies:
            return advice.explain_failed_dependencies(task, run, tree)
        if run.ending:
            return [
                explain_termination(run, tree, self._runner.limits, self._runner.exercise.backend)
            ]
        evidence, checker = run.evidence, self._runner.checker
        if evidence is None or all(each.status == "passed" for each in evidence.public):
            return []
        exception = advice.explain_first_exception(run, tree)
        if not isinstance(checker, NumericChecker):
            return [*([exception] if exception else []), *checker.diagnose_public_cases(evidence)]
        if exception:
            return self._diagnose_exception(session, evidence, tree, exception)
        if findings := checker.diagnose_public_cases(evidence):
            return self._locate_findings(evidence, tree, findings)
        return self._diagnose_wrong_result(session, checker, evidence, tree)

    def _diagnose_exception(
        self, session: Session, evidence: Evidence, tree: SubmissionTree, exception: Finding
    ) -> list[Finding]:
        if exception.cause is None or exception.cause.name not in SYMPTOM_CAUSES:
            return [exception]
        if excerpt := self._cutter.cut_excerpt(tree.statements, evidence.task.name):
            result = self._investigator.investigate_failure(excerpt, evidence, FULL_SEARCH)
            if result.repairs:
                return [*_explain_repairs(result, excerpt), shorten_finding(exception)]
        if any(each.status == "passed" for each in evidence.public):
            return [exception, *self._diagnose_with_probes(session, evidence)]
        return [exception]

    def _locate_findings(
        self, evidence: Evidence, tree: SubmissionTree, findings: list[Finding]
    ) -> list[Finding]:
        """`findings` give the cause: a known mistake, or the reason for partial credit."""
        if (excerpt := self._cutter.cut_excerpt(tree.statements, evidence.task.name)) is None:
            return findings
        is_partial = get_worst_status([each.status for each in evidence.public]) == "partial"
        get_line = excerpt.line_map.get_line
        location = find_only_suspect(excerpt.program, has_right_values=is_partial)
        wrapped_rows = frozenset() if is_partial else excerpt.find_wrapped_rows()
        if location and location.row not in wrapped_rows:
            return [prefix_line(findings[0], get_line(location)), *findings[1:]]
        omission = None if is_partial else known.match_omission(evidence)
        mistake = None if is_partial else known.get_mistake(evidence, findings[0])
        effort = LINE_ONLY._replace(wrapped_rows=wrapped_rows)
        result = self._investigator.investigate_failure(
            excerpt, evidence, effort, omission, mistake
        )
        localization = result.localization
        proven = (
            *(repair.location for repair in result.repairs),
            localization.unsafe_operation if is_partial else None,
            localization.omission_site,
            localization.first_wrong,
            localization.suspects[0] if len(localization.suspects) == 1 else location,
        )
        if location := next(filter(None, proven), None):
            return [prefix_line(findings[0], get_line(location)), *findings[1:]]
        unexplained = replace(localization, last_confirmed=None)  # The cause says enough.
        return [*findings, *repairs.explain_localization(unexplained, get_line)]

    def _diagnose_wrong_result(
        self, session: Session, checker: NumericChecker, evidence: Evidence, tree: SubmissionTree
    ) -> list[Finding]:
        ordinary = [each for each in evidence.public if not each.sample.case.extreme]
        structure = explain_structure(ordinary)
        if structure and structure[0].cause and structure[0].cause.name == "result-structure":
            return_line = find_return_line(evidence.task.name, tree)
            structure = [prefix_line(structure[0], return_line)]
        objections = checker.find_objections(evidence)
        omission = known.match_omission(evidence)
        result, located = SearchResult(), []
        if excerpt := self._cutter.cut_excerpt(tree.statements, evidence.task.name):
            effort = SINGLE_EDIT if omission else FULL_SEARCH
            result = self._investigator.investigate_failure(excerpt, evidence, effort, omission)
            located = repairs.explain_localization(result.localization, excerpt.line_map.get_line)
            if result.repairs:
                factor = [] if objections else [factors.explain_factor(ordinary)]
                symptoms = [each for each in (*objections, *factor) if each]
                return [*_explain_repairs(result, excerpt), *map(shorten_finding, symptoms[:1])]
            if omission and (site := result.localization.omission_site):
                line = excerpt.line_map.get_line(site)
                return [prefix_line(repairs.explain_omission(omission), line)]
        if omission:
            return [repairs.explain_omission(omission), *located]
        if structure and structure[0].line:
            return structure
        findings = objections or self._diagnose_with_probes(session, evidence)
        return findings if any(each.line for each in findings) else [*findings, *located]

    def _diagnose_with_probes(self, session: Session, evidence: Evidence) -> list[Finding]:
        probes: list[CaseEvaluation] = []
        if evidence.key.probes:
            budget = Budget(self._runner.limits.cpu_seconds)
            with suppress(ChildTerminatedError):
                probes = self._runner.run_cases(session, evidence.key.probes, budget)[0]
        return self._runner.checker.diagnose_with_probes(replace(evidence, probes=probes))


def _explain_repairs(result: SearchResult, excerpt: Excerpt) -> list[Finding]:
    return [repairs.explain_repair(each, excerpt.line_map.get_line) for each in result.repairs]
