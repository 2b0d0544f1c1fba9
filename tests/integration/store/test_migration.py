"""Stores of format 1 open whole. Never regenerate the dumps: they stand for what users have."""

import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from grader.classroom.store import FILE_NAME, Store
from grader.classroom.store.credentials import INSTRUCTOR_LINK_SECRET
from grader.core.results import Override
from grader.core.verdict import Heatmap
from grader.text import Text
from tests.support.store_factories import (
    call_grader,
    enroll_members,
    make_member,
    make_submission,
    read_result,
    read_rows,
    read_scores,
    record_scores,
)

DATA = Path(__file__).parents[2] / "data"
SCORES = {"ada": 40, "bo": 40, "cy": 24, "li_wei": 35, "max": 20}
SCORES |= {"quillmara_4107": 40, "roemax_4108": 36}
# Kills its own process when SQLite starts the given statement of the migration.
KILLED_MIGRATION = """
import os, pathlib, sqlite3, sys
from grader.classroom.store import Store

def connect(*args, connect=sqlite3.connect, **options):
    connection = connect(*args, **options)
    connection.execute("PRAGMA cache_size = 1")  # So that uncommitted pages reach the disk.
    connection.set_trace_callback(lambda sql: sql.startswith(sys.argv[2]) and os.kill(os.getpid(), 9))
    return connection

sqlite3.connect = connect
Store(pathlib.Path(sys.argv[1]))
"""


def load_dump(directory, name="store_format_1_class.sql"):
    with closing(sqlite3.connect(directory / FILE_NAME)) as connection:
        connection.executescript((DATA / name).read_text("utf-8"))
    return dump_store(directory / FILE_NAME)


def dump_store(path):
    with closing(sqlite3.connect(path)) as connection:
        return [*connection.execute("PRAGMA user_version"), *connection.iterdump()]


def test_migration_backs_up_and_prints_moved_marks_once(tmp_path, capsys):
    original = load_dump(tmp_path)
    assert call_grader("deadline", tmp_path) == 0
    assert capsys.readouterr().err.splitlines()[1:] == [
        "Marks that the new rules move: 3.",
        "  toy  ada: 30 -> 40",  # A worse attempt followed her best.
        "  toy  bo: 0 -> 40",  # A PDF replaced his work.
        "  toy  quillmara_4107: 30 -> 40",  # An older download was graded last.
    ]
    backup = tmp_path / "store.format-1.sqlite"
    assert (dump_store(backup), backup.stat().st_mode & 0o777) == (original, 0o600)
    assert {row[0]: float(row[3]) for row in read_rows(tmp_path / "grades.csv")[1:]} == SCORES
    assert call_grader("log", tmp_path) == 0
    printed = capsys.readouterr()
    assert (printed.err, "ada: 30 -> 40" in printed.out) == ("", True)


def test_migration_keeps_adjustments_attempts_drafts_and_links(tmp_path):
    load_dump(tmp_path)
    with Store(tmp_path) as store:
        result, li_wei = read_result(store, "li_wei", "toy"), store.students.find_by_key("li_wei")
        override = Override(task="double", score=5, reason="appeal", comment="思路正确")
        assert (result.overrides, result.lateness.due.day) == ([override], 6)
        assert [draft.source for draft in store.drafts.list_drafts("toy", li_wei)] == ["# 草稿\n"]
        attempts = store.attempts.list_attempts("toy", store.students.find_by_key("ada"))
        assert [attempt.verdict.score for attempt in attempts] == [30, 40]
        assert store.settings.get_language() == "zh"
        assert store.credentials.get_secret(INSTRUCTOR_LINK_SECRET).startswith("not-a-real-token")

        [forget] = [change for change in store.changes.list_changes() if change.action == "forget"]
        assert call_grader("undo", tmp_path, forget.id) == 0
        assert read_scores(store, "toy") == SCORES | {"gone": 12}

        # Serving the roster again. `idle` has only a link, and a namesake has replaced `ada`.
        enroll_members(store, make_member("idle", "Ida Le"), make_member("max", "Max Roe"))
        enroll_members(store, make_member("ada2", "Ada Byron"))
        for key, expected in (("idle", "idle"), ("max", "max"), ("ada", None)):
            found = store.credentials.authenticate(f"not-a-real-token-link-of-student-{key}")
            assert (found and found[0].key) == expected
        scores = read_scores(store, "toy")
        assert (scores["max"], "roemax_4108" in scores) == (36, False)


def test_migration_keeps_pending_attempts_pictures_and_missing_rows(tmp_path):
    load_dump(tmp_path, "store_format_1.sql")
    with Store(tmp_path, create=False) as store:
        assert store.migration.moved_marks == []
        assert read_scores(store) == {"bo": 0, "Mara": 76.5, "李伟": 90}
        result = read_result(store, "mara")
        assert (result.lateness.extended, result.lateness.days_late) == (True, 1)
        assert result.submission.ids == {"username": "mquill"}
        assert result.verdict.tasks[1].pictures[0] == Heatmap(Text("map"), ["=x."])
        [pending] = store.attempts.list_pending_attempts()
        assert pending.submission.source == "waiting"
        record_scores(store, (make_submission("bo"), 100))
        assert read_scores(store)["bo"] == 100


@pytest.mark.parametrize("statement", ["INSERT INTO attempts", "COMMIT"])
def test_killed_migration_leaves_format_1_and_runs_again(tmp_path, statement):
    original = load_dump(tmp_path)
    process = subprocess.run([sys.executable, "-c", KILLED_MIGRATION, tmp_path, statement])
    assert process.returncode == -signal.SIGKILL
    assert dump_store(tmp_path / FILE_NAME) == original
    with Store(tmp_path) as store:
        assert (read_scores(store, "toy"), len(store.migration.moved_marks)) == (SCORES, 3)
        assert dump_store(store.migration.backup_path) == original
