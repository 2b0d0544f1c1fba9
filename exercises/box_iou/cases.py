"""Boxes that overlap, nest, touch and miss each other, in arrays of two to five axes."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from msgspec import structs

from grader.authoring import Case, Text


@dataclass(frozen=True)
class Scene:
    name: Text
    leading: tuple[int, ...]  # The axes of b1, without the last.
    boxes: int
    image: int = 100  # The image's side. 1 measures the boxes as fractions of it.
    gradients: bool = False
    probe: bool = False


TYPICAL = Scene(Text("5 boxes against 3", "5 个框对 3 个框"), (5,), 3, gradients=True)
SCENES = [
    TYPICAL,
    Scene(Text("a 2×5 grid with 3 anchors", "2×5 的网格，3 个先验框"), (2, 5, 3), 4, 416),
    Scene(Text("a batch, in fractions of the image", "一批图像，坐标已归一化"), (2, 1, 3, 3), 3, 1),
    Scene(Text("1 box against 1", "1 个框对 1 个框"), (1,), 1),
]
PROBES = [
    replace(TYPICAL, name=Text("3 axes", "三维输入"), leading=(2, 5), probe=True),
    replace(TYPICAL, name=Text("5 boxes against 1", "5 个框对 1 个框"), boxes=1, probe=True),
    replace(TYPICAL, name=Text("fractions of the image", "归一化坐标"), image=1, probe=True),
]
# Centre and size, against a square of side 2 at the origin.
EDGE_CASE_BOXES = [
    [0, 0, 2, 2],  # The same box.
    [2, 0, 2, 2],  # Sharing an edge.
    [0.25, -0.25, 1, 0.5],  # Inside.
    [0, 0, 6, 1],  # Crossing, with no corner inside.
    [4, 0.5, 2, 2],  # Apart in x alone.
    [0.5, -4, 2, 2],  # Apart in y alone.
    [2.5, 3, 2, 2],  # Apart in both.
]


def cases(rng: np.random.Generator) -> Iterator[Case]:
    for scene in SCENES:
        yield from _create_cases(scene, *_draw_boxes(scene, rng))
    # No gradients here: right answers differ where two edges coincide.
    name = Text("equal, touching, nested, apart, empty", "相同、相接、包含、分离和空框")
    for case in _create_cases(Scene(name, (7,), 2), *_draw_edge_case_boxes(rng)):
        yield structs.replace(case, facts={})  # No size is to blame for failing here.
    for scene in PROBES:
        yield from _create_cases(scene, *_draw_boxes(scene, rng))


def _create_cases(scene: Scene, b1: np.ndarray, b2: np.ndarray) -> Iterator[Case]:
    b1, b2 = b1.astype(np.float32), b2.astype(np.float32)
    facts: dict[str, int | str] = {"axes": b1.ndim, "unit": str(scene.image)}
    for task in ("box_corners", "intersection_area", "box_iou"):
        args = {"boxes": b1} if task == "box_corners" else {"b1": b1, "b2": b2}
        yield Case(
            task,
            scene.name,
            args,
            gradients=tuple(args) if scene.gradients else (),
            facts=facts | {"boxes": len(b2)} if "b2" in args else facts,
            probe=scene.probe,
        )


def _draw_boxes(scene: Scene, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Large boxes, so that no epsilon shows. Some stick out of the image."""

    def draw_array(*shape: int) -> np.ndarray:
        return rng.uniform([0, 0, 0.4, 0.4], [1, 1, 0.8, 0.8], (*shape, 4))

    b1, b2 = draw_array(*scene.leading), draw_array(scene.boxes)
    rows = b1.reshape(-1, 4)
    rows[0, 0:2] = b2[0, 0:2] + rng.uniform(0.05, 0.2, 2)  # Overlapping.
    rows[1:2, 0:2] = b2[0, 0:2] - rng.uniform(0.85, 1, 2)  # Apart in both directions.
    return b1 * scene.image, b2 * scene.image


def _draw_edge_case_boxes(rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Whole numbers, which float32 holds exactly. The second box of b2 is padding."""
    b1 = np.array(EDGE_CASE_BOXES) * np.tile(4 * rng.integers(2, 9, 2), 2)
    b1[:, 0:2] += rng.integers(-6, 7, 2)
    return b1, np.array([b1[0], np.zeros(4)])
