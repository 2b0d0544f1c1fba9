"""`grader new` on notebooks: points, prose, written answers, and what students must not see."""

import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from grader.course.exercise import load_exercise
from grader.course.lessons import load_lessons
from grader.publishing.verify.lessons import check_sections
from tests.support.notebooks import (
    format_notebook,
    make_cell,
    make_code,
    make_markdown,
    make_otter_question,
    run_new,
)


def make_answer(name, expression="x"):
    return (
        f"def {name}(x):\n    ### BEGIN SOLUTION\n    # SECRET remark\n"
        f"    return {expression}, 'SECRET'\n    ### END SOLUTION"
    )


def make_test(source, points):
    return make_code(source, grade=True, points=points, grade_id="test")


def import_notebook(directory, *cells):
    """Also checks that nothing marked SECRET reaches a file that students get."""
    assert run_new(directory, format_notebook(*cells), "--no-run") == 0
    exercise = load_exercise(directory / "course", "lab")
    assert "SECRET" not in exercise.stub + exercise.scenarios + str(load_lessons(exercise))
    assert check_sections(exercise).errors == []
    return exercise


def list_points(exercise):
    return [(task.name, task.points, task.manual) for task in exercise.tasks]


NBGRADER_CELLS = [
    make_markdown('# The "first" lab\n![plot](plot.png)'),
    make_code("!pip install absent\nimport absent_package\nimport numpy as np\nEPS = 1e-3"),
    make_code("data = absent_package.load()\nscale = 2\ndef show():\n    print(data)"),
    make_markdown("## Part `A`"),
    make_code(make_answer("first", "x * scale"), solution=True, grade_id="a"),
    make_code("first(10)"),
    make_test("first(1)\n### BEGIN HIDDEN TESTS\nfirst('SECRET')\n### END HIDDEN TESTS", 1.5),
    make_test("### AUTOTEST first(2)", 1),
    make_markdown("## Part B\n### BEGIN SOLUTION\nSECRET\n### END SOLUTION"),
    make_code(
        "def helper(x):\n    return 'SECRET'\ndef second(x):\n    'SECRET'\n    return helper(first(x))",
        solution=True,
    ),
    make_test("assert second(1) == first(1)", 4),
    make_markdown("SECRET \\underline", solution=True, grade=True, points=2, grade_id="why-so"),
    make_markdown(
        "Plot it.\n=== BEGIN MARK SCHEME ===\nSECRET\n=== END MARK SCHEME ===",
        task=True,
        points=3,
        grade_id="cell-9385",
    ),
    make_code("best = 'SECRET'.lower()", solution=True, grade_id="best"),
    make_test("assert best", 0.25),
    make_test("assert first(best)", 0.5),
    make_code(make_answer("essay"), solution=True, grade=True, points=5),
]


def test_nbgrader_points_follow_the_test_cells(tmp_path):
    assert list_points(import_notebook(tmp_path, *NBGRADER_CELLS)) == [
        ("first", 2.5, False),
        ("second", 4, False),
        ("why_so", 2, True),
        ("answer_2", 3, True),
        ("best_answer", 0.75, True),
        ("essay", 5, True),
    ]


def test_nbgrader_prose_becomes_the_lesson(tmp_path):
    exercise = import_notebook(tmp_path, *NBGRADER_CELLS)
    lesson = load_lessons(exercise)["en"]
    assert exercise.settings.title.en == 'The "first" lab'
    assert [task.section.en for task in exercise.tasks[:2]] == ["Part A", "Part B"]
    assert "```python\nfirst(10)\n```" in lesson
    assert "Plot it.\n\nAnswer in the string `answer_2`." in lesson
    assert "SECRET \\underline" in exercise.solution


def test_the_stub_has_only_code_that_can_run_alone(tmp_path, capsys):
    stub = import_notebook(tmp_path, *NBGRADER_CELLS).stub
    exec(stub, namespace := {})
    assert {"np", "EPS", "scale", "first", "second", "why_so"} <= namespace.keys()
    assert not {"helper", "show", "data"} & namespace.keys()
    omissions = capsys.readouterr().out.partition("Not imported:")[2]
    for item in ("plot.png", "import absent_package", "def show", "the tests of best"):
        assert item in omissions


@pytest.mark.parametrize("is_fenced", [False, True])
def test_otter_questions(tmp_path, is_fenced):
    config = '""" # BEGIN TEST CONFIG\npoints: {}\n""" # END TEST CONFIG\n'
    questions = [
        ("name: q1", "## One", [make_code("def a(x):\n    return 'SECRET' # SOLUTION")], ["a(1)"]),
        (
            "name: q2\npoints: 10",
            "## Two",
            [make_code(make_answer("b")), make_code(make_answer("c")), make_code(make_answer("d"))],
            ["# HIDDEN\nb('SECRET')"],
        ),
        (
            "name: q3",
            "Three",
            [make_code("def e(x):\n    return 'SECRET'"), make_markdown("SECRET")],
            [config.format(2) + "e(1)", config.format(0.5) + "e(2)", "e(3)"],
        ),
        ("name: q4\npoints: [1, 2]", "Four", [make_code("n = 'SECRET' # SOLUTION")], ["n", "n"]),
        ("name: q5\nmanual: true\npoints: 2", "Five", [make_markdown("SECRET")], []),
    ]
    exercise = import_notebook(
        tmp_path,
        make_cell("raw", "# ASSIGNMENT CONFIG\ngenerate:\n  token: SECRET"),
        make_code("import otter\ngrader = otter.Notebook()"),
        make_markdown("# IGNORE\nSECRET"),
        make_code("print(1)\nprint('SECRET') # IGNORE\n# BEGIN IGNORE\n'SECRET'\n# END IGNORE"),
        *(cell for question in questions for cell in make_otter_question(*question, is_fenced)),
    )
    assert list_points(exercise) == [
        ("a", 1, False),
        ("b", 3.33, False),
        ("c", 3.34, False),
        ("d", 3.33, False),
        ("e", 2.5, False),
        ("q4", 3, True),
        ("q5", 2, True),
    ]
    assert "otter" not in exercise.stub + load_lessons(exercise)["en"]


def test_an_otter_prompt_cell_is_part_of_the_lesson(tmp_path):
    cells = make_otter_question("name: q1", "Text", [make_code(make_answer("f"))])
    prompt = make_code("def f(x):\n    ...")
    cells[2:2] = make_cell("raw", "# BEGIN PROMPT"), prompt, make_cell("raw", "# END PROMPT")
    assert "```python\ndef f(x):" in load_lessons(import_notebook(tmp_path, *cells))["en"]


def test_markers_with_no_break_spaces_still_hide_the_answer(tmp_path):
    source = f"{make_answer('f')}\n### BEGIN HIDDEN TESTS\nK = 'SECRET'\n### END HIDDEN TESTS"
    for word in ("BEGIN", "END", "HIDDEN"):
        source = source.replace(f"{word} ", f"{word}\xa0")
    assert list_points(import_notebook(tmp_path, make_code(source))) == [("f", 100, False)]


def test_a_notebook_with_only_markers_shares_100_points(tmp_path):
    answer = "def f(x):\n    ### START CODE HERE ###\n    y = 'SECRET'\n    ### END CODE HERE ###"
    exercise = import_notebook(tmp_path, make_markdown("# 第一课\n实现函数。"), make_code(answer))
    assert list_points(exercise) == [("f", 100, False)]
    assert list(load_lessons(exercise)) == ["zh"]


def test_an_answer_without_points_is_no_task(tmp_path, capsys):
    exercise = import_notebook(
        tmp_path,
        make_code(make_answer("graded"), solution=True),
        make_test("graded(1)", 2),
        make_code(make_answer("optional"), solution=True),
    )
    assert list_points(exercise) == [("graded", 2, False)]
    assert "optional as a task: the source gives it no points" in capsys.readouterr().out


QUESTION = make_otter_question("name: q1", "Text", [make_code(make_answer("f"))])


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (QUESTION[:-1], "cell 1, line 1: this BEGIN QUESTION has no END QUESTION"),
        (QUESTION[:4] + QUESTION[5:], "cell 5, line 1: expected END SOLUTION before this BEGIN"),
        (
            make_otter_question("points: 1", "", [make_code("x")]),
            "cell 1, line 1: invalid Otter configuration",
        ),
        (
            make_otter_question("name: [", "", [make_code("x")]),
            "cell 1, line 1: invalid Otter configuration",
        ),
        (
            [make_markdown("```\nBEGIN QUESTION\nname: q1\n```"), make_code("x")],
            "format of Otter 3",
        ),
        ([make_code("x = 1"), make_code(make_answer("f", "("))], "cell 2, line 4: invalid syntax"),
        ([make_code("x = 1"), make_markdown("BEGIN SOLUTION")], "cell 2, line 1: this BEGIN"),
        ([make_code("x = 1"), make_test("x", -1)], "is not a valid notebook"),
        (
            [
                make_code(
                    "def f():\n    # YOUR CODE HERE\n    raise NotImplementedError()", solution=True
                )
            ],
            "Use the instructor's version",
        ),
    ],
)
def test_an_invalid_notebook_names_its_cell_and_writes_nothing(tmp_path, capsys, cells, message):
    assert run_new(tmp_path, format_notebook(*cells), "--no-run") == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "course").exists()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_notebook_saved_on_windows_gives_the_same_exercise(tmp_path, encoding):
    expected = import_notebook(tmp_path, *NBGRADER_CELLS)
    cells = [c | {"source": "".join(c["source"]).replace("\n", "\r\n")} for c in NBGRADER_CELLS]
    text = json.dumps({"cells": cells}, indent=1).replace("\n", "\r\n")
    assert run_new(tmp_path, text, "--no-run", name="copy", encoding=encoding) == 0
    actual = load_exercise(tmp_path / "course", "copy")
    assert (actual.stub, actual.tasks) == (expected.stub, expected.tasks)
    assert load_lessons(actual) == load_lessons(expected)


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from([*NBGRADER_CELLS, make_code(""), make_markdown("")]), max_size=8))
def test_any_cell_order_gives_a_message_or_an_exercise_without_secrets(tmp_path_factory, cells):
    directory = tmp_path_factory.mktemp("notebook")
    if run_new(directory, format_notebook(*cells), "--no-run") != 2:
        exercise = load_exercise(directory / "course", "lab")
        assert "SECRET" not in exercise.stub + str(load_lessons(exercise))
