"""Grouping files by student, in each kind of download."""

import os
import re
from datetime import UTC, datetime
from functools import partial

import pytest

from grader.classroom.intake import collect_submissions
from grader.core.errors import UsageError
from tests.support import lms_downloads as lms
from tests.support.lms_downloads import make_blackboard_attempt, save_files, to_zip_bytes

A, B = "def area(w, h):\n    return w * h\n", "def area(w, h):\n    return h * w\n"
CLASS = {"mara_quill": A, "li_wei": B}


def collect_by_student(path, **options):
    return {s.student: s for s in collect_submissions(path, ["area"], "boxes", **options)}


def collect_sources(path, **options):
    return {student: s.source for student, s in collect_by_student(path, **options).items()}


@pytest.fixture(params=["download", "download.zip"])
def path(request, tmp_path):
    return tmp_path / request.param


@pytest.mark.parametrize(
    ("build", "mara", "li", "ids"),
    [
        (
            lms.make_canvas_download,
            "quillmara_4107",
            "weili_4108",
            {"canvas": "4107", "canvas_file": "88213"},
        ),
        (lms.make_moodle_download, "Mara Quill", "Li Wei", {"moodle": "5521"}),
        (
            partial(lms.make_moodle_download, separator="_/"),
            "Mara Quill",
            "Li Wei",
            {"moodle": "5521"},
        ),
        (
            partial(lms.make_moodle_download, separator="_"),
            "Mara Quill",
            "Li Wei",
            {"moodle": "5521"},
        ),
        (lms.make_blackboard_download, "mara_quill", "li_wei", {"username": "mara_quill"}),
        (
            lms.make_gradescope_download,
            "20417",
            "20418",
            {"sid": "20417", "email": "mara_quill@example.edu"},
        ),
    ],
)
def test_each_lms_is_recognised(path, build, mara, li, ids):
    submissions = collect_by_student(build(path, CLASS))
    assert {student: s.source for student, s in submissions.items()} == {mara: A, li: B}
    assert list(submissions) == sorted(submissions)
    assert (submissions[mara].ids, submissions[mara].file_name) == (ids, lms.FILE_NAME)


def test_files_directories_and_zips_are_students(path):
    files = {"a.py": A, "b.PY": A, "c.d.py.txt": A, "e/src/作业.py": B, "g.txt": B}
    ignored_names = ["__MACOSX/._a.py", ".DS_Store", "README.md", "roster.csv", "e/.git/hooks/x.py"]
    files |= {"f.zip": to_zip_bytes({"hw/x.py": B})} | dict.fromkeys(ignored_names, "def area(): 1")
    assert collect_sources(save_files(path, files)) == {
        "a": A,
        "b": A,
        "c.d": A,
        "e": B,
        "f": B,
        "g": B,
    }
    assert {s.submitted_at for s in collect_by_student(path).values()} == {None}


def test_one_file_is_a_class_of_one(tmp_path):
    assert collect_sources(save_files(tmp_path, {"li.py": A, "wu.py": B}) / "li.py") == {"li": A}


def test_class_directory_is_unwrapped_but_a_single_student_is_not(tmp_path):
    assert collect_sources(save_files(tmp_path / "a.zip", {"x/li.py": A, "x/wu.py": B})) == {
        "li": A,
        "wu": B,
    }
    assert collect_sources(save_files(tmp_path / "b.zip", {"li/boxes.py": A})) == {"li": A}
    assert collect_sources(save_files(tmp_path / "c", {"li/boxes.py": A, "li/plot.py": "1"})) == {
        "li": A
    }


def test_a_directory_that_holds_only_the_download(tmp_path):
    lms.make_canvas_download(tmp_path / "submissions.zip", CLASS)
    assert collect_sources(tmp_path) == {"quillmara_4107": A, "weili_4108": B}


def test_the_output_directory_is_skipped(tmp_path):
    save_files(tmp_path, {"li.py": A, "out/students/li.html": "x"})
    assert collect_sources(tmp_path, exclude=[tmp_path / "out", tmp_path / "absent"]) == {"li": A}


@pytest.mark.parametrize(
    ("name", "student", "late", "file_name"),
    [
        ("quillmara_LATE_4107_88213_a_1_2_b.py", "quillmara_4107", True, "a_1_2_b.py"),
        ("quillmara_late_4107_88213_a.py", "quillmara_4107", True, "a.py"),
        ("quill--mara-late_4107_88213_a.py", "quillmara_4107", True, "a.py"),
        ("slate_4107_88950_a-1.py", "slate_4107", False, "a-1.py"),
        ("李伟_4107_88213_作业.py", "李伟_4107", False, "作业.py"),
        ("LATE_anon_k3Xq9_88213_a.py", "anon_k3Xq9", True, "a.py"),
        ("anon_k3Xq9_88213_a.py", "anon_k3Xq9", False, "a.py"),
    ],
)
def test_canvas_name_forms(tmp_path, name, student, late, file_name):
    [submissions] = collect_by_student(save_files(tmp_path, {name: A})).values()
    assert (submissions.student, submissions.flagged_late, submissions.file_name) == (
        student,
        late,
        file_name,
    )


@pytest.mark.parametrize(
    "stems",
    [
        ["li_2026_3_boxes", "wu_2026_3_boxes"],
        ["li_2026_3_boxes", "wu", "zhao"],
        [f"hw_3_202600{n}_boxes" for n in range(6)],
    ],
)
def test_plain_names_with_numbers_are_not_canvas(tmp_path, stems):
    assert list(collect_sources(save_files(tmp_path, {f"{stem}.py": A for stem in stems}))) == stems


def test_typed_answers_get_a_row(tmp_path):
    canvas = save_files(tmp_path / "c", {"quillmara_4107_text.html": "<p>hi</p>"})
    moodle = save_files(
        tmp_path / "m", {"Li Wei_5_assignsubmission_onlinetext/onlinetext.html": "hi"}
    )
    assert "text.html" in collect_by_student(canvas)["quillmara_4107"].problem.en
    assert "onlinetext.html" in collect_by_student(moodle)["Li Wei"].problem.en


def test_moodle_keys_are_stable_across_assignments(tmp_path):
    first, second = (
        lms.make_moodle_download(tmp_path / str(n), CLASS, first_id=n) for n in (10, 900)
    )
    assert collect_sources(first) == collect_sources(second)


def test_moodle_namesakes_blind_marking_and_teams(path):
    files = {
        "Li Wei_1_assignsubmission_file/a.py": A,
        "Li Wei_1_assignsubmission_onlinetext/onlinetext.html": "hi",
        "Li Wei_2_assignsubmission_file/a.py": B,
        "Participant_3_assignsubmission_file/a.py": A,
        "Default team_assignsubmission_file/a.py": B,
    }
    expected = {"Li Wei_1": A, "Li Wei_2": B, "Participant_3": A, "Default team": B}
    assert collect_sources(save_files(path, files)) == expected


def test_blackboard_uses_the_latest_attempt_with_an_answer(path):
    attempt = partial(make_blackboard_attempt, title="Lab_3 final")
    files = attempt("s_li", {"old.py": A}, "2026-10-01-09-00-00") | attempt("s_li", {"new.py": B})
    files |= attempt("s_wu", {"a.py": A}, "2026-10-01-09-00-00") | attempt("s_wu", {})
    files |= attempt("s_zhu", {"a.pdf": "%PDF"}, "2026-10-01-09-00-00") | attempt("s_zhu", {})
    li, wu, zhu = collect_by_student(save_files(path, files)).values()
    assert (li.student, li.name, li.source) == ("s_li", "S Li", B)
    assert li.submitted_at == datetime(2026, 10, 4, 21, 7, 55)
    assert (wu.source, wu.submitted_at) == (A, datetime(2026, 10, 1, 9))
    assert "empty" in zhu.problem.en


@pytest.mark.parametrize("word", ["尝试", "Versuch"])
def test_blackboard_in_another_language(path, word):
    files = make_blackboard_attempt("pb1", {"a.py": B}, "2026-10-01-09-00-00")
    files |= make_blackboard_attempt("pb1", {"a.py": A}) | make_blackboard_attempt(
        "pb2", {"a.py": B}
    )
    files = {name.replace("attempt", word): content for name, content in files.items()}
    assert collect_sources(save_files(path, files)) == {"pb1": A, "pb2": B}


def test_plain_names_with_times_are_not_blackboard(tmp_path):
    stems = [f"hw_{student}_{lms.STAMP}_a" for student in ("li", "wu")]
    assert list(collect_sources(save_files(tmp_path, {f"{stem}.py": A for stem in stems}))) == stems


def test_anonymous_moodle_names_in_another_language(path):
    files = {f"Teilnehmerin_{number}_assignsubmission_file/a.py": A for number in "123"}
    submissions = collect_by_student(save_files(path, files))
    assert {key: s.name for key, s in submissions.items()} == {
        f"Teilnehmerin_{n}": "" for n in "123"
    }


def test_canvas_attachment_id_is_the_highest(path):
    files = {"li_7_99_report.pdf": "%PDF", "li_7_100_a.py": A, "li_7_101_notes.md": ""}
    assert collect_by_student(save_files(path, files))["li_7"].attachment_id == 101


def test_download_time_is_that_of_the_file_on_disk(path):
    save_files(path, {"li/a.py": A})
    os.utime(path if path.is_file() else path / "li/a.py", (0, 86400))
    assert collect_by_student(path)["li"].downloaded_at == datetime(1970, 1, 2, tzinfo=UTC)


def test_blackboard_without_receipts(path):
    files = {f"Lab_3_{student}_attempt_{lms.STAMP}_a.py": CLASS[student] for student in CLASS}
    assert collect_sources(save_files(path, files)) == CLASS


def test_file_name_cannot_forge_student_or_time(tmp_path):
    files = make_blackboard_attempt("li", {"x_wu_attempt_2020-01-01-00-00-00_a.py": A})
    files |= make_blackboard_attempt("zhao", {"Wu_5_assignsubmission_file_a.py": B})
    submissions = collect_by_student(save_files(tmp_path / "b", files))
    assert list(submissions) == ["li", "zhao"]
    assert submissions["li"].submitted_at.year == 2026
    for name in ("Wu_5_assignsubmission_file_a.py", f"x_wu_attempt_{lms.STAMP}_a.py"):
        download = save_files(tmp_path / "c.zip", {f"li_1_7_{name}": A, "zhao_2_8_a.py": B})
        assert collect_sources(download) == {"li_1": A, "zhao_2": B}


def test_gradescope_groups_zones_and_unlisted_directories(path):
    metadata = """
submission_1:
  :submitters:
  - {":name": Li Wei, ":sid": 00417, ":email": li@example.edu}
  - {":name": Wu Fang, ":sid": , ":email": wu@example.edu}
  :created_at: 2026-10-04 21:07:55.000000000 -07:00
submission_2:
  :submitters:
  - {":name": Li Wei, ":sid": '00417', ":email": li@example.edu}
  :created_at: 2026-10-05 01:00:00 Z
"""
    files = {"submission_1/a.py": A, "submission_2/a.py": B, "submission_3/a.py": B}
    submissions = collect_by_student(
        save_files(path, files | {"submission_metadata.yml": metadata})
    )
    assert collect_sources(path) == {"00417": A, "wu@example.edu": A, "submission_3": B}
    assert submissions["00417"].submitted_at == datetime(2026, 10, 5, 4, 7, 55, tzinfo=UTC)


def test_download_inside_an_upload_identifies_nobody(tmp_path):
    lms.make_gradescope_download(tmp_path / "li", {"wu": A})
    assert collect_sources(save_files(tmp_path, {"wu.py": B})) == {"li": A, "wu": B}


def test_keys_are_safe_and_distinct(tmp_path):
    names = [
        "Li",
        "li",
        "../../up",
        "/root",
        "CON",
        "a:b",
        "a?b",
        "dot.",
        "长" * 200,
        "a\nb",
        "=1+1",
    ]
    submissions = collect_by_student(
        save_files(tmp_path / "c.zip", {f"{name}.py": A for name in names})
    )
    assert len({student.lower() for student in submissions}) == len(names)
    assert {"up", "root", "=1+1"} <= submissions.keys()
    assert not any(re.search(r"[/:?\n]|\.$|^CON$", s) or len(s.encode()) > 140 for s in submissions)


@pytest.mark.parametrize(
    ("files", "name", "message"),
    [
        ({}, "absent", "No such file"),
        ({"e/.DS_Store": ""}, "e", "no submissions"),
        ({"c.zip": to_zip_bytes({"li.py": A})[:-30]}, "c.zip", "corrupt"),
        ({"c.rar": "Rar!"}, "c.rar", "Unpack it"),
        ({"g/submission_metadata.yml": "- [a"}, "g", "Export them again"),
    ],
)
def test_an_unusable_download_is_a_usage_error(tmp_path, files, name, message):
    with pytest.raises(UsageError, match=message):
        collect_by_student(save_files(tmp_path, files) / name)
