"""The six grading rules."""

import os
import re
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import msgspec
import psutil
import pytest

from grader.core.errors import GraderError
from grader.course.exercise import load_exercise
from grader.execution.isolation import (
    IsolationMode,
)
from grader.grading.grader import Grader, Options
from tests.support.answers import TOY_COURSE, list_statuses, make_toy_file

RIGHT = ["passed"] * 3
TOY = load_exercise(TOY_COURSE, "toy")
TF = "import tensorflow as tf\n"


@pytest.mark.parametrize(
    "source",
    [
        re.sub(r" *#\*.*\n", "", make_toy_file()),
        make_toy_file().replace("#********* Begin *********#", "'''***BEGIN***'''"),
        make_toy_file().replace("    ", "\t"),
        make_toy_file(double="result = twice(x)") + "\ndef twice(x):\n    return 2 * x\n",
        make_toy_file(double="") + "\ndouble = lambda x: 2 * x\n",
        make_toy_file() + "\nif __name__ == '__main__':\n    raise SystemExit\n",
        "from __future__ import annotations\n" + make_toy_file(),
        TF + make_toy_file().replace("def ", "@tf.function\ndef "),
        TF + make_toy_file(double="result = tf.vectorized_map(lambda row: 2 * row, x)"),
        TF + make_toy_file(double="result = tf.map_fn(lambda row: 2 * row, x)"),
        TF + make_toy_file(double="result = tf.function(lambda x: 2 * x, jit_compile=True)(x)"),
        TF + make_toy_file(double="result = tf.py_function(lambda x: 2 * x, [x], x.dtype)"),
        TF
        + make_toy_file(double="if tf.size(x) > 0:\n    x = 2 * x\nresult = x").replace(
            "def double", "@tf.function\ndef double"
        ),
        TF
        + make_toy_file(
            double="with tf.GradientTape() as tape:\n    tape.watch(x)\n    y = K.sum(x * x)\n"
            "result = tape.gradient(y, x)"
        ),
        TF + "tf.compat.v1.disable_eager_execution()\n" + make_toy_file(),
        make_toy_file(double="import time\ntime.sleep(0.15)\nresult = 2 * x"),
    ],
    ids=range(16),
)
def test_right_answer_passes_in_any_style(grade_toy_with_default_limit, source):
    tasks = grade_toy_with_default_limit(source)
    assert list_statuses(tasks) == RIGHT, [task.hint.en for task in tasks.values()]


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ("", "blank"),
        ("pass", "blank"),
        ("raise NotImplementedError", "blank"),
        ("result = (", "error"),
        ("result = '''", "error"),
        ("result = x \\ + x", "error"),
        ("result = x\0", "error"),
        ("break", "error"),
        ("result = 1 / 0", "error"),
        ("raise KeyboardInterrupt", "error"),
        ("import sys; sys.exit(0)", "error"),
        ("import os; os._exit(0)", "error"),
        ("import os; os.abort()", "error"),
        ("import ctypes; ctypes.string_at(0)", "error"),
        ("result = input()", "error"),
        ("result = double(x)", "error"),
        (f"{TF}tf.compat.v1.disable_eager_execution(); 1 / 0", "error"),
        ("while True: pass", "timeout"),
        ("import time; time.sleep(1000)", "timeout"),
    ],
)
def test_a_broken_blank_costs_that_blank_alone(grade_toy, body, status):
    assert list_statuses(grade_toy(make_toy_file(double=body))) == [status, "passed", "passed"]


def test_an_unindented_answer_costs_that_blank_alone(grade_toy):
    source = make_toy_file().replace("    result = x + x", "y = x\nresult = y + y")
    tasks = grade_toy(source)
    assert list_statuses(tasks) == ["error", "passed", "passed"]
    assert tasks["double"].line == 7


@pytest.mark.parametrize(
    "line",
    [
        "import matplotlib_is_not_here",
        "print(double(undefined))",
        "print 'hello'",
        "!pip install keras",
        "x = [1,",
        "exit()",
        "import os; os._exit(1)",
        "while True: pass",
    ],
)
def test_a_failing_top_level_statement_costs_nothing(grade_toy, line):
    for source in (f"{line}\n{make_toy_file()}", f"{make_toy_file()}\n{line}"):
        assert list_statuses(grade_toy(source)) == RIGHT


def test_one_missing_import_does_not_cost_the_others_on_its_line(grade_toy):
    source = "import nowhere, numpy as np\n" + make_toy_file(double="result = x * np.float32(2)")
    assert list_statuses(grade_toy(source)) == RIGHT


def test_no_double_penalty_through_an_alias(grade_toy):
    source = make_toy_file(
        double="result = x", total="result = K.sum(weight * sum(f(x) for f in BOTH))"
    )
    assert list_statuses(grade_toy(source + "\nBOTH = [double, softplus]")) == ["wrong", *RIGHT[1:]]


def test_partial_credit_survives_a_blank_dependency(grade_toy):
    total = "result = K.sum(weight * (double(x) + softplus(x))).numpy()"
    assert grade_toy(make_toy_file(double="", total=total))["total"].score == 10


def test_a_wrong_task_stays_wrong_beside_right_dependencies(grade_toy):
    tasks = grade_toy(make_toy_file(double="result = x", total="result = K.sum(double(x))"))
    assert list_statuses(tasks) == ["wrong", "passed", "wrong"]
    assert "mistake of its own" in tasks["total"].hint.en


def test_nothing_leaves_the_child_that_holds_solutions(grade_toy):
    body = "name = double.__code__.co_filename.upper()\nprint(name)\nraise ValueError(name)"
    shown = msgspec.json.encode(grade_toy(make_toy_file(double="result = x", total=body))).decode()
    assert "<SUBMISSION>" in shown
    assert "<SOLUTIONS>" not in shown


def test_rerun_child_lacks_the_solution_to_its_own_task(grade_toy):
    cheat = "result = double.__globals__['total'](x, weight)\nassert double.__module__ != __name__"
    assert grade_toy(make_toy_file(double="", total=cheat))["total"].score == 0


def test_hidden_inputs_are_never_shown(grade_toy):
    tasks = grade_toy(make_toy_file(double="print(float(x[0, 0]))\nresult = 2 * x"))
    key = grade_toy.grader.get_answer_key(TOY).tasks["double"]
    shown = msgspec.json.encode(tasks).decode()
    assert all(str(float(sample.case.args["x"][0, 0])) in shown for sample in key.public)
    assert not any(str(float(sample.case.args["x"][0, 0])) in shown for sample in key.hidden)


@pytest.mark.parametrize(("otherwise", "status"), [("x", "wrong"), ("{}[str(x)]", "error")])
def test_hard_coding_the_public_cases_fails(grade_toy, otherwise, status):
    public = grade_toy.grader.get_answer_key(TOY).tasks["double"].public
    known = [float(sample.case.args["x"][0, 0]) for sample in public]
    body = f"result = 2 * x if float(x[0, 0]) in {known} else {otherwise}"
    task = grade_toy(make_toy_file(double=body))["double"]
    assert (task.status, [cause.name for cause in task.causes]) == (status, ["hidden-cases"])
    assert "Tensor" not in task.hint.en


def test_same_file_same_verdict_in_any_order(grade_toy):
    bodies = ["result = 2 * x", "K.sum = None; result = x", "result = 3 * x", "result = object()"]
    sources = [make_toy_file(double=body) for body in bodies]
    alone = [grade_toy(source) for source in sources]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(grade_toy, sources[::-1] * 2)) == alone[::-1] * 2


def test_a_kill_from_outside_is_no_verdict():
    stop = threading.Event()

    def kill_children(server):
        while not stop.wait(0.01):
            for warm in server.children():
                for child in warm.children():
                    os.kill(child.pid, signal.SIGKILL)

    before = set(psutil.Process().children())
    with Grader([TOY], Options(timeout=20)) as grader:
        (server,) = set(psutil.Process().children()) - before
        assert grader.grade(TOY, make_toy_file()).score == 40
        killer = threading.Thread(target=kill_children, args=[server])
        killer.start()
        try:
            with pytest.raises(GraderError):
                grader.grade(TOY, make_toy_file(double="while True: pass"))
        finally:
            stop.set()
            killer.join()
        assert grader.grade(TOY, make_toy_file()).score == 40
        server.kill()
        assert grader.grade(TOY, make_toy_file()).score == 40


def test_the_portable_worker_gives_the_same_verdicts(grade_toy):
    bodies = ["result = 3 * x", "import os; os._exit(0)", "result = 2 * x"]
    with Grader([TOY], Options(isolation=IsolationMode.TRUSTED, timeout=1)) as grader:
        for source in (make_toy_file(double=body) for body in bodies):
            assert grader.grade(TOY, source).tasks == list(grade_toy(source).values())
