"""One output layer's raw numbers, its truth, and IoUs for the ignore mask."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from grader.authoring import Case, Text

EXTREME_LOGIT = 120


@dataclass(frozen=True)
class Scene:
    name: Text
    batch: int
    grid: tuple[int, int]
    stride: int
    classes: int
    anchors: int = 3
    boxes: int = 4
    threshold: float = 0.5
    calc_loss: bool = False
    gradients: bool = False
    probe: bool = False


TYPICAL = Scene(Text("2 images, 2×3 cells", "2 张图像，2×3 个格子"), 2, (2, 3), 32, 3)
SCENES = [
    replace(TYPICAL, gradients=True),
    Scene(
        Text("3 images, 4×2 cells, 5 anchors", "3 张图像，4×2 个格子，5 个先验框"),
        *(3, (4, 2), 16, 1),
        anchors=5,
        boxes=3,
        threshold=0.7,
        calc_loss=True,
        gradients=True,
    ),
    Scene(
        Text("1 image, 4×4 cells, 91 classes", "1 张图像，4×4 个格子，91 个类别"),
        *(1, (4, 4), 8, 91),
        boxes=1,
        threshold=0.3,
    ),
    Scene(
        Text("1 cell, 1 anchor", "1 个格子，1 个先验框"),
        2,
        (1, 1),
        32,
        2,
        anchors=1,
        calc_loss=True,
    ),
]
PROBES = [
    replace(TYPICAL, name=name, probe=True, **change)  # type: ignore[arg-type]
    for name, change in [
        (Text("1 image", "1 张图像"), {"batch": 1}),
        (Text("3×3 cells", "3×3 个格子"), {"grid": (3, 3)}),
        (Text("cells of 16 pixels", "格子边长为 16 像素"), {"stride": 16}),
        (Text("80 classes", "80 个类别"), {"classes": 80}),
        (Text("5 anchors", "5 个先验框"), {"anchors": 5}),
    ]
]
# Each task's arguments, and the facts that they show.
TASKS = {
    "make_grid": ("grid_shape dtype", "grid"),
    "yolo_head": (
        "feats anchors num_classes input_shape calc_loss",
        "batch grid stride classes anchors",
    ),
    "raw_xy_target": ("y_true_l grid", "batch grid anchors"),
    "raw_wh_target": ("y_true_l anchors input_shape", "batch grid stride anchors"),
    "make_ignore_mask": ("iou is_real ignore_thresh", "batch anchors threshold"),
}


def cases(rng: np.random.Generator) -> Iterator[Case]:
    for scene in SCENES + PROBES:
        args = _draw_arguments(scene, rng)
        yield from (_create_case(task, scene, args) for task in TASKS)

    scene = replace(TYPICAL, name=Text("no objects", "没有物体"))
    args = _draw_arguments(scene, rng)
    args["y_true_l"][:], args["is_real"][:] = 0, False
    yield from (_create_case(task, scene, args) for task in ("raw_wh_target", "make_ignore_mask"))

    # The sizes stay ordinary, as their exponential would overflow in any right answer.
    scene = replace(TYPICAL, name=Text("logits of ±120", "logits 为 ±120"))
    args = _draw_arguments(scene, rng)
    raw = args["feats"].reshape(-1, 5 + scene.classes)
    logits = [0, 1, *range(4, 5 + scene.classes)]
    raw[0, logits], raw[1, logits] = EXTREME_LOGIT, -EXTREME_LOGIT
    yield _create_case("yolo_head", scene, args, extreme=True)


def _create_case(task: str, scene: Scene, args: dict[str, Any], extreme: bool = False) -> Case:
    names, fact_names = (words.split() for words in TASKS[task])
    facts = vars(scene) | {
        "grid": "×".join(map(str, scene.grid)),
        "threshold": str(scene.threshold),
    }
    return Case(
        task,
        scene.name,
        {name: args[name] for name in names},
        gradients=("feats",) if "feats" in names and scene.gradients else (),
        facts={fact: facts[fact] for fact in fact_names},
        extreme=extreme,
        probe=scene.probe,
    )


def _draw_arguments(scene: Scene, rng: np.random.Generator) -> dict[str, Any]:
    shape = (scene.batch, *scene.grid, scene.anchors)
    image = np.array(scene.grid) * scene.stride
    grid = np.moveaxis(np.indices(scene.grid)[::-1], 0, -1)[:, :, None]
    anchors = rng.uniform([0.2, 0.5], [0.4, 0.8], (scene.anchors, 2)) * image.min()
    anchors[1::2] = anchors[1::2, ::-1]
    raw = rng.uniform(-4, 4, (*shape, 5 + scene.classes))
    raw[..., 2:4] *= 0.6
    iou, is_real = _draw_ious(scene, shape, rng)
    floats = {
        "feats": raw.reshape(*shape[:3], -1),
        "anchors": anchors,
        "input_shape": image,
        "grid": grid,
        "y_true_l": _draw_truth(scene, grid, anchors / image[::-1], rng),
        "iou": iou,
    }
    return {name: array.astype(np.float32, order="C") for name, array in floats.items()} | {
        "grid_shape": scene.grid,
        "dtype": "float32",
        "num_classes": scene.classes,
        "calc_loss": scene.calc_loss,
        "is_real": is_real,
        "ignore_thresh": scene.threshold,
    }


def _draw_truth(
    scene: Scene, grid: np.ndarray, anchors: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Objects on half the anchors, some larger than theirs and some smaller."""
    shape = (scene.batch, *scene.grid, scene.anchors)
    centres = (grid + rng.uniform(0.02, 0.98, (*shape, 2))) / scene.grid[::-1]
    sizes = np.minimum(anchors * np.exp(rng.uniform(-0.9, 0.9, (*shape, 2))), 1)
    labels = np.eye(scene.classes)[rng.integers(scene.classes, size=shape)]
    has_object = (rng.permutation(np.prod(shape)) % 2).reshape(*shape, 1)
    if scene.anchors > 1:  # One object is centred on the left edge, and one on the top edge.
        has_object[0, 0, 0, 0:2] = 1
        centres[0, 0, 0, 0, 0] = centres[0, 0, 0, 1, 1] = 0
    return np.asarray(np.concatenate([centres, sizes, has_object, labels], axis=-1) * has_object)


def _draw_ious(
    scene: Scene, shape: tuple[int, ...], rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """IoUs on both sides of the threshold but never on it, and padding that differs by image."""
    size = (*shape, scene.boxes)
    below = rng.uniform(0, scene.threshold - 0.005, size)
    above = rng.uniform(scene.threshold + 0.005, 1, size)
    is_real = np.ones((scene.batch, scene.boxes), bool)
    is_real[0, 2:] = False
    is_real[2:] = False
    return np.where(rng.random(size) < 0.25, above, below), is_real
