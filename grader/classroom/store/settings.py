"""What the output directory remembers between commands, outside the audit log."""

from __future__ import annotations

from grader.classroom.store.database import Database
from grader.text import Language


class SettingRepository:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get_value(self, name: str) -> str | None:
        query = "SELECT value FROM settings WHERE name = ?"
        value: str | None = self._database.fetch_value(query, name)
        return value

    def set_value(self, name: str, value: str) -> None:
        with self._database.transaction(durable=False) as connection:
            connection.execute("REPLACE INTO settings VALUES (?, ?)", (name, value))

    def get_language(self) -> Language:
        """The language of the directory's reports."""
        return "zh" if self.get_value("language") == "zh" else "en"

    def set_language(self, language: Language) -> None:
        self.set_value("language", language)
