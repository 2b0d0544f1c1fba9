"""The request to the drafting subprocess, and its response."""

from __future__ import annotations

from msgspec import Struct

from grader.core.backend_spec import BackendName


class ProgramCell(Struct, frozen=True):
    """Three parallel lists, with one item for each line."""

    lines: list[str]
    locations: list[str]
    hidden_flags: list[bool]


class DraftRequest(Struct, frozen=True):
    cells: list[ProgramCell]
    solution: str
    tasks: list[str]
    backend: BackendName
    source_directory: str  # The examples may import modules from it.
    output_path: str


class Draft(Struct):
    statements: dict[str, list[str]] = {}  # For `cases(rng)`, by task.
    scenarios: list[str] = []  # The functions of `scenarios.py`.
    omissions: list[str] = []
    warnings: list[str] = []  # What the author must decide.
