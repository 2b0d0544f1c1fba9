"""Writes an exercise's handout or platform bundle."""

from __future__ import annotations

import re
from pathlib import Path

from grader.core.errors import UsageError
from grader.course.exercise import Exercise
from grader.publishing.release import contents
from grader.publishing.release.builder import ReleaseBuilder
from grader.publishing.release.destination import Destination
from grader.publishing.release.targets import TARGETS
from grader.text import Language, Text

PUBLIC_NOTE = Text(
    "It holds the public cases only, so students may see all of it.",
    "其中只有公开用例，可以全部交给学生。",
)
PRIVATE_NOTE = Text(
    "It holds the solution and the hidden cases. Keep it from students.",
    "其中含有参考答案和隐藏用例，请勿让学生看到。",
)
GITHUB_NOTE = Text(
    "To grade with the hidden cases, also release --for github-instructor, to another directory.",
    "如需用隐藏用例评分，请再用 --for github-instructor 发布到另一个文件夹。",
)


def write_release(
    exercise: Exercise, target: str, output_directory: Path, language: Language
) -> str:
    """Write the files for `target`. Returns the message for the instructor."""
    if exercise.is_handout:
        raise UsageError(f"{exercise.course} is a handout. Release from the course itself.")
    if not re.fullmatch(r"\w[\w-]*", exercise.name):  # Scripts and workflows use it unquoted.
        raise UsageError(f"rename {exercise.directory}: use only letters, digits, _ and -.")
    destination = Destination(output_directory, f"{exercise.name} --for {target}")
    function, is_public = TARGETS[target]
    builder = ReleaseBuilder(exercise, language, is_public)
    destination.write_files(getattr(contents, function)(builder))
    readme = output_directory / "README.md"
    notes = [
        Text(
            f"Wrote {output_directory}. Start with {readme}.",
            f"已写入 {output_directory}。请先阅读 {readme}。",
        ),
        PUBLIC_NOTE if is_public else PRIVATE_NOTE,
        *([GITHUB_NOTE] if target == "github" else []),
    ]
    return "\n".join(note.localize(language) for note in notes)
