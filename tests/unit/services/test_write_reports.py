"""The output directory, written from a real store."""

import csv
import json
import os
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from grader.classroom.reports import json_report, pages
from grader.classroom.store import Store
from grader.core.errors import UsageError
from grader.services.history import forget_students
from grader.services.term import set_schedule
from grader.services.write_reports import check_output_directory, write_reports
from tests.support.result_factories import (
    make_class_results,
    make_missing_result,
    make_mixed_result,
    make_result,
    make_task,
)
from tests.support.store_factories import AUTHOR, record_results

RELEASED_REPORTS = Path(__file__).parents[2] / "data/released_reports"
REPORT_NAMES = ["index.html", "grades.csv", "results.json", "students/an.html"]


def read_text(path):
    return path.read_text(encoding="utf-8")


def list_page_names(output_directory):
    return sorted(path.name for path in (output_directory / "students").iterdir())


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path) as opened:
        record_results(
            opened,
            make_result("an"),
            make_mixed_result("bo"),
            make_missing_result("cy"),
            make_result("an", exercise="net"),
        )
        write_reports(opened, tmp_path, None)
        yield opened


def test_reports_match_the_store(store, tmp_path):
    assert list_page_names(tmp_path) == ["an.html", "bo.html", "cy.html"]
    own = read_text(tmp_path / "students/an.html")
    assert "<h2>net</h2>" in own
    assert "<h2>yolov3_loss</h2>" in own
    assert read_text(tmp_path / "results.json") == json_report.render_document(
        store.iterate_results(), "en"
    )
    assert read_text(tmp_path / "index.html") == pages.render_class_page(
        store.iterate_results(), "en"
    )
    table = read_text(tmp_path / "grades.csv")
    assert table.startswith("\ufeffstudent")
    assert [row["score"] for row in csv.DictReader(table.splitlines())] == ["100", "100", "50", "0"]


def test_only_changed_and_missing_pages_are_written(store, tmp_path):
    an, bo, cy = sorted((tmp_path / "students").iterdir())
    untouched, deleted = an.stat(), read_text(cy)
    cy.unlink()
    record_results(
        store, make_result("bo", [make_task(printed="second try")], submission={"source": "pass"})
    )
    write_reports(store, tmp_path, None)
    assert (an.stat().st_ino, an.stat().st_mtime_ns) == (untouched.st_ino, untouched.st_mtime_ns)
    assert "second try" in read_text(bo)
    assert read_text(cy) == deleted


def test_pages_are_rewritten_when_the_renderer_changes(store, tmp_path, monkeypatch):
    monkeypatch.setattr("grader.services.write_reports._compute_renderer_digest", lambda: b"new")
    monkeypatch.setattr(pages, "render_student_page", lambda *_: "redesigned")
    write_reports(store, tmp_path, None)
    assert read_text(tmp_path / "students/an.html").startswith("redesigned")


def test_language_none_keeps_the_stored_language(store, tmp_path):
    for requested, expected in [("zh", "zh-Hans"), (None, "zh-Hans"), ("en", "en"), (None, "en")]:
        write_reports(store, tmp_path, requested)
        assert f'lang="{expected}"' in read_text(tmp_path / "students/bo.html")
        assert f'lang="{expected}"' in read_text(tmp_path / "index.html")


def test_stale_pages_are_removed_and_foreign_files_are_kept(store, tmp_path):
    (tmp_path / "students/notes.html").write_text("mine")
    forget_students(store, AUTHOR, "yolov3_loss", [store.students.find_by_key("bo")])
    record_results(store, make_result("CY"))
    write_reports(store, tmp_path, None)
    assert list_page_names(tmp_path) == ["CY.html", "an.html", "notes.html"]


def test_failed_run_keeps_the_previous_reports(store, tmp_path, monkeypatch):
    def raise_disk_full(*_):
        raise OSError("No space left on device")

    files = [tmp_path / name for name in ("results.json", "grades.csv", "students/an.html")]
    before = list(map(read_text, files))
    monkeypatch.setattr(pages, "render_student_page", raise_disk_full)
    with pytest.raises(OSError, match="No space"):
        write_reports(store, tmp_path, "zh")
    assert list(map(read_text, files)) == before
    assert not list(tmp_path.rglob(".draft*"))


def test_concurrent_runs_write_the_newest_results(tmp_path):
    def add_and_report(result):
        with Store(tmp_path) as own:
            record_results(own, result)
            write_reports(own, tmp_path, None)
        return json.loads(read_text(tmp_path / "results.json"))["format"]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(add_and_report, make_class_results(12))) == [1] * 12
    assert len(json.loads(read_text(tmp_path / "results.json"))["submissions"]) == 12
    assert len(list_page_names(tmp_path)) == 12


def test_empty_store_gives_empty_reports(tmp_path):
    with Store(tmp_path) as empty:
        write_reports(empty, tmp_path, None)
    assert "No submissions yet" in read_text(tmp_path / "index.html")
    assert json.loads(read_text(tmp_path / "results.json"))["submissions"] == []


@pytest.mark.parametrize("name", [*REPORT_NAMES, "students/AN.html", "students"])
def test_foreign_file_is_named_and_nothing_is_written(tmp_path, name):
    path = tmp_path / name
    path.parent.mkdir(exist_ok=True)
    path.write_text("student,name,score\n")
    with pytest.raises(UsageError, match=re.escape(f"refusing to overwrite {path},")):
        check_output_directory(tmp_path, ["an"])
    with Store(tmp_path) as store:
        record_results(store, make_result("al"), make_result("an"))
        with pytest.raises(UsageError, match=re.escape(str(path))):
            write_reports(store, tmp_path)
    assert read_text(path) == "student,name,score\n"
    assert [each for each in tmp_path.rglob("*.html") if each != path] == []


def test_check_output_directory_creates_nothing(tmp_path):
    check_output_directory(tmp_path / "new", ["an"])
    assert list(tmp_path.iterdir()) == []


def test_edited_report_is_kept_until_it_is_moved(store, tmp_path):
    path = tmp_path / "grades.csv"
    original = path.read_bytes()
    path.write_bytes(original + b"note,added by the instructor\r\n")
    with pytest.raises(UsageError, match=r"grades\.csv"):
        write_reports(store, tmp_path)
    path.rename(tmp_path / "notes.csv")
    write_reports(store, tmp_path)
    assert path.read_bytes() == original


def test_interruption_before_the_rename_leaves_reports_replaceable(store, tmp_path, monkeypatch):
    def interrupt_report_rename(path, target):
        if target.name == "results.json":
            raise KeyboardInterrupt
        os.replace(path, target)  # noqa: PTH105

    record_results(store, make_result("di"))
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "replace", interrupt_report_rename)
        write_reports(store, tmp_path)
    write_reports(store, tmp_path)
    assert '"student": "di"' in read_text(tmp_path / "results.json")


def test_only_old_temporary_files_are_removed(store, tmp_path):
    old, recent = tmp_path / "students/.draft-1", tmp_path / ".draft-2"
    old.touch()
    os.utime(old, (0, 0))
    recent.touch()
    write_reports(store, tmp_path)
    assert not old.exists() and recent.exists()


def test_reports_of_version_0_1_are_replaced(tmp_path):
    shutil.copytree(RELEASED_REPORTS, tmp_path, dirs_exist_ok=True)
    with Store(tmp_path) as store:
        record_results(store, make_result("an"))
        write_reports(store, tmp_path)
    assert all("yolov3_loss" in read_text(tmp_path / name) for name in REPORT_NAMES)


def test_weights_add_the_course_total_to_existing_pages(store, tmp_path):
    assert "Course total" not in read_text(tmp_path / "index.html")
    for exercise, weight in (("net", 1), ("yolov3_loss", 3)):
        set_schedule(store, AUTHOR, exercise, weight=str(weight))
    write_reports(store, tmp_path)
    assert '<td data-sort="37.5">37.5' in read_text(tmp_path / "index.html")  # Half of 3 in 4.
    assert "Course total so far: <b>100%</b>" in read_text(tmp_path / "students/an.html")
