"""The build check of `darknet53`: the full-size model, its training batch and its loss.

The grader's device worker reads the names below. As a script, which needs only Keras and one
framework, this trains the reference network: `python -m exercises.darknet53.build_check cpu|gpu`.
"""

import sys
from typing import Any

import numpy as np

from reference import yolo3

SIZE, CLASS_COUNT, BOXES_PER_IMAGE = 416, 80, 6

TASK = "yolo_body"
INPUT_SHAPE = (SIZE, SIZE, 3)
ARGUMENTS = (3, CLASS_COUNT)
OUTPUT_SHAPES = [(SIZE // stride, SIZE // stride, 3 * (5 + CLASS_COUNT)) for stride in (32, 16, 8)]


def generate_batch(batch_size: int) -> tuple[np.ndarray, list[np.ndarray]]:
    """Coloured rectangles on noise, and their targets."""
    rng = np.random.default_rng(0)
    images = rng.random((batch_size, *INPUT_SHAPE), np.float32) / 4
    corners = rng.integers(0, SIZE // 2, (batch_size, BOXES_PER_IMAGE, 2))
    sizes = rng.integers(12, SIZE // 2, (batch_size, BOXES_PER_IMAGE, 2))
    labels = rng.integers(0, CLASS_COUNT, (batch_size, BOXES_PER_IMAGE))
    boxes = np.dstack([corners, corners + sizes, labels])
    colours = rng.random((CLASS_COUNT, 3))
    for image, image_boxes in zip(images, boxes, strict=True):
        for left, top, right, bottom, label in image_boxes:
            image[top:bottom, left:right] = colours[label]
    targets = yolo3.preprocess_true_boxes(boxes, (SIZE, SIZE), yolo3.DEFAULT_ANCHORS, CLASS_COUNT)
    return images, list(targets)


def compute_loss(outputs: list[Any], targets: list[Any]) -> Any:
    return yolo3.yolo_loss([*outputs, *targets], yolo3.DEFAULT_ANCHORS, CLASS_COUNT)


if __name__ == "__main__":
    from grader.execution.device.script import run_script

    sys.exit(run_script(yolo3.yolo_body, INPUT_SHAPE, ARGUMENTS, generate_batch, compute_loss))
