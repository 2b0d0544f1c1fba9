"""Detects calls of forbidden functions by object identity, so that no alias hides one."""

from __future__ import annotations

import pkgutil
import sys
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from types import BuiltinMethodType, CodeType, MethodType
from typing import Any

from grader.core.messages import ForbiddenCall
from grader.course.source.statements import FILE_NAME

TOOL_ID = 3  # `sys.monitoring` leaves 3 and 4 unreserved, and `candidates.py` uses 4.
MAX_WRAPPER_DEPTH = 8
# The submission itself, and what `eval`, `exec` and AutoGraph compile from it.
STUDENT_FILE_PARTS = (FILE_NAME, "<string>", "__autograph_generated_file")


@contextmanager
def record_forbidden_calls(names: Sequence[str]) -> Iterator[list[ForbiddenCall]]:
    """Yields a list that receives the first call of one of `names` by the submission's code.

    Passing the function to another, as in `map(f, x)`, counts. A library's own calls do not.
    """
    calls: list[ForbiddenCall] = []
    if not names:
        yield calls
        return
    targets = {name: pkgutil.resolve_name(name) for name in names}

    def handle_call(code: CodeType, _offset: int, callee: Any, first_argument: Any) -> Any:
        if not any(part in code.co_filename for part in STUDENT_FILE_PARTS):
            return sys.monitoring.DISABLE
        for name, target in () if calls else targets.items():
            is_inspection = any(callee is each for each in (isinstance, issubclass, type, super))
            if _is_target(callee, target) or (
                not is_inspection
                and callable(first_argument)
                and _is_target(first_argument, target)
            ):
                stack = traceback.walk_stack(sys._getframe())
                lines = (line for frame, line in stack if frame.f_code.co_filename == FILE_NAME)
                calls.append(ForbiddenCall(name, next(lines, 0)))
                break
        return None

    monitoring = sys.monitoring
    monitoring.use_tool_id(TOOL_ID, "forbidden calls")
    monitoring.register_callback(TOOL_ID, monitoring.events.CALL, handle_call)
    monitoring.set_events(TOOL_ID, monitoring.events.CALL)
    try:
        yield calls
    finally:
        monitoring.set_events(TOOL_ID, 0)
        monitoring.free_tool_id(TOOL_ID)


def _is_target(value: Any, target: Any) -> bool:
    """Whether `value` is `target`, wraps it, or is an instance or subclass of that class."""
    for _ in range(MAX_WRAPPER_DEPTH):
        value_class = value if isinstance(value, type) else type(value)
        if value is target or (isinstance(target, type) and target in value_class.__mro__):
            return True
        if isinstance(value, BuiltinMethodType):  # Such as `x.sort` for `np.ndarray.sort`.
            return getattr(type(value.__self__), value.__name__, None) is target
        if isinstance(value, partial | MethodType):
            value = value.func if isinstance(value, partial) else value.__func__
        elif (value := getattr(value, "__wrapped__", None)) is None:
            break
    return False
