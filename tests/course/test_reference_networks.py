"""The three networks against keras-yolo3's, and `stage_output` on other spellings of them."""

import json
from collections import Counter
from pathlib import Path

import keras
import numpy as np
import pytest
from keras import layers, ops
from numpy.testing import assert_allclose

from reference import yolo3

GOLDENS = Path(__file__).parents[1] / "data" / "goldens"
ARCHITECTURE = json.loads((GOLDENS / "architecture.json").read_text())
FORWARD = dict(np.load(GOLDENS / "forward.npz"))
BODIES = {"darknet_body": "darknet", "yolo_body": "yolo", "tiny_yolo_body": "tiny"}


def build(body, input_shape, num_classes):
    image = keras.Input(input_shape)
    with keras.StatelessScope(initialize_variables=False):
        if body == "darknet_body":
            return keras.Model(image, yolo3.darknet_body(image))
        return getattr(yolo3, body)(image, 3, num_classes)


def sort_by_creation(model, kind):
    """Keras numbers automatic names, so a longer or later name is a later layer."""
    found = [layer for layer in model.layers if type(layer).__name__ == kind]
    return sorted(found, key=lambda layer: (len(layer.name), layer.name))


def generate_weights(model, seed, backbone_convs):
    """The (variable, value) pairs with which `forward.npz` was recorded."""
    for number, conv in enumerate(sort_by_creation(model, "Conv2D"), start=1):
        random = np.random.RandomState(seed + number)
        size, _, inputs, filters = shape = conv.kernel.shape
        gain = 0.05 if size == 1 and number <= backbone_convs else 2
        yield conv.kernel, random.standard_normal(shape) * np.sqrt(gain / (size * size * inputs))
        if conv.use_bias:
            yield conv.bias, random.uniform(-0.5, 0.5, filters)
    for number, norm in enumerate(sort_by_creation(model, "BatchNormalization"), start=1):
        random = np.random.RandomState(seed + 1000 + number)
        ranges = [(0.8, 1.2), (-0.1, 0.1), (-0.1, 0.1), (0.8, 1.3)]
        for variable, (low, high) in zip(norm.weights, ranges, strict=True):
            yield variable, random.uniform(low, high, variable.shape)


def describe_source(model, tensor):
    layer = tensor._keras_history.operation
    kind = type(layer).__name__
    number = sort_by_creation(model, kind).index(layer) + 1
    return {"type": kind, "number": number, "shape": list(tensor.shape[1:])}


@pytest.mark.parametrize("body", BODIES)
def test_architecture(body):
    model = build(body, ARCHITECTURE["input_shape"], ARCHITECTURE["num_classes"])
    expected = ARCHITECTURE[body]

    def each(kind):
        return sort_by_creation(model, kind)

    assert Counter(type(layer).__name__ for layer in model.layers) == expected["layer_counts"]
    assert model.count_params() == expected["total_params"]
    assert sum(np.prod(w.shape) for w in model.trainable_weights) == expected["trainable_params"]
    assert [list(output.shape[1:]) for output in model.outputs] == expected["output_shapes"]
    assert [
        [c.filters, c.kernel_size[0], c.strides[0], c.padding, c.use_bias, c.kernel_regularizer.l2]
        for c in each("Conv2D")
    ] == expected["convs"]
    assert {layer.negative_slope for layer in each("LeakyReLU")} == {expected["leaky_relu_slope"]}
    assert {(layer.epsilon, layer.momentum) for layer in each("BatchNormalization")} == {
        (expected["batch_norm_epsilon"], expected["batch_norm_momentum"])
    }
    for layer in each("ZeroPadding2D"):
        assert np.array_equal(layer.padding, expected["zero_padding"])
    assert [
        {"size": pool.pool_size[0], "stride": pool.strides[0], "padding": pool.padding}
        for pool in each("MaxPooling2D")
    ] == expected.get("max_pools", [])
    assert [
        [describe_source(model, tensor) for tensor in layer.input] for layer in each("Concatenate")
    ] == expected["concatenates"]


@pytest.mark.parametrize(("body", "key"), BODIES.items())
def test_forward_pass_with_the_image_size_left_open(body, key):
    model = build(body, (None, None, 3), int(FORWARD["num_classes"]))
    weights = generate_weights(model, int(FORWARD["seed"]), 0 if key == "tiny" else 52)
    state = [(variable, value.astype("float32")) for variable, value in weights]
    with keras.StatelessScope(state, initialize_variables=False):
        outputs = keras.tree.flatten(model(FORWARD["image"]))
    expected = [FORWARD[name] for name in sorted(FORWARD) if name.startswith(key)]
    for output, recorded in zip(outputs, expected, strict=True):
        assert_allclose(output, recorded, rtol=0, atol=5e-4, strict=True)


@pytest.mark.parametrize("body", [yolo3.yolo_body, yolo3.tiny_yolo_body])
@pytest.mark.parametrize("size", [(80, 96), (70, 100), (None, 100)])
def test_size_must_be_a_multiple_of_32(body, size):
    with pytest.raises(ValueError, match="multiples of 32"):
        body(keras.Input((*size, 3)), 3, 1)


def test_compose_runs_from_left_to_right():
    assert yolo3.compose(pow, str, len)(10, exp=3) == 4
    with pytest.raises(ValueError, match="at least one"):
        yolo3.compose()


# Small backbones without weights. Each stage subsamples and then doubles twice, so the output of
# stage n, and no other tensor of its size, is 4**n for an image of ones.
def shrink(x):
    return layers.MaxPooling2D(3, strides=2)(layers.ZeroPadding2D(((1, 0), (1, 0)))(x))


def double(x):
    return layers.Add()([x, layers.Identity()(x)])


def nested(*steps):
    def call(x):
        start = keras.Input(x.shape[1:])
        return keras.Model(start, yolo3.compose(*steps)(start))(x)

    return call


def sequential_stages(count):
    kinds = [lambda: layers.MaxPooling2D(2), *[lambda: layers.Rescaling(2.0)] * 2] * count
    return lambda x: keras.Sequential([make() for make in kinds])(x)


def stage_of_ops(x):
    x = ops.max_pool(ops.pad(x, [(0, 0), (1, 0), (1, 0), (0, 0)]), 3, strides=2)
    x = ops.relu(x) + x
    return x + ops.relu(x)


STAGE = [shrink, double, double]
SPELLINGS = {
    "layers": STAGE * 5,
    "operators": [stage_of_ops] * 5,
    "a model for each stage": [nested(*STAGE)] * 5,
    "a Sequential for each stage": [sequential_stages(1)] * 5,
    "one Sequential": [sequential_stages(5)],
    "models within a model": [nested(*[nested(*STAGE)] * 5)],
    "models across stages": [shrink, *[double, nested(double, shrink)] * 4, double, double],
}


@pytest.mark.parametrize("size", [(32, 64), (None, None)])
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_stage_output(spelling, size):
    image = keras.Input((*size, 3))
    backbone = yolo3.compose(*SPELLINGS[spelling])(image)
    model = keras.Model(image, [yolo3.stage_output(backbone, stage) for stage in range(1, 6)])
    for stage, output in enumerate(model(ops.ones((1, 32, 64, 3))), start=1):
        expected = np.full((1, 32 >> stage, 64 >> stage, 3), 4**stage, "float32")
        assert_allclose(output, expected, strict=True)


def test_stage_output_explains_what_it_cannot_find():
    shallow = yolo3.compose(*STAGE * 2)(keras.Input((64, 64, 3)))
    with pytest.raises(ValueError, match="end of stage 3"):
        yolo3.stage_output(shallow, 3)
    with pytest.raises(ValueError, match="from 1 to 5"):
        yolo3.stage_output(shallow, 152)
    with pytest.raises(TypeError, match="tensor that darknet_body returns"):
        yolo3.stage_output(np.zeros((1, 2, 2, 3)), 1)
