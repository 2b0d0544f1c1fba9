"""The messages between the grading process and the device worker."""

from __future__ import annotations

from typing import Literal

from msgspec import Struct

from grader.core.build_check import BuildCheck
from grader.core.graph import Build, Graph

type Device = Literal["cpu", "gpu"]


class Script(Struct, frozen=True):
    """An exercise's `build_check.py`, which is trusted."""

    course: str
    path: str


class DescribeRequest(Struct, tag=True):
    script: Script


class TrainRequest(Struct, tag=True):
    script: Script
    graph: Graph  # Untrusted.


class SelfTestRequest(Struct, tag=True):
    script: Script
    graph: Graph


class StartResponse(Struct, tag=True):
    """Sent once, without a request."""

    gpu_name: str | None


class DescribeResponse(Struct, tag=True):
    """The call that builds the full model."""

    task: str
    build: Build


class TrainResponse(Struct, tag=True):
    record: BuildCheck
    uses_exercise_loss: bool  # False if the outputs' shapes do not fit that loss.


class SelfTestResponse(Struct, tag=True):
    claims: list[tuple[bool, str]]


class GraphRefused(Struct, tag=True):
    """The graph is malformed or exceeds a limit, so a retry would not help."""

    reason: str


class WorkerFailed(Struct, tag=True):
    """An exception, after which the state of the device is unknown."""

    reason: str
    is_out_of_memory: bool = False


type Request = DescribeRequest | TrainRequest | SelfTestRequest
type Response = (
    StartResponse
    | DescribeResponse
    | TrainResponse
    | SelfTestResponse
    | GraphRefused
    | WorkerFailed
)
