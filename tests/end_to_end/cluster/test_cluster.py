"""`--scheduler`, on a real Dask scheduler with worker processes on loopback."""

import json
import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack, suppress

import psutil
import pytest

from grader.core.paths import PACKAGE
from tests.support.commands import GRADER, make_toy_class, read_submissions, run_grader, wait_until
from tests.support.networks import write_classifier_course

DASK = "from dask.__main__ import main; main()"
CANNOT_CONFINE = "from grader.execution.sandbox import host; host.find_confinement_error = lambda: 'no Landlock';"


@pytest.fixture
def cluster(tmp_path):
    """Yields the scheduler's address, and a function that adds a worker."""
    with ExitStack() as cleanup:

        def start_dask(*args, preamble="", cwd=tmp_path):
            command = [sys.executable, "-c", preamble + DASK, *args, "--host", "127.0.0.1"]
            command += ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
            process = subprocess.Popen(command, cwd=cwd, stderr=subprocess.DEVNULL)
            cleanup.enter_context(process)
            cleanup.callback(process.kill)
            return process

        def read_address():
            with suppress(OSError, ValueError):
                return json.loads((tmp_path / "scheduler.json").read_text())["address"]
            return None

        start_dask("scheduler", "--port", "0", "--scheduler-file", "scheduler.json")
        address = wait_until(read_address)
        yield (
            address,
            lambda **options: start_dask(
                "worker", address, "--no-nanny", "--nthreads", "1", **options
            ),
        )


def test_results_equal_a_local_run_after_a_worker_is_killed(cluster, tmp_path):
    address, add_worker = cluster
    killed_worker, _ = psutil.Process(add_worker().pid), add_worker()
    command = make_toy_class(tmp_path / "class", 18, delay=0.15)
    remote = [*GRADER, *map(str, [*command, "--out", tmp_path / "remote", "--scheduler", address])]
    with subprocess.Popen(remote, stdout=subprocess.PIPE, text=True) as run:
        try:
            wait_until(lambda: len(killed_worker.children(recursive=True)) >= 3)  # It is grading.
            killed_worker.kill()
            assert "Graded 18 " in run.communicate(timeout=200)[0]
        finally:
            run.kill()
    assert run.returncode == 0
    assert run_grader(*command, "--out", tmp_path / "local").returncode == 0
    assert read_submissions(tmp_path / "remote") == read_submissions(tmp_path / "local")


def test_late_worker_gets_the_pending_files(cluster, tmp_path):
    address, add_worker = cluster
    command = [
        *make_toy_class(tmp_path / "class", 3),
        "--out",
        tmp_path / "out",
        "--scheduler",
        address,
    ]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*GRADER, *map(str, command)], **pipes) as run:
        try:
            assert "waiting for a worker" in run.stderr.readline()
            add_worker()
            assert "Graded 3 " in run.communicate(timeout=200)[0]
        finally:
            run.kill()


def test_worker_runs_the_build_check(cluster, tmp_path):
    classifier = write_classifier_course(tmp_path / "course")
    address, add_worker = cluster
    add_worker()
    (tmp_path / "class").mkdir()
    (tmp_path / "class/ada.py").write_text(classifier.solution)
    arguments = ["--course", classifier.course, "--exercise", classifier.name, "--build-check"]
    arguments += ["--out", tmp_path / "out", "--scheduler", address]
    assert run_grader("grade", tmp_path / "class", *arguments).returncode == 0
    [submission] = json.loads((tmp_path / "out/results.json").read_bytes())["submissions"]
    assert (submission["score"], len(submission["build_check"]["losses"])) == (100, 2)


@pytest.mark.parametrize("cause", ["no Landlock", "another version"])
def test_incompatible_worker_is_refused(cluster, tmp_path, cause):
    address, add_worker = cluster
    if cause == "no Landlock":
        add_worker(preamble=CANNOT_CONFINE)
    else:
        copy = shutil.copytree(PACKAGE, tmp_path / "other/grader")
        with (copy / "grading/comparison/tolerance.py").open("a") as file:
            file.write("EDITED = True\n")
        add_worker(cwd=copy.parent, preamble="import grader;")
    process = run_grader(
        *make_toy_class(tmp_path / "class", 2), "--out", tmp_path / "out", "--scheduler", address
    )
    assert process.returncode == 2
    assert "refused the worker" in process.stderr
    assert cause in process.stderr
    assert not (tmp_path / "out/results.json").exists()


def test_invalid_address_is_a_usage_error(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as placeholder:
        address = f"nonsense://127.0.0.1:{placeholder.getsockname()[1]}"
        process = run_grader(
            *make_toy_class(tmp_path / "class", 1), "--out", tmp_path / "o", "--scheduler", address
        )
    assert (process.returncode, process.stderr.count("\n")) == (2, 1)
    assert "cannot reach the scheduler" in process.stderr
