"""Courses and their exercises, as `exercise.toml` describes them."""

from __future__ import annotations

import hashlib
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import msgspec

from grader.core.backend_spec import BackendSpec, get_backend_spec
from grader.core.errors import UsageError
from grader.core.exercise import Settings, Task
from grader.core.paths import find_package_files

# A handout keeps these in place of `exercise.toml`, `cases.py` and `mistakes.py`.
HANDOUT_SETTINGS = "exercise.json"
HANDOUT_KEY = "public_cases.msgpack"
HANDOUT_LANGUAGE = "language.txt"  # The language that the handout was released in.

# In an exercise's directory. A key records such a file if the exercise does read it.
NOT_FOR_GRADING = re.compile(r"sample_class$|right_answers$|lesson\.\w+\.md$|exercise\.toml$")
IGNORED_NAME = re.compile(r"__pycache__$|\.\w")
# The source files that can change a verdict or a hint.
GRADING_SOURCE_PATTERNS = (
    *(f"{package}/**/*.py" for package in ("authoring", "core", "course", "execution", "grading")),
    *("cases.py", "mistakes.py", "text.py"),
)


@dataclass(frozen=True)
class Exercise:
    course: Path
    name: str
    settings: Settings

    @property
    def directory(self) -> Path:
        return self.course / "exercises" / self.name

    @property
    def tasks(self) -> list[Task]:
        return self.settings.tasks

    @property
    def backend(self) -> BackendSpec:
        return get_backend_spec(self.settings)

    @property
    def task_names(self) -> list[str]:
        return [task.name for task in self.tasks]

    @property
    def automatic_tasks(self) -> list[Task]:
        """The tasks that the grader marks, as opposed to staff."""
        return [task for task in self.tasks if not task.manual]

    @property
    def is_handout(self) -> bool:
        return not self.settings.solution

    @cached_property
    def stub(self) -> str:
        return (self.directory / "stub.py").read_text(encoding="utf-8-sig")

    @cached_property
    def solution(self) -> str:
        return (self.course / self.settings.solution).read_text(encoding="utf-8-sig")

    @cached_property
    def scenarios(self) -> str:
        path = self.directory / "scenarios.py"
        return path.read_text(encoding="utf-8-sig") if path.exists() else ""

    @cached_property
    def source_files(self) -> list[Path]:
        """The solution, and the files of the exercise and of `reference/` that grading may use."""
        own_paths = [
            path
            for path in self.directory.rglob("*")
            if not NOT_FOR_GRADING.match(path.relative_to(self.directory).parts[0])
        ]
        solution = self.course / self.settings.solution
        return sorted(
            path
            for path in {*own_paths, *self.course.glob("reference/**/*"), solution}
            if path.is_file()
            and not any(IGNORED_NAME.match(part) for part in path.parts[len(self.course.parts) :])
        )

    @cached_property
    def digest(self) -> str:
        """Changes with `source_files`, the grader's code and the versions of the frameworks."""
        names = ("numpy", *self.backend.distributions)
        digest = hashlib.sha256(msgspec.json.encode((self.settings, [*map(_find_version, names)])))
        for path in (*self.source_files, *find_package_files(GRADING_SOURCE_PATTERNS)):
            content = path.read_bytes()
            digest.update(f"{path.name!a} {len(content)}".encode() + content)
        return digest.hexdigest()


def _find_version(distribution: str) -> str | None:
    from importlib.metadata import PackageNotFoundError, version  # Slow, and unused by handouts.

    try:
        return version(distribution)
    except PackageNotFoundError:
        return None


def list_exercise_names(course: Path) -> list[str]:
    patterns = ("exercises/*/exercise.toml", f"exercises/*/{HANDOUT_SETTINGS}")
    return sorted({path.parent.name for pattern in patterns for path in course.glob(pattern)})


def load_exercise(course: Path, name: str) -> Exercise:
    course = course.resolve()
    if name not in (names := list_exercise_names(course)):
        known = f"It has: {', '.join(names)}." if names else "It has no exercises/ to grade."
        raise UsageError(f"the course in {course} has no exercise named {name!r}. {known}")
    path = course / "exercises" / name / "exercise.toml"
    try:
        if path.exists():
            settings = msgspec.toml.decode(path.read_text(encoding="utf-8-sig"), type=Settings)
            if not (course / settings.solution).is_file():
                raise ValueError(f"expected `solution` to name a file in {course}")
        else:
            path = path.with_name(HANDOUT_SETTINGS)
            settings = msgspec.json.decode(path.read_bytes(), type=Settings)
        _check_task_order(settings.tasks)
    except (msgspec.DecodeError, ValueError) as error:
        raise UsageError(f"{path}: {error}") from None
    return Exercise(course, name, settings)


def load_course(course: Path) -> list[Exercise]:
    """Every exercise, in teaching order."""
    exercises = [load_exercise(course, name) for name in list_exercise_names(course)]
    return sorted(exercises, key=lambda exercise: exercise.settings.level)


def _check_task_order(tasks: list[Task]) -> None:
    seen: set[str] = set()
    for task in tasks:
        if task.name in seen:
            raise ValueError(f"the task {task.name} is listed twice")
        if unknown := set(task.depends) - seen:
            raise ValueError(f"{task.name} depends on {min(unknown)}, which is no earlier task")
        seen.add(task.name)
