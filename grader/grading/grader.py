"""The entry point that the command line, the web page, the pytest file and a cluster all call."""

from __future__ import annotations

import hashlib
import re
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Self

from msgspec import structs

from grader.core.backend_spec import get_backend_spec
from grader.core.errors import GraderError, UsageError, describe_error
from grader.core.submission import Submission
from grader.core.verdict import TaskResult, Verdict
from grader.course.exercise import Exercise
from grader.execution.environment import choose_keras_backend
from grader.execution.isolation import IsolationMode
from grader.execution.sandbox.config import SandboxConfig
from grader.execution.sandbox.host import Sandbox
from grader.grading import devices
from grader.grading.answer_key.cache import compute_exercise_digest, load_answer_key
from grader.grading.build_check import SCRIPT_NAME, BuildChecker, BuildCheckResult, find_script
from grader.text import Text

if TYPE_CHECKING:
    from grader.core.answer_key import AnswerKey
    from grader.grading.judge import Judge

TENSORFLOW_IMPORT_PATTERN = re.compile(r"\b(import|from) [\w, ]{0,80}\btensorflow\b")


@dataclass(frozen=True, kw_only=True)
class Options:
    device: devices.RequestedDevice = "auto"  # For the build check. Student code uses the CPU.
    build_check: bool | None = None  # None runs it only on a GPU.
    timeout: float | None = None  # CPU seconds for one task, in place of the exercise's limit.
    isolation: IsolationMode = IsolationMode.CONFINED
    denied_paths: tuple[Path, ...] = ()  # Such as the submissions and the output directory.
    use_fast_path: bool = True  # Internal: tests check that verdicts are equal both ways.


class Grader:
    """Grades files of the given exercises, importing a framework once. Safe to share by threads."""

    def __init__(self, exercises: Sequence[Exercise], options: Options) -> None:
        self._options = options
        self._judges: dict[str, Judge] = {}
        self._build_checkers: dict[str, BuildChecker] = {}
        self._locks = {exercise.name: threading.Lock() for exercise in exercises}
        self._workers = devices.WorkerProvider(options.device)
        if options.build_check:
            _require_scripts(exercises)
        denied_paths = {*options.denied_paths, *(exercise.course for exercise in exercises)}
        self.sandbox = Sandbox(
            SandboxConfig(
                isolation=options.isolation,
                denied_paths=tuple(str(path.resolve()) for path in denied_paths),
                use_fast_path=options.use_fast_path,
            )
        )
        try:
            self.sandbox.prepare_backends({get_backend_spec(e.settings).name for e in exercises})
            if options.device == "gpu":
                self._workers.get_gpu_worker()
            for exercise in exercises:
                if checker := self._create_build_checker(exercise, options.build_check):
                    self._build_checkers[exercise.name] = checker
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def device(self) -> str:
        """The device that a build check would use."""
        return "gpu" if self._workers.get_gpu_worker() else "cpu"

    def close(self) -> None:
        self._workers.close()
        self.sandbox.close()

    def get_answer_key(self, exercise: Exercise) -> AnswerKey:
        return self.get_judge(exercise).runner.key

    def grade(
        self, exercise: Exercise, source: str, on_scored: Callable[[Verdict], None] | None = None
    ) -> Verdict:
        """Raises GraderError, and gives no verdict, if the grader or the machine fails twice.

        `on_scored` receives the verdict before its hints and its build check exist.
        """
        judge = self.get_judge(exercise)

        def create_verdict(tasks: list[TaskResult]) -> Verdict:
            return Verdict(tasks=tasks, hidden_cases=not exercise.is_handout)

        callback = (lambda tasks: on_scored(create_verdict(tasks))) if on_scored else None
        verdict = create_verdict(_retry_once(partial(judge.grade_source, source, callback)))
        _reject_missing_tensorflow(exercise, source, verdict)
        if (checker := self._build_checkers.get(exercise.name)) is None:
            return verdict
        try:
            result = _retry_once(partial(checker.check_submission, judge.runner, source))
        except Exception as error:
            cause = str(error) if isinstance(error, UsageError) else describe_error(error)
            result = BuildCheckResult.create_failure(cause)
        return structs.replace(
            verdict,
            device=result.device,
            build_check=result.record,
            build_check_note=result.note,
            is_provisional=result.has_failed,
        )

    def run_self_test(self, exercise: Exercise) -> list[tuple[bool, str]] | None:
        """The build check of the solution, as claims. None if the exercise declares none."""
        checker = self._create_build_checker(exercise, is_requested=True)
        runner = self.get_judge(exercise).runner
        return checker.run_self_test(runner, exercise.solution) if checker else None

    def _create_build_checker(
        self, exercise: Exercise, is_requested: bool | None
    ) -> BuildChecker | None:
        if is_requested is False or (script := find_script(exercise)) is None:
            return None
        worker = self._workers.get_any_worker() if is_requested else self._workers.get_gpu_worker()
        return BuildChecker(script, worker) if worker else None

    def get_judge(self, exercise: Exercise) -> Judge:
        # Imported here, while the sandbox is importing its framework.
        from grader.grading.judge import Judge

        with self._locks[exercise.name]:
            if exercise.name not in self._judges:
                answer_key = load_answer_key(exercise, self.sandbox)
                limits = exercise.settings.limits
                if self._options.timeout:
                    limits = structs.replace(limits, cpu_seconds=self._options.timeout)
                self._judges[exercise.name] = Judge(exercise, answer_key, self.sandbox, limits)
            return self._judges[exercise.name]


def _retry_once[T](function: Callable[[], T]) -> T:
    try:
        return function()
    except GraderError:
        return function()


def _reject_missing_tensorflow(exercise: Exercise, source: str, verdict: Verdict) -> None:
    """An answer may use TensorFlow, so its absence from a GPU host must not become a score."""
    if (
        exercise.settings.kind == "network"
        and any(task.status == "error" for task in verdict.tasks)
        and choose_keras_backend() != "tensorflow"
        and TENSORFLOW_IMPORT_PATTERN.search(source)
    ):
        raise GraderError("the file imports TensorFlow, which is not installed on this machine")


def _require_scripts(exercises: Sequence[Exercise]) -> None:
    networks = [exercise for exercise in exercises if exercise.settings.kind == "network"]
    if networks and not any(map(find_script, networks)):
        raise UsageError(
            f"--build-check: {networks[0].name} has no {SCRIPT_NAME} that declares a TASK"
            f"{', because a handout leaves it out' * networks[0].is_handout}."
        )


def get_fingerprint_input(submission: Submission) -> str | Text:
    return submission.problem if submission.source is None else submission.source


def compute_fingerprint(exercise: Exercise, content: str | Text, options: Options) -> str:
    """Equal for two submissions exactly when one verdict serves both."""
    is_confined = options.isolation is IsolationMode.CONFINED
    parts = (
        *(compute_exercise_digest(exercise), options.timeout, is_confined, content),
        *_describe_build_check(exercise, options),
    )
    return hashlib.sha256(ascii(parts).encode()).hexdigest()


def _describe_build_check(exercise: Exercise, options: Options) -> tuple[object, ...]:
    """The options that decide whether a build check runs, and where. Empty if none can run."""
    if options.build_check is False or exercise.settings.kind != "network":
        return ()
    device = "cpu" if options.device == "auto" and devices.find_driver_error() else options.device
    if device == "cpu" and not options.build_check:
        return ()
    return device, device == "auto" and options.build_check


def create_blank_verdict(exercise: Exercise, submission: Submission) -> Verdict:
    """The verdict on a submission that has a `problem` in place of source code."""
    return Verdict(
        tasks=[
            TaskResult(
                name=task.name,
                status="blank",
                score=0,
                max_score=task.points,
                hint=submission.problem,
            )
            for task in exercise.tasks
        ],
        hidden_cases=not exercise.is_handout,
    )
