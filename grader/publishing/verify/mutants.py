"""Runs automatic mutants of the solution on the cases, in a trusted process."""

from __future__ import annotations

import random
import time
from functools import cache, partial

from grader.core.answer_key import AnswerKey, SolvedCase
from grader.course.source.mutations import Mutant, generate_mutants
from grader.grading.answer_key.exercise_modules import ExerciseModules
from grader.grading.checker import ResultChecker
from grader.publishing.timeouts import run_with_timeout
from grader.publishing.verify.results import CheckResult
from grader.publishing.verify.seeds import grade_module

# A mutant times out after this much CPU time, plus this multiple of the solution's.
BASE_TIMEOUT_SECONDS, MAX_SLOWDOWN = 0.5, 10


def check_mutants(
    modules: ExerciseModules, checker: ResultChecker, answer_key: AnswerKey, cpu_seconds: float
) -> CheckResult:
    """Tries mutants in a fixed random order until they have used `cpu_seconds`."""
    exercise, tasks = modules.exercise, answer_key.tasks
    queue = [
        (task, mutant) for task in tasks for mutant in generate_mutants(exercise.solution, task)
    ]
    random.Random(0).shuffle(queue)

    @cache
    def measure_timeout(task: str) -> float:
        start = time.process_time()
        grade_module(modules, checker, modules.solution, tasks[task].public)
        return BASE_TIMEOUT_SECONDS + MAX_SLOWDOWN * (time.process_time() - start)

    def is_surviving(task: str, mutant: Mutant, samples: list[SolvedCase]) -> bool:
        module = modules.load_variant(task, mutant.source)
        grade_mutant = partial(grade_module, modules, checker, module, samples)
        try:
            return run_with_timeout(measure_timeout(task), grade_mutant) == "passed"
        except TimeoutError:
            return False

    deadline = time.process_time() + cpu_seconds
    tried_count, survivors = 0, []
    for task, mutant in queue:
        if time.process_time() > deadline:
            break
        tried_count += 1
        if is_surviving(task, mutant, tasks[task].public):
            is_caught = not is_surviving(task, mutant, tasks[task].hidden)
            survivors.append((mutant, " (only hidden cases catch it)" * is_caught))
    caught_count, untried_count = tried_count - len(survivors), len(queue) - tried_count
    claim = f"the public cases catch {caught_count} of {tried_count} automatic mutants"
    if untried_count:
        claim += f" ({untried_count} more did not fit in --mutant-seconds {cpu_seconds:g})"
    if survivors:
        claim += ". Add a case for each of these, unless it is as right as the solution:"
    notes = [
        f"{exercise.settings.solution}:{mutant.line}: {mutant.change}{remark}"
        for mutant, remark in sorted(survivors)
    ]
    return CheckResult(claim, [], notes)
