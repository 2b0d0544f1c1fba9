"""Joins findings into one hint of at most three sentences."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from grader.core.evidence import Finding
from grader.core.exercise import Task
from grader.text import LANGUAGES, Text

MAX_SENTENCES = 3
# Quoted code and case names may hold full stops.
_SENTENCE = re.compile(r"(?:`[^`]*`|“[^”]*”|[^。？])+?(?:(?<![. ])[.?](?=\s|$)|[。？]|$)")


def split_sentences(text: str) -> list[str]:
    return [sentence.strip() for sentence in _SENTENCE.findall(text) if sentence.strip()]


def format_hint(task: Task, findings: Sequence[Finding]) -> Text:
    """One line for each finding, and a pointer to the lesson if there is room for it."""
    sections = [task.section if each.section is None else each.section for each in findings]
    pointer = Text()
    if section := next(filter(None, sections), None):
        pointer = Text(
            f"Reread “{section.en}” in the lesson.", f"请重读讲义的“{section.localize('zh')}”一节。"
        )
    texts = []
    for language, separator in zip(LANGUAGES, (" ", ""), strict=True):
        sentences = [split_sentences(each.hint.localize(language)) for each in findings]
        # Every finding gets its first sentence before any gets its second.
        positions = sorted(
            (min(index, 1), number, index)
            for number, parts in enumerate(sentences)
            for index in range(len(parts))
        )
        # An author's own text is never cut when it is the only explanation.
        is_verbatim = len(findings) == 1 and findings[0].is_authored
        kept = positions if is_verbatim else positions[:MAX_SENTENCES]
        lines = [
            separator.join(parts[index] for _, owner, index in kept if owner == number)
            for number, parts in enumerate(sentences)
        ]
        if len(kept) < MAX_SENTENCES:
            lines.append(pointer.localize(language))
        texts.append("\n".join(filter(None, lines)))
    return Text(*texts)


def prefix_line(finding: Finding, line: int | None) -> Finding:
    if line is None:
        return finding
    hint = finding.hint
    text = Text(f"Line {line}: {hint.en}", f"第 {line} 行：{hint.localize('zh')}")
    return replace(finding, hint=text, line=line)


def shorten_finding(finding: Finding) -> Finding:
    """Its first sentence, as support for another finding: no advice, and no cause of its own."""
    texts = ("".join(split_sentences(finding.hint.localize(each))[:1]) for each in LANGUAGES)
    return Finding(Text(*texts), section=finding.section)
