"""The IoU level: its lesson, and answers as students would type them."""

import numpy as np
import pytest
import tensorflow as tf

from grader.text import LANGUAGES
from reference.yolo3.iou import box_corners, box_iou, intersection_area
from tests.support.levels import check_examples, check_lessons, grade_level, list_diagnoses

CORNERS = """
xy, half = boxes[..., :2], boxes[..., 2:] / 2
corners = K.concatenate([xy - half, xy + half])"""
AREA = """
a, b = box_corners(b1)[..., None, :], box_corners(b2)
w = K.minimum(a[..., 2], b[:, 2]) - K.maximum(a[..., 0], b[:, 0])
h = K.minimum(a[..., 3], b[:, 3]) - K.maximum(a[..., 1], b[:, 1])
area = """
IOU = """
shared = intersection_area(b1, b2)
total = b1[..., 2:3] * b1[..., 3:4] + b2[:, 2] * b2[:, 3]
iou = shared / """


def test_lessons():
    check_lessons("box_iou")


@pytest.mark.parametrize("language", LANGUAGES)
def test_worked_numbers(language):
    boxes = tf.constant([[50, 40, 40, 20], [65, 55, 30, 40], [100, 80, 20, 20]], tf.float32)
    a, b, c = corners = np.array(box_corners(boxes))
    areas = np.array(intersection_area(boxes, boxes))
    first = boxes[0]
    with tf.GradientTape(persistent=True) as tape:
        tape.watch(first)
        with_b, with_c = tf.unstack(box_iou(first, boxes[1:]))
        shared = intersection_area(first, boxes[1:2])
    rates = [tape.gradient(result, first)[0] for result in (shared, with_b, with_c)]
    gap = a[2:] - c[:2]
    assert gap[0] == gap[1]
    examples = [
        corners.ravel(),
        [*a[2:] - b[:2], areas[0, 1], gap[0], gap.prod(), areas[0, 2]],
        [areas[0, 0], areas[1, 1], areas[0, 1], np.round(areas[0, 1] / with_b, 2), with_b],
        rates,
    ]
    check_examples("box_iou", language, examples)


def test_a_large_epsilon_passes():
    verdict = grade_level(
        "box_iou",
        box_corners=CORNERS,
        intersection_area=AREA + "K.relu(w) * K.relu(h)",
        box_iou=IOU + "(total - shared + 1e-4)",
    )
    assert verdict.score == 100


def test_a_clamped_product_is_named_and_costs_one_task():
    verdict = grade_level(
        "box_iou",
        box_corners=CORNERS,
        intersection_area=AREA + "K.relu(w * h)",
        box_iou=IOU + "(total - shared)",
    )
    assert list_diagnoses(verdict)["intersection_area"] == ["wrong", "clamped-product"]
    assert verdict.score == 60


def test_a_union_with_the_overlap_twice_is_named():
    verdict = grade_level(
        "box_iou",
        box_corners=CORNERS,
        intersection_area=AREA + "K.relu(w) * K.relu(h)",
        box_iou=IOU + "(total + K.epsilon())",
    )
    assert list_diagnoses(verdict)["box_iou"] == ["wrong", "overlap-counted-twice"]
