"""Checks that the course's first four levels share."""

import atexit
import re
from functools import cache
from pathlib import Path

from grader.classroom.reports import lesson
from grader.core.paths import BUNDLED
from grader.course.exercise import load_exercise
from grader.grading.grader import Grader, Options
from grader.text import LANGUAGES
from tests.support.answers import fill_blanks

LEVELS = ("box_iou", "anchors", "targets", "decode")
HINT_DATA = Path(__file__).parents[1] / "data" / "hints"
PARTS = {
    "en": ["Task description", "Background", "Programming requirements", "Testing"],
    "zh": ["任务描述", "相关知识", "编程要求", "测试说明"],
}
EXAMPLE = re.compile(r"^\*\*(?:Example\.|例)\*\*(.*)", re.MULTILINE)


def read_lesson(name, language):
    return (BUNDLED / f"exercises/{name}/lesson.{language}.md").read_text(encoding="utf-8")


def check_examples(name, language, expected):
    """Each example has the `expected` numbers to four decimals, in their order, and no others."""
    examples = EXAMPLE.findall(read_lesson(name, language).replace("−", "-"))
    found = [[float(n) for n in re.findall(r"-?\d+(?:\.\d+)?", text)] for text in examples]
    assert found == [[round(float(n), 4) for n in numbers] for numbers in expected]


def check_lessons(name):
    """Both languages have the four parts, the same formulas, true points and working links."""
    tasks = load_exercise(BUNDLED, name).tasks
    assert sum(task.points for task in tasks) == 100
    formulas = []
    for language in LANGUAGES:
        text = read_lesson(name, language)
        assert re.findall("^## (.*)", text, re.MULTILINE) == PARTS[language]
        formulas.append(re.findall(r"(?s)\$\$.*?\$\$", text))
        page = lesson.render_lesson(text)
        for task in tasks:
            section = task.section.localize(language)
            row = rf"`{task.name}` .*\| {task.points:g} \| \[{section}\]\(#(.*)\)"
            assert f'<h3 id="{re.search(row, text)[1]}">{section}</h3>' in page
    assert formulas[0] == formulas[1] != []


@cache
def _get_grader():
    """One for the four test modules, since each start imports TensorFlow."""
    grader = Grader([load_exercise(BUNDLED, name) for name in LEVELS], Options())
    atexit.register(grader.sandbox.close)
    return grader


def grade_level(name, **bodies):
    """The verdict on the stub with these bodies typed into its blanks."""
    exercise = load_exercise(BUNDLED, name)
    return _get_grader().grade(exercise, fill_blanks(exercise.stub, bodies))


def grade_level_file(name, source):
    """The results for a whole file, by task name."""
    verdict = _get_grader().grade(load_exercise(BUNDLED, name), source)
    return {task.name: task for task in verdict.tasks}


def list_diagnoses(verdict):
    """The status and the named mistakes of each task that is not blank."""
    return {
        task.name: [task.status, *(cause.name for cause in task.causes)]
        for task in verdict.tasks
        if task.status != "blank"
    }
