"""Deadlines, extensions and overrides, through their commands and into grades.csv."""

import csv
import json
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from grader.classroom.gradebook.times import parse_due
from grader.classroom.store import Store
from grader.core.errors import UsageError
from grader.core.lateness import Deadline, compute_lateness
from grader.core.submission import Submission
from grader.text import Text
from tests.support.store_factories import (
    call_grader,
    make_missing_submission,
    make_submission,
    read_result,
    read_rows,
    record_scores,
)

NEW_YORK = ZoneInfo("America/New_York")
SET_DEADLINE = ("2026-10-04 23:59", "--zone", "asia/shanghai", "--penalty", "10%")
CLASS = [
    (
        make_submission(
            "punctual", name="李伟", submitted_at=datetime(2026, 10, 4, 23, 59, 59, 900)
        ),
        100,
    ),
    (make_submission("tardy", name="Mara Quill", submitted_at=datetime(2026, 10, 5)), 80),
    (make_submission("abroad", submitted_at=datetime(2026, 10, 7, 17, tzinfo=UTC)), 100),
    (make_submission("marked", name="李伟", flagged_late=True, ids={"canvas": "4107"}), 100),
    (make_submission("untimed", name="=1+1"), 100),
    (make_missing_submission("away"), 0),
]
ON_TIME = {"punctual": 100, "tardy": 80, "abroad": 100, "marked": 100, "untimed": 100, "away": 0}


@pytest.fixture
def directory(tmp_path):
    with Store(tmp_path / "out") as store:
        record_scores(store, *CLASS)
    assert call_grader("deadline", tmp_path / "out", *SET_DEADLINE) == 0
    return tmp_path / "out"


def read_grade_rows(directory):
    with (directory / "grades.csv").open(encoding="utf-8-sig", newline="") as file:
        return {row["student"]: row for row in csv.DictReader(file)}


def read_grades(directory):
    return {student: float(row["score"]) for student, row in read_grade_rows(directory).items()}


def test_deadline_penalty_applies_to_each_day_begun(directory, capsys):
    assert read_grades(directory) == ON_TIME | {"tardy": 72, "abroad": 60, "marked": 90}
    assert call_grader("deadline", directory) == 0
    listed = capsys.readouterr().out
    assert "lab is due 2026-10-04 23:59:59 +08:00 (Asia/Shanghai)" in listed
    assert "Marked LATE by Canvas, which gives no time: 1." in listed
    assert "Without a time, as from plain files or Moodle without its worksheet: 1." in listed


def test_deadline_is_revised_in_part_or_removed(directory):
    assert call_grader("deadline", directory, "--max-penalty", "25") == 0
    assert read_grades(directory) == ON_TIME | {"tardy": 72, "abroad": 75, "marked": 90}
    assert (
        call_grader("deadline", directory, "--zone", "America/Los_Angeles", "--max-penalty", "100")
        == 0
    )
    assert read_grades(directory) == ON_TIME | {"tardy": 72, "abroad": 70, "marked": 90}
    assert call_grader("deadline", directory, "--remove") == 0
    assert read_grades(directory) == ON_TIME
    assert read_grade_rows(directory)["marked"]["late"] == "yes"


def test_deadline_and_extension_may_precede_any_work(tmp_path):
    directory, course, roster = tmp_path / "out", tmp_path / "course", tmp_path / "roster.csv"
    (course / "exercises/lab").mkdir(parents=True)
    (course / "exercises/lab/exercise.toml").touch()
    roster.write_text("Username,Name\ntardy,Mara Quill\n")
    assert (
        call_grader("deadline", directory, *SET_DEADLINE, "--exercise", "lba", "--course", course)
        == 2
    )
    assert not directory.exists()
    assert (
        call_grader("deadline", directory, *SET_DEADLINE, "--exercise", "lab", "--course", course)
        == 0
    )
    assert call_grader("extend", directory, "Mara Quill", "--days", "1", "--roster", roster) == 0
    with Store(directory) as store:
        record_scores(store, *CLASS)
        assert read_result(store, "tardy").score == 80


def test_extension_moves_one_students_deadline(directory, capsys):
    assert call_grader("extend", directory, "mara quill", "--days", "1") == 0
    assert "tardy: 72 -> 80" in capsys.readouterr().out
    assert call_grader("extend", directory, "abroad", "2026-10-07") == 0
    assert call_grader("extend", directory, "4107", "--days", "1") == 0
    assert read_grades(directory) == ON_TIME | {"abroad": 90}
    assert call_grader("extend", directory, "tardy", "--remove") == 0
    assert read_grades(directory)["tardy"] == 72
    capsys.readouterr()
    assert call_grader("extend", directory) == 0
    assert capsys.readouterr().out.splitlines() == [
        "lab  abroad  until 2026-10-07 23:59:59 +08:00 (Asia/Shanghai)",
        "lab  marked  until 2026-10-05 23:59:59 +08:00 (Asia/Shanghai)",
    ]
    assert call_grader("deadline", directory, "2026-10-08") == 0  # An extension never shortens it.
    assert read_grades(directory)["abroad"] == 100


def test_stated_days_late_apply(directory, capsys):
    assert (
        call_grader("late", directory, "untimed", "3")
        == call_grader("late", directory, "marked", "0")
        == 0
    )
    assert (read_grades(directory)["untimed"], read_grades(directory)["marked"]) == (70, 100)
    assert call_grader("late", directory, "marked", "--remove") == 0
    assert read_grades(directory)["marked"] == 90
    capsys.readouterr()
    assert call_grader("late", directory) == 0
    assert capsys.readouterr().out == "lab  untimed  days late: 3\n"


def test_overrides_survive_regrade_and_appear_in_reports(directory, capsys):
    task = ("--task", "second", "--reason", "appeal", "--comment", "Well argued.")
    assert call_grader("override", directory, "tardy", "40", *task) == 0
    assert call_grader("override", directory, "tardy", "50", *task) == 0
    assert call_grader("override", directory, "abroad", "95.5", "--reason", "ill") == 0
    with Store(directory) as store:
        record_scores(store, *((submission, 20) for submission, _ in CLASS[:3]))
    assert call_grader("override", directory, "away", "10", "--reason", "on paper") == 0
    expected = {"punctual": 20, "tardy": 63, "abroad": 95.5, "away": 10}
    assert expected.items() <= read_grades(directory).items()
    in_json = json.loads((directory / "results.json").read_text("utf-8"))["submissions"]
    assert {entry["student"]: entry["score"] for entry in in_json} == read_grades(directory)
    assert "Well argued." in (directory / "students/tardy.html").read_text("utf-8")
    assert call_grader("override", directory, "abroad", "--remove") == 0
    assert read_grades(directory)["abroad"] == 12
    capsys.readouterr()
    assert call_grader("override", directory, "tardy") == 0
    listed = "lab  tardy  second = 50 (reason: appeal; comment: Well argued.)\n"
    assert capsys.readouterr().out == listed


def test_forgotten_student_returns_with_new_work(directory):
    assert call_grader("forget", directory, "tardy", "away") == 0
    assert read_grades(directory).keys() == ON_TIME.keys() - {"tardy", "away"}
    assert not (directory / "students/tardy.html").exists()
    with Store(directory) as store:
        assert len(store.submissions.list_history("lab", store.students.find_by_key("tardy"))) == 1
        record_scores(store, *CLASS)
        assert len(list(store.iterate_results())) == len(CLASS)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("override tardi 5 --reason r", "Did you mean tardy?"),
        ("override 李伟 5 --reason r", "could be marked or punctual"),
        ("override tardy 5 --reason r --task third", "Its tasks are first, second"),
        ("override tardy 51 --reason r --task first", "from 0 to 50"),
        ("override tardy 100.5 --reason r", "from 0 to 100"),
        ("override tardy -1 --reason r", "from 0 to 100"),
        ("override tardy nan --reason r", "expected a number"),
        ("override tardy --reason r", "give a score"),
        ("override tardy 5", "say why"),
        ("override tardy --remove", "has no override"),
        ("override tardy 5 --remove", "takes no new value"),
        ("override tardy 5 --reason r --exercise other", "one of: lab"),
        ("override --remove", "name the student"),
        ("extend tardy 2026-10-01", "must end after the deadline"),
        ("extend tardy 2026-10-09 --days 1", "not both"),
        ("extend tardy --remove", "has no extension"),
        ("late tardy -1", "from 0 to 999"),
        ("deadline 04/10/2026", "year first"),
        ("deadline 2026-02-30", "there is no time"),
        ("deadline --zone Shanghai", "such as Asia/Shanghai."),
        ("deadline --penalty 110", "from 0 to 100"),
        ("deadline 2026-11-01T01:30 --zone America/New_York", '"2026-11-01T01:30-04:00" or'),
        ("deadline 2026-03-08T02:30 --zone America/New_York", "does not exist"),
        ("forget tardy nobody", "no student 'nobody'"),
    ],
)
def test_invalid_command_is_named_and_changes_nothing(directory, capsys, command, message):
    with Store(directory) as store:
        before = list(store.iterate_results())
        name, *arguments = command.split()
        assert call_grader(name, directory, *arguments) == 2
        assert message in capsys.readouterr().err
        assert list(store.iterate_results()) == before


def test_deadline_requires_zone_and_unambiguous_exercise(tmp_path, capsys):
    with Store(tmp_path) as store:
        record_scores(store, *CLASS)
        assert call_grader("deadline", tmp_path, "2026-10-04") == 2
        assert "--zone" in capsys.readouterr().err
        record_scores(store, *CLASS, exercise="other")
        assert call_grader("deadline", tmp_path, *SET_DEADLINE) == 2
        assert "one of: lab, other" in capsys.readouterr().err
        assert call_grader("deadline", tmp_path, *SET_DEADLINE, "--exercise", "lab") == 0
        assert call_grader("deadline", tmp_path, "2026-10-11", "--exercise", "other") == 0
        assert store.term.get_deadline("other").zone == "Asia/Shanghai"


def test_grades_csv_has_row_for_each_student_and_exercise(directory):
    with Store(directory) as store:
        upload = Submission(student="tardy", file_name="a.pdf", problem=Text("A PDF."))
        record_scores(store, (upload, 0), exercise="other")
    assert (
        call_grader(
            "override", directory, "tardy", 9, "--exercise=lab", "--task=first", "--reason=r"
        )
        == 0
    )
    lines = [",".join(row) for row in read_rows(directory / "grades.csv", "utf-8-sig")]
    assert lines[0] == (
        "student,name,exercise,score,max_score,status,problem,"
        "submitted_at,late,days_late,late_penalty,override,first,second"
    )
    assert lines[2] == "away,,lab,0,100,missing,No submission was found.,,no,0,0,,0,0"
    assert lines[5:] == [
        "tardy,Mara Quill,lab,35.1,100,graded,,2026-10-05 00:00:00,yes,1,0.1,first: r,9,30",
        "tardy,Mara Quill,other,0,100,problem,A PDF.,,no,,,,0,0",
        "untimed,'=1+1,lab,100,100,graded,,,no,0,0,,50,50",
    ]


@pytest.mark.parametrize(
    ("text", "utc"),
    [
        ("2026-10-04", "2026-10-05 03:59:59"),
        ("2026/10/4 24:00", "2026-10-05 03:59:59"),
        ("2026-12-04 9:00", "2026-12-04 14:00:59"),
        ("2026-12-04T09:00:00", "2026-12-04 14:00:00"),
        ("2026-11-01 01:30-05:00", "2026-11-01 06:30:59"),
        ("2026-11-01 01:30:00Z", "2026-11-01 01:30:00"),
    ],
)
def test_parse_due_returns_last_second_of_unit(text, utc):
    assert parse_due(text, NEW_YORK) == datetime.fromisoformat(f"{utc}Z")


@given(
    st.from_regex(r"2\d{3}[-/]\d\d?[-/]\d\d?( \d\d?:\d\d(:\d\d)?(Z|[-+]\d\d:\d\d)?)?") | st.text()
)
def test_parse_due_returns_time_or_usage_error(text):
    try:
        assert parse_due(text, NEW_YORK).tzinfo == UTC
    except UsageError as error:
        assert "year first" in str(error) or "the clocks go" in str(error)


@given(st.integers(-(10**7), 10**7))
def test_days_late_are_24_hours_across_clock_change(seconds):
    deadline = Deadline(due=parse_due("2026-10-31", NEW_YORK), zone=NEW_YORK.key, daily_penalty=0.3)
    time = (deadline.due + timedelta(seconds=seconds)).astimezone(NEW_YORK)
    lateness = compute_lateness(make_submission("mara", submitted_at=time), deadline)
    assert lateness.days_late == max(0, (seconds + 86399) // 86400)
    assert lateness.penalty == pytest.approx(min(1, 0.3 * lateness.days_late))
