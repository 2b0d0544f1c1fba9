"""Inputs for the five terms of the YOLO v2 loss."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from grader.authoring import Case, Text
from reference.squared_error_cases import (
    Scene,
    create_cases,
    create_probe_scenes,
    draw_labels,
    draw_object_mask,
)
from reference.yolo2 import class_loss, coord_loss, no_object_loss, object_loss, prior_loss

EXTREME_LOGIT = 120
# Close to 0.6 on both sides but never on it, where float32 and float64 would disagree.
OVERLAPS = [0, 0.595, 0.605, 0.2, 0.9, 0.52, 0.68]

TYPICAL = Scene(Text("3 images, 5 anchors", "3 张图像，5 个先验框"), 3, (2, 3), 5, 4)
SCENES = [
    TYPICAL,
    Scene(Text("5 images, 23 classes", "5 张图像，23 个类别"), 5, (2, 2), 2, 23, seen=0),
    Scene(Text("1 image, 1 anchor, 2 classes", "1 张图像，1 个先验框，2 个类别"), 1, (4, 2), 1, 2),
    Scene(Text("no objects", "没有物体"), 2, (1, 2), 3, 3, has_objects=False, seen=12799),
    replace(TYPICAL, name=Text("logits of ±120", "logits 为 ±120"), extreme=True),
]
LATE = [
    replace(TYPICAL, name=Text(f"after {seen} images", f"训练 {seen} 张图像之后"), seen=seen)
    for seen in (12800, 50000)
]


def cases(rng: np.random.Generator) -> Iterator[Case]:
    for scene in SCENES + LATE + create_probe_scenes(TYPICAL, boxes=3):
        arrays, facts = _draw_arrays(scene, rng), {"anchors": scene.boxes}
        yield from create_cases(scene, [prior_loss], arrays, facts | {"seen": scene.seen})
        if scene not in LATE:
            others = (no_object_loss, coord_loss, object_loss, class_loss)
            yield from create_cases(scene, others, arrays, facts)


def _draw_arrays(scene: Scene, rng: np.random.Generator) -> dict[str, Any]:
    mask = draw_object_mask(scene, rng)
    if scene.boxes > 1:  # Unlike in v1, one cell may hold two objects.
        mask[0, 0, 0, :2] = scene.has_objects
    best_iou = np.zeros(mask.shape)
    if scene.has_objects:
        for kind in (mask == 0, mask == 1):
            best_iou[kind] = rng.permutation(np.resize(OVERLAPS, kind.sum()))
        best_iou *= mask.any(axis=(1, 2, 3), keepdims=True)
    pairs = (*scene.shape, 2)
    centre, log_size = rng.uniform(0, 1, pairs), rng.uniform(-1, 1, pairs)
    return {
        "object_mask": mask,
        "raw_pred": _draw_outputs(scene, mask, rng),
        "best_iou": best_iou,
        "iou": mask * best_iou * rng.uniform(0.7, 1, mask.shape),
        "seen": scene.seen,
        "raw_true_box": mask * np.concatenate([centre, log_size], axis=-1),
        "true_wh": mask * rng.uniform(0.1, 0.95, pairs),
        "true_classes": draw_labels(mask, scene.classes, rng),
    }


def _draw_outputs(scene: Scene, mask: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """In the extreme scene, a third of the anchors have logits of each sign, or of both."""
    shape = (*scene.shape, 5 + scene.classes)
    outputs = rng.uniform(0.05, 3, shape) * rng.choice([-1, 1], shape)
    if scene.extreme:
        is_logit = ~np.isin(np.arange(shape[-1]), (2, 3))
        for kind in (0, 1):
            for ordinal, index in enumerate(np.argwhere(mask[..., 0] == kind)[::3]):
                signs = np.resize([[1, -1], [-1, 1], [-1, -1]][ordinal % 3], shape[-1])
                outputs[*index] += is_logit * signs * EXTREME_LOGIT
    return outputs
