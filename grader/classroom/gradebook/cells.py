"""Cells for CSV files that someone may open in a spreadsheet."""

import csv
from collections.abc import Iterable, Sequence
from typing import TextIO

type Cell = str | float | None
type Table = list[list[Cell]]

_FORMULA_PREFIXES = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def format_csv_cell(value: Cell) -> str:
    """A number without needless digits, or text that no spreadsheet runs as a formula."""
    if value is None:
        return ""
    if isinstance(value, str):
        # A lone dash is how Moodle writes an empty cell.
        is_formula = value != "-" and value.lstrip().startswith(_FORMULA_PREFIXES)
        return f"'{value}" if is_formula else value
    return f"{value:.4f}".rstrip("0").removesuffix(".")


def write_csv(rows: Iterable[Sequence[Cell]], stream: TextIO, quote_all: bool = False) -> None:
    """Write to a stream that was opened with `newline=""`."""
    writer = csv.writer(stream, quoting=csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL)
    writer.writerows(map(format_csv_cell, row) for row in rows)
