"""The floor: files graded in one unconfined process, with no hints, store or reports."""

import sys
from pathlib import Path

from benchmarks.without_hints import disable_hints
from grader.course.exercise import load_exercise
from grader.execution.isolation import IsolationMode
from grader.grading.grader import Grader, Options


def main() -> None:
    course, name, *paths = sys.argv[1:]
    exercise = load_exercise(Path(course), name)
    options = Options(device="cpu", isolation=IsolationMode.TRUSTED)
    with (
        disable_hints(),
        Grader([exercise], options) as grader,
    ):
        for path in paths:
            grader.grade(exercise, Path(path).read_text(encoding="utf-8"))


if __name__ == "__main__":
    main()
