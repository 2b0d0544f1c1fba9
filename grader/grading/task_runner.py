"""Runs tasks in the sandbox: the public cases of all of them first, and then the hidden ones."""

from __future__ import annotations

import ast
from collections.abc import Callable, Collection, Sequence

from msgspec import structs

from grader.cases import Case
from grader.core import serialization
from grader.core.answer_key import AnswerKey, SolvedCase
from grader.core.errors import UsageError
from grader.core.evidence import CaseEvaluation, Evidence, TaskRun, get_worst_status
from grader.core.exercise import Limits, Task
from grader.core.messages import LoadRequest, RunRequest, Substitution
from grader.core.output import CaseOutput
from grader.core.verdict import Status
from grader.course.exercise import Exercise
from grader.course.source.definitions import iterate_definitions
from grader.course.source.outlines import get_body_outline
from grader.course.source.solution import extract_definitions
from grader.execution.sandbox.child_handle import ChildTerminatedError
from grader.execution.sandbox.host import Sandbox
from grader.execution.sandbox.session import Session
from grader.execution.sandbox.watchdog import Budget
from grader.grading.checker import create_checker, evaluate_outcome

STATUS_AT_LOAD: dict[str, Status] = {"blank": "blank", "missing": "blank", "broken": "error"}


class TaskRunner:
    """Runs files against one exercise's answer key. Safe to share between threads."""

    def __init__(
        self, exercise: Exercise, key: AnswerKey, sandbox: Sandbox, limits: Limits
    ) -> None:
        self.checker = create_checker(exercise)
        self.exercise = exercise
        self.key = key
        self.limits = limits
        self._sandbox = sandbox
        self._blanks = _get_stub_outlines(exercise)
        self._encoded_requests: dict[int, tuple[bytes, list[SolvedCase]]] = {}
        if exercise.scenarios:
            self._check_scenarios()

    def create_load_request(self, source: str) -> LoadRequest:
        """Sessions that share the request also share its growing `skipped_lines`."""
        return LoadRequest(source, self._blanks, [], scenarios=self.exercise.scenarios)

    def open_session(self, load: LoadRequest) -> Session:
        return Session(self._sandbox, self.limits, load, self.exercise.backend.name)

    def run_tasks(
        self,
        load: LoadRequest,
        tasks: Sequence[Task],
        should_defer: Callable[[str, set[str]], bool] = lambda task, failed: False,
    ) -> dict[str, TaskRun]:
        """Run `tasks` in one child. Omits a task if `should_defer(task, failed tasks)` is true."""
        runs: dict[str, TaskRun] = {}
        budgets = {task.name: Budget(self.limits.cpu_seconds) for task in tasks}
        with self.open_session(load) as session:
            try:
                loaded = session.start()
            except ChildTerminatedError as error:
                return {task.name: _create_terminated_run(error) for task in tasks}
            failed: set[str] = set()
            for task in tasks:
                function = loaded.functions[task.name]
                if function.state != "ready":
                    run = TaskRun(STATUS_AT_LOAD[function.state])
                elif failed and should_defer(task.name, failed):
                    continue
                else:
                    run = self._run_public_cases(session, task, budgets[task.name])
                run.function, run.top_level_failures = function, loaded.failures
                runs[task.name] = run
                if run.status != "passed":
                    failed.add(task.name)
            for name, run in runs.items():
                if run.status in ("passed", "partial") and self.key.tasks[name].hidden:
                    hidden_status = self._run_hidden_cases(session, name, budgets[name])
                    if (status := get_worst_status([run.status, hidden_status])) != run.status:
                        run.public_status, run.status = run.status, status
        return runs

    def run_with_reference(
        self, load: LoadRequest, task: Task, replaced: Collection[str], withheld: Collection[str]
    ) -> Status:
        """Run `task` with the reference's `replaced`, in a child that never holds `withheld`.

        That child holds solutions, so nothing but the status may be taken from it.
        """
        replaced, withheld = tuple(sorted(replaced)), tuple(sorted(withheld))
        source = extract_definitions(self.exercise.solution, replaced, withheld)
        kind = self.exercise.settings.kind
        examples = {
            name: [*solved.case.args.values()]
            for name in replaced
            for solved in self.key.tasks[name].public[:1]
            if kind != "network" and not solved.case.scenario
        }
        load = structs.replace(
            load,
            skipped_lines=[*load.skipped_lines],
            substitution=Substitution(
                source, [*replaced], [*withheld], examples, self.exercise.backend.name
            ),
        )
        return self.run_tasks(load, [task])[task.name].status

    def run_cases(
        self, session: Session, cases: list[SolvedCase], budget: Budget
    ) -> tuple[list[CaseEvaluation], str]:
        """Evaluate `cases` of one task, and return what was printed too.

        Pass a list of the answer key itself: the encoded request is cached for each list.
        """
        if id(cases) not in self._encoded_requests:
            request = self._encode_request([solved.case for solved in cases])
            self._encoded_requests[id(cases)] = request, cases
        response = session.run(self._encoded_requests[id(cases)][0], len(cases), budget)
        evaluations = [
            evaluate_outcome(self.checker, solved, outcome)
            for solved, outcome in zip(cases, response.outcomes, strict=True)
        ]
        return evaluations, response.printed

    def evaluate_case(self, source: str, case: Case) -> CaseOutput | None:
        """Run `case` on the file as written, in a fresh child. None if that gives no output."""
        with self.open_session(self.create_load_request(source)) as session:
            try:
                if session.start().functions[case.task].state != "ready":
                    return None
                budget = Budget(self.limits.cpu_seconds)
                (outcome,) = session.run(self._encode_request([case]), 1, budget).outcomes
            except ChildTerminatedError:
                return None
        return None if outcome.failure else outcome.output

    def _encode_request(self, cases: list[Case]) -> bytes:
        task = cases[0].task
        cases = [structs.replace(case, facts={}) for case in cases]
        request = RunRequest(
            task, self.exercise.backend.name, cases, self.key.tasks[task].forbidden
        )
        return serialization.encode_message(request)

    def _run_public_cases(self, session: Session, task: Task, budget: Budget) -> TaskRun:
        key = self.key.tasks[task.name]
        try:
            public, printed = self.run_cases(session, key.public, budget)
        except ChildTerminatedError as error:
            return _create_terminated_run(error)
        status = get_worst_status([evaluation.status for evaluation in public])
        if status == "error":  # An exception may leave the process in any state.
            session.terminate_child()
        return TaskRun(status, evidence=Evidence(task, key, public), printed=printed)

    def _run_hidden_cases(self, session: Session, task: str, budget: Budget) -> Status:
        try:
            hidden, _ = self.run_cases(session, self.key.tasks[task].hidden, budget)
        except ChildTerminatedError as error:
            return _create_terminated_run(error).status
        return get_worst_status([evaluation.status for evaluation in hidden])

    def _check_scenarios(self) -> None:
        """A `scenarios.py` that fails in the sandbox must not fail every student."""
        with self.open_session(
            LoadRequest("", {}, [], scenarios=self.exercise.scenarios)
        ) as session:
            try:
                causes = [f"{each.type}: {each.message}" for each in session.start().failures]
            except ChildTerminatedError as error:
                causes = [f"the process ended ({error.reason})"]
        if causes:
            path = self.exercise.directory / "scenarios.py"
            raise UsageError(f"{path} does not load in the sandbox: {causes[0]}")


def _create_terminated_run(error: ChildTerminatedError) -> TaskRun:
    status: Status = "timeout" if error.reason == "time" else "error"
    return TaskRun(status, ending=error.reason, stack_lines=error.lines, printed=error.printed)


def _get_stub_outlines(exercise: Exercise) -> dict[str, list[str]]:
    path = exercise.directory / "stub.py"
    try:
        definitions = dict(iterate_definitions(ast.parse(exercise.stub).body))
    except SyntaxError as error:
        raise UsageError(f"{path}:{error.lineno}: {error.msg}") from None
    names = [task.name for task in exercise.automatic_tasks]
    if missing := [name for name in names if name not in definitions]:
        raise UsageError(f"{path} does not define the task {missing[0]}")
    return {name: get_body_outline(definitions[name]) for name in names}
