"""The installed wheel grades, and hides its own solutions, for root and for an ordinary user."""

import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import zipfile
from pathlib import Path

import pytest

from grader.core.paths import BUNDLED, STUDENT_ENGINE_MARKER
from grader.execution.sandbox.confine import NOBODY
from tests.support.answers import TOY_COURSE, make_labelled_file, make_toy_file
from tests.support.commands import read_submissions, run_grader


@pytest.fixture(scope="module")
def installed():
    """A directory that anyone may enter, with the wheel in `venv`. It borrows our libraries."""
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        home.chmod(0o777)
        build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", home]
        subprocess.run(build, cwd=BUNDLED, check=True, capture_output=True)
        python = Path(sys.executable).resolve()  # A link to it may lie in a private directory.
        subprocess.run([python, "-m", "venv", "--without-pip", home / "venv"], check=True)
        (libraries,) = home.glob("venv/lib/python*/site-packages")
        with zipfile.ZipFile(next(home.glob("*.whl"))) as wheel:
            wheel.extractall(libraries)
        (libraries / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
        yield home, libraries


def test_wheel_installs_one_package(installed):
    assert [path.name for path in installed[1].iterdir() if "." not in path.name] == ["grader"]
    assert not (installed[1] / "grader" / STUDENT_ENGINE_MARKER).exists()


def test_installed_wheel_grades_the_bundled_course(installed, tmp_path):
    (tmp_path / "class").mkdir()
    (tmp_path / "class/li_wei.py").write_text(make_labelled_file("wh-abs"))
    command = [installed[0] / "venv/bin/python", "-m", "grader"]
    process = run_grader(
        "grade", "class", "--exercise", "yolov3_loss", "--out", "out", command=command, cwd=tmp_path
    )
    assert process.returncode == 0, process.stderr
    assert read_submissions(tmp_path / "out")[0]["score"] == 80


@pytest.mark.parametrize("user", [None, NOBODY], ids=["this user", "nobody"])
def test_installed_wheel_confines_student_code(installed, user):
    home, libraries = installed
    command = [home / "venv/bin/python", "-m", "grader"]
    working_directory = home / str(user)
    shutil.copytree(TOY_COURSE, working_directory / "course")
    options = {
        "cwd": working_directory,
        "env": {"HOME": str(working_directory)},
        "user": user,
        "group": user,
    }
    if user:
        if os.geteuid() != 0:
            pytest.skip("only root can become another user")
        os.chown(working_directory, user, user)
        try:
            subprocess.run([command[0], "-c", "import msgspec"], check=True, **options)
        except (PermissionError, subprocess.CalledProcessError):
            pytest.skip("this Python is closed to other users")
    solution = libraries / "grader/bundled/reference/yolo3/loss_terms.py"
    assert solution.exists()
    actions = [
        f"open({str(solution)!r})",
        f"open({str(working_directory / 'course/reference/toy.py')!r})",
        f"os.listdir({str(working_directory / '.cache')!r})",
        f"open({str(working_directory / 'new')!r}, 'w')",
        f"os.chmod({str(working_directory)!r}, 0o700)",
        "os.kill(os.getppid(), 0)",
        "os.fork()",
        "__import__('socket').socket()",
    ]
    body = f"""\
import os
for action in {actions}:
    try: eval(action)
    except PermissionError: continue
    raise RuntimeError(action)
result = 2 * x"""
    (working_directory / "answer.py").write_text(make_toy_file(double=body))
    process = run_grader("check", "answer.py", "--course", "course", command=command, **options)
    assert process.returncode == 0, process.stdout + process.stderr
