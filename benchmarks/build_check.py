"""`python -m benchmarks.build_check gpu|cpu`: a `darknet53` class with its build checks.

It also runs on Python 3.12 without TensorFlow. On a CPU, a network takes several seconds.
"""

import argparse
import json
import os
import runpy
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing
from itertools import cycle, islice
from pathlib import Path

from grader.core.exercise import Framework
from grader.core.paths import BUNDLED
from grader.course.exercise import load_exercise
from grader.course.source.definitions import get_definition_source, replace_definition
from grader.course.source.solution import apply_edit
from grader.execution.device.client import GPU_FRAMEWORKS, DeviceWorker
from grader.execution.device.messages import Device
from grader.grading.build_check import BuildChecker, find_script
from grader.grading.grader import Grader, Options

EXERCISE = load_exercise(BUNDLED, "darknet53")
CLASS_SIZE = 40
MISTAKE_NAMES = (
    *("default-slope", "bias", "same-padding", "four-blocks", "no-confidence", "bilinear"),
    *("no-shortcut", "zero-kernel"),
)
CRASHES = ("raise RuntimeError", "__import__('os')._exit(1)")


def read_right_answer(name: str) -> str:
    return (EXERCISE.directory / "right_answers" / name).read_text(encoding="utf-8")


def create_networks() -> dict[str, str]:
    """Ten answers with distinct graphs: a right one, a wrong custom layer and known mistakes."""
    custom = read_right_answer("custom_layer.py")
    sources = {
        "right": EXERCISE.solution,
        "custom-swish": custom.replace(
            "keras.ops.where(x > 0, x, x / 10)", "x * keras.ops.sigmoid(x)"
        ),
    }
    for mistake in runpy.run_path(str(EXERCISE.directory / "mistakes.py"))["MISTAKES"]:
        definition = get_definition_source(EXERCISE.solution, mistake.task)
        if mistake.name in MISTAKE_NAMES and (edited := apply_edit(definition, mistake.edits[0])):
            sources[mistake.name] = replace_definition(EXERCISE.solution, mistake.task, edited)
    return sources


def write_class(directory: Path) -> None:
    """The ten networks, the right one in every style, and two answers that crash."""
    paths = sorted((EXERCISE.directory / "right_answers").glob("*.py"))
    sources = create_networks() | {path.stem: read_right_answer(path.name) for path in paths}
    files = list(islice(cycle(sources.items()), CLASS_SIZE - len(CRASHES)))
    files += [
        ("crash", EXERCISE.solution.replace("check_image_size(inputs)", c, 1)) for c in CRASHES
    ]
    directory.mkdir()
    for number, (name, source) in enumerate(files):
        (directory / f"{name}-{number}.py").write_text(f"{source}\nNUMBER = {number}\n", "utf-8")


def measure_class(device: Device, directory: Path) -> None:
    """One confined `grader grade`, from an empty cache of answer keys."""
    write_class(directory / "class")
    command = [sys.executable, "-m", "grader", "grade", directory / "class", "--build-check"]
    command += ["--exercise", EXERCISE.name, "--device", device, "--out", directory / "out"]
    environment = {**os.environ, "XDG_CACHE_HOME": str(directory / "cache")}
    start = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, env=environment)  # type: ignore[arg-type]
    seconds = time.perf_counter() - start
    submissions = json.loads((directory / "out/results.json").read_bytes())["submissions"]
    records = [each["build_check"] for each in submissions if "build_check" in each]
    print(
        f"{len(submissions)} files in {seconds:.1f} s: {len(records)} build checks, "
        f"{len({json.dumps(record) for record in records})} distinct, "
        f"on {', '.join({record['device'] for record in records})}"
    )
    scores = Counter((each["student"].rpartition("-")[0], each["score"]) for each in submissions)
    print("  " + ", ".join(f"{name} {score} (x{count})" for (name, score), count in scores.items()))


def measure_networks(device: Device, framework: Framework | None, count: int) -> None:
    """Each distinct network, from tracing it in the sandbox to its record."""
    start = time.perf_counter()
    with (
        Grader([EXERCISE], Options(device="cpu")) as grader,
        closing(DeviceWorker(device, [framework] if framework else [])) as worker,
    ):
        print(f"{worker.framework} started in {time.perf_counter() - start:.1f} s")
        script, runner = find_script(EXERCISE), grader.get_judge(EXERCISE).runner
        assert script
        checker = BuildChecker(script, worker)
        for name, source in islice(create_networks().items(), count):
            start = time.perf_counter()
            record, note, *_ = checker.check_submission(runner, source)
            figures = record and (
                f"{record.images_per_second:.1f} images/s, {record.peak_memory_bytes / 2**30:.1f} "
                f"GiB, loss {record.losses[0]} to {record.losses[-1]}"
            )
            print(f"  {name}: {time.perf_counter() - start:.1f} s, {figures} {note.en}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.build_check", description=__doc__)
    parser.add_argument("device", choices=("cpu", "gpu"))
    parser.add_argument("--framework", choices=GPU_FRAMEWORKS, help="time only this worker")
    parser.add_argument("--networks", type=int, default=10, help="how many to time one by one")
    parser.add_argument("--out", type=Path, help="keep the class and its reports here")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary_directory:
        directory = args.out or Path(temporary_directory)
        directory.mkdir(exist_ok=True)
        if not args.framework:
            measure_class(args.device, directory)
            os.environ["XDG_CACHE_HOME"] = str(directory / "cache")  # Reuses that run's key.
        if args.networks:
            measure_networks(args.device, args.framework, args.networks)


if __name__ == "__main__":
    main()
