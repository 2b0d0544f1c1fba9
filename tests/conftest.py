"""Settings and fixtures that the whole suite shares."""

import os
from pathlib import Path

import pytest
from hypothesis import settings

from grader.core.paths import BUNDLED
from grader.course.exercise import load_exercise
from grader.grading.grader import Grader, Options
from tests.support.answers import TOY_COURSE

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
os.environ["XDG_CACHE_HOME"] = str(Path(__file__).parent.parent / ".pytest_cache" / "home")

TESTS = Path(__file__).parent
# Markers that all tests of a directory share.
DIRECTORY_MARKERS = {
    "course": ("slow", "tensorflow"),
    "integration": ("slow", "sandbox"),
    "integration/backends": ("tensorflow",),
    "end_to_end": ("slow", "sandbox"),
}


def pytest_collection_modifyitems(items):
    for item in items:
        for directory, markers in DIRECTORY_MARKERS.items():
            for marker in markers if item.path.is_relative_to(TESTS / directory) else ():
                item.add_marker(marker)
        if "chromium" in item.fixturenames:
            item.add_marker("browser")


def _create_grade_function(course, name, options):
    exercise = load_exercise(course, name)
    with Grader([exercise], options) as grader:

        def grade(source):
            return {task.name: task for task in grader.grade(exercise, source).tasks}

        grade.grader = grader
        yield grade


@pytest.fixture(scope="session")
def grade_toy():
    """Grades a source, confined and with a short time limit. Returns its tasks by name."""
    yield from _create_grade_function(TOY_COURSE, "toy", Options(timeout=1))


@pytest.fixture(scope="module")
def grade_toy_with_default_limit():
    """For answers that compile, which can take longer than the limit of `grade_toy`."""
    yield from _create_grade_function(TOY_COURSE, "toy", Options())


@pytest.fixture(scope="session")
def grade_loss():
    yield from _create_grade_function(BUNDLED, "yolov3_loss", Options())
