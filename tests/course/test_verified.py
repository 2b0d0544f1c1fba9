"""`grader verify` holds for the bundled exercises, with the counts that docs/course.md states."""

import re
import runpy

import pytest

from grader.core.paths import BUNDLED
from grader.course.exercise import list_exercise_names, load_exercise
from grader.publishing.verify.results import read_answers
from tests.support.commands import run_grader

MIN_RIGHT_ANSWERS, MIN_KNOWN_MISTAKES = 4, 24
NETWORK = "darknet53"


@pytest.mark.parametrize("name", sorted(set(list_exercise_names(BUNDLED)) - {NETWORK}))
def test_exercise_is_verified(name):
    process = run_grader("verify", name, "--seeds", 1, "--mutant-seconds", 0.5)
    assert process.returncode == 0, process.stdout + process.stderr
    assert int(re.search(r"(\d+) other right answers", process.stdout)[1]) >= MIN_RIGHT_ANSWERS
    assert int(re.search(r"catch (\d+) known mistakes", process.stdout)[1]) >= MIN_KNOWN_MISTAKES
    assert re.search(r"catch [1-9]\d* of \d+ automatic mutants", process.stdout)
    assert "only hidden cases catch it" not in process.stdout


def test_network_exercise_has_the_stated_answers_and_mistakes():
    """test_darknet.py grades the answers, and test_network_graphs.py the mistakes."""
    exercise = load_exercise(BUNDLED, NETWORK)
    assert len(read_answers(exercise, "right_answers")) >= MIN_RIGHT_ANSWERS
    mistakes = runpy.run_path(str(exercise.directory / "mistakes.py"))["MISTAKES"]
    assert len(mistakes) >= MIN_KNOWN_MISTAKES
