"""`preprocess_true_boxes` on edge cases, bad boxes and generated boxes."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from reference.yolo3 import DEFAULT_ANCHORS, anchor_masks, preprocess_true_boxes

HEIGHT, WIDTH, CLASSES = 96, 160, 3
BOX = [10, 20, 20, 33, 1]
PADDING = [0] * 5


def make_targets(*boxes, anchors=DEFAULT_ANCHORS, input_shape=(HEIGHT, WIDTH)):
    return preprocess_true_boxes(np.reshape(boxes, (1, -1, 5)), input_shape, anchors, CLASSES)


def find_objects(y_true):
    """The layer, row, column and slot of each object."""
    return [(l, *at) for l, y in enumerate(y_true) for at in np.argwhere(y[0, ..., 4]).tolist()]


@st.composite
def boxes(draw):
    x, y = draw(st.integers(0, WIDTH)), draw(st.integers(0, HEIGHT))
    reach_x, reach_y = draw(st.integers(1, 200)), draw(st.integers(1, 200))
    return [x - reach_x, y - reach_y, x + reach_x, y + reach_y, draw(st.integers(0, CLASSES - 1))]


@given(boxes())
def test_a_box_goes_to_its_cell_and_best_anchor_and_can_be_read_back(box):
    y_true = make_targets(box)
    [(l, row, column, slot)] = find_objects(y_true)
    target = y_true[l][0, row, column, slot]
    x, y, w, h = target[0:4] * [WIDTH, HEIGHT, WIDTH, HEIGHT]
    assert_allclose([x - w / 2, y - h / 2, x + w / 2, y + h / 2], box[0:4], atol=1e-4)
    assert_array_equal(target[5:], np.eye(CLASSES)[box[4]])
    offset = np.array([x, y]) / (32 >> l) - [column, row]
    assert np.all(np.abs(offset - 0.5) <= 0.5 + 1e-5)
    ious = [1 / ((w * h + a * b) / (min(w, a) * min(h, b)) - 1) for a, b in DEFAULT_ANCHORS]
    assert ious[anchor_masks(3)[l][slot]] == pytest.approx(max(ious))


@given(st.lists(boxes() | st.just(PADDING), max_size=8))
def test_padding_anywhere_changes_nothing(rows):
    real = [row for row in rows if row != PADDING]
    for padded, plain in zip(make_targets(*rows), make_targets(*real), strict=True):
        assert_array_equal(padded, plain)


@given(st.lists(boxes(), min_size=1, max_size=4))
def test_images_of_a_batch_are_independent(rows):
    batch = np.array(rows, "float32")[:, None]
    y_true = preprocess_true_boxes(batch, (HEIGHT, WIDTH), DEFAULT_ANCHORS, CLASSES)
    assert_array_equal(batch[:, 0], rows)
    for image, row in enumerate(rows):
        for together, alone in zip(y_true, make_targets(row), strict=True):
            assert_array_equal(together[image], alone[0])


def test_centre_on_the_far_border_belongs_to_the_last_cell():
    assert find_objects(make_targets([WIDTH - 5, HEIGHT - 6, WIDTH + 5, HEIGHT + 6, 0])) == [
        (2, 11, 19, 0)
    ]


def test_centre_on_a_cell_edge_belongs_to_the_cell_that_starts_there():
    for x in range(0, 416, 8):
        y_true = make_targets([x - 5, 0, x + 5, 13, 0], input_shape=(32, 416))
        assert find_objects(y_true) == [(2, 0, x // 8, 0)]


@pytest.mark.parametrize(
    ("box", "expectation"),
    [
        ([-30, 10, 10, 20, 0], "centre inside"),
        ([10, -900, 20, -880, 0], "centre inside"),
        ([10, HEIGHT, 20, HEIGHT + 10, 0], "centre inside"),
        ([10, 20, 30, 20, 0], "y_min < y_max"),
        ([10, 20, 30, 10, 0], "y_min < y_max"),
        ([10, 20, 10, 40, 0], "x_min < x_max"),
        ([30, 20, 10, 40, 0], "x_min < x_max"),
        ([10, 20, np.nan, 40, 0], "finite"),
        ([10, 20, np.inf, 40, 0], "finite"),
        *[([10, 20, 30, 40, label], "from 0 to 2") for label in (-1, -2, -6, CLASSES, 0.5)],
    ],
)
def test_a_bad_box_is_named(box, expectation):
    with pytest.raises(ValueError, match=f"Box 1 of image 0 .*{expectation}"):
        make_targets(BOX, box)


@pytest.mark.parametrize("input_shape", [(80, 96), (70, 100), (0, 32), (64.5, 64), (64, 64, 3)])
def test_a_bad_image_size_is_refused(input_shape):
    with pytest.raises(ValueError, match="multiples of 32"):
        make_targets(BOX, input_shape=input_shape)


@pytest.mark.parametrize("anchors", [DEFAULT_ANCHORS[:7], DEFAULT_ANCHORS.T, np.zeros((9, 2))])
def test_bad_anchors_are_refused(anchors):
    with pytest.raises(ValueError, match="Expected anchors"):
        make_targets(BOX, anchors=anchors)


def test_boxes_without_a_batch_axis_are_refused():
    with pytest.raises(ValueError, match=r"\(batch, boxes, 5\)"):
        preprocess_true_boxes([BOX], (HEIGHT, WIDTH), DEFAULT_ANCHORS, CLASSES)


def test_tiny_drops_anchor_0_and_uses_anchor_3_twice():
    anchors = DEFAULT_ANCHORS[:6]
    assert find_objects(make_targets([0, 0, 10, 13, 0], anchors=anchors)) == []
    assert find_objects(make_targets([0, 0, 30, 61, 0], anchors=anchors)) == [
        (0, 0, 0, 0),
        (1, 1, 0, 2),
    ]


def test_later_box_overwrites_the_cell_and_both_classes_are_set():
    y_true = make_targets([12, 12, 22, 25, 0], [13, 13, 24, 26, 2])
    assert find_objects(y_true) == [(2, 2, 2, 0)]
    # The centre, (18.5, 19.5), is floored; the size is not.
    expected = [18 / WIDTH, 19 / HEIGHT, 11 / WIDTH, 13 / HEIGHT, 1, 1, 0, 1]
    assert_allclose(y_true[2][0, 2, 2, 0], expected, rtol=1e-6)
