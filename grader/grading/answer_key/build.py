"""Runs the solution and the known mistakes on the cases, in a trusted process."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np
from msgspec.structs import replace

from grader.cases import Case
from grader.core import serialization
from grader.core.answer_key import (
    PAIR_CASES,
    AnswerKey,
    KnownMistake,
    Signature,
    SolvedCase,
    TaskAnswerKey,
)
from grader.core.output import CaseOutput
from grader.course.exercise import Exercise, load_exercise
from grader.course.source.solution import apply_edit
from grader.grading.acceptance import AcceptanceRules
from grader.grading.answer_key.exercise_modules import ExerciseModules
from grader.grading.answer_key.input_files import hash_input_files, record_read_paths
from grader.grading.comparison.projections import (
    compute_projection,
    format_shapes,
    is_distinguishable,
)
from grader.grading.repair.profile import build_profile
from grader.grading.repair.wrong_values import record_wrong_values
from grader.mistakes import Edit, Mistake


def build_encoded_key(request: bytes) -> bytes:
    course, name = msgspec.msgpack.decode(request, type=tuple[str, str])
    exercise = load_exercise(Path(course), name)
    with record_read_paths(exercise) as read_paths:
        modules = ExerciseModules(exercise)
        tasks = build_samples(modules, exercise.settings.seed).tasks
        if exercise.settings.kind != "network":  # A network's hints come from its graph.
            tasks = {name: _add_diagnosis(modules, name, task) for name, task in tasks.items()}
            _run_acceptance_rules(exercise, tasks)
    return serialization.encode_message(AnswerKey(tasks, hash_input_files(exercise, read_paths)))


def build_samples(modules: ExerciseModules, seed: int) -> AnswerKey:
    """A key that can grade, but not yet diagnose."""
    tasks = {
        task.name: TaskAnswerKey([], [], [], forbidden=modules.resolve_forbidden_names(task))
        for task in modules.exercise.automatic_tasks
    }
    for case in modules.generate_cases(seed, hidden=False):
        task = tasks[case.task]
        (task.probes if case.probe else task.public).append(_solve_case(modules, case))
    for case in modules.generate_cases(seed, hidden=True):
        if not case.probe:
            tasks[case.task].hidden.append(_solve_case(modules, case))
    return AnswerKey(tasks)


def _solve_case(modules: ExerciseModules, case: Case, varied: str = "") -> SolvedCase:
    return SolvedCase(case, modules.run_case(modules.solution, case), varied)


def _run_acceptance_rules(exercise: Exercise, tasks: dict[str, TaskAnswerKey]) -> None:
    """Run `accept.py` on the solution's results, so that the files it reads are recorded."""
    rules = AcceptanceRules(exercise)
    for sample in (sample for task in tasks.values() for sample in task.public):
        if rules.find_rule(sample.case):
            rules.find_objection(sample, sample.expected)


def _add_diagnosis(modules: ExerciseModules, name: str, task: TaskAnswerKey) -> TaskAnswerKey:
    mistakes = [m for m in modules.mistakes if m.task == name and m.earns == "nothing"]
    ordinary = [sample for sample in task.public if not sample.case.extreme]
    profile = build_profile(modules, name, task.public)
    record_values = partial(record_wrong_values, modules, public=task.public, profile=profile)
    return replace(
        task,
        probes=[*task.probes, *_generate_argument_probes(modules, ordinary[0])],
        mistakes=[KnownMistake(m.name, m.title, m.hint, record_values(m)) for m in mistakes],
        signatures=list(_generate_signatures(modules, mistakes, ordinary)),
        profile=profile,
    )


def _generate_argument_probes(modules: ExerciseModules, base: SolvedCase) -> Iterator[SolvedCase]:
    """The first case with one argument changed, for each argument that matters to the solution."""
    rng = np.random.default_rng(0)
    for name, value in base.case.args.items():
        args = base.case.args | {name: _perturb_value(value, rng)}
        own = (name,) if name in base.case.gradients else ()
        try:
            probe = _solve_case(
                modules, replace(base.case, args=args, gradients=own, probe=True), name
            )
        except Exception:  # The change made the input invalid.
            continue
        if is_distinguishable([probe.expected], [base.expected]):
            yield probe


def _perturb_value(value: Any, rng: np.random.Generator) -> Any:
    if isinstance(value, list):
        return [
            _perturb_value(item, rng) if isinstance(item, np.ndarray) else item for item in value
        ]
    if isinstance(value, np.ndarray) and value.size > 1:  # Shuffling keeps a mask a mask.
        return rng.permutation(value.ravel()).reshape(value.shape)
    if isinstance(value, np.ndarray) and value.dtype.kind == "f":
        return np.asarray(value * 1.5 + 0.25, value.dtype)
    return value * 0.5 if isinstance(value, float) else value


def _generate_signatures(
    modules: ExerciseModules, mistakes: list[Mistake], samples: list[SolvedCase]
) -> Iterator[Signature]:
    """Each mistake alone, then every two whose edits both apply and both show."""
    cases = [replace(sample.case, gradients=()) for sample in samples]
    expected = [sample.expected for sample in samples]

    singles = []
    for index, mistake in enumerate(mistakes):
        for edit, source in zip(mistake.edits, modules.build_mistake_sources(mistake), strict=True):
            if (results := modules.run_variant(source, cases)) and is_distinguishable(
                results, expected
            ):
                yield Signature([index], format_shapes(results), compute_projection(results))
                singles.append(_MistakeRun(index, edit, source, results))
    for one, other in combinations(singles, 2):
        # Two uncommon edits at once are not worth the time.
        common = any(mistakes[each.mistake_index].edits[0] is each.edit for each in (one, other))
        if one.mistake_index == other.mistake_index or not common:
            continue
        both = apply_edit(one.source, other.edit) or apply_edit(other.source, one.edit)
        results = modules.run_variant(both, cases[:PAIR_CASES]) if both else None
        if results and is_distinguishable(results, expected, one.results, other.results):
            yield Signature(
                [one.mistake_index, other.mistake_index],
                format_shapes(results),
                compute_projection(results),
            )


class _MistakeRun(NamedTuple):
    mistake_index: int
    edit: Edit
    source: str
    results: list[CaseOutput]
