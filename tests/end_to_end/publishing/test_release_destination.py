"""What `grader release` writes, renews and refuses."""

import json
import shutil

import pytest

from grader.cli import main
from grader.core.errors import UsageError
from grader.core.paths import BUNDLED
from grader.course.exercise import load_exercise
from grader.publishing.release.destination import MANIFEST, Destination
from grader.services.check_file import get_default_language
from tests.support.answers import TOY_COURSE
from tests.support.releases import find_wheel, make_release


def test_release_command_writes_a_handout_with_its_wheel(tmp_path, capsys):
    directory = tmp_path / "new directory" / "第一周"
    assert main(["release", "toy", "--course", str(TOY_COURSE), "--out", str(directory)]) == 0
    assert "public cases only" in capsys.readouterr().out
    assert {"toy.py", "test_toy.py", "lesson.html"} <= {path.name for path in directory.iterdir()}
    assert f"./{find_wheel(directory).name}" in (directory / "README.md").read_text()
    assert load_exercise(directory, "toy").is_handout


def test_chinese_handout_has_chinese_stub_lesson_and_readme(tmp_path):
    directory = make_release(tmp_path, language="zh", course=BUNDLED, name="yolov3_loss")
    assert '"""物体中心点的损失。' in (directory / "yolov3_loss.py").read_text()
    assert "任务描述" in (directory / "lesson.html").read_text()
    assert "讲义" in (directory / "README.md").read_text()
    assert get_default_language(load_exercise(directory, "yolov3_loss")) == "zh"


def test_destination_replaces_only_unmodified_files(tmp_path):
    Destination(tmp_path, "toy").write_files({"old.whl": b"1", "a/stub.py": b"1"})
    (tmp_path / "notes.txt").write_text("mine")
    Destination(tmp_path, "toy").write_files({"new.whl": b"2", "a/stub.py": b"2"})
    assert {path.name for path in tmp_path.iterdir()} == {"a", "new.whl", "notes.txt", MANIFEST}

    (tmp_path / "a/stub.py").write_text("an evening's work")
    with pytest.raises(UsageError, match=r"stub\.py would be overwritten"):
        Destination(tmp_path, "toy").write_files({"newer.whl": b"3", "a/stub.py": b"3"})
    assert (tmp_path / "a/stub.py").read_text() == "an evening's work"
    assert (tmp_path / "new.whl").exists() and not (tmp_path / "newer.whl").exists()


def test_destination_ignores_manifest_paths_outside_it(tmp_path):
    directory = tmp_path / "out"
    Destination(directory, "toy").write_files({"file": b"same"})
    (tmp_path / "outside").write_bytes(b"same")
    manifest = json.loads((directory / MANIFEST).read_text())
    manifest["files"]["../outside"] = manifest["files"]["file"]
    (directory / MANIFEST).write_text(json.dumps(manifest))
    Destination(directory, "toy").write_files({})
    assert (tmp_path / "outside").exists() and not (directory / "file").exists()


def test_handout_is_refused_in_a_directory_with_solutions(tmp_path):
    with pytest.raises(UsageError, match="holds the release of toy --for gradescope"):
        make_release(make_release(tmp_path / "both", "gradescope"))
    with pytest.raises(UsageError, match="part of a course"):
        make_release(shutil.copytree(TOY_COURSE, tmp_path / "course"))
    with pytest.raises(UsageError, match="is a handout"):
        make_release(tmp_path / "again", course=make_release(tmp_path / "handout"))


def test_release_refuses_fractional_points_and_unsafe_names(tmp_path):
    course = shutil.copytree(TOY_COURSE, tmp_path / "course")
    settings = course / "exercises/toy/exercise.toml"
    settings.write_text(settings.read_text().replace("points = 20", "points = 2.5"))
    with pytest.raises(UsageError, match=r"whole points, but total has 2\.5"):
        make_release(tmp_path / "out", "classroom50", course=course)
    settings.parent.rename(course / "exercises/week $1")
    with pytest.raises(UsageError, match="use only letters"):
        make_release(tmp_path / "out", course=course, name="week $1")
    assert not (tmp_path / "out").exists()
