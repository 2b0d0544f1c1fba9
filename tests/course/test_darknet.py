"""The darknet53 exercise on whole files, through the sandbox."""

# ruff: noqa: F811
import ast
import re

import pytest

from grader.classroom.reports import lesson, pages
from grader.core.paths import BUNDLED
from grader.core.results import Result
from grader.core.submission import Submission
from grader.course.source.definitions import get_definition_source
from grader.grading.grader import Grader, Options
from grader.publishing.verify.results import read_answers
from grader.text import LANGUAGES
from tests.support.answers import fill_blanks
from tests.support.browser import PHONE, chromium, has_horizontal_overflow, page  # noqa: F401
from tests.support.networks import EXERCISE, MISTAKES, edit_solution, make_wrong_answer

RIGHT = read_answers(EXERCISE, "right_answers")


@pytest.fixture(scope="module")
def grader():
    with Grader([EXERCISE], Options(device="cpu")) as grader:
        yield grader


def get_failed_tasks(verdict):
    return {task.name: task for task in verdict.tasks if task.status != "passed"}


@pytest.mark.parametrize("name", RIGHT)
def test_right_answers_pass(grader, name):
    verdict = grader.grade(EXERCISE, RIGHT[name])
    assert (get_failed_tasks(verdict), verdict.score, verdict.device) == ({}, 100, "cpu")


def test_stub_is_blank_and_its_helpers_are_the_references(grader):
    assert {task.status for task in grader.grade(EXERCISE, EXERCISE.stub).tasks} == {"blank"}

    def remove_annotations(source, name):
        tree = ast.parse(get_definition_source(source, name))
        for node in ast.walk(tree):
            node.annotation = node.returns = None
        return ast.unparse(tree)

    for name in ("compose", "stage_output"):
        assert remove_annotations(EXERCISE.stub, name) == remove_annotations(
            EXERCISE.solution, name
        )


def test_stub_imports_what_an_answer_in_keras_yolo3s_style_needs(grader):
    answer = RIGHT["layer_indices.py"]
    bodies = {
        task.name: "\n".join(
            map(ast.unparse, ast.parse(get_definition_source(answer, task.name)).body[0].body)
        )
        for task in EXERCISE.tasks
    }
    assert grader.grade(EXERCISE, fill_blanks(EXERCISE.stub, bodies)).score == 100


def test_wrong_helper_costs_its_own_task_only(grader):
    [task] = get_failed_tasks(grader.grade(EXERCISE, make_wrong_answer("same-padding"))).values()
    assert (task.name, task.status) == ("resblock_body", "wrong")
    assert MISTAKES["same-padding"].hint.en in task.hint.en
    assert "One stage" in task.hint.en


def test_index_that_no_longer_fits_gets_a_hint(grader):
    source = RIGHT["layer_indices.py"].replace("[152]", "[153]")
    [task] = get_failed_tasks(grader.grade(EXERCISE, source)).values()
    assert (task.name, task.status) == ("yolo_body", "error")
    assert "[153]" in source.split("\n")[task.line - 1]
    assert "by its index" in task.hint.en


def test_report_shows_the_networks_side_by_side(grader, page):
    source = make_wrong_answer("four-blocks")
    verdict = grader.grade(EXERCISE, source)
    [task] = get_failed_tasks(verdict).values()
    [picture] = task.pictures
    index = picture.first_difference
    assert picture.expected[:index] == picture.received[:index]
    assert (picture.expected[index], picture.received[index]) == (
        "#62 Conv2D 1×1 128",
        "#62 Conv2D 3×3 512 /2",
    )
    result = Result(
        exercise="darknet53", submission=Submission(student="a", source=source), verdict=verdict
    )
    page.set_viewport_size(PHONE)
    page.set_content(pages.render_student_page([result], "zh"))
    assert "第 3 阶段有 4 个残差块，应为 8 个" in page.inner_text("body")
    assert "3×3 512" in page.inner_text(".first-difference")
    assert not has_horizontal_overflow(page)


@pytest.mark.parametrize("language", LANGUAGES)
def test_lesson_renders_and_links_each_task(page, language):
    text = (EXERCISE.directory / f"lesson.{language}.md").read_text(encoding="utf-8")
    assert len(re.findall(r"^## ", text, re.MULTILINE)) == 4
    sections = [task.section.localize(language) for task in EXERCISE.tasks]
    assert re.findall(r"^### (.*)", text, re.MULTILINE) == sections
    assert not re.search(r"Conv2D\(|ZeroPadding2D|Concatenate|```python", text)
    page.set_viewport_size(PHONE)
    page.set_content(lesson.render_lesson_page(text, language))
    assert not has_horizontal_overflow(page)
    assert not set("$\\&*") & set(page.inner_text("main"))
    targets = page.eval_on_selector_all(
        "a[href^='#']",
        "links => links.map(a => document.getElementById(decodeURI(a.hash.slice(1))).innerText)",
    )
    assert targets == sections


@pytest.mark.parametrize(
    ("old", "new", "task_name"),
    [
        ("Add()", "Add(name=f'sum{_}')", "resblock_body"),
        ("BatchNormalization()", "BatchNormalization(name='norm')", "DarknetConv2D_BN_Leaky"),
        ("(out_filters, 1)", "(out_filters, 1, name='prediction')", "make_last_layers"),
        ("Concatenate()", "Concatenate(name='route')", "yolo_body"),
    ],
)
def test_fixed_layer_name_costs_only_the_task_that_gives_it(grader, old, new, task_name):
    [task] = get_failed_tasks(grader.grade(EXERCISE, EXERCISE.solution.replace(old, new))).values()
    assert (task.name, [cause.name for cause in task.causes]) == (task_name, ["layer-names"])


def test_zero_kernels_cost_only_the_convolution(grader):
    source = (BUNDLED / "tests/data/verdicts/darknet53_zero_kernels.py").read_text()
    [task] = get_failed_tasks(grader.grade(EXERCISE, source)).values()
    assert (task.name, task.status) == ("DarknetConv2D", "wrong")
    assert "initial kernel is zero" in task.hint.en


def test_verdicts_are_equal_with_and_without_the_fast_path(grader):
    """A marker in `printed` shows which way each sandbox ran."""
    probe = "print(keras.Layer.__setattr__.__module__.partition('.')[0])\n    downsamples ="
    sources = [
        RIGHT["lambdas.py"],
        RIGHT["custom_layer.py"],
        RIGHT["sequential.py"].replace("num_filters // 2", "num_filters"),
        edit_solution("DarknetConv2D", {"downsamples =": probe}),
    ]
    with Grader([EXERCISE], Options(device="cpu", use_fast_path=False)) as plain_grader:
        plain = [plain_grader.grade(EXERCISE, source) for source in sources]
    fast = [grader.grade(EXERCISE, source) for source in sources]
    assert fast[:-1] == plain[:-1]
    assert [v[-1].tasks[0].printed.split()[0] for v in (fast, plain)] == ["grader", "keras"]
