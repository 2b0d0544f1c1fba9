"""Derives from the solution, for the answer key, what a hand-written catalogue would hold.

A search can remove code from an answer, but can hardly guess a missing step. Removing each step
from the solution covers those mistakes. This module runs in a trusted process only.
"""

from __future__ import annotations

import ast
from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np

from grader.cases import Case
from grader.core.answer_key import SolvedCase
from grader.core.output import CaseOutput, iterate_leaves
from grader.core.trace import Omission, SolutionProfile, is_distinctive, project_array
from grader.course.source.excerpts import ExcerptCutter
from grader.course.source.expressions import get_root_name
from grader.course.source.program import get_node_key
from grader.execution.runner.candidates import CandidateRunner
from grader.execution.runner.tracing import Recorder
from grader.grading.answer_key.exercise_modules import ExerciseModules
from grader.grading.comparison.projections import (
    compute_projection,
    format_shapes,
    is_distinguishable,
)
from grader.grading.repair.candidates import remove_gradients
from grader.grading.repair.edits import EditContext, SourceEdit
from grader.grading.repair.generation import list_modifications
from grader.grading.repair.intermediates import Trace

OMISSION_KINDS = {
    *("extra-term", "extra-factor", "extra-divisor", "extra-condition", "extra-complement"),
    *("extra-operation", "extra-reversal", "extra-statement", "extra-branch", "accumulated"),
}
MAX_OMISSIONS = 120
MAX_SPLIT_COLUMNS = 4  # An answer may compute the columns of such an array one by one.
MAX_STEPS = 100_000
MAX_NAMES = 3


def build_profile(
    modules: ExerciseModules, task: str, public: Sequence[SolvedCase]
) -> SolutionProfile:
    exercise = modules.exercise
    statements = ast.parse(exercise.solution).body
    excerpt = ExcerptCutter(exercise).cut_excerpt(statements, task, is_solution=True)
    if excerpt is None:  # The solution binds the task without a `def`.
        return SolutionProfile()
    program = excerpt.program
    evaluate_case = partial(modules.run_case, modules.solution)
    runner = CandidateRunner(modules.namespace, evaluate_case, exercise.backend.name)
    samples = [remove_gradients(sample) for sample in public]
    recorders = [Recorder(runner.to_array) for _ in samples]
    step_count = 0
    for sample, recorder in zip(samples, recorders, strict=True):
        runner.run_candidate(program.get_sources(), [sample.case], MAX_STEPS, recorder)
        step_count += runner.step_count
    values = [project_values(recorder.values.values()) for recorder in recorders]

    ordinary = [sample for sample in samples if not sample.case.extreme]
    cases = [sample.case for sample in ordinary]
    known_outputs = [[sample.expected for sample in ordinary]]
    context = EditContext(Trace(program, recorders[0].summarize_values(), np.zeros((0, 3))))
    edits = [edit for edit in list_modifications(context) if edit.kind in OMISSION_KINDS]
    edits = context.add_groups(edits)
    # A step of the task itself is preferred to an equivalent step of a function that it calls.
    edits.sort(key=lambda edit: (edit.node.lineno - 1 not in program.row_ranges[task], edit.cost))
    omissions = []
    for edit in edits[:MAX_OMISSIONS]:
        outputs = runner.run_candidate(
            program.get_sources(edit.splices), cases, 2 * step_count + 10
        )
        if (
            outputs
            and not _returns_argument(outputs[0], cases[0])
            and is_distinguishable(outputs, *known_outputs)
        ):
            known_outputs.append(outputs)
            key = _get_operand_key(context, edit)
            omissions.append(
                Omission(
                    edit.kind.removeprefix("extra-"),
                    "".join(edit.operations[:1]),
                    _list_removed_names(context, edit),
                    _get_target(context, edit),
                    isinstance(_find_kept_operand(context, edit), ast.Name)
                    and not isinstance(context.parents[edit.node], ast.stmt),
                    format_shapes(outputs),
                    compute_projection(outputs),
                    [project_values([recorder.values.get(key)]) for recorder in recorders],
                )
            )
    return SolutionProfile([np.unique(each, axis=0) for each in values], omissions)


def _returns_argument(output: CaseOutput, case: Case) -> bool:
    """Too many mistakes leave an argument unchanged for that result to show any one of them."""
    arguments = [leaf for _, leaf in iterate_leaves(case.args) if isinstance(leaf, np.ndarray)]
    return all(
        any(np.array_equal(array, argument) for argument in arguments)
        for array in output.arrays.values()
    )


def project_values(values: Iterable[object]) -> np.ndarray:
    rows = []
    for value in values:
        if isinstance(value, np.ndarray):
            is_narrow = value.ndim > 1 and 1 < value.shape[-1] <= MAX_SPLIT_COLUMNS
            parts = [value, *(np.moveaxis(value, -1, 0) if is_narrow else ())]
            rows += [project_array(part) for part in parts if is_distinctive(part)]
    return np.array(rows).reshape(-1, 3)


def _find_kept_operand(context: EditContext, edit: SourceEdit) -> ast.expr | None:
    """The part of the edited code that remains."""
    node = edit.node
    if isinstance(node, ast.Slice):
        return edit.fragments[0].value  # type: ignore[union-attr]
    if isinstance(node, ast.Assign):
        target = context.get_text(node.targets[0])
        names = (each for each in ast.walk(node.value) if isinstance(each, ast.Name))
        return next((each for each in names if each.id == target), None)
    if isinstance(node, ast.AugAssign):
        return node.value if edit.kind == "accumulated" else None
    parts = [each for each in ast.walk(node) if isinstance(each, ast.expr) and each is not node]
    return next(
        (each for each in parts if context.enclose_text(each) == edit.splices[0].text), None
    )


def _get_operand_key(context: EditContext, edit: SourceEdit) -> str:
    operand = _find_kept_operand(context, edit)
    for name, definition in reversed(context.program.definitions.items()):
        if operand and definition.lineno <= operand.lineno:
            return get_node_key(operand, name, definition)
    return ""


def _list_removed_names(context: EditContext, edit: SourceEdit) -> tuple[str, ...]:
    kept = _find_kept_operand(context, edit)
    root = edit.node.value if isinstance(edit.node, ast.Assign | ast.AugAssign) else edit.node
    names = []

    def visit_node(node: ast.AST) -> None:
        if isinstance(node, ast.Name | ast.Attribute) and context.is_library_name(node):
            return
        if isinstance(node, ast.Name) or (
            isinstance(node, ast.Attribute) and getattr(node.value, "id", "") == "self"
        ):
            names.append(context.get_text(node))
        else:
            for child in ast.iter_child_nodes(node):
                if child is not kept:
                    visit_node(child)

    visit_node(root)
    return tuple(dict.fromkeys(names))[:MAX_NAMES]


def _get_target(context: EditContext, edit: SourceEdit) -> str:
    match context.program.get_statement(edit.node):
        case ast.Assign(targets=[target]) | ast.AugAssign(target=target):
            while isinstance(target, ast.Subscript):
                target = target.value
            return context.get_text(target) if get_root_name(target) else ""
    return ""
