"""The scenes that `yolov1_loss` and `yolov2_loss` share, and the step from a scene to cases."""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from grader.authoring import Case, Text


@dataclass(frozen=True)
class Scene:
    name: Text
    batch: int
    grid: tuple[int, int]
    boxes: int  # In each cell.
    classes: int
    has_objects: bool = True
    seen: int = 640  # Images trained on so far.
    extreme: bool = False
    probe: bool = False

    @property
    def shape(self) -> tuple[int, int, int, int]:
        return (self.batch, *self.grid, self.boxes)


def create_probe_scenes(typical: Scene, boxes: int) -> list[Scene]:
    """Each differs from the typical scene in one fact, so that a hint can name that fact."""
    base = replace(typical, probe=True)
    return [
        replace(base, name=Text("1 image", "1 张图像"), batch=1),
        replace(base, name=Text("2 images", "2 张图像"), batch=2),
        replace(base, name=Text("a 7×7 grid", "7×7 的网格"), grid=(7, 7)),
        replace(base, name=Text("20 classes", "20 个类别"), classes=20),
        replace(base, name=Text(f"{boxes} boxes a cell", f"每个网格 {boxes} 个框"), boxes=boxes),
    ]


def draw_object_mask(scene: Scene, rng: np.random.Generator) -> np.ndarray:
    """One object in half of the cells, given to each box in turn. Image 3 stays empty."""
    mask = np.zeros((*scene.shape, 1))
    cells = [cell for cell in np.ndindex(scene.shape[:3]) if scene.has_objects and cell[0] != 3]
    for index, cell in enumerate(rng.permutation(cells)[::2]):
        mask[*cell, -index % scene.boxes] = 1
    return mask


def draw_labels(has_object: np.ndarray, classes: int, rng: np.random.Generator) -> np.ndarray:
    """A class for each 1 in `has_object` (..., 1). The first object has the last class."""
    chosen = rng.integers(classes, size=has_object.shape[:-1])
    chosen.flat[has_object.argmax()] = classes - 1
    one_hot: np.ndarray = np.eye(classes)[chosen] * has_object
    return one_hot


def create_cases(
    scene: Scene,
    functions: Sequence[Callable[..., Any]],
    arrays: Mapping[str, Any],
    facts: Mapping[str, int | str],
) -> Iterator[Case]:
    """A case for each function. Its second argument is the prediction, which gets a gradient."""
    arrays = {**arrays, "mf": scene.batch}
    rows, columns = scene.grid
    facts = {"batch": scene.batch, "grid": f"{rows}×{columns}", "classes": scene.classes, **facts}
    for function in functions:
        names = list(inspect.signature(function).parameters)
        yield Case(
            function.__name__,
            scene.name,
            {name: np.array(arrays[name], np.float32) for name in names},
            gradients=(names[1],),
            facts=dict(facts),
            extreme=scene.extreme,
            probe=scene.probe,
        )
