"""The v1 loss agrees with a cell-by-cell NumPy version, and its lesson with both."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.text import LANGUAGES
from reference.yolo1 import centre_loss, class_loss, no_object_loss, object_loss, size_loss
from tests.support.loss_lessons import check_lessons, compute_iou, evaluate_terms, read_figures

TERMS = (centre_loss, size_loss, object_loss, no_object_loss, class_loss)
PREDICTIONS = ("pred_boxes", "pred_classes")


def cell_by_cell(pred_boxes, pred_classes, objects):
    """The terms, their gradients and the reference's arguments, in the way Darknet goes about it.

    Every box starts as background, and the best box of an object's cell then gets other targets.
    `objects` maps (image, row, column) to (x, y, w, h, class).
    """
    batch, rows, columns, boxes, _ = pred_boxes.shape
    targets, weights = np.zeros((2, *pred_boxes.shape))
    weights[..., 4] = 0.5
    mask, overlaps = np.zeros((2, batch, rows, columns, boxes, 1))
    true_box = np.zeros((batch, rows, columns, 4))
    true_classes, class_errors = np.zeros((2, *pred_classes.shape))
    for cell, (x, y, w, h, kind) in objects.items():
        true_box[cell], true_classes[*cell, kind] = (x, y, w, h), 1
        class_errors[cell] = pred_classes[cell] - true_classes[cell]
        for box, (px, py, root_w, root_h, _) in enumerate(pred_boxes[cell]):
            predicted = (px / columns, py / rows, root_w**2, root_h**2)
            overlaps[*cell, box] = compute_iou(predicted, (x / columns, y / rows, w, h))
        best = (*cell, overlaps[cell].argmax())
        targets[best] = x, y, w**0.5, h**0.5, overlaps[best].item()
        weights[best], mask[best] = (5, 5, 5, 5, 1), 1

    costs = weights * (pred_boxes - targets) ** 2
    chosen, others = costs[mask[..., 0] == 1], costs[mask[..., 0] == 0]
    parts = [chosen[:, :2], chosen[:, 2:4], chosen[:, 4], others, class_errors**2]
    gradients = [2 * weights * (pred_boxes - targets) / batch, 2 * class_errors / batch]
    arrays = {
        "object_mask": mask,
        "pred_boxes": pred_boxes,
        "true_box": true_box,
        "iou": overlaps,
        "pred_classes": pred_classes,
        "true_classes": true_classes,
        "mf": batch,
    }
    return [part.sum() / batch for part in parts], gradients, arrays


@settings(max_examples=25)
@given(st.tuples(*[st.integers(1, 4)] * 5), st.integers(0, 2**32))
def test_the_reference_agrees_with_numpy(sizes, seed):
    rng = np.random.default_rng(seed)
    *cells, boxes, classes = sizes
    objects = {
        cell: (*rng.uniform(0.01, 1, 4), rng.integers(classes))
        for cell in np.ndindex(*cells)
        if rng.random() < 0.4
    }
    outputs = rng.normal(0.5, 0.5, (*cells, boxes, 5)), rng.normal(0.5, 0.5, (*cells, classes))
    expected, expected_gradients, arrays = cell_by_cell(*outputs, objects)
    values, gradients = evaluate_terms(TERMS, arrays, PREDICTIONS)
    np.testing.assert_allclose(values, expected, rtol=1e-4, atol=1e-6)
    for gradient, expected in zip(gradients, expected_gradients, strict=True):
        np.testing.assert_allclose(gradient, expected, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_lessons_worked_numbers(language):
    pred_boxes, pred_classes = np.zeros((2, 7, 7, 2, 5)), np.zeros((2, 7, 7, 3))
    cell = (0, 160 // 64, 208 // 64)
    pred_boxes[cell] = [[0.5, 0.5, 0.3, 0.3, 0.4], [0.35, 0.3, 0.6, 0.7, 0.9]]
    pred_boxes[1, 0, 0, 0, 4] = 0.2
    pred_classes[cell] = [0.7, 0.2, -0.1]
    truth = (208 / 64 % 1, 160 / 64 % 1, 112 / 448, 252 / 448, 0)
    *_, arrays = cell_by_cell(pred_boxes, pred_classes, {cell: truth})
    values, (gradient, _) = evaluate_terms(TERMS, arrays, PREDICTIONS)

    first, second = arrays["iou"][cell].ravel()
    expected = [truth[3], first, second, *values[:2], second, *values[2:], values.sum()]
    expected.append(gradient[*cell, 1, 2])
    assert read_figures("yolov1_loss", language) == pytest.approx(expected, abs=5.1e-5)


def test_the_lessons_form():
    check_lessons("yolov1_loss")
