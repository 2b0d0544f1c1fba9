"""The network backend and checker, in this process and without the fast path."""

import json
import re

import keras
import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st
from keras import layers, ops

from grader.cases import Case
from grader.core.answer_key import SolvedCase
from grader.core.evidence import CaseEvaluation, Evidence
from grader.core.graph import GRAPH, Build, read_graph
from grader.core.messages import Outcome
from grader.core.output import CaseOutput
from grader.core.paths import BUNDLED
from grader.core.serialization import create_decoder
from grader.execution.backends import keras_network
from grader.grading.comparison.canonical_graph import CanonicalGraph
from grader.grading.grader import Grader, Options
from grader.text import Text
from tests.support.networks import (
    CHECKER,
    EXERCISE,
    MISTAKES,
    edit_solution,
    evaluate_task,
    make_wrong_answer,
)

CONV, UNIT, STAGE = "DarknetConv2D", "DarknetConv2D_BN_Leaky", "resblock_body"
LEAKY, NORM = "LeakyReLU(negative_slope=0.1)", "BatchNormalization()"
PAD = "ZeroPadding2D(padding=((1, 0), (1, 0)))"
DECAY = '"kernel_regularizer"'
UNTRACEABLE_LEAKY = "layers.Lambda(lambda x: tf.raw_ops.LeakyRelu(features=x, alpha=0.1))"
# A normalisation with weights of its own, none of which Keras has named.
CUSTOM_NORM = """
class CustomNorm(keras.Layer):
    def build(self, shape):
        def add(name, start, trainable):
            return self.add_weight(shape[-1:], start, trainable=trainable, name=name)
        self.d, self.c = add("d", "ones", False), add("c", "zeros", False)
        self.b, self.a = add("b", "zeros", True), add("a", "ones", True)

    def call(self, x, training=False):
        mean, variance = tf.nn.moments(x, [0, 1, 2]) if training else (self.c, self.d)
        if training:
            self.c.assign(0.99 * self.c + 0.01 * mean)
            self.d.assign(0.99 * self.d + 0.01 * variance)
        return (x - mean) / tf.sqrt(variance + 1e-3) * self.a + self.b
"""
CACHED_NORM = "import functools\nSHARED = functools.cache(lambda _: layers.BatchNormalization())\n"
WRAPPER = """
class Wrapper(keras.Layer):
    def __init__(self, layer):
        super().__init__()
        self.layer = layer

    def call(self, x, training=None):
        return self.layer(x, training=training)
"""


@pytest.fixture(scope="module")
def answer_key():
    with Grader([EXERCISE], Options(device="cpu")) as grader:
        return grader.get_answer_key(EXERCISE)


def evaluate_edit(answer_key, task, edit, preamble=""):
    return evaluate_task(answer_key, task, edit_solution(task, edit, preamble))


def set_option(name, value):
    return {DECAY: f'"{name}": {value}, {DECAY}'}


def evaluate_build(function, **fields):
    return keras_network.evaluate_case(function, Build(**fields).case("task", Text())).details


def test_importing_the_backend_does_not_patch_keras():
    assert keras.Layer.__setattr__.__module__.startswith("keras.")


@pytest.mark.parametrize("name", MISTAKES)
def test_known_mistake_gets_its_hint_and_a_line_of_its_task(answer_key, name):
    mistake, source = MISTAKES[name], make_wrong_answer(name)
    status, finding = evaluate_task(answer_key, mistake.task, source)
    assert status == {"nothing": "wrong", "partial": "partial"}[mistake.earns]
    assert mistake.hint.en in finding.hint.en
    assert mistake.hint.zh in finding.hint.zh
    assert len(re.findall(r"\.(?:\s|$)", finding.hint.en)) <= 2  # The lesson's section is a third.
    lines_above = "\n".join(source.split("\n")[: finding.line])
    assert re.findall(r"^def (\w+)", lines_above, re.MULTILINE)[-1] == mistake.task
    assert finding.hint.en.startswith(f"Line {finding.line}: ")


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("default-slope", "LeakyReLU()"),
        ("epsilon", "epsilon=1e-5"),
        ("pads-rows-only", "padding=(1, 0)"),
        ("no-squeeze", "(num_filters, 1)"),
        ("shortcut-from-the-start", "[start,"),
        ("activates-the-sum", "LeakyReLU(0.1)"),
        ("stops-the-gradient", "stop_gradient"),
        ("wide-stem", "(64, 3)"),
        ("sigmoid", "sigmoid"),
        ("concatenation-order", "[skip, enlarged]"),
        ("bilinear", "bilinear"),
        ("fine-first", "[::-1]"),
    ],
)
def test_line_is_the_call_that_made_the_differing_node(answer_key, name, code):
    source = make_wrong_answer(name)
    _, finding = evaluate_task(answer_key, MISTAKES[name].task, source)
    assert code in source.split("\n")[finding.line - 1]


def test_line_is_inside_a_custom_layer_that_has_the_fault(answer_key):
    source = (EXERCISE.directory / "right_answers/custom_layer.py").read_text()
    source = source.replace("x / 10", "x / 5")
    _, finding = evaluate_task(answer_key, UNIT, source)
    assert "negative slope is 0.2" in finding.hint.en
    assert "x / 5" in source.split("\n")[finding.line - 1]


@pytest.mark.parametrize(
    ("task", "edit", "preamble"),
    [
        (CONV, set_option("kernel_initializer", '"he_normal"'), ""),
        (CONV, set_option("kernel_initializer", '"orthogonal"'), ""),
        (CONV, set_option("kernel_initializer", "keras.initializers.RandomNormal(0, 1e-4)"), ""),
        (CONV, set_option("kernel_initializer", "keras.initializers.RandomNormal(0, 1)"), ""),
        (CONV, set_option("kernel_initializer", "lambda s, dtype: tf.random.normal(s) / 9"), ""),
        (CONV, set_option("bias_initializer", "keras.initializers.Constant(-4.6)"), ""),
        (CONV, {"= Conv2D(": "= Subclass("}, "class Subclass(layers.Conv2D):\n    pass\n"),
        (
            UNIT,
            {"ization()": "ization(gamma_initializer=keras.initializers.RandomNormal(1, 0.02))"},
            "",
        ),
        (UNIT, {LEAKY: UNTRACEABLE_LEAKY}, ""),
        (UNIT, {LEAKY: "lambda x: x * ops.where(ops.exp(x) > 1, 1.0, 0.1)"}, ""),
        (UNIT, {LEAKY: f"compose({LEAKY}, layers.Dropout(0.0))"}, ""),
        (UNIT, {LEAKY: "SHARED"}, "SHARED = layers.LeakyReLU(0.1)\n"),
        (UNIT, {NORM: "CustomNorm()"}, CUSTOM_NORM),
        (UNIT, {NORM: f"Wrapper({NORM})"}, WRAPPER),
        (
            STAGE,
            {PAD: "compose(ZeroPadding2D(((1, 0), (0, 0))), ZeroPadding2D(((0, 0), (1, 0))))"},
            "",
        ),
        (STAGE, {"Add()": "Add(name=f'sum_{num_filters}_{_}')"}, ""),
        (STAGE, {"return trunk": "return layers.Activation('linear')(trunk)"}, ""),
    ],
)
def test_equivalent_spelling_passes(answer_key, task, edit, preamble):
    assert evaluate_edit(answer_key, task, edit, preamble) == ("passed", None)


@pytest.mark.parametrize(
    ("task", "edit", "preamble", "text"),
    [
        (CONV, set_option("kernel_initializer", '"zeros"'), "", "initial kernel is zero"),
        (CONV, set_option("kernel_initializer", '"ones"'), "", "the same for every filter"),
        (CONV, set_option("kernel_initializer", "lambda s, dtype: tf.fill(s, 0.01)"), "", "the same"),
        (CONV, set_option("kernel_initializer", "keras.initializers.RandomNormal(0, 1e-9)"), "", "small"),
        (CONV, set_option("kernel_initializer", "keras.initializers.RandomNormal(0, 50)"), "", "large"),
        (CONV, set_option("bias_initializer", "keras.initializers.Constant(1e9)"), "", "initial bias"),
        (CONV, set_option("name", '"conv"'), "", "named conv"),
        (UNIT, {"ization()": "ization(gamma_initializer='zeros')"}, "", "initial scale is zero"),
        (UNIT, {"ization()": "ization(moving_variance_initializer='zeros')"}, "", "moving variance"),
        (UNIT, {"ization()": "ization(beta_initializer='ones')"}, "", "initial shift"),
        (UNIT, {"ization()": "ization(name=f'norm{args[0]}')"}, "", "named norm"),
        (UNIT, {NORM: "SHARED(args[0])"}, CACHED_NORM, "shares its weights"),
        (UNIT, {LEAKY: UNTRACEABLE_LEAKY.replace("0.1", "0.11")}, "", "Start with Lambda"),
        (UNIT, {LEAKY: "layers.Lambda(lambda x: tf.nn.leaky_relu(x))"}, "", "slope is 0.2"),
        (UNIT, {LEAKY: "lambda x: x * ops.sigmoid(x)"}, "", "outputs differ"),
        (UNIT, {LEAKY: UNTRACEABLE_LEAKY, NORM: "BatchNormalization(momentum=0.9)"}, "", "momentum is 0.9"),
        (UNIT, {LEAKY: f"compose({LEAKY}, layers.Dropout(0.1))"}, "", "extra Dropout"),
        (UNIT, {NORM: "CustomNorm()"}, CUSTOM_NORM.replace("1e-3", "1e-5"), "outputs differ"),
        (UNIT, {NORM: "CustomNorm()"}, CUSTOM_NORM.replace("if training else", "if 0 else"), "in training"),
        (UNIT, {NORM: "CustomNorm()"}, CUSTOM_NORM.replace("0.99", "0.9"), "moving statistics"),
        (UNIT, {NORM: f"Wrapper({NORM})"}, WRAPPER.replace("=training", "=False"), "batch statistics"),
        (UNIT, {NORM: f"Wrapper({NORM})"}, WRAPPER.replace("=training", "=True"), "outputs differ"),
        (UNIT, {LEAKY: "LeakyReLU(0.1, activity_regularizer='l2')"}, "", "regularisation loss"),
        (UNIT, {"**options": "kernel_constraint='non_neg', **options"}, "", "constraint is on"),
        (STAGE, {"Add()": "layers.Multiply()"}, "", "comes Multiply, expected Add"),
        (STAGE, {"Add()": "layers.Lambda(tf.add_n)", " // 2": ""}, "", "number of filters"),
        (STAGE, {"Add()": "Add(name=f'sum_{_}')"}, "", "named sum_"),
        (STAGE, {"(x)": "(keras.Input(x.shape[1:]))"}, "", "an Input of its own"),
        ("darknet_body", {"(32, 3)": "(32, 3, name='a')", "n features": "n layers.Identity(name='a')(features)"}, "", "named a"),
    ],
)  # fmt: skip
def test_wrong_network_fails_with_its_cause(answer_key, task, edit, preamble, text):
    status, finding = evaluate_edit(answer_key, task, edit, preamble)
    assert status == "wrong"
    assert text in finding.hint.en


def test_unrecognised_spelling_is_not_blamed_for_a_later_fault(answer_key):
    unit = "layers.Lambda(lambda x: tf.concat([tf.zeros_like(x[:, :1]), x], 1))"
    edit = {PAD: f"compose({unit}, ZeroPadding2D(((0, 0), (1, 0))))", "Add()": "layers.Subtract()"}
    status, finding = evaluate_edit(answer_key, STAGE, edit)
    assert (status, finding.cause.name) == ("wrong", "numbers")


def test_full_network_is_run_when_an_untraceable_layer_selects_its_skip(answer_key):
    """The shapes and the weights are right. Only the numbers show that the block is too early."""
    selection = "layers.Lambda(lambda pair: tf.raw_ops.Identity(input=pair[0]))([earlier, skip])"
    edit = {
        "        joined =": "        earlier = skip._keras_history.operation.input[0]\n        joined =",
        "[enlarged, skip]": f"[enlarged, {selection} if stage == 3 else skip]",
    }
    status, finding = evaluate_edit(answer_key, "yolo_body", edit)
    assert status == "wrong"
    assert "outputs differ" in finding.hint.en


@pytest.mark.parametrize(
    ("edit", "grade"), [({"Add()": "layers.Add()"}, "passed"), ({" // 2": ""}, "wrong")]
)
def test_case_from_a_released_handout_still_decides(edit, grade):
    """Version 0.1.0 wrote this graph and these numbers."""
    data = (BUNDLED / "tests/data/released_network_case.msgpack").read_bytes()
    args, details = create_decoder(tuple[dict, dict]).decode(data)
    solved = SolvedCase(Case(STAGE, Text(), args), CaseOutput(details=details))
    exec(edit_solution(STAGE, edit), namespace := {})
    actual = keras_network.evaluate_case(namespace[STAGE], solved.case)
    assert "inference[0]" in actual.details
    assert CHECKER.compare_case(solved, actual) == grade


def test_model_that_overrides_call_is_traced_through_it():
    class Doubling(keras.Model):
        def call(self, x):
            return 2 * super().call(x)

    graph = read_graph(evaluate_build(lambda x: Doubling(x, layers.ReLU()(x)), shape=(2, 2, 1)))
    assert graph.nodes[-1].kind == "multiply"


@pytest.mark.parametrize("result", ["None", "DarknetConv2D(1, 1)", "[]", "{'x': trunk}"])
def test_result_without_a_tensor_is_an_error(answer_key, result):
    assert evaluate_edit(answer_key, STAGE, {"return trunk": f"return {result}"})[0] == "error"


@pytest.mark.parametrize(
    ("layer", "function"),
    [
        (layers.LeakyReLU(0.1), lambda x: tf.nn.leaky_relu(x, alpha=0.1)),
        (layers.LeakyReLU(0.1), lambda x: tf.maximum(0.1 * x, x)),
        (layers.LeakyReLU(0.1), lambda x: tf.where(x >= 0, x, x * tf.constant(0.1))),
        (layers.LeakyReLU(0.1), lambda x: ops.relu(x) - 0.1 * ops.relu(-x)),
        (layers.LeakyReLU(0.1), lambda x: 0.55 * x + 0.45 * ops.abs(x)),
        (layers.LeakyReLU(0.1), lambda x: ops.maximum(x, 0) + ops.minimum(x, 0) / 10),
        (layers.LeakyReLU(0.1), lambda x: x * ops.where(x < 0, 0.1, 1.0)),
        (layers.LeakyReLU(0.1), lambda x: keras.activations.relu(x, negative_slope=0.1)),
        (layers.ReLU(), lambda x: x * tf.cast(x > 0, tf.float32)),
        (layers.UpSampling2D(), lambda x: tf.repeat(tf.repeat(x, 2, axis=2), 2, axis=1)),
        (layers.UpSampling2D(), lambda x: tf.image.resize(x, tf.shape(x)[1:3] * 2, "nearest")),
        (layers.ZeroPadding2D(1), lambda x: tf.pad(x, [[0, 0], [1, 1], [1, 1], [0, 0]])),
        (layers.Identity(), lambda x: tf.identity(x) * 1),
    ],
)
def test_lambda_is_traced_to_the_node_of_the_equivalent_layer(layer, function):
    fields = {"shape": (4, 6, 2), "run_on": (2, 4, 6, 2)}
    expected, actual = (evaluate_build(f, **fields) for f in (layer, layers.Lambda(function)))
    assert read_graph(actual).transparent
    assert (
        CanonicalGraph(read_graph(actual)).computation
        == CanonicalGraph(read_graph(expected)).computation
    )
    assert np.allclose(actual["inference[0]"], expected["inference[0]"], atol=1e-6)


EXPRESSIONS = st.recursive(
    st.just("x"),
    lambda inner: (
        st.builds(
            "ops.{}({})".format, st.sampled_from(["relu", "abs", "negative", "square"]), inner
        )
        | st.builds(
            "ops.{}({}, {})".format,
            st.sampled_from(["add", "subtract", "multiply", "divide", "maximum", "minimum"]),
            inner,
            inner | st.sampled_from(["0.0", "0.5", "1.0", "-1.0"]),
        )
        | st.builds("ops.where({} > {}, {}, {})".format, inner, st.sampled_from("01"), inner, inner)
    ),
    max_leaves=4,
)


@settings(max_examples=200)
@given(EXPRESSIONS)
def test_expression_becomes_a_rectifier_only_if_it_equals_one(expression):
    function = eval(f"lambda x: {expression}", {"ops": ops})
    nodes = read_graph(evaluate_build(function, shape=(2, 2, 1))).nodes
    if [node.kind for node in nodes[1:]] in ([], ["LeakyReLU"]):
        x = np.array([-7, -0.3, 0.3, 7], np.float32)
        slope = float(nodes[-1].settings.get("slope", 1))
        assert np.allclose(function(x), np.where(x < 0, slope * x, x), rtol=1e-5)


def test_layer_that_adds_a_loss_or_reads_a_weight_is_not_transparent():
    class Penalised(keras.Layer):
        def call(self, x):
            self.add_loss(ops.ones(()))
            return x

    class Scaled(keras.Layer):
        def build(self, shape):
            self.parts = [self.add_weight((), "zeros")]

        def call(self, x):
            return x * ops.exp(self.parts[0])

    for layer in (Penalised(), Scaled()):
        assert not read_graph(evaluate_build(layer, shape=(2, 2, 1))).transparent


@settings(max_examples=25)
@given(
    *[st.integers(1, 3)] * 2, st.integers(5, 8), st.lists(st.integers(0, 2), min_size=2, max_size=2)
)
def test_paddings_give_equal_nodes_exactly_when_their_numbers_agree(kernel, stride, size, sides):
    def pad_explicitly(x):
        return layers.Conv2D(1, kernel, stride)(layers.ZeroPadding2D((sides, sides))(x))

    fields = {"shape": (size, size, 1), "run_on": (1, size, size, 1)}
    explicit = evaluate_build(pad_explicitly, **fields)
    implicit = evaluate_build(layers.Conv2D(1, kernel, stride, "same"), **fields)
    a, b = explicit["inference[0]"], implicit["inference[0]"]
    has_same_numbers = a.shape == b.shape and np.allclose(a, b, atol=1e-6)
    settings_pair = [read_graph(details).nodes[-1].settings for details in (explicit, implicit)]
    assert (settings_pair[0] == settings_pair[1]) == has_same_numbers


JSON_VALUES = st.recursive(
    st.none() | st.integers(-1, 30) | st.sampled_from(["Add", "Conv2D", "custom", "", "\x1b", 0.5]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.just("padding"), inner),
    max_leaves=4,
)


def summarize_graph(graph):
    """What a passing graph must share with the key's, without using the comparison under test."""
    depths = []
    for node in graph.nodes:
        depths.append(sum(depths[i] + 1 for i in node.inputs))
    nodes = [(node.kind, node.settings) for node in graph.nodes]
    return nodes, [depths[i] for i in graph.outputs], graph.weights, graph.is_model


@settings(max_examples=300)
@given(data=st.data())
def test_corrupted_graph_passes_only_if_its_computation_is_unchanged(answer_key, data):
    solved = answer_key.tasks[STAGE].public[0]
    container = document = json.loads(solved.expected.details[GRAPH].tobytes())
    while True:
        keys = list(container if isinstance(container, dict) else range(len(container)))
        key = data.draw(st.sampled_from(keys))
        is_container = isinstance(container[key], list | dict) and container[key]
        if not (is_container and data.draw(st.integers(0, 4))):
            break
        container = container[key]
    container[key] = data.draw(JSON_VALUES)
    actual = CaseOutput(details={GRAPH: np.frombuffer(json.dumps(document).encode(), np.uint8)})
    grade = CHECKER.compare_case(solved, actual)
    evidence = Evidence(None, None, [CaseEvaluation(solved, Outcome(actual), grade)])
    shown = (
        CHECKER.describe_output(actual),
        CHECKER.diagnose_public_cases(evidence),
        CHECKER.draw_pictures(evidence),
    )
    assert "\\x1b" not in repr(shown)
    if grade != "wrong":
        graphs = (read_graph(each.details) for each in (actual, solved.expected))
        assert summarize_graph(next(graphs)) == summarize_graph(next(graphs))


def test_graph_that_claims_to_be_opaque_needs_the_right_numbers(answer_key):
    solved = answer_key.tasks["darknet_body"].public[0]
    encoded = solved.expected.details[GRAPH].tobytes()
    claim = encoded.replace(b'"transparent":true', b'"transparent":false')
    forged = {GRAPH: np.frombuffer(claim, np.uint8)}
    assert CHECKER.compare_case(solved, CaseOutput(details=forged)) == "wrong"
    assert (
        CHECKER.compare_case(solved, CaseOutput(details=solved.expected.details | forged))
        == "passed"
    )
