import pytest

from grader.core.errors import UsageError
from grader.core.exercise import Settings, Task
from grader.course.exercise import Exercise
from grader.course.lessons import get_lesson_path, load_lesson
from grader.text import Text


@pytest.fixture
def exercise(tmp_path):
    exercise = Exercise(tmp_path, "lab", Settings(title=Text("Lab"), tasks=[Task("scale", 1)]))
    exercise.directory.mkdir(parents=True)
    return exercise


@pytest.mark.parametrize(
    ("existing_languages", "requested", "expected"),
    [("en zh", "zh", "zh"), ("en zh", "en", "en"), ("en", "zh", "en"), ("zh", "en", "zh")],
)
def test_load_lesson_falls_back_to_another_language(
    exercise, existing_languages, requested, expected
):
    for language in existing_languages.split():
        get_lesson_path(exercise, language).write_text(language)
    assert load_lesson(exercise, requested) == expected


def test_load_lesson_returns_none_without_lessons(exercise):
    assert load_lesson(exercise, "en") is None


def test_load_lesson_normalizes_byte_order_mark_and_newlines(exercise):
    get_lesson_path(exercise, "zh").write_bytes("\ufeff# 标题\r\n".encode())
    assert load_lesson(exercise, "zh") == "# 标题\n"


def test_load_lesson_names_a_file_that_is_not_utf8(exercise):
    get_lesson_path(exercise, "zh").write_bytes("# 标题".encode("gbk"))
    with pytest.raises(UsageError, match=r"lesson\.zh\.md is not UTF-8"):
        load_lesson(exercise, "zh")
