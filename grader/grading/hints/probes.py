"""Findings from the results alone, on the public cases and the probes."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from grader.core.evidence import CaseEvaluation, Evidence, Finding
from grader.core.exercise import Settings
from grader.core.output import BROADCAST
from grader.core.trace import is_distinctive
from grader.grading.comparison.tolerance import compare_elements, is_all_close
from grader.grading.hints import factors, facts, regions
from grader.grading.hints.exceptions import has_lost_axis
from grader.grading.hints.formatting import create_finding, format_list
from grader.grading.hints.structure import explain_structure
from grader.text import Text

MAX_COLUMNS = 6  # A longer last axis holds items, and not the fields of one item.


def explain_with_probes(evidence: Evidence, settings: Settings) -> list[Finding]:
    """The strongest finding, and the fact that separates the failed cases if there is one."""
    evaluations = [*evidence.public, *evidence.probes]
    cases = [each for each in evaluations if not (each.sample.case.extreme or each.sample.varied)]
    conditions = facts.explain_facts(cases, settings)
    if any(evaluation.status == "error" for evaluation in evidence.public):
        return conditions
    ran = [evaluation for evaluation in cases if not evaluation.outcome.failure]
    if symptoms := explain_structure(ran) or _explain_non_finite(ran) or _explain_zeros(ran):
        return [*symptoms, *(_explain_broadcast(evidence.probes) or conditions)]
    if factor := factors.explain_factor(ran):
        return [factor]
    findings = _explain_broadcast(evidence.probes) or _explain_unused_arguments(
        ran[0], evidence.probes
    )
    if findings or conditions:
        return [*findings, *conditions]
    has_parts = len(ran[0].sample.expected.arrays) > 1
    return (
        (_explain_parts(ran, settings) if has_parts else [])
        or _explain_offset(ran, settings)
        or _explain_parts(ran, settings)
        or regions.explain_regions(ran)
        or [_describe_failure(ran)]
    )


def _explain_non_finite(cases: Sequence[CaseEvaluation]) -> list[Finding]:
    for evaluation in cases:
        if is_finite(evaluation.sample.expected.arrays) and not is_finite(evaluation.actual.arrays):
            name = evaluation.sample.case.name
            hint = Text(
                f"On “{name.en}” your result is NaN or infinite.",
                f"在用例“{name.localize('zh')}”上，结果是 NaN 或无穷大。",
            )
            return [
                create_finding(
                    "not-finite", Text("NaN or infinite result", "结果为 NaN 或无穷大"), hint
                )
            ]
    return []


def _explain_zeros(cases: Sequence[CaseEvaluation]) -> list[Finding]:
    arrays = [array for evaluation in cases for array in evaluation.actual.arrays.values()]
    if not arrays or any(array.any() for array in arrays):
        return []
    hint = Text(
        "Your result is 0 everywhere, on every case. Look for a factor or a slice that leaves "
        "nothing, a result that is never stored, or fractions in an integer array.",
        "所有用例的结果都全是 0。请检查是否有因子为 0、切片为空、算出的值没有存下来，或者把小数存进了整数数组。",
    )
    return [create_finding("all-zeros", Text("The result is all zeros", "结果全是 0"), hint)]


def is_finite(arrays: dict[str, np.ndarray]) -> bool:
    return all(np.isfinite(array).all() for array in arrays.values())


def _explain_broadcast(probes: Sequence[CaseEvaluation]) -> list[Finding]:
    names = (BROADCAST, f"{BROADCAST} left", f"{BROADCAST} right")
    for evaluation in probes:
        details = [evaluation.actual.details.get(name) for name in names]
        usable = [n for n in details if n is not None and n.dtype.kind == "i" and 0 < n.size < 9]
        if (
            evaluation.status == "wrong"
            and BROADCAST not in evaluation.sample.expected.details
            and len(usable) == 3
        ):
            line, left, right = (tuple(detail.ravel().tolist()) for detail in usable)
            if 1 in (len(left), len(right)) and not has_lost_axis(left, right):
                continue  # Such as one weight for each column.
            hint = Text(
                f"Line {line[0]} combines the shapes {left} and {right}, and broadcasting "
                "stretches both. If you did not mean that, look for an axis that an index dropped.",
                f"第 {line[0]} 行把形状 {left} 和 {right} 放在一起运算，广播把两边都拉伸了。"
                "如果这不是你的本意，请检查是否有下标去掉了一维。",
            )
            title = Text("Accidental broadcasting", "意外的广播")
            return [create_finding("broadcast", title, hint, line[0] if line[0] > 0 else None)]
    return []


def _explain_unused_arguments(
    base: CaseEvaluation, probes: Sequence[CaseEvaluation]
) -> list[Finding]:
    before = base.actual.arrays
    if not any(map(is_distinctive, before.values())):  # A clamp may hide the change.
        return []
    varied = [
        evaluation
        for evaluation in probes
        if evaluation.sample.varied and not evaluation.outcome.failure
    ]
    unused = [
        evaluation.sample.varied
        for evaluation in varied
        if all(
            np.array_equal(evaluation.actual.arrays.get(name, ()), array)
            for name, array in before.items()
        )
    ]
    # A result of few distinct values, such as a mask, may stay the same by chance.
    if not unused or all(np.isin(array, (0, 1)).all() for array in before.values()):
        return []
    names = format_list(unused)
    hint = Text(
        f"Changing {names.en} has no effect on your result, but it should.",
        f"改变 {names.zh} 对结果没有任何影响，而它本应起作用。",
    )
    return [
        create_finding("unused-argument", Text("An argument has no effect", "有参数没起作用"), hint)
    ]


def _explain_offset(cases: Sequence[CaseEvaluation], settings: Settings) -> list[Finding]:
    """Right gradients with wrong values: the result has a part that is constant."""
    names = list(cases[0].sample.expected.gradients)
    if not names or not all(
        is_all_close(
            evaluation.actual.gradients, evaluation.sample.expected.gradients, settings.tolerance
        )
        for evaluation in cases
    ):
        return []
    hint = Text(
        f"Your gradient is right, so your result is off by a part that does not depend on "
        f"{format_list(names).en}. Look for a term that is extra or missing.",
        f"梯度是对的，可见结果多了或少了一个与 {format_list(names).zh} 无关的部分。请检查是否多写或漏写了某一项。",
    )
    return [create_finding("offset", Text("Off by a constant part", "多了或少了常数项"), hint)]


def _explain_parts(cases: Sequence[CaseEvaluation], settings: Settings) -> list[Finding]:
    """For results that are arrays: which of them, or which of their columns, are wrong."""
    right: dict[tuple[str, int], bool] = {}
    for evaluation in cases:
        for name, expected in evaluation.sample.expected.arrays.items():
            equal = compare_elements(evaluation.actual.arrays[name], expected, settings.tolerance)
            stable = (
                len({np.shape(each.sample.expected.arrays.get(name, ()))[-1:] for each in cases})
                == 1
            )
            split = expected.ndim > 1 and stable and expected.shape[-1] <= MAX_COLUMNS
            for index, column in enumerate(np.moveaxis(equal, -1, 0) if split else [equal]):
                part = (name, index if split else -1)
                right[part] = right.get(part, True) and bool(column.all())
    if len(set(right.values())) < 2:
        return []
    parts = format_list(
        f"`{name.replace('value', 'result', 1)}{f'[..., {index}]' if index >= 0 else ''}`"
        for (name, index), is_right in right.items()
        if not is_right
    )
    hint = Text(
        f"Your result is wrong only in {parts.en}.",
        f"只有 {parts.zh} 不对，其余部分是对的。",
    )
    return [create_finding("part", Text("One part is wrong", "某一部分不对"), hint)]


def _describe_failure(cases: Sequence[CaseEvaluation]) -> Finding:
    wrong = [evaluation for evaluation in cases if evaluation.status == "wrong"]
    name = (wrong or cases)[0].sample.case.name
    if len(wrong) == 1 < len(cases):
        return Finding(
            Text(
                f"Your answer is wrong only on “{name.en}”. Think about what is special there.",
                f"只有用例“{name.localize('zh')}”不对。请想一想这个用例有什么特别之处。",
            )
        )
    return Finding(
        Text(
            f"On “{name.en}” your result has the right shape but other values, and no single "
            "cause stands out.",
            f"在用例“{name.localize('zh')}”上，结果形状正确但数值不对，暂时看不出单一的原因。",
        )
    )
