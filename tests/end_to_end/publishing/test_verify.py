"""`grader verify`, and the mutants that it makes."""

import io
import re
from contextlib import redirect_stdout

import pytest

from grader.course.source.mutations import generate_mutants
from tests.support.lms_downloads import save_files
from tests.support.store_factories import call_grader

SOLUTION = """import numpy as np


def scaled(x, weight):
    return weight * x + 3


def halvings(n):
    steps = 0
    while n > 1:
        n = n / 2
        steps += 1
    return steps
"""
INVALID_COURSE = {
    "reference/lab.py": SOLUTION,
    "exercises/lab/stub.py": "def scaled(x, weight):\n    pass\ndef halvings(n):\n    pass\n",
    "exercises/lab/lesson.en.md": "# Lab\n### `Scaling`\n```\n### Halving\n```\n",
    "exercises/lab/exercise.toml": """
title = { en = "Lab" }
solution = "reference/lab.py"
kind = "array"
verify_seeds = 1
tasks = [
    { name = "scaled", points = 1, section = { en = "Scaling" } },
    { name = "halvings", points = 1, section = { en = "Halving" } },
]
""",
    "exercises/lab/wrong_answers/right.py": SOLUTION,
    "exercises/lab/cases.py": """
import solution
from grader.authoring import Inputs, OneOf, Real

cases = Inputs(solution.scaled, solution.halvings, x=Real("k"), weight=OneOf(1), n=OneOf(9, 2, 1))
""",
    "exercises/lab/mistakes.py": """
from grader.mistakes import Mistake
from grader.text import Text

MISTAKES = [
    Mistake("scaled", name, edit, title=Text(name), hint=Text(name))
    for name, edit in {"dropped": {" + 3": ""}, "zero": {"3": "0"}, "minus": {"+": "-"}}.items()
]
""",
}


def run_verify(course, *options):
    with pytest.MonkeyPatch.context() as patch, redirect_stdout(io.StringIO()) as output:
        patch.setenv("XDG_CACHE_HOME", str(course / "cache"))
        return call_grader("verify", "--course", course, *options), output.getvalue()


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    code, output = run_verify(save_files(tmp_path_factory.mktemp("course"), INVALID_COURSE))
    assert code == 1
    return output


@pytest.fixture
def valid_course(tmp_path):
    files = {
        "exercises/lab/lesson.en.md": "### Scaling\n### Halving\n",
        "exercises/lab/wrong_answers/right.py": SOLUTION.replace("+ 3", ""),
    }
    return save_files(
        tmp_path, INVALID_COURSE | files | {"exercises/lab/mistakes.py": "MISTAKES = []"}
    )


def test_survivors_are_listed_although_some_mutants_never_end(report):
    assert re.findall(r"reference/lab.py:(.*)", report) == [
        "5: weight * x  →  x",
    ]


def test_mistakes_with_equal_results_are_reported(report):
    assert re.findall(r"scaled: (.*) give the same numbers", report) == ["dropped and zero"]


def test_a_section_that_is_no_heading_is_reported(report):
    assert re.findall(r"“(.*)”, is no heading of (.*)", report) == [("Halving", "lesson.en.md")]


def test_a_wrong_answer_that_passes_is_reported(report):
    assert re.search(r"FAILED grading catches 1 wrong answer\s+right.py: every task", report)


TENSOR_FUNCTIONS = {
    "smooth": "tf.nn.softmax(x) * tf.exp(x)",
    "kinked": "tf.abs(x) + tf.floor(3 * x) + tf.nn.relu(x - 1)",
    "straight_through": "x + tf.stop_gradient(tf.round(x) - x)",
    "leaves_the_graph": "x + np.sin(x.numpy())",
    "noisy": "tf.ones_like(x) * np.random.rand()",
}


@pytest.fixture(scope="module")
def tensor_report(tmp_path_factory):
    solution = "import numpy as np\nimport tensorflow as tf\n" + "".join(
        f"def {name}(x):\n    return {body}\n" for name, body in TENSOR_FUNCTIONS.items()
    )
    tasks = "".join(f'[[tasks]]\nname = "{name}"\npoints = 1\n' for name in TENSOR_FUNCTIONS)
    functions = ", ".join(f"solution.{name}" for name in TENSOR_FUNCTIONS)
    files = {
        "reference/lab.py": solution,
        "exercises/lab/stub.py": re.sub("return .*", "pass", solution),
        "exercises/lab/exercise.toml": f'title.en = "Lab"\nsolution = "reference/lab.py"\n{tasks}',
        "exercises/lab/cases.py": "import solution\nfrom grader.authoring import Inputs, Real\n"
        f'cases = Inputs({functions}, x=Real("n d", gradient=True))',
    }
    course = save_files(tmp_path_factory.mktemp("course"), files)
    return run_verify(course, "--no-mutants", "--seeds", 1)[1]


def test_only_a_gradient_that_is_lost_by_accident_is_reported(tensor_report):
    assert set(re.findall(r"(\w+): along a random change", tensor_report)) == {"leaves_the_graph"}
    assert int(re.search(r"confirm (\d+) gradients", tensor_report)[1]) >= 4


def test_a_random_solution_without_accept_is_reported(tensor_report):
    assert re.findall(r"(\w+) fails with other random numbers", tensor_report) == ["noisy"]


def test_mutants_stop_at_their_time_limit(valid_course):
    code, output = run_verify(valid_course, "--mutant-seconds", 0.001)
    assert code == 0
    assert re.search(r"\d+ more did not fit in --mutant-seconds 0.001", output)


def test_mutants_can_be_skipped(valid_course):
    code, output = run_verify(valid_course, "--no-mutants")
    assert code == 0
    assert "mutants" not in output


def list_mutants(expression):
    source = f"def helper(a):\n    return a + 5\ndef f(a: T[1], b=2):\n    return {expression}\n"
    return {mutant.source.partition("return ")[2] for mutant in generate_mutants(source, "f")}


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("a * b", {"a / b", "a", "b"}),
        ("a - b", {"a + b", "a", "b - a"}),
        ("a < b", {"a > b"}),
        ("a[2:4]", {"a[3:5]", "a[1:3]", "a[3:4]", "a[2:3]"}),
        ("K.sum(a, axis=-1)", {"K.mean(a, axis=-1)", "K.sum(a, axis=-2)"}),
        ("g(a, from_logits=True)", {"g(a, from_logits=False)"}),
        ("-exp(a)", {"exp(a)", "-a"}),
        # None of these gets a change that would obviously compute the same.
        ("square(a - b)", {"a - b", "square(a + b)", "square(a)"}),
        ("g(a + 1e-07)", set()),
        ("reshape(a, (-1, b))", set()),
        ("helper(a)", set()),
    ],
)
def test_the_mutants_of_an_expression(expression, expected):
    assert list_mutants(expression) == expected
