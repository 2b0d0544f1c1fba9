"""Trains a submission's full model: the sandbox traces its graph, and the device worker runs it."""

from __future__ import annotations

import hashlib
import math
import re
import threading
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from msgspec import structs

from grader.cases import Observation
from grader.core.build_check import BuildCheck
from grader.core.graph import OPAQUE, TRAINING_RUN, Build, Graph, decode_detail, read_graph
from grader.course.exercise import Exercise
from grader.execution.device import messages
from grader.execution.device.client import DeviceError, DeviceWorker
from grader.grading.comparison.canonical_graph import CanonicalGraph
from grader.text import Text, join_texts

if TYPE_CHECKING:
    from grader.grading.task_runner import TaskRunner

SCRIPT_NAME = "build_check.py"
SANDBOX_STEP_COUNT = 2

NEUTRAL_LOSS_NOTE = Text(
    "The outputs do not have the shapes that the exercise's loss needs, so the build check "
    "minimised their mean square.",
    "输出的形状不符合本题损失函数的要求，因此构建检查改为最小化输出的均方值。",
)


class BuildCheckResult(NamedTuple):
    record: BuildCheck | None = None
    note: Text = Text()
    device: messages.Device = "cpu"
    has_failed: bool = False  # The grader failed, so another attempt may give a record.

    @classmethod
    def create_failure(cls, cause: str) -> BuildCheckResult:
        note = Text(
            f"The build check failed on the grader's side ({cause}). The score is not affected.",
            f"构建检查因评测方的故障未能完成（{cause}）。得分不受影响。",
        )
        return cls(note=note, has_failed=True)


def find_script(exercise: Exercise) -> messages.Script | None:
    """The exercise's `build_check.py`, if it declares a `TASK`. Any other is a standalone script."""
    path = exercise.directory / SCRIPT_NAME
    if exercise.settings.kind != "network" or not path.is_file():
        return None
    declares_task = re.search(rb"^TASK\b", path.read_bytes(), re.MULTILINE)
    return messages.Script(str(exercise.course), str(path)) if declares_task else None


class BuildChecker:
    """The build checks of one exercise. Safe to share between threads."""

    def __init__(self, script: messages.Script, worker: DeviceWorker) -> None:
        self._script = script
        self._worker = worker
        self._describe_build = cache(self._request_description)
        self._results: dict[bytes, BuildCheckResult] = {}  # By the digest of a graph.
        self._lock = threading.Lock()  # The worker runs one graph at a time in any case.

    def check_submission(self, runner: TaskRunner, source: str) -> BuildCheckResult:
        """An empty result if the model does not build."""
        try:
            if (graph := self._trace_model(runner, source)) is None:
                return BuildCheckResult()
            if names := [n.settings.get("name", OPAQUE) for n in graph.nodes if n.kind == OPAQUE]:
                return self._train_in_sandbox(runner, source, names[0])
            digest = hashlib.sha256(repr(CanonicalGraph(graph).computation).encode()).digest()
            if digest not in self._results:
                with self._lock:
                    self._store_result(digest, graph)
            return self._results[digest]
        except DeviceError as error:
            return BuildCheckResult.create_failure(f"device worker on {error}")

    def run_self_test(self, runner: TaskRunner, source: str) -> list[tuple[bool, str]]:
        """Compare the device with the CPU, and train. Returns each claim, and whether it holds."""
        try:
            if (graph := self._trace_model(runner, source)) is None:
                return [(False, f"the solution builds the model that {SCRIPT_NAME} asks for")]
            response = self._worker.send_request(messages.SelfTestRequest(self._script, graph))
        except DeviceError as error:
            return [(False, f"the device worker runs {SCRIPT_NAME}: {error}")]
        if isinstance(response, messages.GraphRefused):
            return [(False, f"the device worker accepts the solution's graph: {response.reason}")]
        assert isinstance(response, messages.SelfTestResponse)
        return response.claims

    def _request_description(self) -> messages.DescribeResponse:
        response = self._worker.send_request(messages.DescribeRequest(self._script))
        assert isinstance(response, messages.DescribeResponse)
        return response

    def _trace_model(self, runner: TaskRunner, source: str) -> Graph | None:
        description = self._describe_build()
        graph = read_graph(_build_in_sandbox(runner, source, description.task, description.build))
        return graph if graph and graph.is_connected else None

    def _store_result(self, digest: bytes, graph: Graph) -> None:
        if digest in self._results:
            return
        canonical = CanonicalGraph(graph)
        graph = structs.replace(graph, nodes=canonical.nodes, outputs=canonical.outputs)
        response = self._worker.send_request(messages.TrainRequest(self._script, graph))
        if isinstance(response, messages.GraphRefused):
            note = Text(
                f"No build check: the network was refused ({response.reason}).",
                f"没有构建检查结果：该网络被拒绝（{response.reason}）。",
            )
            result = BuildCheckResult(note=note)
        else:
            assert isinstance(response, messages.TrainResponse)
            note = Text() if response.uses_exercise_loss else NEUTRAL_LOSS_NOTE
            result = BuildCheckResult(response.record, note, self._worker.device)
        self._results[digest] = result

    def _train_in_sandbox(
        self, runner: TaskRunner, source: str, layer_name: str
    ) -> BuildCheckResult:
        description = self._describe_build()
        input_shape = (1, *filter(None, description.build.shape))
        build = structs.replace(
            description.build, run_on=input_shape, training_steps=SANDBOX_STEP_COUNT
        )
        details = _build_in_sandbox(runner, source, description.task, build)
        record = decode_detail(details, TRAINING_RUN, BuildCheck)
        cause = Text(
            f"{layer_name} cannot be traced to primitive operations, so the network ran on the "
            "CPU in the sandbox.",
            f"{layer_name} 无法被追踪为基本运算，因此网络是在沙箱中用 CPU 运行的。",
        )
        if record is None or not _is_plausible(record):
            outcome = Text(
                "It did not finish training at full size.", "它未能在完整尺寸下完成训练。"
            )
            return BuildCheckResult(note=join_texts([cause, outcome]))
        outcome = Text(
            "The build check minimised the mean square of its outputs.",
            "构建检查最小化的是其输出的均方值。",
        )
        record = structs.replace(record, device="CPU", input_shape=input_shape)
        return BuildCheckResult(record, join_texts([cause, outcome]))


def _build_in_sandbox(runner: TaskRunner, source: str, task: str, build: Build) -> Observation:
    """The details of calling `task` of the file as it is written. Empty if the call fails."""
    output = runner.evaluate_case(source, build.case(task, Text()))
    return output.details if output else {}


def _is_plausible(record: BuildCheck) -> bool:
    """`record` comes from a process that has run student code."""
    figures = [record.parameter_count, record.images_per_second, record.peak_memory_bytes]
    return (
        len(record.losses) == SANDBOX_STEP_COUNT
        and all(0 <= figure < 2**53 for figure in figures)
        and all(loss is None or math.fabs(loss) < 1e39 for loss in record.losses)
    )
