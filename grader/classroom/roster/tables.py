"""The cells of a CSV, TSV or xlsx file, as text."""

from __future__ import annotations

import csv
import io
import re
import warnings
import zipfile
from itertools import islice
from pathlib import Path
from typing import Any

from grader.core.decoding import decode_text
from grader.core.errors import UsageError

type Table = list[list[str]]

MIB = 2**20
MAX_TABLE_BYTES = 20 * MIB
MAX_UNPACKED_BYTES = 200 * MIB
MAX_ROWS = 100_000

_SENTINEL_LINE = "\0"  # Appended to the text. An open quote makes it part of a cell.
_DELIMITERS = "\t;,|"
_DELIMITER_LINE = re.compile(r'"?sep=(.)"?\n')  # Excel's declaration of the delimiter.


def read_candidate_tables(path: Path) -> list[Table]:
    """Each sheet of a workbook, or the text under each delimiter with the most probable first."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_TABLE_BYTES + 1)
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from error
    if len(data) > MAX_TABLE_BYTES:
        raise UsageError(f"{path} is too large: the limit is {MAX_TABLE_BYTES // MIB} MiB")

    tables = (
        _read_sheets(data, path)
        if data.startswith(b"PK\3\4")
        else _split_text(decode_text(data), path)
    )
    if any(len(table) > MAX_ROWS for table in tables):
        raise UsageError(f"{path} has too many rows: the limit is {MAX_ROWS:,}")
    tables = [table for table in tables if any(cell.strip() for row in table for cell in row)]
    if not tables:
        raise UsageError(f"{path} is empty")
    return tables


def _split_text(text: str, path: Path) -> list[Table]:
    if "\0" in text:
        raise UsageError(f"{path} is not CSV, TSV or xlsx. Save it as xlsx, or as CSV in UTF-8.")
    delimiters = [delimiter for delimiter in _DELIMITERS if delimiter in text] or [","]
    if (declaration := _DELIMITER_LINE.match(text)) and declaration[1] in _DELIMITERS:
        delimiters, text = [declaration[1]], text[declaration.end() :]
    lines = [*io.StringIO(text), _SENTINEL_LINE]
    try:
        tables = [list(csv.reader(lines, delimiter=d, skipinitialspace=True)) for d in delimiters]
    except csv.Error as error:
        raise UsageError(f"{path} is not valid CSV ({error}). Is a quote left open?") from error
    tables.sort(key=lambda rows: (-sum(len(row) > 1 for row in rows), -sum(map(len, rows))))
    if tables[0][-1] != [_SENTINEL_LINE]:
        raise UsageError(f"{path}, row {len(tables[0])}: a quote is left open")
    return [table[:-1] for table in tables if table[-1] == [_SENTINEL_LINE]]


def _read_sheets(data: bytes, path: Path) -> list[Table]:
    import openpyxl

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise ValueError(f"it unpacks to more than {MAX_UNPACKED_BYTES // MIB} MiB")
        with warnings.catch_warnings(action="ignore"):  # openpyxl warns of unknown extensions.
            workbook = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            return [
                _read_cells(sheet)
                for sheet in workbook.worksheets
                if sheet.sheet_state == "visible"
            ]
    except Exception as error:  # openpyxl has no error type of its own for a damaged file.
        raise UsageError(f"{path} is not a readable xlsx workbook: {error}") from error


def _read_cells(sheet: Any) -> Table:
    sheet.reset_dimensions()  # Some programs state the wrong size.
    rows = [[_format_cell(cell) for cell in row] for row in islice(sheet.iter_rows(), MAX_ROWS + 1)]
    width = max(map(len, rows), default=0)
    return [row + [""] * (width - len(row)) for row in rows]


def _format_cell(cell: Any) -> str:
    """The displayed text: under the format 00000, the number 417 is the id 00417."""
    if isinstance(cell.value, float | int) and cell.value == int(cell.value):
        digits = len(cell.number_format) if set(cell.number_format) == {"0"} else 0
        return str(int(cell.value)).zfill(digits)
    return "" if cell.value is None else str(cell.value)
