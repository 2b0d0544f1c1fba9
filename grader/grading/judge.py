"""From a file's source to its task results: statuses first, and then the hints."""

from __future__ import annotations

import logging
from collections.abc import Callable, Mapping

from grader.core.answer_key import AnswerKey
from grader.core.errors import GraderError, UsageError, describe_error
from grader.core.evidence import Diagnosis, TaskRun
from grader.core.exercise import Limits, Task
from grader.core.messages import LoadRequest
from grader.core.verdict import CaseResult, Span, TaskResult
from grader.course.exercise import Exercise
from grader.course.source.definitions import locate_answers, scan_defined_names
from grader.execution.sandbox.host import Sandbox
from grader.grading.attribution import FaultAttribution
from grader.grading.dependencies import ExerciseDependencies, FileDependencies
from grader.grading.diagnosis import TaskDiagnoser
from grader.grading.hints.advice import HIDDEN
from grader.grading.hints.composition import format_hint
from grader.grading.task_runner import TaskRunner
from grader.text import Text

log = logging.getLogger(__name__)


class Judge:
    """Grades files of one exercise. Safe to share between threads."""

    def __init__(
        self, exercise: Exercise, key: AnswerKey, sandbox: Sandbox, limits: Limits
    ) -> None:
        self._exercise = exercise
        self.runner = TaskRunner(exercise, key, sandbox, limits)
        self._dependencies = ExerciseDependencies(exercise, key)
        self._diagnoser = TaskDiagnoser(self.runner)

    def grade_source(
        self, source: str, on_scored: Callable[[list[TaskResult]], None] | None = None
    ) -> list[TaskResult]:
        """`on_scored` receives the results without hints, which take longer.

        Any failure that is not the student's raises `GraderError`, and gives no results.
        """
        try:
            load = self.runner.create_load_request(source)
            dependencies = FileDependencies(source, self._dependencies)
            runs = FaultAttribution(self.runner, load, dependencies).run_all_tasks()
            for name, run in runs.items():
                if run.function.state == "missing" and name in scan_defined_names(source):
                    run.status = "error"  # It is in the file, where Python does not define it.
            if on_scored:
                on_scored(self._create_results(source, runs, {}))
            return self._create_results(source, runs, self._diagnose_failures(load, runs))
        except GraderError:
            raise
        except Exception as error:
            cause = str(error) if isinstance(error, UsageError) else describe_error(error)
            raise GraderError(f"the grader failed on this file: {cause}") from error

    def _diagnose_failures(
        self, load: LoadRequest, runs: Mapping[str, TaskRun]
    ) -> dict[str, Diagnosis]:
        """An exception costs only that task's hint. A machine failure must not be cached."""
        diagnoses = {}
        with self.runner.open_session(load) as session:
            for task in self._exercise.automatic_tasks:
                if (run := runs[task.name]).status == "passed":
                    continue
                try:
                    diagnoses[task.name] = self._diagnoser.diagnose_task(session, load, task, run)
                except GraderError:
                    raise
                except Exception as error:
                    log.warning("no hint for %s: %s", task.name, describe_error(error))
                    session.terminate_child()
        return diagnoses

    def _create_results(
        self, source: str, runs: Mapping[str, TaskRun], diagnoses: Mapping[str, Diagnosis]
    ) -> list[TaskResult]:
        # A manual task has no run, and a task that passed only its rerun has no location.
        unlocated = [
            task.name
            for task in self._exercise.tasks
            if task.manual or (runs[task.name].rerun_status and not runs[task.name].function.span)
        ]
        spans = locate_answers(source, self._exercise.task_names) if unlocated else {}
        return [
            self._create_result(
                task,
                runs.get(task.name) or TaskRun("pending"),
                diagnoses.get(task.name, Diagnosis()),
                spans.get(task.name),
            )
            for task in self._exercise.tasks
        ]

    def _create_result(
        self, task: Task, run: TaskRun, diagnosis: Diagnosis, span: Span | None
    ) -> TaskResult:
        shares = {"passed": 1.0, "partial": self._exercise.settings.partial_credit}
        findings = [*diagnosis.findings, *([HIDDEN] if run.public_status else [])]
        return TaskResult(
            name=task.name,
            status=run.status,
            score=task.points * shares.get(run.status, 0.0),
            max_score=task.points,
            hint=format_hint(task, findings),
            causes=[finding.cause for finding in findings if finding.cause],
            line=next((finding.line for finding in findings if finding.line), None),
            span=run.function.span or span,
            printed=run.printed,
            cases=self._describe_public_cases(run),
            pictures=diagnosis.pictures,
            public_status=run.public_status,
            public_score=task.points * shares[run.public_status] if run.public_status else None,
            public_hint=format_hint(task, diagnosis.findings) if run.public_status else Text(),
        )

    def _describe_public_cases(self, run: TaskRun) -> list[CaseResult]:
        describe_output = self.runner.checker.describe_output
        return [
            CaseResult(
                evaluation.sample.case.name,
                evaluation.status == "passed",
                describe_output(evaluation.sample.expected),
                failure.type
                if (failure := evaluation.outcome.failure)
                else describe_output(evaluation.actual),
            )
            for evaluation in (run.evidence.public if run.evidence else ())
        ]
