"""Builds the parts that releases consist of."""

from __future__ import annotations

from functools import cached_property
from importlib.metadata import version

import msgspec
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from grader.classroom.reports.formatting import round_score
from grader.core.answer_key import AnswerKey
from grader.core.backend_spec import get_backend_spec
from grader.core.errors import UsageError
from grader.core.paths import TEMPLATES
from grader.core.serialization import encode_message
from grader.course.exercise import HANDOUT_KEY, HANDOUT_LANGUAGE, HANDOUT_SETTINGS, Exercise
from grader.course.lessons import get_lesson_path, load_lesson
from grader.course.stubs import localize_stub
from grader.execution.isolation import IsolationMode
from grader.grading.answer_key.cache import get_cache_entry_name
from grader.grading.grader import Grader, Options
from grader.publishing.release.archives import Files, prefix_paths, read_files
from grader.publishing.release.data_files import find_private_files, find_public_files
from grader.publishing.release.requirements import get_python_version
from grader.publishing.release.wheel import build_instructor_wheel, build_student_wheel
from grader.text import Language

# A platform's job timeout must cover start-up, and each task's run, rerun and diagnosis.
STARTUP_SECONDS, RUNS_PER_TASK = 60, 3

# GitHub's workflow syntax uses double braces, so the delimiters are angle brackets.
_environment = Environment(
    loader=FileSystemLoader(TEMPLATES / "release"),
    variable_start_string="<<",
    variable_end_string=">>",
    block_start_string="<%",
    block_end_string="%>",
    comment_start_string="<#",
    comment_end_string="#>",
    undefined=StrictUndefined,
    trim_blocks=True,
    keep_trailing_newline=True,
)


class ReleaseBuilder:
    def __init__(self, exercise: Exercise, language: Language, is_public: bool = True) -> None:
        self.exercise = exercise
        self.language = language
        self._backend = get_backend_spec(exercise.settings)
        # A private release runs the course's own code, which may import any part of the grader.
        build_wheel = build_student_wheel if is_public else build_instructor_wheel
        self.wheel = build_wheel(self._backend.name)

    @cached_property
    def answer_key(self) -> AnswerKey:
        options = Options(device="cpu", isolation=IsolationMode.UNCONFINED)
        with Grader([self.exercise], options) as grader:  # Only the course's own code runs.
            return grader.get_answer_key(self.exercise)

    def render_template(self, name: str, **values: object) -> bytes:
        return _environment.get_template(name).render(self._template_values | values).encode()

    @cached_property
    def _template_values(self) -> dict[str, object]:
        settings, automatic_tasks = self.exercise.settings, self.exercise.automatic_tasks
        task_seconds = RUNS_PER_TASK * settings.limits.cpu_seconds
        _ = self.answer_key  # Reports a missing framework, with the command that installs it.
        return {
            "name": self.exercise.name,
            "title": settings.title.localize(self.language),
            "points": {task.name: round_score(task.points) for task in automatic_tasks},
            "manual_points": {
                task.name: round_score(task.points) for task in settings.tasks if task.manual
            },
            "language": self.language,
            "zh": self.language == "zh",
            "wheel": self.wheel,
            "python": get_python_version(),
            "framework": self._backend.title,
            # The versions that built the key. An index has no local version, such as "+cpu".
            "pins": " ".join(
                f"{name}=={version(name).partition('+')[0]}"
                for name in ("numpy", *self._backend.distributions)
            ),
            "memory_mb": self._backend.base_memory_mb + settings.limits.memory_mb,
            "timeout_seconds": round(STARTUP_SECONDS + task_seconds * len(automatic_tasks)),
        }

    def build_engine(self) -> Files:
        return {self.wheel.file_name: self.wheel.content}

    def build_launcher(self) -> Files:
        """The engine, and a script that installs it if necessary and runs it."""
        return self.build_engine() | {"grader.sh": self.render_template("grader.sh")}

    def build_stub(self) -> Files:
        return {f"{self.exercise.name}.py": localize_stub(self.exercise, self.language).encode()}

    def load_lesson(self) -> str:
        if (lesson := load_lesson(self.exercise, self.language)) is None:
            path = get_lesson_path(self.exercise, self.language)
            raise UsageError(f"{path.parent} has no {path.name} to hand out.")
        return lesson

    def build_public_course(self) -> Files:
        """A course that can check and diagnose, with no solution, seed or hidden case."""
        exercise = self.exercise
        settings = msgspec.structs.replace(exercise.settings, solution="", seed=0)
        generated_files = {
            HANDOUT_SETTINGS: msgspec.json.format(msgspec.json.encode(settings)) + b"\n",
            HANDOUT_KEY: encode_message(self.answer_key.drop_hidden_cases()),
            HANDOUT_LANGUAGE: f"{self.language}\n".encode(),
        }
        copied_files = read_files(exercise.course, find_public_files(exercise, self.answer_key))
        return prefix_paths(f"exercises/{exercise.name}", generated_files) | copied_files

    def build_private_course(self) -> Files:
        """The exercise as it is graded, under `course/`."""
        paths = find_private_files(self.exercise, self.answer_key)
        return prefix_paths("course", read_files(self.exercise.course, paths))

    def build_key_cache(self) -> Files:
        """The cached key under `cache/`. Its name is a hash, so a changed course ignores it."""
        name = get_cache_entry_name(self.exercise)
        return {f"cache/tensorgrader/{name}": encode_message(self.answer_key)}
