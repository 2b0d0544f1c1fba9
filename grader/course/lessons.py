"""Finds and loads an exercise's lessons."""

from __future__ import annotations

from pathlib import Path

from grader.core.errors import UsageError
from grader.course.exercise import Exercise
from grader.text import LANGUAGES, Language


def get_lesson_path(exercise: Exercise, language: Language) -> Path:
    return exercise.directory / f"lesson.{language}.md"


def load_lessons(exercise: Exercise) -> dict[Language, str]:
    """The Markdown of each lesson that exists, by language."""
    lessons = {}
    for language in LANGUAGES:
        if (path := get_lesson_path(exercise, language)).is_file():
            try:
                lessons[language] = path.read_text(encoding="utf-8-sig")
            except UnicodeDecodeError as error:
                raise UsageError(
                    f"{path} is not UTF-8 (byte {error.start}). Save it as UTF-8."
                ) from None
    return lessons


def load_lesson(exercise: Exercise, language: Language) -> str | None:
    """The Markdown in `language`, else in another language. None if there is no lesson."""
    lessons = load_lessons(exercise)
    return lessons.get(language, next(iter(lessons.values()), None))
