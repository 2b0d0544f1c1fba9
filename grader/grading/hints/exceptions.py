"""Hints for an exception."""

from __future__ import annotations

import ast
import re
from collections.abc import Sequence

from grader.core.evidence import Finding
from grader.core.messages import ExceptionInfo
from grader.course.source.expressions import get_root_name
from grader.grading.hints.exception_wording import EXPLANATIONS
from grader.grading.hints.formatting import create_finding
from grader.grading.hints.syntax_trees import SubmissionTree, list_names
from grader.grading.hints.termination import explain_loop, find_running_loop
from grader.text import Text, join_texts

MAX_MESSAGE_LENGTH = 160
MAX_SHOWN_SHAPES = 4
# The line that raises one of these is often not the line of the mistake.
SYMPTOM_CAUSES = {
    *("exception", "shapes", "matrix-shapes", "reshape", "index", "list-index", "dtypes"),
    *("unpacking", "float-index", "none-value", "arguments"),
}
# Names that a new version removed, and for which the library does not state a successor.
TENSORFLOW_1_SUCCESSORS = {
    **dict.fromkeys(("to_float", "to_double", "to_int32", "to_int64"), "tf.cast"),
    "Print": "tf.print",
    "variable_scope": "tf.name_scope",
    "get_variable": "tf.Variable",
    "div": "tf.divide",
    "control_flow_ops": "tf.while_loop",
    "tf": "tensorflow",
}


def explain_exception(
    failure: ExceptionInfo,
    tree: SubmissionTree,
    top_level: list[ExceptionInfo],
    result_shape: tuple[int, ...] = (),
) -> Finding:
    if failure.type == "ResultError":
        hint = Text(
            f"The function returned {failure.message}, which is not the result that its docstring "
            "describes. Check the `return` line.",
            f"函数返回了 {failure.message}，与函数说明不符。请检查 `return` 语句。",
        )
        return create_finding("result-type", Text("Wrong kind of result", "返回值类型不对"), hint)
    if finding := _explain_removed_name(failure) or _explain_unassigned_result(failure, tree):
        return finding
    name, title, explanation = "exception", Text("Raised an exception", "抛出异常"), Text()
    line = failure.line or None
    for pattern, cause, cause_title, template in EXPLANATIONS:
        if match := re.search(pattern, f"{failure.type}: {failure.message}"):
            name, title = cause, cause_title
            explanation = Text(
                *(text.format(*match.groups()) for text in (template.en, template.zh))
            )
            if name == "undefined-name":
                explanation = _explain_failed_binding(match[1], tree, top_level) or explanation
            break
    if name == "shapes":
        explanation = _explain_shape_mismatch(failure.message, result_shape) or explanation
    if name == "memory" and (loop := find_running_loop([failure.line], tree)):
        # Which of the loop's allocations fails first is a matter of chance.
        hint = Text(
            f"The loop on line {loop.lineno} ran out of memory.",
            f"第 {loop.lineno} 行的循环用完了内存。",
        )
        hint = join_texts([hint, explain_loop(loop)], " ")
        return create_finding(name, title, hint, loop.lineno, Text())
    has_shapes = name in ("shapes", "matrix-shapes", "reshape", "index", "exception")
    hint = join_texts([_describe_failure(failure, has_shapes), explanation])
    return create_finding(name, title, hint, line)


def _explain_removed_name(failure: ExceptionInfo) -> Finding | None:
    match = re.match(
        r"module '((?:tensorflow|keras)[\w.]*)' has no attribute '(\w+)'", failure.message
    )
    if not match or (failure.successor is None and match[2] not in TENSORFLOW_1_SUCCESSORS):
        return None
    successor = TENSORFLOW_1_SUCCESSORS.get(match[2]) or failure.successor
    advice = (
        Text(f"Use `{successor}` instead.", f"请改用 `{successor}`。")
        if successor
        else Text("Tensors now hold their values at once.", "现在的张量会立即求值。")
    )
    hint = Text(
        f"Line {failure.line} uses `{match[2]}`, a TensorFlow 1 name that no longer exists there. "
        + advice.en,
        f"第 {failure.line} 行用到的 `{match[2]}` 是 TensorFlow 1 的名字，现在已不在那里。{advice.zh}",
    )
    title = Text("A TensorFlow 1 name", "TensorFlow 1 的名字")
    return create_finding("removed-name", title, hint, failure.line or None, Text())


def _explain_unassigned_result(failure: ExceptionInfo, tree: SubmissionTree) -> Finding | None:
    """For a `return` of a name that the function never assigns."""
    match = re.match(r"name '(\w+)' is not defined", failure.message)
    statements = list(tree.iterate_enclosing_statements(failure.line)) if match else []
    if not (match and statements and isinstance(statements[-1], ast.Return)):
        return None
    name, result = match[1], statements[-1]
    callees = {get_root_name(node.func) for node in ast.walk(result) if isinstance(node, ast.Call)}
    function = next((each for each in statements if isinstance(each, ast.FunctionDef)), None)
    if name in callees or function is None or ast.unparse(result) not in tree.stub_rows:
        return None
    read = {node.id for node in list_names(function, ast.Load)}
    unread = [node for node in list_names(function, ast.Store) if node.id not in {*read, "_"}]
    hint = Text(
        f"Line {failure.line} returns `{name}`, which your answer never assigns. "
        "Assign your result to that name.",
        f"第 {failure.line} 行要返回 `{name}`，而你的答案从未给它赋值。请把结果赋给这个名字。",
    )
    line = failure.line
    if unread:
        variable = max(unread, key=lambda node: node.lineno)
        line = variable.lineno
        remark = Text(
            f"Line {line} assigns `{variable.id}`, which nothing reads.",
            f"第 {line} 行赋值的 `{variable.id}` 没有被用到。",
        )
        hint = join_texts([hint, remark], " ")
    title = Text("The result is not assigned", "没有给结果赋值")
    return create_finding("unassigned-result", title, hint, line, Text())


def _explain_shape_mismatch(message: str, result_shape: tuple[int, ...]) -> Text:
    """What the two shapes in a message differ by."""
    shapes = [re.findall(r"\d+", found) for found in re.findall(r"[(\[]([\d, ]+)[)\]]", message)]
    if len(shapes) != 2:
        return Text()
    if has_lost_axis(*shapes):
        return Text(
            "One side has one axis fewer. An index, a sum or a mean drops an axis, where a range "
            "keeps it.",
            "有一边少了一维。单个下标、求和或求平均都会去掉一维，区间则会保留。",
        )
    pairs = zip(reversed(shapes[0]), reversed(shapes[1]), strict=False)
    clashing = {int(size[:9]) for pair in pairs if len({*pair} - {"1"}) == 2 for size in pair}
    # Only where the right result has an axis for each of the sizes that clash.
    if not clashing or not clashing.issubset(result_shape):
        return Text()
    return Text(
        "If every entry of one should meet every entry of the other, one of them needs a new axis "
        "of size 1.",
        "如果要让一边的每一项与另一边的每一项配对，就需要给其中一边加一个长度为 1 的新轴。",
    )


def has_lost_axis(one: Sequence[object], other: Sequence[object]) -> bool:
    """Whether one shape is the other without its last axis."""
    return one[:-1] == other or other[:-1] == one


def _describe_failure(failure: ExceptionInfo, has_shapes: bool = False) -> Text:
    """One sentence."""
    if failure.type == "Skipped":
        return Text(
            f"Line {failure.line} never finished, so it was left out.",
            f"第 {failure.line} 行没有正常结束，已被跳过。",
        )
    message = failure.message.replace("`", "'")
    if len(message) > MAX_MESSAGE_LENGTH:
        message = f"{message[:MAX_MESSAGE_LENGTH]}…"
    error = f"{failure.type}: `{message}`" if message else failure.type
    shapes = ", ".join(map(" ".join, list(failure.shapes.items())[:MAX_SHOWN_SHAPES]))
    context = Text(f", with the shapes {shapes}", f"，其中各变量的形状为 {shapes}")
    if not (has_shapes and shapes):
        context = Text()
    if failure.line:
        return Text(
            f"Line {failure.line} raised {error}{context.en}.",
            f"第 {failure.line} 行抛出了 {error}{context.zh}。",
        )
    return Text(f"Calling the function raised {error}.", f"调用函数时抛出了 {error}。")


def _explain_failed_binding(
    name: str, tree: SubmissionTree, top_level: list[ExceptionInfo]
) -> Text:
    """The failure of a top-level line that mentions `name`."""
    lines = ["", *tree.source.split("\n")]
    for failure in top_level:
        if failure.line < len(lines) and re.search(rf"\b{name}\b", lines[failure.line]):
            prefix = Text("Earlier, outside the function:", "此前在函数之外：")
            return join_texts([prefix, _describe_failure(failure)], " ")
    return Text()
