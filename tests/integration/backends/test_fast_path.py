"""The fast path runs, and gives TensorFlow's values, gradients and errors."""

from contextlib import nullcontext
from unittest.mock import patch

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from tensorflow.python.eager.polymorphic_function.polymorphic_function import Function

from grader.core.paths import BUNDLED
from grader.course.exercise import load_exercise
from grader.execution.backends.tensorflow import BACKEND, fast_path
from grader.execution.backends.tensorflow.eager_functions import install_eager_functions
from grader.grading.answer_key.cache import load_answer_key
from grader.grading.checker import create_checker, evaluate_outcome
from tests.support.answers import LABELLED, make_loss_file
from tests.support.backends import create_case, evaluate_source, get_shared_sandbox, run_source

NUMBERS = st.floats(-120, 120, width=32).filter(lambda n: n == 0 or abs(n) > 1e-3)
FORMULAS = [
    "x + y",
    "x - y",
    "x * y",
    "x / y",
    "x * x - 0.5 * y + (1 - x) / 3 + 2 / y",
    "-x + tf.square(y)",
    "tf.reduce_sum(x) * y + tf.reduce_sum(y * x, None, False)",
    "tf.reduce_sum(x * y, axis=-1)",
    "tf.nn.sigmoid_cross_entropy_with_logits(labels=y / 120, logits=x)",
    "tf.gather(x * 2, [0, 0]) * tf.reduce_max(y)",
    "x * tf.cast(y, 'float64')",
    "x + True",
]


@pytest.fixture(autouse=True, scope="module")
def install_fast_path():
    fast_path.install_fast_path()
    install_eager_functions()


def evaluate_function(function, values, use_fast_path):
    """The value and the gradients, or the exception's type."""
    arguments = {f"x{index}": value for index, value in enumerate(values)}
    try:
        with nullcontext() if use_fast_path else patch.object(fast_path, "enable_fast_path"):
            output = BACKEND.evaluate_case(function, create_case(tuple(arguments), **arguments))
    except Exception as error:
        return type(error)
    return [output.value, *output.gradients.values()]


def assert_same_results(function, *values):
    actual, expected = (evaluate_function(function, values, fast) for fast in (True, False))
    if isinstance(expected, type):
        assert actual is expected
        return
    for actual_array, expected_array in zip(actual, expected, strict=True):
        scale = np.abs(expected_array).max(initial=1, where=np.isfinite(expected_array))
        np.testing.assert_allclose(actual_array, expected_array, 1e-4, 1e-4 * scale, strict=True)


@pytest.mark.parametrize("formula", FORMULAS)
@settings(max_examples=40)
@given(st.data())
def test_arithmetic_matches_tensorflow(formula, data):
    shapes = data.draw(
        st.one_of(
            arrays.mutually_broadcastable_shapes(num_shapes=2, max_dims=4).map(lambda s: s[0]),
            arrays.array_shapes(min_dims=0, min_side=0).map(lambda shape: (shape, shape)),
            st.tuples(arrays.array_shapes(), arrays.array_shapes()),
        )
    )
    values = [data.draw(arrays.arrays(np.float32, shape, elements=NUMBERS)) for shape in shapes]
    assert_same_results(eval(f"lambda x, y: {formula}"), *values)


@given(st.data(), arrays.array_shapes(max_dims=4))
def test_slicing_matches_tensorflow(data, shape):
    bound = st.none() | st.integers(-5, 5)
    part = st.one_of(
        st.builds(slice, bound, bound, bound), st.integers(-3, 3), st.sampled_from([..., None])
    )
    index = data.draw(
        arrays.basic_indices(shape, allow_newaxis=True) | st.lists(part, max_size=4).map(tuple)
    )
    value = np.arange(np.prod(shape), dtype=np.float32).reshape(shape)
    assert_same_results(lambda x: x[index] * x[index], value)


def compute_derivative(x):
    with tf.GradientTape() as tape:
        tape.watch(x)
        cube = x * x * x
    return tape.gradient(cube, x)


def compute_jacobian(x):
    constant = tf.constant([1.0])
    with tf.GradientTape() as tape:
        tape.watch(constant)
        half = constant * 0.5
    return tape.jacobian(half, constant)[0] * x


def compute_weighted_gradient(x):
    constant = tf.ones(2)
    with tf.GradientTape() as tape:
        tape.watch(constant)
        doubled = constant * 2
    return tape.gradient(doubled, constant, output_gradients=x)


def compute_forward_derivative(x):
    with tf.autodiff.ForwardAccumulator(x, tf.ones(2)) as accumulator:
        square = x * x
    return accumulator.jvp(square)


def divide_subnormals(x):
    return (x * 1e-15 * 1e-15 * 1e-10) / (x * 1e-15 * 1e-15 * 1e-10)


@pytest.mark.parametrize(
    "function",
    [
        compute_derivative,
        compute_jacobian,
        compute_weighted_gradient,
        compute_forward_derivative,
        divide_subnormals,
    ],
)
def test_unsupported_use_falls_back_to_tensorflow(function):
    value = np.array([1, 2], np.float32)
    assert isinstance(evaluate_function(function, [value], use_fast_path=True), list)
    assert_same_results(function, value)


def unpack_rows(x):
    first, second = x
    return first * second


def capture_changing_value(x):
    scale = 2.0
    function = tf.function(lambda a: a * scale)
    function(x)
    scale = 3.0
    return function(x)


@pytest.mark.parametrize(
    ("expression", "is_traced"),
    [
        ("tf.function(lambda a, b: tf.nn.softplus(a[:, 1:]) / b)(x, 2)", False),
        ("tf.vectorized_map(lambda r: tf.reduce_sum(r[0] * r[1]) * x, (x, x + 1))", False),
        ("tf.function(lambda a: a * a.numpy())(x)", True),
        ("tf.function(lambda a: a * np.sum(a))(x)", True),
        ("tf.function(lambda a: a * float(a[0, 0]) if a[0, 0] > 0 else a)(x)", True),
        ("tf.function(lambda a: [a, -a][tf.cast(a[0, 0], 'int32')])(x)", True),
        ("tf.function(lambda a: a, input_signature=[tf.TensorSpec([2, None])])(x)", True),
        ("tf.function(lambda a: a @ a)(x)", True),
        ("tf.function(unpack_rows)(x)", True),
        ("capture_changing_value(x)", True),
        ("tf.vectorized_map(lambda r: r[0] * r[1], (x, x[:1]))", True),
    ],
)
def test_function_runs_eagerly_only_if_tracing_gives_the_same(expression, is_traced):
    function = eval(f"lambda x: {expression}")
    value = np.array([[1, 2, 3], [4, 5, 6]], np.float32)
    with patch.object(
        Function, "_initialize", autospec=True, side_effect=Function._initialize
    ) as spy:
        evaluate_function(function, [value], use_fast_path=True)
    assert spy.called is is_traced
    assert_same_results(function, value)


@pytest.mark.parametrize("use_fast_path", [True, False])
def test_switch_decides_whether_tensorflow_runs_the_ops(use_fast_path):
    source = """
    from tensorflow.python.eager import context
    def f(x):
        ops = []
        context.context().add_op_callback(lambda name, *_, **__: ops.append(name))
        tf.reduce_sum(tf.square(-x[..., :1] * 2 + x / 3 - 1))
        tf.nn.sigmoid_cross_entropy_with_logits(labels=x, logits=x)
        return list(ops)
    """
    case = create_case(x=np.ones(2, np.float32))
    output = evaluate_source("tensorflow", source, case, sandbox=get_shared_sandbox(use_fast_path))
    assert (output.value == []) is use_fast_path


def test_labelled_answers_have_the_same_statuses_without_the_fast_path():
    exercise = load_exercise(BUNDLED, "yolov3_loss")
    answer_key, checker = load_answer_key(exercise, get_shared_sandbox()), create_checker(exercise)

    def list_case_statuses(answer, use_fast_path):
        task = answer["function"]
        samples = answer_key.tasks[task].public + answer_key.tasks[task].hidden
        source = make_loss_file(**{task: answer["body"]})
        cases = [sample.case for sample in samples]
        sandbox = get_shared_sandbox(use_fast_path)
        outcomes = run_source("tensorflow", source, *cases, sandbox=sandbox).outcomes
        return [
            evaluate_outcome(checker, *pair).status for pair in zip(samples, outcomes, strict=True)
        ]

    for answer in LABELLED:
        assert list_case_statuses(answer, True) == list_case_statuses(answer, False), answer["id"]
