"""Kills, full disks, concurrent writers and files that are not ours."""

import random
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from grader.classroom.store import FILE_NAME, Store
from grader.core.errors import UsageError
from tests.support.store_factories import EXERCISE, make_submission, read_scores, record_scores

ROOT = Path(__file__).parents[3]
# Each round stores one of everything, and prints its number once that is done.
WRITER = """
import itertools, pathlib, sys
from grader.core.errors import UsageError
from grader.services.overrides import set_override
from grader.classroom.store import Store
from tests.support.store_factories import EXERCISE, make_submission, make_verdict

directory, tag, rounds = pathlib.Path(sys.argv[1]), sys.argv[2], int(sys.argv[3])
try:
    with Store(directory) as store:
        for number in range(rounds):
            name = f"{tag}{number}"
            store.verdicts.save_verdict(name, make_verdict(50, "hint " * 500))
            entries = [(make_submission(f"{name}-{n}", "#" * 3000), name) for n in range(5)]
            store.submissions.record_download(EXERCISE, entries, tag)
            student = store.students.find_by_key(f"{name}-0")
            set_override(store, tag, EXERCISE, student, 77, reason="appeal")
            store.attempts.add_attempt(EXERCISE, student, make_submission(name))
            print(name, flush=True)
except UsageError as error:
    sys.exit(str(error))
"""


def start_writer(directory, tag, rounds=10**6, shell='exec "$@"', wrapper=()):
    command = [
        *wrapper,
        "sh",
        "-c",
        shell,
        "sh",
        sys.executable,
        "-c",
        WRITER,
        directory,
        tag,
        rounds,
    ]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(list(map(str, command)), cwd=ROOT, text=True, **pipes)


def assert_stored(directory, names):
    assert names
    with Store(directory, create=False) as store:
        found = read_scores(store)
        pending = {attempt.submission.student for attempt in store.attempts.list_pending_attempts()}
        for name in names:
            assert store.verdicts.has_final_verdict(name)
            assert [found[f"{name}-{n}"] for n in range(5)] == [77, 50, 50, 50, 50]
            assert name in pending
        assert len(found) % 5 == 0, "half of a transaction was kept"
        record_scores(store, (make_submission("afterwards"), 1), exercise="next")


def test_kill_loses_no_committed_data(tmp_path):
    names, generator = [], random.Random(0)
    for tag in "abcdef":
        writer = start_writer(tmp_path, tag)
        names.append(writer.stdout.readline().strip())
        time.sleep(generator.uniform(0, 0.08))
        writer.kill()
        names += writer.stdout.read().split("\n")[:-1]
        writer.communicate()
        assert_stored(tmp_path, names)


def test_full_disk_loses_no_committed_data(tmp_path):
    disk, copy = tmp_path / "disk", tmp_path / "copy"
    disk.mkdir()
    mount = f"mount -t tmpfs -o size=1m disk '{disk}'"
    if subprocess.run(f"unshare -rm {mount}", shell=True, capture_output=True).returncode:
        pytest.skip("this system lets no user mount a small disk")
    shell = f"{mount} && \"$@\"; cp -r '{disk}' '{copy}'"
    printed, error = start_writer(disk, "a", shell=shell, wrapper=["unshare", "-rm"]).communicate()
    assert "disk is full. What it held is safe." in error
    assert_stored(copy, printed.split())


def test_file_size_limit_loses_no_committed_data(tmp_path):
    printed, error = start_writer(tmp_path, "a", shell='ulimit -f 2000; exec "$@"').communicate()
    assert "What it held is safe." in error
    assert_stored(tmp_path, printed.split())


def test_processes_create_and_write_concurrently(tmp_path):
    writers = [start_writer(tmp_path, tag, rounds=10) for tag in "abcd"]
    outputs = [writer.communicate() for writer in writers]
    assert [error for _, error in outputs] == [""] * 4
    assert_stored(tmp_path, [f"{tag}{number}" for tag in "abcd" for number in range(10)])


@pytest.mark.parametrize("shared", [True, False])
def test_threads_write_and_read_concurrently(tmp_path, shared):
    def write_and_read(store, number):
        record_scores(store, (make_submission(f"s{number}"), number))
        assert read_scores(store)[f"s{number}"] == number
        return store.credentials.get_secret("link")

    def write_with_own_store(number):
        with Store(tmp_path) as store:
            return write_and_read(store, number)

    with ThreadPoolExecutor(8) as pool:
        if shared:
            with Store(tmp_path) as store:
                secrets = set(pool.map(write_and_read, [store] * 32, range(32)))
        else:
            secrets = set(pool.map(write_with_own_store, range(32)))
    with Store(tmp_path) as store:
        assert (len(read_scores(store, EXERCISE)), len(secrets)) == (32, 1)


def test_store_is_readable_by_owner_only(tmp_path):
    with Store(tmp_path) as store:
        record_scores(store, (make_submission("mara"), 50))
        assert [path.stat().st_mode & 0o777 for path in tmp_path.iterdir()] == [0o600] * 3


def test_missing_store_is_not_created(tmp_path):
    with pytest.raises(UsageError, match="holds no grades"):
        Store(tmp_path / "typo", create=False)
    assert not list(tmp_path.iterdir())


def set_newer_format(path, leave_log=False):
    with closing(sqlite3.connect(path)) as connection:
        connection.setconfig(sqlite3.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, leave_log)
        connection.execute("PRAGMA user_version = 3")


def write_foreign_database(path):
    path.unlink()
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("CREATE TABLE recipes (name)")


def overwrite_page(path, offset):
    data = bytearray(path.read_bytes())
    data[offset : offset + 4096] = b"\xff" * 4096
    path.write_bytes(data)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (set_newer_format, "has format 3"),
        (lambda path: set_newer_format(path, leave_log=True), "has format 3"),
        (write_foreign_database, "not a tensorgrader store"),
        (lambda path: path.write_text("student,score\n" * 50), "not a tensorgrader store"),
        (lambda path: path.write_text("x"), "not a tensorgrader store"),
        (lambda path: path.write_bytes(path.read_bytes()[:30000]), "damaged"),
        (lambda path: overwrite_page(path, 0), "damaged"),
        (lambda path: overwrite_page(path, 4 * 4096), "damaged"),
    ],
)
def test_newer_foreign_or_damaged_file_is_refused_unchanged(tmp_path, damage, message):
    def read_contents():
        return {p.name: p.read_bytes() for p in tmp_path.iterdir() if not p.name.endswith("-shm")}

    with Store(tmp_path) as store:
        record_scores(store, (make_submission("mara"), 50))
    damage(tmp_path / FILE_NAME)
    before = read_contents()
    with pytest.raises(UsageError, match=message):
        Store(tmp_path)
    assert read_contents() == before


def test_damaged_verdict_raises_and_is_no_score(tmp_path):
    with Store(tmp_path) as store:
        record_scores(store, (make_submission("mara"), 50))
    path = tmp_path / FILE_NAME
    path.write_bytes(path.read_bytes().replace(b'{"tasks"', b"\0" * 8))
    with Store(tmp_path) as store, pytest.raises(UsageError, match="damaged"):
        read_scores(store)
