"""Times whole commands."""

import os
import subprocess
import sys
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from grader.course.exercise import Exercise

type Rows = list[tuple[str, str]]
type Command = Sequence[str | Path]

CORES = os.process_cpu_count() or 1
GRADER = (sys.executable, "-m", "grader")
# TensorFlow also imports JAX where that extra is installed, which would slow a baseline down.
IMPORT_TENSORFLOW = "import sys; sys.modules['jax'] = None; import tensorflow"


@dataclass(frozen=True)
class Cost:
    seconds: float
    own_mb: float  # Peak resident memory of the command's own process.
    child_mb: float  # The same for the largest process under it.


def measure_command(command: Command) -> Cost:
    own_bytes = child_bytes = 0
    start = time.perf_counter()
    with (
        subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as run,
        ThreadPoolExecutor(1) as pool,
    ):
        process = psutil.Process(run.pid)
        completion = pool.submit(lambda: (run.wait(), time.perf_counter()))
        while not completion.done():
            with suppress(psutil.Error):
                own_bytes = max(own_bytes, process.memory_info().rss)
                sizes = [child.memory_info().rss for child in process.children(recursive=True)]
                child_bytes = max([child_bytes, *sizes])
            with suppress(TimeoutError):
                completion.result(timeout=0.5)
    exit_code, end = completion.result()
    if exit_code:
        raise RuntimeError(f"{' '.join(map(str, command))} exited with {exit_code}")
    return Cost(end - start, own_bytes / 2**20, child_bytes / 2**20)


def measure_mean_seconds(commands: Sequence[Command], cwd: Path) -> float:
    """Wall time for one of `commands`, when they keep every core busy."""
    start = time.perf_counter()
    with ThreadPoolExecutor(CORES) as pool:
        runs = list(pool.map(lambda c: subprocess.run(c, cwd=cwd, capture_output=True), commands))
    if all(run.returncode for run in runs):
        output = (runs[0].stdout + runs[0].stderr).decode()[-2000:]
        raise RuntimeError(f"every command failed:\n{output}")
    return (time.perf_counter() - start) / len(commands)


def measure_grading(
    submissions: Path, exercise: Exercise, output_directory: Path, grader: Command = GRADER
) -> Cost:
    arguments: Command = [
        "--course",
        exercise.course,
        "--exercise",
        exercise.name,
        "--device",
        "cpu",
    ]
    return measure_command([*grader, "grade", submissions, *arguments, "--out", output_directory])
