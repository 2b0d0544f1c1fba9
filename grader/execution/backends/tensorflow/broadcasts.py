"""Detects an elementwise op whose result is larger than both of its operands."""

from __future__ import annotations

import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.python.framework import op_callbacks

from grader.cases import Observation
from grader.core.output import BROADCAST
from grader.course.source.statements import FILE_NAME

ELEMENTWISE = {"Mul", "Add", "AddV2", "Sub", "RealDiv", "SquaredDifference", "Maximum", "Minimum"}


@contextmanager
def record_broadcasts() -> Iterator[Observation]:
    """Yields a dict that receives the first such op's line and its operands' shapes."""
    details: Observation = {}

    def handle_op(op: str, inputs: Any, _attrs: Any, outputs: Any, *_: Any, **__: Any) -> None:
        if details or op not in ELEMENTWISE or not tf.executing_eagerly():
            return
        if outputs[0].shape.num_elements() > max(np.size(operand) for operand in inputs):
            stack = traceback.walk_stack(sys._getframe())
            lines = (line for frame, line in stack if frame.f_code.co_filename == FILE_NAME)
            details[BROADCAST] = np.array(next(lines, 0))
            for side, operand in zip(("left", "right"), inputs, strict=True):
                details[f"{BROADCAST} {side}"] = np.array(np.shape(operand))

    op_callbacks.add_op_callback(handle_op)
    try:
        yield details
    finally:
        op_callbacks.remove_op_callback(handle_op)
