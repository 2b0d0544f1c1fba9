"""The decoding level: its lesson, and answers as students would type them."""

import numpy as np
import pytest
import tensorflow as tf

from grader.text import LANGUAGES
from reference.yolo3 import DEFAULT_ANCHORS, decode, preprocess_true_boxes
from tests.support.levels import check_examples, check_lessons, grade_level, list_diagnoses

GRID = "grid = [[[[x, y]] for x in range(grid_shape[1])] for y in range(grid_shape[0])]"
HEAD = """
m, h, w, _ = feats.shape
grid, raw_pred = make_grid((h, w)), K.reshape(feats, (m, h, w, -1, 5 + num_classes))
box_xy = (K.sigmoid(raw_pred[..., :2]) + grid) / (w, h)
box_wh = K.exp(raw_pred[..., 2:4]) * anchors / input_shape[::-1]
box_confidence, box_class_probs = K.sigmoid(raw_pred[..., 4:5]), K.sigmoid(raw_pred[..., 5:])"""
IN_CELLS = "raw_true_xy = y_true_l[..., :2] * (grid[-1, -1] + 1)"
LOGS = "raw_true_wh = K.log(y_true_l[..., 2:4] * input_shape[::-1] / anchors)"
MASK = "ignore_mask = K.max(iou, axis=-1, keepdims=True) < ignore_thresh"


def test_lessons():
    check_lessons("decode")


@pytest.mark.parametrize("language", LANGUAGES)
def test_worked_numbers(language):
    image, anchors, at = (320, 416), DEFAULT_ANCHORS[6:], (0, 3, 6, 0)
    feats = np.zeros((1, 10, 13, 24), "float32")
    feats[0, 3, 6, :8] = [-1, 2, 0.2, 0.5, 1, 2, -1, 0.5]
    feats = tf.Variable(feats)
    with tf.GradientTape() as tape:
        xy, wh, *scores = (part[at] for part in decode.yolo_head(feats, anchors, 3, image))
        x_and_width = xy[0] + wh[0]
    gradient = tape.gradient(x_and_width, feats)[at[:3]]
    grid = np.array(decode.make_grid((10, 13)))
    truth = preprocess_true_boxes([[[96, 68, 304, 172, 0]]], image, DEFAULT_ANCHORS, 3)[0]
    ious = np.float32([[0.1, 0.7, 0.2], [0.3, 0.4, 0.9]])
    mask = decode.make_ignore_mask(ious[None, None, None], np.array([[True, True, False]]), 0.5)
    examples = [
        [*grid.shape, 3, 6, *grid[3, 6, 0], *grid[-1, -1, 0]],
        [*tf.sigmoid(feats[0, 3, 6, :2]), *xy, *wh, *tf.concat(scores, 0)],
        [200, 120, *truth[at][:2], 200 / 32, 120 / 32, *decode.raw_xy_target(truth, grid)[at]],
        [208, 104, *anchors[0], *decode.raw_wh_target(truth, anchors, image)[at]],
        [0.5, *np.hstack([ious, mask[0, 0, 0]]).flat],
        [gradient[2], gradient[0]],
    ]
    check_examples("decode", language, examples)


def test_mistakes_are_named():
    verdict = grade_level(
        "decode",
        make_grid=GRID,
        yolo_head=HEAD.replace("(w, h)", "(h, w)").replace("input_shape[::-1]", "input_shape"),
        raw_xy_target=IN_CELLS,
        raw_wh_target=LOGS + " * y_true_l[..., 4:5]",
        make_ignore_mask=MASK,
    )
    assert list_diagnoses(verdict) == {
        "make_grid": ["passed"],
        "yolo_head": ["wrong", "image-sides-swapped", "grid-sides-swapped"],
        "raw_xy_target": ["wrong", "cell-not-subtracted"],
        "raw_wh_target": ["wrong", "not-finite"],
        "make_ignore_mask": ["wrong", "padding-counts"],
    }


def test_the_centres_target_is_free_where_there_is_no_object():
    verdict = grade_level(
        "decode", yolo_head=HEAD, raw_xy_target=IN_CELLS + " - grid + 7 * (1 - y_true_l[..., 4:5])"
    )
    assert list_diagnoses(verdict) == {"yolo_head": ["passed"], "raw_xy_target": ["passed"]}


@pytest.mark.parametrize(
    ("ending", "words"),
    [
        (" % 1 / y_true_l[..., 4:5]", "NaN"),
        (" % 1 - 0.5", "outside its cell"),
        (" % 1 * [1, 0.5]", "the wrong y"),
    ],
)
def test_an_unlisted_wrong_centre_is_explained(ending, words):
    task = grade_level("decode", raw_xy_target=IN_CELLS + ending).tasks[2]
    assert task.status == "wrong"
    assert words in task.hint.en


@pytest.mark.parametrize(("channel", "status"), [(0, "wrong"), (1, "wrong"), (4, "passed")])
def test_an_object_may_be_centred_on_the_images_edge(channel, status):
    body = f"""
import tensorflow as tf
ratio = y_true_l[..., 2:4] * input_shape[::-1] / anchors
raw_true_wh = tf.math.log(tf.where(y_true_l[..., {channel}, None] > 0, ratio, 1.0))"""
    assert list_diagnoses(grade_level("decode", raw_wh_target=body))["raw_wh_target"][0] == status
