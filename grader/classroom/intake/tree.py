"""Directories and zips as one kind of tree. Nothing is extracted, and no link is followed."""

from __future__ import annotations

import os
import re
import stat
import zipfile
import zlib
from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path
from typing import IO, Literal

from msgspec import Struct

from grader.classroom.intake.limits import (
    MAX_DIRECTORY_DEPTH,
    SubmissionError,
    create_entry_count_error,
    create_size_error,
)
from grader.core.decoding import decode_text
from grader.core.names import strip_control_characters

IGNORED_NAME_PATTERN = re.compile(
    r"\..*|~\$.*|__MACOSX|__pycache__|node_modules|site-packages|venv|Thumbs\.db|desktop\.ini"
    r"|.*:Zone\.Identifier",
    re.I | re.S,
)
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, OverflowError)
_MAX_PATH_LENGTH = 4096
_ZIP_ENCRYPTED, _ZIP_UTF8_NAME = 0x1, 0x800


class FileNode(Struct, frozen=True):
    """A file, a directory, or a link (which includes every special file)."""

    name: str
    path: str  # For messages: the path in the download.
    kind: Literal["file", "directory", "link"]
    size: int = 0
    read_content: Callable[[int], bytes] = bytes  # Takes the maximum byte count.
    # Omits `IGNORED_NAME_PATTERN`. May raise `SubmissionError`.
    list_children: Callable[[], list[FileNode]] = list
    modified_time: float | None = None  # A POSIX timestamp. Only files on disk have one.

    def read_bytes(self, max_bytes: int) -> bytes:
        """The whole file, unless it has more than `max_bytes` bytes."""
        if self.kind == "link":
            raise SubmissionError(
                f"{self.path} is a symbolic link or a special file, and is not followed. "
                "Hand in the file itself.",
                f"{self.path} 是符号链接或特殊文件，不会被读取。请提交文件本身。",
            )
        if self.size > max_bytes:
            raise create_size_error(self.path, max_bytes)
        return self.read_content(self.size)


def create_memory_node(name: str, data: bytes) -> FileNode:
    return FileNode(
        name, strip_control_characters(name), "file", len(data), lambda size: data[:size]
    )


def create_disk_node(path: Path, exclude: Collection[Path] = ()) -> FileNode:
    """The tree at `path`, without the files and directories in `exclude`."""
    excluded_ids = {_get_file_id(other.stat()) for other in exclude if other.exists()}
    name = Path(os.path.abspath(path)).name  # noqa: PTH100  (`resolve` would follow a link)
    return _create_node(str(path), name, "", path.lstat(), excluded_ids, is_root=True)


def _get_file_id(status: os.stat_result) -> tuple[int, int]:
    return status.st_dev, status.st_ino


def _create_node(
    location: str,
    name: str,
    parent: str,
    status: os.stat_result,
    excluded_ids: set[tuple[int, int]],
    is_root: bool = False,
) -> FileNode:
    name = name if name.isascii() else decode_text(os.fsencode(name))
    path = parent + strip_control_characters(name)
    if stat.S_ISREG(status.st_mode):
        read_content = partial(_read_disk_file, location, path)
        return FileNode(
            name, path, "file", status.st_size, read_content, modified_time=status.st_mtime
        )
    if not stat.S_ISDIR(status.st_mode):
        return FileNode(name, path, "link")

    def list_children() -> list[FileNode]:
        try:
            with os.scandir(location) as entries:
                statuses = [
                    (e, os.lstat(e)) for e in entries if not IGNORED_NAME_PATTERN.fullmatch(e.name)
                ]
        except OSError as error:
            raise _create_read_error(path, error) from error
        return [
            _create_node(
                entry.path, entry.name, "" if is_root else f"{path}/", status, excluded_ids
            )
            for entry, status in sorted(statuses, key=lambda pair: pair[0].name)
            if _get_file_id(status) not in excluded_ids
        ]

    return FileNode(name, path, "directory", list_children=list_children)


def _read_disk_file(location: str, path: str, size: int) -> bytes:
    try:
        with open(location, "rb") as file:  # noqa: PTH123  (a Path costs more than the read)
            return file.read(size)
    except OSError as error:
        raise _create_read_error(path, error) from error


def _create_read_error(path: str, error: OSError) -> SubmissionError:
    return SubmissionError(
        f"{path} cannot be read: {error.strerror}.", f"无法读取 {path}：{error.strerror}。"
    )


def _create_corruption_error(path: str) -> SubmissionError:
    return SubmissionError(
        f"{path} cannot be read: the zip archive is corrupt or incomplete.",
        f"无法读取 {path}：zip 压缩包已损坏或不完整。",
    )


def list_zip_nodes(
    file: IO[bytes], path: str, max_entries: int, prefix: str = ""
) -> list[FileNode]:
    """The top level of the archive in `file`. Its members' paths start with `prefix`."""
    try:
        archive = zipfile.ZipFile(file)
    except (*_ZIP_ERRORS, NotImplementedError) as error:
        raise _create_corruption_error(path) from error
    if len(archive.infolist()) > max_entries:
        raise create_entry_count_error(path, max_entries)

    directories: dict[tuple[str, ...], list[FileNode]] = {(): []}
    for name, member in sorted(
        ((_decode_member_name(m), m) for m in archive.infolist()), key=lambda p: p[0]
    ):
        parts = tuple(part for part in name.split("/") if part not in ("", ".", ".."))
        parts = parts[: MAX_DIRECTORY_DEPTH * 2]  # Still exceeds the depth limit.
        for depth, part in enumerate(parts, 1):
            if IGNORED_NAME_PATTERN.fullmatch(part):
                break
            siblings, node_parts = directories[parts[: depth - 1]], parts[:depth]
            is_file = depth == len(parts) and not name.endswith("/")
            if not is_file and node_parts in directories:
                continue
            node_path = prefix + strip_control_characters("/".join(node_parts))
            if not is_file:
                directories[node_parts] = []
                siblings.append(
                    FileNode(
                        part, node_path, "directory", list_children=directories[node_parts].copy
                    )
                )
            elif stat.S_ISLNK(member.external_attr >> 16):
                siblings.append(FileNode(part, node_path, "link"))
            else:
                read_content = partial(_read_member, archive, member, node_path)
                siblings.append(FileNode(part, node_path, "file", member.file_size, read_content))
    return directories[()]


def _decode_member_name(member: zipfile.ZipInfo) -> str:
    """Without the UTF-8 flag or a Unicode path field, zipfile has read the bytes as cp437."""
    name = member.filename
    is_raw = not member.flag_bits & _ZIP_UTF8_NAME and not name.isascii()
    if is_raw and name == member.orig_filename.replace(os.sep, "/"):
        name = decode_text(member.orig_filename.encode("cp437"))
    return name.replace("\\", "/")[:_MAX_PATH_LENGTH]


def _read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo, path: str, size: int) -> bytes:
    if member.flag_bits & _ZIP_ENCRYPTED:
        raise SubmissionError(
            f"{path} is protected by a password. Hand it in without one.",
            f"{path} 设有密码，请提交未加密的文件。",
        )
    # For the other methods, zipfile puts no bound on what one read expands to.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise SubmissionError(
            f"{path} is compressed by an unusual method. Zip it again with the default, Deflate.",
            f"{path} 的压缩算法不受支持，请用默认的 Deflate 算法重新压缩。",
        )
    try:
        with archive.open(member) as file:
            return file.read(size + 1)  # Reaching the end verifies the checksum.
    except (*_ZIP_ERRORS, NotImplementedError) as error:
        raise _create_corruption_error(path) from error
