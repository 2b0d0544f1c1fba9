"""Reads the answer key in a handout, of the current format or of format 1."""

from __future__ import annotations

import re
from typing import Any

import msgspec

from grader.cases import Observation
from grader.core import serialization
from grader.core.answer_key import FORMAT, AnswerKey
from grader.core.errors import UsageError
from grader.core.output import CaseOutput, Tree
from grader.course.exercise import HANDOUT_KEY, Exercise


class _Header(msgspec.Struct):
    format: int = 1


def read_handout_key(exercise: Exercise) -> AnswerKey:
    data = (exercise.directory / HANDOUT_KEY).read_bytes()
    try:
        key_format = msgspec.msgpack.decode(data, type=_Header).format
        if key_format > FORMAT:
            raise UsageError(
                "the handout needs a newer grader. Install the wheel that it contains."
            )
        if key_format == 1:
            data = _migrate_format_1(data)
        return serialization.create_decoder(AnswerKey).decode(data)  # type: ignore[no-any-return]
    except (msgspec.DecodeError, ValueError, TypeError, KeyError, AttributeError):
        raise UsageError("the handout's cases are damaged. Download it again.") from None


def _migrate_format_1(data: bytes) -> bytes:
    """Format 1 kept each expected result as one flat dict of named arrays."""
    key = serialization.create_decoder(Any).decode(data)
    for task in key["tasks"].values():
        for sample in (*task["public"], *task["probes"]):
            sample["case"]["cotangent_by_leaf"] = True
            sample["expected"] = _convert_flat_result(sample["expected"])
    return serialization.encode_message(key)


def _convert_flat_result(arrays: Observation) -> CaseOutput:
    root: list[Tree] = []
    gradients, details, modified_arguments = {}, {}, []
    for name, array in arrays.items():
        if name.startswith("value"):  # Such as "value[1][0]", in the order of the leaves.
            parent = root
            for index in [0, *map(int, re.findall(r"\d+", name))][:-1]:
                if index == len(parent):
                    parent.append([])
                parent = parent[index]
            parent.append(array)
        elif name.startswith("gradient of "):
            gradients[name.removeprefix("gradient of ")] = array
        elif name.startswith("altered "):
            modified_arguments.append(name.removeprefix("altered "))
        else:
            details[name] = array
    return CaseOutput(root[0] if root else None, gradients, modified_arguments, details)
