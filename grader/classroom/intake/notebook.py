"""A Jupyter or Colab notebook as one Python source."""

import json
import re
import textwrap
from typing import Literal

import msgspec

from grader.classroom.intake.limits import MAX_SOURCE_BYTES, SubmissionError, create_size_error
from grader.classroom.intake.line_scanner import LineScanner
from grader.core.decoding import normalize_text
from grader.core.submission import MARKDOWN_LINE_PREFIX

_CELL_MAGIC = re.compile(r"(?:[ \t]*(?:#.*)?\n)*[ \t]*%%(.*)")
_PYTHON_CELL_MAGIC = re.compile(r"(time|timeit|capture|prun|python3?)\b|(writefile|file)\s.*\.py\b")
_TIME_MAGIC = re.compile(r"^([ \t]*(?:\w[\w, ]*=[ \t]*)?)%time[ \t]+(?=\S)")
_IPYTHON_LINE = re.compile(
    r"[ \t]*([%!?]"  # %matplotlib inline, !ls, ?K.sum
    r"|\w[\w, .]*=[ \t]*[%!]"  # files = !ls
    r"|[\w.]+\?\??[ \t]*$"  # K.sum?
    r"|(pip3?|conda) +install\b|cd +[\w./~][^=(]*$)"  # IPython accepts these without a `%`.
)
_DEFINITION = re.compile(r"^[ \t]*def[ \t]+\w+[ \t]*\(", re.M)


class _Cell(msgspec.Struct):
    cell_type: Literal["code", "markdown", "raw", "heading"]
    source: str | list[str] = ""


class _Notebook(msgspec.Struct):
    cells: list[_Cell]


def extract_notebook_source(text: str, path: str) -> str:
    """The code cells in order, then as comments the other cells that hold a definition."""
    try:
        cells = msgspec.convert(json.loads(text), _Notebook).cells
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise SubmissionError(
            f"{path} is not a readable notebook. Save it again from Jupyter or Colab.",
            f"{path} 不是有效的 Notebook 文件，请在 Jupyter 或 Colab 中重新保存。",
        ) from error
    code_cells = [_read_cell(cell) for cell in cells if cell.cell_type == "code" and cell.source]
    remaining_size = MAX_SOURCE_BYTES - sum(map(len, code_cells))
    if remaining_size < 0:
        raise create_size_error(path, MAX_SOURCE_BYTES)
    parts = [convert_cell_to_python(cell) for cell in code_cells if cell.strip()]
    for cell in cells:
        if cell.cell_type != "code" and _DEFINITION.search("".join(cell.source)):
            comment = textwrap.indent(_read_cell(cell), MARKDOWN_LINE_PREFIX)
            if (remaining_size := remaining_size - len(comment)) >= 0:
                parts.append(comment)
    return "\n\n".join(f"{part}\n" for part in parts)


def _read_cell(cell: _Cell) -> str:
    return sanitize_cell("".join(cell.source)).strip("\n")


def sanitize_cell(text: str) -> str:
    """An escaped string can hold carriage returns, NULs and lone surrogates of its own."""
    return normalize_text(text.encode(errors="replace").decode().replace("\0", "?"))


def convert_cell_to_python(cell: str) -> str:
    """`cell` with IPython's own syntax turned into comments, on the same number of lines."""
    return convert_ipython_syntax(textwrap.dedent(cell) if cell.startswith((" ", "\t")) else cell)


def convert_ipython_syntax(cell: str) -> str:
    """`convert_cell_to_python`, without removing the cell's indentation."""
    magic = _CELL_MAGIC.match(cell)
    if magic and not _PYTHON_CELL_MAGIC.match(magic[1]):
        return textwrap.indent(cell, "# ")

    lines = []
    scanner, in_magic = LineScanner(), False
    for line in cell.split("\n"):
        if scanner.is_between_statements:
            line = _TIME_MAGIC.sub(r"\1", line)
        if in_magic:
            line = f"# {line}"
            in_magic = line.endswith("\\")
        elif scanner.is_between_statements and _IPYTHON_LINE.match(line):
            command = line.lstrip()
            indent = line.removesuffix(command)
            line = f"{indent}pass  # {command}" if indent else f"# {command}"
            in_magic = line.endswith("\\")
        else:
            scanner.scan_line(line)
        lines.append(line)
    return "\n".join(lines)
