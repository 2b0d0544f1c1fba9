"""Checks a single file, for `grader check` and the handout's pytest file."""

from __future__ import annotations

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from grader.core.errors import UsageError
from grader.core.paths import BUNDLED, PACKAGE, STUDENT_ENGINE_MARKER
from grader.core.results import Result
from grader.course.exercise import (
    HANDOUT_LANGUAGE,
    Exercise,
    list_exercise_names,
    load_course,
    load_exercise,
)
from grader.course.source.definitions import scan_defined_names
from grader.execution.isolation import (
    IsolationMode,
)
from grader.grading.grader import Grader, Options, create_blank_verdict
from grader.text import Language

DETECTION_PREFIX_BYTES = 2**18


def is_student_engine() -> bool:
    """Whether this is the wheel from a handout, and not an instructor's grader."""
    return (PACKAGE / STUDENT_ENGINE_MARKER).exists()


def find_default_course(file: Path) -> Path:
    """An instructor's grader never looks for a handout: a student may have written it."""
    if not is_student_engine():
        return BUNDLED
    for directory in (file, file.parent, Path.cwd()):
        if list_exercise_names(directory):
            return directory
    raise UsageError(
        f"found no handout beside {file}. Keep the file in the handout's directory, next to "
        "exercises/, or name that directory with --course."
    )


def get_default_language(exercise: Exercise) -> Language:
    path = exercise.directory / HANDOUT_LANGUAGE
    return "zh" if path.exists() and path.read_bytes().strip() == b"zh" else "en"


def find_exercise(file: Path, course: Path, name: str | None) -> Exercise:
    """The exercise called `name`, or else the one that most of the file's functions belong to."""
    if name:
        return load_exercise(course, name)
    if not (exercises := load_course(course)):
        raise UsageError(f"the course in {course} has no exercises/ to grade.")
    # A prefix usually decides, and lets the framework start before intake is imported.
    if len(exercises) > 1 and file.suffix == ".py" and file.is_file():
        with file.open("rb") as stream:
            exercises = _select_matching_exercises(
                exercises, stream.read(DETECTION_PREFIX_BYTES).decode("latin-1")
            )
    if len(exercises) == 1:
        return exercises[0]

    from grader.classroom import intake

    submission = intake.read_file(file, [task.name for each in exercises for task in each.tasks])
    best = _select_matching_exercises(exercises, submission.source or "")
    named = [each for each in best if each.name == file.stem]
    if len(best) == 1 or named:
        return (named or best)[0]
    raise UsageError(
        f"{submission.problem.en or f'cannot tell which exercise {file} answers.'} "
        f"Pass --exercise with one of: {', '.join(each.name for each in best)}"
    )


def _select_matching_exercises(exercises: Sequence[Exercise], source: str) -> list[Exercise]:
    defined = scan_defined_names(source)
    counts = [len(defined.intersection(task.name for task in each.tasks)) for each in exercises]
    return [each for each, count in zip(exercises, counts, strict=True) if count == max(counts)]


def configure_trusted_code(options: Options) -> Options:
    """On a student's own computer: any system, no sandbox, and one process for file after file."""
    return replace(options, isolation=IsolationMode.TRUSTED)


class FileChecker:
    """Checks files of one exercise. Get one from `open_checker`."""

    def __init__(self, grader: Grader, exercise: Exercise, is_trusted_code: bool) -> None:
        self._grader = grader
        self._exercise = exercise
        self._is_trusted_code = is_trusted_code
        # A worker that is not forked starts on first use, so use one while the judge loads.
        self._worker_startup = threading.Thread(target=self._start_worker, daemon=True)
        self._worker_startup.start()

    def check(self, file: Path) -> Result:
        from grader.classroom import intake

        exercise = self._exercise
        # An untrusted link is not followed, since it might point to a solution.
        if self._is_trusted_code and file.is_symlink():
            file = file.resolve()
        submission = intake.read_file(file, exercise.task_names, exercise.name)
        self._grader.get_answer_key(exercise)
        self._worker_startup.join()
        if submission.source is None:
            verdict = create_blank_verdict(exercise, submission)
        else:
            verdict = self._grader.grade(exercise, submission.source)
        return Result(exercise=exercise.name, submission=submission, verdict=verdict)

    def _start_worker(self) -> None:
        if self._is_trusted_code:
            memory_mb = self._exercise.settings.limits.memory_mb
            # Grading raises any such error again.
            with (
                suppress(UsageError, OSError),
                self._grader.sandbox.open_child(memory_mb, False, self._exercise.backend.name),
            ):
                pass


@contextmanager
def open_checker(exercise: Exercise, options: Options) -> Iterator[FileChecker]:
    with Grader([exercise], options) as grader:
        yield FileChecker(grader, exercise, options.isolation is IsolationMode.TRUSTED)
