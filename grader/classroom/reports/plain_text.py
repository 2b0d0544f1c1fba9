"""Layout and escaping for text that goes to a terminal or a CI log."""

import re
from collections.abc import Iterable, Sequence

from grader.classroom.reports.formatting import escape_control_characters

# Precedes students' text, because a CI runner interprets `::` at the start of a line.
GUTTER = "  │ "


def align_columns(rows: Iterable[Sequence[str]]) -> list[str]:
    """One line for each row, with the cells padded to their column's width."""
    table = [[to_single_line(cell) for cell in row] for row in rows]
    widths = [max(map(_measure_width, column)) for column in zip(*table, strict=True)]
    return [
        "  ".join(
            cell + " " * (width - _measure_width(cell))
            for cell, width in zip(row, widths, strict=True)
        ).rstrip()
        for row in table
    ]


def _measure_width(text: str) -> int:
    """The number of terminal cells: 2 for a Chinese character, 0 for a combining accent."""
    if text.isascii():
        return len(text)
    from rich.cells import (
        cell_len,  # The import is slower than the rest of `grader check`'s output.
    )

    return cell_len(text)


def to_single_line(text: str) -> str:
    return escape_control_characters(text).replace("\n", " ")


def escape_ci_commands(text: str) -> str:
    """GitHub's and Azure's runners execute `##[command]` and `##vso[command]` inside a line."""
    return re.sub(r"##(?=(?:vso)?\[)", "## ", escape_control_characters(text))
