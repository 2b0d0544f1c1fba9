"""A person has one row, and two people are never joined on a name alone."""

from itertools import permutations

import pytest

from grader.classroom.store import Store
from grader.core.identity import ROSTER_ORIGIN, Identity
from grader.services.overrides import set_override
from tests.support.store_factories import (
    AUTHOR,
    EXERCISE,
    add_attempt,
    call_grader,
    enroll_members,
    make_member,
    make_submission,
    read_result,
    read_scores,
    record_scores,
)

MARA = make_member("mquill", "Mara Quill", username="mquill", email="mq@example.edu")
NAMESAKES = make_member("wli1", "Li Wei"), make_member("wli2", "Li Wei")


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path) as store:
        yield store


def list_keys(store):
    return [student.key for student in store.students.list_students()]


def make_moodle(name, number):
    return make_submission(name, f"# {number}\n", name=name, ids={"moodle": number})


def make_canvas(key, number):
    return make_submission(f"{key}_{number}", ids={"canvas": number})


def test_rosters_downloads_and_sign_in_give_one_row_in_any_order(tmp_path):
    registrar = make_member("007", "李伟", sid="007", email="MQ@example.edu")
    account = Identity(key="u1", name="M. Quill", ids={"lti:a": "U1", "email": "mq@example.edu"})
    steps = [
        lambda store: enroll_members(store, MARA),
        lambda store: store.students.add_members([(registrar, "student")], AUTHOR),
        lambda store: store.students.enroll([(account, "student")], "lti:course", AUTHOR),
        lambda store: record_scores(store, (make_canvas("quillmara", "4107"), 80)),
    ]
    for index, order in enumerate(permutations(steps)):
        with Store(tmp_path / str(index)) as store:
            for step in order:
                step(store)
            [student] = store.students.list_students()
            assert student.ids.keys() == {"username", "email", "sid", "canvas", "lti:a"}
            assert read_scores(store) == {"mquill": 80}


@pytest.mark.parametrize(
    ("first", "second", "row_count"),
    [
        (("Al", {"sid": "007"}), ("Al", {"sid": "7", "email": "a@x"}), 1),
        (("Al", {"sid": "PB1"}), ("Al", {"username": "pb1"}), 1),
        (("Al", {"sid": "1", "email": "old@x"}), ("Al", {"sid": "1", "email": "new@x"}), 1),
        (("Li Wei", {"sid": "1"}), ("李伟", {"sid": "1"}), 1),
        (("Al Roe", {"sid": "1"}), ("Bo Berg", {"sid": "1"}), 2),  # Rows numbered from 1.
        (("Al", {"sid": "1", "email": "none@x"}), ("Bo", {"sid": "2", "email": "none@x"}), 2),
        (("Li Wei", {"sid": "1"}), ("Li Wei", {"username": "wli"}), 2),
        (("Al", {"sid": "1", "lti:a": "u"}), ("Al", {"sid": "1", "lti:a": "U"}), 2),
    ],
)
def test_members_of_two_rosters_are_joined_by_ids_only(store, first, second, row_count):
    for key, (name, ids) in (("first", first), ("second", second)):
        store.students.add_members([(make_member(key, name, **ids), "student")], AUTHOR)
    assert len(list_keys(store)) == row_count


def test_placeholder_id_in_one_roster_joins_nobody(store):
    members = [make_member(key, "Li Wei", username=key, email="n/a") for key in ("wli1", "wli2")]
    store.students.add_members([(member, "student") for member in members], AUTHOR)
    assert list_keys(store) == ["wli1", "wli2"]


def test_other_roster_cannot_join_two_accounts_of_the_server(store):
    [ta] = enroll_members(store, make_member("tess", "Tess", username="tess"), role="ta")
    enroll_members(store, make_member("ines", "Ines", email="i@x"), role="instructor")
    bridge = make_member("x", "Tess", username="tess", email="i@x")
    store.students.add_members([(bridge, "student")], AUTHOR)
    assert store.credentials.authenticate(store.credentials.get_link_token(ta))[1] == "ta"
    assert {"ines", "tess"} <= {*list_keys(store)}


def test_lms_account_cannot_take_another_record_by_editing_its_id(store):
    enroll_members(store, make_member("al", "Al", sid="1"), make_member("bo", "Bo", sid="2"))
    for sid, name in (("1", "Al"), ("2", "Bo")):
        account = Identity(key=sid, name=name, ids={"lti:a": "same user", "sid": sid})
        [student] = store.students.enroll([(account, "student")], "lti:course", AUTHOR)
        assert student.key == "al"
    assert list_keys(store) == ["al", "bo"]


def test_roster_edit_keeps_link_and_marks(store):
    [before] = enroll_members(store, MARA)
    token = store.credentials.get_link_token(before)
    add_attempt(store, "mquill", 70)
    renamed = make_member("mroe", "Mara Roe", username="mroe", email="mq@example.edu")
    store.students.enroll([(renamed, "student")], ROSTER_ORIGIN, AUTHOR, replace=True)
    assert store.credentials.authenticate(token) is None  # Neither the name nor the username fits.
    assert call_grader("assign", store.directory, "mquill", "mroe") == 0
    assert store.credentials.authenticate(token)[0].key == "mroe"
    assert read_scores(store) == {"mroe": 70}

    corrected = make_member("mroe", "Mara Roe", username="mroe", email="new@example.edu")
    store.students.enroll([(corrected, "student")], ROSTER_ORIGIN, AUTHOR, replace=True)
    assert store.credentials.authenticate(token)[0].ids["email"] == "new@example.edu"
    assert read_scores(store) == {"mroe": 70}


def test_moodle_namesakes_stay_apart_until_joined(store, capsys):
    record_scores(store, (make_moodle("Li Wei", "11"), 100), exercise="one")
    record_scores(store, (make_moodle("Li Wei", "72"), 85), exercise="two")
    results = list(store.iterate_results())
    assert [result.display_name for result in results] == ["Li Wei (11)", "Li Wei (72)"]
    assert call_grader("assign", store.directory) == 0
    assert "'Li Wei_72' 'Li Wei_11'" in capsys.readouterr().out
    assert call_grader("assign", store.directory, "--namesakes") == 0
    assert list_keys(store) == ["Li Wei"]
    assert call_grader("assign", store.directory, "Li Wei", "--separate", "--exercise", "two") == 0
    assert len(list_keys(store)) == 2
    assert not any(student.possible_duplicates for student in store.students.list_students())


def test_override_follows_its_student_when_a_namesake_arrives(store):
    record_scores(store, (make_moodle("Li Wei", "2"), 50))
    set_override(store, AUTHOR, EXERCISE, store.students.find_by_key("Li Wei"), 75, reason="r")
    both = [make_submission(f"Li Wei_{n}", name="Li Wei", ids={"moodle": n}) for n in "12"]
    record_scores(store, *((submission, 50) for submission in both))
    assert read_scores(store) == {"Li Wei_1": 50, "Li Wei_2": 75}


def test_ambiguous_work_is_unassigned_until_one_command_settles_it(store, capsys):
    enroll_members(store, *NAMESAKES)
    record_scores(store, (make_canvas("liwei", "4107"), 90))
    assert read_result(store, "liwei_4107").submission.candidates == ("wli1", "wli2")
    assert read_result(store, "wli1").possible_work == ("liwei_4107",)
    assert call_grader("assign", store.directory) == 0
    assert f"grader assign {store.directory} liwei_4107 wli2" in capsys.readouterr().out
    assert call_grader("assign", store.directory, "liwei_4107", "Li Wei") == 2

    assert call_grader("assign", store.directory, "liwei_4107", "wli2") == 0
    record_scores(store, (make_canvas("liwei", "4107"), 60), exercise="next")
    assert (read_scores(store), read_scores(store, "next")["wli2"]) == ({"wli1": 0, "wli2": 90}, 60)
    assert not read_result(store, "wli1").possible_work


def test_assigned_file_name_does_not_decide_the_next_exercise(store):
    enroll_members(store, *NAMESAKES)
    record_scores(store, (make_submission("Li Wei"), 90))
    assert call_grader("assign", store.directory, "Li Wei", "wli1") == 0
    record_scores(store, (make_submission("Li Wei"), 60), exercise="next")
    assert read_result(store, "Li Wei", "next").is_unassigned


def test_two_accounts_never_match_one_member_by_name(store):
    enroll_members(store, NAMESAKES[0])
    record_scores(store, (make_canvas("liwei", "4107"), 90), (make_canvas("liwei", "4108"), 10))
    assert read_scores(store) == {"liwei_4107": 90, "liwei_4108": 10, "wli1": 0}


def test_wrongly_matched_upload_is_moved_and_the_move_undone(store):
    enroll_members(store, MARA, make_member("bo"))
    record_scores(store, (make_canvas("quillmara", "4107"), 80))
    assert call_grader("assign", store.directory, "mquill", "bo", "--exercise", EXERCISE) == 0
    assert read_scores(store) == {"bo": 80, "mquill": 0}
    assert call_grader("undo", store.directory) == 0
    assert read_scores(store) == {"bo": 0, "mquill": 80}


def test_real_class_displaces_sample_students_of_the_same_key(store):
    record_scores(store, (make_submission("x"), 100), exercise="unused")  # It saves the verdict.
    entries = [(make_submission("x"), "score 100"), (make_submission("invented"), "score 100")]
    store.submissions.record_download(EXERCISE, entries, AUTHOR, kind="sample")
    record_scores(store, (make_submission("x", "real"), 10))
    assert read_scores(store) == {"x": 10}
