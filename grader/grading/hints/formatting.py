"""Small pieces that several hints share."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import groupby

from grader.core.evidence import Finding
from grader.core.verdict import Cause
from grader.text import Text


def create_finding(
    name: str, title: Text, hint: Text, line: int | None = None, section: Text | None = None
) -> Finding:
    return Finding(hint, Cause(name, title), line, section)


def format_list(items: Iterable[object]) -> Text:
    words = [str(item) for item in items]
    return Text(", ".join(words), "、".join(words))


def format_indices(name: str, indices: Iterable[int]) -> Text:
    """Indices of the last axis, such as "`x[..., 0:2]`, `x[..., 4]`"."""
    ordered = enumerate(sorted(indices))
    runs = [[n for _, n in run] for _, run in groupby(ordered, lambda pair: pair[1] - pair[0])]
    spans = [run[0] if len(run) == 1 else f"{run[0]}:{run[-1] + 1}" for run in runs]
    return format_list(f"`{name}[..., {span}]`" for span in spans)
