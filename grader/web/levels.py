"""The course's exercises, with all that their pages show."""

from __future__ import annotations

import logging
from dataclasses import dataclass
from pathlib import Path

from markupsafe import Markup

from grader.classroom.reports import lesson
from grader.core.errors import UsageError
from grader.course.exercise import Exercise, list_exercise_names, load_exercise
from grader.course.lessons import load_lesson
from grader.course.stubs import localize_stub
from grader.text import LANGUAGES, Language, Text

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Level:
    exercise: Exercise
    stubs: dict[Language, str]
    lessons: dict[Language, Markup]

    @property
    def name(self) -> str:
        return self.exercise.name

    @property
    def title(self) -> Text:
        return self.exercise.settings.title

    @property
    def max_score(self) -> float:
        return sum(task.points for task in self.exercise.tasks)


def load_levels(course: Path) -> dict[str, Level]:
    """By name, in teaching order. An exercise that does not load is skipped with a warning."""
    levels = []
    for name in list_exercise_names(course):
        try:
            levels.append(_create_level(load_exercise(course, name)))
        except (UsageError, OSError, SyntaxError, UnicodeError) as error:
            log.warning("%s is left out: %s", name, error)
    if not levels:
        raise UsageError(f"the course in {course} has no exercise to serve")
    levels.sort(key=lambda level: level.exercise.settings.level)
    return {level.name: level for level in levels}


def _create_level(exercise: Exercise) -> Level:
    _ = exercise.digest  # Fixed now, as the stub and the lessons are.
    return Level(
        exercise,
        stubs={language: localize_stub(exercise, language) for language in LANGUAGES},
        lessons={language: _render_lesson(exercise, language) for language in LANGUAGES},
    )


def _render_lesson(exercise: Exercise, language: Language) -> Markup:
    if (text := load_lesson(exercise, language)) is not None:
        return Markup(lesson.render_lesson(text))
    return Markup("<h1>{}</h1>").format(exercise.settings.title.localize(language))
