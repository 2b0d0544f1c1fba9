"""The anchors level: its lesson, its reference, and which clusterings pass."""

import runpy

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from grader.core.paths import BUNDLED
from grader.text import LANGUAGES
from reference.yolo3 import DEFAULT_ANCHORS, anchor_masks, box_iou
from reference.yolo3.anchors import average_iou, kmeans, split_anchors, wh_iou
from tests.support.levels import (
    HINT_DATA,
    check_examples,
    check_lessons,
    grade_level,
    grade_level_file,
    list_diagnoses,
)

ACCEPT = runpy.run_path(str(BUNDLED / "exercises/anchors/accept.py"))
cases = runpy.run_path(str(BUNDLED / "exercises/anchors/cases.py"))["cases"]
SEEDS = range(8)
STARTS = {
    "boxes": lambda sizes, k, rng: rng.choice(sizes, k, replace=False),
    "boxes with replacement": lambda sizes, k, rng: rng.choice(sizes, k),
    "smallest boxes": lambda sizes, k, rng: sizes[sizes.prod(1).argsort()[:k]],
    "points": lambda sizes, k, rng: rng.uniform(sizes.min(0), sizes.max(0), (k, 2)),
    "groups": lambda sizes, k, rng: np.array([sizes[i::k].mean(0) for i in range(k)]),
}


def assign_by_iou(sizes, anchors):
    return wh_iou(sizes, anchors).argmax(1)


def assign_by_pixels(sizes, anchors):
    return np.square(sizes[:, None] - anchors).sum(-1).argmin(1)


def assign_by_area(sizes, anchors):
    return np.abs(np.log(sizes.prod(1)[:, None] / anchors.prod(1))).argmin(1)


def list_rejections(
    seed, start="boxes", assign=assign_by_iou, statistic=np.mean, rounds=100, finish=np.array
):
    """The messages of `accept.py` for one variant of k-means, on the cases of `seed`."""
    rng, found = np.random.default_rng(seed), []
    for case in cases(rng):
        if case.task == "kmeans":
            sizes, before = case.args["sizes"], None
            anchors = STARTS[start](sizes, case.args["k"], rng)
            for _ in range(rounds):
                if np.array_equal(before, before := assign(sizes, anchors)):
                    break
                for i in set(before):
                    anchors[i] = statistic(sizes[before == i], axis=0)
            found.append(ACCEPT["kmeans"](case.args, {}, {"value": finish(anchors)}))
    return [rejection for rejection in found if rejection]


@pytest.mark.parametrize("statistic", [np.mean, np.median])
@pytest.mark.parametrize("start", STARTS)
def test_any_initialization_passes_with_mean_or_median(start, statistic):
    for seed in SEEDS:
        assert (
            list_rejections(seed, start, statistic=statistic, finish=lambda a: np.float32(a[::-1]))
            == []
        )


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"assign": assign_by_pixels}, "Euclidean"),
        ({"assign": assign_by_pixels, "statistic": np.median}, "Euclidean"),
        ({"assign": assign_by_area}, "Another round"),
        ({"rounds": 0}, "one of the boxes"),
        ({"rounds": 1}, "Another round"),
        ({"rounds": 2, "statistic": np.median}, "Another round"),
        ({"finish": np.round}, "whole numbers"),
        ({"finish": np.fliplr}, "height before the width"),
        ({"finish": lambda anchors: np.sort(anchors, axis=0)}, "Another round"),
        ({"finish": lambda anchors: anchors / 416}, "nearest to no box"),
        ({"finish": lambda anchors: anchors * 0 + anchors[0]}, "nearest to no box"),
        ({"finish": lambda anchors: anchors * np.nan}, "NaN"),
    ],
)
def test_a_wrong_clustering_is_rejected_with_its_reason(options, words):
    for seed in SEEDS:
        assert words in list_rejections(seed, **options)[0].en


@pytest.mark.parametrize("statistic", [np.mean, np.median])
@pytest.mark.parametrize("missing_count", [1, 2])
def test_copies_of_converged_anchors_are_rejected(statistic, missing_count, monkeypatch):
    def draw_fewer(sizes, k, rng):
        return rng.choice(sizes, max(k - missing_count, 1), replace=False)

    def append_copies(anchors):
        return np.resize(anchors, (len(anchors) + missing_count, 2))

    monkeypatch.setitem(STARTS, "fewer", draw_fewer)
    for seed in SEEDS:
        rejections = list_rejections(seed, "fewer", statistic=statistic, finish=append_copies)
        assert ACCEPT["DUPLICATES"] in rejections


def test_a_file_with_duplicate_clusters_fails_kmeans_only():
    source = (HINT_DATA / "anchors_duplicate_clusters.py").read_text(encoding="utf-8")
    tasks = grade_level_file("anchors", source)
    assert [task.status for task in tasks.values()] == ["passed", "passed", "wrong", "passed"]
    assert "copies" in tasks["kmeans"].hint.en


def test_an_answer_typed_into_the_stub():
    verdict = grade_level(
        "anchors",
        kmeans="anchors = sizes[:k]",
        wh_iou="iou = [[np.minimum(s, a).prod() / (s.prod() + a.prod()) for a in anchors] "
        "for s in sizes]",
        split_anchors="layers = np.split(anchors[anchors[:, 0].argsort()], 3)[::-1]",
    )
    diagnoses = list_diagnoses(verdict)
    assert diagnoses.pop("kmeans")[1].startswith("Every one of your anchors is one of the boxes")
    assert diagnoses == {
        "wh_iou": ["wrong", "overlap-counted-twice"],
        "split_anchors": ["wrong", "sorted-by-sides"],
    }


def test_the_iou_of_sizes_is_that_of_centred_boxes():
    centred = np.pad(DEFAULT_ANCHORS, [(0, 0), (2, 0)])
    iou = wh_iou(DEFAULT_ANCHORS[:4], DEFAULT_ANCHORS)
    assert_allclose(iou, box_iou(centred[:4], centred), rtol=1e-6)


def test_the_split_gives_yolos_masks():
    shuffled = np.random.default_rng(0).permutation(DEFAULT_ANCHORS)
    assert_array_equal(split_anchors(shuffled), DEFAULT_ANCHORS[anchor_masks(3)])


def test_kmeans_takes_whole_and_repeated_sizes():
    sizes = np.array([[10, 10]] * 7 + [[11, 10], [90, 40]])
    assert_allclose(kmeans(sizes, 3), [[10, 10], [11, 10], [90, 40]])
    assert_allclose(kmeans(sizes, 1), [sizes.mean(axis=0)])
    with pytest.raises(ValueError, match="3 different sizes"):
        kmeans(sizes, 4)


def test_lessons():
    check_lessons("anchors")


@pytest.mark.parametrize("language", LANGUAGES)
def test_worked_numbers(language):
    def iou(size, anchor):
        return wh_iou(np.array([size]), np.array([anchor])).item()

    sizes = np.array([[10, 12], [20, 18], [80, 60], [110, 102]])
    assert assign_by_iou(sizes, sizes[:2]).tolist() == [0, 1, 1, 1]
    moved, anchors = sizes[1:].mean(axis=0), kmeans(sizes, 2)
    wide, tall = DEFAULT_ANCHORS[2:4]
    examples = [
        [20, 40, 30, 30, 20 * 30, 20 * 40, 30 * 30, 800 + 900 - 600, iou([20, 40], [30, 30])],
        [10, 20, 200, 210, iou([10, 10], [20, 20]), iou([200, 200], [210, 210])],
        [*sizes.flat, *anchors.flat, *wh_iou(sizes, anchors).max(1), average_iou(sizes, anchors)],
        [*sizes.flat, *moved, iou(sizes[1], sizes[0]), iou(sizes[1], moved), *anchors.flat],
        [*wide, *tall, wide.prod(), tall.prod()],
    ]
    check_examples("anchors", language, examples)
