"""The v2 loss agrees with an anchor-by-anchor NumPy version, and its lesson with the reference."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.text import LANGUAGES
from reference.yolo2 import class_loss, coord_loss, no_object_loss, object_loss, prior_loss
from tests.support.loss_lessons import check_lessons, compute_iou, evaluate_terms, read_figures

TERMS = (no_object_loss, prior_loss, coord_loss, object_loss, class_loss)
CHANNELS = {"object_mask": 1, "best_iou": 1, "iou": 1, "raw_true_box": 4, "true_wh": 2}


def sigmoid(z):
    return 1 / (1 + np.exp(-z))


def softmax(z):
    return np.exp(z) / np.exp(z).sum(axis=-1, keepdims=True)


def without_objects(raw_pred, seen):
    """The reference's arguments, for the caller to fill in."""
    *indices, channels = raw_pred.shape
    arrays = {name: np.zeros((*indices, n)) for name, n in CHANNELS.items()}
    arrays["true_classes"] = np.zeros((*indices, channels - 5))
    return arrays | {"raw_pred": raw_pred, "seen": seen, "mf": len(raw_pred)}


def anchor_by_anchor(raw_pred, anchors, objects, seen):
    """The terms, their gradient and the reference's arguments, in the way Darknet goes about it.

    Every anchor starts as background, and each object then overwrites its own anchor's targets.
    `objects` lists each image's (x, y, w, h, class). All sizes are fractions of the image.
    """
    batch, rows, columns = raw_pred.shape[:3]
    arrays = without_objects(raw_pred, seen)
    squashed, probabilities = sigmoid(raw_pred[..., :5]), softmax(raw_pred[..., 5:])
    is_logit = np.array([True, True, False, False, True])
    outputs = np.concatenate([np.where(is_logit, squashed, raw_pred[..., :5]), probabilities], -1)
    targets, weights = np.zeros((2, *raw_pred.shape))

    def decoded(index):
        _, row, column, anchor = index
        x, y, log_w, log_h = outputs[index][:4]
        return (column + x) / columns, (row + y) / rows, *anchors[anchor] * np.exp([log_w, log_h])

    for index in np.ndindex(raw_pred.shape[:4]):
        best = max((compute_iou(decoded(index), box[:4]) for box in objects[index[0]]), default=0)
        arrays["best_iou"][index] = best
        weights[*index, 4] = 0 if best > 0.6 else 1
        if seen < 12800:
            targets[*index, :2], weights[*index, :4] = 0.5, 0.01
    for image, boxes in enumerate(objects):
        for x, y, w, h, kind in boxes:
            anchor = np.argmax([compute_iou((0, 0, w, h), (0, 0, *shape)) for shape in anchors])
            index = (image, int(y * rows), int(x * columns), anchor)
            box = (x * columns % 1, y * rows % 1, *np.log((w, h) / anchors[anchor]))
            overlap, label = (
                compute_iou(decoded(index), (x, y, w, h)),
                np.eye(outputs.shape[-1] - 5)[kind],
            )
            targets[index] = *box, overlap, *label
            weights[index] = *[2 - w * h] * 4, 5, *np.ones_like(label)
            arrays["object_mask"][index], arrays["iou"][index] = 1, overlap
            arrays["raw_true_box"][index], arrays["true_wh"][index] = box, (w, h)
            arrays["true_classes"][index] = label

    costs, has_object = weights * (outputs - targets) ** 2, arrays["object_mask"][..., 0] == 1
    background, chosen = costs[~has_object], costs[has_object]
    parts = [background[:, 4], background[:, :4], chosen[:, :4], chosen[:, 4], chosen[:, 5:]]
    gradient = 2 * weights * (outputs - targets) / batch
    gradient[..., :5] *= np.where(is_logit, squashed * (1 - squashed), 1)
    upstream = gradient[..., 5:]
    upstream[:] = probabilities * (upstream - (upstream * probabilities).sum(-1, keepdims=True))
    return [part.sum() / batch for part in parts], gradient, arrays


@settings(max_examples=25)
@given(st.tuples(*[st.integers(1, 4)] * 4), st.sampled_from([0, 12799, 12800]), st.integers(0, 999))
def test_the_reference_agrees_with_numpy(sizes, seen, seed):
    rng = np.random.default_rng(seed)
    indices, classes = sizes, rng.integers(2, 6)
    raw_pred = rng.normal(0, 0.5, (*indices, 5 + classes))
    anchors = rng.uniform(0.4, 0.8, (indices[3], 2))
    objects = [
        [(*rng.random(2), *rng.uniform(0.4, 0.9, 2), rng.integers(classes)) for _ in range(count)]
        for count in rng.integers(0, 6, indices[0])
    ]
    expected, expected_gradient, arrays = anchor_by_anchor(raw_pred, anchors, objects, seen)
    values, (gradient,) = evaluate_terms(TERMS, arrays, ["raw_pred"])
    np.testing.assert_allclose(values, expected, rtol=1e-4, atol=1e-6)
    np.testing.assert_allclose(gradient, expected_gradient, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_lessons_worked_numbers(language):
    raw_pred = np.zeros((2, 1, 1, 3, 8))
    raw_pred[..., 4] = -50
    raw_pred[0, 0, 0] = [
        [-1, 2, 0.2, 0.1, 2, 2, -1, 0.5],
        [0, 0, 1, 0, 3, 0, 0, 0],
        [1, 0, 0, -2, -1, 0, 0, 0],
    ]
    arrays, responsible, far = without_objects(raw_pred, seen=640), (0, 0, 0, 0), (0, 0, 0, 2)
    arrays["best_iou"][0, 0, 0, :, 0] = 0.7, 0.65, 0.1
    arrays["object_mask"][responsible], arrays["iou"][responsible] = 1, 0.7
    arrays["raw_true_box"][responsible] = 0.25, 0.75, 0.5, 0
    arrays["true_wh"][responsible], arrays["true_classes"][responsible] = (0.5, 0.25), (1, 0, 0)
    values, (gradient,) = evaluate_terms(TERMS, arrays, ["raw_pred"])
    raw_pred[*far, 4] = 6
    _, (saturated,) = evaluate_terms(TERMS, arrays, ["raw_pred"])

    no_object, prior, coord, objects, classes = values
    expected = [
        *(sigmoid(-1), sigmoid(-1), no_object),
        *(sigmoid(1) - 0.5, sigmoid(1) - 0.5, prior),
        *(sigmoid(-1), sigmoid(2), 2 * coord / 1.875, 2 * coord / 1.875, coord),
        *(sigmoid(2), sigmoid(2), objects),
        *(*softmax(np.array([2, -1, 0.5])), 2 * classes, 2 * classes, classes, values.sum()),
        *(gradient[*far, 4], saturated[*far, 4]),
    ]
    assert read_figures("yolov2_loss", language) == pytest.approx(expected, abs=5.1e-5)


def test_the_lessons_form():
    check_lessons("yolov2_loss")
