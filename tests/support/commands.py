"""Running the `grader` command as a user does."""

import json
import subprocess
import sys
import time

from tests.support.answers import TOY_COURSE, make_toy_file

GRADER = [sys.executable, "-m", "grader"]


def run_grader(*args, command=GRADER, **options):
    return subprocess.run(
        [*command, *map(str, args)], capture_output=True, encoding="utf-8", timeout=200, **options
    )


def make_toy_class(directory, size, delay=0.0):
    """Distinct files, every third one wrong. Returns the arguments that grade them."""
    directory.mkdir()
    for number in range(size):
        source = make_toy_file(double="result = x") if number % 3 == 0 else make_toy_file()
        busy = f"import time\nwhile time.process_time() < {delay}: pass\nNUMBER = {number}\n"
        (directory / f"s{number:03}.py").write_text(busy + source)
    return ["grade", directory, "--course", TOY_COURSE, "--exercise", "toy"]


def read_submissions(out):
    return json.loads((out / "results.json").read_text(encoding="utf-8"))["submissions"]


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)
    return found
