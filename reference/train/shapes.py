"""Generated images of coloured shapes on a noisy background, with their true boxes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[Any]

CLASSES = ("rectangle", "ellipse", "triangle")
SIDE = 64
MOST_SHAPES = 3
SMALLEST, LARGEST = 12, 40
TRAINING_SEED, HELD_OUT_SEED = 1, 2


def generate(count: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """Images (count, SIDE, SIDE, 3) from 0 to 1, and boxes as `preprocess_true_boxes` takes them."""
    images = rng.uniform(0, 0.25, (count, 1, 1, 3)) + rng.uniform(0, 0.1, (count, SIDE, SIDE, 3))
    boxes = np.zeros((count, MOST_SHAPES, 5), "float32")
    for image, rows in zip(images, boxes, strict=True):
        is_taken = np.zeros((SIDE, SIDE), bool)
        placed = 0
        for _ in range(2 * MOST_SHAPES):
            width, height = rng.integers(SMALLEST, LARGEST, 2, endpoint=True)
            left, top = rng.integers(0, [SIDE - width, SIDE - height], endpoint=True)
            area = np.s_[top : top + height, left : left + width]
            if placed < MOST_SHAPES and not is_taken[area].any():
                kind = rng.integers(len(CLASSES))
                image[area][_create_shape_mask(CLASSES[kind], width, height)] = rng.uniform(
                    0.4, 1, 3
                )
                is_taken[area] = True
                rows[placed] = left, top, left + width, top + height, kind
                placed += 1
    return images.astype("float32"), boxes


def generate_held_out(count: int) -> tuple[Array, Array]:
    """Images that training never sees."""
    return generate(count, np.random.default_rng(HELD_OUT_SEED))


def strip_padding(boxes: Array) -> tuple[Array, Array, Array]:
    """For every real box: its image's index, its x, y, width and height, and its class."""
    is_real = boxes[..., 2] > 0
    start, end, classes = np.split(boxes[is_real], [2, 4], axis=-1)
    return np.nonzero(is_real)[0], np.hstack([(start + end) / 2, end - start]), classes[:, 0]


def _create_shape_mask(kind: str, width: int, height: int) -> Array:
    """Which pixels of its box a shape covers."""
    x, y = np.meshgrid(*((2 * np.arange(side) + 1) / side - 1 for side in (width, height)))
    covered: dict[str, Array] = {
        "rectangle": np.ones(x.shape, bool),
        "ellipse": x**2 + y**2 <= 1,
        "triangle": np.abs(x) <= (y + 1) / 2 + 1 / width,
    }
    return covered[kind]
