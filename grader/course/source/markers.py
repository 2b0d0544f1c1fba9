"""The Begin and End lines around a blank, as Educoder and other tools and courses spell them."""

from __future__ import annotations

import re
from typing import Literal

type Marker = Literal["Begin", "End"]

MAX_MARKER_LENGTH = 200
_FILL = r"[\s#*=~_-]"
_WORD = r"(?:(?i:begin|end)(?: ?[0-9]+)?|代码开始|代码结束)"
_PHRASE = (
    r"(?i:(?:begin|end) (?:your )?solution(?: no prompt)?"  # nbgrader, Otter, CMU 10-714
    r"|(?:start|end) code here|your code (?:starts|ends) here)"  # Coursera
)
_MARKER = re.compile(
    rf"#{_FILL}*{_WORD}{_FILL}*"
    rf"|#+ ?[A-Z]{{1,2}} {_WORD} ?[#*]{{3,}}"  # Stray letters: #WW begin ###
    rf"|('''|\"\"\")\s*[*#]{_FILL}*{_WORD}{_FILL}*\1"
    rf"|/\*{_FILL}*{_WORD}{_FILL}*\*/"
    r"|代码开始|代码结束"
    rf"|#{_FILL}*{_PHRASE}{_FILL}*(?:\(.*)?"  # A remark may follow: (approx. 2 lines)
    # CS231n. The asterisks tell it from the banner that follows, which has the same words.
    r"|# ?\*+ ?(?:START|END) OF YOUR CODE\b.*"
)


def parse_marker(line: str) -> Marker | None:
    """The marker that `line` is, or None. A comment that only mentions a marker is not one."""
    line = line.strip()
    if len(line) > MAX_MARKER_LENGTH or not _MARKER.fullmatch(line):
        return None
    return "Begin" if re.search("(?i)begin|start|开始", line.partition("(")[0]) else "End"


def format_marker(marker: Marker, indent: str = "") -> str:
    return f"{indent}#********* {marker} *********#"
