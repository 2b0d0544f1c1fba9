"""Releases of a NumPy exercise with a method, a scenario, data files and a manual task."""

import json
import shutil

import nbformat
import pytest
from nbclient import NotebookClient

from grader.cli import main
from grader.core.errors import UsageError
from tests.support.answers import fill_blanks
from tests.support.releases import (
    ARRAY_COURSE,
    find_wheel,
    install_wheel,
    list_requirements,
    make_release,
    preinstall_engine,
    run_process,
)

STUB = (ARRAY_COURSE / "exercises/counter/stub.py").read_text()
RIGHT_BODIES = {
    "quantize": "result = x // 0.25 * 0.25",
    "add": "    self.total += quantize(x).sum()",
}
RIGHT_ANSWER = fill_blanks(STUB, RIGHT_BODIES)
WRONG_ANSWER = fill_blanks(STUB, RIGHT_BODIES | {"add": "    self.total = quantize(y).sum()"})


def release_counter(directory, target="student", course=ARRAY_COURSE):
    return make_release(directory, target, course=course, name="counter")


@pytest.fixture(scope="module")
def handout(tmp_path_factory):
    return release_counter(tmp_path_factory.mktemp("handout"))


@pytest.fixture(scope="module")
def environment(handout, tmp_path_factory):
    """A virtual environment with only the libraries that the wheel declares."""
    directory = tmp_path_factory.mktemp("venv")
    install_wheel(find_wheel(handout), directory, only_declared=True)
    return directory


def test_handout_has_scenarios_and_only_the_data_that_accept_reads(handout):
    assert {path.name for path in (handout / "exercises/counter").iterdir()} == {
        *("exercise.json", "public_cases.msgpack", "language.txt", "stub.py"),
        *("scenarios.py", "accept.py", "tolerance.txt"),
    }
    assert not (handout / "data").exists()


def test_handout_checks_a_method_without_any_framework(handout, environment):
    for module in ("tensorflow", "keras", "torch", "jax"):
        process = run_process(f"{environment}/bin/python -c 'import {module}'", handout)
        assert "No module" in process.stderr
    (handout / "counter.py").write_text(RIGHT_ANSWER)
    process = run_process(f"{environment}/bin/grader check counter.py", handout)
    assert process.returncode == 0, process.stdout + process.stderr
    assert "✓ Counter.add" in process.stdout and "? explanation" in process.stdout

    (handout / "counter.py").write_text(WRONG_ANSWER)
    process = run_process(f"{environment}/bin/python -Pm pytest -p no:cacheprovider", handout)
    assert "1 failed, 1 passed, 1 skipped" in process.stdout
    assert "test_public_cases[Counter.add]" in process.stdout


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("Path(__file__).with_name('cases.py').read_text()", r"reads .*cases\.py"),
        ("Path(__file__).with_name('exercise.toml').read_text()", r"reads .*exercise\.toml"),
        ("(Path(__file__).parents[2] / 'reference/counter.py').read_text()", "reads .*reference"),
        ("def unused():\n    import reference.counter", "imports reference"),
    ],
)
def test_handout_is_refused_if_accept_uses_private_files(tmp_path, statement, message):
    course = shutil.copytree(ARRAY_COURSE, tmp_path / "course")
    with (course / "exercises/counter/accept.py").open("a") as file:
        file.write(f"{statement}\n")
    with pytest.raises(UsageError, match=message):
        release_counter(tmp_path / "handout", course=course)
    assert not (tmp_path / "handout").exists()


@pytest.mark.parametrize("target", ["gradescope", "autolab", "classroom50", "educoder"])
def test_bundle_is_refused_if_every_task_is_manual(tmp_path, target):
    course = shutil.copytree(ARRAY_COURSE, tmp_path / "course")
    path = course / "exercises/counter/exercise.toml"
    header, *_, manual_task = path.read_text().split("[[tasks]]")
    path.write_text(f"{header}[[tasks]]{manual_task}")
    with pytest.raises(UsageError, match="every task of counter is manual"):
        release_counter(tmp_path / "bundle", target, course)


def test_classroom50_bundle_is_refused_above_the_size_limit(tmp_path, monkeypatch):
    monkeypatch.setattr("grader.publishing.release.contents.CLASSROOM50_MAX_BUNDLE_BYTES", 1000)
    with pytest.raises(UsageError, match="at most 1,000 bytes"):
        release_counter(tmp_path, "classroom50")


def test_autolab_bundle_grades_with_course_data_and_no_framework(tmp_path):
    bundle = release_counter(tmp_path / "bundle", "autolab")
    assert "| `explanation` (marked by staff) | 2.5 |" in (bundle / "README.md").read_text()
    shutil.unpack_archive(bundle / "autograde.tar", tmp_path / "unpacked", filter="data")
    wheel = find_wheel(tmp_path / "unpacked")
    assert not {"tensorflow", "keras", "torch", "jax"} & list_requirements(wheel)
    assert (tmp_path / "unpacked/autograder/course/data/range.txt").exists()
    preinstall_engine(tmp_path / "home", wheel, only_declared=True)
    (bundle / "counter.py").write_text(WRONG_ANSWER)
    job = run_process(
        "make -f autograde-Makefile 2>&1", bundle, TENSORGRADER_HOME=tmp_path / "home"
    )
    scores = json.loads(job.stdout.splitlines()[-1])["scores"]
    assert scores == {"quantize": 10, "Counter.add": 0}, job.stdout


def test_notebook_checks_in_a_kernel_and_is_graded_as_saved(tmp_path, monkeypatch, capsys):
    handout = release_counter(tmp_path / "handout", "notebook")
    notebook = nbformat.read(path := handout / "counter.ipynb", as_version=4)
    nbformat.validate(notebook)
    lesson, _, imports, quantize, counter, explanation, check = notebook.cells
    assert lesson.source.startswith("# Counter") and counter.source.startswith("# Keeps")
    assert explanation.source.startswith("# Why")
    quantize.source = fill_blanks(quantize.source, {"quantize": RIGHT_BODIES["quantize"]})
    blank_counter = counter.source
    counter.source = fill_blanks(blank_counter, {"add": RIGHT_BODIES["add"]})
    nbformat.write(notebook, path)

    install_wheel(find_wheel(handout), tmp_path / "venv")
    kernel_directory = tmp_path / "jupyter/kernels/handout"
    kernel_directory.mkdir(parents=True)
    command = [str(tmp_path / "venv/bin/python"), "-m", "ipykernel", "-f", "{connection_file}"]
    (kernel_directory / "kernel.json").write_text(json.dumps({"argv": command, "display_name": ""}))
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path / "jupyter"))
    monkeypatch.setenv("JUPYTER_RUNTIME_DIR", str(tmp_path / "runtime"))
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    wrong_counter = fill_blanks(blank_counter, {"add": "    self.total += undefined_name"})
    sources = [
        *(check.source, imports.source, quantize.source, wrong_counter, check.source),
        *(counter.source, imports.source, check.source),
    ]
    session = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources)))
    NotebookClient(session, kernel_name="handout", timeout=120).execute(cwd=handout)
    before, wrong, right = (
        "".join(output.text for output in cell.outputs) for cell in session.cells if cell.outputs
    )
    assert before == "Run the cells that define quantize, Counter, then check again.\n"
    assert "self.total += undefined_name" in wrong and "on disk differs" in wrong
    assert "Score: 30/32.5" in right and "on disk" not in right

    assert main(["check", str(path), "--course", str(ARRAY_COURSE)]) == 0
    assert "Score: 30/32.5" in capsys.readouterr().out
