"""Explains the first node at which two graphs differ: its kind, its settings or its inputs."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace

from grader.core.evidence import Finding
from grader.core.graph import ADD, CONCATENATE, Node
from grader.core.graph_operations import CANONICAL_KINDS
from grader.grading.comparison.canonical_graph import CanonicalGraph
from grader.grading.comparison.network import Comparison
from grader.grading.hints.formatting import create_finding
from grader.grading.hints.network import labels
from grader.grading.hints.network.lines import LineFinder
from grader.text import Text, join_texts

LAYER_INDEX_ADVICE = Text(
    "If you pick a layer by its index or its name, check where it lands.",
    "如果你是按下标或名字取层，请检查取到的是哪一层。",
)
MAX_SETTINGS_SHOWN = 3


def explain_graph_difference(comparison: Comparison, lines: LineFinder) -> Finding | None:
    """None if the graphs agree, or differ at a node that may only be another spelling."""
    actual, expected = comparison.actual.canonical, comparison.expected.canonical
    if (index := comparison.first_difference) is None:
        finding = _explain_outputs(actual, expected)
        return finding and replace(finding, line=comparison.actual.graph.result_line or None)
    if not is_certain(comparison):
        return None
    node, expected_node = actual.get_node(index), expected.get_node(index)
    previous = actual.nodes[max(index - 1, 0)]
    stacks = [*([node.created_at, node.called_at] if node else []), previous.created_at]
    if finding := _explain_block_count(actual, expected, index):
        stacks = stacks if actual.is_block_start(index) else [previous.created_at]
    elif node is None or expected_node is None or node.kind != expected_node.kind:
        finding, is_missing = _explain_kind(actual, expected, index)
        stacks = [previous.called_at, previous.created_at] if is_missing else stacks
    elif node.inputs != expected_node.inputs:
        finding, stacks = _explain_inputs(node, expected, index), [node.called_at, *stacks]
    elif _skips_node(actual, expected, index):
        finding, stacks = _explain_skipped_node(expected, index), [node.called_at, *stacks]
    elif names := list_differing_settings(node, expected_node):
        finding = _explain_settings(node, names, expected, index)
        finding = replace(finding, hint=_add_next_difference(finding, actual, expected, index))
        stacks = [node.padded_at, *stacks] if names == ["padding"] else stacks
    else:
        return None
    return replace(finding, line=lines.find_line(stacks, actual.nodes[:index]))


def is_ambiguous(node: Node) -> bool:
    """Whether `node` may be part of another spelling of an expected node."""
    return node.kind not in CANONICAL_KINDS and not node.label


def is_certain(comparison: Comparison) -> bool:
    """Whether the first difference is more than another spelling of the expected nodes."""
    if (index := comparison.first_difference) is None:
        return False
    actual = comparison.actual.canonical
    node, expected = actual.get_node(index), comparison.expected.canonical.get_node(index)
    if node and expected and (node.kind, node.inputs) == (expected.kind, expected.inputs):
        if node.kind in CANONICAL_KINDS and not _has_ambiguous_neighbor(actual, index):
            return True
        # An ambiguous node may add a convolution's padding or its bias, or scale an activation.
        return not {"padding", "bias", "slope"} >= {*list_differing_settings(node, expected)}
    return not _has_ambiguous_neighbor(actual, index)


def _has_ambiguous_neighbor(graph: CanonicalGraph, index: int) -> bool:
    """Whether the node at `index`, the one before it or one that reads it is ambiguous."""
    readers = [node for node in graph.nodes[index + 1 :] if index in node.inputs]
    sources = [graph.nodes[i] for node in readers for i in node.inputs]
    return any(map(is_ambiguous, [*graph.nodes[max(index - 1, 0) : index + 1], *readers, *sources]))


def list_differing_settings(node: Node, expected: Node) -> list[str]:
    names = [
        name
        for name in expected.settings | node.settings
        if node.settings.get(name) != expected.settings.get(name)
    ]
    # The padding follows from these two.
    return [name for name in names if name != "padding" or not {"kernel", "strides"} & {*names}]


def _create_sentence(english: str, chinese: str) -> Text:
    return Text(english[0].upper() + english[1:], chinese)


def _explain_block_count(
    actual: CanonicalGraph, expected: CanonicalGraph, index: int
) -> Finding | None:
    if actual.is_block_start(index) == expected.is_block_start(index):
        return None
    longer, shorter = (actual, expected) if actual.is_block_start(index) else (expected, actual)
    location = longer.locations[index]
    # The shorter graph must end its stage here, and not just have lost or misplaced a sum.
    node = shorter.get_node(index)
    ends_stage = node is None or node.stride != 1 or shorter.locations[index].output
    if not ends_stage or shorter.count_blocks(location.stage) != location.block - 1:
        return None
    count, expected_count = (graph.count_blocks(location.stage) for graph in (actual, expected))
    region = labels.describe_region(location) or Text("your network", "你的网络")
    hint = _create_sentence(
        f"{region.en} has {count} residual block{'s' * (count != 1)}, expected {expected_count}.",
        f"{region.zh}有 {count} 个残差块，应为 {expected_count} 个。",
    )
    title = Text("Wrong number of residual blocks", "残差块个数不对")
    return create_finding("block-count", title, hint)


def _explain_kind(
    actual: CanonicalGraph, expected: CanonicalGraph, index: int
) -> tuple[Finding, bool]:
    """The finding, and whether it reports a missing node."""
    node, expected_node = actual.get_node(index), expected.get_node(index)
    previous = labels.describe_location(expected, max(index - 1, 0))
    surplus = _count_surplus(actual, expected)
    has_too_few = expected_node is not None and surplus[expected_node.kind] < 0
    has_too_many = node is not None and surplus[node.kind] > 0
    label, expected_label = (labels.format_label(n) if n else "" for n in (node, expected_node))
    if expected_node and (node is None or (has_too_few and not has_too_many)):
        kind = expected_node.kind
        hint = Text(
            f"{expected_label} is missing after {previous.en}.",
            f"{previous.zh}之后缺少 {expected_label}。",
        )
        return create_finding(
            f"missing-{kind}", Text(f"Missing {kind}", f"缺少 {kind}"), hint
        ), True
    if expected_node is None or (has_too_many and not has_too_few):
        name, title = "extra-layer", Text("A layer too many", "多了一层")
        hint = Text(
            f"There is an extra {label} after {previous.en}.", f"{previous.zh}之后多了 {label}。"
        )
    else:
        name, title = "wrong-layer", Text("Wrong layer, or wrong order", "层的种类或顺序不对")
        hint = Text(
            f"After {previous.en} comes {label}, expected {expected_label}.",
            f"{previous.zh}之后是 {label}，应为 {expected_label}。",
        )
    return create_finding(name, title, hint), False


def _count_surplus(actual: CanonicalGraph, expected: CanonicalGraph) -> Counter[str]:
    """By kind, how many more nodes `actual` has."""
    surplus = Counter(each.kind for each in actual.nodes)
    surplus.subtract(each.kind for each in expected.nodes)
    return surplus


def _skips_node(actual: CanonicalGraph, expected: CanonicalGraph, index: int) -> bool:
    """Whether the node at `index` is the next expected one of its kind, of which too few exist."""
    node = actual.nodes[index]
    following = next((each for each in expected.nodes[index + 1 :] if each.kind == node.kind), None)
    return (
        following is not None
        and _count_surplus(actual, expected)[node.kind] < 0
        and len(list_differing_settings(node, expected.nodes[index])) > 1
        and not list_differing_settings(node, following)
    )


def _explain_skipped_node(expected: CanonicalGraph, index: int) -> Finding:
    location, kind = labels.describe_location(expected, index), expected.nodes[index].kind
    hint = _create_sentence(
        f"{location.en} is skipped: it is missing, or the layer on this line does not read its result.",
        f"{location.zh}被跳过了：要么缺少这一层，要么本行的层没有接在它的输出上。",
    )
    return create_finding(f"missing-{kind}", Text(f"Missing {kind}", f"缺少 {kind}"), hint)


def _add_next_difference(
    finding: Finding, actual: CanonicalGraph, expected: CanonicalGraph, index: int
) -> Text:
    """A bare convolution and a whole unit differ in their settings, and in the next layer too."""
    node, expected_node = actual.get_node(index + 1), expected.get_node(index + 1)
    kind, expected_kind = (each.kind if each else None for each in (node, expected_node))
    if kind == expected_kind or (node and is_ambiguous(node)):
        return finding.hint
    return join_texts([finding.hint, _explain_kind(actual, expected, index + 1)[0].hint])


def _explain_inputs(node: Node, expected: CanonicalGraph, index: int) -> Finding:
    expected_node, location = expected.nodes[index], labels.describe_location(expected, index)
    if sorted(node.inputs) == sorted(expected_node.inputs):
        first = labels.format_label(expected.nodes[expected_node.inputs[0]])
        hint = _create_sentence(
            f"{location.en} takes its inputs in the wrong order. The one from {first} comes first.",
            f"{location.zh}的输入顺序不对，来自 {first} 的张量应当在前。",
        )
        return create_finding(
            "input-order", Text("Inputs in the wrong order", "输入顺序不对"), hint
        )
    extra, missing = (
        _describe_sources(expected, [i for i in one.inputs if i not in other.inputs])
        for one, other in ((node, expected_node), (expected_node, node))
    )
    if extra and missing:
        english = f"{location.en} reads from {extra.en}, expected {missing.en}."
        chinese = f"{location.zh}的输入来自{extra.zh}，应来自{missing.zh}。"
    elif missing:
        english = f"{location.en} does not read from {missing.en}."
        chinese = f"{location.zh}缺少来自{missing.zh}的输入。"
    else:
        count, expected_count = len(node.inputs), len(expected_node.inputs)
        english = f"{location.en} has {count} inputs, expected {expected_count}."
        chinese = f"{location.zh}有 {count} 个输入，应为 {expected_count} 个。"
    advice = LAYER_INDEX_ADVICE if node.kind == CONCATENATE else Text()
    hint = join_texts([_create_sentence(english, chinese), advice])
    if node.kind in (ADD, CONCATENATE):
        return create_finding("wrong-skip", Text("Wrong skip connection", "跳跃连接不对"), hint)
    title = Text("A layer reads the wrong tensor", "层的输入接错了")
    return create_finding("wrong-input", title, hint)


def _describe_sources(graph: CanonicalGraph, indices: list[int]) -> Text:
    locations = [labels.describe_location(graph, index) for index in indices[:3]]
    return Text(
        " and ".join(each.en for each in locations), "和".join(each.zh for each in locations)
    )


def _explain_settings(
    node: Node, names: list[str], expected: CanonicalGraph, index: int
) -> Finding:
    location = labels.describe_location(expected, index)
    clauses = []
    for name in names[:MAX_SETTINGS_SHOWN]:
        setting = labels.describe_setting(name)
        value, expected_value = (
            labels.describe_value(name, each.settings.get(name))
            for each in (node, expected.nodes[index])
        )
        clauses.append(
            Text(
                f"the {setting.en} is {value.en}, expected {expected_value.en}",
                f"{setting.zh}为{value.zh}，应为{expected_value.zh}",
            )
        )
    hint = Text(
        f"In {location.en}, {'; '.join(clause.en for clause in clauses)}.",
        f"{location.zh}：{'；'.join(clause.zh for clause in clauses)}。",
    )
    first = labels.describe_setting(names[0])
    return create_finding(f"wrong-{names[0]}", Text(f"Wrong {first.en}", f"{first.zh}不对"), hint)


def _explain_outputs(actual: CanonicalGraph, expected: CanonicalGraph) -> Finding | None:
    for number, pair in enumerate(zip(actual.outputs, expected.outputs, strict=True), start=1):
        if pair[0] == pair[1]:
            continue
        if sorted(actual.outputs) == sorted(expected.outputs):
            expected_number = expected.outputs.index(pair[0]) + 1
            hint = Text(
                f"The outputs are in the wrong order: your output {number} should be output "
                f"{expected_number}.",
                f"输出的顺序不对：你的第 {number} 个输出应当排在第 {expected_number} 个。",
            )
            title = Text("Outputs in the wrong order", "输出顺序不对")
            return create_finding("output-order", title, hint)
        source, expected_source = (labels.describe_location(expected, index) for index in pair)
        hint = Text(
            f"Output {number} comes from {source.en}, expected {expected_source.en}.",
            f"第 {number} 个输出来自{source.zh}，应来自{expected_source.zh}。",
        )
        title = Text("Returns the wrong tensor", "返回的张量不对")
        return create_finding("wrong-output", title, hint)
    return None
