"""Box sizes to compare and to cluster, and anchors to deal out."""

from collections.abc import Iterator

import numpy as np

from grader.authoring import Case, Text

GOLDEN_RATIO = (1 + 5**0.5) / 2
# Boxes and anchors. Nothing is clustered into 1, where a loop may rightly stop before it starts.
COMPARISON_COUNTS = [(7, 3), (4, 4), (2, 9), (1, 1)]
CLUSTERING_COUNTS = [(108, 9), (40, 3), (60, 5), (24, 2), (72, 6)]
PROBES = [(7, 1), (7, 7), (3, 3)]


def cases(rng: np.random.Generator) -> Iterator[Case]:
    for box_count, k in COMPARISON_COUNTS:
        yield from _create_comparison_cases(
            _format_counts(box_count, k), _draw_sizes(box_count, rng), _draw_sizes(k, rng), 416
        )
    # Large fractions, so that no epsilon shows.
    sizes, anchors = rng.uniform(0.4, 1, (7, 2)), rng.uniform(0.4, 1, (3, 2))
    yield from _create_comparison_cases(
        Text("fractions of the image", "归一化的宽高"), sizes, anchors, 1
    )
    for box_count, k in PROBES:
        sizes, anchors = _draw_sizes(box_count, rng), _draw_sizes(k, rng)
        yield from _create_comparison_cases(
            _format_counts(box_count, k), sizes, anchors, 416, probe=True
        )

    for box_count, k in CLUSTERING_COUNTS:
        yield Case(
            "kmeans", _format_counts(box_count, k), {"sizes": _draw_sizes(box_count, rng), "k": k}
        )

    for name, order in [
        (Text("shuffled", "顺序打乱"), rng.permutation(9)),
        (Text("smallest first", "从小到大"), np.arange(9)),
        (Text("largest first", "从大到小"), np.arange(9)[::-1]),
    ]:
        yield Case("split_anchors", name, {"anchors": _draw_ranked_anchors(rng)[order]})


def _format_counts(box_count: int, k: int) -> Text:
    return Text(f"n = {box_count}, k = {k}", f"n = {box_count}，k = {k}")


def _create_comparison_cases(
    name: Text, sizes: np.ndarray, anchors: np.ndarray, image: int, probe: bool = False
) -> Iterator[Case]:
    facts: dict[str, int | str] = {"boxes": len(sizes), "anchors": len(anchors), "unit": str(image)}
    for task in ("wh_iou", "average_iou"):
        yield Case(task, name, {"sizes": sizes, "anchors": anchors}, facts=facts, probe=probe)


def _draw_sizes(count: int, rng: np.random.Generator) -> np.ndarray:
    """Sizes spread evenly over scales and aspect ratios.

    With no gaps, k-means hardly ever empties a cluster, whatever its start. With no clumps, it
    needs many rounds, and the Euclidean distance draws its borders elsewhere.
    """
    steps = np.arange(count)
    scale = 12 * 20 ** ((steps + rng.random(count)) / count)
    stretch = np.exp((steps * GOLDEN_RATIO + rng.random()) % 1 - 0.5)
    return rng.permutation(np.stack([scale * stretch, scale / stretch], axis=-1))


def _draw_ranked_anchors(rng: np.random.Generator) -> np.ndarray:
    """Nine anchors, some so wide or so tall that only their areas rise steadily."""
    scale = 20 * np.cumprod(rng.uniform(1.15, 1.3, 9))
    stretch = np.array([1, 2.6, 1, 0.4, 1, 2.6, 1, 0.4, 1]) * rng.uniform(0.95, 1.05, 9)
    return np.stack([scale * stretch, scale / stretch], axis=-1)
