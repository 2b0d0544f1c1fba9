"""Reads the gradient to find where an answer goes wrong: at which indices, under which masks."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from grader.core.evidence import CaseEvaluation, Finding
from grader.grading.hints.factors import fit_scale_factor, format_factor
from grader.grading.hints.formatting import create_finding, format_indices, format_list
from grader.text import Text, join_texts

NOISE_FLOOR = 1e-6
FIT_TOLERANCE = 2e-4
MAX_MASKS = 3
MAX_REGIONS = 2  # More wrong regions than this show no one cause.
# How a weight's power in the student's answer may differ from the solution's.
MISUSES = {
    -1: Text("lacks the factor {0}", "少乘了 {0}"),
    1: Text("has the factor {0} once too often", "多乘了一次 {0}"),
    -2: Text("divides by {0} where it should multiply", "本该乘以 {0}，却除以了它"),
    -0.5: Text("uses the square root of the factor {0}", "用的是 {0} 的平方根"),
}


@dataclass(frozen=True)
class Elements:
    """One argument's gradient over all the cases, flattened, with what lines up with it."""

    actual: np.ndarray
    expected: np.ndarray
    last_index: np.ndarray
    aligned_arguments: dict[str, np.ndarray]  # Other arguments, broadcast to the gradient's shape.
    value: np.ndarray  # The argument itself.
    row: np.ndarray  # Equal for the elements of one row.

    def find_nonzero_indices(self, gradient: np.ndarray) -> set[int]:
        return set(np.unique(self.last_index[gradient != 0]).tolist())

    def find_shared_indices(self) -> set[int]:
        return self.find_nonzero_indices(self.actual) & self.find_nonzero_indices(self.expected)

    def select_elements(self, selected: np.ndarray) -> Elements:
        aligned_arguments = {
            name: array[selected] for name, array in self.aligned_arguments.items()
        }
        arrays = (self.actual[selected], self.expected[selected], self.last_index[selected])
        return Elements(*arrays, aligned_arguments, self.value[selected], self.row[selected])


def explain_regions(cases: Sequence[CaseEvaluation]) -> list[Finding]:
    # Only a sum of errors has small and large ones, and a weight for each.
    is_loss = all(array.ndim == 0 for array in cases[0].sample.expected.arrays.values())
    for name in cases[0].sample.expected.gradients:
        elements = _collect_elements(name, _select_one_layout(name, cases))
        if elements and elements.actual.any() and elements.expected.any():
            is_shared = np.isin(elements.last_index, list(elements.find_shared_indices()))
            shared = elements.select_elements(is_shared)
            if findings := (
                _explain_read_indices(name, elements)
                or _explain_weight(shared)
                or _explain_regions(name, shared, is_loss)
                or (_explain_row_weights(shared) if is_loss else [])
            ):
                return findings
    return []


def _select_one_layout(name: str, cases: Sequence[CaseEvaluation]) -> Sequence[CaseEvaluation]:
    """The cases in which an index of the last axis means the same, as far as mismatches show."""
    mismatches: dict[int, np.ndarray] = {}  # The wrong indices, for each length of the axis.
    for evaluation in cases:
        expected, actual = (
            each.gradients.get(name) for each in (evaluation.sample.expected, evaluation.actual)
        )
        if expected is not None and actual is not None and actual.shape == expected.shape != ():
            is_off = ~np.isclose(actual, expected, 1e-3, NOISE_FLOOR).reshape(
                -1, expected.shape[-1]
            )
            if is_off.any():
                mismatches[is_off.shape[1]] = is_off.any(axis=0) | mismatches.get(
                    is_off.shape[1], False
                )
    shared = min(mismatches, default=0)
    if len({wrong[:shared].tobytes() for wrong in mismatches.values()}) < 2:
        return cases
    width = (next(iter(mismatches)),)
    return [
        each
        for each in cases
        if np.shape(each.sample.expected.gradients.get(name, ()))[-1:] == width
    ]


def _collect_elements(name: str, cases: Sequence[CaseEvaluation]) -> Elements | None:
    columns: list[tuple[np.ndarray, ...]] = []
    others: list[dict[str, np.ndarray]] = []
    for evaluation in cases:
        expected = evaluation.sample.expected.gradients.get(name)
        actual = evaluation.actual.gradients.get(name)
        if expected is None or expected.ndim < 2:
            continue
        if actual is None or actual.shape != expected.shape or not np.isfinite(actual).all():
            return None
        floor = NOISE_FLOOR * np.abs(actual).max(initial=0)
        cleaned = np.where(np.abs(actual) > floor, actual, 0)
        value = evaluation.sample.case.args.get(name, np.zeros(expected.shape))
        row, last_index = np.divmod(np.arange(expected.size), max(expected.shape[-1], 1))
        columns.append((cleaned, expected, last_index, value, row + (len(columns) << 32)))
        others.append(
            {
                other: np.broadcast_to(value, expected.shape).ravel()
                for other, value in evaluation.sample.case.args.items()
                if other != name
                and np.shape(value if isinstance(value, np.ndarray) else 0)
                in (expected.shape, (*expected.shape[:-1], 1))
            }
        )
    if not columns:
        return None
    shared = [other for other in others[0] if all(other in each for each in others)]
    flat = [
        np.concatenate([array.ravel() for array in column]) for column in zip(*columns, strict=True)
    ]
    aligned_arguments = {
        other: np.concatenate([each[other] for each in others]) for other in shared
    }
    return Elements(
        flat[0].astype(float), flat[1].astype(float), flat[2], aligned_arguments, *flat[3:]
    )


def _explain_read_indices(name: str, elements: Elements) -> list[Finding]:
    used = elements.find_nonzero_indices(elements.actual)
    needed = elements.find_nonzero_indices(elements.expected)
    extra, unread = format_indices(name, used - needed), format_indices(name, needed - used)
    if max(extra.en.count("`"), unread.en.count("`")) > 2 * MAX_REGIONS or used == needed:
        return []
    parts = [
        Text(
            f"Your result depends on {extra.en}, which it should not read.",
            f"结果用到了 {extra.zh}，而它不应读取这些元素。",
        )
        if used - needed
        else Text(),
        Text(
            f"No gradient reaches {unread.en}, which should count.",
            f"{unread.zh} 本应参与计算，却没有得到梯度。",
        )
        if needed - used
        else Text(),
    ]
    title = Text("Reads the wrong entries", "读错了元素")
    return [create_finding("channels", title, join_texts(parts, " "))]


def _explain_weight(elements: Elements) -> list[Finding]:
    counted = elements.expected != 0
    if elements.actual[~counted].any():
        return []
    for (other, weight), (power, misuse) in product(
        elements.aligned_arguments.items(), MISUSES.items()
    ):
        weight = weight[counted].astype(float)
        varies = weight.size and weight.min() > 0 and np.ptp(weight) > 0.05 * weight.max()
        if varies and fit_scale_factor(
            elements.actual[counted], elements.expected[counted] * weight**power, FIT_TOLERANCE
        ):
            hint = Text(
                f"Your result {misuse.en.format(other)}.", f"结果{misuse.zh.format(other)}。"
            )
            return [create_finding("weight", Text("A weight is misused", "权重用法不对"), hint)]
    return []


def _explain_row_weights(elements: Elements) -> list[Finding]:
    """Each position is off by a factor of its own, which its whole row shares."""
    counted = elements.select_elements(
        np.abs(elements.expected) > 1e-3 * np.abs(elements.expected).max(initial=0)
    )
    ratios = counted.actual / counted.expected
    neighbours = np.flatnonzero(np.diff(counted.row) == 0)
    if neighbours.size < 8 or np.ptp(ratios) < 0.05 * np.abs(ratios).max():
        return []
    if not np.allclose(ratios[neighbours], ratios[neighbours + 1], rtol=1e-3):
        return []
    weights = [
        n
        for n, a in elements.aligned_arguments.items()
        if np.ptp(counted.aligned_arguments[n]) and _is_constant_per_row(a, elements.row)
    ]
    named = format_list(weights)
    hint = Text(
        "The error itself is right, but each position gets the wrong weight."
        + (f" Check how you use {named.en}." if weights else ""),
        "误差本身是对的，但各个位置的权重不对。"
        + (f"请检查 {named.zh} 的用法。" if weights else ""),
    )
    return [create_finding("weight", Text("A weight is misused", "权重用法不对"), hint)]


def _is_constant_per_row(array: np.ndarray, row: np.ndarray) -> bool:
    return not np.diff(array.astype(float))[np.diff(row) == 0].any()


def _explain_regions(name: str, elements: Elements, is_loss: bool) -> list[Finding]:
    """Split the elements in several ways, and report the first split that isolates the error."""
    for split in _iterate_partitions(name, elements, is_loss):
        comparisons = [(where, _compare_region(elements, selected)) for where, selected in split]
        right = [where for where, (kind, _) in comparisons if kind == "right"]
        wrong = [
            (where, description)
            for where, (kind, description) in comparisons
            if kind in ("named", "other")
        ]
        named = any(kind == "named" for _, (kind, _) in comparisons)
        if 0 < len(wrong) <= MAX_REGIONS and (
            right or (named and len({description for _, description in wrong}) > 1)
        ):
            sentences = [
                Text(f"{where.en}, {description.en}.", f"{where.zh}，{description.zh}。")
                for where, description in wrong
            ]
            if right and len(wrong) == 1:
                sentences.append(Text("Elsewhere the gradient is right.", "其余位置的梯度是对的。"))
            return [
                create_finding(
                    "part", Text("One part is wrong", "某一部分不对"), join_texts(sentences, " ")
                )
            ]
    return []


def _iterate_partitions(
    name: str, elements: Elements, is_loss: bool
) -> Iterator[list[tuple[Text, np.ndarray]]]:
    masks = {n: a for n, a in elements.aligned_arguments.items() if np.isin(a, (0, 1)).all()}
    names = list(masks)[:MAX_MASKS]
    runs: list[tuple[tuple[str, Text], list[int]]] = []
    for last_index in np.unique(elements.last_index).tolist():
        comparison = _compare_region(elements, elements.last_index == last_index)
        if runs and runs[-1][0] == comparison:
            runs[-1][1].append(last_index)
        else:
            runs.append((comparison, [last_index]))
    yield [
        (
            Text(f"In {format_indices(name, run).en}", f"在 {format_indices(name, run).zh} 上"),
            np.isin(elements.last_index, run),
        )
        for _, run in runs
    ]
    if not is_loss:  # Only in a sum of errors does a region's gradient belong to its own terms.
        return
    if names:
        yield _partition_by_masks(elements, [(name, masks[name]) for name in names], [], True)
    yield [
        (Text(f"Where {name} is negative", f"在 {name} 为负的位置"), elements.value < 0),
        (Text(f"Where {name} is positive", f"在 {name} 为正的位置"), elements.value > 0),
    ]
    size = np.abs(elements.expected)
    if size.any():
        small = size <= np.quantile(size[size > 0], 0.1)
        yield [
            (Text("For small errors", "误差较小时"), small),
            (Text("For large errors", "误差较大时"), ~small),
        ]


def _partition_by_masks(
    elements: Elements,
    masks: list[tuple[str, np.ndarray]],
    conditions: list[tuple[str, int]],
    selected: np.ndarray | bool,
) -> list[tuple[Text, np.ndarray]]:
    """Split by one mask, and by the next only where that tells more."""
    (name, mask), *rest = masks
    regions = []
    for value in (1, 0):
        region, path = selected & (mask == value), [*conditions, (name, value)]
        finer = _partition_by_masks(elements, rest, path, region) if rest else []
        if len({_compare_region(elements, part) for _, part in finer if part.any()}) > 1:
            regions += finer
        else:
            where = Text(
                "Where " + " and ".join(f"{n} is {v}" for n, v in path),
                "在 " + " 且 ".join(f"{n} 为 {v}" for n, v in path) + " 的位置",
            )
            regions.append((where, region))
    return regions


def _compare_region(elements: Elements, selected: np.ndarray) -> tuple[str, Text]:
    """How the chosen elements do: unused, right, wrong in a named way, or in some other."""
    actual, expected = elements.actual[selected], elements.expected[selected]
    if not expected.any():
        if not actual.any():
            return "unused", Text()
        return "named", Text(
            "nothing should count, but your result depends on those elements",
            "本不应计入任何值，但结果却受到了影响",
        )
    if not actual.any():
        return "named", Text(
            "a term should count, but no gradient flows", "本应计入一项，却没有任何梯度"
        )
    if (factor := fit_scale_factor(actual, expected, FIT_TOLERANCE)) is None:
        return "other", Text("the gradient is not the formula's", "梯度与公式的不同")
    if abs(factor - 1) < 1e-3:
        return "right", Text()
    return "named", Text(
        f"your term has {format_factor(factor)} times the weight that it should",
        f"该项的权重是应有值的 {format_factor(factor)} 倍",
    )
