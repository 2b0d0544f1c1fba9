"""`grader export`, against the sheets that each LMS gives out."""

import re
import subprocess
import sys
import zipfile
from datetime import UTC, datetime

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from grader.classroom.gradebook.columns import read_points
from grader.classroom.store import Store
from grader.core.results import Result
from grader.core.verdict import TaskResult, Verdict
from grader.text import Text
from tests.support.store_factories import (
    call_grader,
    make_missing_submission,
    make_submission,
    make_verdict,
    read_rows,
    record_results,
    record_scores,
)

CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,Quiz (7701),Week 3 (7702),Labs (2026) Final Score
    Points Possible,,,,,5.00,20.00,(read only)
"Quill, Mara",4107,007,mquill,A,4.00,,80
"Li, Wei",4108,008,wli,A,5.00,EX,
"Okafor, Ada",4109,009,aokafor,A,,12.00,
"Berg, Bo",4110,010,bberg,A,,,
"""
WORKSHEET = """\
Identifier,Full name,Status,Grade,Maximum Grade,Last modified (grade),Feedback comments
Participant 5521,Mara Quill,Submitted for grading,,"20,00",-,"Good, so far"
Participant 5522,Bo Berg,No submission,,"20,00",-,
"""
BLACKBOARD = """\
"Last Name","First Name","Username","Total [Total Pts: up to 20 Score] |1","Week 3 [Total Pts: 20 Score] |480213"
"Quill","Mara","mquill","","Needs Grading"
"Berg","Bo","bberg","",""
"""


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path / "out") as store:
        yield store


@pytest.fixture
def export(store, tmp_path, capsys):
    """Run the command, and return the file's lines or, after exit code 2, the message."""

    def export(target, *arguments, roster=None):
        file = tmp_path / f"export.{target}"
        if roster:
            (tmp_path / "roster.csv").write_text(roster, "utf-8-sig")
            arguments = (*arguments, "--roster", tmp_path / "roster.csv")
        code = call_grader("export", store.path.parent, "--to", target, "--out", file, *arguments)
        export.printed, error = capsys.readouterr()
        assert not list(tmp_path.glob(".draft*"))
        if code:
            assert code == 2
            return error
        return file if target in ("xlsx", "reports") else file.read_text("utf-8").splitlines()

    return export


def make_canvas_submission(student, user_id):
    return make_submission(f"{student}_{user_id}", ids={"canvas": user_id})


def test_canvas_export_scales_one_column_and_keeps_other_cells(store, export):
    scored = [
        (make_canvas_submission("quillmara", "4107"), 87.5),
        (make_canvas_submission("liwei", "4108"), 50),
    ]
    absent = [
        (make_missing_submission(f"a{user_id}", ids={"canvas": user_id}), 0)
        for user_id in ("4109", "4110")
    ]
    record_scores(
        store,
        *scored,
        *absent,
        (make_canvas_submission("new", "4111"), 100),
        (make_submission("stranger"), 5),
    )
    expected = [
        "Student,ID,SIS User ID,SIS Login ID,Section,Week 3 (7702)",
        "Points Possible,,,,,20",
        '"Quill, Mara",4107,007,mquill,,17.5',
        '"Li, Wei",4108,008,wli,,EX',
        '"Okafor, Ada",4109,009,aokafor,,12.00',
        '"Berg, Bo",4110,010,bberg,,',
        "new_4111,4111,,,,20",
    ]
    assert export("canvas", "--column", "week 3", roster=CANVAS) == expected
    assert "scaled from 100 to 20" in export.printed
    assert "Left out, with no row in the roster: stranger." in export.printed
    assert "Left blank in lab, with no submission: bergbo_4110 (Berg, Bo)." in export.printed
    assert export("canvas", roster=CANVAS) == expected, "the column is remembered"
    expected[5] += "0"
    assert export("canvas", "--zeros", roster=CANVAS) == expected
    assert "Given 0 in lab, with no submission: bergbo_4110" in export.printed


def test_canvas_columns_are_found_by_name_or_else_new(store, export):
    record_scores(store, (make_canvas_submission("quillmara", "4107"), 50), exercise="week_3")
    record_scores(store, (make_canvas_submission("quillmara", "4107"), 70), exercise="extra")
    header, points, mara, *_ = export("canvas", roster=CANVAS)
    assert header.endswith("Section,extra,Week 3 (7702)")
    assert (points, mara) == ("Points Possible,,,,,100,20", '"Quill, Mara",4107,007,mquill,,70,10')
    assert "new assignment" in export.printed
    assert export("canvas")[1:] == ["Points Possible,,,,,100,100", "quillmara_4107,4107,,,,70,50"]
    assert "would both go into" in export("canvas", "--column=extra=Week 3", roster=CANVAS)
    assert "no column 'Week 9'" in export("canvas", "--column=extra=Week 9", roster=CANVAS)
    assert "EXERCISE=TITLE" in export("canvas", "--column=Quiz", roster=CANVAS)


def test_only_column_is_used_only_if_empty(store, export):
    record_scores(store, (make_submission("mquill", ids={"username": "mquill"}), 50))
    assert "--column" in export("blackboard", roster=BLACKBOARD.replace("Needs Grading", "18"))
    assert export("blackboard", roster=BLACKBOARD) == [
        '"Username","Week 3 [Total Pts: 20 Score] |480213"',
        '"mquill","10"',
        '"bberg",""',
    ]
    record_scores(
        store, (make_submission("mquill", ids={"username": "mquill"}), 50), exercise="next"
    )
    assert "--column" in export("blackboard", "--exercise=next", roster=BLACKBOARD)


def test_blackboard_in_another_language_gets_its_header_and_decimal_comma(store, export):
    record_scores(store, (make_submission("mquill", ids={"username": "mquill"}), 87.5))
    column = "lab [Gesamtpunkte: 20 Punktzahl] |2"
    sheet = (
        f"Nachname;Vorname;Benutzername;Summe [Gesamtpunkte: bis zu 20 Punktzahl] |1;{column}\n"
        "Quill;Mara;mquill;;Bewertung erforderlich\nBerg;Bo;bberg;;12,50\n"
    )
    assert export("blackboard", "--zeros", roster=sheet) == [
        f'"Benutzername","{column}"',
        '"mquill","17,5"',
        '"bberg","12,50"',
    ]
    assert "no column 'Summe'" in export("blackboard", "--column=Summe", roster=sheet)


def make_canvas_upload(label, user_id, attachment_id):
    return make_submission(
        f"{label}_{user_id}", ids={"canvas": user_id, "canvas_file": attachment_id}
    )


def test_canvas_group_has_one_row_with_its_latest_upload(store, export):
    record_scores(
        store,
        (make_canvas_upload("teama", "4107", "7"), 50),
        (make_canvas_upload("teama", "4110", "9"), 80),
    )
    lines = export("canvas", "--zeros", "--column=Week 3", roster=CANVAS)
    assert lines[2:] == ['"Berg, Bo",4110,010,bberg,,16']
    record_scores(store, (make_canvas_upload("liwei", "4108", "11"), 10), exercise="quiz")
    assert "lab is a group assignment" in export("canvas", roster=CANVAS)


def test_canvas_upload_without_accented_letters_is_no_group(store, export):
    record_scores(store, (make_canvas_upload("brgbo", "4110", "9"), 80))
    assert len(export("canvas", "--column=Week 3", roster=CANVAS.replace("Berg", "Bérg"))) == 6


def test_unreadable_upload_gets_zero_only_on_request(store, export):
    upload = make_submission("bberg", None, file_name="a.pdf", problem=Text("A PDF."))
    record_scores(store, (upload, 0), (make_submission("mquill"), 50))
    assert export("blackboard", roster=BLACKBOARD)[2] == '"bberg",""'
    assert "with an upload that could not be graded: bberg" in export.printed
    assert export("blackboard", "--zeros", roster=BLACKBOARD)[2] == '"bberg","0"'


def test_ungraded_blackboard_attempt_never_gets_zero(store, export):
    record_scores(store, (make_submission("bberg"), 50))
    assert export("blackboard", "--zeros", roster=BLACKBOARD)[1] == '"mquill",""'
    assert "with work that was not downloaded: mquill" in export.printed


def test_blackboard_without_roster_warns_of_text_column(store, export):
    record_scores(store, (make_submission("mquill"), 50))
    assert export("blackboard") == ['"Username","lab"', '"mquill","50"']
    assert "text column" in export.printed


@pytest.mark.parametrize("header", ["Grade,Maximum Grade", "GRADE,MAXIMUM GRADE", "成绩,最高成绩"])
def test_worksheet_gets_only_grade_and_grade_time(store, export, header):
    record_scores(
        store, (make_submission("Mara Quill", name="Mara Quill", ids={"moodle": "5521"}), 87.5)
    )
    sheet = WORKSHEET.replace("Grade,Maximum Grade", header)
    start_time = datetime.now(UTC).replace(microsecond=0)
    lines = export("moodle", roster=sheet)
    grade_time = re.search(r"\d{4}-[^,]+", lines[1])[0]
    assert datetime.fromisoformat(grade_time) >= start_time
    expected = sheet.replace('grading,,"20,00",-', f'grading,17.5,"20,00",{grade_time}')
    assert lines == expected.splitlines()


def test_reused_worksheet_omits_its_old_comments(store, export):
    def record_score(score):
        ids = {"moodle": "5521"}
        submission = make_submission("Mara Quill", f"x = {score}", name="Mara Quill", ids=ids)
        record_scores(store, (submission, score))

    record_score(50)
    for _ in range(2):
        assert export("moodle", roster=WORKSHEET)[1].endswith('"Good, so far"')
    record_score(60)
    header, mara, _ = export("moodle", roster=WORKSHEET)
    assert header.endswith("Last modified (grade)")
    assert re.fullmatch(r'.*grading,12,"20,00",[^,]+', mara)


@pytest.mark.parametrize(
    ("maximum", "grade"), [('"20,000"', "10"), ("1000.00", "500"), ("7", "3.5")]
)
def test_worksheet_maximum_has_no_thousands_separator(store, export, maximum, grade):
    record_scores(store, (make_submission("Mara Quill", ids={"moodle": "5521"}), 50))
    assert f"grading,{grade}," in export("moodle", roster=WORKSHEET.replace('"20,00"', maximum))[1]


def test_worksheet_export_requires_one_exercise_and_the_worksheet(store, export):
    for exercise, number in (("one", "5521"), ("two", "6000")):
        mara = make_submission(
            "Mara Quill", name="Mara Quill", upload_key="Mara Quill", ids={"moodle": number}
        )
        record_scores(store, (mara, 40), exercise=exercise)
    assert "--exercise" in export("moodle", roster=WORKSHEET)
    assert "a student's or a group's" in export("moodle", "--exercise=two")
    scale = WORKSHEET.replace("Maximum Grade", "Scale")
    assert "on a scale" in export("moodle", "--exercise=one", roster=scale)
    roster = "First name,Last name,ID number,Email address\nMara,Quill,,m@example.edu\nBo,B,7,b@x\n"
    expected = ["Email address,one,two", "m@example.edu,40,40"]
    assert export("moodle", roster=roster) == expected


def test_sheet_without_points_is_rejected(store, export):
    record_scores(
        store, (make_submission("Mara Quill", ids={"canvas": "4107", "moodle": "5521"}), 50)
    )
    header, _, *persons = CANVAS.splitlines(keepends=True)
    assert "lacks its Points Possible row" in export("canvas", roster=header + "".join(persons))
    assert "but found n/a" in export("moodle", roster=WORKSHEET.replace('"20,00"', "n/a"))
    assert not list(store.path.parent.parent.glob("export.*"))


def test_roster_of_another_class_is_rejected_and_output_kept(store, export, tmp_path):
    record_scores(store, (make_submission("somebody"), 50))
    before = export("canvas")
    assert "Is this the right sheet?" in export("canvas", roster=CANVAS)
    assert (tmp_path / "export.canvas").read_text().splitlines() == before


def test_two_scores_for_one_person_are_rejected(store, export):
    record_scores(store, (make_submission("mquill"), 50), (make_submission("Mara Quill"), 60))
    assert "grader forget" in export("blackboard", roster=BLACKBOARD)
    assert call_grader("forget", store.path.parent, "mquill") == 0
    assert export("blackboard", roster=BLACKBOARD)[1] == '"mquill","12"'


@pytest.fixture
def course(store):
    wei = {"name": "李伟", "ids": {"sid": "007"}}
    record_scores(
        store,
        (make_submission("wli", **wei), 80),
        (make_submission("=1+1", name="@SUM(1)\a"), 50),
        exercise="one",
    )
    record_scores(store, (make_submission("wli", **wei), 62.5), exercise="two")


def test_csv_has_one_row_per_person_and_escapes_formulas(course, export, tmp_path):
    export("csv", roster="学号,姓名\n007,李伟\n008,王芳\n")
    assert read_rows(tmp_path / "export.csv") == [
        ["\ufeffstudent", "name", "sid", "one", "two", "total", "max_total"],
        ["007", "李伟", "007", "80", "62.5", "142.5", "200"],
        ["008", "王芳", "008", "", "", "", "200"],
        ["'=1+1", "'@SUM(1)\a", "", "50", "", "50", "200"],
    ]


def test_weight_of_an_exercise_without_work_adds_the_course_total(course, store, export):
    assert call_grader("term", store.directory, "--exercise", "box_iou", "--weight", 10) == 0
    assert export("csv")[0].endswith(",course_total")


def test_export_prints_in_the_language_of_the_directory(course, store, tmp_path, capsys):
    store.settings.set_language("zh")
    assert call_grader("export", store.directory, "--to", "csv", "--out", tmp_path / "a.csv") == 0
    assert capsys.readouterr().out.startswith("已写入")


def test_course_total_is_weighted(course, store, export):
    for exercise, weight in (("one", 3), ("two", 1)):
        assert call_grader("term", store.directory, "--exercise", exercise, "--weight", weight) == 0
    header, first_row, second_row = export("csv")
    assert header.endswith("total,max_total,course_total")
    assert (first_row.split(",")[-1], second_row.split(",")[-1]) == ("37.5", "75.62")
    assert openpyxl.load_workbook(export("xlsx"))["Gradebook"]["H3"].value == 75.62


def test_unmarked_manual_task_is_blank_until_marked(store, export):
    manual_task = TaskResult(name="essay", status="pending", score=0, max_score=100)
    verdict = Verdict(tasks=[*make_verdict(100).tasks, manual_task])
    record_results(
        store, Result(exercise="lab", submission=make_submission("bberg"), verdict=verdict)
    )
    assert export("blackboard", "--zeros", roster=BLACKBOARD)[2] == '"bberg",""'
    assert "with a task still to be marked: bberg" in export.printed
    assert export("csv", "--zeros")[1] == "bberg,,,,200"
    details = list(openpyxl.load_workbook(export("xlsx"))["Details"].values)[1]
    assert details[3:6] == (None, 200, "pending")
    arguments = ("bberg", "50", "--task", "essay", "--reason", "marked")
    assert call_grader("override", store.directory, *arguments) == 0
    assert export("blackboard", roster=BLACKBOARD)[2] == '"bberg","15"'


def test_zeros_are_rejected_while_a_submission_has_no_verdict(course, store, export):
    store.attempts.add_attempt("one", store.students.find_by_key("wli"), make_submission("wli"))
    assert "not graded yet" in export("csv", "--zeros")


def test_xlsx_keeps_text_as_text_and_scores_as_numbers(course, export):
    workbook = openpyxl.load_workbook(export("xlsx"))
    assert list(workbook["Gradebook"].values)[1:] == [
        ("=1+1", "@SUM(1) ", None, 50, None, 50, 200),
        ("wli", "李伟", "007", 80, 62.5, 142.5, 200),
    ]
    assert workbook["Details"].max_row == 4
    assert {cell.data_type for sheet in workbook for row in sheet for cell in row} == {"s", "n"}


def test_report_names_follow_the_lms_scheme(store, export):
    record_scores(
        store,
        (make_submission("Mara_7_Quill", ids={"moodle": "5521"}), 10),
        (make_submission("12_34_4107", ids={"canvas": "4107", "canvas_file": "88213"}), 20),
        (make_submission("李伟"), 30),
    )
    with zipfile.ZipFile(export("reports")) as archive:
        pages = {name: archive.read(name) for name in archive.namelist()}
    expected_students = {
        "Mara-Quill_5521_assignsubmission_file_report.html": "Mara_7_Quill",
        "student_4107_88213_report.html": "12_34_4107",
        "李伟.html": "李伟",
    }
    assert pages.keys() == expected_students.keys()
    assert all(student.encode() in pages[name] for name, student in expected_students.items())
    record_scores(
        store, (make_submission("Mara_7_Quill", ids={"moodle": "6000"}), 10), exercise="next"
    )
    assert "--exercise" in export("reports")


@pytest.mark.parametrize("name", ["out/store.sqlite", "notes.csv", "roster.csv", "out"])
def test_export_replaces_no_foreign_file(course, tmp_path, name):
    for file_name in ("roster.csv", "notes.csv"):
        (tmp_path / file_name).write_text(CANVAS)
    arguments = ("--to=csv", "--roster", tmp_path / "roster.csv", "--out", tmp_path / name)
    assert call_grader("export", tmp_path / "out", *arguments) == 2
    assert {(tmp_path / each).read_text() for each in ("roster.csv", "notes.csv")} == {CANVAS}


def test_export_replaces_an_earlier_export_unless_it_was_edited(course, export, tmp_path):
    assert export("csv")[0].endswith("one,two,total,max_total")
    assert export("csv", "--exercise=two")[0].endswith("sid,two,total,max_total")
    with (tmp_path / "export.csv").open("a") as file:
        file.write("edited")
    assert "export.csv exists" in export("csv")
    assert (tmp_path / "export.csv").read_text().endswith("edited")


def test_empty_store_is_rejected(export):
    assert "no grades yet" in export("csv")


def test_no_export_imports_tensorflow(course, tmp_path):
    script = """
import sys
from grader.cli import main
for target in ("canvas", "moodle", "blackboard", "csv", "xlsx", "reports"):
    assert main(["export", "out", "--to", target, "--out", target]) == 0
assert not {"tensorflow", "keras"} & sys.modules.keys()
"""
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode == 0


@given(st.integers(0, 10**6), st.sampled_from([",.", ".,"]))
def test_points_are_read_in_either_locale(cents, separators):
    text = f"{cents / 100:,.2f}".translate(str.maketrans(",.", separators))
    assert read_points(f"Total Pts: {text} Score") == cents / 100
    assert read_points(f"{cents:,}") == cents


def test_moodle_namesakes_of_two_exercises_stay_apart(store, export):
    for exercise, number, score in (("one", "11", 85), ("two", "72", 100)):
        submission = make_submission("Li Wei", name="Li Wei", ids={"moodle": number})
        record_scores(store, (submission, score), exercise=exercise, download=exercise)
    assert [line.split(",")[2:4] for line in export("csv")[1:]] == [["85", ""], ["", "100"]]


def test_page_for_one_exercise_holds_no_other_exercise(store, export):
    for exercise in ("lab_one", "lab_two"):
        record_scores(store, (make_submission("li", ids={"username": "li"}), 50), exercise=exercise)
    with zipfile.ZipFile(export("reports", "--exercise=lab_two")) as archive:
        assert set(re.findall(rb"lab_[a-z]+", archive.read("li.html"))) == {b"lab_two"}
