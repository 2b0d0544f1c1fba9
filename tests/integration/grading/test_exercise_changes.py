"""An exercise's own failures give no verdict, and a change to any of its inputs regrades."""

import pytest

from grader.core.errors import GraderError
from grader.course import exercise as exercise_module
from grader.course.exercise import load_exercise
from grader.grading.answer_key.cache import has_answer_key
from grader.grading.diagnosis import TaskDiagnoser
from grader.grading.grader import Grader, Options, compute_fingerprint
from tests.support.courses import replace_bodies, write_exercise

SOLUTION = "def double(x):\n    return 2 * x\n"
CASES = """
from pathlib import Path
from grader.authoring import Case, Text
HERE = Path(__file__).parent

def cases(rng):
    yield Case("double", Text("only"), {{"x": float({expression})}})
"""
RAISING_RULE = """
def double(args, expected, received):
    assert received["value"] > 0, "negative"
"""


def write_double(course, expression="1", **files):
    files = {f"{name}.py": text for name, text in files.items()}
    return write_exercise(
        course, SOLUTION, {"double": ""}, {"cases.py": CASES.format(expression=expression), **files}
    )


def read_state(course):
    """The fingerprint of a file, computed first as a class run does, and the key's argument."""
    exercise = load_exercise(course, "lab")
    fingerprint = compute_fingerprint(exercise, SOLUTION, Options())
    with Grader([exercise], Options()) as grader:
        return fingerprint, grader.get_answer_key(exercise).tasks["double"].public[0].case.args["x"]


@pytest.mark.parametrize("keeps_cache", [True, False])
@pytest.mark.parametrize(
    ("name", "template", "expression"),
    [
        ("course/exercises/lab/data/x.txt", "{}", "(HERE / 'data/x.txt').read_text()"),
        ("course/shared/values.py", "X = {}", "__import__('shared.values').values.X"),
        ("outside.txt", "{}", "(HERE.parents[2] / 'outside.txt').read_text()"),
    ],
)
def test_changed_input_file_renews_key_and_fingerprint(
    tmp_path, monkeypatch, name, template, expression, keeps_cache
):
    write_double(tmp_path / "course", expression)
    (path := tmp_path / name).parent.mkdir(exist_ok=True)
    path.write_text(template.format(1))
    old_fingerprint, old_argument = read_state(tmp_path / "course")
    assert (
        read_state(tmp_path / "course") == (old_fingerprint, 1) == (old_fingerprint, old_argument)
    )
    path.write_text(template.format(25))
    if not keeps_cache:
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "empty"))
    fingerprint, argument = read_state(tmp_path / "course")
    assert (argument, fingerprint != old_fingerprint) == (25, True)


@pytest.mark.parametrize(
    "expression",
    [
        pytest.param("__import__('keras') and 1", marks=pytest.mark.tensorflow),
        "bool(__import__('importlib.metadata').metadata.version('numpy'))",
    ],
)
def test_files_that_a_library_reads_for_itself_do_not_renew_the_key(tmp_path, expression):
    write_double(tmp_path, expression)
    old_state = read_state(tmp_path)
    (tmp_path / "out").mkdir()
    assert has_answer_key(load_exercise(tmp_path, "lab"))
    assert read_state(tmp_path) == old_state


def test_digest_covers_framework_versions_but_not_lessons(tmp_path, monkeypatch):
    digest = write_double(tmp_path).digest
    (tmp_path / "exercises/lab/lesson.en.md").write_text("# Lab")
    assert load_exercise(tmp_path, "lab").digest == digest
    monkeypatch.setattr(exercise_module, "_find_version", lambda name: "99")
    assert load_exercise(tmp_path, "lab").digest != digest


def test_exception_in_accept_file_names_its_line_and_spares_other_files(tmp_path):
    exercise = write_double(tmp_path, accept=RAISING_RULE)
    with Grader([exercise], Options()) as grader:
        with pytest.raises(GraderError, match=r"accept\.py:3: AssertionError: negative$"):
            grader.grade(exercise, replace_bodies(SOLUTION, double="return -x"))
        assert grader.grade(exercise, SOLUTION).score == 10


def test_exception_in_a_hint_costs_only_the_hint(tmp_path, monkeypatch):
    exercise = write_double(tmp_path)
    monkeypatch.setattr(TaskDiagnoser, "diagnose_task", lambda *_: 1 / 0)
    with Grader([exercise], Options()) as grader:
        (task,) = grader.grade(exercise, replace_bodies(SOLUTION, double="return -x")).tasks
    assert (task.status, task.hint.en) == ("wrong", "")
