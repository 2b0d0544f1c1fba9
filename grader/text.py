"""User-facing text, in English and Chinese."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

type Language = Literal["en", "zh"]
LANGUAGES: tuple[Language, ...] = ("en", "zh")


class Text(Struct, frozen=True):
    """One message in both languages, so that `--lang` never needs a regrade."""

    en: str = ""
    zh: str = ""

    def __bool__(self) -> bool:
        return bool(self.en)

    def localize(self, language: Language) -> str:
        """The message in `language`, or in English where it has no translation."""
        return self.zh if language == "zh" and self.zh else self.en


def join_texts(parts: Iterable[Text], separator: str = "\n") -> Text:
    """Join the parts that are not empty."""
    kept = [part for part in parts if part]
    return Text(
        *(separator.join(part.localize(language) for part in kept) for language in LANGUAGES)
    )
