"""The properties of each backend, as data. Importing this module imports no framework."""

from __future__ import annotations

from typing import Literal

from msgspec import Struct

from grader.core.exercise import Settings

type BackendName = Literal["numpy", "tensorflow", "torch", "jax", "keras_network"]


class BackendSpec(Struct, frozen=True, kw_only=True):
    name: BackendName
    module: str  # In `grader.execution.backends`. It defines `BACKEND`.
    title: str  # The framework's name in messages.
    # Required in addition to NumPy. Each is also the name of a top-level module.
    distributions: tuple[str, ...] = ()
    extra: str = ""  # The optional dependency group that installs `distributions`.
    preamble_imports: dict[str, str]  # The import statement for each conventional alias.
    base_memory_mb: int = 1024  # An upper bound on a child's memory before student code runs.
    time_limit_factor: float = 1  # Multiplies an exercise's limit on CPU time.


_NUMPY_IMPORTS = {"np": "import numpy as np"}
_KERAS_IMPORTS = _NUMPY_IMPORTS | {
    "K": "from keras import backend as K",
    "tf": "import tensorflow as tf",
    "keras": "import keras",
    "ops": "from keras import ops",
}

BACKEND_SPECS: dict[BackendName, BackendSpec] = {
    spec.name: spec
    for spec in (
        BackendSpec(
            name="numpy",
            module="numpy",
            title="NumPy",
            preamble_imports=_NUMPY_IMPORTS,
            base_memory_mb=128,
        ),
        BackendSpec(
            name="tensorflow",
            module="tensorflow",
            title="TensorFlow",
            distributions=("tensorflow", "keras"),
            preamble_imports=_KERAS_IMPORTS,
        ),
        BackendSpec(
            name="torch",
            module="torch",
            title="PyTorch",
            distributions=("torch",),
            extra="torch",
            preamble_imports=_NUMPY_IMPORTS
            | {
                "torch": "import torch",
                "nn": "from torch import nn",
                "F": "import torch.nn.functional as F",
            },
        ),
        BackendSpec(
            name="jax",
            module="jax",
            title="JAX",
            distributions=("jax", "jaxlib"),
            extra="jax",
            preamble_imports=_NUMPY_IMPORTS
            | {"jax": "import jax", "jnp": "import jax.numpy as jnp", "lax": "from jax import lax"},
            time_limit_factor=5,  # XLA compiles anew for each case, whose shapes are new.
        ),
        # Keras also needs one of TensorFlow, JAX and PyTorch: see `choose_keras_backend`.
        BackendSpec(
            name="keras_network",
            module="keras",
            title="Keras",
            distributions=("keras",),
            preamble_imports=_KERAS_IMPORTS,
        ),
    )
}


def get_backend_spec(settings: Settings) -> BackendSpec:
    """The backend that runs the exercise with these `settings`."""
    if settings.kind == "tensor":
        return BACKEND_SPECS[settings.framework]
    return BACKEND_SPECS["numpy" if settings.kind == "array" else "keras_network"]
