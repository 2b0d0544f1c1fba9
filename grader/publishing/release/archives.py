"""In-memory files, and reproducible archives of them."""

from __future__ import annotations

import io
import tarfile
import zipfile
from collections.abc import Iterable
from pathlib import Path

type Files = dict[str, bytes]  # By relative path, with forward slashes.


def read_files(root: Path, paths: Iterable[Path]) -> Files:
    """The files among `paths`, except bytecode and hidden files."""
    names = sorted(path.relative_to(root) for path in paths if path.is_file())
    return {
        name.as_posix(): (root / name).read_bytes()
        for name in names
        if not any(part == "__pycache__" or part.startswith(".") for part in name.parts)
    }


def prefix_paths(directory: str, files: Files) -> Files:
    return {f"{directory}/{name}": content for name, content in files.items()}


def get_file_mode(content: bytes) -> int:
    return 0o755 if content.startswith(b"#!") else 0o644


def to_zip(files: Files) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            member = zipfile.ZipInfo(name)
            member.create_system = 3  # Unix, so that unzip keeps the mode.
            member.external_attr = (0o100000 | get_file_mode(content)) << 16
            archive.writestr(member, content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def to_tar(files: Files) -> bytes:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size, member.mode = len(content), get_file_mode(content)
            archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()
