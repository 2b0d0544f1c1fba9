"""Wheels of the installed grader without its course. They need no build tool and no network."""

from __future__ import annotations

import ast
import base64
import hashlib
from collections.abc import Iterator
from functools import cache
from importlib.metadata import distribution
from pathlib import Path
from typing import NamedTuple

from grader import __version__
from grader.classroom.reports.formats import FORMATS
from grader.core.backend_spec import BackendName
from grader.core.paths import PACKAGE, STUDENT_ENGINE_MARKER, TEMPLATES, find_package_files
from grader.publishing.release.archives import Files, prefix_paths, read_files, to_zip
from grader.publishing.release.requirements import (
    FRAMEWORK_EXTRAS,
    list_instructor_requirements,
    list_student_requirements,
)

# The student's engine is these modules and all that they import. Some modules are loaded by
# name, so their packages are roots.
ENGINE_ROOTS = (
    *("__main__.py", "cli/commands/check.py", "notebook.py", "pytest_tasks.py"),
    *("cases.py", "text.py"),  # A handout's `accept.py` imports these.
    *("authoring/*.py", "execution/**/*.py", "grading/answer_key/*.py"),
)


class Wheel(NamedTuple):
    file_name: str
    build: str  # Changes with the content, so that installers and caches distinguish two wheels.
    content: bytes


@cache
def build_student_wheel(backend: BackendName) -> Wheel:
    """`grader check` alone. Its extra `sandbox` adds what a grading platform needs."""
    return _build_wheel(_read_student_engine(), list_student_requirements(backend))


@cache
def _read_student_engine() -> Files:
    formats = [f"classroom/reports/{each.module}.py" for each in FORMATS.values()]
    paths = _find_transitive_imports(set(find_package_files([*ENGINE_ROOTS, *formats])))
    return read_files(PACKAGE, paths) | {STUDENT_ENGINE_MARKER: b""}


@cache
def build_instructor_wheel(backend: BackendName) -> Wheel:
    """Every command, with the pages' templates."""
    package_files = read_files(PACKAGE, PACKAGE.rglob("*"))
    files = {
        name: content for name, content in package_files.items() if not name.startswith("bundled/")
    }
    files |= prefix_paths("bundled/templates", read_files(TEMPLATES, TEMPLATES.rglob("*")))
    return _build_wheel(files, list_instructor_requirements(backend))


def _find_transitive_imports(roots: set[Path]) -> set[Path]:
    visited: set[Path] = set()
    while new_paths := roots - visited:
        visited |= new_paths
        names = {
            name
            for path in new_paths
            for name in iterate_imported_names(ast.parse(path.read_bytes()))
        }
        roots = {path for name in names for path in _iterate_module_files(name)}
        roots |= {
            PACKAGE / parent / "__init__.py"
            for path in new_paths
            for parent in path.relative_to(PACKAGE).parents
        }
    return visited


def iterate_imported_names(node: ast.AST) -> Iterator[str]:
    """The dotted name of each import under `node`, except those for type checking only."""
    match node:
        case ast.Import(names=aliases):
            yield from (alias.name for alias in aliases)
        case ast.ImportFrom(module=module, names=aliases):
            yield from (f"{module}.{alias.name}" for alias in aliases)
        case ast.If(test=ast.Name(id="TYPE_CHECKING")):
            pass
        case _:
            for child in ast.iter_child_nodes(node):
                yield from iterate_imported_names(child)


def _iterate_module_files(dotted_name: str) -> Iterator[Path]:
    package, *parts = dotted_name.split(".")
    path = PACKAGE
    for part in parts if package == PACKAGE.name else ():
        path /= part
        yield from filter(Path.is_file, (path.with_suffix(".py"), path / "__init__.py"))


def _build_wheel(package: Files, requirements: list[str]) -> Wheel:
    installed = distribution("tensorgrader")
    build = hashlib.sha256(repr((package, requirements)).encode()).hexdigest()[:8]
    version = f"{__version__}+engine{build}"
    info_directory = f"tensorgrader-{version}.dist-info"
    metadata_files = {
        "METADATA": [
            "Metadata-Version: 2.4",
            "Name: tensorgrader",
            f"Version: {version}",
            "Summary: The tensorgrader engine, without a course",
            f"License-Expression: {installed.metadata['License-Expression']}",
            "License-File: LICENSE",
            f"Requires-Python: {installed.metadata['Requires-Python']}",
            *(f"Provides-Extra: {extra}" for extra in ("sandbox", *FRAMEWORK_EXTRAS)),
            *(f"Requires-Dist: {line}" for line in requirements),
        ],
        "WHEEL": [
            *("Wheel-Version: 1.0", "Generator: tensorgrader"),
            *("Root-Is-Purelib: true", "Tag: py3-none-any"),
        ],
        "entry_points.txt": ["[console_scripts]", "grader = grader.cli:main"],
        "licenses/LICENSE": (installed.read_text("licenses/LICENSE") or "").splitlines(),
    }
    files = prefix_paths(PACKAGE.name, package)
    files |= prefix_paths(
        info_directory, {name: _encode_lines(lines) for name, lines in metadata_files.items()}
    )
    record = [f"{name},sha256={_compute_digest(data)},{len(data)}" for name, data in files.items()]
    files[f"{info_directory}/RECORD"] = _encode_lines([*record, f"{info_directory}/RECORD,,"])
    return Wheel(f"tensorgrader-{version}-py3-none-any.whl", build, to_zip(files))


def _encode_lines(lines: list[str]) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode()


def _compute_digest(content: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
