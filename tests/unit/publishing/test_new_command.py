"""`grader new` on a Python file: the tasks, the settings, and invalid input."""

import pytest

from grader.course.exercise import load_exercise
from tests.support.notebooks import insert_markers, make_function, run_new


def create_exercise(directory, text, name="lab", encoding="utf-8"):
    return run_new(directory, text, "--no-run", name=name, encoding=encoding)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "def f(x):\n    <\n    y = 1\n    <\n",
            ":4: expected an End marker for the Begin on line 2",
        ),
        ("def f(x):\n    <\n    y = 1\n", ":2: this Begin marker has no End"),
        ("def f(x):\n    y = 1\n    >\n", ":3: this End marker has no Begin"),
        ("import os\n<\ny = 1\n>\n", ": expected markers in a function or a method"),
        (
            "def f(x):\n    <\n    y = 1\ndef g(x):\n    y = 2\n    >\n",
            ":2: expected an End marker inside f",
        ),
        ("def f(x):\n    <\n    pass\n    >\n    return y\n", ":2: expected the answer"),
        ("def f(x):\n    <\n    y = (\n    >\n", ":3: '(' was never closed"),
        ("def f(x):\n    return x\n", ": expected markers"),
        (make_function("f") + make_function("f"), ":6: f is defined twice"),
        (
            make_function("f", "y = g(x)") + make_function("g", "y = f(x)"),
            ":1: the tasks f, g call each other",
        ),
        ("### BEGIN HIDDEN TESTS\nf(1)\n", ":1: this BEGIN HIDDEN TESTS has no END"),
        ("import torch\nimport jax\n" + make_function("f"), ":2: an exercise has one framework"),
        ("", " is empty"),
    ],
)
def test_an_invalid_solution_names_its_line_and_writes_nothing(tmp_path, capsys, text, message):
    assert create_exercise(tmp_path, insert_markers(text)) == 2
    assert f"solution.py{message}" in capsys.readouterr().err
    assert not (tmp_path / "course").exists()


def test_tasks_follow_their_calls(tmp_path, capsys):
    text = make_function("total", "y = helper(x)") + "def helper(x):\n    return part(x)\n"
    text += make_function("part") + make_function("alone", "total = y = alone(x) if x else total")
    assert create_exercise(tmp_path, text) == 0
    settings = load_exercise(tmp_path / "course", "lab").settings
    assert [(task.name, task.points, task.depends) for task in settings.tasks] == [
        ("part", 33, ()),
        ("total", 33, ("part",)),
        ("alone", 34, ()),
    ]
    assert settings.kind == "array"
    assert "as they have no markers: helper" in capsys.readouterr().out


@pytest.mark.parametrize("encoding", ["gbk", "utf-16", "utf-8-sig"])
def test_a_solution_saved_on_windows(tmp_path, encoding):
    text = "from keras import ops\n" + make_function("平方", "y = ops.square(x)  # 求平方")
    assert create_exercise(tmp_path, text.replace("\n", "\r\n"), encoding=encoding) == 0
    exercise = load_exercise(tmp_path / "course", "lab")
    assert (exercise.solution, exercise.tasks[0].name) == (text, "平方")
    assert exercise.settings.kind == "tensor"


def test_seeds_are_large_and_differ(tmp_path):
    assert (
        create_exercise(tmp_path, make_function("f"), "a")
        == create_exercise(tmp_path, make_function("f"), "b")
        == 0
    )
    seeds = {load_exercise(tmp_path / "course", name).settings.seed for name in "ab"}
    assert len(seeds) == 2
    assert min(seeds) > 2**60


@pytest.mark.parametrize("existing", ["exercises/lab/notes.txt", "reference/lab.py"])
def test_nothing_is_overwritten(tmp_path, existing):
    path = tmp_path / "course" / existing
    path.parent.mkdir(parents=True)
    path.write_text("mine")
    assert create_exercise(tmp_path, make_function("f")) == 2
    assert [(f, f.read_text()) for f in tmp_path.glob("course/**/*.*")] == [(path, "mine")]


def test_a_failed_write_leaves_no_half_exercise(tmp_path):
    (tmp_path / "course").mkdir()
    (tmp_path / "course/reference").write_text("a file where the directory belongs")
    assert create_exercise(tmp_path, make_function("f")) == 2
    assert not list(tmp_path.glob("course/exercises/*"))


@pytest.mark.parametrize("name", ["../lab", "my lab", "class", ""])
def test_a_bad_name_is_refused(tmp_path, name):
    assert create_exercise(tmp_path, make_function("f"), name) == 2
    assert not (tmp_path / "course").exists()


@pytest.mark.parametrize(
    ("imports", "body", "kind", "framework"),
    [
        ("import numpy as np", "y = x", "array", "tensorflow"),
        ("from torch import nn", "y = x", "tensor", "torch"),
        ("import jax.numpy as jnp", "y = x", "tensor", "jax"),
        ("import tensorflow as tf\nimport torch", "y = torch.exp(x)", "tensor", "torch"),
    ],
)
def test_kind_and_framework_follow_the_imports(tmp_path, imports, body, kind, framework):
    assert create_exercise(tmp_path, f"{imports}\n{make_function('f', body)}") == 0
    settings = load_exercise(tmp_path / "course", "lab").settings
    assert (settings.kind, settings.framework) == (kind, framework)


def test_methods_become_tasks_with_scenario_skeletons(tmp_path):
    text = """class Layer:
    def __init__(self, width):
        self.width = width # SOLUTION
        self.reset()
    def forward(self, x, *, scale):
        return self.pad(x) # SOLUTION
    def pad(self, x):
        return x # SOLUTION
    def reset(self):
        self.state = 0 # SOLUTION
"""
    assert create_exercise(tmp_path, text) == 0
    exercise = load_exercise(tmp_path / "course", "lab")
    tasks = {task.name.removeprefix("Layer."): task for task in exercise.tasks}
    assert list(tasks) == ["__init__", "reset", "pad", "forward"]
    assert tasks["forward"].depends == ("Layer.__init__", "Layer.pad", "Layer.reset")
    assert "return module.Layer(width).forward(x, scale=scale)" in exercise.scenarios
    assert "scenarios.run_layer_forward," in (exercise.directory / "cases.py").read_text()


def test_hidden_tests_of_a_python_file_stay_out_of_the_stub(tmp_path):
    text = make_function("f") + "f(1)\n### BEGIN HIDDEN TESTS\nf(777)\n### END HIDDEN TESTS\n"
    assert create_exercise(tmp_path, text) == 0
    assert load_exercise(tmp_path / "course", "lab").stub.endswith("return y\nf(1)\n")
