"""Charges each fault to one task, by rerunning callers with the reference's dependencies."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations, islice

from grader.core.evidence import STATUSES_BY_SEVERITY, TaskRun
from grader.core.exercise import Task
from grader.core.messages import DefinitionStatus, LoadRequest
from grader.core.verdict import Status
from grader.grading.dependencies import FileDependencies
from grader.grading.task_runner import TaskRunner

MAX_RERUNS = 16  # For one task. It covers every subset of four failed dependencies.


class FaultAttribution:
    """Decides the status of each task of one file."""

    def __init__(
        self, runner: TaskRunner, load: LoadRequest, dependencies: FileDependencies
    ) -> None:
        self._runner = runner
        self._load = load
        self._dependencies = dependencies
        self._tasks = runner.exercise.automatic_tasks
        self._has_reference = not runner.exercise.is_handout
        self._runs: dict[str, TaskRun] = {}

    def run_all_tasks(self) -> dict[str, TaskRun]:
        self._runs = self._runner.run_tasks(self._load, self._tasks, self._should_defer)
        self._isolate_later_failures()
        for task in self._tasks:
            run = self._runs.get(task.name)
            if run is None or (run.status != "passed" and run.function.state == "ready"):
                self._resolve_task(task)
        if self._has_reference:
            self._check_modified_arguments()
        for name, run in self._runs.items():
            if run.status != "passed" and run.function.state == "ready" and not run.broken_caller:
                run.failed_dependencies = self._list_failed(
                    self._dependencies.find_called_tasks(name)
                )
        return self._runs

    def _isolate_later_failures(self) -> None:
        """A wrong task may have corrupted global state, so run each later failure alone."""
        follows_wrong_task = False
        for task in self._tasks:
            run = self._runs.get(task.name)
            if run and run.evidence and run.status != "passed":
                if follows_wrong_task:
                    self._runs |= self._runner.run_tasks(self._load, [task])
                follows_wrong_task |= run.status != "error"  # An error ends its child anyway.

    def _should_defer(self, task: str, failed: set[str]) -> bool:
        """A caller of a failed task most likely fails too, so its rerun comes first."""
        return self._has_reference and bool(failed & self._dependencies.find_called_tasks(task))

    def _list_failed(self, names: set[str]) -> list[str]:
        """Those of `names` that have not passed so far, in the exercise's order."""
        return [
            task.name
            for task in self._tasks
            if task.name in names
            and (task.name not in self._runs or self._runs[task.name].status != "passed")
        ]

    def _resolve_task(self, task: Task) -> None:
        """Give `task` its best status over the choices of which failed dependencies to replace."""
        replaceable = self._dependencies.find_replaceable_tasks(task.name)
        failed = self._list_failed(replaceable) if self._has_reference else []
        best: Status | None = None
        for replaced in islice(self._iterate_subsets(task, failed), MAX_RERUNS):
            status = self._runner.run_with_reference(self._load, task, replaced, [task.name])
            best = min(best or "wrong", status, key=STATUSES_BY_SEVERITY.index)
            if status == "passed":
                old_run = self._runs.get(task.name)
                function = old_run.function if old_run else DefinitionStatus("ready")
                self._runs[task.name] = TaskRun("passed", function, rerun_status=status)
                return
            if status == "timeout":  # Each further rerun could take the whole time limit too.
                break
        if task.name not in self._runs:
            self._runs |= self._runner.run_tasks(self._load, [task])
        run = self._runs[task.name]
        run.rerun_status = best
        if best == "partial" and run.status not in ("passed", "partial"):
            run.status, run.public_status = "partial", None

    def _iterate_subsets(self, task: Task, failed: list[str]) -> Iterator[list[str]]:
        """The non-empty subsets of `failed` to replace, the largest first.

        A caller may be right only with its own version of a dependency, such as one whose private
        cache it reads. A dependency that is blank, invalid or not called is always replaced.
        """
        called = self._dependencies.find_called_tasks(task.name) if failed else set()
        optional = [
            name
            for name in failed
            if name in called
            and (name not in self._runs or self._runs[name].function.state == "ready")
        ]
        for kept_count in range(len(optional) + 1):
            for kept in combinations(optional, kept_count):
                if replaced := [name for name in failed if name not in kept]:
                    yield replaced

    def _check_modified_arguments(self) -> None:
        """Fail a task that changes its arguments in place, if that breaks a caller."""
        suspects = [name for name, run in self._runs.items() if _has_modified_arguments(run)]
        for task in self._tasks if suspects else ():
            if self._runs[task.name].status == "passed":
                continue
            replaceable = self._dependencies.find_replaceable_tasks(task.name)
            own_suspects = [name for name in suspects if name in replaceable]
            failed = [name for name in self._list_failed(replaceable) if name not in suspects]
            if not self._try_without_suspects(task, own_suspects, failed):
                # The reference caller decides, so that the verdict holds while `task` is unfinished.
                for name in own_suspects:
                    replaced = {task.name, *failed}
                    status = self._runner.run_with_reference(self._load, task, replaced, [name])
                    if status != "passed":
                        self._mark_as_faulty(name, task)

    def _try_without_suspects(self, caller: Task, suspects: list[str], failed: list[str]) -> bool:
        """Pass `caller` if replacing the fewest of `suspects` makes it right, and charge those."""
        subsets = (
            subset for size in range(len(suspects)) for subset in combinations(suspects, size + 1)
        )
        run = self._runs[caller.name]
        for subset in islice(subsets, MAX_RERUNS) if run.function.state == "ready" else ():
            status = self._runner.run_with_reference(
                self._load, caller, {*subset, *failed}, [caller.name]
            )
            if status == "passed":
                self._runs[caller.name] = TaskRun("passed", run.function, rerun_status=status)
                for name in subset:
                    self._mark_as_faulty(name, caller)
                return True
        return False

    def _mark_as_faulty(self, name: str, caller: Task) -> None:
        run = self._runs[name]
        run.status, run.broken_caller = "wrong", run.broken_caller or caller.name


def _has_modified_arguments(run: TaskRun) -> bool:
    """Whether a passed task changes an argument that the solution leaves as it is."""
    return run.status == "passed" and any(
        set(evaluation.actual.modified_arguments)
        - set(evaluation.sample.expected.modified_arguments)
        for evaluation in (run.evidence.public if run.evidence else ())
    )
