"""Grade passback: the LMS ends with the store's marks, whatever fails in between."""

import pytest
from msgspec import structs

from grader.classroom.lti.scores import post_score
from grader.services import history, overrides, term
from grader.services.lti import outbox, synchronizer
from tests.support.store_factories import (
    AUTHOR,
    EXERCISE,
    add_attempt,
    call_grader,
    make_submission,
    make_verdict,
    record_scores,
)

ADA, WEI = "1001", "1002"  # The keys of the platform's users 2 and 3.


class Killed(BaseException):
    pass


@pytest.fixture(autouse=True)
def read_member_list(lms):
    lms.run_full_synchronization()


def count_score_requests(lms):
    return sum(path.endswith("/scores") for _, path in lms.platform.requests)


def set_score(lms, score, **options):
    student = lms.store.students.find_by_key(ADA)
    overrides.set_override(lms.store, AUTHOR, EXERCISE, student, score, reason="private", **options)


def test_each_change_is_sent_once_and_a_student_without_work_gets_no_zero(lms):
    for count, score in enumerate((0, 60, 100), 1):  # Within one second, as a rule.
        add_attempt(lms.store, ADA, score)
        for _ in range(2):
            lms.tool.synchronizer.run_step()
        assert (lms.platform.get_score("2"), count_score_requests(lms)) == (score, count)
    assert list(lms.platform.scores) == [(1, "2")]
    assert lms.platform.scores[1, "2"]["scoreMaximum"] == 100


def test_a_change_by_the_command_is_sent_with_its_comment_but_not_its_reason(lms):
    record_scores(lms.store, (make_submission("wei", ids={"email": "wei@example.edu"}), 40))
    lms.tool.synchronizer.run_step()
    options = ("--reason", "private", "--comment", "很好")
    assert call_grader("override", lms.store.directory, WEI, 55, *options) == 0
    lms.tool.synchronizer.run_step()
    assert lms.platform.get_score("3") == 55
    assert lms.platform.scores[1, "3"]["comment"] == "很好"
    assert "private" not in str(lms.platform.scores)


def test_a_mark_with_a_pending_task_is_sent_only_once_staff_mark_it(lms):
    first, second = make_verdict(50).tasks
    verdict = structs.replace(
        make_verdict(0), tasks=[first, structs.replace(second, status="pending")]
    )
    lms.store.verdicts.save_verdict("manual", verdict)
    student = lms.store.students.find_by_key(ADA)
    attempt_id = lms.store.attempts.add_attempt(EXERCISE, student, make_submission(ADA))
    lms.store.attempts.finish_attempt(attempt_id, "manual")
    lms.run_full_synchronization()
    assert count_score_requests(lms) == 0
    set_score(lms, 35, task="second")
    lms.run_full_synchronization()
    assert lms.platform.get_score("2") == 85
    overrides.remove_override(lms.store, AUTHOR, EXERCISE, student, "second")
    lms.run_full_synchronization()
    assert lms.platform.get_score("2") is None


def test_a_withheld_mark_is_sent_when_it_is_released(lms):
    term.set_schedule(lms.store, AUTHOR, None, marks="withheld")
    add_attempt(lms.store, ADA, 80)
    lms.tool.synchronizer.run_step()
    assert count_score_requests(lms) == 0
    term.set_schedule(lms.store, AUTHOR, None, marks="immediately")
    lms.tool.synchronizer.run_step()
    assert lms.platform.get_score("2") == 80


def test_discarding_the_only_attempt_clears_the_cell(lms):
    attempt_id = add_attempt(lms.store, ADA, 80)
    lms.run_full_synchronization()
    history.discard_attempt(lms.store, AUTHOR, lms.store.students.find_by_key(ADA), attempt_id)
    lms.run_full_synchronization()
    assert lms.platform.scores[1, "2"]["scoreGiven"] is None


def test_an_outage_pauses_the_course_and_the_marks_follow_it(lms, monkeypatch):
    now = synchronizer.monotonic()
    monkeypatch.setattr(synchronizer, "monotonic", lambda: now)
    lms.platform.score_status = 503
    add_attempt(lms.store, ADA, 80)
    add_attempt(lms.store, WEI, 90)
    for _ in range(3):
        lms.tool.synchronizer.run_step()
    assert count_score_requests(lms) == 1
    failed, waiting = lms.tool.outbox.compute_state().entries
    assert ("503" in failed.failure.error.en, waiting.failure) == (True, None)
    lms.platform.score_status = None
    now += synchronizer.MAX_RETRY_DELAY_SECONDS
    lms.tool.synchronizer.run_step()
    assert [lms.platform.get_score(user_id) for user_id in "23"] == [80, 90]
    assert lms.tool.outbox.compute_state()[:2] == ([], 2)


def test_a_refused_mark_is_listed_and_does_not_block_the_others(lms):
    del lms.platform.users["2"]
    add_attempt(lms.store, ADA, 80)
    add_attempt(lms.store, WEI, 90)
    lms.tool.synchronizer.run_step()
    [entry] = lms.tool.outbox.compute_state().entries
    assert (entry.name, entry.failure.failure_count) == ("Ada Byron", 1)
    assert lms.platform.get_score("3") == 90


def test_a_revoked_access_token_is_replaced(lms, monkeypatch):
    monkeypatch.setattr(synchronizer, "MAX_RETRY_DELAY_SECONDS", 0)
    add_attempt(lms.store, ADA, 60)
    lms.tool.synchronizer.run_step()
    lms.platform.access_tokens.clear()
    add_attempt(lms.store, ADA, 80)
    for _ in range(2):
        lms.tool.synchronizer.run_step()
    assert lms.platform.get_score("2") == 80


@pytest.mark.parametrize("was_received", [False, True])
@pytest.mark.parametrize("final_score", [60, 90])
def test_a_kill_during_a_request_loses_no_mark(lms, monkeypatch, was_received, final_score):
    def post_then_die(*arguments):
        if was_received:
            post_score(*arguments)
        raise Killed

    add_attempt(lms.store, ADA, 10)
    set_score(lms, 60)
    lms.run_full_synchronization()
    set_score(lms, 90)
    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(outbox, "post_score", post_then_die)
        lms.run_full_synchronization()
    set_score(lms, final_score)
    lms.restart_tool()
    lms.tool.synchronizer.run_step()
    assert lms.platform.get_score("2") == final_score


def test_a_new_column_is_filled_and_a_deleted_one_is_dropped(lms):
    add_attempt(lms.store, ADA, 80)
    lms.platform.line_items = {2: f"tensorgrader:{EXERCISE}", 3: "another tool's"}
    lms.run_full_synchronization()
    assert list(lms.platform.scores) == [(2, "2")]
    assert lms.tool.outbox.compute_state().entries == []


def test_a_mark_of_someone_outside_the_lms_course_is_reported(lms):
    record_scores(lms.store, (make_submission("guest"), 40))
    lms.run_full_synchronization()
    assert [result.student for result in lms.tool.outbox.compute_state().unmatched] == ["guest"]
    assert count_score_requests(lms) == 0
