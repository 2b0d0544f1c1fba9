"""What every backend must do with arguments, results and gradients, in the real sandbox."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from grader.core.errors import UsageError
from grader.execution import environment
from grader.execution.backends.values import create_cotangents
from tests.support.backends import (
    ALL_BACKENDS,
    DIFFERENTIABLE_BACKENDS,
    create_backend_param,
    create_case,
    evaluate_source,
    get_shared_sandbox,
    run_source,
)

X = np.array([[1, -2, 3], [0.5, 4, -1]], np.float32)
GRADIENT_CASE = create_case(gradients=("x",), x=X)
COTANGENT = create_cotangents([X], GRADIENT_CASE)[0]

on_every_backend = pytest.mark.parametrize("backend", ALL_BACKENDS)
on_differentiable_backends = pytest.mark.parametrize("backend", DIFFERENTIABLE_BACKENDS)


@on_every_backend
def test_nested_result_keeps_text_none_and_numbers(backend):
    source = "def f(x): return {'y': (x * 2, None), np.int64(3): ['é', 1.5, np.array(['a', 'b'])]}"
    value = evaluate_source(backend, source, GRADIENT_CASE).value
    assert_array_equal(value["y"][0], 2 * X)
    assert value["y"][1] is None
    assert value[3] == ["é", 1.5, ["a", "b"]]


@on_every_backend
@pytest.mark.parametrize(
    ("result", "message"),
    [
        ("object()", "a object"),
        ("{f: 1}", "a dict with a key of type function"),
        ("np.zeros(2**20 + 1)", "a result of shape (1048577,)"),
        ("[0] * 2**17", "a result with more than 65536 parts"),
        ("(cycle := []).append(cycle) or cycle", "a result nested deeper than 12 levels"),
    ],
)
def test_unsupported_result_is_a_result_error(backend, result, message):
    (outcome,) = run_source(backend, f"def f(): return {result}").outcomes
    assert (outcome.failure.type, outcome.failure.message) == ("ResultError", message)


@on_every_backend
def test_text_and_ragged_arguments_keep_their_types(backend):
    source = """
    def f(word, words, shape, rows):
        return word.upper(), words + ["end"], shape + (1,), [row.shape[0] for row in rows]
    """
    arguments = {"word": "a", "words": ["b"], "shape": (2,), "rows": [X[0], X[1, :2]]}
    case = create_case(list_arguments=("words",), **arguments)
    assert evaluate_source(backend, source, case).value == ["A", ["b", "end"], [2, 1], [3, 2]]


@on_every_backend
def test_float64_keeps_its_precision(backend):
    case = create_case(gradients=("x",), x=np.array([1 + 1e-12]))
    output = evaluate_source(backend, "def f(x): return x * x", case)
    assert_array_equal(output.value, case.args["x"] ** 2, strict=True)


@on_every_backend
def test_integers_follow_the_frameworks_convention(backend):
    case = create_case(labels=np.arange(3, dtype=np.int32))
    output = evaluate_source(backend, "def f(labels): return labels", case)
    assert output.value.dtype == (np.int64 if backend == "torch" else np.int32)


@on_every_backend
def test_changed_containers_are_reported(backend):
    source = """
    def f(state, rows, untouched):
        state["moments"][0] = state["moments"][0] + 1
        rows.pop()
    """
    case = create_case(state={"moments": [X]}, rows=[X, X], untouched={"x": [X], "rate": 0.1})
    assert evaluate_source(backend, source, case).modified_arguments == ["state", "rows"]


@pytest.mark.parametrize("backend", ["numpy", create_backend_param("torch")])
@pytest.mark.parametrize("gradients", [(), ("x", "nested")])
def test_tensors_changed_in_place_are_reported(backend, gradients):
    source = """
    def f(x, nested, untouched):
        x *= 2
        nested["w"][0][0] = 9
        return x
    """
    case = create_case(gradients, x=X, nested={"w": [X]}, untouched=np.array([np.nan]))
    first, second = run_source(backend, source, case, case).outcomes
    assert first.output.modified_arguments == ["x", "nested"]
    assert_array_equal(second.output.value, 2 * X)
    if gradients and backend == "torch":
        assert_allclose(first.output.gradients["x"], 2 * COTANGENT, rtol=1e-6)


@on_differentiable_backends
def test_gradients_reach_nested_arguments(backend):
    source = (
        "def f(p, unused): return {'y': p['w'][0] * p['w'][1], 'name': 'y', 'z': xp.argmax(unused)}"
    )
    case = create_case(("p", "unused"), p={"w": [X, 3 * X]}, unused=X)
    gradients = evaluate_source(backend, source, case).gradients
    assert_allclose(gradients["p['w'][0]"], 3 * X * COTANGENT, rtol=1e-6)
    assert_allclose(gradients["p['w'][1]"], X * COTANGENT, rtol=1e-6)
    assert_array_equal(gradients["unused"], np.zeros_like(X), strict=True)


@on_differentiable_backends
def test_list_of_rows_has_the_gradient_of_the_matrix(backend):
    output = evaluate_source(backend, "def f(x): return [x[0], x[1]]", GRADIENT_CASE)
    assert_allclose(output.gradients["x"], COTANGENT, rtol=1e-6)


@on_differentiable_backends
def test_conversion_to_numpy_loses_only_the_gradient(backend):
    source = "def f(x):\n    print('once')\n    return np.asarray(x) * 2"
    response = run_source(backend, source, GRADIENT_CASE)
    output = response.outcomes[0].output
    assert_array_equal(output.value, 2 * X)
    assert_array_equal(output.gradients["x"], np.zeros_like(X))
    assert response.printed == "once\n"


@on_differentiable_backends
def test_exception_names_the_students_line(backend):
    source = "def f(x):\n    y = x + 1\n    return y @ x"
    assert run_source(backend, source, GRADIENT_CASE).outcomes[0].failure.line == 4


@pytest.mark.parametrize(
    ("backend", "decorator"),
    [
        create_backend_param("tensorflow", "tf.function"),
        create_backend_param("torch", "torch.compile"),
        create_backend_param("torch", "torch.compile(dynamic=True, fullgraph=True)"),
        create_backend_param("torch", "torch.vmap"),
        create_backend_param("jax", "jax.jit"),
        create_backend_param("jax", "jax.vmap"),
    ],
)
def test_compiled_function_gives_values_and_gradients(backend, decorator):
    output = evaluate_source(backend, f"@{decorator}\ndef f(x):\n    return x * x", GRADIENT_CASE)
    assert_array_equal(output.value, X * X)
    assert_allclose(output.gradients["x"], 2 * X * COTANGENT, rtol=1e-6)


@pytest.mark.parametrize(
    ("backend", "factory", "statements"),
    [
        create_backend_param(
            "torch", "nn.Linear(2, 3, bias=False)", "layer.load_state_dict({'weight': w.T.T})"
        ),
        create_backend_param(
            "torch", "nn.Linear(2, 3, bias=False)", "layer.weight = type(layer.weight)(w)"
        ),
        create_backend_param(
            "tensorflow",
            "keras.layers.EinsumDense('ab,cb->ac', 3)",
            "layer.build((2, 2)); layer.set_weights([w])",
        ),
    ],
)
def test_gradient_reaches_a_loaded_parameter(backend, factory, statements):
    scenarios = (
        f"def run(module, x, w):\n    layer = module.f()\n    {statements}\n    return layer(x)"
    )
    case = create_case(("w",), scenario="run", x=np.eye(2, dtype=np.float32), w=X.T.copy())
    output = evaluate_source(backend, f"def f(): return {factory}", case, scenarios=scenarios)
    assert_allclose(output.gradients["w"], COTANGENT.T, rtol=1e-6)


TRAINING_LOOPS = {
    "tensorflow": """
    import keras, tensorflow as tf
    def run(module, x):
        w, optimizer = tf.Variable(x), keras.optimizers.SGD(0.25)
        for _ in range(2):
            with tf.GradientTape() as tape:
                loss = module.f(w)
            optimizer.apply([tape.gradient(loss, w)], [w])
        return w
    """,
    "torch": """
    import torch
    def run(module, x):
        optimizer = torch.optim.SGD([x.requires_grad_()], 0.25)
        for _ in range(2):
            optimizer.zero_grad()
            module.f(x).backward()
            optimizer.step()
        return x
    """,
    "jax": """
    import jax
    def run(module, x):
        for _ in range(2):
            x -= 0.25 * jax.grad(module.f)(x)
        return x
    """,
}


@on_differentiable_backends
def test_scenario_runs_its_own_training_loop(backend):
    case = create_case(scenario="run", x=X)
    source = "def f(w): return xp.sum(w * w)"
    output = evaluate_source(backend, source, case, scenarios=TRAINING_LOOPS[backend])
    assert_allclose(output.value, X / 4)


@pytest.mark.parametrize(
    ("backend", "expression"),
    [
        create_backend_param("torch", "x.to('cuda' if torch.cuda.is_available() else 'cpu')"),
        create_backend_param("torch", "torch.manual_seed(1) and x"),
        create_backend_param(
            "torch", "F.conv2d(x.expand(2, 16, 2, 3), torch.eye(16)[..., None, None])[0, 0]"
        ),
        create_backend_param("torch", "F.scaled_dot_product_attention(*[x[:, None]] * 3)[:, 0]"),
        create_backend_param("torch", "torch.linalg.solve(torch.eye(2), x)"),
        create_backend_param("torch", "torch.func.grad(lambda a: (a * x).sum())(x)"),
        create_backend_param("torch", "next(iter(torch.utils.data.DataLoader(x, 2)))"),
        create_backend_param("jax", "x.at[0].set(x[jnp.array(0)])"),
        create_backend_param("jax", "jnp.linalg.solve(jnp.eye(2), x)"),
        create_backend_param("jax", "lax.fori_loop(0, 2, lambda _, a: -a, x)"),
    ],
)
def test_library_function_runs_in_the_sandbox(backend, expression):
    output = evaluate_source(backend, f"def f(x): return {expression}", GRADIENT_CASE)
    assert_allclose(output.value, X, rtol=1e-6)
    assert_allclose(output.gradients["x"], COTANGENT, rtol=1e-5)


@on_every_backend
def test_cast_tensor_accepts_lists_and_keeps_gradients(backend):
    source = f"""
    import sys
    cast = sys.modules["grader.execution.backends"].load_backend({backend!r}).cast_tensor
    def f(x): return cast([x[0], x[1]], x.dtype if xp is np else np.dtype("float32")), cast([1.0], np.dtype("int32"))
    """
    output = evaluate_source(backend, source, GRADIENT_CASE)
    assert [array.dtype.kind for array in output.value] == ["f", "i"]
    assert_allclose(output.gradients["x"], COTANGENT * (backend != "numpy"), rtol=1e-6)


@on_every_backend
def test_server_imports_no_other_framework(backend):
    source = (
        "import sys\ndef f(): return [*{'tensorflow', 'torch', 'jax', 'scipy'} & {*sys.modules}]"
    )
    assert evaluate_source(backend, source).value == ([] if backend == "numpy" else [backend])


def test_answer_to_an_array_exercise_may_import_keras():
    source = "from keras import backend as K\ndef f(x): return K.sum(x), type(x).__name__"
    assert evaluate_source("numpy", source, create_case(x=X)).value == [X.sum(), "ndarray"]


def test_missing_extra_gives_one_line_with_the_command(monkeypatch):
    monkeypatch.setattr(environment, "find_spec", lambda name: None)
    with pytest.raises(UsageError, match=r"^.*PyTorch.*`make setup EXTRAS=torch`.*$"):
        get_shared_sandbox().prepare_backends(["numpy", "torch"])


@pytest.mark.parametrize(
    ("installed", "requested", "expected"),
    [
        ("tensorflow jax scipy torch", "torch", "tensorflow"),
        ("jax scipy torch", "torch", "torch"),
        ("jax scipy torch", "jax", "jax"),
        ("jax scipy", "tensorflow", "jax"),
        ("jax torch", "", "torch"),
    ],
)
def test_keras_backend_is_an_installed_one(monkeypatch, installed, requested, expected):
    monkeypatch.setattr(environment, "find_spec", installed.split().__contains__)
    monkeypatch.setenv("KERAS_BACKEND", requested)
    assert environment.create_framework_environment()["KERAS_BACKEND"] == expected
