"""The `Requires-Dist` lines of a release's wheel, taken from the installed grader's metadata."""

from __future__ import annotations

import re
from collections.abc import Collection
from importlib.metadata import distribution

from grader.core.backend_spec import BACKEND_SPECS, BackendName

# What `grader check` and a handout's pytest file import, apart from a framework.
STUDENT_LIBRARIES = {"chardet", "msgspec", "numpy", "platformdirs", "psutil", "pytest", "rich"}
SANDBOX_LIBRARIES = {"py-landlock", "pyseccomp"}
EDITOR_LIBRARY = "django-ace"  # It would install Django, and a bundle serves no page.
FRAMEWORK_EXTRAS: tuple[BackendName, ...] = ("tensorflow", "torch", "jax")
FRAMEWORK_LIBRARIES = {name for spec in BACKEND_SPECS.values() for name in spec.distributions}


def list_student_requirements(backend: BackendName) -> list[str]:
    """Only `backend`'s framework is required. The others and the sandbox are extras."""
    extras = {name: _list_framework_requirements(name) for name in FRAMEWORK_EXTRAS}
    return [
        *_select_requirements(STUDENT_LIBRARIES),
        *_list_framework_requirements(backend),
        *(_add_extra(line, "sandbox") for line in _select_requirements(SANDBOX_LIBRARIES)),
        *(_add_extra(line, extra) for extra, lines in extras.items() for line in lines),
    ]


def list_instructor_requirements(backend: BackendName) -> list[str]:
    """Every dependency of the grader, except the editor and the frameworks of other backends."""
    omitted = {*FRAMEWORK_LIBRARIES, EDITOR_LIBRARY}
    lines = [line for line in _list_requirements() if _get_name(line) not in omitted]
    return lines + _list_framework_requirements(backend)


def get_python_version() -> str:
    """The oldest Python that the grader supports, for which every framework has a build."""
    return str(re.findall(r"3\.\d+", distribution("tensorgrader").metadata["Requires-Python"])[0])


def _list_framework_requirements(backend: BackendName) -> list[str]:
    # A network exercise runs Keras on TensorFlow.
    spec = BACKEND_SPECS["tensorflow" if backend == "keras_network" else backend]
    return (
        _list_requirements(spec.extra) if spec.extra else _select_requirements(spec.distributions)
    )


def _select_requirements(names: Collection[str]) -> list[str]:
    return [line for line in _list_requirements() if _get_name(line) in names]


def _list_requirements(extra: str = "") -> list[str]:
    """The lines of one extra, without its marker. By default, the lines of no extra."""
    lines = distribution("tensorgrader").requires or []
    if not extra:
        return [line for line in lines if "extra ==" not in line]
    marker = re.compile(rf" *(;| and) extra == ['\"]{extra}['\"]$")
    if not (selected := [marker.sub("", line) for line in lines if marker.search(line)]):
        raise LookupError(f"the installed tensorgrader has no extra {extra!r}. Install it again.")
    return selected


def _add_extra(line: str, extra: str) -> str:
    return f"{line}{' and' if ';' in line else ';'} extra == '{extra}'"


def _get_name(line: str) -> str:
    return re.split(r"[^\w.-]", line)[0]
