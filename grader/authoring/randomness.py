"""Statistical tests for `accept.py`. Each returns None to accept a sample, or a hint.

Every test compares counts with their binomial distributions. By the Chernoff bound, a count of
`k` in `n` trials of probability `p` deviates with `n * KL(k / n, p) > t` less often than
`2 * exp(-t)`, for any `n`. A union bound over the counts gives `FALSE_REJECTION_RATE`.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

from grader.text import Text

# For one call on a right sample. Up to 1,000 calls for a submission stay below one in a million.
FALSE_REJECTION_RATE = 1e-9
# A smaller sample would pass almost any distribution.
MIN_SAMPLE_SIZE = 1000
# The probabilities of the quantiles that delimit the tested intervals.
QUANTILES = np.array([0, 1e-4, 1e-3, 0.005, *np.linspace(0.02, 0.98, 25), 0.995, 0.999, 0.9999, 1])
# Allows for float32 rounding of values and probabilities.
RELATIVE_SLACK = 1e-4

NOT_FINITE = Text("The result holds NaN or infinity.", "结果中含有 NaN 或无穷大。")


def check_dropout(
    outputs: ArrayLike, inputs: ArrayLike, rate: float, *, scale: float | None = None
) -> Text | None:
    """Each element is independently 0 with probability `rate`, or else its input times `scale`.

    `scale` defaults to `1 / (1 - rate)`. `inputs` has no zeros, and broadcasts to `outputs`.
    """
    actual = _convert_sample(outputs)
    original = np.broadcast_to(np.asarray(inputs, np.float64), actual.shape)
    if not np.isfinite(actual).all():
        return NOT_FINITE
    # An input of exactly 0 is rare but possible, and does not show whether it was dropped.
    is_observable = original != 0
    is_dropped = actual == 0
    if scale is None:
        scale = 1 / (1 - rate) if rate < 1 else 1
    if not np.allclose(actual[~is_dropped], scale * original[~is_dropped], RELATIVE_SLACK, 0):
        return _describe_kept_values(actual[~is_dropped], original[~is_dropped])
    observed = _convert_sample(is_dropped[is_observable])
    if not _are_counts_plausible(observed.sum(), observed.size, rate):
        # A shared mask also skews the count, and is then the better explanation.
        return _check_independence(is_dropped, observed.mean(), is_observable) or Text(
            f"{observed.mean():.0%} of the elements are dropped when the rate is {rate:.3g}.",
            f"丢弃概率为 {rate:.3g} 时，实际丢弃了 {observed.mean():.0%} 的元素。",
        )
    return _check_independence(is_dropped, rate, is_observable)


def check_bernoulli(samples: ArrayLike, probability: float) -> Text | None:
    """Each element is independently 1 with `probability`, or else 0."""
    return check_categorical(samples, [1 - probability, probability])


def check_categorical(samples: ArrayLike, probabilities: ArrayLike) -> Text | None:
    """Each element is independently the index `i` with `probabilities[i]`, a vector."""
    actual, expected = _convert_sample(samples), np.asarray(probabilities, np.float64)
    if expected.ndim != 1 or not (expected.min() >= 0 and abs(expected.sum() - 1) < RELATIVE_SLACK):
        raise ValueError(f"expected `probabilities` to be a vector that sums to 1, got {expected}")
    is_possible = np.isin(actual, np.flatnonzero(expected))
    if not is_possible.all():
        value = actual[~is_possible][0]
        return Text(
            f"The samples include {value:g}, which should never be drawn.",
            f"样本中出现了 {value:g}，而它不应被抽到。",
        )
    counts = np.bincount(actual.astype(np.intp).ravel(), minlength=expected.size)
    if not _are_counts_plausible(counts, actual.size, expected):
        frequencies = counts / actual.size
        index = int(np.argmax(frequencies - expected))
        return Text(
            f"{index} is drawn too often: in {frequencies[index]:.1%} of the samples.",
            f"{index} 被抽到的次数过多：占样本的 {frequencies[index]:.1%}。",
        )
    mode = expected.argmax()
    return _check_independence(actual == mode, expected[mode])


def check_normal(samples: ArrayLike, mean: float = 0, std: float = 1) -> Text | None:
    """The elements are independent and normally distributed."""
    distribution = NormalDist(mean, std)
    return check_distribution(
        samples, lambda p: distribution.inv_cdf(p) if 0 < p < 1 else (p - 0.5) * math.inf
    )


def check_uniform(samples: ArrayLike, low: float = 0, high: float = 1) -> Text | None:
    """The elements are independent and uniformly distributed from `low` to `high`."""
    return check_distribution(samples, lambda p: low + p * (high - low))


def check_distribution(samples: ArrayLike, quantile: Callable[[float], float]) -> Text | None:
    """The elements are independent, and continuously distributed with the inverse CDF `quantile`.

    `quantile(0)` and `quantile(1)` are the bounds of the support, which may be infinite.
    """
    actual = _convert_sample(samples)
    if not np.isfinite(actual).all():
        return NOT_FINITE
    edges = np.array([quantile(float(p)) for p in QUANTILES])
    margin = RELATIVE_SLACK * (edges[-2] - edges[1])
    edges[[0, -1]] += -margin, margin
    cumulative_counts = np.searchsorted(np.sort(actual, axis=None), edges)
    # Every interval between two edges, so that a shift, a scale and a gap are each detected.
    start, stop = np.triu_indices(len(edges), 1)
    counts = cumulative_counts[stop] - cumulative_counts[start]
    if not _are_counts_plausible(counts, actual.size, QUANTILES[stop] - QUANTILES[start]):
        return _describe_distribution(actual, quantile)
    return _check_independence(actual < quantile(0.5), 0.5)


def _convert_sample(samples: ArrayLike) -> np.ndarray:
    array = np.asarray(samples, np.float64)
    if array.size < MIN_SAMPLE_SIZE:
        raise ValueError(
            f"a statistical test needs at least {MIN_SAMPLE_SIZE} elements, but got {array.size}. "
            "Use larger sizes in cases.py, such as rows=OneOf(200, 150)"
        )
    return array


def _are_counts_plausible(counts: ArrayLike, trials: ArrayLike, probabilities: ArrayLike) -> bool:
    """False for binomial `counts` with a probability below half of `FALSE_REJECTION_RATE`."""
    observed = np.asarray(counts) / np.maximum(trials, 1)
    expected = np.asarray(probabilities, np.float64)
    # The probability nearest to `observed` that rounding could have produced.
    slack = RELATIVE_SLACK * expected * (1 - expected) + 1e-7 * ((expected > 0) & (expected < 1))
    nearest = np.clip(observed, expected - slack, expected + slack)
    with np.errstate(all="ignore"):
        divergence = sum(
            np.where(a > 0, a * np.log(a / b), 0)
            for a, b in ((observed, nearest), (1 - observed, 1 - nearest))
        )
    threshold = math.log(4 * observed.size / FALSE_REJECTION_RATE)
    return bool(np.all(np.asarray(trials) * divergence <= threshold))


def _check_independence(
    events: np.ndarray, probability: float, is_observable: np.ndarray | None = None
) -> Text | None:
    """Disjoint pairs of neighbours along each axis agree as often as independent events do."""
    if is_observable is None:
        is_observable = np.ones_like(events)
    agreement_counts, pair_counts = np.zeros((2, events.ndim))
    for axis, size in enumerate(events.shape):
        even, odd = range(0, size - 1, 2), range(1, size, 2)
        is_counted = is_observable.take(even, axis) & is_observable.take(odd, axis)
        is_equal = events.take(even, axis) == events.take(odd, axis)
        agreement_counts[axis], pair_counts[axis] = (is_equal & is_counted).sum(), is_counted.sum()
    expected, axes = probability**2 + (1 - probability) ** 2, np.flatnonzero(pair_counts)
    if _are_counts_plausible(agreement_counts[axes], pair_counts[axes], expected):
        return None
    axis = axes[np.argmax(np.abs(agreement_counts[axes] / pair_counts[axes] - expected))]
    return Text(
        f"Along axis {axis} of the result, neighbouring elements are not drawn independently.",
        f"沿结果的第 {axis} 轴，相邻元素不是独立抽取的。",
    )


def _describe_kept_values(actual: np.ndarray, original: np.ndarray) -> Text:
    with np.errstate(all="ignore"):
        ratios = actual / original
    if not (np.isfinite(ratios).all() and np.allclose(ratios, ratios[0], RELATIVE_SLACK, 0)):
        return Text(
            "Some elements are neither 0 nor their input times one common factor.",
            "有些元素既不是 0，也不是对应输入乘以同一个系数。",
        )
    return Text(
        f"The kept elements are their input times {ratios[0]:.4g}, which is not the right factor.",
        f"保留的元素是对应输入的 {ratios[0]:.4g} 倍，这个系数不对。",
    )


def _describe_distribution(actual: np.ndarray, quantile: Callable[[float], float]) -> Text:
    expected = np.array([quantile(p) for p in (np.arange(2000) + 0.5) / 2000])
    with np.errstate(all="ignore"):
        mean, ratio = actual.mean(), actual.std() / expected.std()
    sampling_error = 6 / math.sqrt(actual.size)
    if abs(mean - expected.mean()) > sampling_error * expected.std() * max(ratio, 1):
        return Text(
            f"The values are not centred correctly: their mean is {mean:.3g}.",
            f"数值的中心不对：均值为 {mean:.3g}。",
        )
    if abs(ratio - 1) > sampling_error:
        return Text(
            f"The standard deviation is {ratio:.3g} times what it should be.",
            f"标准差是应有值的 {ratio:.3g} 倍。",
        )
    return Text(
        "The mean and the standard deviation are about right, but the distribution is not.",
        "均值和标准差大致正确，但分布不对。",
    )
