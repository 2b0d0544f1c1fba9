"""What a process of the sandbox does, whether it was forked or started as a new interpreter."""

from __future__ import annotations

import gc
import os
import pkgutil
import sys
import tempfile
import traceback
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.machinery import ModuleSpec, PathFinder
from typing import Any

import msgspec

from grader.core.backend_spec import BackendName
from grader.core.errors import UsageError
from grader.execution.backends import load_backend, seed_generators
from grader.execution.backends.seeding import replace_entropy_sources
from grader.execution.runner import child
from grader.execution.runner.channel import Channel
from grader.execution.runner.diagnostics import open_diagnostics
from grader.execution.sandbox.config import SandboxConfig, SpawnRequest
from grader.execution.sandbox.probe import run_probe
from grader.execution.sandbox.warm_up import warm_up_runner

# The frameworks import these wherever they are installed, for features that exercises do
# not use. Each would slow the server's start and every fork.
OPTIONAL_MODULES = (
    *("jax", "jaxlib", "torch", "scipy", "pandas", "sklearn", "matplotlib", "IPython", "cv2"),
    *("PIL", "huggingface_hub", "tensorboard", "googleapiclient", "dill", "tblib"),
    "triton",
)
REQUIRED_MODULES = {"jax": ("jaxlib", "scipy")}


def import_backend(name: BackendName, config: SandboxConfig) -> None:
    """Import all that a child needs. Runs no op, because threads would not survive a fork."""
    warnings.simplefilter("ignore")
    gc.disable()
    with _hide_optional_modules(name):
        load_backend(name).configure_process(config.use_fast_path)
    load_backend("numpy")  # Any server may run an `array` exercise.
    replace_entropy_sources()
    seed_generators()
    gc.freeze()
    gc.enable()


def warm_up_backend(name: BackendName) -> None:
    with _hide_optional_modules(name):
        load_backend(name).run_warm_up()
        warm_up_runner(name)
    gc.freeze()


@contextmanager
def _hide_optional_modules(name: BackendName) -> Iterator[None]:
    """Within the block, `OPTIONAL_MODULES` other than the framework appear not to be installed."""
    framework = os.environ["KERAS_BACKEND"] if name == "keras_network" else name
    required = {framework, *REQUIRED_MODULES.get(framework, ())}
    hidden = set(OPTIONAL_MODULES) - required

    class FilteringPathFinder(PathFinder):
        @classmethod
        def find_spec(cls, fullname: str, *args: Any, **kwargs: Any) -> ModuleSpec | None:
            return None if fullname in hidden else super().find_spec(fullname, *args, **kwargs)

    sys.meta_path[sys.meta_path.index(PathFinder)] = FilteringPathFinder
    try:
        yield
    finally:
        sys.meta_path[sys.meta_path.index(FilteringPathFinder)] = PathFinder


def prepare_process(request: SpawnRequest) -> None:
    """The steps that must precede confinement."""
    os.chdir(request.scratch_directory)
    tempfile.tempdir = os.environ["HOME"] = os.environ["TMPDIR"] = request.scratch_directory
    if request.role == "student":
        open_diagnostics(request.diagnostics_path)


def run_role(request: SpawnRequest, channel: Channel) -> None:
    """Report readiness, and serve the judge. Standard input must be the null device."""
    if request.role == "student":
        os.dup2(0, 1)
        os.dup2(0, 2)
    channel.send(b"")
    if request.role == "student":
        child.serve_requests(channel)
    elif request.role == "probe":
        run_probe(channel, request.memory_mb)
    else:
        _call_trusted_function(channel)


def _call_trusted_function(channel: Channel) -> None:
    """Receive a `module:function` name and its payload. Reply with (result, error message)."""
    target, payload = msgspec.msgpack.decode(channel.receive(), type=tuple[str, bytes])
    sys.dont_write_bytecode = True
    try:
        reply = (pkgutil.resolve_name(target)(payload), "")
    except UsageError as error:
        reply = (b"", str(error))
    except Exception:
        reply = (b"", traceback.format_exc(limit=-4))
    channel.send(msgspec.msgpack.encode(reply))
