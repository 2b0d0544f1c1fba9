"""Runs source code in the sandbox on each backend, with or without an exercise."""

import atexit
import shutil
import textwrap
from functools import cache

import pytest

from grader.cases import Case
from grader.core import serialization
from grader.core.backend_spec import BACKEND_SPECS
from grader.core.exercise import Limits
from grader.core.messages import LoadRequest, RunRequest
from grader.course.exercise import load_exercise
from grader.execution.environment import is_backend_installed
from grader.execution.sandbox.config import SandboxConfig
from grader.execution.sandbox.host import Sandbox
from grader.execution.sandbox.session import Session
from grader.execution.sandbox.watchdog import Budget
from grader.text import Text
from tests.support.answers import TOY_COURSE

# Each defines the same aliases, so that one source runs on every backend.
PREAMBLES = {
    "numpy": "import numpy as xp",
    "tensorflow": "from keras import ops as xp",
    "torch": "import torch as xp",
    "jax": "import jax.numpy as xp",
}
TOY_TRANSLATIONS = {
    "tensorflow": {},
    "torch": {
        "from keras import backend as K": "import torch",
        "K.softplus": "torch.nn.functional.softplus",
        "K.": "torch.",
    },
    "jax": {
        "from keras import backend as K": "import jax",
        "K.softplus": "jax.nn.softplus",
        "K.": "jax.numpy.",
    },
}


def create_backend_param(backend, *values):
    """A pytest parameter that is skipped where the backend's extra is not installed."""
    reason = f"needs the extra {BACKEND_SPECS[backend].extra!r}"
    skip = pytest.mark.skipif(not is_backend_installed(backend), reason=reason)
    return pytest.param(backend, *values, marks=skip)


ALL_BACKENDS = [create_backend_param(backend) for backend in PREAMBLES]
DIFFERENTIABLE_BACKENDS = ALL_BACKENDS[1:]


@cache
def get_shared_sandbox(use_fast_path=True):
    sandbox = Sandbox(SandboxConfig(use_fast_path=use_fast_path))
    atexit.register(sandbox.close)
    return sandbox


def create_case(gradients=(), scenario="", list_arguments=(), **args):
    return Case("f", Text(), args, gradients, scenario=scenario, list_arguments=list_arguments)


def run_source(backend, source, *cases, scenarios="", sandbox=None, cpu_seconds=60):
    """The response to running `cases`, by default one call of `f`, on `source` in a new child.

    The first line of `source` is line 2 of the file.
    """
    cases = list(cases or [create_case()])
    imports = [*BACKEND_SPECS[backend].preamble_imports.values(), PREAMBLES[backend]]
    load = LoadRequest(
        f"{'; '.join(imports)}\n{textwrap.dedent(source)}",
        {cases[0].task: []},
        scenarios=textwrap.dedent(scenarios),
    )
    request = serialization.encode_message(RunRequest(cases[0].task, backend, cases))
    with Session(sandbox or get_shared_sandbox(), Limits(), load, backend) as session:
        assert session.start().failures == []
        return session.run(request, len(cases), Budget(cpu_seconds))


def evaluate_source(backend, source, case=None, **options):
    """The output of one call, which must not raise an exception."""
    (outcome,) = run_source(backend, source, case or create_case(), **options).outcomes
    assert outcome.failure is None
    return outcome.output


def translate_toy_source(source, backend):
    for keras_text, text in TOY_TRANSLATIONS[backend].items():
        source = source.replace(keras_text, text)
    return source


def create_toy_exercise(directory, backend):
    """A copy of the toy course in `directory`, written for `backend`."""
    shutil.copytree(TOY_COURSE, directory, dirs_exist_ok=True)
    for path in directory.rglob("*.py"):
        source = translate_toy_source(path.read_text(encoding="utf-8"), backend)
        path.write_text(source, encoding="utf-8")
    settings = directory / "exercises/toy/exercise.toml"
    settings.write_bytes(f'framework = "{backend}"\n'.encode() + settings.read_bytes())
    return load_exercise(directory, "toy")
