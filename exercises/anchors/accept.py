"""Accepts every result to which k-means can converge, from any initialization."""

from typing import Any

import numpy as np

from grader.cases import Observation
from grader.text import Text

TOLERANCE = 1e-3
# A smaller cluster may pass whole to another anchor, which then moves onto the first one.
MIN_CLUSTER_SIZE = 5

INVALID_SIZES = Text(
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
DUPLICATES = Text(
    "Some of your anchors are copies of others, so fewer than k clusters were found. Every one of "
    "the k anchors needs its own start and its own update.",
    "有些先验框是其他先验框的副本，实际得到的簇不足 k 个。k 个先验框都应各自初始化、各自更新。",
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
NOT_CONVERGED = Text(
    "Another round would still move {0} of your {1} anchors: they are neither the mean nor the "
    "median of the boxes nearest to them by 1 − IoU. Check the assignment, the update and the "
    "test that ends the loop.",
    "再迭代一轮，{1} 个先验框中仍有 {0} 个会移动：按 1 − IoU 分组之后，它们既不是本组的均值，也不是中位数。"
    "请检查分配、更新和结束循环的条件。",
)


def kmeans(args: dict[str, Any], expected: Observation, received: Observation) -> Text | None:
    sizes, anchors = args["sizes"], received["value"].astype(np.float64)
    if not (np.isfinite(anchors) & (anchors > 0)).all():
        return INVALID_SIZES
    assignments = _assign_boxes(sizes, anchors)
    # A poor initialization may leave some clusters empty, but not most.
    if len(np.unique(assignments)) < len(anchors) // 2:
        return UNUSED
    if not (unconverged_count := _count_unconverged(sizes, anchors, assignments)):
        return DUPLICATES if _has_duplicate_cluster(sizes, anchors, assignments) else None

    distances = np.linalg.norm(sizes[:, None] - anchors, axis=-1)
    if not _count_unconverged(sizes, anchors, distances.argmin(axis=1)):
        return EUCLIDEAN
    if not _count_unconverged(sizes, anchors[:, ::-1], _assign_boxes(sizes, anchors[:, ::-1])):
        return SWAPPED
    if (distances.min(axis=0) < TOLERANCE).all():
        return UNMOVED
    if (anchors == anchors.round()).all():
        return ROUNDED
    counts = unconverged_count, len(anchors)
    return Text(NOT_CONVERGED.en.format(*counts), NOT_CONVERGED.zh.format(*counts))


def _assign_boxes(sizes: np.ndarray, anchors: np.ndarray) -> np.ndarray:
    """Each box's anchor, by a measure that ranks the anchors as 1 - IoU does."""
    growth = np.log(anchors) - np.log(sizes)[:, None]
    return np.asarray(np.logaddexp(growth.clip(0).sum(-1), (-growth).clip(0).sum(-1)).argmin(1))


def _has_duplicate_cluster(sizes: np.ndarray, anchors: np.ndarray, assignments: np.ndarray) -> bool:
    """Whether the anchor of a cluster with `MIN_CLUSTER_SIZE` boxes occurs twice.

    An anchor that equals a box is exempt: initialization may sample that box twice.
    """
    used = anchors[np.bincount(assignments, minlength=len(anchors)) >= MIN_CLUSTER_SIZE, None]
    copy_counts = np.isclose(used, anchors, rtol=1e-6).all(axis=-1).sum(axis=1)
    equals_box = np.isclose(used, sizes, rtol=1e-6).all(axis=-1).any(axis=1)
    return bool(((copy_counts > 1) & ~equals_box).any())


def _count_unconverged(sizes: np.ndarray, anchors: np.ndarray, assignments: np.ndarray) -> int:
    """How many anchors are off their boxes' mean, or if fewer, off their median."""
    off_mean = off_median = 0
    for cluster in np.unique(assignments):
        anchor, members = anchors[cluster], np.sort(sizes[assignments == cluster], axis=0)
        margin = TOLERANCE * anchor
        # Anything between the two middle values is a median.
        lower, upper = members[(len(members) - 1) // 2], members[len(members) // 2]
        off_mean += bool((np.abs(anchor - members.mean(axis=0)) > margin).any())
        off_median += bool((np.abs(anchor - anchor.clip(lower, upper)) > margin).any())
    return min(off_mean, off_median)
