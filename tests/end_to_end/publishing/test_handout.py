"""The loss exercise's handout, used as a student would in an environment without the course."""

import ast
import io
import json
import re
import runpy
import shutil
import signal
import subprocess
import zipfile

import pytest

from grader.core import serialization
from grader.core.answer_key import AnswerKey
from grader.core.paths import BUNDLED
from grader.course.exercise import HANDOUT_KEY, load_exercise
from grader.publishing.release.builder import ReleaseBuilder
from tests.support.answers import TOY_COURSE, make_loss_file, make_toy_file
from tests.support.releases import (
    find_wheel,
    install_wheel,
    make_environment,
    make_release,
    run_process,
)

RELEASED_HANDOUT = TOY_COURSE.with_name("released_handout")  # Written by version 0.1.
LOSS = load_exercise(BUNDLED, "yolov3_loss")
WRONG = make_loss_file(
    xy_loss="xy_loss = object_mask * K.binary_crossentropy(raw_true_xy, raw_pred[..., 0:2], True)",
    class_loss="class_loss = undefined_name",
)
# What macOS or Windows lacks, as far as the grader's own modules can tell.
NON_LINUX_SIMULATION = """
import builtins, os, signal, socket
del os.fork, os.geteuid, signal.SIGIO, socket.send_fds
def import_portably(name, scope=None, *rest, real=builtins.__import__, **named):
    if name in ("fcntl", "resource", "termios", "pwd") and "grader" in (scope or {}).get("__name__", ""):
        raise ModuleNotFoundError(name)
    return real(name, scope, *rest, **named)
builtins.__import__ = import_portably
"""


@pytest.fixture(scope="module")
def handout(tmp_path_factory):
    return make_release(tmp_path_factory.mktemp("handout"), course=BUNDLED, name=LOSS.name)


@pytest.fixture(scope="module")
def bin_directory(handout, tmp_path_factory):
    """The bin directory of a student's environment, which has only what the wheel declares."""
    directory = tmp_path_factory.mktemp("venv")
    packages = install_wheel(find_wheel(handout), directory, only_declared=True)
    (packages / "sitecustomize.py").write_text(NON_LINUX_SIMULATION)
    return directory / "bin"


@pytest.fixture
def answer(handout):
    path = handout / "yolov3_loss.py"
    stub = path.read_bytes()
    yield path
    path.unlink()
    path.write_bytes(stub)


def read_release_files(directory):
    """Every file's bytes by name, with those inside the wheel."""
    files = {
        str(p.relative_to(directory)): p.read_bytes() for p in directory.rglob("*") if p.is_file()
    }
    for name in [name for name in files if name.endswith(".whl")]:
        with zipfile.ZipFile(io.BytesIO(files[name])) as wheel:
            files |= {f"{name}/{member}": wheel.read(member) for member in wheel.namelist()}
    return files


def iterate_secrets():
    """The seed, the solution's and the mistakes' code, and the hidden cases' numbers."""
    yield str(LOSS.settings.seed).encode()
    yield LOSS.settings.seed.to_bytes(8)
    statements = [n for f in ast.parse(LOSS.solution).body for n in getattr(f, "body", ())]
    code = [
        ast.get_source_segment(LOSS.solution, node.value)
        for node in statements
        if isinstance(node, ast.Assign | ast.Return)
    ]
    for mistake in runpy.run_path(LOSS.directory / "mistakes.py")["MISTAKES"]:
        code += [text for edit in mistake.edits for pair in edit.items() for text in pair]
    yield from {text.encode() for text in code if len(text) >= 30 and text not in LOSS.stub}
    for task in ReleaseBuilder(LOSS, "en").answer_key.tasks.values():
        assert task.hidden
        yield from (sample.case.args["raw_pred"].tobytes()[:64] for sample in task.hidden)


@pytest.mark.parametrize(
    "target", ["student", "notebook", "github", "gitlab", "classroom50", "educoder"]
)
def test_public_release_has_no_solution_seed_or_hidden_case(target, tmp_path):
    files = read_release_files(make_release(tmp_path, target, course=BUNDLED, name=LOSS.name))
    everything = b"\0".join(files.values())
    assert [secret for secret in iterate_secrets() if secret in everything] == []
    assert not [n for n in files if re.search(r"bundled/|reference/|\.toml$", n)]
    (packed,) = [content for name, content in files.items() if name.endswith(HANDOUT_KEY)]
    tasks = serialization.create_decoder(AnswerKey).decode(packed).tasks.values()
    assert all(task.public and not task.hidden for task in tasks)


def test_private_release_has_each_kind_of_secret():
    builder = ReleaseBuilder(LOSS, "en")
    private = b"\0".join(
        [*builder.build_private_course().values(), serialization.encode_message(builder.answer_key)]
    )
    found = [secret in private for secret in iterate_secrets()]
    assert found[0] and found[-1] and sum(found) > 40


def test_student_engine_has_one_command_and_no_course(bin_directory, tmp_path):
    assert "(choose from 'check')" in run_process(f"{bin_directory}/grader grade", tmp_path).stderr
    for module in ("reference", "exercises", "jinja2", "py_landlock"):
        assert (
            "No module"
            in run_process(f"{bin_directory}/python -c 'import {module}'", tmp_path).stderr
        )
    (tmp_path / "alone.py").write_text(WRONG)
    process = run_process(f"{bin_directory}/grader check alone.py", tmp_path)
    assert process.returncode == 2 and "found no handout beside alone.py" in process.stderr


def test_check_and_pytest_give_the_same_hints(handout, bin_directory, answer, tmp_path):
    answer.write_text(WRONG)
    checked = run_process(f"{bin_directory}/grader check {answer} --format json", tmp_path)
    assert checked.returncode == 1, checked.stderr
    (result,) = json.loads(checked.stdout)["submissions"]
    hints = {task["name"]: task["hint"] for task in result["tasks"] if task["hint"]}
    assert (result["score"], result["hidden_cases"]) == (40, False)
    assert "box_loss_scale" in hints["xy_loss"] and "undefined_name" in hints["class_loss"]
    assert "xy_loss" in hints["loss_sum"]

    tested = run_process(f"{bin_directory}/python -Pm pytest -p no:cacheprovider", handout)
    assert "3 failed, 2 passed" in tested.stdout
    assert all(line in tested.stdout for hint in hints.values() for line in hint.split("\n"))


def test_handout_of_version_0_1_is_checked_by_the_current_engine(bin_directory, tmp_path):
    handout = shutil.copytree(RELEASED_HANDOUT, tmp_path / "handout")
    (handout / "test_toy.py.in").rename(handout / "test_toy.py")
    detached = "result = K.softplus(K.stop_gradient(x))"
    (handout / "toy.py").write_text(make_toy_file(double="result = x * x", softplus=detached))
    tested = run_process(f"{bin_directory}/python -Pm pytest -p no:cacheprovider", handout)
    for expected in ("double: wrong 0/10", "You square x.", "softplus: partial 5/10"):
        assert expected in tested.stdout

    # Its accept.py imports `grader.cases.Observation`.
    (handout / "anchors.py").write_text(load_exercise(BUNDLED, "anchors").solution)
    checked = run_process(f"{bin_directory}/grader check anchors.py", handout)
    assert "Score: 100/100" in checked.stdout, checked.stdout + checked.stderr


def test_watch_checks_each_save_in_one_process(handout, bin_directory, answer, tmp_path):
    def read_report():
        lines = []
        while not (line := watcher.stdout.readline()).startswith("Save the file"):
            assert line, "".join(lines)
            lines.append(line)
        return "".join(lines)

    def make_answer_printing_pid(name):
        return make_loss_file(
            wh_loss=f"import os; print('pid', os.getpid(), '.'); wh_loss = {name}"
        )

    linked = tmp_path / "elsewhere.py"  # A student's own link is followed.
    answer.rename(linked)
    answer.symlink_to(linked)
    with subprocess.Popen(
        [bin_directory / "grader", "check", answer.name, "--watch"],
        cwd=handout,
        env=make_environment(),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as watcher:
        try:
            assert "Score: 0/100\nThis check used the public cases only" in read_report()
            linked.write_text(make_answer_printing_pid("first"))
            process_id = read_report().partition("│   pid")[2].partition(".")[0]
            answer.unlink()  # As editors that write a new file do.
            answer.write_text(make_answer_printing_pid("second"))
            assert process_id and f"pid{process_id}." in read_report()
            answer.write_text(make_loss_file())
            assert "Score: 100/100" in read_report()
        finally:
            watcher.send_signal(signal.SIGINT)
        assert watcher.wait(60) == 0
