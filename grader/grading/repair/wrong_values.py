"""Records, for the answer key, the intermediate values that a known mistake causes.

An answer that computes one of them has made the mistake by then, which gives its line without a
search. This module runs in a trusted process only.
"""

from __future__ import annotations

import ast
from collections.abc import Sequence
from functools import partial

import numpy as np

from grader.core.answer_key import SolvedCase
from grader.core.trace import SolutionProfile
from grader.course.source.definitions import find_definition, get_definition_source
from grader.course.source.program import Program, create_program, get_node_key
from grader.execution.runner.candidates import CandidateRunner
from grader.execution.runner.tracing import Recorder
from grader.grading.answer_key.exercise_modules import ExerciseModules
from grader.grading.repair.candidates import remove_gradients
from grader.grading.repair.intermediates import match_projections
from grader.grading.repair.profile import MAX_STEPS, project_values
from grader.mistakes import Mistake


def record_wrong_values(
    modules: ExerciseModules,
    mistake: Mistake,
    public: Sequence[SolvedCase],
    profile: SolutionProfile,
) -> list[np.ndarray]:
    """For each public case, the projections of the values from the mistake's edit onwards.

    An edit is left out unless its own row gives a value that the solution lacks. A mask from the
    wrong array, for example, would first show on a later line.
    """
    task, exercise = mistake.task, modules.exercise
    original = _parse_program(task, get_definition_source(exercise.solution, task))
    projections = [np.zeros((0, 3)) for _ in profile.values]
    for source in modules.build_mistake_sources(mistake):
        module, program = modules.load_variant(task, source), _parse_program(task, source)
        runner = CandidateRunner(
            vars(module), partial(modules.run_case, module), exercise.backend.name
        )
        rows = _list_affected_keys(task, program, original)
        for index, right in enumerate(profile.values):
            recorder, case = Recorder(runner.to_array), remove_gradients(public[index]).case
            runner.run_candidate(program.get_sources(), [case], MAX_STEPS, recorder)
            values = [project_values(map(recorder.values.get, keys)) for keys in rows]
            if not match_projections(values[0], right).any(axis=1).all():
                projections[index] = np.concatenate([projections[index], *values])
    return [np.unique(each, axis=0) for each in projections]


def _parse_program(task: str, source: str) -> Program:
    header = f"class {task.partition('.')[0]}:\n" if "." in task else ""
    definition = find_definition(ast.parse(header + source).body, task)
    assert definition is not None
    return create_program({task: definition})


def _list_affected_keys(
    task: str, program: Program, original: Program
) -> tuple[list[str], list[str]]:
    """The expressions that enclose the edit in its last row, and those of the following rows.

    A part of the new text, such as a `sigmoid(x)` in it, may also occur in right code.
    """
    new, old = "\n".join(program.rows), "\n".join(original.rows)
    end = len(new) - _measure_common_prefix(new[::-1], old[::-1])
    start = min(_measure_common_prefix(new, old), end)
    row, offset = new.count("\n", 0, end), new.rfind("\n", 0, end) + 1
    enclosing, following = [], []
    for node, parent in program.parents.items():
        if isinstance(node, ast.expr):
            key = get_node_key(node, task, program.definitions[task])
            span = program.create_splice(node, "")
            encloses_edit = span.start <= start - offset and end - offset <= span.end
            if span.row > row:
                following.append(key)
            elif span.row == row and (encloses_edit or isinstance(parent, ast.stmt)):
                enclosing.append(key)
    return enclosing, following


def _measure_common_prefix(one: str, other: str) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((index for index, (a, b) in pairs if a != b), min(len(one), len(other)))
