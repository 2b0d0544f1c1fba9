"""Tells the grader's files in an output directory from files that it must not replace."""

from __future__ import annotations

import hashlib
import os
import re
from pathlib import Path

import msgspec

from grader.core.files import write_atomically

MANIFEST_NAME = ".reports.json"
# A student's page ends with a comment that holds the SHA-256 of its inputs.
STAMP_PREFIX, STAMP_SUFFIX = "<!-- tensorgrader ", " -->\n"
STAMP_LENGTH = len(STAMP_PREFIX) + 64 + len(STAMP_SUFFIX)
# How each class report starts. These identify the reports of a directory without a manifest.
CLASS_REPORT_PREFIXES = {
    "index.html": (
        r'<!doctype html>\n<html lang="[\w-]+">\n<head>\n.*\n.*\n<link rel="icon" href="data:,">\n'
        r"<title>(Class report|班级报告)</title>\n"
    ),
    "results.json": r'\{"format": 1, "submissions": \[\n',
    "grades.csv": "\ufeffstudent,name,exercise,score,max_score,status,problem,submitted_at,late,",
}
PREFIX_BYTES = 512


def find_foreign_reports(directory: Path) -> list[Path]:
    """The files with a class report's name that the grader did not write, or that changed."""
    paths = [directory / name for name in CLASS_REPORT_PREFIXES]
    return [path for path in paths if os.path.lexists(path) and not _is_generated(path)]


def _is_generated(path: Path) -> bool:
    if path.is_symlink() or not path.is_file():
        return False
    # A concurrent writer updates the manifest before the file, so read them in the other order.
    digest = _hash_file(path)
    if recorded_digests := _read_manifest(path.parent).get(path.name):
        return digest in recorded_digests
    with path.open("rb") as file:
        prefix = file.read(PREFIX_BYTES).decode(errors="replace")
    return re.match(CLASS_REPORT_PREFIXES[path.name], prefix) is not None


def record_replacement(path: Path, temporary_path: Path) -> None:
    """Call before the rename. Both digests are kept, so a kill at any point is safe."""
    digests = [_hash_file(each) for each in (path, temporary_path) if each.exists()]
    manifest = _read_manifest(path.parent) | {path.name: digests}
    with write_atomically(path.with_name(MANIFEST_NAME)) as file:
        file.write(msgspec.json.encode(manifest))


def _read_manifest(directory: Path) -> dict[str, list[str]]:
    """The SHA-256 digests of each class report's last two versions, by file name."""
    try:
        content = (directory / MANIFEST_NAME).read_bytes()
        return msgspec.json.decode(content, type=dict[str, list[str]])
    except (FileNotFoundError, msgspec.DecodeError):
        return {}


def _hash_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def create_stamp(inputs: bytes) -> str:
    return STAMP_PREFIX + hashlib.sha256(inputs).hexdigest() + STAMP_SUFFIX


def read_stamp(path: Path) -> str | None:
    """The stamp of the page at `path`. None if the grader did not write that file."""
    try:
        with path.open("rb", buffering=0) as file:
            file.seek(-STAMP_LENGTH, os.SEEK_END)
            stamp = file.read().decode("latin-1")
    except OSError:  # Not a readable file, or shorter than a stamp.
        return None
    return stamp if stamp.startswith(STAMP_PREFIX) else None
