"""Names the first difference between a network and the expected one, with its line."""

from __future__ import annotations

import math
import re
from collections import Counter
from dataclasses import replace

from grader.core.evidence import Finding
from grader.core.graph import FOREIGN_INPUT, INFERENCE, PENALTY, STATISTICS, TRAINING, Node, Weight
from grader.core.messages import ExceptionInfo
from grader.grading.comparison.network import Comparison
from grader.grading.hints.formatting import create_finding
from grader.grading.hints.network import graph_diff, labels
from grader.grading.hints.network.lines import LineFinder
from grader.text import Text, join_texts

NUMERIC_DIFFERENCES = {
    INFERENCE: Text(
        "With the same weights, your network's outputs differ from the expected ones.",
        "在权重相同的情况下，你的网络输出与预期不同。",
    ),
    TRAINING: Text(
        "Your network's outputs are right at inference, but not in training mode.",
        "你的网络在推理时输出正确，但在训练模式下不对。",
    ),
    STATISTICS: Text(
        "The outputs are right, but a training step updates the moving statistics differently.",
        "输出正确，但训练一步之后，滑动统计量的更新与预期不同。",
    ),
    PENALTY: Text(
        "The outputs are right, but the regularisation loss is not.",
        "输出正确，但正则化损失不对。",
    ),
}
ROLE_NAMES = {
    "kernel": Text("kernels", "卷积核"),
    "scale": Text("scales", "缩放系数"),
    "shift": Text("biases or shifts", "偏置或平移量"),
    "mean": Text("moving means", "滑动均值"),
    "variance": Text("moving variances", "滑动方差"),
}
LAYER_LOOKUP_PATTERN = re.compile(
    r"IndexError: list index|No such layer|retrieve layer at index|`Concatenate` layer"
)


def add_context(finding: Finding, case_name: Text) -> Finding:
    """Put the line before the hint, and the case at the end of its first sentence."""
    english, chinese = finding.hint.en, finding.hint.zh.lstrip()
    english = re.sub(r"(?=\.(\s|$))", lambda _: f" (case: {case_name.en})", english, count=1)
    chinese = chinese.replace("。", f"（用例：{case_name.localize('zh')}）。", 1)
    if finding.line:
        english, chinese = f"Line {finding.line}: {english}", f"第 {finding.line} 行：{chinese}"
    return replace(finding, hint=Text(english, chinese))


def explain_failure(failure: ExceptionInfo) -> list[Finding]:
    """What to add to the explanation of an exception."""
    if LAYER_LOOKUP_PATTERN.search(f"{failure.type}: {failure.message}"):
        return [Finding(graph_diff.LAYER_INDEX_ADVICE)]
    return []


def explain_difference(comparison: Comparison, lines: LineFinder) -> Finding:
    if comparison.grade == "partial":
        return _explain_lost_gradient(comparison, lines)
    return (
        _explain_interface(comparison, lines)
        or graph_diff.explain_graph_difference(comparison, lines)
        or _explain_conflict(comparison, lines)
        or _explain_weights(comparison)
        or _explain_shapes(comparison)
        or _explain_numbers(comparison, lines)
    )


def _explain_interface(comparison: Comparison, lines: LineFinder) -> Finding | None:
    actual, expected = comparison.actual.graph, comparison.expected.graph
    if not actual.is_connected:
        title = Text("Ignores the given input", "没有使用传入的输入")
        hint = Text(
            "Your network starts from an Input of its own. Build it on the tensor that is given.",
            "你的网络从自己新建的 Input 开始。请在传入的张量上搭建网络。",
        )
        stacks = [node.created_at for node in actual.nodes if node.kind == FOREIGN_INPUT]
        return create_finding("own-input", title, hint, lines.find_line(stacks))
    line = actual.result_line or None
    if actual.is_model != expected.is_model:
        types = [Text("tensors", "张量"), Text("a Model", "一个 Model")]
        actual_type, expected_type = types[actual.is_model], types[expected.is_model]
        hint = Text(
            f"The function returns {actual_type.en}, expected {expected_type.en}.",
            f"函数返回的是{actual_type.zh}，而它应当返回{expected_type.zh}。",
        )
        title = Text("Wrong kind of result", "返回值类型不对")
        return create_finding("result-type", title, hint, line)
    if (count := len(actual.outputs)) != (expected_count := len(expected.outputs)):
        hint = Text(
            f"Your network has {count} output{'s' * (count != 1)}, expected {expected_count}.",
            f"你的网络有 {count} 个输出，应为 {expected_count} 个。",
        )
        title = Text("Wrong number of outputs", "输出个数不对")
        return create_finding("output-count", title, hint, line)
    return None


def _explain_conflict(comparison: Comparison, lines: LineFinder) -> Finding | None:
    conflict, shared_node = comparison.actual.graph.conflict, comparison.shared_node
    if comparison.expected.graph.conflict:
        conflict = None
    if conflict and not conflict.shares_weights:
        hint = Text(
            f"A layer is named {conflict.name}, and so is another that this function makes for "
            "the same model. Names must differ, so leave the name out.",
            f"有一层叫 {conflict.name}，而这个函数为同一个模型创建的另一层也叫这个名字。名字不能重复，去掉它即可。",
        )
        title = Text("Two layers share a name", "层的名字重复")
        return create_finding("layer-names", title, hint, lines.find_line([conflict.created_at]))
    if (source := shared_node or conflict) is None:
        return None
    hint = Text(
        "One layer is used more than once. A layer that is called twice shares its weights, so "
        "make a new one for each use.",
        "有一层被用了不止一次。同一个层对象调用两次会共用权重，每用一次都要新建一个。",
    )
    title = Text("Layers share their weights", "各层共用了权重")
    return create_finding("shared-weights", title, hint, lines.find_line([source.created_at]))


def _explain_weights(comparison: Comparison) -> Finding | None:
    actual_graph, expected_graph = comparison.actual.graph, comparison.expected.graph
    actual, expected = Counter(actual_graph.weights), Counter(expected_graph.weights)
    if actual == expected:
        return None
    weight = min((actual - expected) + (expected - actual), key=_get_weight_priority)
    shape = labels.format_shapes([weight.shape])
    role = ROLE_NAMES.get(weight.role, ROLE_NAMES["kernel"])
    state = Text("trainable", "可训练") if weight.trainable else Text("fixed", "不可训练")
    if weight.constrained:
        state = Text("constrained", "带约束")
    initial = Text()
    if weight.initial_value:
        value = labels.describe_value("initial value", weight.initial_value)
        initial = Text(f" whose initial value is {value.en}", f"、初始值{value.zh}")
    hint = Text(
        f"Your network has {actual[weight]} {state.en} {role.en} of shape {shape}{initial.en}, "
        f"expected {expected[weight]}.",
        f"形状为 {shape}、{state.zh}{initial.zh}的{role.zh}有 {actual[weight]} 个，应为 {expected[weight]} 个。",
    )
    return create_finding("weights", Text("Wrong weights", "权重不对"), hint)


def _get_weight_priority(weight: Weight) -> tuple[bool, bool, int]:
    is_unusual = weight.constrained or bool(weight.initial_value)
    return not is_unusual, weight.role != "kernel", math.prod(weight.shape)


def _explain_shapes(comparison: Comparison) -> Finding | None:
    if comparison.has_same_shapes:
        return None
    actual, expected = (
        labels.format_shapes(side.graph.shapes) for side in (comparison.actual, comparison.expected)
    )
    hint = Text(
        f"The output is {actual}, expected {expected}.", f"输出形状是 {actual}，应为 {expected}。"
    )
    return create_finding("output-shape", Text("Wrong output shape", "输出形状不对"), hint)


def _explain_numbers(comparison: Comparison, lines: LineFinder) -> Finding:
    """The hint has a line only if all ambiguous nodes come from that one."""
    difference = comparison.differing_numbers or INFERENCE
    parts = [NUMERIC_DIFFERENCES[difference]]
    nodes = [node for node in comparison.actual.canonical.nodes if graph_diff.is_ambiguous(node)]
    nodes = [node for node in nodes if node.inputs]  # Constants and weights have no line.
    if names := ", ".join(list(dict.fromkeys(map(labels.format_label, nodes)))[:4]):
        parts.append(
            Text(
                f"Start with {names}, which the check cannot match to a Keras layer.",
                f"评测无法把 {names} 对应到 Keras 自带的层，请先从这里查起。",
            )
        )
    line = _find_unique_line(nodes, lines) if difference == INFERENCE else None
    return create_finding(
        "numbers", Text("The numbers differ", "数值不对"), join_texts(parts), line
    )


def _explain_lost_gradient(comparison: Comparison, lines: LineFinder) -> Finding:
    nodes = [node for node in comparison.actual.canonical.nodes if node.kind == "stop_gradient"]
    advice = Text(
        "Look for a step that stops the gradient or that leaves Keras for NumPy.",
        "请检查是否有步骤阻断了梯度，或者改用 NumPy 计算。",
    )
    if nodes:
        advice = Text(
            "Nothing flows back through stop_gradient.", "梯度无法通过 stop_gradient 回传。"
        )
    symptom = Text(
        "The outputs are right, but the gradient is not, so the network would not train as it should.",
        "输出正确，但梯度不对，网络无法正常训练。",
    )
    title = Text("Loses the gradient", "梯度丢失")
    line = _find_unique_line(nodes, lines)
    return create_finding("no-gradient", title, join_texts([symptom, advice]), line)


def _find_unique_line(nodes: list[Node], lines: LineFinder) -> int | None:
    candidates = {lines.find_line([node.called_at, node.created_at], [node]) for node in nodes}
    return candidates.pop() if len(candidates) == 1 else None
