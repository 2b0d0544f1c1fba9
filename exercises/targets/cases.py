"""Labelled boxes, and the inputs that each step of `preprocess_true_boxes` makes of them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from grader.authoring import Case, Text
from reference.yolo3.anchors import wh_iou
from reference.yolo3.targets import STRIDES, anchor_masks, best_anchors, centres_and_sizes

BOXES = 10  # In each image, before padding.
# The best anchor wins by this much IoU, so that no case rests on a tie.
MARGIN = 0.02
# Small, so that small images have objects in every layer.
ANCHORS = np.array(
    [[5, 7], [7, 14], [15, 9], [12, 24], [25, 15], [22, 30], [28, 48], [50, 30], [54, 56]]
)


@dataclass(frozen=True)
class Scene:
    name: Text
    batch: int
    classes: int
    image: tuple[int, int]
    layer: int
    layers: int = 3
    padding: int = 2
    on_edges: bool = False
    probe: bool = False


# Square, or the grader would find that swapping its sides matters to the solution's `grid_cells`.
TYPICAL = Scene(Text("3 images, 3 classes", "3 张图像，3 个类别"), 3, 3, (96, 96), 1)
SCENES = [
    TYPICAL,
    Scene(Text("wide images, one empty", "宽图像，其中一张没有物体"), 4, 7, (64, 160), 0),
    Scene(Text("1 tall image, 1 class", "1 张高图像，1 个类别"), 1, 1, (96, 64), 2),
    # Sides that are powers of 2 keep a centre on its edge when it is divided by them.
    Scene(Text("centres on cell edges", "中心落在格子边上"), 2, 2, (64, 128), 0, on_edges=True),
    Scene(Text("an image without padding", "有一张图像没有填充行"), 2, 3, (64, 64), 1, padding=0),
    Scene(Text("tiny YOLO, 91 classes", "tiny YOLO，91 个类别"), 2, 91, (64, 64), 1, layers=2),
]
PROBES = [
    replace(TYPICAL, name=name, probe=True, **change)  # type: ignore[arg-type]
    for name, change in [
        (Text("1 image", "1 张图像"), {"batch": 1}),
        (Text("20 classes", "20 个类别"), {"classes": 20}),
        (Text("a wide image", "宽图像"), {"image": (64, 96)}),
        (Text("layer 0", "第 0 层"), {"layer": 0}),
        (Text("tiny YOLO", "tiny YOLO"), {"layers": 2}),
    ]
]


def cases(rng: np.random.Generator) -> Iterator[Case]:
    for scene in SCENES + PROBES:
        count = 3 * scene.layers
        anchors = (ANCHORS[:count] + rng.uniform(-0.5, 0.5, (count, 2))).astype(np.float32)
        real = np.array(
            [_draw_image_boxes(scene, anchors, rng) for _ in range(scene.batch)], np.float32
        )
        padded = np.pad(real, [(0, 0), (0, scene.padding), (0, 0)])
        padded[1:2, BOXES - 3 :] = 0
        if scene.batch > 3:
            padded[2] = 0
        boxes = centres_and_sizes(padded[..., 0:4])
        shape, stride = np.array(scene.image), STRIDES[scene.layer]
        calls: dict[str, dict[str, Any]] = {
            "centres_and_sizes": {"corners": padded[..., 0:4]},
            "best_anchors": {
                "sizes": _draw_intermediate_sizes(scene, anchors, rng),
                "anchors": anchors,
            },
            "grid_cells": {"centres": boxes[..., 0:2], "input_shape": shape, "stride": stride},
            "layer_targets": {
                "boxes": boxes,
                "classes": padded[..., 4].astype(int),
                "best": best_anchors(boxes[..., 2:4], anchors),
                "mask": anchor_masks(scene.layers)[scene.layer],
                "input_shape": shape,
                "stride": stride,
                "num_classes": scene.classes,
            },
            "preprocess_true_boxes": {
                "true_boxes": padded,
                "input_shape": shape,
                "anchors": anchors,
                "num_classes": scene.classes,
            },
        }
        for task, args in calls.items():
            yield Case(
                task, scene.name, args, facts=_get_facts(scene, set(args)), probe=scene.probe
            )


def _get_facts(scene: Scene, arguments: set[str]) -> dict[str, int | str]:
    """The facts that a function with these arguments can know."""
    height, width = np.array(scene.image) // np.gcd(*scene.image)
    known: dict[str, tuple[str, int | str]] = {
        "num_classes": ("classes", scene.classes),
        "input_shape": ("image", f"{height}:{width}"),
        "anchors": ("anchors", 3 * scene.layers),
        "stride": ("stride", STRIDES[scene.layer]),
    }
    return {"batch": scene.batch} | dict(known[name] for name in known if name in arguments)


def _has_unique_best_anchor(size: np.ndarray, anchors: np.ndarray) -> bool:
    second, first = np.sort(wh_iou(size[None], anchors)[0])[-2:]
    return bool(first - second > MARGIN)


def _draw_intermediate_sizes(
    scene: Scene, anchors: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Sizes between the anchors, where measures other than IoU choose differently."""
    sizes: list[np.ndarray] = []
    while len(sizes) < scene.batch * 4 * BOXES:
        size = np.exp(rng.uniform(np.log(3), np.log(80), 2)).round()
        if _has_unique_best_anchor(size, anchors):
            sizes.append(size)
    return np.pad(
        np.array(sizes, np.float32).reshape(scene.batch, -1, 2),
        [(0, 0), (0, scene.padding), (0, 0)],
    )


def _draw_image_boxes(
    scene: Scene, anchors: np.ndarray, rng: np.random.Generator
) -> list[list[float]]:
    """Boxes inside the image, for this layer and for others. Two places hold two boxes each."""
    layer_anchors = rng.permutation(anchor_masks(scene.layers)[scene.layer])
    others = rng.permutation(np.setdiff1d(range(len(anchors)), layer_anchors))
    limits = np.array(scene.image[::-1])
    used_slots: set[tuple[int, ...]] = {(0, 0, 0)}  # The slivers' anchor and coarsest cell.
    rows: list[list[float]] = []
    anchor_order = [*layer_anchors, layer_anchors[0], *others]
    while len(rows) < BOXES - 4:
        size = (anchors[anchor_order[len(rows)]] * rng.uniform(0.85, 1.15, 2)).round()
        centre = rng.integers(limits)
        # The first or last pixel of a cell, or else never the first.
        centre = centre // 32 * 32 + 31 * (len(rows) % 2) if scene.on_edges else centre | 1
        start = centre - size // 2
        slot = (int(best_anchors(size, anchors)), *centre // 32)
        is_inside = (start >= 0).all() and (start + size <= limits).all()
        if is_inside and slot not in used_slots and _has_unique_best_anchor(size, anchors):
            used_slots.add(slot)
            rows.append([*start, *start + size, int(rng.integers(scene.classes))])
    rows[1][4] = scene.classes - 1
    second_label = [*rows[0][0:4], (rows[0][4] + 1) % scene.classes]
    colliding = [
        *_draw_colliding_box(rows[3][0:4], anchors, limits, rng),
        (rows[3][4] + 1) % scene.classes,
    ]
    # Real, although one side is 1 and one coordinate of the centre is 0.
    slivers = [[0, 10, 1, 17, rows[4][4]], [10, 0, 17, 1, rows[5][4]]]
    # The first and the last box are this layer's.
    middle = [rows[1], *rows[3:], second_label, colliding, *slivers]
    return [rows[0], *rng.permutation(middle).tolist(), rows[2]]


def _draw_colliding_box(
    corners: list[float], anchors: np.ndarray, limits: np.ndarray, rng: np.random.Generator
) -> list[float]:
    """A box of another size, with the same centre and the same best anchor."""
    centre, size = np.split(centres_and_sizes(np.array(corners)), 2)
    while True:
        other = size + rng.integers(-3, 4, 2)
        start = centre - other // 2
        is_inside = (start >= 0).all() and (start + other <= limits).all()
        is_colliding = (
            (other != size).any() and other.min() > 0 and _has_unique_best_anchor(other, anchors)
        )
        if (
            is_inside
            and is_colliding
            and best_anchors(other, anchors) == best_anchors(size, anchors)
        ):
            return [*start, *start + other]
