"""Whole classes through `grader grade`, against pytest and other graders."""

import statistics
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from benchmarks import baselines, classes, other_graders
from benchmarks.timing import CORES, Command, measure_grading, measure_mean_seconds
from grader.core.paths import BUNDLED
from grader.course.exercise import Exercise, load_course, load_exercise

LOSS = load_exercise(BUNDLED, "yolov3_loss")
CLASS_SIZE = 500
WRONG_SHARE = 0.55

type Row = tuple[str, str]


@dataclass(frozen=True)
class Run:
    directory: Path
    round_count: int
    with_floor: bool

    def create_directory(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.directory))


def _compare_with_pytest(
    run: Run,
    exercise: Exercise,
    factory: classes.SourceFactory,
    size: int = CLASS_SIZE,
    label: str = "",
) -> Row:
    """The median ratio of rounds that alternate with the baseline, as a machine's speed drifts."""
    directory = run.create_directory()
    submissions = classes.write_class(directory / "class", exercise, size, factory)
    check = baselines.create_check_source(exercise)
    baseline = [baselines.measure_pytest(check, submissions, directory / "pytest")]
    costs = []
    for index in range(run.round_count):
        costs.append(measure_grading(submissions, exercise, directory / f"out{index}"))
        baseline.append(baselines.measure_pytest(check, submissions, directory / f"pytest{index}"))
    ratios = [
        statistics.mean(baseline[index : index + 2]) * size / cost.seconds
        for index, cost in enumerate(costs)
    ]
    figure = (
        f"{statistics.median(ratios):.1f} times pytest ({min(ratios):.1f} to {max(ratios):.1f}; "
        f"{1000 * statistics.median(cost.seconds for cost in costs) / size:.0f} ms a file against "
        f"{1000 * statistics.median(baseline):.0f}; largest process {costs[0].child_mb:.0f} MB)"
    )
    if run.with_floor:
        paths = sorted(submissions.iterdir())
        floor: Command = [sys.executable, "-m", "benchmarks.floor", exercise.course, exercise.name]
        seconds = measure_mean_seconds(
            [[*floor, *paths[index::CORES]] for index in range(CORES)], BUNDLED
        )
        command: Command = [sys.executable, "-m", "benchmarks.without_hints"]
        cost = measure_grading(submissions, exercise, directory / "without_hints", command)
        figure += f"; without hints {baseline[-1] * size / cost.seconds:.1f}"
        figure += f"; floor {baseline[-1] * size / (seconds * CORES):.1f}"
    return f"`{exercise.name}`, {size} files{label}", figure


def measure_loss(run: Run) -> Iterator[Row]:
    yield _compare_with_pytest(run, LOSS, classes.make_labelled_source)


def measure_unusual_styles(run: Run) -> Iterator[Row]:
    yield _compare_with_pytest(run, LOSS, classes.make_unusual_source, label=" in unusual styles")


def measure_darknet(run: Run) -> Iterator[Row]:
    exercise = load_exercise(BUNDLED, "darknet53")
    yield _compare_with_pytest(run, exercise, classes.create_catalogue_factory(exercise, 1 / 3), 48)


def measure_course(run: Run) -> Iterator[Row]:
    for exercise in load_course(BUNDLED):
        if exercise.name not in (LOSS.name, "darknet53"):
            yield _compare_with_pytest(
                run, exercise, classes.create_catalogue_factory(exercise, WRONG_SHARE)
            )


def measure_examples(run: Run) -> Iterator[Row]:
    for exercise in load_course(BUNDLED / "docs/examples"):
        framework = exercise.settings.framework
        if exercise.settings.kind == "tensor" and not find_spec(framework):
            yield f"`{exercise.name}`", f"not measured: make setup EXTRAS={framework}"
        else:
            yield _compare_with_pytest(
                run, exercise, classes.create_catalogue_factory(exercise, WRONG_SHARE)
            )


def measure_other_graders(run: Run) -> Iterator[Row]:
    other_graders.install_graders()
    submissions = classes.write_class(
        run.directory / "class", LOSS, CLASS_SIZE, classes.make_labelled_source
    )
    check, sources = baselines.create_check_source(LOSS), baselines.read_sample(submissions)
    own_seconds = measure_grading(submissions, LOSS, run.directory / "out").seconds / CLASS_SIZE
    for name, measure in other_graders.GRADERS.items():
        seconds = measure(check, sources, run.create_directory())
        times = f"{1000 * own_seconds:.0f} ms a file against {1000 * seconds:.0f}"
        yield (
            f"`{LOSS.name}`, {CLASS_SIZE} files",
            f"{seconds / own_seconds:.0f} times {name} ({times})",
        )
