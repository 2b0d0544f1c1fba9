"""One file through `grader check`."""

import os
import random
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from itertools import islice
from unittest.mock import patch

from benchmarks import classes
from benchmarks.throughput import LOSS, Row, Run
from benchmarks.timing import GRADER, IMPORT_TENSORFLOW, Command, measure_command
from grader.core.paths import BUNDLED
from grader.course.exercise import load_exercise
from tests.support import releases

ROUND_COUNT = 7
SAVE_COUNT = 40


def measure_check(run: Run) -> Iterator[Row]:
    commands: dict[str, Command] = {}
    for exercise in (LOSS, load_exercise(BUNDLED, "targets")):  # TensorFlow, and NumPy.
        (path := run.directory / f"{exercise.name}.py").write_text(
            exercise.solution, encoding="utf-8"
        )
        commands[f"`grader check` on `{exercise.name}`"] = [*GRADER, "check", path]
    commands["`grader --help`"] = [*GRADER, "--help"]
    with patch.dict(os.environ, XDG_CACHE_HOME=str(run.directory / "cache")):
        first_seconds = [measure_command(command).seconds for command in commands.values()][0]  # noqa: RUF015
        alternating = [[sys.executable, "-c", IMPORT_TENSORFLOW], *commands.values()]
        rounds = [
            [measure_command(each).seconds for each in alternating] for _ in range(ROUND_COUNT)
        ]
    import_seconds, *medians = map(statistics.median, zip(*rounds, strict=True))
    labels = [*commands, f"The first check of `{LOSS.name}`, which builds the answer key"]
    for label, seconds in zip(labels, [*medians, first_seconds], strict=True):
        times = f"{seconds:.2f} s against {import_seconds:.2f}"
        yield label, f"{seconds / import_seconds:.2f} times `import tensorflow` ({times})"


def measure_watch(run: Run) -> Iterator[Row]:
    """A student's `grader check --watch`, from a handout."""
    handout = releases.make_release(run.directory / "handout", course=BUNDLED, name=LOSS.name)
    releases.install_wheel(releases.find_wheel(handout), run.directory / "venv")
    answer, rng, seconds = handout / f"{LOSS.name}.py", random.Random(0), []
    command: Command = [run.directory / "venv/bin/grader", "check", answer, "--watch"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as watcher:
        assert watcher.stderr
        reports = (line for line in watcher.stderr if line.startswith(b"Save the file"))
        start = time.perf_counter()
        for _ in islice(reports, SAVE_COUNT + 1):
            seconds.append(time.perf_counter() - start)
            answer.write_text(classes.make_labelled_source(rng), encoding="utf-8")
            start = time.perf_counter()
        watcher.kill()
    first, *later = seconds
    figure = f"{statistics.median(later):.2f} s, and {max(later):.2f} at most"
    yield "`check --watch`, from save to report", f"{figure} (the first check: {first:.1f} s)"
