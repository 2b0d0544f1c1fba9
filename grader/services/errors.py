"""The error for a staff request that cannot be carried out."""

from grader.core.errors import UsageError
from grader.text import Text


class InvalidRequestError(UsageError):
    """The command line prints the English message, and a page shows `text` in its language."""

    def __init__(self, english: str, chinese: str) -> None:
        super().__init__(english)
        self.text = Text(english, chinese)
