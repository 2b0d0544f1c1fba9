"""The only code that imports a framework: one `Backend` for each `BackendSpec`.

The same code evaluates the solution, for the answer key, and students' answers, in the sandbox.
"""

from __future__ import annotations

import importlib
from typing import cast

from grader.core.backend_spec import BACKEND_SPECS, BackendName
from grader.execution.backends.base import Backend
from grader.execution.backends.seeding import seed_generators

__all__ = ["Backend", "load_backend", "seed_generators"]


def load_backend(name: BackendName) -> Backend:
    module = BACKEND_SPECS[name].module
    return cast(Backend, importlib.import_module(f"{__name__}.{module}").BACKEND)
