"""Reads a Python file, or a notebook with markers or nbgrader's metadata."""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import Annotated

import msgspec

from grader.classroom import intake
from grader.classroom.intake.notebook import sanitize_cell
from grader.core.decoding import decode_text
from grader.core.errors import UsageError
from grader.course.source.marked_lines import SourceLine, join_lines, split_lines
from grader.publishing.scaffold.assignment import Assignment, CodeCell, Question, hide_cells
from grader.publishing.scaffold.otter import is_otter_notebook, read_otter_notebook

_AUTOTEST = re.compile(r"^(\s*)#+\s*(?:HASHED )?AUTOTEST\s+")
_STUB = re.compile(r"# YOUR CODE HERE\s+raise NotImplementedError")


class _NbgraderMetadata(msgspec.Struct):
    grade_id: str | None = None
    solution: bool = False
    grade: bool = False
    task: bool = False
    points: Annotated[float, msgspec.Meta(ge=0, le=1e9)] | None = None


class _Metadata(msgspec.Struct):
    nbgrader: _NbgraderMetadata = msgspec.field(default_factory=_NbgraderMetadata)


class _Cell(msgspec.Struct):
    cell_type: str
    source: str | list[str] = ""
    metadata: _Metadata = msgspec.field(default_factory=_Metadata)


class _Notebook(msgspec.Struct):
    cells: list[_Cell]


def read_assignment(path: Path) -> Assignment:
    submission = intake.read_file(path)  # It applies the size limits, and rejects binary files.
    if submission.source is None:
        raise UsageError(submission.problem.en)
    text = decode_text(path.read_bytes()) if path.is_file() else submission.source
    if not text.lstrip().startswith("{"):
        assignment = Assignment(str(path), is_notebook=False)
        assignment.add_code(split_lines(text, str(path)))
        return assignment
    try:
        cells = msgspec.convert(json.loads(text), _Notebook, strict=False).cells
    except ValueError as error:
        raise UsageError(f"{path} is not a valid notebook: {error}.") from None
    assignment = Assignment(str(path))
    contents = [
        (cell.cell_type, split_lines(sanitize_cell("".join(cell.source)), str(path), number))
        for number, cell in enumerate(cells, 1)
    ]
    if is_otter_notebook(contents):
        read_otter_notebook(assignment, contents)
    else:
        _read_nbgrader_notebook(assignment, contents, [cell.metadata.nbgrader for cell in cells])
    return assignment


def _read_nbgrader_notebook(
    assignment: Assignment,
    contents: list[tuple[str, list[SourceLine]]],
    metadata: list[_NbgraderMetadata],
) -> None:
    """Also reads a notebook without metadata, which has only markers."""
    answers: list[CodeCell] = []  # The solution cells that the next test cell follows.
    answer_name, is_tested = "", False
    for number, ((kind, lines), cell) in enumerate(zip(contents, metadata, strict=True), 1):
        question = Question(cell.grade_id or "", cell.points or 0, True, last_cell=number)
        if kind == "code" and cell.grade and not cell.solution:
            lines = [line._replace(text=_AUTOTEST.sub(r"\1", line.text)) for line in lines]
            test = assignment.add_code(lines, is_test=True)
            last_cell = answers[-1].number if answers else number
            question = Question(answer_name or question.name, question.points, last_cell=last_cell)
            question.cells, question.tests, is_tested = list(answers), [test], True
        elif kind == "code":
            code = assignment.add_code(lines, is_solution=cell.solution)
            if cell.solution and not code.has_answer and _STUB.search(join_lines(lines)):
                raise lines[0].create_error(
                    "this cell has nbgrader's placeholder and no answer. Use the instructor's "
                    "version, from nbgrader's source directory."
                )
            if cell.solution:
                hide_cells([code])
            if cell.grade or cell.task:
                question.cells = [code]
            elif code.has_answer:
                answers = [code] if is_tested else [*answers, code]
                answer_name, is_tested = question.name, False
        elif cell.solution and "BEGIN SOLUTION" not in join_lines(lines):
            question.model_answer = join_lines(lines)
        elif kind == "markdown" or cell.solution or cell.task:
            question.model_answer = assignment.add_prose(lines)
        elif join_lines(lines).strip():
            assignment.omissions.append(f"cell {number}: a raw cell")
        if cell.grade or cell.task:
            assignment.questions.append(question)
        elif question.model_answer.strip():
            assignment.omissions.append(f"cell {number}: a written answer without points")
