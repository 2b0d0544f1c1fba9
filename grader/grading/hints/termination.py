"""Hints for a function that terminated its process: by time, memory, disk, an exit or a crash."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from grader.core.backend_spec import BackendSpec
from grader.core.evidence import Finding, TaskRun
from grader.core.exercise import Limits
from grader.course.source.expressions import get_called_name, get_root_name
from grader.grading.hints.composition import prefix_line
from grader.grading.hints.formatting import create_finding, format_list
from grader.grading.hints.syntax_trees import SubmissionTree, list_names
from grader.text import Text, join_texts

EXIT_FUNCTIONS = ("exit", "_exit", "quit", "abort")
OUT_OF_MEMORY = Text("Out of memory", "内存超限")


def explain_termination(
    run: TaskRun, tree: SubmissionTree, limits: Limits, backend: BackendSpec
) -> Finding:
    """The exact line inside a loop varies from run to run, so a hint names the loop."""
    loop = find_running_loop(run.stack_lines, tree)
    line = loop.lineno if loop else next(iter(run.stack_lines), None)
    seconds, memory = f"{limits.cpu_seconds * backend.time_limit_factor:g}", limits.memory_mb
    match run.ending:
        case "time" if loop:
            title = Text("Out of time", "超时")
            hint = Text(
                f"The loop on line {line} was still running at the time limit of {seconds} s.",
                f"到达 {seconds} 秒的时限时，第 {line} 行的循环仍在运行。",
            )
            hint = join_texts([hint, explain_loop(loop)], " ")
            return create_finding("time", title, hint, line, Text())
        case "time":
            title = Text("Out of time", "超时")
            hint = Text(
                f"This function did not finish within its time limit of {seconds} s.",
                f"函数没有在 {seconds} 秒的时限内结束。",
            )
        case "memory":
            title = OUT_OF_MEMORY
            hint = Text(
                f"This function used over {memory} MB of memory, or too many threads.",
                f"函数占用的内存超过 {memory} MB，或创建了过多线程。",
            )
        case "disk":
            title = Text("Wrote too much", "写入过多")
            hint = Text(
                "This function wrote too many files, or too much data. It needs no files at all.",
                "函数写入的文件或数据过多。本题不需要写任何文件。",
            )
        case "exit":
            line = _find_exit_call(run, tree)
            title = Text("Ended the program", "退出了程序")
            hint = Text(
                "The program ended before this function returned.", "函数返回之前，程序就结束了。"
            )
            if line:
                hint = join_texts(
                    [hint, Text("Remove the call to exit.", "请删除退出程序的调用。")], " "
                )
        case _:
            title = Text("Crashed Python", "Python 崩溃")
            hint = Text(
                "Python crashed or stopped answering while this function ran.",
                "运行这个函数时，Python 崩溃或不再响应。",
            )
    return prefix_line(create_finding(str(run.ending), title, hint, section=Text()), line)


def find_running_loop(stack_lines: list[int], tree: SubmissionTree) -> ast.For | ast.While | None:
    """The outermost `while` loop on the stack, or else the outermost `for` loop."""
    loops = [
        statement
        for line in reversed(stack_lines)
        for statement in tree.iterate_enclosing_statements(line)
        if isinstance(statement, ast.For | ast.While)
    ]
    return min(loops, key=lambda loop: isinstance(loop, ast.For), default=None)


def explain_loop(loop: ast.For | ast.While) -> Text:
    if isinstance(loop, ast.For):
        return Text(
            "Use array operations in place of loops over elements.", "请用数组运算代替逐元素循环。"
        )
    exits = [
        node
        for node in ast.walk(loop)
        if isinstance(node, ast.If)
        and any(isinstance(each, ast.Break | ast.Return | ast.Raise) for each in ast.walk(node))
    ]
    tests = [loop.test, *(node.test for node in exits)]
    if not exits and isinstance(loop.test, ast.Constant):
        return Text("Nothing inside it ever leaves it.", "循环体里没有任何退出循环的语句。")
    tested = {name.id for test in tests for name in list_names(test, ast.Load)}
    unchanged = _find_unchanged_names(loop, tested)
    if unchanged != tested:  # A bound stays unchanged rightly, unlike one of two compared arrays.
        unchanged &= {name for test in tests for name in _iterate_compared_arrays(test)}
    if unchanged:
        names = format_list(f"`{name}`" for name in sorted(unchanged))
        return Text(
            f"Its test for stopping reads {names.en}, which the loop never assigns.",
            f"结束循环的条件用到了 {names.zh}，而循环体从未给它赋值。",
        )
    return Text(
        "Check that its test for stopping can become true.", "请检查结束循环的条件是否可能成立。"
    )


def _iterate_compared_arrays(test: ast.expr) -> Iterator[str]:
    for node in ast.walk(test):
        match node:
            case (
                ast.Call(func=ast.Attribute(attr="array_equal" | "allclose"), args=[left, right])
                | ast.Attribute(value=ast.Compare(left=left, comparators=[right]))
                | ast.Call(args=[ast.Compare(left=left, comparators=[right])])
            ) if isinstance(left, ast.Name) and isinstance(right, ast.Name):
                yield from (left.id, right.id)


def _find_unchanged_names(loop: ast.While, names: set[str]) -> set[str]:
    """Those of `names` that no statement of `loop` assigns, indexes into or calls a method of."""
    changed = {name.id for name in list_names(loop, ast.Store)}
    for node in ast.walk(loop):
        if isinstance(node, ast.Subscript | ast.Attribute) and isinstance(node.ctx, ast.Store):
            changed.add(get_root_name(node))
        elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
            changed.add(get_root_name(node.value.func))
    return names - changed


def _find_exit_call(run: TaskRun, tree: SubmissionTree) -> int | None:
    first, last = run.function.span or (0, 0)
    lines = (
        node.lineno
        for statement in tree.statements
        for node in ast.walk(statement)
        if isinstance(node, ast.Call) and get_called_name(node) in EXIT_FUNCTIONS
    )
    return min((line for line in lines if first <= line <= last), default=None)
