"""Reduces an exception to the student's own line, without the framework's stack."""

from __future__ import annotations

import linecache
import re
import sys
import traceback
from contextlib import suppress
from functools import reduce

from grader.core.messages import MAX_LISTED, ExceptionInfo
from grader.course.source.statements import FILE_NAME

MAX_MESSAGE = 400
MAX_NAME = 80
FRAMEWORK_NOISE = re.compile(
    r"\{\{\w*node [^}]*\}\}|\[Op:\w+\].*|\x1b\[\d*m|Arguments received by.*|in user code:|; signature=.*"
    r"|File \"[^\n]*\n[^\n]*| at 0x[0-9a-f]+| \(/[^)]*\)| from '/[^']*'",
    re.DOTALL,
)
GRAPH_LINE = re.compile(rf'File "{FILE_NAME}", line (\d+)')

# Released to describe a MemoryError. Its pages are never touched, so it costs a fork nothing.
_memory_reserve = [bytes(8 * 2**20)]


def truncate_text(text: str, limit: int) -> str:
    """`text` without lone surrogates, cut to `limit` characters."""
    return text[:limit].encode(errors="replace").decode()


def describe_exception(error: BaseException) -> ExceptionInfo:
    if isinstance(error, MemoryError):
        _memory_reserve.clear()
        while isinstance(error.__context__, MemoryError):  # Unwinding ran out of memory too.
            error = error.__context__
        traceback.clear_frames(error.__traceback__)  # Their variables hold the memory.
    name = truncate_text(type(error).__name__, MAX_MESSAGE)
    if isinstance(error, SyntaxError) and error.filename == FILE_NAME:
        column = max(error.offset or 1, 1)
        return ExceptionInfo(name, truncate_text(error.msg, MAX_MESSAGE), error.lineno or 0, column)
    text = ""
    with suppress(Exception):
        text = str(error)[: 50 * MAX_MESSAGE]
    message = truncate_text(" ".join(FRAMEWORK_NOISE.sub("", text).split()), MAX_MESSAGE)
    student_frames = [
        (frame, line)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_code.co_filename == FILE_NAME
    ]
    if traced := GRAPH_LINE.findall(text):  # `tf.function` reports the line in its message.
        return ExceptionInfo(name, message, int(traced[-1][:7]))
    if not student_frames:
        return ExceptionInfo(name, message)
    frame, line = student_frames[-1]
    shapes: dict[str, str] = {}
    for word in re.findall(r"\w+", linecache.getline(FILE_NAME, line)):
        with suppress(Exception):
            if len(shapes) < MAX_LISTED and word in frame.f_locals:
                shapes[word[:MAX_NAME]] = str(tuple(frame.f_locals[word].shape))[:MAX_NAME]
    return ExceptionInfo(name, message, line or 0, shapes=shapes, successor=_find_successor(error))


def _find_successor(error: BaseException) -> str | None:
    """For an attribute that only `tf.compat.v1` has: its current name, or "" if it has none."""
    with suppress(Exception):
        if isinstance(error, AttributeError) and error.name:
            path = [*error.obj.__name__.replace("._api.v2", "").split("."), error.name]  # type: ignore[attr-defined]
            if path[0] == "tensorflow":
                legacy = reduce(getattr, path[1:], sys.modules["tensorflow"].compat.v1)
                names = getattr(legacy, "_tf_api_names", ())
                return f"tf.{names[0]}"[:MAX_NAME] if names else ""
    return None
