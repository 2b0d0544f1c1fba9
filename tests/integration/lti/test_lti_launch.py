"""Launches: what is refused, who the user is, and which role they get."""

import time
from datetime import timedelta

import pytest

from grader.classroom.lti import tickets
from grader.classroom.lti.deep_linking import LevelLink
from grader.classroom.lti.records import LtiError
from tests.support.lti_platform import CLAIM, INSTRUCTOR, LEARNER, ROLE, TEACHING_ASSISTANT
from tests.support.store_factories import (
    AUTHOR,
    enroll_members,
    make_member,
    make_submission,
    read_scores,
    record_scores,
)

INSTITUTION_ADMINISTRATOR = (
    "http://purl.imsglobal.org/vocab/lis/v2/institution/person#Administrator"
)


def list_enrolled_names(store):
    return sorted(student.name for student in store.students.list_students() if student.enrollments)


@pytest.mark.parametrize(
    "changes",
    [
        {"iss": "https://other.example"},
        {"aud": "another-client"},
        {"nonce": "another-login"},
        {"exp": int(time.time()) - 3600},
        {"exp": None},
        {"sub": None},
        {f"{CLAIM}version": "1.1"},
        {f"{CLAIM}message_type": "DataPrivacyLaunchRequest"},
        {f"{CLAIM}deployment_id": "2"},
        {f"{CLAIM}context": {"id": "course-2"}},
        {f"{CLAIM}context": None},
        {f"{CLAIM}resource_link": "link"},
        {f"{CLAIM}roles": [f"{ROLE}#Mentor", INSTITUTION_ADMINISTRATOR]},
    ],
    ids=lambda changes: next(iter(changes)).removeprefix(CLAIM),
)
def test_a_launch_with_an_invalid_claim_is_refused(lms, changes):
    state, claims = lms.start_login("2")
    claims = {name: value for name, value in (claims | changes).items() if value is not None}
    with pytest.raises(LtiError):
        lms.post_launch(state, claims)
    assert lms.store.students.list_students() == []


def test_a_launch_with_an_invalid_signature_is_refused(lms):
    for create_token in (
        lambda claims: lms.platform.sign_claims(claims, "another key"),
        lambda claims: lms.platform.sign_claims(claims).rpartition(".")[0] + ".",
        lambda _: "e30.W10.",
        lambda _: "not a token",
    ):
        state, claims = lms.start_login("2")
        with pytest.raises(LtiError, match="not valid"):
            lms.tool.logins.receive_launch(state, create_token(claims))


def test_a_launch_cannot_be_replayed(lms):
    state, claims = lms.start_login("2")
    ticket = lms.post_launch(state, claims)
    with pytest.raises(LtiError, match="already used"):
        lms.post_launch(state, claims)
    with pytest.raises(LtiError, match="nonce"):
        lms.post_launch(lms.start_login("2")[0], claims)
    lms.tool.logins.complete_launch(ticket, "browser")
    with pytest.raises(LtiError, match="already used"):
        lms.tool.logins.complete_launch(ticket, "browser")


@pytest.mark.parametrize(("started", "completed"), [("one", "another"), ("one", ""), ("", "")])
def test_a_launch_completes_only_in_the_browser_that_started_it(lms, started, completed):
    ticket = lms.post_launch(*lms.start_login("2", browser_token=started))
    with pytest.raises(LtiError, match="cookie"):
        lms.tool.logins.complete_launch(ticket, completed)


def test_tickets_expire_and_are_bounded(monkeypatch):
    expiring, bounded = tickets.TicketRegistry(0), tickets.TicketRegistry(3600)
    monkeypatch.setattr(tickets, "MAX_TICKET_COUNT", 2)
    oldest, *others = map(bounded.issue_ticket, "abc")
    assert list(map(bounded.redeem_ticket, others)) == ["b", "c"]
    for registry, ticket in ((bounded, oldest), (expiring, expiring.issue_ticket("a"))):
        with pytest.raises(LtiError, match="expired"):
            registry.redeem_ticket(ticket)


def test_a_teacher_of_another_course_is_refused_and_the_course_is_listed(lms):
    with pytest.raises(LtiError, match="not connected"):
        lms.launch_user("1", context="course-2")
    courses = [(each.context_id, each.is_connected) for each in lms.tool.courses.list_courses()]
    assert courses == [("course-1", True), ("course-2", False)]


def test_disconnecting_a_course_ends_its_sessions(lms):
    token = lms.store.credentials.create_session(*lms.launch_user("2"), timedelta(hours=1))
    assert lms.store.credentials.authenticate(token)
    lms.tool.courses.set_connected(lms.get_course(), False, AUTHOR)
    assert lms.store.credentials.authenticate(token) is None


@pytest.mark.parametrize("ids", [{"sid": "01001"}, {"email": "ADA@example.edu"}])
def test_a_launch_joins_the_students_existing_record(lms, ids):
    enroll_members(lms.store, make_member("ada", "Ada Byron", **ids))
    record_scores(lms.store, (make_submission("ada", ids=ids), 70))
    student, role = lms.launch_user("2")
    assert (student.key, role) == ("ada", "student")
    assert read_scores(lms.store) == {"ada": 70, "1002": 0}


def test_namesakes_get_separate_records(lms):
    lms.platform.add_user("4", "李伟")
    lms.platform.add_user("5", "李伟")
    assert len({lms.launch_user(user_id)[0].key for user_id in "345"}) == 3


@pytest.mark.parametrize("is_listed_first", [False, True])
def test_editing_ones_id_number_does_not_open_a_classmates_record(lms, is_listed_first):
    enroll_members(lms.store, make_member("ada", "Ada Byron", sid="1001"))
    lms.run_full_synchronization()
    lms.platform.users["3"] |= {"name": "Ada Byron", "lis_person_sourcedid": "1001"}
    if is_listed_first:
        lms.run_full_synchronization()
    assert lms.launch_user("3")[0].key != "ada"
    assert lms.launch_user("2")[0].key == "ada"


def test_an_id_number_that_two_new_accounts_claim_joins_neither(lms):
    enroll_members(lms.store, make_member("ada", "Ada Byron", sid="1001"))
    lms.platform.users["3"] |= {"name": "Ada Byron", "lis_person_sourcedid": "1001"}
    assert lms.launch_user("3")[0].key != "ada"


@pytest.mark.parametrize(
    ("roles", "expected"),
    [
        ([*LEARNER, INSTITUTION_ADMINISTRATOR], "student"),
        (TEACHING_ASSISTANT, "ta"),
        (INSTRUCTOR, "instructor"),
    ],
)
def test_the_role_comes_from_the_launch(lms, roles, expected):
    lms.platform.add_user("4", "Sam", roles)
    student, role = lms.launch_user("4")
    assert role == student.role == expected


def test_the_roster_can_limit_a_teacher_to_ta_but_cannot_raise_a_learner(lms):
    members = make_member("tess", email="tess@example.edu"), make_member("ada", sid="1001")
    enroll_members(lms.store, *members, role="ta")
    assert [lms.launch_user(user_id)[1] for user_id in "12"] == ["ta", "student"]


def test_moodles_non_editing_teacher_is_a_ta_also_after_a_refresh(lms):
    lms.platform.product = "moodle"
    lms.platform.add_user("4", "Sam", ["Learner"])
    lms.platform.launch_roles["4"] = INSTRUCTOR
    assert [lms.launch_user(user_id)[1] for user_id in "14"] == ["instructor", "ta"]
    lms.run_full_synchronization()
    assert lms.tool.courses.get_members(lms.get_course())["4"].role == "ta"


def test_the_member_list_enrolls_from_all_pages_and_drops_removed_members(lms):
    lms.platform.add_user("4", "Inactive", status="Inactive")
    lms.platform.add_user("5", "Observer", [f"{ROLE}#Mentor"])
    lms.platform.add_user("6", "Sam")
    lms.run_full_synchronization()
    assert list_enrolled_names(lms.store) == ["Ada Byron", "Sam", "Tess Teacher", "李伟"]
    del lms.platform.users["6"]
    lms.run_full_synchronization()
    assert list_enrolled_names(lms.store) == ["Ada Byron", "Tess Teacher", "李伟"]


def test_deep_linking_returns_a_signed_link_and_column_for_each_level(lms):
    ticket = lms.post_launch(*lms.start_login("1", "/lti/select", browser_token=""))
    _, token = lms.tool.logins.select_levels(ticket, [LevelLink("loss", "损失", 40)])
    lms.platform.add_content_items(token)
    [item] = lms.platform.content_items
    assert (item["title"], item["custom"]) == ("损失", {"level": "loss"})
    assert item["lineItem"]["scoreMaximum"] == 40
    lms.run_full_synchronization()
    assert list(lms.get_course().line_items.values()) == ["lab", "loss"]


def test_deep_linking_is_for_staff_and_signs_nobody_in(lms):
    with pytest.raises(LtiError, match="Only staff"):
        lms.post_launch(*lms.start_login("2", "/lti/select"))
    ticket = lms.post_launch(*lms.start_login("1", "/lti/select"))
    with pytest.raises(LtiError):
        lms.tool.logins.complete_launch(ticket, "browser")
