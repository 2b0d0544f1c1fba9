"""Selects the answer among a student's files, by their text. An ambiguous choice is an error."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache

from grader.classroom.intake.limits import SubmissionError
from grader.classroom.intake.line_scanner import LineScanner
from grader.classroom.intake.sources import Source, UploadContents
from grader.classroom.intake.tree import FileNode
from grader.core.names import normalize_name
from grader.course.source.definitions import scan_defined_names
from grader.course.source.markers import parse_marker

MAX_LISTED_FILES = 6

_TOP_LEVEL_START = re.compile(r"^(?=[^\s#)])", re.M)
_DOCSTRING = re.compile(r"""^[ \t]+r?(\"\"\"|''').*?(\1|\Z)""", re.M | re.S)
_PLACEHOLDER = re.compile(r"pass(\s*#.*)?|\.\.\.|raise NotImplementedError.*")
_TEST_FILE_NAME = re.compile(r"(test_.*|.*_test|conftest|setup|__init__)\.py", re.I)


def choose_answer(nodes: Sequence[FileNode], functions: Sequence[str], exercise: str) -> Source:
    """The one file to grade among `nodes` and their contents. Raises `SubmissionError` if none."""
    contents = UploadContents(nodes)
    if len(contents.sources) == 1 and not (contents.other_files or contents.unreadable_files):
        return contents.sources[0]
    get_code = cache(_extract_code_lines)

    @cache
    def find_tasks(source: Source) -> set[str]:
        defined = scan_defined_names("\n".join(get_code(source)))
        return defined.intersection(functions) if functions else defined

    def has_exercise_name(text: str) -> bool:
        return bool(exercise) and normalize_name(exercise) in normalize_name(text)

    def is_stub(source: Source) -> bool:
        return _is_unfilled(source.text, find_tasks(source))

    answers = list(filter(find_tasks, contents.sources))
    answers = _filter_preferred(answers, lambda source: not _is_test(source))
    if all(map(is_stub, answers)):
        answers += filter(find_tasks, contents.read_text_files())
    # Beside a filled file, the shortest one with empty markers is the stub.
    stubs = [s for s in answers if is_stub(s) and any(map(parse_marker, s.text.split("\n")))]
    if stubs and not all(map(is_stub, answers)):
        stub_code = min(map(get_code, stubs), key=len)
        answers = [source for source in answers if get_code(source) != stub_code]
    # Any other unfilled file is dropped only if some file has more code.
    max_length = max((len(get_code(source)) for source in answers), default=0)
    answers = [s for s in answers if len(get_code(s)) == max_length or not is_stub(s)]

    # An unreadable file may be the answer, unless it is empty or a likelier file is readable.
    has_filled_file = not all(map(is_stub, answers))
    has_named_file = any(has_exercise_name(source.file.name) for source in answers)
    for file, error in sorted(
        contents.unreadable_files, key=lambda pair: not has_exercise_name(pair[0].name)
    ):
        if file.kind == "file" and not file.size:
            if not contents.sources and not answers:
                raise error
        elif not has_filled_file or (has_exercise_name(file.name) and not has_named_file):
            raise error

    answers = answers or [s for s in contents.sources if not _TEST_FILE_NAME.fullmatch(s.file.name)]
    if not answers:
        raise _create_no_answer_error([*contents.other_files, *(s.file for s in contents.sources)])
    answers = _filter_preferred(answers, lambda source: has_exercise_name(source.file.name))
    answers = _filter_preferred(answers, lambda source: has_exercise_name(source.file.path))
    max_task_count = max(len(find_tasks(source)) for source in answers)
    answers = _filter_preferred(
        answers, lambda source: 2 * len(find_tasks(source)) >= max_task_count
    )

    # Among copies, a .py file has the line numbers that the student sees.
    answers.sort(key=lambda source: not source.file.name.lower().endswith(".py"))
    if len(set(map(get_code, answers))) == 1:
        return answers[0]
    names = _format_paths([source.file for source in answers])
    if not max_task_count:
        raise SubmissionError(
            f"None of these files defines the exercise's functions: {names}.",
            f"这些文件都没有定义本练习要求的函数：{names}。",
        )
    raise SubmissionError(
        f"More than one file could be the answer, and they differ: {names}. Keep only one.",
        f"有多个内容不同的文件都可能是答案：{names}。请只保留一个。",
    )


def _filter_preferred(sources: list[Source], predicate: Callable[[Source], bool]) -> list[Source]:
    return list(filter(predicate, sources)) or sources


def _is_test(source: Source) -> bool:
    return bool(_TEST_FILE_NAME.fullmatch(source.file.name)) and "def test" in source.text


def _extract_code_lines(source: Source) -> tuple[str, ...]:
    """The lines that are not empty, comments, placeholders, or top-level strings.

    Colab exports its header and each Markdown cell as such a string.
    """
    lines, scanner, in_string = [], LineScanner(), False
    for line in source.comparable_text.split("\n"):
        if scanner.is_between_statements:
            in_string = line.startswith(('"""', "'''"))
        scanner.scan_line(line)
        if not in_string and _classify_line(line) == "x":
            lines.append(line.rstrip())
    return tuple(lines)


def _classify_line(line: str) -> str:
    """`x` for code, `#` for a comment, and the empty string otherwise."""
    line = line.strip()
    return "" if not line or _PLACEHOLDER.fullmatch(line) else "#" if line[0] == "#" else "x"


def _is_unfilled(text: str, task_names: set[str]) -> bool:
    """Whether each task's blanks are still empty. The stub is unknown, and `text` may be invalid."""
    function_names = {name.rpartition(".")[2] for name in task_names}
    return all(
        _has_empty_blanks(block.split("\n"))
        for block in _split_definitions(_DOCSTRING.sub("", text))
        if scan_defined_names(block.partition("\n")[0]) & function_names
    )


def _split_definitions(text: str) -> Iterator[str]:
    """The top-level blocks of `text`, with each class replaced by the blocks of its body."""
    for block in _TOP_LEVEL_START.split(text):
        if block.startswith("class ") and (method := re.search(r"\n([ \t]+)def ", block)):
            yield from _TOP_LEVEL_START.split(block.replace(f"\n{method[1]}", "\n"))
        else:
            yield block


def _has_empty_blanks(function_lines: list[str]) -> bool:
    """Without markers, the blank is the whole body or lies between the last two comments."""
    kinds = "".join(parse_marker(line) or _classify_line(line) for line in function_lines)
    if blanks := re.findall("Begin([#x]*)End", kinds):
        return not any("x" in blank for blank in blanks)
    lines = [line for line in function_lines if not line.startswith("#")]
    kinds = "".join(map(_classify_line, lines))
    has_no_body = kinds.replace("#", "") == "x" and lines[0].rstrip().endswith(":")
    return has_no_body or kinds.rstrip("x").endswith("##")


def _create_no_answer_error(files: list[FileNode]) -> SubmissionError:
    if not files:
        return SubmissionError(
            "The upload is empty: it holds no files.", "提交的内容为空，没有任何文件。"
        )
    names = _format_paths(files)
    return SubmissionError(
        f"No Python answer was found, only {names}. Hand in a .py file, a notebook or a zip.",
        f"没有找到 Python 答案，只有 {names}。请提交 .py 文件、Notebook 或 zip 压缩包。",
    )


def _format_paths(files: list[FileNode]) -> str:
    omitted_count = len(files) - MAX_LISTED_FILES
    paths = ", ".join(file.path for file in files[:MAX_LISTED_FILES])
    return f"{paths} (+{omitted_count})" if omitted_count > 0 else paths
