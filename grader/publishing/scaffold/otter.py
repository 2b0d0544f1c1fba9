"""Reads the source notebook of Otter Assign, whose raw cells delimit questions and their parts."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Annotated

import msgspec
import yaml

from grader.course.source.marked_lines import SourceLine, extract_regions, join_lines
from grader.publishing.scaffold.assignment import Assignment, Question, hide_cells

type Contents = list[tuple[str, list[SourceLine]]]  # Each cell's type and lines.
type Points = Annotated[float, msgspec.Meta(ge=0, le=1e9)]

_BOUNDARY = re.compile(r"\s*#\s*(BEGIN|END)\s+(QUESTION|PROMPT|SOLUTION|TESTS)\b", re.IGNORECASE)
_ASSIGNMENT_CONFIG = re.compile(r"\s*#\s*ASSIGNMENT\s+CONFIG", re.IGNORECASE)
_IGNORED_CELL = re.compile(r"##\s*ignore\s*##|#\s*ignore", re.IGNORECASE)
_HIDDEN_TEST = re.compile(r"\s*#.*\bhidden\b", re.IGNORECASE)


class _QuestionConfig(msgspec.Struct):
    name: str | int | float
    manual: bool = False
    points: Points | list[Points] | None = None


class _TestConfig(msgspec.Struct):
    points: Points | None = None
    hidden: bool = False


def is_otter_notebook(contents: Contents) -> bool:
    for kind, lines in _split_fenced_cells(contents):
        if kind == "raw" and _BOUNDARY.match(lines[0].text):
            return True
        for line in lines if kind == "markdown" else ():
            if line.text.strip() == "BEGIN QUESTION":
                raise line.create_error(
                    "this question is in the format of Otter 3 and earlier. Convert the notebook "
                    "to raw `# BEGIN QUESTION` cells first."
                )
    return False


def read_otter_notebook(assignment: Assignment, contents: Contents) -> None:
    openings: dict[str, SourceLine] = {}  # The open blocks by name, outermost first.
    question, config = Question(""), _QuestionConfig("")
    test_points: list[float | None] = []
    for kind, lines in _split_fenced_cells(contents):
        first = lines[0]
        if kind == "raw" and (boundary := _BOUNDARY.match(first.text)):
            edge, name = boundary[1].upper(), boundary[2].upper()
            _update_open_blocks(openings, edge, name, first)
            if (edge, name) == ("BEGIN", "QUESTION"):
                config, test_points = _parse_config(lines, _QuestionConfig), []
                question = Question(str(config.name), is_manual=config.manual)
            elif name == "QUESTION":
                hide_cells(question.cells)
                question.points = _resolve_points(config, test_points)
                question.last_cell = first.cell
                assignment.questions.append(question)
        elif kind == "raw" and _ASSIGNMENT_CONFIG.match(first.text):
            assignment.omissions.append(f"cell {first.cell}: Otter's assignment configuration")
        elif _IGNORED_CELL.match(first.text):
            assignment.omissions.append(f"cell {first.cell}: marked IGNORE")
        elif kind == "code" and "TESTS" in openings:
            lines, config_lines = extract_regions(lines, "TEST CONFIG")
            test_config = _parse_config(config_lines, _TestConfig)
            is_hidden = test_config.hidden or any(
                _HIDDEN_TEST.match(line.text) for line in [first, *lines[:1]]
            )
            question.tests.append(assignment.add_code(lines, is_test=True, is_hidden=is_hidden))
            test_points.append(test_config.points)
        elif kind == "code" and "PROMPT" in openings:
            opening, closing = (first._replace(text=fence) for fence in ("```python", "```"))
            assignment.add_prose([opening, *lines, closing])
        elif kind == "code":
            cell = assignment.add_code(lines, is_solution="SOLUTION" in openings)
            question.cells += [cell] if cell.is_solution else []
        elif "SOLUTION" in openings:
            question.model_answer += join_lines(lines)
        elif kind == "markdown" and "TESTS" not in openings:
            withheld_text = assignment.add_prose(lines)
            question.model_answer += withheld_text if openings else ""
        else:
            assignment.omissions.append(f"cell {first.cell}: a {kind} cell")
    for name, line in openings.items():
        raise line.create_error(f"this BEGIN {name} has no END {name}.")


def _update_open_blocks(
    openings: dict[str, SourceLine], edge: str, name: str, line: SourceLine
) -> None:
    innermost = next(reversed(openings), None)
    if edge == "END" and innermost == name:
        del openings[name]
    elif edge == "BEGIN" and innermost == (None if name == "QUESTION" else "QUESTION"):
        openings[name] = line
    else:
        expected = f"END {innermost}" if innermost else "BEGIN QUESTION"
        raise line.create_error(f"expected {expected} before this {edge} {name}.")


def _parse_config[T](lines: list[SourceLine], config_type: type[T]) -> T:
    try:
        return msgspec.convert(yaml.safe_load(join_lines(lines)) or {}, config_type, strict=False)
    except (yaml.YAMLError, ValueError) as error:
        raise lines[0].create_error(f"invalid Otter configuration: {error}.") from None


def _resolve_points(config: _QuestionConfig, test_points: list[float | None]) -> float:
    """The question's total, by Otter's rules."""
    if isinstance(config.points, list):
        return sum(config.points)
    specified = sum(points or 0 for points in test_points)
    if test_points and None not in test_points:
        return specified
    return (specified or 1) if config.points is None else config.points


def _split_fenced_cells(contents: Contents) -> Iterator[tuple[str, list[SourceLine]]]:
    """The non-empty cells. Colab has no raw cells, so a Markdown fence named otter is one."""
    for kind, lines in contents:
        parts: Contents = [(kind, [])]
        for line in lines:
            if kind == "markdown" and line.text.strip() == "```otter":
                parts.append(("raw", []))
            elif kind == "markdown" and parts[-1][0] == "raw" and line.text.strip() == "```":
                parts.append((kind, []))
            elif parts[-1][1] or line.text.strip():
                parts[-1][1].append(line)
        yield from (part for part in parts if part[1])
