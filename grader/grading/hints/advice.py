"""Hints that follow from how a task ran: its exception, its dependencies and the grading rules."""

from __future__ import annotations

import ast
from dataclasses import replace
from itertools import islice

from msgspec import structs

from grader.core.evidence import Finding, TaskRun
from grader.core.exercise import Task
from grader.course.source.definitions import find_definition
from grader.course.source.expressions import get_called_name, get_root_name
from grader.grading.hints.composition import prefix_line
from grader.grading.hints.exceptions import explain_exception
from grader.grading.hints.formatting import create_finding, format_list
from grader.grading.hints.syntax_trees import SubmissionTree, find_return_line, list_names
from grader.text import Text

NO_SECTION = Text()
HIDDEN = create_finding(
    "hidden-cases",
    Text("Fails only on the hidden cases", "只在隐藏用例上出错"),
    Text(
        "The hidden cases do worse than the public ones. They are the same kinds of input with "
        "other numbers, so look for anything that depends on particular values or sizes.",
        "隐藏用例的结果比公开用例差。两者类型相同，只是数值不同，请检查代码是否依赖特定的数值或大小。",
    ),
)


NAME_ERRORS = ("NameError", "UnboundLocalError", "ImportError", "ModuleNotFoundError")


def explain_first_exception(run: TaskRun, tree: SubmissionTree) -> Finding | None:
    public = run.evidence.public if run.evidence else []
    for evaluation in public:
        if evaluation.status == "error" and (failure := evaluation.outcome.failure):
            shape = next((array.shape for array in evaluation.sample.expected.arrays.values()), ())
            if failure.type == "MemoryError" and not failure.line:  # No room for a traceback.
                failure = structs.replace(failure, line=_find_endless_loop_line(run, tree))
            finding = explain_exception(failure, tree, run.top_level_failures, shape)
            if failure.type == "ResultError":
                return replace(finding, line=find_return_line(evaluation.sample.case.task, tree))
            return finding
    return None


def _find_endless_loop_line(run: TaskRun, tree: SubmissionTree) -> int:
    """The line of the task's `while` loop if it has exactly one, and otherwise 0."""
    first, last = run.function.span or (0, 0)
    nodes = (node for statement in tree.statements for node in ast.walk(statement))
    lines = [n.lineno for n in nodes if isinstance(n, ast.While) and first <= n.lineno <= last]
    return lines[0] if len(lines) == 1 else 0


def explain_failed_dependencies(task: Task, run: TaskRun, tree: SubmissionTree) -> list[Finding]:
    """For a task that calls failed tasks, so that its results say little about itself."""
    names = format_list(run.failed_dependencies)
    if run.rerun_status is None:
        hint = Text(
            f"Fix {names.en} first: {task.name} depends on that. In the final grading a right "
            f"{task.name} earns its points all the same.",
            f"请先改正 {names.zh}，{task.name} 依赖于它。正式评分时，只要 {task.name} 本身正确就能得分。",
        )
    else:
        hint = Text(
            f"{task.name} does not pass even beside a right version of {names.en}, so it has a "
            f"mistake of its own. Fix {names.en} first, then check again for a closer hint.",
            f"即使换上正确的 {names.zh}，{task.name} 也没有通过，可见它本身也有错误。"
            f"请先改正 {names.zh}，再次检查即可得到更具体的提示。",
        )
    exception = explain_first_exception(run, tree) if _has_own_exception(run, tree) else None
    return [*([exception] if exception else []), Finding(hint, section=NO_SECTION)]


def _has_own_exception(run: TaskRun, tree: SubmissionTree) -> bool:
    """Whether the first exception cannot come from what a failed dependency returned."""
    public = run.evidence.public if run.evidence else []
    failure = next((each.outcome.failure for each in public if each.status == "error"), None)
    first, last = run.function.span or (0, -1)
    if failure is None or not first <= failure.line <= last:
        return False
    if failure.type in NAME_ERRORS or failure.message.startswith("module '"):
        return True
    if public[0].sample.case.scenario or "." in public[0].sample.case.task:
        return False  # Its arguments or attributes may come from a dependency.
    # Otherwise no call up to that statement may be to a function of the file.
    statement = next(islice(tree.iterate_enclosing_statements(failure.line), 1, None), None)
    end = (statement and statement.end_lineno) or last
    functions = {each.name for each in tree.statements if isinstance(each, ast.FunctionDef)}
    return not any(
        node.id in functions and first <= node.lineno <= end
        for each in tree.statements
        for node in list_names(each, ast.Load)
    )


def explain_rule_violation(task: Task, run: TaskRun, tree: SubmissionTree) -> Finding | None:
    """For a task whose values may be right: a forbidden call, or an argument that it modifies."""
    public = run.evidence.public if run.evidence else []
    if call := next(filter(None, (each.outcome.forbidden_call for each in public)), None):
        full_names = run.evidence.key.forbidden if run.evidence else ()
        name = dict(zip(full_names, task.forbidden, strict=True)).get(call.name, call.name)
        hint = Text(
            f"Line {call.line} uses {name}, which this task does not allow. Write that step yourself.",
            f"第 {call.line} 行使用了 {name}，本题不允许使用它。请自己实现这一步。",
        )
        title = Text("Uses a forbidden function", "使用了禁用的函数")
        return create_finding("forbidden-call", title, hint, call.line or None)
    if run.broken_caller:
        name = next(name for each in public for name in each.actual.modified_arguments)
        hint = Text(
            f"{task.name} changes its argument {name} in place, which breaks {run.broken_caller}. "
            "Work on a copy.",
            f"{task.name} 原地修改了参数 {name}，导致 {run.broken_caller} 出错。请先复制一份再计算。",
        )
        title = Text("Changes its argument", "修改了传入的参数")
        finding = create_finding("modified-argument", title, hint, section=NO_SECTION)
        return prefix_line(finding, _find_mutation_line(task.name, name, tree))
    return None


def _find_mutation_line(task: str, argument: str, tree: SubmissionTree) -> int | None:
    """The first statement that writes into `argument` or into a view of it."""
    definition = find_definition(tree.statements, task)
    nodes = ast.walk(definition) if definition else ()
    views = {argument}
    for node in sorted((n for n in nodes if isinstance(n, ast.stmt)), key=lambda n: n.lineno):
        match node:
            case ast.Assign(targets=[ast.Name(id=name)], value=value):
                if get_called_name(value) in ("asarray", "reshape", "view", "ravel"):
                    is_view = not views.isdisjoint(n.id for n in list_names(value, ast.Load))
                else:
                    is_view = get_root_name(value) in views
                views = views | {name} if is_view else views - {name}
            case (
                ast.Assign(targets=[target, *_])
                | ast.AugAssign(target=target)
                | ast.Expr(value=ast.Call(func=target))
            ) if get_root_name(target) in views:
                return node.lineno
    return None
