"""Hints for right values that do not survive extreme inputs, or do not pass their gradient on."""

from __future__ import annotations

import numpy as np

from grader.core.evidence import CaseEvaluation, Evidence, Finding
from grader.core.exercise import Settings
from grader.grading.comparison.tolerance import compare_elements, is_all_close
from grader.grading.hints.formatting import create_finding
from grader.grading.hints.probes import is_finite
from grader.text import Text


def explain_partial_credit(evidence: Evidence, settings: Settings) -> list[Finding]:
    failing = [evaluation for evaluation in evidence.public if evaluation.status != "passed"]
    ordinary = [evaluation for evaluation in failing if not evaluation.sample.case.extreme]
    findings = [_explain_gradient(ordinary[0], settings)] if ordinary else []
    for evaluation in failing:
        are_values_right = is_all_close(
            evaluation.actual.arrays, evaluation.sample.expected.arrays, settings.tolerance
        )
        if evaluation.sample.case.extreme and not (are_values_right and ordinary):
            return [*findings, _explain_instability(evaluation, are_values_right=are_values_right)]
    return findings


def _explain_instability(evaluation: CaseEvaluation, are_values_right: bool) -> Finding:
    name = evaluation.sample.case.name
    if evaluation.outcome.failure:
        symptom = Text(
            f"it raises {evaluation.outcome.failure.type}",
            f"会抛出 {evaluation.outcome.failure.type}",
        )
    elif not is_finite(evaluation.actual.arrays):
        symptom = Text("it overflows to NaN or infinity", "会溢出成 NaN 或无穷大")
    elif not are_values_right:
        symptom = Text(
            "it is off, as happens when numbers are clipped or saturate",
            "结果不对，数值被截断或饱和时就会这样",
        )
    elif not is_finite(evaluation.actual.gradients):
        symptom = Text("its gradient overflows to NaN or infinity", "梯度会溢出成 NaN 或无穷大")
    else:
        symptom = Text("its gradient is off", "梯度不对")
    hint = Text(
        f"Your result is right on ordinary inputs, but on “{name.en}” {symptom.en}. Use no clip, "
        "abs or relu that the formula lacks, and a numerically stable form of any exp or log.",
        f"普通输入下结果正确，但在用例“{name.localize('zh')}”上{symptom.zh}。"
        "不要加公式里没有的截断、abs 或 relu，exp 和 log 要用数值稳定的写法。",
    )
    return create_finding(
        "unstable", Text("Overflows or clips on large inputs", "大数值下溢出或被截断"), hint
    )


def _explain_gradient(evaluation: CaseEvaluation, settings: Settings) -> Finding:
    actual = evaluation.actual.gradients
    for name, expected in evaluation.sample.expected.gradients.items():
        actual_gradient = actual.get(name, np.zeros(0))
        if (
            actual_gradient.shape == expected.shape
            and compare_elements(actual_gradient, expected, settings.tolerance).all()
        ):
            continue
        if not np.isfinite(actual_gradient).all():
            hint = Text(
                f"Your values are right, but the gradient of {name} holds NaN or infinity. Look "
                "for a square root, log or division at 0, even in a branch that is masked out.",
                f"数值正确，但 {name} 的梯度里有 NaN 或无穷大。请检查是否在 0 处开方、取对数或做除法，"
                "被掩码遮住的分支也算。",
            )
            title = Text("NaN in the gradient", "梯度里有 NaN")
            return create_finding("nan-gradient", title, hint, section=settings.gradient_section)
        if actual_gradient.shape == expected.shape and actual_gradient[expected == 0].any():
            hint = Text(
                f"Your values are right, but gradient reaches elements of {name} that should get "
                "none. Look for a value that must count as a constant.",
                f"数值正确，但 {name} 中本不应有梯度的元素得到了梯度。请检查哪个值应当视为常数。",
            )
            title = Text("An extra gradient", "多余的梯度")
            return create_finding("extra-gradient", title, hint, section=settings.gradient_section)
        lost = Text("part of the gradient does not reach", "有一部分梯度没有传到")
        if not actual_gradient.any():
            lost = Text("no gradient reaches", "梯度完全没有传到")
        hint = Text(
            f"Your values are right, but {lost.en} {name}, so a network could not learn from "
            "them. NumPy, float() and a stopped or detached tensor all cut the gradient off.",
            f"数值正确，但{lost.zh} {name}，网络因此无法学习。NumPy、float()、stop_gradient 和 "
            "detach 都会切断梯度。",
        )
        title = Text("Lost gradient", "梯度丢失")
        return create_finding("lost-gradient", title, hint, section=settings.gradient_section)
    return Finding(Text("Your values are right, but not their gradient.", "数值正确，但梯度不对。"))
