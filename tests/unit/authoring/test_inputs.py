"""Declared inputs."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from grader.authoring import Inputs, Mask, OneOf, Ragged, Real, Tokens, Whole, Words, scenario
from grader.core import serialization
from grader.core.errors import UsageError


def apply_layer(x, mask, labels, classes, heads, rate, bias=None, causal=False, name="unused"):
    """Only its signature matters."""


def take_array(x):
    """Only its signature matters."""


INPUTS = Inputs(
    apply_layer,
    x=Real("batch steps heads*depth 4", 0, 1, gradient=True, extreme=(-99, 99)),
    mask=Mask("(batch, steps, 1)", "bool"),
    labels=Whole("batch", 0, "classes"),
    heads=OneOf(3, 2, 8),
    rate=Real("", 0.1, 0.2),
    causal=OneOf(False, True),
)
AXES = ("batch", "steps", "depth", "classes")


def generate_cases(inputs, seed=0):
    return list(inputs(np.random.default_rng(seed)))


@given(st.integers(0, 999))
def test_arguments_are_as_declared(seed):
    for case in generate_cases(INPUTS, seed):
        x, mask, labels, classes, heads, rate, bias, causal = case.args.values()
        batch, steps, depth = (case.facts[name] for name in AXES[:3])
        assert (x.shape, x.dtype) == ((batch, steps, heads * depth, 4), np.float32)
        assert (x.min(), x.max()) == (-99, 99) if case.extreme else 0 <= x.min() <= x.max() <= 1
        assert (mask.shape, mask.dtype) == ((batch, steps, 1), bool)
        assert mask.any(axis=1).all()
        assert mask.all() == (steps == 1)
        assert 0 <= labels.min() <= labels.max() < classes == case.facts["classes"]
        assert (type(rate), bias, str(causal)) == (float, None, case.facts["causal"])


def test_the_plan_has_edges_listed_values_and_probes():
    typical, other, *rest = generate_cases(INPUTS)
    changes = [
        ({fact: v for fact, v in case.facts.items() if v != typical.facts[fact]}, case)
        for case in rest
    ]
    public = [change for change, case in changes if not case.probe and not case.extreme]
    edges = [{axis: 1} for axis in AXES]
    assert sorted(map(str, public)) == sorted(
        map(str, [*edges, {"heads": 2}, {"heads": 8}, {"causal": "True"}])
    )
    assert [list(change) for change, case in changes if case.probe] == [[axis] for axis in AXES]
    assert all(typical.facts[fact] != other.facts[fact] for fact in typical.facts)
    for case in (typical, other):
        assert len({4, *(case.facts[axis] for axis in (*AXES, "heads"))}) == 6
    # Right answers' gradients differ by rounding where the true one is 0.
    for change, case in changes:
        assert case.gradients == (() if case.extreme or change in edges else ("x",))


@pytest.mark.parametrize("count", range(6))
def test_each_axis_is_once_longer_and_once_shorter_than_each_other(count):
    cases = generate_cases(Inputs(take_array, x=Real(" ".join("abcde"[:count]))))
    first, second = (np.shape(case.args["x"]) for case in cases[:2])
    assert len(first) == count
    assert all(a != b for a, b in zip(first, second, strict=True))
    assert all(
        first[i] < first[j] and second[i] > second[j] for i, j in combinations(range(count), 2)
    )


def test_cases_depend_on_the_seed_alone():
    assert (
        serialization.encode_message(generate_cases(INPUTS))
        == serialization.encode_message(generate_cases(INPUTS))
        != serialization.encode_message(generate_cases(INPUTS, 1))
    )


def test_then_transforms_the_numbers():
    for case in generate_cases(
        Inputs(take_array, x=Real("n 2+n", 0, 1, then=lambda a: a / a.sum()))
    ):
        assert case.args["x"].shape[1] == 2 + case.facts["n"]
        assert case.args["x"].sum() == pytest.approx(1)


@pytest.mark.parametrize(
    ("declared", "message"),
    [
        ({"x": ...}, "describe x with Real, Mask"),
        ({}, "describe the argument x of take_array"),
        ({"x": Real("n"), "y": Real("n")}, "y is no argument or axis"),
        ({"x": Real("n-1")}, "x: expected names, numbers, . and . in a shape, but found 'n-1'"),
        ({"x": Real((2, 3))}, "x: expected a shape as a string"),
        ({"x": Whole("n", 1, "n")}, "cannot sample x with {'n': 1}"),
        ({"x": Real("n", dtype="int8")}, 'cannot sample x .* expected dtype "float32" or'),
        ({"x": Ragged("n", Real())}, "x: expected one axis and an item"),
        ({"x": Ragged("n m", Real("k"))}, "x: expected one axis and an item"),
        ({"x": Tokens("", padding=0)}, "cannot sample x .* `padding` requires a shape"),
    ],
)
def test_an_invalid_declaration_names_the_file_and_the_argument(declared, message):
    with pytest.raises(UsageError, match=f"test_inputs.py: {message}"):
        generate_cases(Inputs(take_array, **declared))


def sample_first(declaration, seed=0, **sizes):
    choices = {name: OneOf(size) for name, size in sizes.items()}
    return generate_cases(Inputs(take_array, x=declaration, **choices), seed)[0].args["x"]


def test_float64_keeps_its_precision():
    array = sample_first(Real("n", dtype="float64"))
    assert array.dtype == np.float64
    assert (array != array.astype(np.float32)).all()


@given(st.integers(0, 999), st.integers(-1, 4))
def test_padded_tokens_have_a_full_row_and_a_row_of_one(seed, padding):
    ids = sample_first(
        Tokens("batch steps", "size", padding=padding), seed, batch=4, steps=6, size=5
    )
    is_token = ids != padding
    lengths = is_token.sum(axis=1)
    assert (is_token == (np.arange(6) < lengths[:, None])).all()
    assert (lengths.min(), lengths.max()) == (1, 6)
    assert set(ids[is_token]) <= set(range(5))


def test_tokens_without_padding_reach_both_bounds():
    ids = sample_first(Tokens("n", 50000))
    assert (ids.min(), ids.max()) == (0, 49999)


def test_words_are_strings_lists_or_sentences():
    assert sample_first(Words("", ["only"])) == "only"
    assert sample_first(Words("2 3", ["w"])) == [["w"] * 3] * 2
    assert sample_first(Words("2 3", ["w"], separator=" ")) == ["w w w"] * 2
    assert len(sample_first(Words("7", "acgt", separator=""))) == 7


def test_ragged_arguments_share_their_lengths():
    def tag(vectors, words):
        """Only its signature matters."""

    inputs = Inputs(
        tag,
        vectors=Ragged("batch", Real("steps depth", gradient=True)),
        words=Ragged("batch", Words("steps")),
    )
    cases = generate_cases(inputs)
    assert cases[0].gradients == ("vectors",)
    for case in cases:
        lengths = [len(words) for words in case.args["words"]]
        assert [v.shape for v in case.args["vectors"]] == [
            (n, case.facts["depth"]) for n in lengths
        ]
        assert (len(lengths), max(lengths)) == (case.facts["batch"], case.facts["steps"])
        assert min(lengths) == 1 or len(lengths) == 1


def test_methods_and_scenarios_name_their_task():
    class Layer:
        def forward(self, x): ...

        @staticmethod
        def scale(x): ...

        @classmethod
        def create(cls, x): ...

    @scenario("Layer.forward")
    def run_twice(module, x): ...

    inputs = Inputs(Layer.forward, Layer.scale, Layer.create, run_twice, x=Real("2"))
    assert [(c.task, c.scenario, list(c.args)) for c in generate_cases(inputs)[::2]] == [
        ("Layer.forward", "", ["x"]),
        ("Layer.scale", "", ["x"]),
        ("Layer.create", "", ["x"]),
        ("Layer.forward", "run_twice", ["x"]),
    ]


def test_scenario_without_a_task_name_is_rejected():
    with pytest.raises(TypeError, match="expected the name of a task"):
        scenario(take_array)
