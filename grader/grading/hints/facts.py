"""Answers that are right only for some batch sizes, class counts or other facts of a case."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product

from grader.core.evidence import CaseEvaluation, Finding
from grader.core.exercise import Settings
from grader.grading.hints.formatting import create_finding, format_list
from grader.text import Text

type Facts = dict[str, int | str]


def explain_facts(cases: Sequence[CaseEvaluation], settings: Settings) -> list[Finding]:
    """A fact that alone separates the right cases from the wrong ones."""
    nonzero_cases = [
        each for each in cases if any(array.any() for array in each.sample.expected.arrays.values())
    ]
    nonzero_cases = [evaluation for evaluation in nonzero_cases if evaluation.sample.case.facts]
    passed = [
        each.sample.case.facts for each in nonzero_cases if each.status in ("passed", "partial")
    ]
    failed = [
        each.sample.case.facts for each in nonzero_cases if each.status not in ("passed", "partial")
    ]
    # Without two cases that differ in nothing else, a fact may only go along with the real cause.
    differences = [_list_differing_facts(one, other) for one, other in product(passed, failed)]
    isolated = {facts[0] for facts in differences if len(facts) == 1}
    separating = [
        fact
        for fact in isolated
        if _collect_values(fact, passed).isdisjoint(_collect_values(fact, failed))
    ]
    if len(separating) != 1:
        return []
    fact = separating[0]
    description = settings.facts.get(fact, Text(fact))
    passed_values, failed_values = (
        format_list(sorted(_collect_values(fact, side), key=lambda text: (len(text), text)))
        for side in (passed, failed)
    )
    hint = Text(
        f"Your answer is right when the {description.en} is {passed_values.en}, but not when it is "
        f"{failed_values.en}.",
        f"{description.localize('zh')}为 {passed_values.zh} 时答案是对的，为 {failed_values.zh} 时则不对。",
    )
    title = Text(
        f"Right only for some {description.en}", f"只对部分{description.localize('zh')}正确"
    )
    return [create_finding(f"only-some-{fact}", title, hint)]


def _list_differing_facts(one: Facts, other: Facts) -> list[str]:
    return [fact for fact in one if one[fact] != other.get(fact)]


def _collect_values(fact: str, cases: list[Facts]) -> set[str]:
    return {str(facts.get(fact)) for facts in cases}
