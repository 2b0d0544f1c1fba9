"""A term's runs of `grader grade` on one output directory."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from grader.core.errors import GraderError
from grader.grading.grader import Grader
from tests.support import lms_downloads
from tests.support.answers import TOY_COURSE, make_toy_file
from tests.support.store_factories import call_grader, make_verdict, read_rows

SOURCES = {
    "bo_berg": make_toy_file(softplus="result = x"),
    "li_wei": make_toy_file(double="result = 3 * x"),
    "mara_quill": make_toy_file(),
}
# Fails the run if it starts any process, or loads TensorFlow or Keras itself.
WITHOUT_TENSORFLOW = """
import sys

def forbid(event, args):
    starts = event in ("subprocess.Popen", "os.fork", "os.posix_spawn", "os.exec")
    assert not starts and not (event == "import" and args[0] in ("tensorflow", "keras")), args

sys.addaudithook(forbid)
from grader.cli import main
sys.exit(main(sys.argv[1:]))
"""


def build_arguments(term, exercise="toy"):
    course, directory = term / "course", term / "out"
    return [
        "grade",
        term / "lms.zip",
        "--exercise",
        exercise,
        "--course",
        course,
        "--out",
        directory,
    ]


def read_scores(term):
    submissions = json.loads((term / "out/results.json").read_bytes())["submissions"]
    return {(each["exercise"], each["student"]): each["score"] for each in submissions}


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    term = tmp_path_factory.mktemp("term")
    shutil.copytree(TOY_COURSE, term / "course")
    lms_downloads.make_blackboard_download(
        term / "lms.zip", SOURCES, {"li_wei": "2026-10-05-09-00-00"}
    )
    assert call_grader(*build_arguments(term)) == 0
    return term


@pytest.fixture
def term(first_run, tmp_path):
    return shutil.copytree(first_run, tmp_path / "term")


def test_second_run_grades_nothing_and_loads_no_tensorflow(term):
    before = read_scores(term)
    assert before == {("toy", "bo_berg"): 30, ("toy", "li_wei"): 30, ("toy", "mara_quill"): 40}
    (term / "out/results.json").unlink()
    command = [sys.executable, "-c", WITHOUT_TENSORFLOW, *map(os.fspath, build_arguments(term))]
    run = subprocess.run(command, capture_output=True, encoding="utf-8")
    assert run.returncode == 0, run.stderr
    assert "Graded 0 " in run.stdout
    assert read_scores(term) == before


def test_changed_exercise_lists_moved_scores_and_keeps_adjustments(term, capsys, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(term / "cache"))
    directory = term / "out"
    assert (
        call_grader("deadline", directory, "2026-10-04", "--zone", "Asia/Shanghai", "--penalty", 10)
        == 0
    )
    assert (
        call_grader("override", directory, "bo_berg", 8, "--task", "softplus", "--reason", "appeal")
        == 0
    )
    assert read_scores(term) == {
        ("toy", "bo_berg"): 38,
        ("toy", "li_wei"): 27,
        ("toy", "mara_quill"): 40,
    }

    for file in ("reference/toy.py", "exercises/toy/mistakes.py"):
        path = term / "course" / file
        path.write_bytes(path.read_bytes().replace(b"2 * x", b"3 * x"))
    capsys.readouterr()
    assert call_grader(*build_arguments(term)) == 0
    moved = [line.strip() for line in capsys.readouterr().out.splitlines() if "->" in line]
    assert moved == ["bo_berg: 30 -> 20", "li_wei: 30 -> 40", "mara_quill: 40 -> 30"]
    assert read_scores(term) == {
        ("toy", "bo_berg"): 28,
        ("toy", "li_wei"): 36,
        ("toy", "mara_quill"): 30,
    }


def test_two_exercises_share_one_gradebook(term, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(term / "cache"))
    before = read_scores(term)
    shutil.copytree(term / "course/exercises/toy", term / "course/exercises/again")
    settings = term / "course/exercises/again/exercise.toml"
    settings.write_bytes(settings.read_bytes().replace(b"points = 20", b"points = 80"))
    lms_downloads.make_blackboard_download(term / "lms.zip", {"li_wei": make_toy_file()})
    assert call_grader(*build_arguments(term, "again")) == 0
    assert read_scores(term) == before | {("again", "li_wei"): 100}

    assert call_grader("export", term / "out", "--to", "csv", "--out", term / "all.csv") == 0
    header, *rows = read_rows(term / "all.csv", "utf-8-sig")
    columns = [
        next(n for n, title in enumerate(header) if name in title) for name in ("toy", "again")
    ]
    assert {row[0]: [row[n] for n in columns] for row in rows} == {
        "bo_berg": ["30", ""],
        "li_wei": ["30", "100"],
        "mara_quill": ["40", ""],
    }


def test_directory_keeps_its_language(term):
    assert call_grader(*build_arguments(term), "--lang", "zh") == 0
    assert call_grader(*build_arguments(term)) == 0
    assert 'lang="zh-Hans"' in (term / "out/index.html").read_text("utf-8")


def test_sample_class_never_joins_a_real_gradebook(term):
    sample = term / "course/exercises/toy/sample_class"
    sample.mkdir()
    for key in ("invented", "li_wei"):
        (sample / f"{key}.py").write_text(SOURCES["mara_quill"], "utf-8")
    real_run, real_scores = build_arguments(term), read_scores(term)
    sample_run = ["grade", "--sample", *real_run[2:]]
    assert call_grader(*sample_run) == 0
    assert read_scores(term) == real_scores
    assert (term / "out/sample/students/invented.html").exists()

    shutil.rmtree(term / "out")
    assert call_grader(*sample_run) == 0
    assert read_scores(term) == {("toy", "invented"): 40, ("toy", "li_wei"): 40}
    assert call_grader(*real_run) == 0
    assert read_scores(term) == real_scores
    assert not (term / "out/students/invented.html").exists()


def test_grader_failure_on_one_file_leaves_it_without_a_verdict(term, monkeypatch, capsys):
    def grade_source(self, exercise, source):
        if "# breaks" in source:
            raise GraderError("accept.py raised KeyError")
        return make_verdict(100)

    sources = {key: f"{make_toy_file()}# {key}\n" for key in ("breaks", "works")}
    lms_downloads.make_blackboard_download(term / "lms.zip", sources)
    monkeypatch.setattr(Grader, "grade", grade_source)
    assert call_grader(*build_arguments(term)) == 2
    assert capsys.readouterr().err == (
        "grader: accept.py raised KeyError."
        " Run again to grade the 1 left without a new verdict: breaks\n"
    )
    assert {key for _, key in read_scores(term)} == {*SOURCES, "works"}
    monkeypatch.setattr(Grader, "grade", lambda *_: make_verdict(70))
    assert call_grader(*build_arguments(term)) == 0
    assert read_scores(term)["toy", "breaks"] == 70
