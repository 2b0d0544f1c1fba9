"""Gets an exercise's answer key: from a handout, from the user's cache, or by building it."""

from __future__ import annotations

import hashlib
import os
from contextlib import closing, suppress
from pathlib import Path

import msgspec
from platformdirs import user_cache_path

from grader.core import serialization
from grader.core.answer_key import AnswerKey
from grader.core.files import write_atomically
from grader.course.exercise import Exercise
from grader.execution.isolation import IsolationMode
from grader.execution.sandbox.config import SandboxConfig
from grader.execution.sandbox.host import Sandbox
from grader.grading.answer_key.handout import read_handout_key
from grader.grading.answer_key.input_files import are_files_unchanged

MAX_CACHED_KEYS = 4  # For each exercise name, so that a few courses can share one.

# By the id of each loaded exercise, which the value keeps alive: the input files of its key.
_input_files: dict[int, tuple[Exercise, dict[str, str]]] = {}


class _Header(msgspec.Struct):
    input_files: dict[str, str]


def load_answer_key(exercise: Exercise, sandbox: Sandbox) -> AnswerKey:
    if exercise.is_handout:
        return read_handout_key(exercise)
    decode = serialization.create_decoder(AnswerKey).decode
    if data := _read_cached_key(exercise):
        with suppress(msgspec.DecodeError, ValueError, TypeError):
            return decode(data)  # type: ignore[no-any-return]
    request = msgspec.msgpack.encode((str(exercise.course), exercise.name))
    data = sandbox.run_trusted(
        "grader.grading.answer_key.build:build_encoded_key", request, exercise.backend.name
    )
    with suppress(OSError):  # A read-only home directory costs only time.
        _save_key(get_cache_directory() / get_cache_entry_name(exercise), data)
    key: AnswerKey = decode(data)
    _input_files[id(exercise)] = exercise, key.input_files
    return key


def has_answer_key(exercise: Exercise) -> bool:
    """Whether `compute_exercise_digest` returns without having to build the key."""
    return exercise.is_handout or id(exercise) in _input_files or bool(_read_cached_key(exercise))


def compute_exercise_digest(exercise: Exercise) -> str:
    """`exercise.digest`, extended by every other file that the exercise reads or imports.

    Only building the key shows which files those are.
    """
    if not has_answer_key(exercise):
        config = SandboxConfig(isolation=IsolationMode.UNCONFINED)
        with closing(Sandbox(config)) as sandbox:
            load_answer_key(exercise, sandbox)
    _, input_files = _input_files.get(id(exercise), (exercise, {}))
    return hashlib.sha256(ascii((exercise.digest, input_files)).encode()).hexdigest()


def get_cache_directory() -> Path:
    return user_cache_path("tensorgrader")


def get_cache_entry_name(exercise: Exercise) -> str:
    """The path of this version's key, relative to the cache directory."""
    return f"{exercise.name}/{exercise.digest}"


def _read_cached_key(exercise: Exercise) -> bytes | None:
    """The encoded key, if it is cached and none of its input files has changed."""
    with suppress(OSError, msgspec.DecodeError):
        data = (get_cache_directory() / get_cache_entry_name(exercise)).read_bytes()
        input_files = msgspec.msgpack.decode(data, type=_Header).input_files
        if are_files_unchanged(exercise, input_files):
            _input_files[id(exercise)] = exercise, input_files
            return data
    return None


def _save_key(path: Path, data: bytes) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with write_atomically(path, mode=0o600) as file:
        file.write(data)
    for stale_path in sorted(path.parent.iterdir(), key=os.path.getmtime)[:-MAX_CACHED_KEYS]:
        stale_path.unlink()
