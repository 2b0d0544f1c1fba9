"""`grader grade` as a whole: its files, its exit codes, and being stopped."""

import csv
import os
import signal
import sqlite3
import subprocess
from contextlib import closing, suppress

import psutil
import pytest

from grader.classroom.store import FILE_NAME
from grader.core.paths import BUNDLED
from tests.support.commands import GRADER, make_toy_class, read_submissions, run_grader, wait_until


def test_sample_class_is_graded(tmp_path):
    process = run_grader("grade", "--sample", "--exercise", "yolov3_loss", "--out", tmp_path)
    assert process.returncode == 0
    assert "model-written" in process.stderr
    results = read_submissions(tmp_path)
    assert len(results) == len(list(BUNDLED.glob("exercises/yolov3_loss/sample_class/*")))
    found = {task["status"] for result in results for task in result["tasks"]}
    assert found == {"passed", "partial", "wrong", "error", "blank"}
    with (tmp_path / "grades.csv").open(encoding="utf-8-sig") as file:
        grades = {row["student"]: float(row["score"]) for row in csv.DictReader(file)}
    assert grades == {result["student"]: result["score"] for result in results}
    assert all((tmp_path / f"students/{student}.html").exists() for student in grades)
    assert "Lost gradient" in (tmp_path / "index.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["nowhere", "--exercise", "yolov3_loss"], "nowhere"),
        ([".", "--exercise", "yolo"], "yolov3_loss"),
        ([".", "--exercise", "yolov3_loss", "--course", "."], "no exercises/"),
    ],
)
def test_setup_error_is_one_line(tmp_path, args, message):
    process = run_grader("grade", *args, "--out", "out", cwd=tmp_path)
    assert (process.returncode, process.stderr.count("\n")) == (2, 1)
    assert message in process.stderr


def test_help_imports_no_framework():
    process = run_grader("--help", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    assert "grade" in process.stdout
    assert not {"tensorflow", "keras", "numpy"} & set(process.stderr.split())


def count_stored_verdicts(directory):
    with (
        suppress(sqlite3.Error),
        closing(sqlite3.connect(f"file:{directory / FILE_NAME}?mode=ro", uri=True)) as store,
    ):
        return store.execute("SELECT count(*) FROM verdicts").fetchone()[0]
    return 0


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_stopped_run_leaves_no_process_and_resumes(tmp_path, stop):
    directory, temporary = tmp_path / "out", tmp_path / "tmp"
    temporary.mkdir()
    command = [
        *make_toy_class(tmp_path / "class", 6),
        "--out",
        directory,
        "--jobs",
        2,
        "--timeout",
        1000,
    ]
    looping_file = tmp_path / "class/z.py"
    looping_file.write_text("while True: pass")
    with subprocess.Popen(
        [*GRADER, *map(str, command)],
        env=os.environ | {"TMPDIR": str(temporary)},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as run:
        wait_until(lambda: count_stored_verdicts(directory) == 6)
        children = psutil.Process(run.pid).children(recursive=True)
        run.send_signal(stop)
        run.wait(60)
    assert len(children) >= 3
    wait_until(lambda: not any(map(is_alive, children)), seconds=30)
    assert not list(temporary.iterdir())
    looping_file.write_text("")
    process = run_grader(*command)
    assert "Graded 0 " in process.stdout
    assert [result["score"] for result in read_submissions(directory)] == [
        30,
        40,
        40,
        30,
        40,
        40,
        0,
    ]
