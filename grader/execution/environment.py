"""Finds the installed frameworks, and configures a process for them, without importing one."""

from __future__ import annotations

import os
from importlib.util import find_spec

from grader.core.backend_spec import BACKEND_SPECS, BackendName
from grader.core.errors import UsageError
from grader.core.exercise import Framework
from grader.core.paths import PACKAGE, STUDENT_ENGINE_MARKER

# The modules that Keras needs on each framework, in order of preference.
KERAS_REQUIREMENTS: dict[Framework, tuple[str, ...]] = {
    "tensorflow": ("tensorflow",),
    "torch": ("torch",),
    "jax": ("jax", "scipy"),
}


def list_keras_backends() -> list[Framework]:
    """The installed frameworks that Keras can run on."""
    return [name for name, modules in KERAS_REQUIREMENTS.items() if all(map(find_spec, modules))]


def choose_keras_backend() -> Framework:
    """The framework on which the sandbox builds networks.

    Student code may mix TensorFlow ops with Keras layers, so TensorFlow is used wherever it is
    installed. Elsewhere `KERAS_BACKEND` chooses among the installed frameworks.
    """
    installed = list_keras_backends()
    preferred = ("tensorflow", os.environ.get("KERAS_BACKEND"))
    candidates = [name for choice in preferred for name in installed if name == choice] + installed
    return candidates[0] if candidates else "tensorflow"


def is_backend_installed(backend: BackendName) -> bool:
    if backend == "keras_network" and not list_keras_backends():
        return False
    return all(map(find_spec, BACKEND_SPECS[backend].distributions))


def require_backend(backend: BackendName) -> None:
    """Raise `UsageError`, with the command that installs it, if `backend` is not installed."""
    if is_backend_installed(backend):
        return
    spec = BACKEND_SPECS[backend]
    if (PACKAGE / STUDENT_ENGINE_MARKER).exists():
        advice = "Install the wheel in this handout, with the command in its README.md."
    elif spec.extra:
        advice = f"In the checkout, run `make setup EXTRAS={spec.extra}` or `pip install '.[{spec.extra}]'`."
    else:
        advice = "In the checkout, run `make setup` or `pip install .`."
    raise UsageError(f"this exercise needs {spec.title}, which is not installed. {advice}")


def create_framework_environment(
    keras_backend: Framework | None = None, *, use_gpu: bool = False
) -> dict[str, str]:
    """The variables to add to the environment of a process that will import a framework.

    `keras_backend` defaults to `choose_keras_backend()`. Without `use_gpu`, no GPU is visible.
    """
    return {
        **({} if use_gpu else {"CUDA_VISIBLE_DEVICES": "-1", "JAX_PLATFORMS": "cpu"}),
        "KERAS_BACKEND": keras_backend or choose_keras_backend(),
        "TF_CPP_MIN_LOG_LEVEL": "3",
        "TF_ENABLE_ONEDNN_OPTS": "0",  # oneDNN's summation order depends on the processor.
        "TENSORFLOW_USE_CUSTOM_CONTRACTION_KERNEL": "false",  # Eigen's is faster on small images.
        "TF_FORCE_GPU_ALLOW_GROWTH": "true",
        "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
        "NVIDIA_TF32_OVERRIDE": "0",
    }
