"""Runs the right answers and the known mistakes on many seeds, in a trusted process."""

from __future__ import annotations

from types import ModuleType

from grader.core.answer_key import AnswerKey, SolvedCase
from grader.core.backend_spec import get_backend_spec
from grader.core.evidence import get_worst_status
from grader.core.messages import Outcome
from grader.core.verdict import Status
from grader.execution.backends import load_backend, seed_generators
from grader.execution.runner.calls import bind_case
from grader.grading.answer_key.build import build_samples
from grader.grading.answer_key.exercise_modules import ExerciseModules
from grader.grading.checker import ResultChecker, evaluate_outcome
from grader.publishing.verify.results import CheckResult, format_count, read_answers


def check_seeds(
    modules: ExerciseModules, checker: ResultChecker, seed_count: int
) -> list[CheckResult]:
    exercise = modules.exercise
    right_answers = {"the solution": modules.solution} | {
        name: modules.load_answer(source)
        for name, source in read_answers(exercise, "right_answers").items()
    }
    variants = [
        (mistake, modules.load_variant(mistake.task, source))
        for mistake in modules.mistakes
        for source in modules.build_mistake_sources(mistake)
    ]
    rejected, missed = [], []
    for offset in range(seed_count):
        tasks = build_samples(modules, exercise.settings.seed + offset).tasks
        for name, module in right_answers.items():
            for task, samples in tasks.items():
                status = grade_module(modules, checker, module, samples.public + samples.hidden)
                if status != "passed":
                    rejected.append(f"{name}: {task} is {status} with seed + {offset}")
        for mistake, module in variants:
            status = grade_module(modules, checker, module, tasks[mistake.task].public)
            if status == "passed" or (status == "partial") != (mistake.earns == "partial"):
                missed.append(f"{mistake.task} {mistake.name} is {status} with seed + {offset}")
    mistakes = format_count(len(modules.mistakes), "known mistake")
    seeds = format_count(seed_count, "seed")
    return [
        CheckResult(f"the right answers pass with {seeds}", rejected),
        CheckResult(f"the public cases catch {mistakes} with {seeds}", missed),
    ]


def check_random_state(
    modules: ExerciseModules, checker: ResultChecker, answer_key: AnswerKey
) -> CheckResult:
    """A result that depends on the generators' state would fail any answer that draws differently."""
    backend = load_backend(get_backend_spec(modules.exercise.settings).name)

    def is_accepted(sample: SolvedCase) -> bool:
        seed_generators(1)
        function = bind_case(modules.solution, modules.scenarios, sample.case)
        outcome = Outcome(backend.evaluate_case(function, sample.case))
        return evaluate_outcome(checker, sample, outcome).status == "passed"

    errors = [
        f"{task} fails with other random numbers. Pass its weights or noise as arguments, or "
        "test its properties in accept.py"
        for task, samples in answer_key.tasks.items()
        if not all(map(is_accepted, samples.public))
    ]
    return CheckResult("the solution passes with another random state", errors)


def grade_module(
    modules: ExerciseModules, checker: ResultChecker, module: ModuleType, samples: list[SolvedCase]
) -> Status:
    """The status of `module` on `samples`. Stops at the first case that costs all the points."""
    status: Status = "passed"
    for sample in samples:
        [outcome] = modules.run_cases(module, [sample.case])
        status = get_worst_status([status, evaluate_outcome(checker, sample, outcome).status])
        if status not in ("passed", "partial"):
            break
    return status
