"""IoU, decoding and detection: the numbers recorded from keras-yolo3, and properties."""

from pathlib import Path

import keras
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from reference.yolo3 import DEFAULT_ANCHORS, box_iou, yolo_correct_boxes, yolo_eval, yolo_head
from reference.yolo3.decode import make_ignore_mask

GOLDEN = dict(np.load(Path(__file__).parents[1] / "data" / "goldens" / "boxes.npz"))
EVAL_OUTPUTS = [GOLDEN[f"eval_output_{l}"] for l in range(3)]

# Left, top, width and height in whole pixels.
rectangles = st.tuples(*[st.integers(0, 12)] * 4)


def iou(first, second):
    return np.asarray(box_iou(np.float32(first), np.float32(second)))


def centred(rectangle):
    left, top, width, height = rectangle
    return [left + width / 2, top + height / 2, width, height]


def pixels(rectangle):
    left, top, width, height = rectangle
    return {(left + x, top + y) for x in range(width) for y in range(height)}


def detect(outputs=EVAL_OUTPUTS, **changes):
    names = [
        "anchors",
        "num_classes",
        "image_shape",
        "max_boxes",
        "score_threshold",
        "iou_threshold",
    ]
    options = {name: GOLDEN[f"eval_{name}"].tolist() for name in names}
    return yolo_eval(outputs, **(options | changes))


def test_iou_golden():
    assert_allclose(iou(GOLDEN["b1"], GOLDEN["b2"]), GOLDEN["iou"], rtol=0, atol=1e-6, strict=True)


@given(rectangles, rectangles)
def test_iou_is_the_share_of_common_pixels(a, b):
    expected = len(pixels(a) & pixels(b)) / max(len(pixels(a) | pixels(b)), 1)
    assert iou(centred(a), [centred(b)]) == pytest.approx([expected])


@given(st.lists(rectangles, min_size=1, max_size=3), st.floats(1e-4, 1e4))
def test_iou_is_symmetric_and_has_no_unit(shapes, scale):
    boxes = np.array([centred(shape) for shape in shapes])
    table = iou(boxes, boxes)
    assert_array_equal(table, table.T)
    assert_allclose(iou(boxes * scale, boxes * scale), table, atol=1e-5)


def test_iou_of_empty_boxes_is_zero():
    assert_array_equal(iou([[1, 1, 0, 0], [1, 1, np.inf, 0]], [[1, 1, 0, 0]]), [[0], [0]])


def test_ignore_mask_skips_padding_and_includes_the_threshold():
    ious = np.float32([[0.4, 0.9], [0.5, 0.0]]).reshape(1, 1, 1, 2, 2)
    assert_array_equal(make_ignore_mask(ious, np.array([[True, False]]), 0.5), [[[[[1], [0]]]]])
    no_boxes = make_ignore_mask(ious[..., :0], np.zeros((1, 0), bool), 0.5)
    assert_array_equal(no_boxes, [[[[[1], [1]]]]])


def test_head_golden():
    xy, wh, confidence, class_probs = yolo_head(
        GOLDEN["head_feats"],
        GOLDEN["head_anchors"],
        int(GOLDEN["head_num_classes"]),
        GOLDEN["head_input_shape"],
    )
    assert_allclose(wh, GOLDEN["head_wh"], rtol=3e-6, strict=True)
    for name, actual in {"xy": xy, "confidence": confidence, "class_probs": class_probs}.items():
        assert_allclose(actual, GOLDEN[f"head_{name}"], rtol=0, atol=2e-6, strict=True)


def test_correct_boxes_golden():
    keys = ("head_xy", "head_wh", "head_input_shape", "correct_image_shape")
    boxes = yolo_correct_boxes(*(GOLDEN[key] for key in keys))
    assert_allclose(boxes, GOLDEN["correct_boxes"], rtol=0, atol=2e-2, strict=True)


@pytest.mark.parametrize("in_graph", [False, True])
def test_eval_golden(in_graph):
    function = detect
    if in_graph:
        if keras.backend.backend() != "tensorflow":
            pytest.skip("the number of detections is not a fixed shape")
        import tensorflow as tf

        signature = [[tf.TensorSpec((None, None, None, 24))] * 3]
        function = tf.function(lambda outputs: detect(outputs), input_signature=signature)
    boxes, scores, classes = function(EVAL_OUTPUTS)
    assert_array_equal(classes, GOLDEN["eval_classes"], strict=True)
    assert_allclose(scores, GOLDEN["eval_scores"], rtol=0, atol=2e-6, strict=True)
    assert_allclose(boxes, GOLDEN["eval_boxes"], rtol=0, atol=2e-3, strict=True)


def test_eval_may_find_nothing():
    assert [tuple(part.shape) for part in detect(score_threshold=1.1)] == [(0, 4), (0,), (0,)]


def test_eval_suppresses_overlaps_within_a_class_only():
    coarse, fine = np.full((1, 2, 2, 3, 7), -20.0, "float32"), np.full((1, 4, 4, 21), -20.0, "f")
    coarse[0, 0, 0, 0] = [0, 0, 0, 0, 20, 3, -20]
    coarse[0, 0, 0, 1] = [0, 0, 0, 0, 20, 2, 1]
    outputs = [coarse.reshape(1, 2, 2, 21), fine]
    boxes, scores, classes = yolo_eval(outputs, np.full((6, 2), 16), 2, (64, 64))
    assert_array_equal(classes, [0, 1])
    assert_allclose(scores, 1 / (1 + np.exp([-3, -1])), rtol=1e-6)
    assert_allclose(boxes, [[8, 8, 24, 24]] * 2, rtol=1e-6)


def test_eval_refuses_a_batch_and_the_wrong_anchors():
    with pytest.raises(ValueError, match="batch of one"):
        detect([np.repeat(output, 2, axis=0) for output in EVAL_OUTPUTS])
    with pytest.raises(ValueError, match="Expected 2 outputs"):
        detect(anchors=DEFAULT_ANCHORS[:6])
