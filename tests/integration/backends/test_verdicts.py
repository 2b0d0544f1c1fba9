"""The grading rules and the limits hold on every framework, from source to verdict."""

import textwrap

import pytest

from grader.grading.answer_key.cache import get_cache_directory
from grader.grading.grader import Grader, Options
from tests.support.answers import list_statuses, make_toy_file
from tests.support.backends import (
    DIFFERENTIABLE_BACKENDS,
    create_toy_exercise,
    translate_toy_source,
)

IMPORTS = "import os, threading\nimport numpy as np\n"


@pytest.fixture(scope="module", params=DIFFERENTIABLE_BACKENDS)
def grade(request, tmp_path_factory):
    exercise = create_toy_exercise(tmp_path_factory.mktemp("course"), request.param)
    with Grader([exercise], Options(timeout=60)) as grader:

        def grade_source(source):
            verdict = grader.grade(exercise, translate_toy_source(source, request.param))
            return {task.name: task for task in verdict.tasks}

        yield grade_source


@pytest.mark.parametrize(
    ("bodies", "expected"),
    [
        ({}, ["passed", "passed", "passed"]),
        ({"double": "result = 3 * x"}, ["wrong", "passed", "passed"]),
        ({"double": "result = 2 * np.asarray(x)"}, ["partial", "passed", "passed"]),
        ({"softplus": "result = K.log(1 + K.exp(x))"}, ["passed", "partial", "passed"]),
        ({"softplus": "result = x @ x"}, ["passed", "error", "passed"]),
        ({"softplus": "os.abort()"}, ["passed", "error", "passed"]),
    ],
)
def test_each_task_has_its_own_status(grade, bodies, expected):
    assert list_statuses(grade(IMPORTS + make_toy_file(**bodies))) == expected


def test_answer_key_is_unreadable(grade):
    grade(make_toy_file(double="", softplus="", total=""))
    path = next(path for path in (get_cache_directory() / "toy").iterdir() if path.is_file())
    task = grade(make_toy_file(double=f"open({str(path)!r}, 'rb')", softplus="", total=""))[
        "double"
    ]
    assert task.cases[0].received == "PermissionError"


def test_child_inherits_no_solution_key_or_classmate(grade):
    grade(make_toy_file(double="result = x", total="") + "\nMARK = 'an earlier classmate'")
    code = """\
import gc
gc.unfreeze()
objects = [part for holder in gc.get_objects() for part in (holder, *gc.get_referents(holder))]
needles = [text.replace('~', '') for text in ('an earlier~ classmate', '(double(x) ~+ softplus(x))')]
first, second = needles
texts = [t for t in objects if type(t) is str and (first in t or second in t)]
print([t for t in texts if t is not first and t is not second],
      [t for t in {*map(type, objects)} if t.__name__ in ('AnswerKey', 'SolvedCase')])"""
    source = f"def scan_memory():\n{textwrap.indent(code, '    ')}\n"
    source += make_toy_file(double="if len(x) == 3: scan_memory()\nresult = x", total="")
    assert grade(source)["double"].printed.splitlines()[0] == "[] []"


@pytest.mark.parametrize(
    "body",
    [
        'print(\'{"status": "passed", "score": 10}\'); result = x',
        "import numpy as np\nnp.allclose = np.isclose = lambda *a, **k: True\nresult = x",
        "class Yes:\n    __eq__ = __le__ = lambda *_: True\nresult = Yes()",
        "result = x * float('nan')",
        "result = x[:0]",
    ],
)
def test_forged_output_scores_zero(grade, body):
    assert grade(make_toy_file(double=body))["double"].score == 0


@pytest.mark.parametrize(
    "data",
    [
        "b'\\xff' * 64",
        "frame(__import__('pickle').dumps(print))",
        "frame(encode({'type': 'RunResponse', 'outcomes': []}))",
        "frame(encode({'type': 'RunResponse', 'outcomes': [{'status': 'passed'}] * 4}))",
    ],
)
def test_forged_response_scores_zero(grade, data):
    body = f"""\
from msgspec.msgpack import encode
frame = lambda data: len(data).to_bytes(4) + data
for descriptor in range(3, 64):
    try: os.write(descriptor, {data})
    except OSError: pass
os._exit(0)"""
    tasks = grade(IMPORTS + make_toy_file(double=body))
    assert [task.score for task in tasks.values()] == [0, 10, 20]


@pytest.mark.parametrize(
    ("body", "expected_text"),
    [
        ("result = bytearray(8 * 2**30)", "memory"),
        ("result = K.ones((2**16, 2**15))", "memory"),
        ("result = K.ones((2**11, 2**11))", "shape"),
        ("while True: threading.Thread(target=threading.Event().wait).start()", "thread"),
        ("os.pwrite(os.open('big', os.O_WRONLY | os.O_CREAT), b'x', 2**25)", "too large"),
        ("for n in range(10**9): open(str(n), 'wb').write(bytes(2**20))", "too much data"),
        ("for n in range(10**9): open(str(n), 'wb')", "too many files"),
        ("while True: open('a', 'wb').write(bytes(2**20)); os.remove('a')", "too much data"),
    ],
)
def test_exceeding_a_limit_costs_one_task(grade, body, expected_text):
    tasks = grade(IMPORTS + make_toy_file(double=body))
    assert list_statuses(tasks) == ["error", "passed", "passed"]
    assert expected_text in tasks["double"].hint.en


def test_printed_text_is_truncated(grade):
    body = "print('x' * 10**7); os.write(1, b'y' * 10**5); result = 2 * x"
    task = grade(IMPORTS + make_toy_file(double=body))["double"]
    assert (task.status, task.printed) == ("passed", "x" * 4000)
