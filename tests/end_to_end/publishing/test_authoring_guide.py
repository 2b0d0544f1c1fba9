"""Follows docs/authoring.md by running its code blocks, then answers the exercise that it builds."""

import io
import re
import shlex
from contextlib import chdir, redirect_stderr, redirect_stdout
from pathlib import Path

import numpy as np
import pytest
from markdown_it import MarkdownIt
from msgspec import structs

from grader import authoring
from grader.core.exercise import Settings, Task
from grader.course.exercise import load_exercise
from grader.grading.grader import Grader, Options
from tests.support.answers import fill_blanks
from tests.support.commands import read_submissions
from tests.support.lms_downloads import save_files
from tests.support.notebooks import format_notebook, make_code
from tests.support.store_factories import call_grader, read_rows

DOCS = Path(__file__).parents[3] / "docs"
GUIDE = (DOCS / "authoring.md").read_text(encoding="utf-8")
BLOCKS = [token for token in MarkdownIt().parse(GUIDE) if token.type == "fence"]
FILE_LINE = re.compile(r"# (Add to )?(\S+\.\w+)\n")
PRODUCTS = "ops.matmul(q, ops.transpose(k, (0, 2, 1)))"
RIGHT = {
    "scores": "logits = ops.einsum('bqd,bkd->bqk', q / q.shape[2] ** 0.5, k)",
    "masked_softmax": (
        "x = logits - 1e4 * (1 - mask)\n"
        "e = ops.exp(x - ops.max(x, -1, keepdims=True))\n"
        "weights = e / ops.sum(e, -1, keepdims=True)"
    ),
    "attention": "output = masked_softmax(scores(q, k), mask) @ v",
}
OVERFLOWS = "e = ops.exp(logits) * mask\nweights = e / ops.sum(e, -1, keepdims=True)"
SOFTMAX = """import numpy as np
def linear_forward(x, w, b):
    return np.dot(x, w) + b, {"input": x, "weights": w}
def linear_backward(dout, cache):
    return dout.dot(cache["weights"].T), np.einsum("nf,nc->fc", cache["input"], dout), sum(dout)
def cross_entropy(logits, labels):
    return np.mean([np.logaddexp.reduce(row) - row[y] for row, y in zip(logits, labels)])
stability = "The factor cancels."
"""
REGRESSION = """import numpy as np
def huber(predictions, targets, delta):
    clipped = np.clip(predictions - targets, -delta, delta)
    return np.mean(clipped * (predictions - targets - clipped / 2))
class Momentum:
    def __init__(self, lr, mu):
        self.lr, self.mu, self.v = lr, mu, 0
    def step(self, w, grad):
        self.v = grad + self.v * self.mu
        return w - self.v * self.lr
"""
SUBMISSIONS = {
    "submissions/ada.py": SOFTMAX,
    "submissions/bo.ipynb": format_notebook(make_code(SOFTMAX.replace("np.mean", "np.sum"))),
    "submissions/cy.py": SOFTMAX.replace("sum(dout)", "dout.mean(0)"),
    "regression/ada.py": REGRESSION,
    "regression/bo.py": REGRESSION.replace("self.v * self.mu", "self.v"),
    "regression/cy.py": REGRESSION.replace("clipped / 2", "clipped"),
}


@pytest.fixture(scope="module")
def guide_course(tmp_path_factory):
    """The course that the guide builds, and what its commands print."""
    directory, output = tmp_path_factory.mktemp("guide"), io.StringIO()
    (directory / "docs").symlink_to(DOCS)
    save_files(directory, SUBMISSIONS)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(directory / "cache"))
        with chdir(directory), redirect_stdout(output), redirect_stderr(output):
            for block in BLOCKS:
                if target := FILE_LINE.match(block.content):
                    with Path(target[2]).open("a" if target[1] else "w", encoding="utf-8") as file:
                        file.write(block.content)
                for line in block.content.splitlines() if block.info == "sh" else ():
                    assert call_grader(*shlex.split(line)[1:]) == 0, output.getvalue()
        yield directory / "course", output.getvalue()


@pytest.fixture(scope="module")
def grade_attention(guide_course):
    exercise = load_exercise(guide_course[0], "attention")
    with Grader([exercise], Options()) as grader:
        yield (
            lambda **bodies: (
                grader.grade(exercise, fill_blanks(exercise.stub, RIGHT | bodies)).tasks
            )
        )


def test_the_guide_ends_with_a_verified_exercise(guide_course):
    assert "attention: 34 points, calls scores, masked_softmax" in guide_course[1]
    assert re.search(r"catch ([1-9]\d+) of \1 automatic mutants", guide_course[1])
    assert "the lessons still say TODO" in guide_course[1]
    assert "100/100" in guide_course[1]


def test_an_nbgrader_notebook_ends_as_a_graded_class(guide_course):
    directory = guide_course[0].parent
    header, *rows = read_rows(directory / "grades.csv", "utf-8-sig")
    assert {row[0]: row[header.index("softmax")] for row in rows} == {
        "ada": "10",
        "bo": "",
        "cy": "",
    }
    scores = {each["student"]: each["score"] for each in read_submissions(directory / "results")}
    assert scores == {"ada": 10, "bo": 5, "cy": 6}
    handout = b"".join(path.read_bytes() for path in directory.glob("handout/**/*.*"))
    assert b"def cross_entropy" in handout
    for secret in (b"shifted", b"7.375", np.float64(7.375).tobytes(), b"same factor"):
        assert secret not in handout


def test_an_otter_notebook_ends_as_a_graded_class(guide_course):
    course = guide_course[0]
    arguments = ["--course", course, "--exercise", "regression", "--out", course.parent / "out"]
    assert call_grader("grade", course.parent / "regression", *arguments) == 0
    scores = {each["student"]: each["score"] for each in read_submissions(course.parent / "out")}
    assert scores == {"ada": 8, "bo": 3, "cy": 5}


def test_it_takes_under_40_lines_besides_the_solution_and_lesson():
    blocks = [block.content for block in BLOCKS if re.match("# (Add to )?course/", block.content)]
    assert len(blocks) == 3
    assert sum(block.count("\n") for block in blocks) < 40


def test_an_answer_in_another_style_passes(grade_attention):
    assert [task.status for task in grade_attention()] == ["passed"] * 3


@pytest.mark.parametrize(
    ("task", "body", "status", "hint"),
    [
        ("scores", f"logits = {PRODUCTS}", "wrong", "plain dot products"),
        ("attention", RIGHT["attention"] + "[:3]", "error", "v[:3]"),
        ("scores", "logits = ops.einsum('bqd,bkd->bkq', q, k)", "wrong", "shape (3, 4, 6)"),
        ("scores", f"logits = ops.squeeze({PRODUCTS}) / q.shape[2]**0.5", "wrong", "squeeze"),
        ("masked_softmax", "weights = ops.softmax(logits)", "wrong", "involves mask"),
        ("masked_softmax", OVERFLOWS, "partial", "logits from -200 to 200"),
        ("attention", RIGHT["attention"] + ".numpy()", "partial", "no gradient reaches v"),
    ],
)
def test_a_mistake_costs_its_own_task_and_gets_a_hint(grade_attention, task, body, status, hint):
    [failed] = [result for result in grade_attention(**{task: body}) if result.status != "passed"]
    assert (failed.name, failed.status) == (task, status)
    assert hint in failed.hint.en


def get_code_block(name):
    [code] = [block.content for block in BLOCKS if f"def {name}(" in block.content]
    return code


def test_the_example_of_built_cases():
    class Solution:
        def scores(q, k):
            """Only its signature matters."""

    namespace = {"solution": Solution}
    exec(get_code_block("cases").replace("import solution", ""), namespace)
    *declared, built = namespace["cases"](np.random.default_rng(0))
    assert (declared[0].args["k"].shape, built.name.en) == ((3, 6, 5), "all zeros")


def test_the_example_of_accept():
    exec(get_code_block("leading_eigenvector"), namespace := {})
    vector = np.array([0.6, 0.8])
    objections = [
        namespace["leading_eigenvector"]({}, {"value": vector}, {"value": factor * vector})
        for factor in (1, -1, 2, np.nan)
    ]
    assert [bool(objection) for objection in objections] == [False, False, True, True]


def test_every_public_name_is_documented():
    internal = {"Build", "Edit", "Observation"}  # Type names, and the case of a network.
    assert [name for name in set(authoring.__all__) - internal if name not in GUIDE] == []


def test_every_setting_is_documented():
    names = [field.name for struct in (Settings, Task) for field in structs.fields(struct)]
    assert [name for name in names if not re.search(rf"`\[*{name}\]*`", GUIDE)] == []
