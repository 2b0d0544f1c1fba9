"""The targets and the loss against the numbers recorded from keras-yolo3, on any Keras backend."""

from pathlib import Path

import keras
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from reference import yolo3

CASES = sorted((Path(__file__).parents[1] / "data" / "goldens" / "loss").glob("*.npz"))
ON_JAX = keras.backend.backend() == "jax"


class Golden:
    def __init__(self, name):
        self.arrays = dict(np.load(CASES[0].with_stem(name)))
        self.anchors = self.arrays["anchors"]
        self.num_classes = int(self.arrays["num_classes"])
        self.ignore_thresh = float(self.arrays["ignore_thresh"])
        self.masks = yolo3.anchor_masks(len(self.anchors) // 3)

    def layers(self, key):
        return [self.arrays[f"{key}_{l}"] for l in range(len(self.masks))]

    def loss(self, outputs, y_true, **options):
        return yolo3.yolo_loss(
            [*outputs, *y_true], self.anchors, self.num_classes, self.ignore_thresh, **options
        )

    def assert_reproduced_by(self, function):
        loss, gradients = function(self.layers("output"), self.layers("y_true"))
        assert_allclose(loss, self.arrays["loss"], rtol=5e-6)
        for gradient, expected in zip(gradients, self.layers("grad"), strict=True):
            assert_allclose(gradient, expected, rtol=0, atol=2e-5)


@pytest.fixture(params=[path.stem for path in CASES])
def golden(request):
    return Golden(request.param)


def evaluate_with_gradients(loss_function):
    if ON_JAX:
        import jax

        return jax.value_and_grad(loss_function)
    import tensorflow as tf

    def run(outputs, y_true):
        outputs = [tf.convert_to_tensor(output) for output in outputs]
        with tf.GradientTape() as tape:
            tape.watch(outputs)
            loss = loss_function(outputs, y_true)
        return loss, tape.gradient(loss, outputs)

    return run


def test_all_cases_are_present():
    assert len(CASES) == 11


def test_targets(golden):
    boxes, input_shape = golden.arrays["true_boxes"], golden.arrays["input_shape"]
    y_true = yolo3.preprocess_true_boxes(boxes, input_shape, golden.anchors, golden.num_classes)
    for actual, expected in zip(y_true, golden.layers("y_true"), strict=True):
        assert_allclose(actual, expected, rtol=0, atol=1e-6, strict=True)


def test_layer_inputs_and_terms(golden):
    for l, mask in enumerate(golden.masks):
        truth = golden.layers("y_true")[l]
        raw_pred, xy, wh, ignore_mask = yolo3.layer_inputs(
            golden.layers("output")[l],
            truth,
            golden.anchors[mask],
            golden.num_classes,
            golden.arrays["input_shape"],
            golden.ignore_thresh,
        )
        assert_allclose(xy, golden.layers("raw_true_xy")[l], rtol=0, atol=1e-5, strict=True)
        assert_allclose(wh, golden.layers("raw_true_wh")[l], rtol=0, atol=1e-5, strict=True)
        assert_array_equal(ignore_mask, golden.layers("ignore_mask")[l], strict=True)

        objects, mf = truth[..., 4:5], float(len(truth))
        scale = 2 - truth[..., 2:3] * truth[..., 3:4]
        terms = [
            yolo3.xy_loss(objects, raw_pred, scale, xy, mf),
            yolo3.wh_loss(objects, raw_pred, scale, wh, mf),
            yolo3.confidence_loss(objects, raw_pred, ignore_mask, mf),
            yolo3.class_loss(objects, raw_pred, truth[..., 5:], mf),
        ]
        assert_allclose(terms, golden.layers("terms")[l], rtol=2e-5)


def test_loss_and_gradients(golden):
    golden.assert_reproduced_by(evaluate_with_gradients(golden.loss))


@pytest.mark.skipif(ON_JAX, reason="JAX always compiles for known sizes")
@pytest.mark.parametrize("name", ["near_truth", "tiny"])
def test_graph_with_unknown_batch_and_image_size(name):
    import tensorflow as tf

    golden = Golden(name)
    signature = [
        [tf.TensorSpec((None, None, None, *array.shape[3:])) for array in golden.layers(key)]
        for key in ("output", "y_true")
    ]
    golden.assert_reproduced_by(
        tf.function(evaluate_with_gradients(golden.loss), input_signature=signature)
    )


def test_compiles_with_xla():
    golden = Golden("tiny")
    function = evaluate_with_gradients(golden.loss)
    if ON_JAX:
        import jax

        golden.assert_reproduced_by(jax.jit(function))
    else:
        import tensorflow as tf

        golden.assert_reproduced_by(tf.function(function, jit_compile=True))


def test_print_loss_reports_each_layer(capfd):
    golden = Golden("tiny")
    golden.loss(golden.layers("output"), golden.layers("y_true"), print_loss=True)
    printed = "".join(capfd.readouterr())
    assert "loss after layer 0: " in printed
    assert "loss after layer 1: 187.91" in printed


def test_ignore_mask_sees_every_box_of_a_crowded_image():
    anchors = np.array([[8, 8], [12, 12], [16, 16]], "float32")
    output = np.zeros((2, 3, 5, 18), "float32")
    xy, wh, _, _ = yolo3.yolo_head(output, anchors, 1, (96, 160))
    truth = np.concatenate([xy, wh, np.ones_like(xy)], axis=-1)
    truth[1, 1:] = 0
    mask = yolo3.layer_inputs(output, truth, anchors, 1, (96, 160), 0.9).ignore_mask
    assert_array_equal(mask, 1 - truth[..., 4:5])


@pytest.mark.parametrize("wh_logits", [(88, 88), (1000, 1000), (100, -200)])
def test_overflowing_predictions_count_as_background(wh_logits):
    golden = Golden("basic")
    outputs, y_true = golden.layers("output"), golden.layers("y_true")
    for output, truth, mask in zip(outputs, y_true, golden.masks, strict=True):
        output.reshape(truth.shape)[..., 2:4] = wh_logits
        inputs = yolo3.layer_inputs(
            output,
            truth,
            golden.anchors[mask],
            golden.num_classes,
            golden.arrays["input_shape"],
            0.5,
        )
        assert np.all(inputs.ignore_mask)
    loss, gradients = evaluate_with_gradients(golden.loss)(outputs, y_true)
    assert all(np.isfinite(value).all() for value in [loss, *gradients])


def test_mismatched_arguments_are_refused():
    golden = Golden("basic")
    outputs, y_true = golden.layers("output"), golden.layers("y_true")
    with pytest.raises(ValueError, match="3 outputs followed by 3 targets"):
        golden.loss(outputs, y_true[:2])
    with pytest.raises(ValueError, match="y_true 0 to have the shape"):
        golden.loss(outputs, [truth[:1] for truth in y_true])
    with pytest.raises(ValueError, match="output 1 to have the shape"):
        golden.loss(outputs[::-1], y_true[::-1])
