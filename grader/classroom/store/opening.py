"""Creates, checks or migrates the store's file. A file that is refused is left as it is."""

from __future__ import annotations

import sqlite3
import threading
import time
from contextlib import suppress
from pathlib import Path

from grader.classroom.store.database import BUSY_TIMEOUT_SECONDS, Database, StoreError
from grader.classroom.store.migration import Migration, migrate_format_1
from grader.classroom.store.schema import APPLICATION_ID, FORMAT, FORMAT_2_TABLES, UNCHANGED_TABLES
from grader.core.errors import UsageError

FILE_NAME = "store.sqlite"

# Closing any descriptor of a file drops the process's locks on it, SQLite's included.
_creation_lock = threading.Lock()


def open_database(directory: Path, create: bool) -> tuple[Database, Migration | None]:
    """The second value describes the migration, if this call ran one."""
    path = directory.absolute() / FILE_NAME
    if create:
        directory.mkdir(parents=True, exist_ok=True)
        with _creation_lock, suppress(FileExistsError):
            path.touch(mode=0o600, exist_ok=False)  # SQLite's side files copy the mode.
    elif not path.is_file():
        raise UsageError(
            f"{directory} holds no grades. Run `grader grade` with `--out {directory}` first."
        )
    database = Database(path)
    try:
        with database.translate_errors():
            return database, _prepare_database(database)
    except BaseException:
        database.close()
        raise


def _prepare_database(database: Database) -> Migration | None:
    connection, migration = database.connection, None
    # Closing checkpoints a leftover write-ahead log, which would modify a refused file.
    has_log = database.path.with_name(f"{FILE_NAME}-wal").exists()
    connection.setconfig(sqlite3.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, has_log)
    stored_format = _read_format(database)
    if (outcome := database.fetch_value("PRAGMA quick_check(1)")) != "ok":
        raise database.create_corruption_error(outcome.splitlines()[-1])
    if stored_format < FORMAT:
        with database.transaction():
            stored_format = _read_format(database)  # Another process may have changed it.
            if stored_format == 0:
                for statement in (*UNCHANGED_TABLES, *FORMAT_2_TABLES):
                    connection.execute(statement)
            elif stored_format == 1:
                migration = migrate_format_1(database)
            connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
            connection.execute(f"PRAGMA user_version = {FORMAT}")
    connection.setconfig(sqlite3.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, False)
    connection.execute("PRAGMA foreign_keys = ON")
    _enable_write_ahead_log(connection)
    return migration


def _read_format(database: Database) -> int:
    """0 for an empty file. Raises for another program's file, and for a newer format."""
    [(application_id, version, table_count)] = database.fetch_rows(
        "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)"
        " FROM pragma_application_id, pragma_user_version"
    )
    # SQLite also reads a file of one byte as empty.
    if application_id == version == table_count == 0 and database.path.stat().st_size != 1:
        return 0
    if application_id != APPLICATION_ID or version < 1:
        raise StoreError(
            f"{database.path} is not a tensorgrader store. It was left as it is:"
            " move it, or choose another output directory."
        )
    if version > FORMAT:
        raise StoreError(
            f"{database.path} has format {version}, and this tensorgrader reads up to {FORMAT}."
            " It was left as it is: upgrade tensorgrader, or choose another output directory."
        )
    return int(version)


def _enable_write_ahead_log(connection: sqlite3.Connection) -> None:
    """SQLite does not wait for other connections when it changes its journal mode."""
    deadline = time.monotonic() + BUSY_TIMEOUT_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL").fetchall()
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.005)
        else:
            return
