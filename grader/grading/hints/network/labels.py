"""Layers, their settings and their locations, in the student's terms."""

from __future__ import annotations

from collections.abc import Iterable

from grader.core.graph import ADD, CONVOLUTION, INPUT, RECTIFIER, Node, Shape
from grader.core.graph_operations import CANONICAL_KINDS
from grader.grading.comparison.canonical_graph import CanonicalGraph, NodeLocation
from grader.text import Text

SETTINGS = {
    "filters": Text("number of filters", "卷积核个数"),
    "kernel": Text("kernel size", "卷积核大小"),
    "strides": Text("stride", "步长"),
    "padding": Text("padding", "填充"),
    "dilation": Text("dilation", "膨胀率"),
    "groups": Text("number of groups", "分组数"),
    "bias": Text("bias", "偏置"),
    "decay": Text("weight decay", "权重衰减"),
    "bias decay": Text("decay on the bias", "偏置上的衰减"),
    "trainable": Text("trainable flag", "可训练标志"),
    "axis": Text("axis", "轴"),
    "momentum": Text("momentum", "动量"),
    "epsilon": Text("epsilon", "epsilon 参数"),
    "scale": Text("learned scale", "可学习的缩放"),
    "shift": Text("learned shift", "可学习的平移"),
    "slope": Text("negative slope", "负半轴斜率"),
    "size": Text("factor", "放大倍数"),
    "interpolation": Text("interpolation", "插值方式"),
    "training": Text("use of batch statistics in training", "训练时使用批统计量"),
    "constraint": Text("weight constraint", "权重约束"),
    "initial kernel": Text("initial kernel", "卷积核的初始值"),
    "initial bias": Text("initial bias", "偏置的初始值"),
    "initial scale": Text("initial scale", "缩放系数的初始值"),
    "initial shift": Text("initial shift", "平移量的初始值"),
    "initial mean": Text("initial moving mean", "滑动均值的初始值"),
    "initial variance": Text("initial moving variance", "滑动方差的初始值"),
}
VALUES = {
    "yes": Text("on", "开启"),
    "no": Text("off", "关闭"),
    "none": Text("none", "无"),
    "zero": Text("zero", "零"),
    "constant": Text("the same for every filter", "各卷积核都相同的值"),
    "too small": Text("too small", "过小的值"),
    "too large": Text("too large", "过大的值"),
    "not finite": Text("not finite", "非有限值"),
    "not 0": Text("far from 0", "远离 0 的值"),
    "not 1": Text("far from 1", "远离 1 的值"),
}
# The value of a setting that a node leaves out.
DEFAULT_VALUES = {
    "training": VALUES["yes"],
    "initial kernel": Text("small random values", "较小的随机值"),
    "initial bias": Text("small values", "较小的值"),
    **dict.fromkeys(("initial scale", "initial variance"), Text("1", " 1")),
    **dict.fromkeys(("initial shift", "initial mean"), Text("0", " 0")),
}
SIDES = (Text("top", "上"), Text("bottom", "下"), Text("left", "左"), Text("right", "右"))
CONVOLUTION_ALONE = ("the convolution", "卷积层")


def describe_setting(name: str) -> Text:
    return SETTINGS.get(name, Text(name, name))


def describe_value(name: str, word: str | None) -> Text:
    if word is None:
        return DEFAULT_VALUES.get(name, VALUES["none"])
    if name == "padding" and len(sizes := word.split()) == len(SIDES):
        padded = [(side, size) for side, size in zip(SIDES, sizes, strict=True) if size != "0"]
        sides = Text(
            ", ".join(f"{side.en} {size}" for side, size in padded),
            "、".join(f"{side.zh} {size}" for side, size in padded),
        )
        return Text(f"({sides.en})", f"（{sides.zh}）") if padded else VALUES["none"]
    word = "×".join(word.split("x")) if word[:1].isdigit() else word
    return VALUES.get(word, Text(word, f" {word}"))


def format_label(node: Node, extra_settings: Iterable[str] = ()) -> str:
    """A layer in few words that need no translation, with the settings in `extra_settings`."""
    settings = {name: word.replace("x", "×") for name, word in node.settings.items()}
    shown = {CONVOLUTION: ("kernel", "filters"), RECTIFIER: ("slope",)}.get(node.kind, ("size",))
    words = [node.kind, *(settings[name] for name in shown if name in settings)]
    if node.kind not in CANONICAL_KINDS:
        return node.label or node.settings.get("name", node.kind)
    if node.kind == RECTIFIER and settings.get("slope") == "0":
        return "ReLU"
    if node.kind == CONVOLUTION and len({*settings.get("strides", "").split("×")}) == 1:
        shown += ("strides",)
    if node.kind == CONVOLUTION and node.stride != 1:
        words.append(f"/{node.stride:g}")
    words += [f"{name}={node.settings.get(name)}" for name in extra_settings if name not in shown]
    return " ".join(words)


def describe_region(location: NodeLocation) -> Text:
    """Such as "stage 3", or nothing in a network that has one part."""
    if location.output:
        return Text(f"the branch to output {location.output}", f"第 {location.output} 个输出分支")
    if location.stage is None:
        return Text()
    if location.stage == 0:
        return Text("the stem", "起始部分")
    return Text(f"stage {location.stage}", f"第 {location.stage} 阶段")


def describe_location(graph: CanonicalGraph, index: int) -> Text:
    """Such as "the LeakyReLU after convolution 2 in residual block 1 of stage 3"."""
    node, location = graph.nodes[index], graph.locations[index]
    if node.kind == INPUT:
        return Text("the input", "输入")
    number, kind = (
        location.convolution,
        node.kind if node.kind in CANONICAL_KINDS else format_label(node),
    )
    if node.kind == CONVOLUTION:
        english, chinese = (
            (f"convolution {number}", f"第 {number} 个卷积") if number else CONVOLUTION_ALONE
        )
    elif number and node.kind != ADD:
        english, chinese = (
            f"the {kind} after convolution {number}",
            f"第 {number} 个卷积后的 {kind} 层",
        )
    else:
        english, chinese = f"the {kind}", f" {kind} 层"
    if location.block:
        english, chinese = (
            f"{english} in residual block {location.block}",
            f"第 {location.block} 个残差块的{chinese}",
        )
    if region := describe_region(location):
        english, chinese = (
            f"{english} of {region.en}",
            f"{region.zh}{'' if location.block else '的'}{chinese}",
        )
    return Text(english, chinese)


def format_shapes(shapes: Iterable[Shape]) -> str:
    return ", ".join(
        "×".join("?" if size is None else str(size) for size in shape) for shape in shapes
    )
