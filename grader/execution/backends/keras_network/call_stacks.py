"""Records the lines of the student's file that create and call each Keras operation."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from types import FrameType
from typing import Any

from keras.src.ops.node import Node as KerasCall
from keras.src.ops.operation import Operation

from grader.core.graph import MAX_STACK_DEPTH, CallStack, to_word
from grader.course.source.statements import FILE_NAME

STACK_ATTRIBUTE = "_student_call_stack"


@contextmanager
def record_call_stacks() -> Iterator[None]:
    constructors = {cls: cls.__init__ for cls in (Operation, KerasCall)}
    for cls, constructor in constructors.items():
        cls.__init__ = _wrap_constructor(constructor)
    try:
        yield
    finally:
        for cls, constructor in constructors.items():
            cls.__init__ = constructor


def get_call_stack(operation_or_call: Any) -> CallStack:
    frames = vars(operation_or_call).get(STACK_ATTRIBUTE, ())
    return tuple((to_word(name.partition(".")[0]), line) for name, line in frames)


@cache
def _wrap_constructor(constructor: Callable[..., None]) -> Callable[..., None]:
    def record_and_construct(self: Any, *args: Any, **kwargs: Any) -> None:
        frames = []
        frame: FrameType | None = sys._getframe(1)
        while frame:
            if frame.f_code.co_filename == FILE_NAME:
                frames.append((frame.f_code.co_qualname, frame.f_lineno))
            frame = frame.f_back
        vars(self)[STACK_ATTRIBUTE] = frames[::-1][:MAX_STACK_DEPTH]
        constructor(self, *args, **kwargs)

    vars(record_and_construct)["__signature__"] = inspect.signature(
        constructor
    )  # Keras binds arguments to it.
    return record_and_construct
