"""The targets level: its lesson, its cases, and answers as students would type them."""

import runpy

import numpy as np
import pytest

from grader.core.paths import BUNDLED
from grader.text import LANGUAGES
from reference.yolo3 import targets
from reference.yolo3.anchors import wh_iou
from tests.support.levels import check_examples, check_lessons, grade_level, list_diagnoses

DIRECTORY = BUNDLED / "exercises/targets"
WHOLE = """
boxes = centres_and_sizes(true_boxes[..., :4])
labels = boxes, true_boxes[..., 4].astype(int), best_anchors(boxes[..., 2:], anchors)
layers = zip(anchor_masks(len(anchors) // 3), STRIDES)
y_true = [layer_targets(*labels, mask, input_shape, s, num_classes) for mask, s in layers]"""


def test_lessons():
    check_lessons("targets")


@pytest.mark.parametrize("language", LANGUAGES)
def test_worked_numbers(language):
    row, image, anchors = np.array([96, 68, 305, 172, 1]), (320, 416), targets.DEFAULT_ANCHORS
    box = targets.centres_and_sizes(row[:4])
    ious, best = wh_iou(box[None, 2:], anchors)[0], targets.best_anchors(box[2:], anchors)
    cell = targets.grid_cells(box[:2], image, 32)
    y_true = targets.preprocess_true_boxes([[row]], image, anchors, 3)
    [(layer, slot)] = [(l, at[3]) for l, y in enumerate(y_true) for at in np.argwhere(y[..., 4])]
    grids = np.array([y.shape[1:3] for y in y_true])
    examples = [
        [row[0], row[2], (row[0] + row[2]) / 2, *box],
        [*box[2:], *np.column_stack([anchors, ious])[6:].flat, best],
        [32, *box[:2], *box[:2] / 32, *cell],
        [best, *targets.anchor_masks(3)[layer], slot, *cell, slot, *y_true[layer][0, *cell, slot]],
        [*grids.flat, 3 * grids.prod(axis=1).sum(), 1, layer],
    ]
    check_examples("targets", language, examples)


def test_the_stub_describes_the_layers_as_the_reference_does():
    stub = runpy.run_path(str(DIRECTORY / "stub.py"))
    assert stub["STRIDES"] == targets.STRIDES
    for layers in (2, 3):
        assert np.array_equal(stub["anchor_masks"](layers), targets.anchor_masks(layers))


@pytest.mark.parametrize("seed", range(3))
def test_the_cases_keep_the_stubs_promises(seed):
    for case in runpy.run_path(str(DIRECTORY / "cases.py"))["cases"](np.random.default_rng(seed)):
        if case.task == "preprocess_true_boxes":
            corners = case.args["true_boxes"][..., :4]
            assert np.array_equal(corners, corners.round())
            assert corners.min() >= 0
            assert (corners[..., 2:] <= case.args["input_shape"][::-1]).all()
            is_padding = ~corners.any(axis=-1)
            assert np.array_equal(is_padding, np.sort(is_padding))


def test_wrong_steps_are_named_and_do_not_cost_the_whole():
    verdict = grade_level(
        "targets",
        centres_and_sizes="a, b = corners[..., :2], corners[..., 2:]\n"
        "boxes = np.dstack([(a + b) / 2, b - a])",
        best_anchors="best = np.linalg.norm(sizes[:, :, None] - anchors, axis=3).argmin(2)",
        grid_cells="cells = np.floor(centres / stride)",
        preprocess_true_boxes=WHOLE,
    )
    assert list_diagnoses(verdict) == {
        "centres_and_sizes": ["wrong", "centre-not-floored"],
        "best_anchors": ["wrong", "pixel-distance"],
        "grid_cells": ["wrong", "column-first"],
        "preprocess_true_boxes": ["passed"],
    }


CELLS = "cells = centres[..., ::-1] // stride"
LAYER = """
h, w = input_shape
targets = np.zeros((len(boxes), h // stride, w // stride, 3, 5 + num_classes))
for i, t in np.ndindex(best.shape):
    if boxes[i, t, 2] > 0 and best[i, t] in mask:
        x, y = (boxes[i, t, :2] // stride).astype(int)
        target = targets[i, y, x, mask.index(best[i, t])]
        target[:4] = boxes[i, t] / [w, h, w, h]
        target[[4, 5 + classes[i, t]]] = 1"""


@pytest.mark.parametrize(
    ("old", "new", "diagnosis"),
    [
        ("", "", ["passed"]),
        ("best.shape", "len(best), best.shape[1] - 1", ["wrong", "stops-early"]),
        ("boxes[i, t, 2] > 0", "boxes[i, t, 1] != 0", ["wrong", "real-boxes-dropped"]),
        ("boxes[i, t, 2] > 0", "boxes[i, t, 3] > 1", ["wrong", "real-boxes-dropped"]),
        ("[:4] =", "[:4] +=", ["wrong", "shared-place"]),
    ],
)
def test_edge_rows(old, new, diagnosis):
    verdict = grade_level("targets", grid_cells=CELLS, layer_targets=LAYER.replace(old, new))
    assert list_diagnoses(verdict)["layer_targets"] == diagnosis


@pytest.mark.parametrize(("padding", "status"), [("-1", "passed"), ("1 // 0", "error")])
def test_best_anchors_meets_padding_and_may_give_it_any_index(padding, status):
    body = f"""
def iou(size):
    shared = np.minimum(size, anchors).prod(axis=1)
    return shared / (size.prod() + anchors.prod(axis=1) - shared)
best = [[iou(size).argmax() if size.any() else {padding} for size in image] for image in sizes]"""
    assert list_diagnoses(grade_level("targets", best_anchors=body))["best_anchors"][0] == status


def test_a_helper_that_modifies_its_argument_is_charged_with_its_line():
    verdict = grade_level(
        "targets",
        centres_and_sizes="a, b = corners[..., :2], corners[..., 2:]\n"
        "boxes = np.dstack([(a + b) // 2, b - a])",
        best_anchors="shared = np.minimum(sizes[:, :, None], anchors).prod(3)\n"
        "best = (shared / (sizes.prod(2)[..., None] + anchors.prod(1) - shared)).argmax(2)",
        grid_cells=CELLS,
        layer_targets=f"{LAYER}\nboxes /= 2",
        preprocess_true_boxes=WHOLE,
    )
    helper, caller = verdict.tasks[-2:]
    assert (helper.status, caller.status) == ("wrong", "passed")
    assert (
        f"Line {helper.span.last - 2}: layer_targets changes its argument boxes" in helper.hint.en
    )
