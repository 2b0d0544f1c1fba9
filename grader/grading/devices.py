"""Starts the device worker that the options ask for, without importing a framework."""

from __future__ import annotations

import logging
import os
from pathlib import Path
from typing import Literal

from grader.core.errors import UsageError
from grader.execution.device.client import DeviceError, DeviceWorker
from grader.execution.environment import list_keras_backends

type RequestedDevice = Literal["auto", "cpu", "gpu"]

# The NVIDIA driver's control device on Linux, and the GPU's device under WSL 2.
DRIVER_PATHS = (Path("/dev/nvidiactl"), Path("/dev/dxg"))
CUDA_INSTALL_COMMANDS = {
    "tensorflow": "make setup EXTRAS=gpu",
    "jax": "pip install 'jax[cuda13]'",
    "torch": "pip install torch",
}

log = logging.getLogger(__name__)


def find_driver_error() -> str | None:
    """Why no framework could use a GPU here, or None if one might."""
    if not any(path.exists() for path in DRIVER_PATHS):
        return f"this machine has no NVIDIA driver ({DRIVER_PATHS[0]} is missing)"
    if os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1"):
        return "CUDA_VISIBLE_DEVICES hides every GPU"
    return None


class WorkerProvider:
    """Starts at most one device worker, on first use."""

    def __init__(self, requested: RequestedDevice) -> None:
        if requested == "gpu" and (cause := find_driver_error()):
            raise _create_gpu_error(cause)
        self._requested = requested
        self._should_try_gpu = requested != "cpu" and not find_driver_error()
        self._worker: DeviceWorker | None = None

    def get_gpu_worker(self) -> DeviceWorker | None:
        """None if no GPU is requested or works. Raises UsageError if "gpu" is requested."""
        if self._should_try_gpu:
            self._should_try_gpu = False
            try:
                self._worker = DeviceWorker("gpu")
            except DeviceError as error:
                commands = [f"`{CUDA_INSTALL_COMMANDS[name]}`" for name in list_keras_backends()]
                cause = f"the GPU is unusable ({error}). {' or '.join(commands)} adds CUDA support"
                if self._requested == "gpu":
                    raise _create_gpu_error(cause) from None
                log.warning("grader: %s. Continuing without the GPU.", cause)
        return self._worker if self._worker and self._worker.device == "gpu" else None

    def get_any_worker(self) -> DeviceWorker:
        self._worker = self.get_gpu_worker() or self._worker or DeviceWorker("cpu")
        return self._worker

    def close(self) -> None:
        if self._worker:
            self._worker.close()


def _create_gpu_error(cause: str) -> UsageError:
    return UsageError(f"--device gpu: {cause}. To go on without a GPU, use --device cpu.")
