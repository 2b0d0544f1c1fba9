"""Each fault costs one task: dependencies, lenient helpers and arguments changed in place."""

import pytest

from grader.grading.grader import Grader, Options
from tests.support.courses import replace_bodies, write_exercise

SOLUTION = """import numpy as np


def pick(values, indices):
    return values[indices]


def center(values):
    return values - values.mean()


def negate(values):
    return -values


def flip_sign(values):
    return -1 * values


def combine(values):
    return center(values) + values + pick(values, np.arange(4)[::-1])
"""
CASES = """
from grader.authoring import Case, Text

def cases(rng):
    yield Case("pick", Text("pick"), {"values": rng.normal(size=4), "indices": rng.permutation(4)})
    for task in ("center", "negate", "flip_sign", "combine"):
        yield Case(task, Text(task), {"values": rng.normal(size=4) + 3})
"""
TASKS = dict.fromkeys(["pick", "center", "negate", "flip_sign"], "")
TASKS["combine"] = 'depends = ["pick", "center"]'
MUTATING_BODY = "values -= values.mean()\nreturn values"


@pytest.fixture(scope="module")
def list_failures(tmp_path_factory):
    exercise = write_exercise(
        tmp_path_factory.mktemp("course"), SOLUTION, TASKS, {"cases.py": CASES}
    )
    with Grader([exercise], Options(timeout=1)) as grader:

        def grade(source=SOLUTION, **bodies):
            tasks = grader.grade(exercise, replace_bodies(source, **bodies)).tasks
            return [task.name for task in tasks if task.status != "passed"]

        yield grade


@pytest.mark.parametrize("body", ["return values[indices.astype(int)] + 1", "pass"])
def test_reference_helper_accepts_other_dtypes(list_failures, body):
    combine = "return center(values) + values + pick(values, np.arange(4.0)[::-1])"
    assert list_failures(pick=body, combine=combine) == ["pick"]


def test_caller_fails_if_own_right_helper_rejects_its_argument(list_failures):
    combine = "return center(values) + values + pick(values, np.arange(4.0)[::-1])"
    assert list_failures(combine=combine) == ["combine"]


def test_reference_helper_accepts_renamed_and_added_parameters(list_failures):
    source = SOLUTION.replace(
        "def center(values):\n    return values - values.mean()",
        "def center(v, axis=0):\n    return v",
    )
    assert list_failures(source.replace("center(values) +", "center(axis=0, v=values) +")) == [
        "center"
    ]


def test_undeclared_call_of_later_task_costs_nothing(list_failures):
    source = SOLUTION + "\ndef helper(v):\n    return flip_sign(v)\n"
    assert list_failures(source, negate="return helper(values)", flip_sign="pass") == ["flip_sign"]


def test_tasks_that_only_call_each_other_both_fail(list_failures):
    failures = list_failures(negate="return flip_sign(values)", flip_sign="return negate(values)")
    assert failures == ["negate", "flip_sign"]


def test_helper_cannot_get_its_solution_through_its_caller(list_failures):
    center = "return combine(values) - values - values[::-1]"
    assert list_failures(center=center, combine="pass") == ["center", "combine"]


def test_caller_that_needs_one_own_failed_dependency_passes(list_failures):
    combine = "return center(values) + values + pick(values, np.arange(4)[::-1])[0]"
    failures = list_failures(
        pick="return values[indices], 0", center="return values", combine=combine
    )
    assert failures == ["pick", "center"]


def test_helper_that_modifies_its_argument_is_charged_once(list_failures):
    assert list_failures(center=MUTATING_BODY) == ["center"]


def test_that_charge_does_not_wait_for_the_caller(list_failures):
    assert list_failures(center=MUTATING_BODY, combine="pass") == ["center", "combine"]


def test_modifying_an_argument_is_free_if_no_caller_breaks(list_failures):
    assert list_failures(negate="values *= -1\nreturn values") == []
    assert (
        list_failures(
            SOLUTION.replace("center(values) +", "center(values.copy()) +"), center=MUTATING_BODY
        )
        == []
    )


@pytest.mark.parametrize(
    "line",
    [
        "center = center(np.ones(4))",
        "center, other = 1, 2",
        "for center in range(3): pass",
        "del center",
        "if True:\n    center = center(np.ones(4))",
        "scale = scale(np.ones(4))",
    ],
)
def test_test_line_that_rebinds_a_function_costs_nothing(list_failures, line):
    source = SOLUTION.replace("-1 * values", "scale(values)") + "\ndef scale(v):\n    return -v\n"
    assert list_failures(f"{source}\n{line}\n") == []


def test_rebinding_to_another_function_counts(list_failures):
    assert list_failures(f"{SOLUTION}\nnegate = np.abs\n") == ["negate"]


def test_wrong_task_that_corrupts_a_global_costs_only_itself(list_failures):
    source = SOLUTION.replace("-1 * values", "SIGN[0] * values") + "\nSIGN = [-1]\n"
    assert list_failures(source, negate="SIGN[0] = 2\nreturn values") == ["negate"]
