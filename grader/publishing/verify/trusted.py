"""The checks that run the author's own code outside the sandbox."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import msgspec

from grader.course.exercise import load_exercise
from grader.grading.answer_key.build import build_samples
from grader.grading.answer_key.exercise_modules import ExerciseModules
from grader.grading.checker import create_checker
from grader.publishing.verify.duplicates import check_distinct_mistakes
from grader.publishing.verify.gradients import check_gradients
from grader.publishing.verify.mutants import check_mutants
from grader.publishing.verify.results import CheckResult, VerificationOptions
from grader.publishing.verify.seeds import check_random_state, check_seeds


def run_encoded_checks(request: bytes) -> bytes:
    course, name, options = msgspec.msgpack.decode(
        request, type=tuple[str, str, VerificationOptions]
    )
    modules = ExerciseModules(load_exercise(Path(course), name))
    return msgspec.msgpack.encode(list(_run_checks(modules, options)))


def _run_checks(modules: ExerciseModules, options: VerificationOptions) -> Iterator[CheckResult]:
    settings, checker = modules.exercise.settings, create_checker(modules.exercise)
    yield from check_seeds(modules, checker, options.seed_count)
    answer_key = build_samples(modules, settings.seed)
    if settings.kind != "network":  # A network is compared by its graph, with fixed weights.
        yield check_random_state(modules, checker, answer_key)
        yield from check_gradients(modules, answer_key)
        if modules.mistakes:
            yield check_distinct_mistakes(modules, answer_key)
    if options.mutant_seconds:
        yield check_mutants(modules, checker, answer_key, options.mutant_seconds)
