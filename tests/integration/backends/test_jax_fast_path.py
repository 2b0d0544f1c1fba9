"""The NumPy rules for JAX primitives replace compilation, and give XLA's results."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

jax = pytest.importorskip("jax")
fast_path = pytest.importorskip("grader.execution.backends.jax.fast_path")
NAMESPACE = {"jax": jax, "jnp": jax.numpy, "lax": jax.lax}

X, Y = np.random.default_rng(0).normal(size=(2, 3, 4)).astype(np.float32)
SUPPORTED_FORMULAS = [
    "jax.nn.softmax(x @ y.T) * jax.nn.sigmoid(x[:, :3]) - jnp.tanh(y[:, 1:]).mean(0) / 3",
    "jnp.where(x > 0, jnp.abs(x) ** y, jnp.sqrt(y**2)).max(1) + jnp.clip(x, -1, 1).min()",
    "jax.nn.relu(x).var(0) + jax.nn.log_softmax(y)[0] + jnp.sin(x[1]) * lax.rsqrt(y[2] ** 2)",
    "jnp.concatenate(jnp.split(jnp.stack([x, y])[:, ::-1], [1], -1)[::-1], 2).reshape(4, -1)",
    "jnp.pad(jnp.tril(x), ((1, 0), (2, 1))) * jnp.arange(7) + jnp.expm1(y).sum()",
    "lax.scan(lambda c, r: (c * r + 1, c), x[0], y, reverse=True)[1]",
]
FALLBACK_FORMULAS = [
    "x[jnp.array([2, 0])][:, ::2] * jnp.cumsum(y, 1)[:2, :2]",
    "jnp.log(jnp.exp(-100 + 0 * x))",
    "x * (jnp.arange(-2, 2) // 2) + jnp.sqrt(y)",
    "(x.astype('bfloat16') * 3).astype('float32') * jax.random.normal(jax.random.key(0), y.shape)",
]


def compute_value_and_gradients(formula):
    value, pull_back = jax.vjp(eval(f"lambda x, y: {formula}", NAMESPACE), *jax.device_put([X, Y]))
    weights = np.cos(np.arange(value.size, dtype=np.float32)).reshape(value.shape)
    return value, *pull_back(weights)


@pytest.fixture
def compilations():
    events = []

    def record_event(name, *_, **__):
        events.extend([name] * name.endswith("backend_compile_duration"))

    jax.monitoring.register_event_duration_secs_listener(record_event)
    yield events
    jax.monitoring.unregister_event_duration_listener(record_event)


@pytest.mark.parametrize("formula", SUPPORTED_FORMULAS + FALLBACK_FORMULAS)
def test_results_match_xla(formula, compilations):
    with fast_path.enable_fast_path():
        actual = compute_value_and_gradients(formula)
    assert bool(compilations) is (formula in FALLBACK_FORMULAS)
    if formula in FALLBACK_FORMULAS:
        expected = compute_value_and_gradients(formula)
    else:  # One compilation is quicker than one for each primitive.
        expected = jax.jit(lambda: compute_value_and_gradients(formula))()
    for actual_array, expected_array in zip(actual, expected, strict=True):
        np.testing.assert_allclose(actual_array, expected_array, 1e-4, 1e-5, strict=True)


def test_weak_types_and_shape_errors_are_kept():
    with fast_path.enable_fast_path():
        assert (jax.numpy.exp(1.0) * 2).weak_type
        with pytest.raises(TypeError, match="contracting dimensions"):
            jax.numpy.asarray(X) @ Y


@settings(max_examples=25)
@given(st.permutations("abcd"), st.permutations("acde"), st.permutations("abe"))
def test_contraction_matches_einsum(left, right, output):
    sizes = dict(zip("abcde", (2, 3, 1, 4, 5), strict=True))
    rng = np.random.default_rng(0)
    x, y = (rng.random([sizes[axis] for axis in axes], np.float32) for axes in (left, right))
    subscripts = f"{''.join(left)},{''.join(right)}->{''.join(output)}"
    with fast_path.enable_fast_path():
        actual = jax.numpy.einsum(subscripts, x, y)
    np.testing.assert_allclose(actual, np.einsum(subscripts, x, y), 1e-5)
