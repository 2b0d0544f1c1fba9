"""Inputs for the five loss functions, from random boxes through the real training pipeline."""

import inspect
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from grader.authoring import Case, Text
from reference.yolo3 import anchor_masks, layer_inputs, loss_terms, preprocess_true_boxes

TASKS = ("xy_loss", "wh_loss", "confidence_loss", "class_loss", "loss_sum")
EXTREME_LOGIT = 120
# As fractions of the image, so that small images have objects in every layer.
ANCHORS = np.array(
    [
        [0.14, 0.2],
        [0.26, 0.18],
        [0.24, 0.34],
        [0.3, 0.5],
        [0.52, 0.34],
        [0.46, 0.56],
        [0.56, 0.8],
        [0.84, 0.58],
        [0.86, 0.88],
    ]
)


@dataclass(frozen=True)
class Scene:
    name: Text
    batch: int
    classes: int
    image: tuple[int, int]
    layer: int
    layers: int = 3
    has_objects: bool = True
    extreme: bool = False
    probe: bool = False


TYPICAL = Scene(Text("3 images, 3 classes", "3 张图像，3 个类别"), 3, 3, (64, 96), 0)
SCENES = [
    TYPICAL,
    Scene(
        Text("5 images, 91 classes, layer 1", "5 张图像，91 个类别，第 1 层"), 5, 91, (64, 32), 1
    ),
    Scene(Text("1 image, 1 class, layer 2", "1 张图像，1 个类别，第 2 层"), 1, 1, (32, 64), 2),
    Scene(Text("no objects, 20 classes", "没有物体，20 个类别"), 2, 20, (32, 32), 1, 2, False),
    replace(TYPICAL, name=Text("logits of ±120", "logits 为 ±120"), extreme=True),
]
# Each differs from the typical scene in one fact, so that a hint can name that fact.
PROBES = [
    replace(TYPICAL, name=name, probe=True, **change)  # type: ignore[arg-type]
    for name, change in [
        *((Text(f"{n} image(s)", f"{n} 张图像"), {"batch": n}) for n in (1, 2, 4)),
        *((Text(f"{n} class(es)", f"{n} 个类别"), {"classes": n}) for n in (1, 20, 80, 91)),
        (Text("a square grid", "正方形网格"), {"image": (96, 96)}),
        (Text("layer 1", "第 1 层"), {"layer": 1, "image": (32, 64)}),
        (Text("layer 0, 2×4 cells", "第 0 层，2×4 个格子"), {"image": (64, 128)}),
    ]
]


def cases(rng: np.random.Generator) -> Iterator[Case]:
    for scene in SCENES + PROBES:
        args = _draw_arguments(scene, rng)
        rows, columns = args["raw_pred"].shape[1:3]
        facts: dict[str, int | str] = {
            "batch": scene.batch,
            "classes": scene.classes,
            "grid": f"{rows}×{columns}",
        }
        for task in TASKS:
            names = inspect.signature(getattr(loss_terms, task)).parameters
            yield Case(
                task,
                scene.name,
                {name: args[name] for name in names},
                gradients=tuple(name for name in ("raw_pred", "loss") if name in names),
                facts=facts | {"layer": scene.layer} if "l" in names else facts,
                extreme=scene.extreme,
                probe=scene.probe,
            )


def _draw_arguments(scene: Scene, rng: np.random.Generator) -> dict[str, Any]:
    """Every argument of the five functions. Draws again until the scene has what it is for."""
    anchors = ANCHORS[: 3 * scene.layers] * scene.image[::-1]
    own_anchors = anchors[anchor_masks(scene.layers)[scene.layer]]
    while True:
        boxes = _draw_boxes(scene, anchors, rng)
        y_true = preprocess_true_boxes(boxes, scene.image, anchors, scene.classes)
        truth = y_true[scene.layer]
        output = _draw_output(scene, truth, own_anchors, rng).reshape(*truth.shape[:3], -1)
        inputs = layer_inputs(output, truth, own_anchors, scene.classes, scene.image, 0.5)
        args = {name: np.array(tensor) for name, tensor in inputs._asdict().items()}
        if _covers_all_combinations(scene, truth, args["ignore_mask"][..., 0]):
            break
    if scene.extreme:
        args["raw_pred"] = _add_extreme_logits(args["raw_pred"], truth, rng)
    return args | {
        "object_mask": truth[..., 4:5],
        "true_class_probs": truth[..., 5:],
        "box_loss_scale": 2 - truth[..., 2:3] * truth[..., 3:4],
        "y_true": y_true,
        "l": scene.layer,
        "loss": np.array(rng.uniform(3, 9), np.float32),
        "mf": np.array(scene.batch, np.float32),
    }


def _draw_boxes(scene: Scene, anchors: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Boxes near this layer's anchors and others', with the first repeated under another class."""
    count = 7 if scene.batch < 3 else 5
    shape = (scene.batch, count)
    own = anchor_masks(scene.layers)[scene.layer]
    others = [index for index in range(len(anchors)) if index not in own]
    chosen = rng.choice(own if scene.has_objects else others, shape)
    chosen[:, -2] = rng.choice(others, scene.batch)
    sizes = np.minimum(anchors[chosen] * rng.uniform(0.8, 1.25, (*shape, 2)), scene.image[::-1])
    centres = rng.uniform(0.02, 0.98, (*shape, 2)) * scene.image[::-1]
    classes = rng.integers(scene.classes, size=(*shape, 1))
    classes[:, 1] = scene.classes - 1
    boxes = np.concatenate([centres - sizes / 2, centres + sizes / 2, classes], axis=-1)
    boxes[:, -1] = boxes[:, 0]
    boxes[:, -1, 4] = (boxes[:, 0, 4] + 1) % scene.classes
    if scene.batch > 3:
        boxes[2] = 0  # An image without objects.
    return boxes


def _draw_output(
    scene: Scene, truth: np.ndarray, anchors: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Random logits, never 0. In some cells with an object, every anchor predicts it well."""
    logits = rng.uniform(0.05, 4, truth.shape) * rng.choice([-1, 1], truth.shape)
    for image, row, column, anchor in np.argwhere(truth[..., 4])[::2]:
        size = truth[image, row, column, anchor, 2:4] * scene.image[::-1]
        centre = truth[image, row, column, anchor, 0:2] * truth.shape[2:0:-1] - (column, row)
        inside = np.clip(centre, 0.1, 0.9)
        cell = logits[image, row, column]
        cell[:, 0:2] = np.log(inside / (1 - inside))
        cell[:, 2:4] = np.log(size / anchors)
        cell[:, 0:4] += rng.normal(0, 0.08, (3, 4))
    return logits.astype(np.float32)


def _add_extreme_logits(
    raw_pred: np.ndarray, truth: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Half the logits become ±120, and each channel has both signs on objects."""
    signs = rng.choice([-1, 0, 0, 1], raw_pred.shape)
    objects = np.argwhere(truth[..., 4])
    for shift, index in enumerate(objects):
        signs[*index] = np.resize(np.roll([1, -1, 0], shift), raw_pred.shape[-1])
    return np.where(signs, signs * EXTREME_LOGIT, raw_pred).astype(np.float32)


def _covers_all_combinations(scene: Scene, truth: np.ndarray, ignore_mask: np.ndarray) -> bool:
    """Whether the masks come in all four pairings, and some anchor has two labels."""
    objects = truth[..., 4]
    if not scene.has_objects:
        return not objects.any()
    two_labels = scene.classes == 1 or truth[..., 5:].sum(axis=-1).max() > 1
    return bool(two_labels and len(np.unique(2 * objects + ignore_mask)) == 4)
