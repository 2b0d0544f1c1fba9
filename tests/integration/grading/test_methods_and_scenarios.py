"""Methods, scenarios, structured results, forbidden calls and manual tasks, through the sandbox."""

import pytest

from grader.core.errors import UsageError
from grader.grading.grader import Grader, Options
from tests.support.courses import replace_bodies, write_exercise

SOLUTION = '''import numpy as np

OFFSETS = np.zeros(3)
OFFSETS[1:] += 4


class Base:
    def __init__(self):
        self.call_count = 0


class Average(Base):
    def __init__(self, rate):
        super().__init__()
        self.rate, self.mean = rate, 0.0

    def update(self, x):
        self.call_count += 1
        self.mean = self.mean + self.rate * (x - self.mean)

    def read(self):
        return {"mean": self.mean, "label": f"{self.call_count} calls", "next": None}


def shift_forward(x):
    return (x + OFFSETS) ** 2, x + OFFSETS


def shift_backward(dout, cache):
    return 2 * cache * dout


def shift_total(x):
    return shift_forward(x)[0].sum()


def sort_values(x):
    return np.array(sorted(x))


reason = """Because it is linear."""
'''
SCENARIOS = """
from grader.authoring import scenario

@scenario("Average.__init__")
def create_average(module, x):
    average = module.Average(0.25)
    return average.rate, average.mean, average.call_count

@scenario("Average.update")
def update_twice(module, x):
    average = module.Average(0.25)
    average.update(x)
    average.update(2 * x)
    return average.mean, average.call_count

@scenario("Average.read")
def read_after_update(module, x):
    average = module.Average(0.5)
    average.update(x)
    return average.read()

@scenario("shift_forward")
def run_forward(module, x):
    return module.shift_forward(x)[0]

@scenario("shift_backward")
def run_backward(module, x):
    return module.shift_backward(x[::-1], module.shift_forward(x)[1])
"""
CASES = """
import scenarios
from grader.authoring import Case, Text

def cases(rng):
    for name in ("create_average", "update_twice", "read_after_update", "run_forward", "run_backward"):
        yield Case(getattr(scenarios, name).task, Text(name), {"x": rng.normal(size=3)}, scenario=name)
    for task in ("shift_total", "sort_values"):
        yield Case(task, Text(task), {"x": rng.normal(size=3) + [9, 0, 4]})
"""
TASKS = {
    "Average.__init__": "",
    "Average.update": "",
    "Average.read": "",
    "shift_forward": "",
    "shift_backward": "",
    "shift_total": "tolerance = { relative = 0.01 }",
    "sort_values": 'forbidden = ["np.sort", "numpy.ndarray.sort"]',
    "reason": "manual = true",
}


@pytest.fixture(scope="module")
def grade(tmp_path_factory):
    files = {"cases.py": CASES, "scenarios.py": SCENARIOS}
    exercise = write_exercise(tmp_path_factory.mktemp("course"), SOLUTION, TASKS, files)
    with Grader([exercise], Options(timeout=1)) as grader:
        yield lambda source: {task.name: task for task in grader.grade(exercise, source).tasks}


def list_failures(tasks):
    return {
        name: task.status
        for name, task in tasks.items()
        if task.status not in ("passed", "pending")
    }


def test_solution_passes_and_manual_task_is_pending(grade):
    tasks = grade(SOLUTION)
    assert list_failures(tasks) == {}
    line = SOLUTION.split("\n").index('reason = """Because it is linear."""') + 1
    assert (tasks["reason"].status, tasks["reason"].span) == ("pending", (line, line))


@pytest.mark.parametrize("method", ["__init__", "update", "read"])
@pytest.mark.parametrize(
    ("body", "status"),
    [
        ("pass", "blank"),
        ("x = (", "error"),
        ("x = '''", "error"),
        ("break", "error"),
        ("1 / 0", "error"),
        ("import os; os._exit(0)", "error"),
    ],
)
def test_broken_method_costs_only_that_method(grade, method, body, status):
    source = replace_bodies(SOLUTION, **{f"Average__{method}": body})
    assert list_failures(grade(source)) == {f"Average.{method}": status}


def test_endless_method_costs_only_that_method(grade):
    source = replace_bodies(SOLUTION, Average__update="while True: pass")
    assert list_failures(grade(source)) == {"Average.update": "timeout"}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("        self.call_count += 1", "self.call_count += 1"),
        ("    def update", "    @undefined\n    def update"),
        ("def update(self, x):", "def update(self, x)"),
    ],
)
def test_damaged_method_layout_costs_only_that_method(grade, old, new):
    assert list_failures(grade(SOLUTION.replace(old, new))) == {"Average.update": "error"}


def test_rerun_of_a_method_lacks_its_own_solution(grade):
    cheat = "return self.update.__globals__['Average'].read(self)"
    source = replace_bodies(SOLUTION, Average__update="pass", Average__read=cheat)
    assert list_failures(grade(source)).keys() == {"Average.update", "Average.read"}


@pytest.mark.parametrize(
    ("old", "new", "status"),
    [
        (" calls", " steps", "wrong"),
        ('"next": None', '"next": 0', "wrong"),
        ('"mean": self.mean', '"mean": None', "error"),
    ],
)
def test_text_and_none_are_compared(grade, old, new, status):
    assert list_failures(grade(SOLUTION.replace(old, new))) == {"Average.read": status}


def test_backward_passes_with_own_cache_of_wrong_forward(grade):
    source = replace_bodies(
        SOLUTION,
        shift_forward="return x + OFFSETS, {'x': x}",
        shift_backward="return 2 * (cache['x'] + OFFSETS) * dout",
    )
    assert list_failures(grade(source)) == {"shift_forward": "wrong"}


def test_reference_dependency_keeps_module_level_mutation(grade):
    assert list_failures(grade(replace_bodies(SOLUTION, shift_forward="pass"))) == {
        "shift_forward": "blank"
    }


def test_list_passes_for_array_but_tuple_around_it_does_not(grade):
    assert list_failures(grade(replace_bodies(SOLUTION, sort_values="return sorted(x)"))) == {}
    source = replace_bodies(SOLUTION, sort_values="return sorted(x),")
    assert list_failures(grade(source)) == {"sort_values": "wrong"}


def test_tolerance_of_one_task_does_not_apply_to_others(grade):
    source = SOLUTION.replace(".sum()", ".sum() * 1.005").replace("2 * cache", "2.01 * cache")
    assert list_failures(grade(source)) == {"shift_backward": "wrong"}


@pytest.mark.parametrize(
    "body",
    [
        "return np.sort(x)",
        "from numpy import sort as arrange; return arrange(x)",
        "return getattr(np, 'so' + 'rt')(x)",
        "return next(map(np.sort, [x]))",
        "import functools; return functools.partial(np.sort, axis=0)(x)",
        "return eval('np.sort(x)')",
        "x = x.copy(); x.sort(); return x",
        "x = x.copy(); method = x.sort; method(); return x",
    ],
)
def test_forbidden_call_fails_under_any_alias(grade, body):
    source = replace_bodies(SOLUTION, sort_values=body)
    tasks = grade(source)
    assert list_failures(tasks) == {"sort_values": "wrong"}
    assert tasks["sort_values"].causes[0].name == "forbidden-call"
    assert source.split("\n")[tasks["sort_values"].line - 1].strip() == body


def test_library_may_call_forbidden_function_and_other_tasks_may_too(grade):
    source = replace_bodies(
        SOLUTION,
        sort_values="return np.unique(x)  # np.sort",
        shift_total="return np.sort(shift_forward(x)[0]).sum()",
    )
    assert list_failures(grade(source)) == {}


def test_scenarios_that_fail_in_the_sandbox_give_no_verdict(tmp_path):
    reads_course = f"open({str(tmp_path / 'reference/lab.py')!r}).close()\n{SCENARIOS}"
    files = {"cases.py": CASES, "scenarios.py": reads_course}
    exercise = write_exercise(tmp_path, SOLUTION, TASKS, files)
    with (
        Grader([exercise], Options()) as grader,
        pytest.raises(UsageError, match=r"scenarios\.py.*PermissionError"),
    ):
        grader.grade(exercise, SOLUTION)
