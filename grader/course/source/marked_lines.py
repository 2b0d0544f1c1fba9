"""Resolves markers and other tools' directives into lines that are flagged as answer or given."""

from __future__ import annotations

import io
import re
import tokenize
from collections.abc import Iterator
from typing import NamedTuple

from grader.core.errors import UsageError
from grader.course.source.markers import Marker, parse_marker

# nbgrader and Otter match these anywhere in a line, even in a string, so they hide an answer there.
_SOLUTION_MARKER = re.compile(r"#*\s*\b(BEGIN|END) SOLUTION\b.*")
_SOLUTION_SUFFIX = re.compile(r"\s*(?<!#)#+ ?SOLUTION\b( NO PROMPT)?.*")
_DIRECTIVE_WORD = re.compile(r"\b(BEGIN|START|END|ENDS|STARTS|SOLUTION|HIDDEN|IGNORE|SEED)\b")
_REMOVED_SUFFIX = re.compile(r"# (SEED|IGNORE)\s*$")
_PROMPT_DELIMITER = re.compile(r"# (BEGIN|END) PROMPT\s*$")
_ASSIGNMENT_TARGETS = re.compile(r"\s*([\w.]+(?:, *[\w.]+)*) *=(?!=)")
_PLACEHOLDER = re.compile(r"\s*(pass|\.\.\.|raise NotImplementedError\b.*)\s*(#.*)?")


class SourceLine(NamedTuple):
    text: str
    location: str  # For messages, such as "solution.py:12".
    cell: int = 0  # The number of its notebook cell.
    block: str = ""  # Identifies the marked block that it is in. Empty for a given line.
    prompt: str = ""  # A comment that replaces it in the stub.

    @property
    def is_code(self) -> bool:
        return self.text.lstrip()[:1] not in ("", "#")

    @property
    def indent(self) -> str:
        return self.text.removesuffix(self.text.lstrip(" \t"))

    def create_error(self, message: str) -> UsageError:
        return UsageError(f"{self.location}: {message}")


def split_lines(text: str, file_name: str, cell: int = 0) -> list[SourceLine]:
    prefix = f"{file_name}, cell {cell}, line " if cell else f"{file_name}:"
    # A marker that was pasted from a web page may have no-break spaces, and must still match.
    lines = [
        line.replace("\xa0", " ") if _DIRECTIVE_WORD.search(line) else line
        for line in text.rstrip().split("\n")
    ]
    return [SourceLine(line, f"{prefix}{number}", cell) for number, line in enumerate(lines, 1)]


def join_lines(lines: list[SourceLine]) -> str:
    return "".join(f"{line.text}\n" for line in lines)


def extract_regions(
    lines: list[SourceLine], name: str
) -> tuple[list[SourceLine], list[SourceLine]]:
    """The lines outside, and the lines inside, each pair of `BEGIN name` and `END name`."""
    outside: list[SourceLine] = []
    inside: list[SourceLine] = []
    opening = None
    for line in lines:
        delimiter = re.search(
            rf"\b(BEGIN|END) {name}\b|#\s*(?i:(BEGIN|END) {name})[\s#]*$", line.text
        )
        # Instructions may mention both delimiters in one line.
        if not delimiter or (f"BEGIN {name}" in line.text and f"END {name}" in line.text):
            (inside if opening else outside).append(line)
        elif (delimiter[1] or delimiter[2].upper()) != (expected := "END" if opening else "BEGIN"):
            raise line.create_error(f"expected {expected} {name} before this line.")
        else:
            opening = None if opening else line
    if opening:
        raise opening.create_error(f"this BEGIN {name} has no END {name}.")
    return outside, inside


def remove_ignored_lines(lines: list[SourceLine]) -> list[SourceLine]:
    """Without what Otter and nbgrader keep from students, other than answers and hidden tests."""
    for name in ("IGNORE", "MARK SCHEME"):
        lines, _ = extract_regions(lines, name)
    return [line for line in lines if not _REMOVED_SUFFIX.search(line.text)]


def flag_answers(lines: list[SourceLine]) -> list[SourceLine]:
    """`lines` without their markers, and with `block` set on each line of an answer."""
    lines = list(_convert_prompts(lines))
    flagged: list[SourceLine] = []
    opening, start_index = None, 0
    for line, marker in zip(lines, _find_markers(lines), strict=True):
        if marker == "Begin":
            if opening:
                raise line.create_error(
                    f"expected an End marker for the Begin on {_format_line(opening)}, but found "
                    "another Begin. Add End after that answer."
                )
            opening, start_index = line, len(flagged)
        elif marker and not opening:
            raise line.create_error("this End marker has no Begin. Add one, or remove it.")
        if not marker:
            flagged.append(line._replace(block=opening.location) if opening else _flag_suffix(line))
        elif opening and (code := _get_code_before_marker(line)):
            flagged.append(line._replace(text=code, block=opening.location))
        if marker == "End" and opening:
            _check_answer(flagged[start_index:], opening, line)
            opening = None
    if opening:
        raise opening.create_error("this Begin marker has no End. Add End after the answer.")
    return flagged


def _check_answer(answer: list[SourceLine], opening: SourceLine, closing: SourceLine) -> None:
    code = [line for line in answer if line.is_code]
    is_written_answer = not (code or opening.indent) and join_lines(answer).strip()
    if not is_written_answer and all(_PLACEHOLDER.fullmatch(line.text) for line in code):
        raise opening.create_error(
            f"expected the answer between this Begin and the End on {_format_line(closing)}, but "
            "found none. Use the instructor's version of the file, or remove both markers."
        )


def _format_line(line: SourceLine) -> str:
    return f"line {re.split('[: ]', line.location)[-1]}"


def _get_code_before_marker(line: SourceLine) -> str:
    if parse_marker(line.text) or not line.is_code:
        return ""
    return _SOLUTION_MARKER.sub("", line.text).rstrip()


def _flag_suffix(line: SourceLine) -> SourceLine:
    """Otter's `# SOLUTION` marks one line, and leaves the targets of an assignment visible."""
    suffix = _SOLUTION_SUFFIX.search(line.text)
    if not suffix:
        return line
    targets = None if suffix[1] else _ASSIGNMENT_TARGETS.match(line.text)
    return line._replace(
        text=line.text[: suffix.start()],
        block=f"suffix in cell {line.cell}",
        prompt=f"# {targets[1]} = ..." if targets else "",
    )


def _convert_prompts(lines: list[SourceLine]) -> Iterator[SourceLine]:
    """Otter's prompt strings become comments."""
    opening = None
    for line in lines:
        if delimiter := _PROMPT_DELIMITER.search(line.text):
            opening = line if delimiter[1] == "BEGIN" else None
        elif opening and line.is_code:
            text = line.text.removeprefix(opening.indent)
            yield line._replace(text=f"{opening.indent}# {text}")
        else:
            yield line
    if opening:
        raise opening.create_error("this BEGIN PROMPT has no END PROMPT.")


def _find_markers(lines: list[SourceLine]) -> list[Marker | None]:
    """The marker on each line. Some spellings are not Python, so they are tokenized as comments."""
    markers = [parse_marker(line.text) for line in lines]
    text = "".join("#\n" if m else f"{line.text}\n" for line, m in zip(lines, markers, strict=True))
    try:
        tokens = list(tokenize.generate_tokens(io.StringIO(text).readline))
        comments = {token.start[0] - 1 for token in tokens if token.type == tokenize.COMMENT}
        markers = [marker if index in comments else None for index, marker in enumerate(markers)]
    except (tokenize.TokenError, SyntaxError, ValueError):
        pass  # The parser reports the error, with a better message.
    for index, line in enumerate(lines):
        is_begin, is_end = "BEGIN SOLUTION" in line.text, "END SOLUTION" in line.text
        if is_begin != is_end:
            markers[index] = "Begin" if is_begin else "End"
    return markers
