"""Average precision, as PASCAL VOC defines it from 2010 on."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from reference.train.shapes import Array
from reference.yolo3.iou import box_iou

MATCHING_IOU = 0.5


class Detections(NamedTuple):
    """What was found in one image, best first."""

    corners: Array  # (n, 4): x_min, y_min, x_max, y_max in pixels.
    scores: Array
    classes: Array


def compute_average_precisions(
    detections: Sequence[Detections], boxes: Array, num_classes: int
) -> Array:
    """For each class, the area under its precision-recall curve. `boxes` are the true ones."""
    is_hit = np.concatenate(
        [_match_detections(*pair) for pair in zip(detections, boxes, strict=True)]
    )
    scores = np.concatenate([found.scores for found in detections])
    classes = np.concatenate([found.classes for found in detections])
    true_classes = boxes[boxes[..., 2] > 0][:, 4]

    areas = np.zeros(num_classes)
    for kind in range(num_classes):
        hits = is_hit[classes == kind][np.argsort(-scores[classes == kind], kind="stable")]
        precision = hits.cumsum() / np.arange(1, len(hits) + 1)
        best_from_here = np.maximum.accumulate(precision[::-1])[::-1]
        areas[kind] = best_from_here[hits].sum() / max((true_classes == kind).sum(), 1)
    return areas


def _match_detections(found: Detections, boxes: Array) -> Array:
    """Which detections are the first to match a true box of their own class."""
    iou = np.asarray(box_iou(_to_centre_format(found.corners), _to_centre_format(boxes[:, :4])))
    iou = iou * (found.classes[:, None] == boxes[:, 4])
    matched = np.where(iou.max(axis=1) >= MATCHING_IOU, iou.argmax(axis=1), -1).tolist()
    return np.array([box >= 0 and box not in matched[:n] for n, box in enumerate(matched)], bool)


def _to_centre_format(corners: Array) -> Array:
    start, end = np.split(corners.astype("float32"), 2, axis=-1)
    return np.hstack([(start + end) / 2, end - start])
