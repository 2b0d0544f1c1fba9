"""Large classes, and classes with endless loops."""

import shutil
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks import classes
from benchmarks.throughput import LOSS, WRONG_SHARE, Row, Run
from benchmarks.timing import CORES, measure_grading
from grader.core.paths import BUNDLED
from grader.course.exercise import load_exercise
from tests.support.answers import make_loss_file


def measure_endless_loops(run: Run) -> Iterator[Row]:
    size, loop_count, limit = 200, 10, LOSS.settings.limits.cpu_seconds
    submissions = classes.write_class(
        run.directory / "class", LOSS, size, classes.make_labelled_source
    )
    measure_grading(submissions / "s00000.py", LOSS, run.directory / "key")
    plain = measure_grading(submissions, LOSS, run.directory / "plain").seconds
    for number, path in enumerate(sorted(submissions.iterdir())[:: size // loop_count]):
        path.write_text(make_loss_file(xy_loss=f"while True: {number}"), encoding="utf-8")
    extra = measure_grading(submissions, LOSS, run.directory / "loops").seconds - plain
    allowed = loop_count * limit / CORES
    figure = f"add {extra / allowed:.2f} times their limits ({extra:.1f} s against {allowed:.1f})"
    yield f"{loop_count} endless loops among {size} files", figure


def measure_class_sizes(run: Run) -> Iterator[Row]:
    # The cheapest exercise, so that the grader's own part shows.
    exercise = load_exercise(BUNDLED / "docs/examples", "batchnorm")
    factory = classes.create_catalogue_factory(exercise, WRONG_SHARE)
    directories = [
        classes.write_class(run.directory / str(size), exercise, size, factory)
        for size in (1, 1000, 10000)
    ]
    _, small, large = (
        measure_grading(each, exercise, each.with_suffix(".out")) for each in directories
    )
    again = measure_grading(directories[1], exercise, directories[1].with_suffix(".out")).seconds
    yield (
        f"`{exercise.name}`, 10,000 files against 1,000",
        f"{large.seconds / small.seconds:.1f} times the time ({large.seconds:.0f} s against "
        f"{small.seconds:.1f}), {large.own_mb / small.own_mb:.2f} times the grader's memory "
        f"({large.own_mb:.0f} MB against {small.own_mb:.0f})",
    )
    yield (
        "1,000 files again, unchanged",
        f"{again / small.seconds:.2f} of the first run ({again:.2f} s)",
    )
    page = directories[2].with_suffix(".out") / "index.html"
    yield "The class page of 10,000, in Chromium", _measure_page_load(page)


def _measure_page_load(page: Path) -> str:
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium")):
        return "not measured: no chromium on PATH"
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=chromium).new_page()
        start = time.perf_counter()
        tab.goto(page.as_uri())
        tab.evaluate("new Promise(requestAnimationFrame)")
        return f"opens in {time.perf_counter() - start:.2f} s"
