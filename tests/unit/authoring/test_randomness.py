"""The statistical tests: their false-rejection rate, and the errors that they detect."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.authoring import (
    check_bernoulli,
    check_categorical,
    check_distribution,
    check_dropout,
    check_normal,
    check_uniform,
)
from grader.authoring.randomness import FALSE_REJECTION_RATE, _are_counts_plausible

SHAPE = (200, 250)
INPUTS = np.random.default_rng(0).uniform(-2, 2, SHAPE).astype(np.float32)


@pytest.fixture
def rng():
    return np.random.default_rng(1)


@pytest.mark.parametrize("probability", [0.001, 0.1, 0.5, 0.97])
def test_exact_binomial_rejection_probability_is_below_the_stated_rate(probability):
    n = 1000
    rejected = [k for k in range(n + 1) if not _are_counts_plausible(k, n, probability)]
    rate = sum(math.comb(n, k) * probability**k * (1 - probability) ** (n - k) for k in rejected)
    assert FALSE_REJECTION_RATE / 1000 < rate < FALSE_REJECTION_RATE / 2


@settings(max_examples=40)
@given(st.integers(0, 2**32), st.floats(0, 1), st.sampled_from([(1000,), (1, 33, 47), (500, 2)]))
def test_right_samples_are_accepted(seed, rate, shape):
    rng = np.random.default_rng(seed)
    inputs = rng.normal(size=shape).astype(np.float32)
    mask = rng.random(shape) >= rate
    probabilities = rng.dirichlet(np.full(7, 0.3))
    assert check_dropout(inputs * mask / ((1 - rate) or 1), inputs, rate) is None
    assert check_dropout(inputs * mask, inputs, rate, scale=1) is None
    assert check_bernoulli(~mask, rate) is None
    assert (
        check_categorical(rng.choice(7, shape, p=probabilities), np.float32(probabilities)) is None
    )
    assert check_normal(rng.normal(3, 0.01, shape).astype(np.float32), 3, 0.01) is None
    assert check_uniform(rng.uniform(-0.1, 0.1, shape).astype(np.float32), -0.1, 0.1) is None
    assert check_distribution(rng.random(shape) ** 2, lambda p: p**2) is None


def test_dropout_of_an_exact_count_is_accepted(rng):
    mask = rng.permutation(INPUTS.size).reshape(SHAPE) >= 0.3 * INPUTS.size
    assert check_dropout(INPUTS * mask / 0.7, INPUTS, 0.3) is None


def test_zero_inputs_do_not_count_as_dropped(rng):
    inputs = np.maximum(INPUTS, 0)
    assert check_dropout(inputs * (rng.random(SHAPE) >= 0.3) / 0.7, inputs, 0.3) is None


@pytest.mark.parametrize(
    ("mask_shape", "rate", "scale", "hint"),
    [
        (SHAPE, 0.7, 1 / 0.7, "70% of the elements are dropped when the rate is 0.3"),
        (SHAPE, 0.32, 1 / 0.7, "32% of the elements"),
        (SHAPE, 0.3, 1, "their input times 1, "),
        (SHAPE, 0.3, INPUTS, "neither 0 nor"),
        (SHAPE, 0.3, np.nan, "NaN"),
    ],
)
def test_wrong_dropout_gets_its_hint(rng, mask_shape, rate, scale, hint):
    outputs = INPUTS * (rng.random(mask_shape) >= rate) * scale
    assert hint in check_dropout(outputs, INPUTS, 0.3).en


@pytest.mark.parametrize("axis", [0, 1])
def test_mask_shared_along_an_axis_is_rejected(rng, axis):
    mask = np.expand_dims(rng.permutation(SHAPE[1 - axis]) >= 0.3 * SHAPE[1 - axis], axis)
    assert f"Along axis {axis}" in check_dropout(INPUTS * mask / 0.7, INPUTS, 0.3).en


@pytest.mark.parametrize(
    ("sample", "hint"),
    [
        (lambda rng: rng.normal(0, 1.04, SHAPE), "standard deviation is 1.0"),
        (lambda rng: rng.normal(0.05, 1, SHAPE), "not centred"),
        (lambda rng: rng.uniform(-(3**0.5), 3**0.5, SHAPE), "but the distribution is not"),
        (lambda rng: np.zeros(SHAPE), "is 0 times"),
        (lambda rng: np.stack([rng.normal(size=SHAPE)] * 2), "Along axis 0"),
        (lambda rng: np.full(SHAPE, np.inf), "infinity"),
    ],
)
def test_wrong_normal_sample_gets_its_hint(rng, sample, hint):
    assert hint in check_normal(sample(rng)).en


def test_one_value_outside_the_uniform_support_is_rejected(rng):
    samples = rng.random(SHAPE)
    samples[0, 0] = 1.01
    assert check_uniform(samples)


def test_wrong_categorical_sample_gets_its_hint(rng):
    probabilities = [0.5, 0.3, 0.2, 0]
    assert "0 is drawn too often" in check_categorical(np.zeros(5000), probabilities).en
    assert "include 3" in check_categorical(rng.integers(4, size=5000), probabilities).en
    assert "include nan" in check_categorical(np.full(5000, np.nan), probabilities).en
    in_order = np.sort(rng.choice(4, 5000, p=probabilities))
    assert "not drawn independently" in check_categorical(in_order, probabilities).en


def test_invalid_arguments_raise(rng):
    with pytest.raises(ValueError, match="at least 1000 elements, but got 12"):
        check_normal(rng.normal(size=(3, 4)))
    with pytest.raises(ValueError, match="sums to 1"):
        check_categorical(np.zeros(1000), [1, 1])
