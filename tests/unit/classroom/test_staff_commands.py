"""`override --from`, comments, `term`, `log` and `undo`."""

from datetime import UTC, datetime

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from msgspec import structs

from grader.classroom.store import Store
from grader.core.errors import UsageError
from grader.core.term import compute_course_total
from grader.services.class_progress import compute_class_progress
from grader.services.marking_queue import list_answers
from grader.services.override_sheet import apply_override_sheet
from tests.support.store_factories import (
    AUTHOR,
    EXERCISE,
    add_attempt,
    call_grader,
    enroll_members,
    make_member,
    make_submission,
    make_verdict,
    read_result,
    read_scores,
    record_scores,
)

SCORES = {"al": 50, "jb7": 80}
HEADER = "student,exercise,task,score,comment\n"


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path / "out") as store:
        jorg = make_submission("jb7", "a = 1\nb = 2\n", name="Jörg Bäcker", ids={"sid": "007"})
        record_scores(store, (make_submission("al"), 50), (jorg, 80))
        yield store


@pytest.fixture
def apply_sheet(store, tmp_path):
    def apply_sheet(text, encoding="utf-8"):
        (tmp_path / "marks.csv").write_bytes(text.encode(encoding))
        return call_grader("override", store.directory, "--from", tmp_path / "marks.csv")

    return apply_sheet


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (HEADER + 'al,lab,second,7.5,"Très bien, Al"\njb7,lab,,,Größe\nal,lab,first,,\n', "utf-8"),
        (
            "Lab marks\r\nStudent;Task;Score;Comment\r\nAL;Second;7,5;Très bien, Al\r\nJörg Bäcker;;;Größe\r\n",
            "cp1252",
        ),
        (
            "comment\tscore\ttask\tstudent\nTrès bien, Al\t７．５０\tsecond\tal\nGröße\t\t\t7\n",
            "utf-16",
        ),
    ],
)
def test_sheet_applies_as_one_change(store, apply_sheet, text, encoding):
    assert apply_sheet(text, encoding) == apply_sheet(text, encoding) == 0
    assert read_scores(store) == SCORES | {"al": 57.5}
    assert read_result(store, "al").overrides[0].comment == "Très bien, Al"
    assert [comment.text for comment in read_result(store, "jb7").comments] == ["Größe"]
    assert call_grader("undo", store.directory) == call_grader("undo", store.directory) == 0
    assert (read_scores(store), read_result(store, "jb7").comments) == (SCORES, [])


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("nobody,lab,first,5,", "no student 'nobody'"),
        (",lab,first,5,", "no student ''"),
        ("jb7,other,first,5,", "no exercise 'other'"),
        ("jb7,lab,third,5,", "has no task 'third'"),
        ("jb7,lab,first,51,", "from 0 to 50"),
        ("jb7,lab,first,nan,", "expected a number"),
        ('jb7,lab,first,"1,000",', "expected a number"),
        ("al,lab,first,6,", "row 2 gives al another score"),
        ("jb7,lab,first,5,good, but late", "6 cells"),
    ],
)
def test_sheet_with_one_invalid_row_changes_nothing(store, apply_sheet, capsys, row, message):
    changes = store.changes.list_changes()
    assert apply_sheet(f"{HEADER}al,lab,first,5,\n{row}\n") == 2
    error = capsys.readouterr().err
    assert ("row 3: " in error, message in error) == (True, True)
    assert (read_scores(store), store.changes.list_changes()) == (SCORES, changes)


@settings(max_examples=40, derandomize=True, suppress_health_check=list(HealthCheck), deadline=None)
@given(st.text("0123456789.,-+e% ٣", min_size=1, max_size=6).filter(str.strip))
def test_sheet_score_is_its_number_or_an_error(store, tmp_path, text):
    (path := tmp_path / "marks.csv").write_text(f'student,score\nal,"{text}"\n', "utf-8")
    try:
        apply_override_sheet(store, AUTHOR, path)
    except UsageError as error:
        assert "row 2" in str(error)
    else:
        assert read_scores(store)["al"] == float(text.replace(",", "."))


def test_line_comment_follows_its_code(store, capsys):
    comment = "override", store.directory, "jb7", "--comment", "Why 2?", "--line"
    assert (call_grader(*comment, 3), call_grader(*comment, 2)) == (2, 0)
    assert read_scores(store) == SCORES
    for source, line in (("# new\na = 1\nb = 2\n", 3), ("b = 3\n", None)):
        record_scores(store, (make_submission("jb7", source), 80))
        assert [(c.line, c.code) for c in read_result(store, "jb7").comments] == [(line, "b = 2")]
    assert call_grader("override", store.directory, "jb7", "--line", 2, "--remove") == 0
    assert read_result(store, "jb7").comments == []


def test_manual_mark_needs_no_reason_and_is_queued_again_for_new_code(store):
    verdict = make_verdict(50)
    verdict.tasks[1] = structs.replace(verdict.tasks[1], status="pending")
    store.verdicts.save_verdict("manual", verdict)

    def submit_source(source):
        store.submissions.record_download(EXERCISE, [(make_submission("al", source), "manual")], "")
        return [answer.needs_mark for answer in list_answers(store)]

    assert submit_source("first") == [True]
    assert call_grader("override", store.directory, "al", 40, "--task", "second") == 0
    assert (submit_source("first"), submit_source("edited")) == ([False], [True])
    assert read_scores(store)["al"] == 90


def test_forget_is_logged_undone_and_redone(store, capsys):
    directory = store.directory
    assert call_grader("forget", directory, "al") == 0
    forget = store.changes.list_changes()[0]
    assert f"grader undo {directory} {forget.id}" in capsys.readouterr().out
    assert call_grader("undo", directory) == 0
    assert "al: none -> 50" in capsys.readouterr().out
    assert (directory / "students/al.html").exists()
    assert call_grader("undo", directory, forget.id) == 2
    assert call_grader("log", directory) == 0
    assert "(command line)  [undone] No longer in lab: al." in capsys.readouterr().out
    assert call_grader("undo", directory, forget.id + 1) == 0
    assert read_scores(store) == {"jb7": 80}


def test_undo_restores_the_earlier_value_and_takes_back_a_download(store):
    for score in (60, 70):
        assert call_grader("override", store.directory, "al", score, "--reason", "r") == 0
    record_scores(store, (make_submission("jb7", "wrong class"), 0), (make_submission("cy"), 5))
    assert call_grader("undo", store.directory) == call_grader("undo", store.directory) == 0
    assert read_scores(store) == SCORES | {"al": 60}


def test_weights_give_the_course_total(store):
    record_scores(store, (make_submission("al"), 100), exercise="exam")
    assert store.get_weights() == {}
    for exercise, weight in (("lab", "30%"), ("exam", "70")):
        assert call_grader("term", store.directory, "--exercise", exercise, "--weight", weight) == 0
    totals = [
        compute_course_total(store.list_student_results(student), store.get_weights())
        for student in store.students.list_students()
    ]
    assert totals == [85, 24]


def test_term_times_are_the_first_second_in_the_course_zone(store, capsys):
    term = "term", store.directory
    assert call_grader(*term, "--opens", "2026-09-14") == 2
    assert call_grader(*term, "--opens", "2026-09-14", "--zone", "Asia/Shanghai") == 0
    assert call_grader(*term, "--exercise", EXERCISE, "--marks", "2026-10-01 09:30") == 0
    assert call_grader(*term, "--marks", "soon") == call_grader(*term, "--weight", "-1") == 2
    schedule = store.term.get_schedule(EXERCISE)
    assert schedule.opens_at == datetime(2026, 9, 13, 16, tzinfo=UTC)
    assert schedule.marks.time == datetime(2026, 10, 1, 1, 30, tzinfo=UTC)


def test_release_after_deadline_waits_for_the_students_own(store):
    assert call_grader("term", store.directory, "--hidden-results", "after-deadline") == 0
    now, extension = datetime(2026, 10, 6, tzinfo=UTC), datetime(2026, 10, 7, tzinfo=UTC)
    assert not store.term.get_schedule(EXERCISE).are_marks_released(now)
    assert call_grader("deadline", store.directory, "2026-10-04", "--zone", "UTC") == 0
    schedule = store.term.get_schedule(EXERCISE)
    assert [schedule.are_marks_released(now, due) for due in (None, extension)] == [True, False]


def test_finished_student_is_never_blocked(store):
    keys = "late", "overridden", "regressed", "stuck", "idle"
    enroll_members(store, *map(make_member, keys))
    assert (
        call_grader("deadline", store.directory, "2020-01-01", "--zone=UTC", "--penalty=100") == 0
    )
    on_time = datetime(2019, 1, 1, tzinfo=UTC)
    for key, scores in zip(keys, ([50], [50], [100, 0], [50, 0], []), strict=True):
        for score in scores:
            add_attempt(store, key, score, on_time)
    add_attempt(store, "late", 100)
    assert call_grader("override", store.directory, "overridden", 100, "--reason", "r") == 0
    progress = compute_class_progress(store, [EXERCISE])
    assert [(each.student.key, each.task.name) for each in progress.blocked] == [("stuck", "first")]
    assert [student.key for student in progress.not_started] == ["idle"]
