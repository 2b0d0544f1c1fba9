import os
import stat

import pytest

from grader.core.errors import UsageError
from grader.core.files import lock_file, write_atomically, write_text_atomically


def test_write_atomically_replaces_the_file_when_the_block_exits(tmp_path):
    path = tmp_path / "grades.csv"
    path.write_bytes(b"old")
    with write_atomically(path) as file:
        file.write(b"new")
        file.flush()
        assert path.read_bytes() == b"old"
    assert path.read_bytes() == b"new"
    assert list(tmp_path.iterdir()) == [path]


def test_write_atomically_keeps_the_file_after_an_exception(tmp_path):
    path = tmp_path / "grades.csv"
    path.write_bytes(b"old")
    with pytest.raises(KeyboardInterrupt), write_text_atomically(path) as file:
        file.write("new")
        raise KeyboardInterrupt
    assert path.read_bytes() == b"old"
    assert list(tmp_path.iterdir()) == [path]


def test_write_atomically_gives_concurrent_writers_separate_files(tmp_path):
    path = tmp_path / "key"
    with write_atomically(path) as outer_file:
        outer_file.write(b"outer")
        with write_atomically(path) as inner_file:
            inner_file.write(b"inner and longer")
    assert path.read_bytes() == b"outer"


@pytest.mark.parametrize(("mode", "expected"), [(0o666, 0o644), (0o600, 0o600)])
def test_write_atomically_applies_mode_and_umask(tmp_path, mode, expected):
    previous_umask = os.umask(0o022)
    try:
        with write_atomically(tmp_path / "file", mode):
            pass
    finally:
        os.umask(previous_umask)
    assert stat.S_IMODE((tmp_path / "file").stat().st_mode) == expected


def test_write_text_atomically_keeps_newlines_and_replaces_surrogates(tmp_path):
    with write_text_atomically(tmp_path / "file", "utf-8-sig") as file:
        file.write("李\r\n\udcff\n")
    assert (tmp_path / "file").read_bytes() == "\ufeff李\r\n?\n".encode()


def test_lock_file_excludes_a_second_holder_until_released(tmp_path):
    path = tmp_path / "lock"
    with (
        lock_file(path, timeout_seconds=0),
        pytest.raises(UsageError, match="still holds the lock"),
        lock_file(path, timeout_seconds=0),
    ):
        pass
    with lock_file(path, timeout_seconds=0):
        pass
