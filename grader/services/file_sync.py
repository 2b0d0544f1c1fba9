"""Reads the roster file when it changes, and keeps the reports current."""

from __future__ import annotations

import asyncio
import hashlib
import logging
from pathlib import Path

from grader.classroom.roster.reader import read_roster
from grader.classroom.store import Store
from grader.core.errors import UsageError
from grader.services.enrollment import enroll_roster
from grader.services.write_reports import write_reports

ROSTER_POLL_SECONDS = 1
_ROSTER_DIGEST_SETTING = "roster digest"
_REPORT_VERSION_SETTING = "report version"

log = logging.getLogger(__name__)


def import_changed_roster(store: Store, author: str, path: Path) -> None:
    """A file that was imported already must not replace a roster that staff uploaded since."""
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    if digest != store.settings.get_value(_ROSTER_DIGEST_SETTING):
        enroll_roster(store, author, read_roster(path))
        store.settings.set_value(_ROSTER_DIGEST_SETTING, digest)


async def watch_roster(store: Store, author: str, path: Path) -> None:
    """Import the file once it has stopped changing, so that a half-written one is not read."""
    previous = imported = None
    while True:
        await asyncio.sleep(ROSTER_POLL_SECONDS)
        current = _read_file_version(path)
        if current == previous != imported:
            imported = current
            try:
                await asyncio.to_thread(import_changed_roster, store, author, path)
            except (UsageError, OSError) as error:
                log.warning("the earlier roster still applies: %s", error)
        previous = current


def write_reports_if_any(store: Store) -> None:
    """A directory that has never had results gets no reports."""
    if store.list_exercises() or (store.directory / "students").is_dir():
        write_reports(store, store.directory)


def refresh_reports(store: Store) -> None:
    """Rewrite the reports if the store has changed since this function last wrote them."""
    try:
        version = f"{store.get_revision()} {store.settings.get_language()}"
        if version != store.settings.get_value(_REPORT_VERSION_SETTING):
            write_reports_if_any(store)
            store.settings.set_value(_REPORT_VERSION_SETTING, version)
    except (UsageError, OSError) as error:
        log.warning("the reports could not be written: %s", error)


def _read_file_version(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size
