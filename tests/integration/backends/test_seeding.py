"""Each source of randomness gives the same numbers in every child and for every case."""

import pytest

from tests.support.backends import ALL_BACKENDS, create_case, evaluate_source, run_source

IMPORTS = "import datetime, os, random, secrets, time, uuid\n"
COMMON_SOURCES = [
    "random.random()",
    "random.seed() or random.random()",
    "random.Random().random()",
    "random.SystemRandom().random()",
    "secrets.token_hex()",
    "os.urandom(8)",
    "uuid.uuid4()",
    "np.random.rand()",
    "np.random.seed() or np.random.rand()",
    "np.random.RandomState().rand()",
    "np.random.default_rng().random()",
    "np.random.Generator(np.random.Philox()).random()",
    "np.random.SeedSequence().entropy",
    "time.time()",
    "time.time_ns()",
    "time.perf_counter()",
    "time.monotonic_ns()",
    "datetime.datetime.now()",
    "datetime.datetime.now(datetime.UTC).microsecond",
    "datetime.datetime.utcnow()",
]
FRAMEWORK_SOURCES = {
    "numpy": [],
    "tensorflow": [
        "tf.random.uniform([2])",
        "tf.random.normal([2])",
        "keras.random.normal((2,))",
        "keras.initializers.GlorotUniform()((1, 2))",
        "keras.layers.GaussianNoise(1)(tf.zeros(2), training=True)",
        "tf.random.get_global_generator().normal([2])",
        "tf.random.Generator.from_non_deterministic_state().normal([2])",
        "tf.random.uniform([2], seed=1)",
    ],
    "torch": ["torch.rand(2)", "nn.Linear(2, 1).weight", "torch.seed()"],
    "jax": ["jax.random.normal(jax.random.key(time.time_ns() % 2**31))"],
}


@pytest.mark.parametrize("backend", ALL_BACKENDS)
def test_draws_repeat_across_children_and_cases(backend):
    sources = COMMON_SOURCES + FRAMEWORK_SOURCES[backend]
    draws = ", ".join(f"{source!r}: [str({source}), str({source})]" for source in sources)
    source = (
        f"{IMPORTS}def draw(): return {{{draws}}}\nLOADED = draw()\ndef f(): return LOADED, draw()"
    )
    responses = [run_source(backend, source, create_case(), create_case()) for _ in range(2)]
    first, *others = (outcome.output.value for each in responses for outcome in each.outcomes)
    assert others == [first] * 3
    assert [name for name, (one, other) in first[1].items() if one == other] == []


def test_process_id_is_constant():
    values = [evaluate_source("numpy", IMPORTS + "def f(): return os.getpid()") for _ in range(2)]
    assert values[0].value == values[1].value


def test_loop_with_a_deadline_ends():
    source = """
    import time
    def f():
        deadline = time.time() + 3600
        while time.time() < deadline:
            pass
        start = time.monotonic()
        time.sleep(0.05)
        return time.monotonic() - start
    """
    assert 0.05 < evaluate_source("numpy", source).value < 0.07
