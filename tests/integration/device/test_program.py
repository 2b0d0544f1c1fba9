"""The worker's graph reader and interpreter, in this process."""

import keras
import msgspec
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from keras import layers, ops
from msgspec.structs import replace

from grader.core.graph import Build, Graph, Node, read_graph
from grader.core.graph_operations import OPERATIONS
from grader.execution.backends import keras_network
from grader.execution.backends.keras_network.weights import get_role
from grader.execution.device import program, training
from grader.execution.device.program import InvalidGraphError, create_network, read_program
from grader.text import Text

SHAPE = (2, 6, 8, 4)


def apply_all_layers(x):
    y = layers.ZeroPadding2D(((1, 0), (1, 0)))(x)
    y = layers.Conv2D(
        4, 3, strides=2, kernel_regularizer=keras.regularizers.L1L2(0.1, 0.2), bias_regularizer="l2"
    )(y)
    y = layers.UpSampling2D()(layers.LeakyReLU(0.1)(layers.BatchNormalization(center=False)(y)))
    return layers.Concatenate()([layers.Add()([x, y]), layers.ZeroPadding2D(0)(x)])


def apply_shared_layer(x):
    layer = layers.Conv2D(4, 3, padding="same")
    return layer(layer(x))


def apply_elementwise_ops(x):
    y = ops.sqrt(ops.abs(x * x - 3) + 1) + ops.rsqrt(ops.exp(x)) + ops.reciprocal(ops.square(x) + 1)
    y = (
        y
        + ops.log(y) * ops.log1p(y) * ops.sign(x) * ops.abs(2 * x)
        - ops.power(y, 2) / y
        + ops.zeros_like(x)
    )
    y = ops.where(x < y, ops.minimum(x, y), ops.maximum(-x, ops.ones_like(y)))
    return ops.stop_gradient(y) * ops.cast(x >= 1, "float32") + ops.where(x <= -1, x > -2, x)


def apply_shape_ops(x):
    y = ops.pad(x[:, 1:, ::2], [(0, 0), (1, 0), (2, 2), (0, 0)], "reflect")
    y = ops.repeat(ops.transpose(y, (0, 2, 1, 3)), 2, axis=-1)
    y = ops.reshape(y, (ops.shape(y)[0], 48, 8))
    return ops.expand_dims(ops.sum(y, 1) + ops.max(y, 1) + ops.min(y, 1) + ops.var(y, 1), -1)[
        ..., 0
    ]


def apply_activations(x):
    names = "sigmoid tanh softplus softsign silu selu mish relu6 hard_sigmoid hard_silu elu gelu softmax"
    return layers.Add()([layers.Activation(name)(x) for name in names.split()]) + ops.clip(x, 0, 1)


def chain_layers(*factories):
    return lambda x: keras.Sequential([create_layer() for create_layer in factories])(x)


NETWORKS = {
    "layers": apply_all_layers,
    "shared": apply_shared_layer,
    "elementwise": apply_elementwise_ops,
    "shapes": layers.Lambda(apply_shape_ops),
    "activations": apply_activations,
    "grouped": chain_layers(lambda: layers.Conv2D(4, 2, padding="same", groups=2, dilation_rate=2)),
    "frozen": chain_layers(lambda: layers.BatchNormalization(trainable=False)),
    "pooling": chain_layers(layers.MaxPooling2D, lambda: layers.AveragePooling2D(2, 1, "same")),
    "dense": chain_layers(layers.GlobalAveragePooling2D, lambda: layers.Dense(3, "relu")),
    "depthwise": chain_layers(lambda: layers.DepthwiseConv2D(3), layers.PReLU),
    "transposed": chain_layers(lambda: layers.Conv2DTranspose(2, 3, 2, "same")),
    "bilinear": chain_layers(lambda: layers.UpSampling2D(interpolation="bilinear")),
    "resize": lambda x: ops.image.resize(x, (5, 5)),
}


def trace_network(function):
    return read_graph(
        keras_network.evaluate_case(function, Build(shape=SHAPE[1:]).case("", Text())).details
    )


@pytest.fixture(scope="module")
def graphs():
    return {name: trace_network(function) for name, function in NETWORKS.items()}


@pytest.mark.parametrize("name", NETWORKS)
def test_interpreter_matches_keras_in_outputs_penalty_and_gradients(graphs, name, monkeypatch):
    def generate_by_shape(rng, role, shape, anomaly=""):
        return np.random.default_rng(list(shape)).uniform(0.5, 1, shape).astype(np.float32)

    for module in (program, training):
        monkeypatch.setattr(module, "generate_initial_value", generate_by_shape)
    image = keras.Input(SHAPE[1:])
    model = keras.Model(image, NETWORKS[name](image))
    inputs = np.random.default_rng(0).standard_normal(SHAPE, np.float32)
    objective = training.Objective(inputs, [], training.compute_mean_square)
    results = []
    for network in (
        create_network(read_program(graphs[name], SHAPE)),
        training.wrap_model(model, get_role),
    ):
        trainer = training.Trainer(network, objective)
        loss, gradients = trainer.compute_gradients()
        norms = sorted(float(np.linalg.norm(ops.convert_to_numpy(g))) for g in gradients)
        outputs = ops.convert_to_numpy(trainer.compute_outputs()[0])
        results.append([network.parameter_count, float(loss), *norms, *outputs.ravel()])
    assert np.allclose(*results, rtol=1e-3, atol=1e-4)


def test_every_operation_is_covered_by_the_comparison_with_keras(graphs):
    covered = {node.kind for graph in graphs.values() for node in graph.nodes}
    assert OPERATIONS.keys() - covered == {"conv", "dropout"}


def test_dropout_and_a_convolution_with_explicit_weights_run():
    class Convolution(keras.Layer):
        def build(self, shape):
            self.kernel = self.add_weight((3, 3, shape[-1], 50))

        def call(self, x):
            return ops.conv(x, self.kernel)

    graph = trace_network(chain_layers(Convolution, lambda: layers.Dropout(0.5)))
    network = create_network(read_program(graph, SHAPE))
    objective = training.Objective(np.ones(SHAPE, np.float32), [], training.compute_mean_square)
    [output] = training.Trainer(network, objective).compute_outputs()
    assert tuple(output.shape) == (2, 4, 6, 50)
    assert 0.4 < np.mean(ops.convert_to_numpy(output) == 0) < 0.6


def replace_last_node(graph, **fields):
    return replace(graph, nodes=[*graph.nodes[:-1], replace(graph.nodes[-1], **fields)])


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"kind": "custom"}, "unsupported operation 'custom'"),
        ({"kind": "__import__"}, "unsupported operation"),
        ({"inputs": (0, 0)}, "2 inputs, expected 1"),
        ({"settings": {"function": "gASV"}}, "unknown field"),
        ({"settings": {"kernel": "0x3"}}, r"kernel\[0\]"),
        ({"settings": {"kernel": "30x30", "padding": "0 0 0 0"}}, "node 2"),
        ({"settings": {"groups": "3"}}, "3 groups do not fit"),
        ({"settings": {"filters": "5"}}, "weights of group 1 differ"),
        ({"settings": {"filters": "16000000"}, "weight_group": 0}, "more than 8 GiB"),
        (
            {
                "settings": {"kernel": "64x64", "filters": "64", "padding": "999 999 999 999"},
                "weight_group": 0,
            },
            "multiply-adds",
        ),
    ],
)
def test_invalid_graph_is_refused_with_its_cause(graphs, fields, message):
    graph = graphs["shared"]
    fields = fields | {"settings": graph.nodes[-1].settings | fields.get("settings", {})}
    with pytest.raises(InvalidGraphError, match=message):
        read_program(replace_last_node(graph, **fields), SHAPE)


WORDS = st.sampled_from(
    [
        *("0", "1", "2", "-1", "3", "64", "16777216", "1e30", "nan", "null", "true", "no", ""),
        *("1x1", "2x2", "64x64", "1024 1024 0 0", "[]", "[0]", "[1,1]", "[-1,-1]", "[3,3,4,4]"),
        *('"same"', '"bool"', "[[1,1]]", "[[0,0,1]]", '["...","..."]', "L1 inf", "L2 x"),
    ]
)


def mutate_node(data, node, index, templates):
    match data.draw(st.sampled_from(["setting", "setting", "inputs", "operation", "group"])):
        case "setting":
            name = data.draw(st.sampled_from([*node.settings] or ["unknown"]))
            return replace(node, settings=node.settings | {name: data.draw(WORDS)})
        case "inputs":
            sources = st.integers(0, index - 1)
            return replace(node, inputs=tuple(data.draw(sources) for _ in node.inputs))
        case "operation":
            template = data.draw(st.sampled_from(templates))
            return replace(template, inputs=(*node.inputs, 0, 0, 0)[: len(template.inputs)])
    return replace(node, weight_group=1)


@settings(max_examples=400)
@given(data=st.data())
def test_mutated_graph_is_refused_or_runs_with_the_predicted_shapes(graphs, data):
    templates = [node for graph in graphs.values() for node in graph.nodes]
    graph = graphs[data.draw(st.sampled_from(sorted(graphs)))]
    nodes = [*graph.nodes]
    for _ in range(data.draw(st.integers(1, 2))):
        index = data.draw(st.integers(1, len(nodes) - 1))
        nodes[index] = mutate_node(data, nodes[index], index, templates)
    graph = msgspec.json.decode(msgspec.json.encode(replace(graph, nodes=nodes)), type=Graph)
    objective = training.Objective(np.ones(SHAPE, np.float32), [], training.compute_mean_square)
    try:
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(program, "MAX_MEMORY_BYTES", 2**22)
            validated = read_program(graph, SHAPE)
        outputs = training.Trainer(create_network(validated), objective).compute_outputs()
    except InvalidGraphError as error:
        assert str(error).isprintable()
    else:
        assert [tuple(output.shape) for output in outputs] == validated.output_shapes


def test_reader_allocates_no_tensor(graphs, monkeypatch):
    def fail(*args, **kwargs):
        raise SystemExit("allocated a tensor")

    monkeypatch.setattr(program, "generate_initial_value", fail)
    weight = Node("weight", {"role": "kernel", "shape": "[16777216,16777216]"})
    graph = replace(graphs["shared"], nodes=[Node("Input"), weight], outputs=[1])
    with pytest.raises(InvalidGraphError, match="more than 8 GiB"):
        read_program(graph, SHAPE)
