"""The cases that `grader new` drafts from example calls accept right answers and reject wrong ones."""

import io
from contextlib import redirect_stdout

import pytest

from grader.course.exercise import load_exercise
from grader.execution.environment import is_backend_installed
from grader.grading.grader import Grader, Options
from tests.support.notebooks import run_new

SOURCE = '''import numpy as np

def affine(x, w):
    return x @ w # SOLUTION

def gates(h, w):
    """
    >>> gates(np.full((2, 5), 0.5), np.linspace(-1, 1, 50).reshape(5, 10))
    """
    first, second = np.split(h @ w, 2, axis=1) # SOLUTION
    return h * np.tanh(first) + second # SOLUTION

def entropy(p):
    return -(p * np.log(p)).sum(-1) # SOLUTION

def update(params, grads, *, lr):
    for name in params: # SOLUTION
        params[name] -= lr * grads[name] # SOLUTION

def count_up(n):
    return list(range(n)) # SOLUTION

def append_end(words):
    return words + ["<eos>"] # SOLUTION

class Dense:
    def __init__(self, inputs, outputs):
        self.w = np.random.randn(inputs, outputs)
    def forward(self, x):
        self.x = x
        return x @ self.w
    def backward(self, dout):
        return dout @ self.w.T, self.x.T @ dout # SOLUTION

def test_count_up():
    assert count_up(2) == [0, 1]
    ### BEGIN HIDDEN TESTS
    count_up(77)
    ### END HIDDEN TESTS

if __name__ == "__main__":
    affine(np.array([[1.0, 2], [3, 4]]), np.array([[0.5, 2], [-1, 4]]))
    affine(undefined_name, 1)
    entropy(np.array([[0.2, 0.3, 0.5], [0.1, 0.8, 0.1]]))
    update({"w": np.array([1.0, 2, 3])}, {"w": np.array([0.5, -2, 1])}, lr=0.1)
    append_end(["a", "b"])
    layer = Dense(3, 4)
    layer.backward(layer.forward(np.random.randn(5, 3)))
'''
# For each task: text of the solution, a right replacement, and a wrong one that the examples miss.
EDITS = {
    "affine": ("return x @ w\n", "return np.dot(x, w)\n", "return x[:2] @ w\n"),
    "gates": ("np.split(h @ w, 2, axis=1)", "np.hsplit(h @ w, 2)", "np.hsplit(h @ w, [5])"),
    "entropy": ("-(p * np.log(p)).sum(-1)", "1 - (p * (np.log(p) + 1)).sum(-1)", "p.sum(-1)"),
    "update": ("-= lr * grads[name]", "= params[name] - grads[name] * lr", "-= 0.1 * grads[name]"),
    "count_up": ("list(range(n))", "np.arange(n)", "list(range(n))[:50]"),
    "append_end": ('words + ["<eos>"]', 'words.copy() + ["<eos>"]', "words"),
    "Dense.backward": ("self.x.T @ dout", "(dout.T @ self.x).T", "self.x.T @ dout * len(dout) / 5"),
}


def import_source(directory, source):
    with redirect_stdout(io.StringIO()) as output:
        assert run_new(directory, source) == 0
    return load_exercise(directory / "course", "lab"), output.getvalue()


@pytest.fixture(scope="module")
def imported(tmp_path_factory):
    return import_source(tmp_path_factory.mktemp("import"), SOURCE)


@pytest.mark.parametrize(("edit_index", "is_right"), [(1, True), (2, False)])
def test_drafted_cases_tell_right_from_wrong(imported, edit_index, is_right):
    exercise = imported[0]
    source = exercise.solution.partition("def test_count_up")[0]
    for edit in EDITS.values():
        assert source.count(edit[0]) == 1
        source = source.replace(edit[0], edit[edit_index])
    with Grader([exercise], Options()) as grader:
        tasks = grader.grade(exercise, source).tasks
    assert {task.name: task.status == "passed" for task in tasks} == dict.fromkeys(EDITS, is_right)


def test_only_the_hidden_test_is_a_hidden_case(imported):
    cases = (imported[0].directory / "cases.py").read_text(encoding="utf-8")
    assert cases.count("hidden=True") == 1
    assert '{"n": 77}, hidden=True)' in cases


def test_the_report_names_a_failed_example_and_weak_cases(imported):
    assert "solution.py:43: this statement raised NameError" in imported[1]
    assert "append_end has only fixed values" in imported[1]


def test_examples_write_no_file_beside_the_source(tmp_path):
    source = 'def f(x):\n    return x # SOLUTION\nopen("log.txt", "w").write(str(f(1)))\n'
    exercise, _ = import_source(tmp_path, source)
    assert '{"x": 1}' in (exercise.directory / "cases.py").read_text(encoding="utf-8")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["course", "solution.py"]


def test_an_example_that_ends_its_process_costs_only_the_draft(tmp_path):
    source = "import os\ndef f(x):\n    return x # SOLUTION\nos._exit(f(3))\n"
    exercise, output = import_source(tmp_path, source)
    assert "their process exited with status 3" in output
    assert "x=...," in (exercise.directory / "cases.py").read_text(encoding="utf-8")


@pytest.mark.skipif(not is_backend_installed("torch"), reason="torch is not installed")
def test_a_module_gets_given_weights_and_gradients(tmp_path):
    source = """import torch
class Block(torch.nn.Module):
    def __init__(self, width):
        super().__init__()
        self.linear = torch.nn.Linear(width, width) # SOLUTION
    def forward(self, x):
        return x + self.linear(x) # SOLUTION
Block(4)(torch.randn(2, 4))
"""
    exercise, _ = import_source(tmp_path, source)
    answers = {
        "x + self.linear(x)": "passed",
        "x + x @ self.linear.weight.T + self.linear.bias": "passed",
        "x + x @ self.linear.weight.T.detach() + self.linear.bias": "partial",
        "x + x @ self.linear.weight + self.linear.bias": "wrong",
    }
    with Grader([exercise], Options()) as grader:
        for expression, status in answers.items():
            answer = "import torch\ntorch.rand(9)\n" + source.replace(
                "x + self.linear(x)", expression
            )
            assert [t.status for t in grader.grade(exercise, answer).tasks] == ["passed", status]
