"""What the store keeps, and which work counts."""

import sqlite3
from datetime import UTC, datetime, timedelta
from itertools import permutations

import pytest
from msgspec import structs

from grader.classroom.store import Store
from grader.classroom.store.drafts import MAX_CONFLICTING_DRAFTS
from grader.core.submission import Submission
from grader.services.deadlines import set_days_late, set_deadline, set_extension
from grader.services.overrides import set_override
from grader.text import Text
from tests.support.store_factories import (
    AUTHOR,
    EXERCISE,
    add_attempt,
    enroll_members,
    make_member,
    make_missing_submission,
    make_submission,
    make_verdict,
    read_result,
    read_scores,
    record_scores,
    save_verdict,
)

DUE = datetime(2026, 10, 4, 15, 59, 59, tzinfo=UTC)
PDF = Submission(student="mara", file_name="a.pdf", problem=Text("A PDF."))


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path / "成绩 #1?") as store:
        yield store


@pytest.fixture
def mara(store):
    """An enrolled student, with a deadline at `DUE` that costs 10% a day."""
    set_deadline(store, AUTHOR, EXERCISE, "2026-10-04", "Asia/Shanghai", daily_penalty=0.1)
    return enroll_members(store, make_member("mara"))[0]


def add_hours(hours):
    return DUE + timedelta(hours=hours)


def test_verdict_is_cached_by_fingerprint_unless_provisional(store):
    verdicts, verdict = store.verdicts, make_verdict(70, "提示")
    assert (verdicts.has_final_verdict("a"), verdicts.get_verdict("a")) == (False, None)
    verdicts.save_verdict("a", structs.replace(verdict, is_provisional=True))
    assert not verdicts.has_final_verdict("a")
    verdicts.save_verdict("a", verdict)
    assert (verdicts.has_final_verdict("a"), verdicts.get_verdict("a")) == (True, verdict)


def test_results_are_ordered_by_student_and_exercise(store):
    scored = [(make_submission(key), score) for key, score in (("bo", 10), ("Cy", 20), ("al", 30))]
    record_scores(store, *scored, exercise="two")
    record_scores(store, (make_submission("BO"), 40), exercise="one")
    assert store.list_exercises() == ["one", "two"]
    order = [(result.student.lower(), result.exercise) for result in store.iterate_results()]
    assert order == [("al", "two"), ("bo", "one"), ("bo", "two"), ("cy", "two")]
    assert store.students.find_by_key("' OR 1 --") is None


def make_dated(source, day, **fields):
    return make_submission("mara", source, submitted_at=datetime(2026, 10, day), **fields)


def make_canvas(source, attachment_id):
    return make_submission("mara", source, ids={"canvas": "4107", "canvas_file": attachment_id})


def make_undated(source, day):
    return make_submission("mara", source, downloaded_at=datetime(2026, 10, day, tzinfo=UTC))


DRAFT = Submission(
    student="mara", file_name="a.py", problem=Text("A draft."), is_draft=True, draft_source="new"
)


@pytest.mark.parametrize(
    ("uploads", "expected_score"),
    [
        ([(make_dated("old", 1), 90), (make_dated("new", 2), 40)], 40),
        ([(make_canvas("old", "99"), 90), (make_canvas("new", "100"), 40)], 40),
        ([(make_undated("old", 1), 90), (make_undated("new", 2), 40)], 40),
        ([(make_undated("a", 1), 90), (make_undated("b", 2), 40), (make_undated("a", 3), 90)], 90),
        ([(make_dated("old", 1), 90), (structs.replace(PDF, submitted_at=DUE), 0)], 90),
        ([(make_submission("mara"), 90), (PDF, 0), (make_missing_submission("mara"), 0)], 90),
        # One download, graded with its worksheet and without.
        ([(make_dated("new", 6), 100), (make_undated("new", 9), 100)], 80),
        ([(DRAFT, 0), (make_undated("new", 9), 100)], 0),
        ([(DRAFT, 0), (make_dated("new", 2), 100)], 100),
    ],
)
def test_latest_readable_upload_counts_in_any_order(tmp_path, uploads, expected_score):
    for index, order in enumerate(permutations(enumerate(uploads))):
        with Store(tmp_path / str(index)) as store:
            set_deadline(store, AUTHOR, EXERCISE, "2026-10-04", "UTC", daily_penalty=0.1)
            for number, entry in order:
                record_scores(store, entry, download=f"download {number}")
            assert read_scores(store) == {"mara": expected_score}


def test_same_path_replaces_its_earlier_content_whatever_the_file_time(store):
    record_scores(store, (make_undated("edited", 5), 90))
    record_scores(store, (make_undated("restored from a backup", 1), 40))
    assert read_scores(store) == {"mara": 40}
    history = store.submissions.list_history(EXERCISE, store.students.find_by_key("mara"))
    assert [submission.source for submission in history] == ["edited", "restored from a backup"]


def test_repeated_download_writes_nothing(store):
    entries = (make_undated("a", 1), 90), (make_missing_submission("bo"), 0)
    record_scores(store, *entries)
    changes = store.changes.list_changes()
    record_scores(store, *entries)
    assert store.changes.list_changes() == changes


def test_worse_download_does_not_replace_web_attempt(store, mara):
    add_attempt(store, "mara", 100, add_hours(-5))
    record_scores(store, (make_submission("mara", ids={"canvas_file": "7"}), 40))
    result = read_result(store, "mara")
    assert (result.score, result.submission.source) == (100, "# 100\n")
    assert result.submission.ids == {"username": "mara", "canvas_file": "7"}


@pytest.mark.parametrize(
    ("attempts", "score", "days_late"),
    [
        ([(100, -5), (80, -1)], 100, 0),
        ([(80, -1), (0, 1)], 80, 0),
        ([(80, -1), (85, 1)], 80, 0),
        ([(90, -1), (100, 1)], 90, 0),
        ([(80, -1), (100, 1), (100, 30), (0, 31)], 90, 1),
        ([(50, 1), (100, 30)], 80, 2),
    ],
)
def test_best_attempt_after_penalty_counts(store, mara, attempts, score, days_late):
    for attempt_score, hours_late in attempts:
        add_attempt(store, "mara", attempt_score, add_hours(hours_late))
    result = read_result(store, "mara")
    assert (result.score, result.lateness.days_late) == (score, days_late)


def test_latest_of_equal_attempts_is_shown(store, mara):
    for hours, source in enumerate(("first", "second"), -5):
        add_attempt(store, "mara", 50, add_hours(hours), source=source)
    assert read_result(store, "mara").submission.source == "second"


def test_override_does_not_change_the_source_shown(store, mara):
    add_attempt(store, "mara", 80, add_hours(-1))
    add_attempt(store, "mara", 100, add_hours(1))
    set_override(store, AUTHOR, EXERCISE, mara, 50, "second", "appeal")
    result = read_result(store, "mara")
    assert (result.submission.source, result.score) == ("# 100\n", 90)


def test_extension_does_not_lower_an_overridden_mark(store, mara):
    add_attempt(store, "mara", 50, add_hours(-1))  # It solves the first task only.
    only_second = make_verdict(100)
    only_second.tasks[0] = structs.replace(only_second.tasks[0], score=5)
    store.verdicts.save_verdict("only second", only_second)
    late = make_submission("mara", submitted_at=add_hours(1))
    store.attempts.finish_attempt(store.attempts.add_attempt(EXERCISE, mara, late), "only second")
    set_override(store, AUTHOR, EXERCISE, mara, 50, "second", "appeal")
    assert read_scores(store) == {"mara": 100}
    set_extension(store, AUTHOR, EXERCISE, mara, days=1)
    assert read_scores(store) == {"mara": 100}


def test_days_stated_for_an_upload_leave_a_punctual_attempt_on_time(store, mara):
    add_attempt(store, "mara", 80, add_hours(-1))
    record_scores(store, (make_submission("mara", flagged_late=True), 100))
    set_days_late(store, AUTHOR, EXERCISE, mara, 3)
    assert read_scores(store) == {"mara": 80}


def test_extension_granted_in_the_lms_applies(store, mara):
    record_scores(store, (make_dated("a", 7, lms_due=datetime(2026, 10, 6, 12)), 100))
    assert read_scores(store) == {"mara": 90}


def test_enrolled_student_without_work_has_a_missing_result(store, mara):
    enroll_members(store, make_member("bo"))
    assert read_scores(store) == {}
    add_attempt(store, "mara", 70, add_hours(-1))
    result = read_result(store, "bo")
    assert (result.submission.problem.en, result.max_score) == ("No submission was found.", 100)
    assert read_scores(store) == {"bo": 0, "mara": 70}


def test_upload_without_a_verdict_is_neither_a_score_nor_missing(store, mara):
    entries = [
        (make_submission("mara"), "no verdict"),
        (make_submission("al"), save_verdict(store, 5)),
    ]
    store.submissions.record_download(EXERCISE, entries, AUTHOR)
    assert (read_scores(store), store.count_ungraded()) == ({"al": 5}, 1)


def test_failed_transaction_changes_nothing(store):
    with pytest.raises(sqlite3.IntegrityError), store.database.transaction():
        record_scores(store, (make_submission("al"), 5))
        store.credentials.add_link(99, "token")
    assert (read_scores(store), store.changes.list_changes()) == ({}, [])


def test_result_iterator_is_a_snapshot_that_blocks_no_writer(store):
    record_scores(store, (make_submission("al"), 10), (make_submission("bo"), 20))
    results = store.iterate_results()
    next(results)
    record_scores(store, (make_submission("bo", "new"), 99))
    assert next(results).score == 20


def test_attempt_counts_once_it_has_a_verdict(store):
    [mara] = enroll_members(store, make_member("mara"))
    attempts = store.attempts
    first, second = (attempts.add_attempt(EXERCISE, mara, make_submission("m", s)) for s in "ab")
    assert [pending.id for pending in attempts.list_pending_attempts()] == [first, second]
    assert store.list_exercises() == []
    revision = store.get_revision()
    attempts.finish_attempt(second, save_verdict(store, 30))
    assert store.get_revision() > revision
    assert [a.verdict for a in attempts.list_attempts(EXERCISE, mara)] == [make_verdict(30), None]
    assert read_scores(store) == {"mara": 30}
    assert attempts.get_attempt(10**30) is None
    with pytest.raises(KeyError):
        attempts.finish_attempt(99, save_verdict(store, 30))


def test_stale_save_keeps_both_drafts_until_one_is_chosen(store, mara):
    def save(source, *replaced):
        return store.drafts.save_draft(EXERCISE, mara, source, replaced)

    def list_sources():
        return [draft.source for draft in store.drafts.list_drafts(EXERCISE, mara)]

    base = save("base")
    newer = save("newer", base)
    assert save("newer", base) == newer  # A retry after a lost response.
    stale = save("stale, edited", save("stale", base))
    assert list_sources() == ["stale, edited", "newer"]
    save("newer", stale, newer)
    assert list_sources() == ["newer"]
    versions = [save(str(number)) for number in range(MAX_CONFLICTING_DRAFTS)]
    assert [version is None for version in versions[-2:]] == [False, True]


def test_drafts_settings_and_secrets_persist(tmp_path):
    with Store(tmp_path) as store:
        [mara] = enroll_members(store, make_member("mara"))
        store.drafts.save_draft(EXERCISE, mara, "损失\0", [])
        store.settings.set_language("zh")
        token = store.credentials.get_link_token(mara)
    with Store(tmp_path) as store:
        assert store.drafts.list_drafts(EXERCISE, mara)[0].source == "损失\0"
        assert store.settings.get_language() == "zh"
        assert store.credentials.authenticate(token) == (mara, "student")
        assert (
            len({token, store.credentials.get_secret("a"), store.credentials.get_secret("b")}) == 3
        )
        assert len(token) == 32
