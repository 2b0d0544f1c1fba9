"""What `keras.ops` lacks, for each framework that Keras runs on: gradients and device queries.

This module and `training` need only Keras, so that a `build_check.py` can run as a script.
"""

from __future__ import annotations

import re
import sys
from collections.abc import Callable
from typing import Any

import keras
from keras import ops

if sys.platform != "win32":
    import resource

type Tensors = list[Any]
type TensorFunction = Callable[[Tensors], Tensors]
type CreateCotangent = Callable[[Any], Any]

OUT_OF_MEMORY_PATTERN = re.compile(
    r"MemoryError|ResourceExhausted|RESOURCE_EXHAUSTED|ALLOC_FAILED|[Oo]ut of memory|can't allocate"
)
DEVICE_ERROR_PATTERN = re.compile(
    r"CUDA|CUDNN|cuDNN|CUBLAS|INTERNAL|InternalError|No algorithm worked"
)


class Framework:
    def disable_tf32(self) -> None:
        """Compute in full float32, so that a GPU's results match a CPU's."""
        raise NotImplementedError

    def evaluate_vjp(
        self, function: TensorFunction, sources: Tensors, create_cotangent: CreateCotangent
    ) -> tuple[Tensors, Tensors]:
        """The outputs, and each source's gradient. An unused source may get None."""
        raise NotImplementedError

    def compile_function[F: Callable[..., Any]](self, function: F) -> F:
        """Only JAX compiles: it would otherwise compile each primitive separately."""
        return function

    def get_gpu_name(self, tensor: Any) -> str | None:
        """The name of the GPU that holds `tensor`, or None for the CPU."""
        raise NotImplementedError

    def reset_peak_gpu_memory(self) -> None:
        """JAX cannot reset its peak, which therefore covers the whole process."""

    def get_peak_gpu_memory(self) -> int:
        raise NotImplementedError


class TensorFlow(Framework):
    def __init__(self) -> None:
        import tensorflow as tf

        self._tf = tf

    def disable_tf32(self) -> None:
        self._tf.config.experimental.enable_tensor_float_32_execution(False)

    def evaluate_vjp(
        self, function: TensorFunction, sources: Tensors, create_cotangent: CreateCotangent
    ) -> tuple[Tensors, Tensors]:
        sources = [self._tf.identity(source) for source in sources]  # A tensor may be listed twice.
        with self._tf.GradientTape() as tape:
            tape.watch(sources)
            outputs = function(sources)
        try:
            return outputs, tape.gradient(outputs, sources, list(map(create_cotangent, outputs)))
        except LookupError:  # An op has no registered gradient.
            return outputs, [None] * len(sources)

    def get_gpu_name(self, tensor: Any) -> str | None:
        if "GPU" not in tensor.device:
            return None
        config = self._tf.config
        details = config.experimental.get_device_details(config.list_physical_devices("GPU")[0])
        return str(details.get("device_name", "GPU"))

    def reset_peak_gpu_memory(self) -> None:
        self._tf.config.experimental.reset_memory_stats("GPU:0")

    def get_peak_gpu_memory(self) -> int:
        return int(self._tf.config.experimental.get_memory_info("GPU:0")["peak"])


class Jax(Framework):
    def __init__(self) -> None:
        import jax

        self._jax: Any = jax

    def disable_tf32(self) -> None:
        self._jax.config.update("jax_default_matmul_precision", "highest")

    def evaluate_vjp(
        self, function: TensorFunction, sources: Tensors, create_cotangent: CreateCotangent
    ) -> tuple[Tensors, Tensors]:
        outputs, pull_back = self._jax.vjp(function, sources)
        return outputs, pull_back(list(map(create_cotangent, outputs)))[0]

    def compile_function[F: Callable[..., Any]](self, function: F) -> F:
        return self._jax.jit(function)  # type: ignore[no-any-return]

    def get_gpu_name(self, tensor: Any) -> str | None:
        [device] = tensor.devices()
        return str(device.device_kind) if device.platform == "gpu" else None

    def get_peak_gpu_memory(self) -> int:
        return int(self._jax.devices("gpu")[0].memory_stats()["peak_bytes_in_use"])


class Torch(Framework):
    def __init__(self) -> None:
        import torch

        self._torch: Any = torch

    def disable_tf32(self) -> None:
        self._torch.backends.cudnn.conv.fp32_precision = "ieee"
        self._torch.backends.cuda.matmul.fp32_precision = "ieee"

    def evaluate_vjp(
        self, function: TensorFunction, sources: Tensors, create_cotangent: CreateCotangent
    ) -> tuple[Tensors, Tensors]:
        sources = [source.detach().requires_grad_() for source in sources]
        outputs = function(sources)
        gradients = [None] * len(sources)
        if tracked := [output for output in outputs if output.requires_grad]:
            cotangents = list(map(create_cotangent, tracked))
            gradients = self._torch.autograd.grad(tracked, sources, cotangents, allow_unused=True)
        return [output.detach() for output in outputs], list(gradients)

    def get_gpu_name(self, tensor: Any) -> str | None:
        return str(self._torch.cuda.get_device_name(tensor.device)) if tensor.is_cuda else None

    def reset_peak_gpu_memory(self) -> None:
        self._torch.cuda.reset_peak_memory_stats()

    def get_peak_gpu_memory(self) -> int:
        return int(self._torch.cuda.max_memory_allocated())


FRAMEWORK: Framework = {"tensorflow": TensorFlow, "jax": Jax, "torch": Torch}[
    keras.backend.backend()
]()


def find_gpu_name() -> str | None:
    """Run one convolution, because every framework silently falls back to the CPU."""
    return FRAMEWORK.get_gpu_name(ops.conv(ops.ones((1, 4, 4, 2)), ops.ones((3, 3, 2, 2))))


def is_out_of_memory(error: Exception) -> bool:
    return bool(OUT_OF_MEMORY_PATTERN.search(f"{type(error).__name__} {error}"))


def is_device_error(error: Exception) -> bool:
    """Whether `error` comes from the machine, and not from the operands."""
    text = f"{type(error).__name__} {error}"
    return is_out_of_memory(error) or bool(DEVICE_ERROR_PATTERN.search(text))


def get_peak_host_memory() -> int:
    """The peak resident size of this process, in bytes."""
    if sys.platform == "win32":
        import psutil

        return int(psutil.Process().memory_info().peak_wset)
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit
