"""A class's server, over HTTP."""

import json
import shutil
import stat
from urllib.parse import urlsplit

import psutil
import pytest

from grader.classroom.intake import MAX_SOURCE_BYTES
from grader.classroom.store import Store
from grader.core.verdict import Verdict
from grader.web.auth import PRACTICE_IDENTITY
from tests.support.answers import TOY_COURSE, make_toy_file
from tests.support.commands import read_submissions, wait_until
from tests.support.store_factories import (
    call_grader,
    enroll_members,
    make_member,
    make_submission,
    read_rows,
)
from tests.support.web_server import ROSTER, Client, Server

OTHER_STUDENTS = ("private", "leaked", "hasty", "late", "uploader", "unlucky")
DRAFT_PATH = "/api/levels/toy/draft"
SQUARES = make_toy_file(double="result = x * x")
LOOP = "while True: pass"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    roster = ROSTER + "".join(f"{name},,\n" for name in OTHER_STUDENTS)
    options = "--url", "https://lab.example.edu"
    with Server(tmp_path_factory.mktemp("class"), *options, roster=roster) as server:
        yield server


def list_statuses(attempt):
    return [task["status"] for task in attempt["tasks"]]


def test_link_is_unique_and_exchanged_for_cookie(server):
    links = [server.link, *server.links.values()]
    assert len(set(links)) == 10
    assert all(link.startswith("https://lab.example.edu/join/") for link in links)
    assert stat.S_IMODE((server.output_directory / "links.csv").stat().st_mode) == 0o600
    reply = Client(server.port).get(urlsplit(server.links["ada"]).path)
    assert (reply.status, reply.headers["Location"]) == (303, "/")
    assert all(word in reply.headers["Set-Cookie"] for word in ("HttpOnly", "Secure", "SameSite"))


def test_request_without_valid_token_is_refused(server):
    anonymous = Client(server.port)
    for anonymous.cookie in ("", f"tensorgrader-{server.port}=guess"):
        for path in ("/", "/levels/toy", DRAFT_PATH, "/class", "/api/class", "/join/guess"):
            assert anonymous.get(path).status == 403
        assert anonymous.submit_attempt(make_toy_file()).status == 403


def test_student_cannot_read_class_or_other_student(server):
    owner, other = server.sign_in("private"), server.sign_in("max")
    source = make_toy_file() + "# my own words\n"
    owner.save_draft(source)
    id = owner.evaluate_source(source)["id"]
    assert other.get(f"/api/levels/toy/attempts/{id}").status == 404
    for path in ("/class", "/api/class", "/class/report", "/class/students/private"):
        assert other.get(path).status == 403
    for path in ("/", "/levels/toy", DRAFT_PATH, "/api/levels/toy/history/0"):
        reply = other.get(path)
        assert (reply.status, reply.headers["Cache-Control"]) == (200, "no-store")
        assert "my own words" not in reply.text
        assert "data-attempt" not in reply.text
    assert other.request("PUT", DRAFT_PATH, "x", X_User="an older tab's").status == 409
    assert server.sign_in().submit_attempt(source).status == 403
    assert "result = " in server.sign_in().get("/class/students/private").text


def test_student_code_cannot_read_links_file(server):
    source = make_toy_file(
        double=f"result = open({str(server.output_directory / 'links.csv')!r}).read()"
    )
    assert "PermissionError" in server.sign_in("private").evaluate_source(source)["html"]


def test_cross_site_request_is_refused(server):
    ada = server.sign_in("ada")
    assert ada.get("/", Host="other.example").status == 400
    for origin in ("http://other.example", "null", "http://127.0.0.1:1", "http://lab.example.edu"):
        assert ada.submit_attempt(make_toy_file(), Origin=origin).status == 403
    assert ada.submit_attempt(make_toy_file(), Sec_Fetch_Site="cross-site").status == 403
    assert ada.get(DRAFT_PATH, Sec_Fetch_Site="same-site", Sec_Fetch_Mode="no-cors").status == 403
    assert "data-attempt" not in ada.get("/api/levels/toy/history/0").text

    from_mail = ada.get("/", Sec_Fetch_Site="cross-site", Sec_Fetch_Mode="navigate")
    assert "frame-ancestors 'none'" in from_mail.headers["Content-Security-Policy"]
    proxied = {"Host": "lab.example.edu", "Origin": "https://lab.example.edu"}
    assert ada.request("PUT", DRAFT_PATH, "x", **proxied).status == 200


def test_invalid_body_is_refused_and_keeps_draft(server):
    student = server.sign_in("li_wei")
    student.save_draft("\ufeff# 草稿\r\nx = 1\r\n")
    assert student.request("PUT", DRAFT_PATH, b"\xff").status == 400
    assert (
        student.request("PUT", DRAFT_PATH, Content_Length=str(MAX_SOURCE_BYTES + 1)).status == 413
    )
    assert student.submit_attempt(None, Content_Length=str(MAX_SOURCE_BYTES + 1)).status == 413
    assert student.submit_attempt("", level="missing").status == 404
    assert student.get(DRAFT_PATH).json["source"] == "# 草稿\nx = 1\n"


def test_upload_is_read_as_grade_reads_it(server):
    student, source = server.sign_in("uploader"), "# 我的答案\n" + make_toy_file()

    def upload_file(name, data):
        return student.request("POST", f"/api/levels/toy/upload?name={name}", data)

    cell = {"cell_type": "code", "source": source, "outputs": ["x" * 2 * MAX_SOURCE_BYTES]}
    assert (
        source
        in upload_file("a.ipynb", json.dumps({"nbformat": 4, "cells": [cell]})).json["source"]
    )
    assert upload_file("a.py", source.replace("\n", "\r\n").encode("gbk")).json["source"] == source
    refused = upload_file("a.zip", b"not a zip")
    assert refused.status == 422
    assert "a.zip" in refused.json["error"]


def test_rate_limit_is_per_student(server):
    hasty, padded = server.sign_in("hasty"), make_toy_file() + "#" * 900_000
    hasty.evaluate_source(make_toy_file())
    for _ in range(20):
        if (reply := hasty.submit_attempt(padded)).status == 429:
            break
    assert reply.status == 429
    assert int(reply.headers["Retry-After"]) > 0
    assert server.sign_in("uploader").evaluate_source(make_toy_file())["score"] == 40


def test_deadline_override_and_export_apply_while_serving(server, tmp_path):
    student, directory = server.sign_in("late"), server.output_directory
    penalty = "--penalty", "1", "--max-penalty", "50", "--exercise", "toy", "--course", TOY_COURSE
    assert call_grader("deadline", directory, "2020-01-01", "--zone", "UTC", *penalty) == 0
    try:
        standing = student.evaluate_source(make_toy_file())["standing"]
    finally:
        assert call_grader("deadline", directory, "--remove") == 0
    assert "<b>20</b>" in standing
    assert "Due 2020-01-01 23:59" in standing
    texts = "--reason", "private reason", "--comment", "Get well"
    assert call_grader("override", directory, "late", "33", *texts) == 0
    assert "<b>33</b>" in student.get("/levels/toy").text
    feedback = student.get("/levels/toy/feedback").text
    assert "Get well" in feedback
    assert "private reason" not in feedback
    assert call_grader("export", directory, "--to", "csv", "--out", tmp_path / "book.csv") == 0
    rows = read_rows(tmp_path / "book.csv", "utf-8-sig")
    assert "33" in next(row for row in rows if row[0] == "late")


def test_history_names_the_upload_while_it_counts(tmp_path):
    (submissions := tmp_path / "class").mkdir()
    (submissions / "ada.py").write_text(make_toy_file(double="result = x"), encoding="utf-8")
    with Server(tmp_path, roster=ROSTER) as server:
        options = "--exercise", "toy", "--course", TOY_COURSE, "--out", server.output_directory
        roster = "--roster", tmp_path / "roster.csv"
        assert call_grader("grade", submissions, *options, *roster) == 0
        student = server.sign_in("ada")
        assert "ada.py" in student.get("/api/levels/toy/history/0").text
        student.evaluate_source(make_toy_file())
        assert "uploaded file" not in student.get("/api/levels/toy/history/0").text


def test_dead_sandbox_delays_verdict_without_changing_it(server):
    student = server.sign_in("unlucky")
    student.evaluate_source(SQUARES)
    for child in psutil.Process(server.process.pid).children():
        child.kill()
    assert student.evaluate_source(make_toy_file() + "# after the fault\n")["score"] == 40
    with Store(server.output_directory) as store:
        attempts = store.attempts.list_attempts("toy", store.students.find_by_key("unlucky"))
    assert [attempt.verdict.score for attempt in attempts] == [40, 30]


def test_new_link_revokes_old_link_while_serving_and_attempt_is_discarded(server, capsys):
    directory, old_link = server.output_directory, server.links["leaked"]
    holder = server.sign_in("leaked")
    holder.evaluate_source(SQUARES)
    attempt_id = holder.evaluate_source(make_toy_file())["id"]
    assert call_grader("serve", "--out", directory, "--new-link", "leaked") == 0
    assert capsys.readouterr().out == f"New link of leaked: {server.links['leaked']}\n"
    assert holder.get("/").status == holder.get(urlsplit(old_link).path).status == 403

    assert call_grader("discard", directory, "leaked") == 0
    assert capsys.readouterr().out.splitlines()[1].startswith(f"{attempt_id}  toy  ")
    assert call_grader("discard", directory, "max", attempt_id) == 2
    assert call_grader("discard", directory, "leaked", attempt_id) == 0
    assert "leaked: 40 -> 30" in capsys.readouterr().out
    student = server.sign_in("leaked")
    assert "<b>30</b>" in student.get("/levels/toy").text
    assert student.get(f"/api/levels/toy/attempts/{attempt_id}").status == 404


def test_roster_change_applies_without_restart(server):
    original = server.roster_path.read_text("utf-8")
    server.roster_path.write_text(original + "newcomer,,\n", "utf-8")
    wait_until(lambda: "newcomer" in server.links)
    newcomer = server.sign_in("newcomer")
    assert newcomer.get("/").status == 200
    server.roster_path.write_text(original, "utf-8")
    wait_until(lambda: "newcomer" not in server.links)
    assert newcomer.get("/").status == 403


def test_infinite_loops_do_not_starve_the_class_and_survive_a_kill(tmp_path):
    course = shutil.copytree(TOY_COURSE, tmp_path / "course")
    options = "--jobs", "1", "--timeout", "600"
    with Server(tmp_path, *options, roster=ROSTER, course=course) as first:
        ada, li_wei, old_links = first.sign_in("ada"), first.sign_in("li_wei"), first.links
        li_wei.evaluate_source(SQUARES)
        ada.save_draft("# unfinished")
        replies = [ada.submit_attempt(make_toy_file(double=LOOP)) for _ in range(4)]
        assert [reply.status for reply in replies] == [202, 202, 202, 429]
        assert li_wei.evaluate_source(make_toy_file())["score"] == 40
        accepted = replies[0].json
        assert ada.get(f"/api/levels/toy/attempts/{accepted['id']}").json["stage"] == "running"
        first.process.kill()

    settings = course / "exercises/toy/exercise.toml"
    settings.write_text(settings.read_text("utf-8").replace("points = 20", "points = 80"), "utf-8")
    options = "--timeout", "1", "--new-link", "max"
    with Server(tmp_path, *options, roster=ROSTER, course=course) as second:
        ada = Client(second.port).open_link(old_links["ada"])
        assert ada.get(DRAFT_PATH).json["source"] == "# unfinished"
        assert list_statuses(ada.wait_for_verdict(accepted)) == ["timeout", "passed", "passed"]
        assert Client(second.port).get(urlsplit(old_links["max"]).path).status == 403
        assert second.sign_in("max").get("/").status == 200
        li_wei = second.sign_in("li_wei")
        wait_until(lambda: "<b>100</b>" in li_wei.get("/").text)
    assert second.process.returncode == 0
    scores = {r["student"]: r["score"] for r in read_submissions(second.output_directory)}
    assert (scores["ada"], scores["li_wei"], "max" in scores) == (90, 100, True)


def test_practice_neither_runs_nor_joins_a_class_in_the_same_directory(tmp_path):
    with Store(tmp_path / "out") as store:
        [ada] = enroll_members(store, make_member("ada"))
        practice = store.students.ensure_student(PRACTICE_IDENTITY)
        for student in (ada, practice):
            store.verdicts.save_verdict(outdated := f"outdated {student.key}", Verdict(tasks=[]))
            submission = make_submission(student.key, f"{make_toy_file()}# {student.key}\n")
            attempt_id = store.attempts.add_attempt("toy", student, submission)
            store.attempts.finish_attempt(attempt_id, outdated)
            store.attempts.add_attempt("toy", student, submission)

        def list_scores(student):
            attempts = store.attempts.list_attempts("toy", student)
            return [attempt.verdict and attempt.verdict.score for attempt in attempts]

        with Server(tmp_path):
            wait_until(lambda: list_scores(practice) == [40, 40])
        assert list_scores(ada) == [None, 0]
        assert [result.student for result in store.iterate_results()] == ["ada"]
