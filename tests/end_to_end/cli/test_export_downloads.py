"""From each LMS's download, through `grader grade`, to the file that the LMS imports."""

import shutil
import zipfile

import pytest

from tests.support import lms_downloads as lms
from tests.support.answers import TOY_COURSE, make_toy_file
from tests.support.store_factories import call_grader, read_rows

# They score 40 and 30 of the exercise's 40 points.
RIGHT, WRONG = make_toy_file(), make_toy_file(double="result = x * x")
SOURCES = {"mara_quill": RIGHT, "li_wei": WRONG}
CLASS = [*SOURCES, "bo_berg"]
CANVAS_HEADER = "ID,SIS User ID,SIS Login ID,Section,toy (7702),Current Score\n"
TEAMS = [
    (6, "Al Adams", "submitted", "Team A"),
    (4, "Bo Brown", "submitted", "Team A"),
    (1, "Sean O'Brien", "submitted", "Team B"),
    (2, "Wei Li", "missing", "Default group"),
    (5, "Wei Li", "missing", "Default group"),
]


def grade_download(download, output_directory, roster=None):
    arguments = ("--exercise", "toy", "--course", TOY_COURSE, "--out", output_directory)
    assert (
        call_grader("grade", download, *arguments, *(("--roster", roster) if roster else ())) == 0
    )


def export_file(output_directory, target, roster=None, *options):
    path = output_directory.with_name(f"upload.{target}")
    arguments = ("--to", target, "--out", path, *(("--roster", roster) if roster else ()))
    assert call_grader("export", output_directory, *arguments, *options) == 0
    return path


def read_column(path, key_index, value_index, header_count=1):
    """The file's rows as a dict. No key may occur twice."""
    rows = read_rows(path, "utf-8-sig")[header_count:]
    cells = {row[key_index]: row[value_index] for row in rows}
    assert len(cells) == len(rows)
    return cells


def save_moodle_download(path, sources):
    files = {f"{name}_assignsubmission_file/toy.py": source for name, source in sources.items()}
    return lms.save_files(path, files)


@pytest.fixture(scope="module")
def cached_verdicts(tmp_path_factory):
    """A directory without students that has graded both files, so that TensorFlow loads once."""
    directory = tmp_path_factory.mktemp("shared")
    download = lms.save_files(directory / "class", {"one.py": RIGHT, "two.py": WRONG})
    grade_download(download, directory / "out")
    assert call_grader("forget", directory / "out", "one", "two") == 0
    return directory / "out"


@pytest.fixture
def output_directory(cached_verdicts, tmp_path):
    return shutil.copytree(cached_verdicts, tmp_path / "out")


@pytest.fixture(params=[(False,), (True,), (False, True), (True, False)], ids=str)
def grade_in_each_order(request, output_directory):
    """Grades a download without the roster, with it, or both."""

    def grade(download, roster):
        for has_roster in request.param:
            grade_download(download, output_directory, roster if has_roster else None)
        return any(request.param)

    return grade


@pytest.mark.parametrize(
    ("target", "platform", "sheet", "indices", "keys"),
    [
        ("canvas", "canvas", "canvas_gradebook", (1, 5, 2), ["4107", "4108", "4109"]),
        ("canvas", "gradescope", "canvas_gradebook", (1, 5, 2), ["4107", "4108", "4109"]),
        ("moodle", "moodle", "moodle_worksheet", (0, 4), [f"Participant 552{n}" for n in "123"]),
        ("blackboard", "blackboard", "blackboard_gradebook", (0, 1), CLASS),
    ],
)
def test_each_score_reaches_its_students_row(
    tmp_path, output_directory, grade_in_each_order, target, platform, sheet, indices, keys
):
    download = getattr(lms, f"make_{platform}_download")(tmp_path / "download.zip", SOURCES)
    roster = getattr(lms, f"make_{sheet}")(tmp_path / "roster.csv", CLASS)
    has_roster = grade_in_each_order(download, roster)
    assert len(read_rows(output_directory / "grades.csv")[1:]) == 2 + has_roster
    grades = read_column(export_file(output_directory, target, roster), *indices)
    assert grades == dict(zip(keys, ["100", "75", ""], strict=True))


def test_cp1252_roster(tmp_path, output_directory, grade_in_each_order):
    roster = tmp_path / "roster.csv"
    roster.write_text("Username,Name\nfoak,Fern Oak\njb7,Jörg Bäcker\n", "cp1252")
    download = lms.save_files(tmp_path / "class", {"Jörg Bäcker.py": RIGHT, "Fern Oak.py": WRONG})
    grade_in_each_order(download, roster)
    grades = read_column(export_file(output_directory, "csv", roster), 1, 3)
    assert grades == {"Fern Oak": "30", "Jörg Bäcker": "40"}


def test_canvas_teammate_has_no_row(tmp_path, output_directory, grade_in_each_order):
    roster = tmp_path / "gradebook.csv"
    roster.write_text(
        f"Student,{CANVAS_HEADER}    Points Possible,,,,,10.00,(read only)\n"
        '"Adams, Al",4107,s1,aadams\n"Brown, Bo",4108,s2,bbrown\n"Diaz, Di",4110,s4,ddiaz\n'
    )
    files = {"teama_4107_88213_toy.py": RIGHT, "teamb_4110_88214_toy.py": WRONG}
    grade_in_each_order(lms.save_files(tmp_path / "download", files), roster)
    grades = read_column(export_file(output_directory, "canvas", roster, "--zeros"), 1, 5, 2)
    assert grades == {"4107": "10", "4110": "7.5"}


def test_canvas_split_names_give_one_row_each(tmp_path, output_directory, grade_in_each_order):
    roster = tmp_path / "gradebook.csv"
    roster.write_text(
        f"LastName,FirstName,{CANVAS_HEADER}    Points Possible,,,,,,10.00,(read only)\n"
        "Li,Wei,4107,s1,wli1\nLi,Wei,4108,s2,wli2\nRoe,Al,4110,s4,aroe,S1,EX\n"
        "Student,Test,4999,,abc123\n"
    )
    files = {"liwei_4107_1_toy.py": RIGHT, "liwei_4108_2_toy.py": WRONG}
    files |= {"roeal_4110_3_toy.py": RIGHT, "studenttest_4999_4_toy.py": RIGHT}
    grade_in_each_order(lms.save_files(tmp_path / "download", files), roster)
    grades = read_column(export_file(output_directory, "canvas", roster), 1, 5, 2)
    assert grades == {"4107": "10", "4108": "7.5", "4110": "EX"}


def test_older_canvas_download_does_not_replace_a_newer(tmp_path, output_directory):
    for name, source in (("li_4107_88999_toy-1.py", RIGHT), ("li_4107_88213_toy.py", WRONG)):
        grade_download(lms.save_files(tmp_path / "download.zip", {name: source}), output_directory)
    assert read_column(export_file(output_directory, "canvas"), 1, 5, 2) == {"4107": "40"}


def test_moodle_group_mark_reaches_each_member(tmp_path, output_directory, grade_in_each_order):
    worksheet = lms.make_full_worksheet(tmp_path / "worksheet.csv", TEAMS)
    download = save_moodle_download(tmp_path / "d.zip", {"Team A_2": WRONG, "Team B_1": RIGHT})
    has_roster = grade_in_each_order(download, worksheet)
    assert len(read_rows(output_directory / "grades.csv")[1:]) == (5 if has_roster else 2)
    grades = read_column(export_file(output_directory, "moodle", worksheet), 2, 5)
    assert list(grades.values()) == ["7.5", "7.5", "10", "", ""]
    with zipfile.ZipFile(export_file(output_directory, "reports")) as archive:
        assert {name for name in archive.namelist() if "assignsubmission" in name} == {
            "Team-A_2_assignsubmission_file_report.html",
            "Team-B_1_assignsubmission_file_report.html",
        }


def test_moodle_group_page_omits_a_members_override(tmp_path, output_directory):
    worksheet = lms.make_full_worksheet(tmp_path / "worksheet.csv", TEAMS)
    download = save_moodle_download(tmp_path / "d.zip", {"Team A_2": WRONG})
    grade_download(download, output_directory, worksheet)
    for student in ("Al Adams", "Bo Brown"):
        options = ("--reason", "appeal", "--comment", "For you alone.")
        assert call_grader("override", output_directory, student, "35", *options) == 0
    with zipfile.ZipFile(export_file(output_directory, "reports")) as archive:
        page = archive.read("Team-A_2_assignsubmission_file_report.html").decode()
    assert "You square x." in page
    assert not any(text in page for text in ("For you alone.", "Adams", "Brown"))


@pytest.mark.parametrize("language", ["en", "de", "zh"])
def test_moodle_worksheet_gives_lateness_and_drafts(tmp_path, output_directory, language, capsys):
    participants = [(9, "Wei Li", "late"), (11, "Wei Li", "late")]
    participants += [(8, "Sean O'Brien", "extended"), (10, "Di Diaz", "draft")]
    worksheet = lms.make_full_worksheet(tmp_path / "worksheet.csv", participants, language)
    sources = {"Wei Li_9": RIGHT, "Wei Li_11": WRONG, "Sean OBrien_8": RIGHT, "Di Diaz_10": RIGHT}
    download = save_moodle_download(tmp_path / "download.zip", sources)
    grade_download(download, output_directory)
    grades = read_column(export_file(output_directory, "moodle", worksheet), 2, 4)
    assert list(grades.values()) == ["10", "7.5", "10", ""]

    deadline = ("2027-01-04 12:19", "--zone", "UTC", "--penalty", "10")
    assert call_grader("deadline", output_directory, *deadline) == 0
    arguments = ("--to", "moodle", "--roster", worksheet, "--out", tmp_path / "unused.csv")
    assert call_grader("export", output_directory, *arguments) == 2
    assert "graded without it" in capsys.readouterr().err

    grade_download(download, output_directory, worksheet)
    grades = read_column(export_file(output_directory, "moodle", worksheet), 2, 4)
    assert list(grades.values()) == ["7", "5.25", "10", ""]
    assert "with a draft that was not submitted: Di Diaz." in capsys.readouterr().out
    assert read_column(output_directory / "grades.csv", 0, 5)["Di Diaz"] == "missing"


def test_blackboard_download_in_chinese(tmp_path, output_directory, grade_in_each_order):
    roster = tmp_path / "grade_center.csv"
    roster.write_text(
        "姓氏,名字,用户名,Lab 2 [总分: 10 分数] |123\n李,伟,pb1,\n王,芳,pb2,\n", "utf-16"
    )
    files = {
        "Lab 2_pb1_尝试_2026-11-20-10-00-00_toy.py": WRONG,
        "Lab 2_pb1_尝试_2026-11-21-20-12-54_toy.py": RIGHT,
        "Lab 2_pb1_尝试_2026-11-21-20-12-54.txt": "名称：李伟 (pb1)\n",
        "Lab 2_pb2_尝试_2026-11-21-20-12-54_toy.py": WRONG,
    }
    grade_in_each_order(lms.save_files(tmp_path / "download", files), roster)
    assert len(read_rows(output_directory / "grades.csv")[1:]) == 2
    grades = read_column(export_file(output_directory, "blackboard", roster), 0, 1)
    assert grades == {"pb1": "10", "pb2": "7.5"}


@pytest.mark.parametrize(
    ("platform", "page_name"),
    [
        ("canvas", "weili_4108_88214_report.html"),
        ("moodle", "Li-Wei_5522_assignsubmission_file_report.html"),
        ("blackboard", "li_wei.html"),
    ],
)
def test_each_report_is_named_for_its_student(tmp_path, output_directory, platform, page_name):
    download = getattr(lms, f"make_{platform}_download")(tmp_path / "download.zip", SOURCES)
    grade_download(download, output_directory)
    with zipfile.ZipFile(export_file(output_directory, "reports")) as archive:
        names = archive.namelist()
        hinted_names = [name for name in names if b"You square x." in archive.read(name)]
    assert (len(names), hinted_names) == (2, [page_name])


@pytest.mark.parametrize("names", [["scan.pdf"], ["a.pdf", "b.pdf"]])
@pytest.mark.parametrize("separator", ["/", "_"])
def test_unreadable_upload_is_not_missing(tmp_path, output_directory, names, separator):
    files = {f"Li Wei_5522_assignsubmission_file{separator}{name}": b"%PDF-1.7" for name in names}
    grade_download(lms.save_files(tmp_path / "download.zip", files), output_directory)
    header, row = read_rows(output_directory / "grades.csv", "utf-8-sig")
    cells = dict(zip(header, row, strict=True))
    assert (cells["student"], cells["status"]) == ("Li Wei", "problem")
    assert names[0] in cells["problem"]


def test_unassigned_namesakes_get_no_zero(tmp_path, output_directory, capsys):
    roster = tmp_path / "roster.csv"
    roster.write_text("Username,Name\nwli1,Wei Li\nwli2,Wei Li\nbo,Bo Berg\n")
    download = lms.save_files(tmp_path / "class", {"Wei Li.py": RIGHT, "bo.py": WRONG})
    grade_download(download, output_directory, roster)
    grades = read_column(export_file(output_directory, "blackboard", roster, "--zeros"), 0, 1)
    assert grades == {"wli1": "", "wli2": "", "bo": "30"}
    assert "`grader assign DIR WORK STUDENT` settles: Wei Li." in capsys.readouterr().out
    assert call_grader("assign", output_directory, "Wei Li", "wli2") == 0
    grades = read_column(export_file(output_directory, "blackboard", roster, "--zeros"), 0, 1)
    assert grades == {"wli1": "0", "wli2": "40", "bo": "30"}
