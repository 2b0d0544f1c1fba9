"""Accepts every result at which k-means can come to rest, whatever its start."""

from typing import Any

import numpy as np

from grader.cases import Observation
from grader.text import Text

TOLERANCE = 1e-3

NOT_SIZES = Text(
    "Some of your anchors are 0, negative, infinite or NaN. Every anchor needs a value, also one "
    "that no box is nearest to: the mean of no boxes is NaN. If that happens every time, check "
    "that a box goes to the anchor with the least distance, which is the highest IoU.",
    "有些先验框是 0、负数、无穷大或 NaN。每个先验框都要有值，没有分到框的也不例外：对空集求平均会得到 NaN。"
    "如果每次都这样，请检查每个框是否分给了距离最小、也就是 IoU 最大的先验框。",
)
UNUSED = Text(
    "Most of your anchors are nearest to no box at all. Start them apart from each other and "
    "among the boxes, and keep them in the boxes' unit.",
    "大多数先验框一个框也没有分到。初始位置应当互不相同并落在这些框的范围内，单位也要与框一致。",
)
EUCLIDEAN = Text(
    "Your anchors are at rest for the Euclidean distance, which favours large boxes, but not for "
    "the distance 1 − IoU.",
    "你的先验框是按欧氏距离聚类的结果，这种距离偏向大框。本题的距离是 1 − IoU。",
)
SWAPPED = Text(
    "Your anchors are right, but with the height before the width.",
    "先验框是对的，但高写在了宽的前面。",
)
UNMOVED = Text(
    "Every one of your anchors is one of the boxes. Each should move to the mean or the median "
    "of its boxes. Does your loop stop before that step, or lose its result?",
    "每个先验框都还是原来的某个框。它们应当移到各自那些框的均值或中位数处。"
    "循环是否在这一步之前就结束了，或者没有保存更新的结果？",
)
ROUNDED = Text(
    "Your anchors are whole numbers. Do not round them, or keep them in an integer array.",
    "先验框都是整数。请不要取整，也不要把它们存在整数数组里。",
)
NOT_AT_REST = Text(
    "Another round would still move {0} of your {1} anchors: they are neither the mean nor the "
    "median of the boxes nearest to them by 1 − IoU. Check that a box goes to the anchor with the "
    "highest IoU, that widths and heights are averaged apart, that every anchor is updated until "
    "no box changes its anchor, and that nothing alters the boxes or the result.",
    "再迭代一轮，{1} 个先验框中仍有 {0} 个会移动：按 1 − IoU 分组之后，它们既不是本组的均值，也不是中位数。"
    "请检查每个框是否分给了 IoU 最大的先验框、宽和高是否分别求平均、"
    "是否更新每个先验框直到没有框再更换先验框，以及输入的框或最终结果是否被改动过。",
)


def kmeans(args: dict[str, Any], expected: Observation, received: Observation) -> Text | None:
    sizes, anchors = args["sizes"], received["value"].astype(np.float64)
    if not (np.isfinite(anchors) & (anchors > 0)).all():
        return NOT_SIZES
    owners = _owners(sizes, anchors)
    # An unlucky start may strand some anchors, but not most.
    if len(np.unique(owners)) < len(anchors) // 2:
        return UNUSED
    if not (restless := _restless(sizes, anchors, owners)):
        return None

    gaps = np.linalg.norm(sizes[:, None] - anchors, axis=-1)
    if not _restless(sizes, anchors, gaps.argmin(axis=1)):
        return EUCLIDEAN
    if not _restless(sizes, anchors[:, ::-1], _owners(sizes, anchors[:, ::-1])):
        return SWAPPED
    if (gaps.min(axis=0) < TOLERANCE).all():
        return UNMOVED
    if (anchors == anchors.round()).all():
        return ROUNDED
    counts = restless, len(anchors)
    return Text(NOT_AT_REST.en.format(*counts), NOT_AT_REST.zh.format(*counts))


def _owners(sizes: np.ndarray, anchors: np.ndarray) -> np.ndarray:
    """Each box's anchor, by a measure that ranks the anchors as 1 - IoU does."""
    growth = np.log(anchors) - np.log(sizes)[:, None]
    return np.asarray(np.logaddexp(growth.clip(0).sum(-1), (-growth).clip(0).sum(-1)).argmin(1))


def _restless(sizes: np.ndarray, anchors: np.ndarray, owners: np.ndarray) -> int:
    """How many anchors are off their boxes' mean, or if fewer, off their median."""
    off_mean = off_median = 0
    for owner in np.unique(owners):
        anchor, own = anchors[owner], np.sort(sizes[owners == owner], axis=0)
        slack = TOLERANCE * anchor
        # Anything between the two middle values is a median.
        lower, upper = own[(len(own) - 1) // 2], own[len(own) // 2]
        off_mean += bool((np.abs(anchor - own.mean(axis=0)) > slack).any())
        off_median += bool((np.abs(anchor - anchor.clip(lower, upper)) > slack).any())
    return min(off_mean, off_median)
