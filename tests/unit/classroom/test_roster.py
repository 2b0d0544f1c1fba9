"""Reading class lists, and matching submissions to them."""

import openpyxl
import pytest

from grader.classroom.intake import collect_submissions
from grader.classroom.roster.reader import read_roster
from grader.core.errors import UsageError
from grader.core.submission import Submission
from tests.support import lms_downloads as lms

A, B = "def area(w, h):\n    return w * h\n", "def area(w, h):\n    return h * w\n"
CLASS = {"mara_quill": A, "li_wei": B}
LIST = "学号,姓名\n0026001,李伟\n0026002,王芳\n"
MEMBERS = [("0026001", "李伟"), ("0026002", "王芳")]


def read_roster_text(tmp_path, text, encoding="utf-8"):
    (tmp_path / "roster.csv").write_bytes(text.encode(encoding))
    return read_roster(tmp_path / "roster.csv")


def list_members(roster):
    return [(person.student, person.name) for person in roster.members]


def find_person(roster, submission):
    [authors] = roster.match_submissions([submission])
    return authors[0] if authors else None


def collect_by_student(path, roster=None):
    return {s.student: s for s in collect_submissions(path, ["area"], "boxes", roster)}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk", "utf-16"])
@pytest.mark.parametrize("delimiter", ",;\t")
def test_encodings_and_delimiters(tmp_path, encoding, delimiter):
    text = LIST.replace(",", delimiter).replace("\n", "\r\n")
    assert list_members(read_roster_text(tmp_path, text, encoding)) == MEMBERS


@pytest.mark.parametrize(
    "text",
    [
        "深度学习, 2026; 秋\n\n" + LIST,
        "sep=;\n" + LIST.replace(",", ";"),
        LIST + ",\n合计,2\n制表人：教务处\n",
        LIST + LIST,
        f"```\n{LIST}```\n",
        '序号,学 号(必填),姓名/Name,\n1,="0026001", 李伟 ,\n\n2,\'0026002,王芳\n',
        "Student ID,Last name,First name\n0026001,李,伟\n0026002,王,芳",
    ],
)
def test_titles_footers_and_spreadsheet_quoting_are_ignored(tmp_path, text):
    assert list_members(read_roster_text(tmp_path, text)) == MEMBERS


def test_assignment_title_is_not_an_identity_column(tmp_path):
    roster = read_roster(lms.make_canvas_gradebook(tmp_path / "g.csv", ["li_wei"], title="Name"))
    assert list_members(roster) == [("weili_4107", "Wei, Li")]


def test_names_keep_their_joiners(tmp_path):
    name = "علی\u200cرضا"
    assert list_members(read_roster_text(tmp_path, f"ID,Name\n7,{name}\n")) == [("7", name)]


def test_commas_within_names(tmp_path):
    assert list_members(read_roster_text(tmp_path, "Name;ID\nQuill, Mara;7\n")) == [
        ("7", "Quill, Mara")
    ]


def test_a_workbook_with_a_cover_sheet_and_formatted_ids(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Autumn term"])
    sheet = workbook.create_sheet()
    for row in (
        ["名单"],
        [],
        ["学号", "姓名"],
        [26001, "李伟"],
        ["0026002", "王芳"],
        [2026e8, "赵明"],
    ):
        sheet.append(row)
    sheet["A4"].number_format = "0000000"
    workbook.save(tmp_path / "r.xlsx")
    assert list_members(read_roster(tmp_path / "r.xlsx")) == [*MEMBERS, ("202600000000", "赵明")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n", "is empty"),
        ("0026001,李伟\n", "no header row"),
        ("学号,姓名,学号,姓名\n1,李伟,2,王芳\n", "two columns called 学号"),
        ("学号,姓名\n", "no students"),
        (LIST + "0026001,赵明\n", "row 4: 赵明 has the same id"),
        (LIST + "2.026E+11,赵明\n", "row 4: a spreadsheet has rounded"),
        ("Name,ID\nQuill, Mara,7\n", "row 2: 3 cells"),
        ('ID,Name,Note\n1,Li,"late\n2,Wu,\n', "row 2: a quote is left open"),
        ("\xd0\xcf\0\0", "Save it as xlsx"),
        ("ID,Role\n1,student\n2,instuctor\n", "row 3: expected the role"),
        ("ID,Role\n1,student\n1,TA\n", "row 3: 1 is listed as both student and ta"),
        ("PK\3\4", "not a readable xlsx"),
    ],
)
def test_invalid_roster_error_names_the_cause(tmp_path, text, message):
    with pytest.raises(UsageError, match=message):
        read_roster_text(tmp_path, text)


def test_roster_keeps_its_header_and_rows(tmp_path):
    roster = read_roster(lms.make_canvas_gradebook(tmp_path / "g.csv", CLASS))
    mara, _ = roster.members
    assert mara.ids == {"canvas": "4107", "sid": "20417", "username": "mara_quill"}
    assert roster.header[-1] == "Lab 3 (7702)"
    assert roster.rows[0][0].strip() == "Points Possible"
    assert roster.rows[mara.row] == ["Quill, Mara", "4107", "20417", "mara_quill", "A", ""]


GRADEBOOKS = {
    lms.make_canvas_download: lms.make_canvas_gradebook,
    lms.make_moodle_download: lms.make_moodle_worksheet,
    lms.make_blackboard_download: lms.make_blackboard_gradebook,
}


@pytest.mark.parametrize("gradebook", GRADEBOOKS.values())
@pytest.mark.parametrize("download", [*GRADEBOOKS, lms.make_gradescope_download])
def test_any_download_matches_any_gradebook(tmp_path, download, gradebook):
    roster = read_roster(gradebook(tmp_path / "g.csv", [*CLASS, "ola_berg"]))
    submissions = collect_by_student(download(tmp_path / "d.zip", CLASS), roster)
    assert len(submissions) == 3
    assert [submissions[person.student].source for person in roster.members] == [A, B, None]
    assert submissions[roster.members[2].student].problem.en == "No submission was found."
    assert [
        find_person(roster, submissions[person.student]) for person in roster.members
    ] == roster.members


@pytest.mark.parametrize("download", GRADEBOOKS)
def test_the_lms_own_gradebook_changes_no_key(tmp_path, download):
    roster = read_roster(GRADEBOOKS[download](tmp_path / "g.csv", CLASS))
    path = download(tmp_path / "d.zip", CLASS)
    assert list(collect_by_student(path, roster)) == list(collect_by_student(path))


def test_worksheet_of_another_assignment_matches_by_name(tmp_path):
    roster = read_roster(lms.make_moodle_worksheet(tmp_path / "w.csv", ["li_wei", "mara_quill"]))
    mara = collect_by_student(lms.make_moodle_download(tmp_path / "d", CLASS), roster)["Mara Quill"]
    assert (mara.source, mara.ids["moodle"]) == (A, "5521")


@pytest.mark.parametrize(
    ("stem", "student"),
    [
        ("26001", "lwei"),
        ("LWei", "lwei"),
        ("李伟", "lwei"),
        ("0026001_李伟_作业3", "lwei"),
        ("作业3-李伟", "lwei"),
        ("cs101-lab3-ann", "ann"),
        ("berg_ann", "ann"),
        ("mary-ann", None),
        ("ann_smith", None),
        ("0099999_李伟", None),
    ],
)
def test_plain_name_matches_only_on_reliable_evidence(tmp_path, stem, student):
    roster = read_roster_text(
        tmp_path, "ID,Username,Name\n0026001,lwei,李伟\n0026002,ann,Ann Berg\n"
    )
    person = find_person(roster, Submission(student=stem))
    assert (person and person.student) == student


def test_unlisted_upload_is_kept_and_two_uploads_are_ambiguous(tmp_path):
    path = lms.save_files(tmp_path / "d", {"0026001.py": A, "李伟.py": B, "guest.py": A})
    submissions = collect_by_student(path, read_roster_text(tmp_path, LIST))
    assert list(submissions) == ["0026001", "0026002", "guest"]
    assert "0026001.py, 李伟.py" in submissions["0026001"].problem.en
    assert submissions["guest"].source == A


def test_namesakes_match_only_by_id(tmp_path):
    files = {f"Li Wei_{n}_assignsubmission_file/a.py": s for n, s in ((1, A), (2, B))}
    path = lms.save_files(tmp_path / "d", files)
    sheet = "Identifier,Full name,Email address\nParticipant 2,Li Wei,b@x\nParticipant 1,Li Wei,a@x"
    submissions = collect_by_student(path, read_roster_text(tmp_path, sheet))
    assert {k: s.source for k, s in submissions.items()} == {"Li Wei_a@x": A, "Li Wei_b@x": B}

    for text in ("ID,Name\n7,Li Wei\n", "ID,Name\n7,Li Wei\n8,Li Wei\n"):
        roster = read_roster_text(tmp_path, text)
        submissions = collect_by_student(path, roster)
        assert (submissions["Li Wei_1"].source, submissions["Li Wei_2"].source) == (A, B)
        assert "See Li Wei_1, Li Wei_2" in submissions["7"].problem.en
        assert find_person(roster, submissions["Li Wei_1"]) is None
        assert submissions["Li Wei_1"].candidates == tuple(p.student for p in roster.members)


def test_namesake_with_another_id_is_unmatched(tmp_path):
    roster = read_roster(lms.make_canvas_gradebook(tmp_path / "g.csv", CLASS))
    assert find_person(roster, Submission(student="quillmara_9", ids={"canvas": "9"})) is None


def test_cp1252_names_match_their_files(tmp_path):
    roster = read_roster_text(tmp_path, "Username,Name\nfoak,Fern Oak\njb7,Jörg Bäcker\n", "cp1252")
    path = lms.save_files(tmp_path / "d", {"Jörg Bäcker.py": A, "Fern Oak.py": B})
    submissions = collect_by_student(path, roster)
    assert {key: s.source for key, s in submissions.items()} == {"jb7": A, "foak": B}
    assert submissions["jb7"].upload_key == "Jörg Bäcker"


def test_staff_are_not_members_and_their_uploads_are_omitted(tmp_path):
    roster = read_roster_text(tmp_path, "Username,Role\nli,\nwu,Student\nbo,TA\nal,教师\n")
    assert [(p.student, p.role) for p in roster.staff] == [("bo", "ta"), ("al", "instructor")]
    path = lms.save_files(tmp_path / "d", {"li.py": A, "bo.py": B})
    assert list(collect_by_student(path, roster)) == ["li", "wu"]


@pytest.mark.parametrize("test_student", ["Student,Test,9,,abc123", f"学生,测试,9,,{'a1' * 20}"])
def test_canvas_split_names_and_test_student(tmp_path, test_student):
    roster = read_roster_text(
        tmp_path,
        "LastName,FirstName,ID,SIS User ID,SIS Login ID,Section,Lab (7)\n"
        f"Points Possible,,,,,,10\nLi,Wei,1,s1,wli1\nLi,Wei,2,s2,wli2\n{test_student}\n",
    )
    files = {"liwei_1_5_a.py": A, "liwei_2_6_a.py": B, "studenttest_9_7_a.py": A}
    submissions = collect_by_student(lms.save_files(tmp_path / "d", files), roster)
    assert {key: s.source for key, s in submissions.items()} == {"liwei_1": A, "liwei_2": B}


def test_plain_list_with_split_names_is_not_canvas(tmp_path):
    roster = read_roster_text(tmp_path, "Last name,First name,ID,Section\nLi,Wei,7,A\n")
    assert roster.members[0].ids == {"sid": "7"}


@pytest.mark.parametrize("file_name", ["teama_2_7_a.py", "Team_A.py"])
def test_group_column_gives_each_member_the_upload(tmp_path, file_name):
    roster = read_roster_text(
        tmp_path,
        "name,canvas_user_id,login_id,group_name\nAl,1,al,Team A\nBo,2,bo,Team A\nCy,3,cy,B\n",
    )
    al, bo, cy = collect_by_student(lms.save_files(tmp_path / "d", {file_name: A}), roster).values()
    assert [(s.source, s.group) for s in (al, bo, cy)] == [(A, "Team A"), (A, "Team A"), (None, "")]
    assert al.ids == {"canvas": "1", "username": "al"}


def test_individual_upload_is_not_shared_with_the_group(tmp_path):
    roster = read_roster_text(tmp_path, "ID,Group\n1,2\n2,2\n")
    submissions = collect_by_student(lms.save_files(tmp_path / "d", {"2.py": A}), roster)
    assert [s.source for s in submissions.values()] == [None, A]
