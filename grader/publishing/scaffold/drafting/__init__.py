"""Drafts `cases.py` and `scenarios.py` from the calls that an assignment's examples and tests make.

A subprocess runs them (`recording`), turns each call into a function of plain arguments
(`call_templates`), and infers declarations that the solution accepts (`declarations`).
"""

from __future__ import annotations

import ast
import doctest
import os
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import msgspec

from grader.core.backend_spec import BackendName
from grader.execution.environment import create_framework_environment, is_backend_installed
from grader.publishing.scaffold.assignment import Assignment
from grader.publishing.scaffold.drafting.messages import Draft, DraftRequest, ProgramCell
from grader.publishing.scaffold.tasks import NewTask

TIMEOUT_SECONDS = 600


def draft_cases(
    assignment: Assignment, solution: str, tasks: list[NewTask], backend: BackendName
) -> Draft:
    """Runs the assignment's code, unconfined, in a temporary working directory."""
    if not is_backend_installed(backend):
        return Draft(omissions=[f"the examples and tests: {backend} is not installed"])
    cells = [
        ProgramCell(
            [line.text for line in cell.all_lines],
            [line.location for line in cell.all_lines],
            [line.location in cell.hidden_locations for line in cell.all_lines],
        )
        for cell in assignment.cells
    ]
    cells += _list_doctest_cells(tasks, assignment.file_name)
    with tempfile.TemporaryDirectory() as directory:
        request = DraftRequest(
            cells,
            solution,
            [task.name for task in tasks if not task.is_manual],
            backend,
            str(Path(assignment.file_name).resolve().parent),
            str(Path(directory) / "draft.json"),
        )
        search_path = os.pathsep.join(str(Path(entry).resolve()) for entry in sys.path)
        environment = {"PYTHONPATH": search_path, "MPLBACKEND": "Agg"}
        try:
            subprocess.run(
                [sys.executable, "-m", f"{__name__}.worker"],
                input=msgspec.json.encode(request),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                cwd=directory,
                env=os.environ | create_framework_environment() | environment,
                timeout=TIMEOUT_SECONDS,
                check=True,
            )
            return msgspec.json.decode(Path(request.output_path).read_bytes(), type=Draft)
        except subprocess.CalledProcessError as error:
            last_line = error.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            cause = f"their process exited with status {error.returncode}. {last_line}"
        except subprocess.TimeoutExpired:
            cause = f"they ran for more than {TIMEOUT_SECONDS} seconds"
        except FileNotFoundError:
            cause = "they ended their process"
    return Draft(omissions=[f"the examples and tests: {cause}"])


def _list_doctest_cells(tasks: list[NewTask], file_name: str) -> list[ProgramCell]:
    cells = []
    for task in tasks:
        docstring = task.definition and ast.get_docstring(task.definition)
        with suppress(ValueError):  # The indentation of an example is inconsistent.
            for example in doctest.DocTestParser().get_examples(docstring or ""):
                lines = example.source.splitlines()
                location = f"{file_name}, the docstring of {task.name}"
                cells.append(ProgramCell(lines, [location] * len(lines), [False] * len(lines)))
    return cells
