"""Otter, nbgrader and check50, each making the pytest baseline's one check."""

import json
import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from benchmarks.timing import CORES, Command, measure_mean_seconds
from grader.core.paths import BUNDLED

ENVIRONMENT = BUNDLED / ".tools/other_graders"
BIN = ENVIRONMENT / "bin"
PACKAGES = ("otter-grader", "nbgrader", "check50", "ipykernel", "tensorflow", "numpy<2.6")

OTTER_TEST = """
from otter.test_files import test_case
OK_FORMAT = False
name = "q1"

@test_case(points=1)
def test_submission(env):
    exec({check!r}, namespace := {{}})
    namespace["check"](env)
"""
# check50 3.5 passes state to its workers by forking, which Python 3.14 no longer does by default.
CHECK50_MAIN = """
import multiprocessing
from check50.__main__ import main
multiprocessing.set_start_method("fork")
main()
"""
CHECK50_TEST = """
import runpy
import check50

@check50.check()
def submission():
    "is right"
    exec({check!r}, namespace := {{}})
    namespace["check"](runpy.run_path("answer.py"))
"""


def install_graders() -> None:
    """Install them, with the same TensorFlow, in an environment of their own."""
    uv = Path(sys.executable).with_name("uv")
    subprocess.run(
        [uv, "venv", "-q", "--allow-existing", "-p", sys.executable, ENVIRONMENT], check=True
    )
    install: Command = [uv, "pip", "install", "-q", "--compile-bytecode", "-p", ENVIRONMENT]
    subprocess.run([*install, *PACKAGES], check=True)


def _write_answers(sources: list[str], directory: Path) -> list[Path]:
    directories = [directory / f"s{number}" for number in range(len(sources))]
    for student_directory, source in zip(directories, sources, strict=True):
        student_directory.mkdir(parents=True)
        (student_directory / "answer.py").write_text(source, encoding="utf-8")
    return directories


def _require_a_pass(name: str, has_passed: bool) -> None:
    if not has_passed:
        raise RuntimeError(f"{name} passed no file, so its time says nothing")


def measure_otter(check: str, sources: list[str], directory: Path) -> float:
    students = _write_answers(sources, directory)
    (directory / "tests").mkdir()
    (directory / "tests/q1.py").write_text(OTTER_TEST.format(check=check), encoding="utf-8")
    subprocess.run([BIN / "otter", "generate"], cwd=directory, check=True, capture_output=True)
    commands: list[Command] = [
        [BIN / "otter", "run", "-o", each, each / "answer.py"] for each in students
    ]
    seconds = measure_mean_seconds(commands, directory)
    results = [json.loads((each / "results.json").read_bytes()) for each in students]
    _require_a_pass("Otter", any(test.get("score") for each in results for test in each["tests"]))
    return seconds


def measure_check50(check: str, sources: list[str], directory: Path) -> float:
    students = _write_answers(sources, directory)
    (checks := directory / "checks").mkdir()
    (checks / ".cs50.yml").write_text("check50: true\n")
    (checks / "__init__.py").write_text(CHECK50_TEST.format(check=check), encoding="utf-8")
    options: Command = ["--dev", checks, "-o", "json", "--output-file", "results.json"]
    check50: Command = [BIN / "python", "-c", CHECK50_MAIN]
    commands: list[Command] = [["env", "-C", each, *check50, *options] for each in students]
    seconds = measure_mean_seconds(commands, directory)
    results = [json.loads((each / "results.json").read_bytes()) for each in students]
    _require_a_pass("check50", any(each["results"][0]["passed"] for each in results))
    return seconds


def _write_notebook(path: Path, source: str, check: str) -> None:
    common = {"schema_version": 3, "task": False}
    answer = {"grade_id": "answer", "solution": True, "grade": False, "locked": False}
    test = {"grade_id": "test", "solution": False, "grade": True, "locked": True, "points": 1}
    cells: list[dict[str, object]] = [
        {
            "cell_type": "code",
            "execution_count": None,
            "outputs": [],
            "source": text,
            "metadata": {"nbgrader": common | metadata},
        }
        for text, metadata in ((source, answer), (f"{check}\ncheck(globals())", test))
    ]
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python", "language": "python"}}
    path.parent.mkdir(parents=True)
    path.write_text(
        json.dumps({"cells": cells, "metadata": kernel, "nbformat": 4, "nbformat_minor": 4})
    )


def measure_nbgrader(check: str, sources: list[str], directory: Path) -> float:
    """Each core autogrades its share of the class in one command, in a course of its own."""
    search_path = f"PATH={BIN}{os.pathsep}{os.environ['PATH']}"
    courses = [directory / str(index) for index in range(CORES)]
    for index, course in enumerate(courses):
        _write_notebook(course / "source/lab/lab.ipynb", "", check)
        generate: Command = ["env", search_path, "nbgrader", "generate_assignment", "lab"]
        subprocess.run(generate, cwd=course, check=True, capture_output=True)
        for number, source in enumerate(sources[index::CORES]):
            notebook = json.loads((course / "release/lab/lab.ipynb").read_bytes())
            notebook["cells"][0]["source"] = source
            (submitted := course / f"submitted/s{number}/lab").mkdir(parents=True)
            (submitted / "lab.ipynb").write_text(json.dumps(notebook))
    commands: list[Command] = [
        ["env", "-C", each, search_path, "nbgrader", "autograde", "lab"] for each in courses
    ]
    seconds = measure_mean_seconds(commands, directory) * CORES / len(sources)
    notebooks = [
        json.loads(path.read_bytes()) for path in directory.glob("*/autograded/*/lab/*.ipynb")
    ]
    output_types = [
        [output["output_type"] for output in each["cells"][1]["outputs"]] for each in notebooks
    ]
    _require_a_pass("nbgrader", any("error" not in each for each in output_types))
    return seconds


GRADERS: dict[str, Callable[[str, list[str], Path], float]] = {
    "`otter run`": measure_otter,
    "`nbgrader autograde`": measure_nbgrader,
    "`check50 --dev`": measure_check50,
}
