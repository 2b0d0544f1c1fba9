"""Writes a release, or replaces an earlier one, without overwriting a modified file."""

from __future__ import annotations

import hashlib
from pathlib import Path

import msgspec
from msgspec import Struct

from grader.core.errors import UsageError
from grader.publishing.release.archives import Files, get_file_mode

MANIFEST = ".release.json"


class Manifest(Struct):
    release: str
    files: dict[str, str] = {}  # The SHA-256 of each file as it was written.


class Destination:
    def __init__(self, directory: Path, release: str) -> None:
        """Refuses a directory where solutions would be next to a handout."""
        self._directory = directory
        self._manifest = Manifest(release)
        if (path := directory / MANIFEST).exists():
            try:
                self._manifest = msgspec.json.decode(path.read_bytes(), type=Manifest)
            except msgspec.DecodeError:
                raise UsageError(f"{path} is damaged. Choose an empty directory.") from None
        if (existing := self._manifest.release) != release:
            raise UsageError(
                f"{directory} holds the release of {existing}. Choose another directory."
            )
        if (
            any(directory.glob("exercises/*/exercise.toml"))
            or (directory / "exercise.toml").exists()
        ):
            raise UsageError(
                f"{directory} is part of a course, with its solutions. Choose another directory."
            )

    def write_files(self, files: Files) -> None:
        root = self._directory.resolve()
        unmodified_paths = {
            path
            for name, digest in self._manifest.files.items()
            if (path := self._directory / name).is_file()
            and root in path.resolve().parents  # Anyone may have edited the manifest.
            and _compute_digest(path.read_bytes()) == digest
        }
        for name, content in files.items():
            path = self._directory / name
            if path.exists() and path not in unmodified_paths and path.read_bytes() != content:
                raise UsageError(
                    f"{path} would be overwritten, and is not as a release left it. "
                    "Move it away, or choose another directory."
                )
        for path in unmodified_paths:
            path.unlink()
        hashes = {name: _compute_digest(content) for name, content in files.items()}
        manifest = msgspec.json.format(
            msgspec.json.encode(Manifest(self._manifest.release, hashes))
        )
        for name, content in (files | {MANIFEST: manifest + b"\n"}).items():
            path = self._directory / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
            if get_file_mode(content) & 0o100:
                path.chmod(get_file_mode(content))


def _compute_digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
