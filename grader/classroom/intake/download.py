"""Opens a download, and finds the level that lists the students."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from grader.classroom.intake import limits
from grader.classroom.intake.layouts import Upload, get_stem, read_lms_uploads, read_plain_uploads
from grader.classroom.intake.limits import SubmissionError
from grader.classroom.intake.sources import PYTHON_SUFFIX, open_nested_zip
from grader.classroom.intake.tree import FileNode, create_disk_node, list_zip_nodes

MAX_WRAPPER_DEPTH = 2
_UNSUPPORTED_ARCHIVE_SUFFIXES = (".rar", ".7z", ".tar", ".gz", ".tgz", ".bz2", ".xz", ".zst")


def open_download(path: Path, exclude: Sequence[Path], stack: ExitStack) -> list[Upload]:
    """The uploads in a directory, a zip or one file. They can be read until `stack` closes."""
    if path.is_dir():
        nodes = create_disk_node(path.resolve(), exclude).list_children()
        return _find_lms_uploads(nodes) or read_plain_uploads(nodes)
    if path.suffix.lower() in _UNSUPPORTED_ARCHIVE_SUFFIXES:
        raise SubmissionError(
            f"{path} is not a zip archive. Unpack it, and grade the directory.",
            f"{path} 不是 zip 压缩包，请先解压，再批改解压出的文件夹。",
        )
    if path.suffix.lower() != ".zip":
        nodes = [create_disk_node(path)]
        return read_lms_uploads(nodes)[0] or read_plain_uploads(nodes)

    if path.stat().st_size > limits.MAX_DOWNLOAD_BYTES:
        raise limits.create_size_error(str(path), limits.MAX_DOWNLOAD_BYTES)
    nodes = list_zip_nodes(
        stack.enter_context(path.open("rb")), str(path), limits.MAX_DOWNLOAD_ENTRIES
    )
    return _find_lms_uploads(nodes) or read_plain_uploads(_unwrap_class_directory(nodes, path.name))


def _find_lms_uploads(nodes: list[FileNode]) -> list[Upload]:
    """The uploads of an LMS download, which may be nested in directories or zipped."""
    for _ in range(MAX_WRAPPER_DEPTH + 1):
        uploads, other_nodes = read_lms_uploads(nodes)
        if uploads:
            return uploads + read_plain_uploads(other_nodes)
        # Beside a second upload, a directory is a student's, so names inside it identify nobody.
        uploads = read_plain_uploads(nodes)
        if len(uploads) != 1:
            break
        wrapper, nodes = uploads[0].nodes[0], []
        with suppress(SubmissionError):
            if wrapper.name.lower().endswith(".zip"):
                nodes = open_nested_zip(
                    wrapper, limits.MAX_CLASS_SOURCE_BYTES, limits.MAX_DOWNLOAD_ENTRIES
                )
            else:
                nodes = wrapper.list_children()
    return []


def _unwrap_class_directory(nodes: list[FileNode], zip_name: str) -> list[FileNode]:
    """The children of a zip's only directory, unless that is a single student's."""
    if len(nodes) != 1 or nodes[0].kind != "directory":
        return nodes
    children = nodes[0].list_children()
    student_count = sum(
        node.kind == "directory"
        or bool(PYTHON_SUFFIX.search(node.name))
        or node.name.endswith(".zip")
        for node in children
    )
    return (
        children
        if student_count > 1 or nodes[0].name in (get_stem(zip_name), "submissions")
        else nodes
    )
