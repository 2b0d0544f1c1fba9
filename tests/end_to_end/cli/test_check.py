"""`grader check` with an instructor's grader: which exercise, which course, and what is refused."""

import json
import os

import pytest

from grader.cli import main
from grader.cli.watch import watch_file
from grader.core.errors import UsageError
from grader.core.paths import BUNDLED
from grader.execution.isolation import find_confinement_error
from grader.services.check_file import find_default_course, find_exercise
from tests.support.answers import TOY_COURSE, make_loss_file, make_toy_file
from tests.support.releases import make_release

needs_sandbox = pytest.mark.skipif(bool(find_confinement_error()), reason="needs the sandbox")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gb18030"])
def test_the_exercise_is_told_from_the_functions(encoding, tmp_path):
    (file := tmp_path / "homework.py").write_text("# 作业\n" + make_loss_file(), encoding=encoding)
    assert find_exercise(file, BUNDLED, None).name == "yolov3_loss"
    assert find_exercise(tmp_path, BUNDLED, None).name == "yolov3_loss"


def test_a_file_of_no_exercise_is_not_guessed(tmp_path):
    (file := tmp_path / "homework.py").write_text("def other(): ...")
    with pytest.raises(UsageError, match=r"Pass --exercise with one of: .*yolov3_loss"):
        find_exercise(file, BUNDLED, None)
    with pytest.raises(UsageError, match="has no exercises/"):
        find_exercise(file, tmp_path, None)


@needs_sandbox
def test_a_students_handout_is_not_trusted_and_never_lifts_the_sandbox(tmp_path, capsys):
    handout = make_release(tmp_path / "repository")
    assert find_default_course(handout / "toy.py") == BUNDLED
    escape = tmp_path / "escaped"
    (handout / "toy.py").write_text(
        make_toy_file(double=f"open({str(escape)!r}, 'w')\nresult = 2 * x")
    )
    assert main(["check", str(handout / "toy.py"), "--course", str(handout)]) == 1
    assert "PermissionError" in capsys.readouterr().out and not escape.exists()


@needs_sandbox
def test_a_link_to_the_solution_earns_nothing(tmp_path, capsys):
    (link := tmp_path / "toy.py").symlink_to(TOY_COURSE / "reference/toy.py")
    assert main(["check", str(link), "--course", str(TOY_COURSE), "--format", "json"]) == 1
    (result,) = json.loads(capsys.readouterr().out)["submissions"]
    assert result["score"] == 0 and "symbolic link" in result["problem"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.py", "--format", "classroom50"], "cannot read missing.py"),
        ([".", "--watch"], "--watch needs one file"),
        ([".", "--hosted", ".", "--unconfined"], "Leave out --unconfined"),
        ([".", "--hosted", "missing"], "is not a directory"),
    ],
)
def test_misuse_gives_one_message_and_no_result(arguments, message, capsys):
    assert main(["check", *arguments]) == 2
    printed = capsys.readouterr()
    assert message in printed.err and not printed.out


def test_a_save_of_the_same_length_during_a_check_is_seen(tmp_path):
    (file := tmp_path / "a.py").write_text("1")
    os.utime(file, (1, 1))
    contents = (file.read_text() for _ in watch_file(file))
    assert next(contents) == "1"
    file.write_text("2")
    assert next(contents) == "2"
