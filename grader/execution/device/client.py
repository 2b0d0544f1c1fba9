"""The grading process's side of the device worker: starts it, sends requests and restarts it."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Sequence
from contextlib import suppress

import msgspec

from grader.core.exercise import Framework
from grader.core.paths import PACKAGE
from grader.execution.device.messages import (
    Device,
    Request,
    Response,
    StartResponse,
    WorkerFailed,
)
from grader.execution.environment import (
    choose_keras_backend,
    create_framework_environment,
    list_keras_backends,
)
from grader.execution.runner.channel import Channel

REQUEST_TIMEOUT_SECONDS = 600
# Fastest first: PyTorch and TensorFlow run eagerly, and JAX compiles each distinct operation.
GPU_FRAMEWORKS: tuple[Framework, ...] = ("torch", "tensorflow", "jax")
# After a failure the request is repeated in a new process. Running out of memory halves the batch.
MAX_FAILURES = 2
MAX_BATCH_DIVISOR = 8

_decoder = msgspec.msgpack.Decoder(Response)


class DeviceError(Exception):
    """The worker cannot start, or has failed repeatedly."""


class WorkerProcess:
    def __init__(self, framework: Framework, device: Device) -> None:
        self.framework = framework
        self._start_response: Response | None = None
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        search_path = os.pathsep.join([str(PACKAGE.parent), *sys.path[1:]])
        environment = create_framework_environment(framework, use_gpu=device == "gpu")
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "grader.execution.device.worker", device],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env={**os.environ, **environment, "PYTHONPATH": search_path},
            start_new_session=True,  # Ctrl-C goes to the grading process, which ends this one.
        )
        assert self.process.stdin and self.process.stdout
        self._channel = Channel(self.process.stdout, self.process.stdin)

    def wait_for_start(self) -> Response:
        self._start_response = self._start_response or self._exchange_messages(None)
        return self._start_response

    def send_request(self, request: Request, batch_divisor: int) -> Response:
        if isinstance(started := self.wait_for_start(), WorkerFailed):
            return started
        return self._exchange_messages(msgspec.msgpack.encode((request, batch_divisor)))

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
        for stream in (self._channel.incoming, self._channel.outgoing, self._log):
            with suppress(OSError):
                stream.close()

    def _exchange_messages(self, data: bytes | None) -> Response:
        timer = threading.Timer(REQUEST_TIMEOUT_SECONDS, self.process.kill)
        timer.daemon = True
        timer.start()
        try:
            if data is not None:
                self._channel.send(data)
            return _decoder.decode(self._channel.receive())
        except (EOFError, OSError, msgspec.DecodeError):
            self.process.kill()
            return WorkerFailed(self._describe_exit())
        finally:
            timer.cancel()

    def _describe_exit(self) -> str:
        if (code := self.process.wait()) < 0:
            return f"the process was ended by signal {-code}"
        self._log.seek(0)
        last_line = self._log.read().decode(errors="replace").strip().rpartition("\n")[2]
        return f"the process exited with status {code}: {last_line:.300}"


class DeviceWorker:
    """One worker process at a time, shared by threads. It starts loading its framework at once."""

    def __init__(self, device: Device, frameworks: Sequence[Framework] = ()) -> None:
        """For "gpu", waits for the first of `frameworks` that can use one, or raises DeviceError."""
        self.device = device
        self._lock = threading.Lock()
        self._is_closed = False
        if device == "cpu":
            self._process = WorkerProcess(
                frameworks[0] if frameworks else choose_keras_backend(), "cpu"
            )
        else:
            installed = list_keras_backends()
            self._process = _start_on_gpu(
                frameworks or [f for f in GPU_FRAMEWORKS if f in installed]
            )

    @property
    def framework(self) -> Framework:
        return self._process.framework

    @property
    def process_id(self) -> int:
        return self._process.process.pid

    def send_request(self, request: Request) -> Response:
        """Never returns `WorkerFailed`: raises DeviceError once retrying has not helped."""
        failure_count, batch_divisor = 0, 1
        with self._lock:
            while not self._is_closed:
                response = self._send_once(request, batch_divisor)
                if not isinstance(response, WorkerFailed):
                    return response
                self._process.close()
                if not self._is_closed:
                    self._process = WorkerProcess(self.framework, self.device)
                can_shrink = self.device == "gpu" and batch_divisor < MAX_BATCH_DIVISOR
                if response.is_out_of_memory and can_shrink:
                    batch_divisor *= 2
                elif (failure_count := failure_count + 1) == MAX_FAILURES:
                    raise DeviceError(f"{self.framework}: {response.reason}")
        raise DeviceError("the worker was closed")

    def close(self) -> None:
        self._is_closed = True
        self._process.process.kill()  # Interrupts a request that holds the lock.
        with self._lock:
            self._process.close()

    def _send_once(self, request: Request, batch_divisor: int) -> Response:
        if self.device == "gpu" and self._process.wait_for_start() == StartResponse(None):
            return WorkerFailed("the GPU is no longer available")
        return self._process.send_request(request, batch_divisor)


def _start_on_gpu(frameworks: Sequence[Framework]) -> WorkerProcess:
    causes = []
    for framework in frameworks:
        process = WorkerProcess(framework, "gpu")
        response = process.wait_for_start()
        if isinstance(response, StartResponse) and response.gpu_name:
            return process
        process.close()
        cause = response.reason if isinstance(response, WorkerFailed) else "finds no usable GPU"
        causes.append(f"{framework}: {cause}")
    raise DeviceError("; ".join(causes) or "none of tensorflow, jax and torch is installed")
