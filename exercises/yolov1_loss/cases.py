"""Inputs for the five terms of the YOLO v1 loss."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from grader.authoring import Case, Text
from reference.squared_error_cases import (
    Scene,
    create_cases,
    create_probe_scenes,
    draw_labels,
    draw_object_mask,
)
from reference.yolo1 import centre_loss, class_loss, no_object_loss, object_loss, size_loss

TERMS = (centre_loss, size_loss, object_loss, no_object_loss, class_loss)
TYPICAL = Scene(Text("3 images, 2 boxes a cell", "3 张图像，每个网格 2 个框"), 3, (3, 4), 2, 5)
SCENES = [
    TYPICAL,
    Scene(Text("5 images, 3 boxes, 23 classes", "5 张图像，3 个框，23 个类别"), 5, (2, 2), 3, 23),
    Scene(Text("1 image, 1 box, 1 class", "1 张图像，1 个框，1 个类别"), 1, (4, 2), 1, 1),
    Scene(Text("no objects", "没有物体"), 2, (2, 3), 2, 3, has_objects=False),
    replace(TYPICAL, name=Text("outputs outside 0 to 1", "输出超出 0 到 1"), extreme=True),
]


def cases(rng: np.random.Generator) -> Iterator[Case]:
    for scene in SCENES + create_probe_scenes(TYPICAL, boxes=3):
        yield from create_cases(scene, TERMS, _draw_arrays(scene, rng), {"boxes": scene.boxes})


def _draw_arrays(scene: Scene, rng: np.random.Generator) -> dict[str, np.ndarray]:
    mask = draw_object_mask(scene, rng)
    has_object = mask.max(axis=3)
    cells = scene.shape[:3]
    true_box = has_object * rng.uniform(0.08, 0.95, (*cells, 4))
    true_classes = draw_labels(has_object, scene.classes, rng)
    # The responsible box is the one with the highest IoU.
    best = has_object * rng.uniform(0.1, 0.9, (*cells, 1))
    iou = best[..., None, :] * np.where(mask, 1, rng.uniform(0, 0.9, mask.shape))

    perfect = np.concatenate([true_box[..., :2], np.sqrt(true_box[..., 2:]), best], axis=-1)
    return {
        "object_mask": mask,
        "pred_boxes": _draw_outputs(scene, np.repeat(perfect[..., None, :], scene.boxes, 3), rng),
        "true_box": true_box,
        "iou": iou,
        "pred_classes": _draw_outputs(scene, true_classes, rng),
        "true_classes": true_classes,
    }


def _draw_outputs(scene: Scene, perfect: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Never close to `perfect`, so that a small epsilon under a square root changes no verdict."""
    if scene.extreme:
        return rng.uniform(1.2, 4, perfect.shape) * rng.choice([-1, 1], perfect.shape)
    return np.asarray(0.02 + 0.96 * ((perfect + rng.uniform(0.15, 0.85, perfect.shape)) % 1))
