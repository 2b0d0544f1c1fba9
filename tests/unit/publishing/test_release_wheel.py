"""The contents and requirements of the wheels in releases."""

import ast
import io
import sys
import zipfile
from email import message_from_bytes

import pytest
from packaging.requirements import Requirement

from grader.core.paths import PACKAGE, STUDENT_ENGINE_MARKER
from grader.publishing.release import wheel
from grader.publishing.release.requirements import STUDENT_LIBRARIES
from grader.publishing.release.wheel import build_instructor_wheel, build_student_wheel

FRAMEWORKS = {"tensorflow", "keras", "torch", "jax"}
# Imported inside functions that `grader check` on a handout does not call, or by an extra's code.
OPTIONAL_MODULES = {
    *FRAMEWORKS,
    "dateparser",
    "filelock",
    "openpyxl",
    "py_landlock",
    "pyseccomp",
    "yaml",
}


def read_wheel(built_wheel):
    with zipfile.ZipFile(io.BytesIO(built_wheel.content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def list_required_names(built_wheel, extra=""):
    (metadata,) = [data for name, data in read_wheel(built_wheel).items() if "METADATA" in name]
    requirements = map(Requirement, message_from_bytes(metadata).get_all("Requires-Dist"))
    return {r.name for r in requirements if not r.marker or r.marker.evaluate({"extra": extra})}


@pytest.mark.parametrize("build_wheel", [build_student_wheel, build_instructor_wheel])
@pytest.mark.parametrize(
    ("backend", "expected"),
    [
        ("numpy", set()),
        ("tensorflow", {"tensorflow", "keras"}),
        ("keras_network", {"tensorflow", "keras"}),
        ("torch", {"torch"}),
        ("jax", {"jax"}),
    ],
)
def test_wheel_requires_only_the_framework_of_its_backend(build_wheel, backend, expected):
    assert list_required_names(build_wheel(backend)) & FRAMEWORKS == expected


def test_student_wheel_offers_other_frameworks_as_extras():
    assert list_required_names(build_student_wheel("numpy"), "torch") & FRAMEWORKS == {"torch"}
    assert build_student_wheel("numpy").build != build_student_wheel("torch").build


def test_only_the_student_wheel_has_the_marker():
    marker = f"grader/{STUDENT_ENGINE_MARKER}"
    assert marker in read_wheel(build_student_wheel("numpy"))
    assert marker not in read_wheel(build_instructor_wheel("numpy"))
    assert not (PACKAGE / STUDENT_ENGINE_MARKER).exists()


def test_student_wheel_declares_each_library_that_it_imports():
    imported = set()
    for name, content in read_wheel(build_student_wheel("numpy")).items():
        for node in ast.walk(ast.parse(content)) if name.endswith(".py") else ():
            if isinstance(node, ast.Import):
                imported.update(alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                imported.add(node.module.partition(".")[0])
    libraries = imported - sys.stdlib_module_names - OPTIONAL_MODULES - {"grader"}
    assert libraries == STUDENT_LIBRARIES


def test_student_wheel_is_refused_if_a_root_matches_no_file(monkeypatch):
    monkeypatch.setattr(wheel, "ENGINE_ROOTS", ("moved/*.py",))
    with pytest.raises(LookupError, match="matches no file"):
        wheel._read_student_engine.__wrapped__()


def test_wheels_are_reproducible_and_have_no_course():
    assert build_instructor_wheel.__wrapped__("numpy") == build_instructor_wheel("numpy")
    assert wheel._read_student_engine.__wrapped__() == wheel._read_student_engine()
    names = read_wheel(build_instructor_wheel("numpy"))
    assert {name.split("/")[2] for name in names if "/bundled/" in name} == {"templates"}
