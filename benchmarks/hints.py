"""Grades labelled wrong answers, and reports how often a hint's line is a faulty line.

    python -m benchmarks.hints ANSWERS.json [--no-catalogues] [--output HINTS.json]

ANSWERS.json is a list of objects with the keys `id`, `course` ("bundled" or "examples"),
`exercise`, `task`, `source` (the whole file), `lines` (the faulty ones) and `mistake`.
"""

import argparse
import json
import time
from collections.abc import Iterator
from contextlib import nullcontext
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np

from grader.core.paths import BUNDLED
from grader.course.exercise import load_exercise
from grader.grading.grader import Grader, Options
from grader.grading.hints.known import disable_catalogues

COURSES = {"bundled": BUNDLED, "examples": Path(__file__).parents[1] / "docs" / "examples"}

type Record = dict[str, Any]


def grade_answers(answers: list[Record]) -> Iterator[Record]:
    """Each answer's label, with the status, line and hint of its task."""
    get_exercise = itemgetter("course", "exercise")
    for (course, name), group in groupby(sorted(answers, key=get_exercise), get_exercise):
        exercise = load_exercise(COURSES[course], name)
        with Grader([exercise], Options(device="cpu")) as grader:
            grader.grade(exercise, exercise.solution)  # Starts the sandbox and builds the key.
            for answer in group:
                start = time.perf_counter()
                tasks = grader.grade(exercise, answer["source"]).tasks
                seconds = time.perf_counter() - start
                task = next(task for task in tasks if task.name == answer["task"])
                yield {key: value for key, value in answer.items() if key != "source"} | {
                    "status": task.status,
                    "line": task.line,
                    "is_faulty_line": task.line in answer["lines"],
                    "hint": task.hint.en,
                    "hint_zh": task.hint.zh,
                    "causes": [cause.name for cause in task.causes],
                    "seconds": round(seconds, 3),
                }


def format_row(name: str, records: list[Record]) -> str:
    failed = [record for record in records if record["status"] != "passed"]
    located_count = sum(record["is_faulty_line"] for record in failed)
    median, percentile_95 = np.percentile([record["seconds"] for record in records], [50, 95])
    return (
        f"{name:<22}{len(records):>8}{len(failed):>8}{located_count:>8}"
        f"{located_count / max(len(failed), 1):>8.0%}{median:>9.2f}{percentile_95:>9.2f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("answers", type=Path)
    parser.add_argument("--no-catalogues", action="store_true", help="ignore every mistakes.py")
    parser.add_argument("--output", type=Path, help="write each answer's hint here, as JSON")
    args = parser.parse_args()
    with disable_catalogues() if args.no_catalogues else nullcontext():
        records = list(grade_answers(json.loads(args.answers.read_text(encoding="utf-8"))))
    if args.output:
        args.output.write_text(json.dumps(records, ensure_ascii=False, indent=1), encoding="utf-8")
    print(f"{'exercise':<22} answers  failed located   share median s    p95 s")
    for name, group in groupby(records, itemgetter("exercise")):
        print(format_row(name, list(group)))
    print(format_row("all", records))


if __name__ == "__main__":
    main()
