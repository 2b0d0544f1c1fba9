"""The example course of docs/examples is verified, and its wrong answers fail as intended."""

from pathlib import Path

import pytest

from grader.core.backend_spec import get_backend_spec
from grader.course.exercise import list_exercise_names, load_exercise
from grader.course.lessons import load_lessons
from grader.course.source.blanks import MarkedSolution
from grader.course.source.marked_lines import flag_answers, split_lines
from grader.execution.environment import is_backend_installed
from grader.grading.grader import Grader, Options
from grader.publishing.verify import verify_exercise
from grader.publishing.verify.results import VerificationOptions, read_answers

COURSE = Path(__file__).parents[3] / "docs/examples"
# For each exercise's wrong answer: the status of each failed task, and a part of its hint.
EXPECTED_FAILURES = {
    "adam": {"Adam.step": ("wrong", "")},
    "batchnorm": {"batchnorm_backward": ("wrong", "")},
    "convolution": {"conv2d": ("wrong", "conv2d")},
    "dropout": {
        "he_normal": ("wrong", "the distribution is not"),
        "Dropout.forward": ("wrong", "Two calls drop the same"),
    },
    "lstm": {"lstm_sequence": ("partial", "gradient")},
    "multihead_attention": {"MultiHeadAttention.forward": ("wrong", "scaled_dot_product")},
}


@pytest.mark.parametrize("name", list_exercise_names(COURSE))
def test_stub_matches_the_solution_and_is_translated(name):
    exercise = load_exercise(COURSE, name)
    assert MarkedSolution(flag_answers(split_lines(exercise.solution, name))).stub == exercise.stub
    assert list(load_lessons(exercise)) == ["en", "zh"]
    assert all(task.doc_zh for task in exercise.automatic_tasks)


@pytest.mark.parametrize("name", list_exercise_names(COURSE))
def test_exercise_is_verified(name):
    exercise = load_exercise(COURSE, name)
    if not is_backend_installed(backend := get_backend_spec(exercise.settings).name):
        pytest.skip(f"{backend} is not installed")
    [wrong_answer] = read_answers(exercise, "wrong_answers").values()
    with Grader([exercise], Options()) as grader:
        results = list(verify_exercise(grader, exercise, VerificationOptions(1, 0)))
        tasks = grader.grade(exercise, wrong_answer).tasks
    assert [error for result in results for error in result.errors] == []
    assert any("2 other right answers pass" in result.claim for result in results)
    failed = {t.name: t for t in tasks if t.status not in ("passed", "pending", "blank")}
    assert failed.keys() == EXPECTED_FAILURES[name].keys()
    for task_name, (status, hint) in EXPECTED_FAILURES[name].items():
        assert failed[task_name].status == status
        assert hint in failed[task_name].hint.en
