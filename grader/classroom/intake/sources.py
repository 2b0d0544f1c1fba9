"""Finds and reads the Python in one student's upload, within the limits."""

from __future__ import annotations

import io
import re
from collections.abc import Iterable
from contextlib import suppress

from msgspec import Struct

from grader.classroom.intake import limits
from grader.classroom.intake.exported_script import convert_exported_script
from grader.classroom.intake.limits import SubmissionError
from grader.classroom.intake.notebook import extract_notebook_source
from grader.classroom.intake.tree import FileNode, list_zip_nodes
from grader.core.decoding import decode_text

# Browsers and editors add to a name: loss.py.txt, loss.py.py, loss.ipynb.json, loss.py (1).
PYTHON_SUFFIX = re.compile(r"(\.(py|pyw|ipynb))+(\.txt|\.json| ?\(\d+\))? *$", re.I)
_PLAIN_TEXT_NAME = re.compile(r"[^.]*|.*\.txt", re.I)
_NOTEBOOK_START = re.compile(r'\s*\{\s*"(cells|metadata|nbformat\w*)"\s*:')
_ZIP_ENTRY_SIGNATURE = b"PK\x01\x02"


class Source(Struct, frozen=True):
    """A file that may be the student's answer."""

    file: FileNode
    text: str
    # `text` with an exported notebook's cells laid out as in the notebook, to compare files.
    comparable_text: str


def read_source(file: FileNode) -> Source:
    """The Python in a file of any name."""
    data = file.read_bytes(_get_size_limit(file))
    text = decode_text(data)
    if data.startswith((b"%PDF", b"{\\rtf")) or "\0" in text:
        kind = "a PDF" if data.startswith(b"%PDF") else "not plain text"
        raise SubmissionError(
            f"{file.path} is {kind}. Hand in the .py file, saved as UTF-8.",
            f"{file.path} 不是纯文本文件。请提交以 UTF-8 编码保存的 .py 文件。",
        )
    if _NOTEBOOK_START.match(text) or (
        _is_notebook(file) and text.lstrip().startswith(("{", "[", "<"))
    ):
        text = extract_notebook_source(text, file.path)
    elif len(data) > limits.MAX_SOURCE_BYTES:
        raise limits.create_size_error(file.path, limits.MAX_SOURCE_BYTES)
    if not text.strip():
        raise SubmissionError(
            f"{file.path} is empty: it holds no code.", f"{file.path} 是空的，没有代码。"
        )
    python = convert_exported_script(text)
    if python == text:
        return Source(file, text, text)
    return Source(file, python, convert_exported_script(text, keep_line_numbers=False))


def _is_notebook(file: FileNode) -> bool:
    return ".ipynb" in file.name.lower()


def _get_size_limit(file: FileNode) -> int:
    return limits.MAX_NOTEBOOK_BYTES if _is_notebook(file) else limits.MAX_SOURCE_BYTES


class UploadContents:
    """The files of an upload, by kind. Raises `SubmissionError` if their total exceeds a limit."""

    def __init__(self, nodes: Iterable[FileNode]) -> None:
        self.sources: list[Source] = []
        self.unreadable_files: list[tuple[FileNode, SubmissionError]] = []
        self.other_files: list[FileNode] = []
        self._entry_count = self._byte_count = self._code_size = 0
        self._text_files: list[FileNode] = []
        self._add_nodes(nodes, directory_depth=0, archive_depth=0)

    def read_text_files(self) -> list[Source]:
        """The files that may be Python without its extension. Most are notes or data."""
        sources, remaining_size = [], limits.MAX_STUDENT_CODE_BYTES - self._code_size
        for file in sorted(self._text_files, key=lambda file: file.size):
            if (remaining_size := remaining_size - file.size) < 0:
                break
            with suppress(SubmissionError):
                sources.append(read_source(file))
        return sources

    def _add_nodes(
        self, nodes: Iterable[FileNode], directory_depth: int, archive_depth: int
    ) -> None:
        for node in nodes:
            self._entry_count += 1
            try:
                children = self._open_node(node, directory_depth, archive_depth)
            except SubmissionError as error:
                self.unreadable_files.append((node, error))
                children = []
            root = node.path.partition("/")[0]
            if self._entry_count + len(children) > limits.MAX_STUDENT_ENTRIES:
                raise limits.create_entry_count_error(root, limits.MAX_STUDENT_ENTRIES)
            if self._code_size > limits.MAX_STUDENT_CODE_BYTES:
                raise limits.create_size_error(f"{root}/*.py", limits.MAX_STUDENT_CODE_BYTES)
            if self._byte_count > limits.MAX_STUDENT_BYTES:
                raise limits.create_size_error(root, limits.MAX_STUDENT_BYTES)
            self._add_nodes(children, directory_depth + 1, archive_depth + (node.kind == "file"))

    def _open_node(
        self, node: FileNode, directory_depth: int, archive_depth: int
    ) -> list[FileNode]:
        """Add `node` to the list of its kind, and return its children."""
        if node.kind == "directory":
            if directory_depth >= limits.MAX_DIRECTORY_DEPTH:
                raise _create_depth_error(node, limits.MAX_DIRECTORY_DEPTH)
            return node.list_children()
        if node.name.lower().endswith(".zip"):
            if archive_depth >= limits.MAX_ARCHIVE_DEPTH:
                raise _create_depth_error(node, limits.MAX_ARCHIVE_DEPTH)
            self._count_bytes(node, limits.MAX_STUDENT_BYTES)
            return open_nested_zip(node, limits.MAX_STUDENT_BYTES, limits.MAX_STUDENT_ENTRIES)
        if PYTHON_SUFFIX.search(node.name[-40:]) or node.kind == "link":
            self._count_bytes(node, _get_size_limit(node))
            self.sources.append(read_source(node))
            self._code_size += len(self.sources[-1].text)
        else:
            self.other_files.append(node)
            if _PLAIN_TEXT_NAME.fullmatch(node.name):
                self._text_files.append(node)
        return []

    def _count_bytes(self, file: FileNode, max_bytes: int) -> None:
        """A file larger than `max_bytes` is never read, so it does not count."""
        if file.size <= max_bytes:
            self._byte_count += file.size


def open_nested_zip(file: FileNode, max_bytes: int, max_entries: int) -> list[FileNode]:
    """The top level of a zip that is inside the download."""
    data = file.read_bytes(max_bytes)
    if data.count(_ZIP_ENTRY_SIGNATURE) > max_entries:  # Much faster than listing the entries.
        raise limits.create_entry_count_error(file.path, max_entries)
    return list_zip_nodes(io.BytesIO(data), file.path, max_entries, prefix=f"{file.path}/")


def _create_depth_error(node: FileNode, max_depth: int) -> SubmissionError:
    return SubmissionError(
        f"{node.path} is nested too deeply: the limit is {max_depth} levels.",
        f"{node.path} 嵌套过深，最多 {max_depth} 层。",
    )
