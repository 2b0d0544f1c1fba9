"""Finds where statements start in text that `tokenize` rejects: IPython, or invalid Python."""

import re

_TOKEN = re.compile(r"""\\.?|'''|\"\"\"|['"#()\[\]{}]""")


class LineScanner:
    """Tracks the open string, the open brackets and a trailing backslash, line by line."""

    def __init__(self) -> None:
        self._quote = ""
        self._depth = 0
        self._is_continued = False

    @property
    def is_between_statements(self) -> bool:
        return not (self._quote or self._depth or self._is_continued)

    def scan_line(self, line: str) -> None:
        self._is_continued, index = False, 0
        while match := _TOKEN.search(line, index):
            token, index = match[0], match.end()
            if token == "\\":
                self._is_continued = True
            elif self._quote:
                if token.startswith(self._quote):
                    self._quote, index = "", match.start() + len(self._quote)
            elif token == "#":
                break
            elif token[0] in "'\"":
                self._quote = token
            elif token in "([{":
                self._depth += 1
            elif token in ")]}":
                self._depth = max(self._depth - 1, 0)
        if len(self._quote) == 1 and not self._is_continued:
            self._quote = ""
