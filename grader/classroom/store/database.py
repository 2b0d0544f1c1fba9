"""One SQLite connection: queries, transactions, and the messages for a failure of the file."""

from __future__ import annotations

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import msgspec

from grader.core.errors import UsageError

BUSY_TIMEOUT_SECONDS = 60  # For another process's transaction.


class StoreError(UsageError):
    """The store's file or its disk cannot be used."""


class Database:
    """A process's threads share it. Other processes may use the file too."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = threading.RLock()
        with self.translate_errors():
            self.connection = sqlite3.connect(
                f"{path.as_uri()}?mode=rw",
                uri=True,
                timeout=BUSY_TIMEOUT_SECONDS,
                autocommit=True,
                check_same_thread=False,
            )

    def close(self) -> None:
        with self._lock:
            self.connection.close()

    def fetch_rows(self, query: str, *values: object) -> list[Any]:
        with self._lock:
            try:
                return self.connection.execute(query, values).fetchall()
            except sqlite3.Error:
                with self.translate_errors():
                    raise

    def fetch_value(self, query: str, *values: object) -> Any:
        """The first column of the first row, or None."""
        rows = self.fetch_rows(query, *values)
        return rows[0][0] if rows else None

    def decode[T](self, body: bytes, kind: type[T]) -> T:
        try:
            return msgspec.json.decode(body, type=kind)
        except msgspec.DecodeError as error:
            raise self.create_corruption_error(error) from error

    @contextmanager
    def transaction(self, durable: bool = True) -> Iterator[sqlite3.Connection]:
        """Any commit survives a kill, and a durable one a power failure. It is re-entrant."""
        with self._begin("IMMEDIATE", "FULL" if durable else "NORMAL"):
            yield self.connection

    @contextmanager
    def read_transaction(self) -> Iterator[None]:
        """One consistent view for a short read. It blocks this process's other threads."""
        with self._begin("DEFERRED", None):
            yield

    @contextmanager
    def open_snapshot(self) -> Iterator[Database]:
        """The committed state as it is now, on a connection of its own, which blocks no writer."""
        with closing(Database(self.path)) as snapshot:
            snapshot.fetch_rows("BEGIN")
            snapshot.fetch_rows("SELECT 1 FROM sqlite_schema LIMIT 1")
            yield snapshot

    def get_revision(self) -> int:
        return int(self.fetch_value("SELECT number FROM revision"))

    def increment_revision(self) -> None:
        """Call this in each transaction that can change a result."""
        self.fetch_rows("UPDATE revision SET number = number + 1")

    def create_corruption_error(self, detail: object) -> StoreError:
        return StoreError(
            f"{self.path} is damaged, or is not a tensorgrader store ({detail})."
            " It was left as it is: restore it from a backup, or choose another output directory."
        )

    @contextmanager
    def translate_errors(self) -> Iterator[None]:
        """Raise `StoreError` for a failure of the file or the disk."""
        try:
            yield
        except sqlite3.OperationalError as error:
            raise StoreError(
                f"cannot use {self.path}: {error}. What it held is safe."
                " Check the disk's free space and the directory's permissions, then run again."
            ) from error
        except (sqlite3.IntegrityError, sqlite3.ProgrammingError):
            raise
        except sqlite3.DatabaseError as error:
            raise self.create_corruption_error(error) from error

    @contextmanager
    def _begin(self, mode: str, synchronous: str | None) -> Iterator[None]:
        connection = self.connection
        with self._lock, self.translate_errors():
            if connection.in_transaction:
                yield
                return
            if synchronous:
                connection.execute(f"PRAGMA synchronous = {synchronous}")
            try:
                connection.execute(f"BEGIN {mode}")
                yield
                connection.execute("COMMIT")
            finally:
                if connection.in_transaction:
                    connection.execute("ROLLBACK")
