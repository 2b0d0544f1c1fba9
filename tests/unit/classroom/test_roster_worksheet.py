"""Moodle's grading worksheet: participants, groups, drafts and times, in any language."""

from datetime import datetime

import pytest

from grader.classroom.intake import collect_submissions
from grader.classroom.roster.reader import read_roster
from grader.core.errors import UsageError
from tests.support.lms_downloads import MOODLE_TEXTS, make_full_worksheet, save_files

SUBMISSION_TIME, EXTENDED_DUE = datetime(2027, 1, 6, 18, 19), datetime(2027, 1, 8, 9, 5)


def make_source(label):
    return f"def area():\n    return {label!r}\n"


def collect_by_email(tmp_path, worksheet, directory_names):
    """Each upload's source holds its directory's name."""
    files = {f"{name}_assignsubmission_file/a.py": make_source(name) for name in directory_names}
    download = save_files(tmp_path / "download.zip", files)
    submissions = collect_submissions(download, ["area"], "boxes", read_roster(worksheet))
    return {s.ids.get("email", s.student).partition("@")[0]: s for s in submissions}


def edit_file(path, old, new):
    text = path.read_text("utf-8-sig")
    assert old in text
    path.write_text(text.replace(old, new), "utf-8")
    return path


@pytest.mark.parametrize("language", MOODLE_TEXTS)
def test_worksheet_gives_identity_times_and_drafts(tmp_path, language):
    participants = [
        (1, "Wei Li", "submitted"),
        (2, "Wei Li", "late"),
        (3, "Sean O'Brien", "extended"),
        (4, "Di Diaz", "draft"),
        (5, "Bo Brown", "missing"),
    ]
    worksheet = make_full_worksheet(tmp_path / "w.csv", participants, language)
    names = ["Wei Li_1", "Wei Li_2", "Sean OBrien_3", "Di Diaz_4"]
    submissions = collect_by_email(tmp_path, worksheet, names)
    assert {
        key: (s.source, s.submitted_at, s.flagged_late, s.lms_due) for key, s in submissions.items()
    } == {
        "s1": (make_source(names[0]), SUBMISSION_TIME, False, None),
        "s2": (make_source(names[1]), SUBMISSION_TIME, True, None),
        "s3": (make_source(names[2]), SUBMISSION_TIME, False, EXTENDED_DUE),
        "s4": (None, None, False, None),
        "s5": (None, None, False, None),
    }
    draft = submissions["s4"]
    assert (draft.is_draft, draft.draft_source) == (True, make_source(names[3]))
    assert "not submitted" in draft.problem.en


@pytest.mark.parametrize("language", MOODLE_TEXTS)
def test_group_upload_goes_to_its_members_not_to_the_same_number(tmp_path, language):
    participants = [
        (1, "Al Adams", "late", "Team_A"),
        (3, "Bo Brown", "late", "Team_A"),
        (4, "Cy Chen", "submitted", "1.1"),
        (5, "Di Diaz", "submitted", "11"),
        (2, "Al", "missing", "Default group"),
    ]
    worksheet = make_full_worksheet(tmp_path / "w.csv", participants, language)
    names = ["Team A_2", "1.1_5", "11_4", "Alpha_2"]
    submissions = collect_by_email(tmp_path, worksheet, names)
    assert {key: s.source for key, s in submissions.items()} == {
        "s1": make_source("Team A_2"),
        "s3": make_source("Team A_2"),
        "s4": make_source("1.1_5"),
        "s5": make_source("11_4"),
        "s2": None,
        "Alpha": make_source("Alpha_2"),
    }
    bo = submissions["s3"]
    assert (bo.name, bo.ids["moodle"], bo.group, bo.group_id) == ("Bo Brown", "3", "Team_A", "2")
    assert (bo.flagged_late, bo.upload_key) == (True, "Team A")


def test_anonymous_worksheet_with_overrides_and_markers(tmp_path):
    texts = MOODLE_TEXTS["de"]
    worksheet = tmp_path / "w.csv"
    worksheet.write_text(
        "ID,Status,Ab,Bis,Letzter,Bewerter,Bewertung,Bestwertung,Ablauf,Offen,Abgabe,Bewertet\n"
        + "".join(
            f'Teilnehmer/in{number},{texts["submitted"]} -  - ,,"{due}",,Eva Roth,,"10,00",'
            f'Unbewertet,Ja,"{texts["time"]}",-\n'
            for number, due in ((1, texts["due"]), (2, ""), (3, ""))
        ),
        "utf-8",
    )
    submissions = collect_by_email(tmp_path, worksheet, [f"Teilnehmerin_{n}" for n in "123"])
    assert [(key, s.lms_due, s.submitted_at) for key, s in submissions.items()] == [
        ("Participant_1", EXTENDED_DUE, SUBMISSION_TIME),
        ("Participant_2", None, SUBMISSION_TIME),
        ("Participant_3", None, SUBMISSION_TIME),
    ]


def test_status_without_trailing_dashes_is_read(tmp_path):
    participants = [(1, "Al Adams", "late"), (2, "Bo Brown", "draft")]
    worksheet = edit_file(make_full_worksheet(tmp_path / "w.csv", participants, "zh"), " -  - ", "")
    al, bo = collect_by_email(tmp_path, worksheet, ["Al Adams_1", "Bo Brown_2"]).values()
    assert (al.flagged_late, al.is_draft, bo.is_draft) == (True, False, True)


def test_worksheet_of_another_assignment_gives_no_status(tmp_path):
    worksheet = make_full_worksheet(tmp_path / "w.csv", [(1, "Al Adams", "draft")])
    [al] = collect_by_email(tmp_path, worksheet, ["Al Adams_77"]).values()
    assert (al.source, al.submitted_at) == (make_source("Al Adams_77"), None)


def test_ambiguous_date_is_an_error_only_if_late(tmp_path):
    def collect_with_status(status):
        worksheet = make_full_worksheet(tmp_path / "w.csv", [(1, "Al Adams", status)])
        edit_file(worksheet, MOODLE_TEXTS["en"]["time"], "06/01/2027 18:19")
        return collect_by_email(tmp_path, worksheet, ["Al Adams_1"])["s1"]

    assert collect_with_status("submitted").submitted_at is None
    with pytest.raises(UsageError, match="'06/01/2027 18:19' of Participant 1"):
        collect_with_status("late")


def test_plain_list_with_prefixed_ids_is_not_a_worksheet(tmp_path):
    (tmp_path / "r.csv").write_text("ID,Name,Score,Out of,Class\npb1,Al,,100,A\npb2,Bo,7,100,A\n")
    roster = read_roster(tmp_path / "r.csv")
    assert (roster.worksheet, roster.members[0].ids) == (None, {"sid": "pb1"})


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (" - ", " – "),
        ("ID,", "Labor 3" + "," * 9 + "\nID,"),
        ("\nTeilnehmer/in1", "\n(Nummer),(Text)\nTeilnehmer/in1"),
    ],
)
def test_edited_worksheet_keeps_its_status(tmp_path, old, new):
    worksheet = make_full_worksheet(tmp_path / "w.csv", [(1, "Al Adams", "late")], "de")
    [al] = collect_by_email(tmp_path, edit_file(worksheet, old, new), ["Al Adams_1"]).values()
    assert (al.student, al.flagged_late, al.submitted_at) == ("Al Adams", True, SUBMISSION_TIME)


def test_rearranged_translated_worksheet_is_rejected(tmp_path):
    (tmp_path / "w.csv").write_text("Status,ID\nZur Bewertung abgegeben -  - ,Teilnehmer/in1\n")
    with pytest.raises(UsageError, match="keep the order of its columns"):
        read_roster(tmp_path / "w.csv")
