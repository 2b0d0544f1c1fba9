"""`python -m benchmarks.similarity`: compares 1,000 files, against the time to grade them."""

import json
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.support.answers import DEVELOPMENT, HELD_OUT, LABELLED, make_loss_file

FILE_COUNT = 1000


def run_timed_command(*arguments: str | Path) -> tuple[float, str]:
    start = time.perf_counter()
    output = subprocess.run(
        [sys.executable, "-m", "grader", *arguments], capture_output=True, text=True, check=True
    )
    return time.perf_counter() - start, output.stdout


def measure_similarity(directory: Path) -> str:
    """Each file is distinct, and has one of the 290 labelled answers beside plain right ones."""
    submissions, output_directory = directory / "class", directory / "out"
    submissions.mkdir()
    answers = random.Random(0).choices([*LABELLED, *DEVELOPMENT, *HELD_OUT], k=FILE_COUNT)
    for index, answer in enumerate(answers):
        source = make_loss_file(**{answer["function"]: answer["body"]}) + f"\nINDEX = {index}\n"
        (submissions / f"s{index:04}.py").write_text(source, encoding="utf-8")
    grade_seconds, _ = run_timed_command(
        "grade", submissions, "--exercise", "yolov3_loss", "--out", output_directory
    )
    seconds, output = run_timed_command("similarity", output_directory, "--format", "json")
    return (
        f"{seconds / grade_seconds:.2f} of the time to grade them ({seconds:.1f} s against "
        f"{grade_seconds:.0f}; {len(json.loads(output)['pairs'])} pairs)"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary_directory:
        figure = measure_similarity(Path(temporary_directory))
    print(f"| `grader similarity`, {FILE_COUNT:,} files | {figure} |")
