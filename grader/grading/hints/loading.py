"""Hints for a function that never ran: left blank, absent, or with a syntax error."""

from __future__ import annotations

import re
import unicodedata
from itertools import takewhile

from grader.core.evidence import Finding
from grader.core.messages import DefinitionStatus, ExceptionInfo
from grader.core.submission import MARKDOWN_LINE_PREFIX
from grader.course.source.definitions import iterate_definitions
from grader.course.source.outlines import get_body_outline
from grader.grading.hints import exceptions
from grader.grading.hints.formatting import create_finding
from grader.grading.hints.syntax_trees import SubmissionTree
from grader.text import Text, join_texts

INVALID_CHARACTER = re.compile(r"invalid (?:non-printable )?character .*U\+([0-9A-F]{4,5})")
CODE_IN_MARKER = re.compile(r"#[*# ]*begin[*# ]*\w[^=]*=", re.IGNORECASE)
CONFLICT_MARKER = re.compile(r"<{7}(?: |$)")
TOP_LEVEL_HEADER = re.compile(r"\s*(?:def|class)\s")
ANSWER_STATEMENT = re.compile(r"^[^#\n]*=|^\s*return\b.*[-+*/@(\[]", re.MULTILINE)
# Punctuation that Unicode normalisation does not turn into ASCII.
ASCII_EQUIVALENTS = str.maketrans("。、【】“”‘’—–−×", ".,[]\"\"''---*")


def explain_definition(
    task: str, function: DefinitionStatus, top_level: list[ExceptionInfo], tree: SubmissionTree
) -> Finding:
    name = task.rpartition(".")[2]
    lines = tree.source.split("\n")
    header = re.compile(rf"def\s+{name}\s*[(（]")
    defined = [number for number, line in enumerate(lines, 1) if header.search(line)]
    if function.state != "blank" and defined and _has_joined_lines(lines[defined[-1] - 1]):
        return _explain_joined_lines(defined[-1])
    if conflict := explain_conflict(function, tree):
        return conflict
    if function.failure and function.failure.column:
        return explain_syntax_error(function.failure)
    if function.failure:
        return exceptions.explain_exception(function.failure, tree, top_level)
    if answer := _find_markdown_answer(lines, header):
        hint = Text(
            f"{task} is written in a Markdown cell, which never runs. Change that cell's type to "
            "Code.",
            f"{task} 写在了 Markdown 单元格里，不会被执行。请把该单元格的类型改为 Code。",
        )
        title = Text("Answer in a Markdown cell", "答案写在 Markdown 单元格里")
        return create_finding("markdown-cell", title, hint, answer, Text())
    if function.state == "missing":
        return _explain_missing_definition(task, lines, defined[-1] if defined else None)
    first, last = function.span or (1, 0)
    if earlier := _find_replaced_answer(task, tree):
        hint = Text(
            f"The empty {task} on line {first} replaces your answer on line {earlier}, because "
            "Python keeps the last definition. Delete the empty one.",
            f"第 {first} 行空白的 {task} 覆盖了你在第 {earlier} 行的答案，因为 Python 只保留最后一次定义。"
            "请删除空白的那一个。",
        )
        title = Text("A later, empty definition", "被后面的空白定义覆盖")
        return create_finding("redefined", title, hint, first, Text())
    for number, line in enumerate(lines[first - 1 : last], first):
        if CODE_IN_MARKER.search(line):
            hint = Text(
                "Your answer stands on the Begin marker's line, so Python reads it as a comment. "
                "Move it to a line of its own.",
                "答案写在了 Begin 标记所在的行上，被 Python 当成了注释。请把它移到单独的一行。",
            )
            title = Text("Answer in a comment", "答案写在注释里")
            return create_finding("answer-in-comment", title, hint, number)
    hint = Text(
        "This blank is still empty. Write your answer between Begin and End.",
        "这里还没有作答。请在 Begin 和 End 之间填写代码。",
    )
    return Finding(hint)


def _find_conflict_marker(lines: list[str], function: DefinitionStatus) -> int | None:
    """The first line of a merge conflict that is inside the definition or cuts it short."""
    markers = [number for number, line in enumerate(lines, 1) if CONFLICT_MARKER.match(line)]
    if not markers or function.span is None:
        return markers[0] if markers else None
    first, last = function.span
    following = range(last + 1, len(lines) + 1)
    end = next((number for number in following if TOP_LEVEL_HEADER.match(lines[number - 1])), None)
    return next((number for number in markers if first <= number <= (end or len(lines))), None)


def explain_conflict(function: DefinitionStatus, tree: SubmissionTree) -> Finding | None:
    if not (line := _find_conflict_marker(tree.source.split("\n"), function)):
        return None
    hint = Text(
        f"Line {line} starts an unresolved Git merge conflict. Keep one version, and delete the "
        "lines with <<<<<<<, ======= and >>>>>>>.",
        f"第 {line} 行起是尚未解决的 Git 合并冲突。请保留其中一个版本，并删除 <<<<<<<、======= 和 >>>>>>> 所在的行。",
    )
    title = Text("Merge conflict markers", "残留的合并冲突标记")
    return create_finding("merge-conflict", title, hint, line, Text())


def _find_markdown_answer(lines: list[str], header: re.Pattern[str]) -> int | None:
    """A lesson's cell may quote the stub, so the definition must hold an assignment or a result."""
    for index, line in enumerate(lines):
        if line.startswith(MARKDOWN_LINE_PREFIX) and header.search(line):
            cell = (each.removeprefix(MARKDOWN_LINE_PREFIX) for each in lines[index + 1 :])
            body = "\n".join(takewhile(lambda each: not each[:1].strip(), cell))
            if ANSWER_STATEMENT.search(re.sub(r'(?s)""".*?"""', "", body)):
                return index + 1
    return None


def _find_replaced_answer(task: str, tree: SubmissionTree) -> int | None:
    """The line of an earlier definition of `task` that differs from the last, blank one."""
    definitions = [node for name, node in iterate_definitions(tree.statements) if name == task]
    outlines = [get_body_outline(definition) for definition in definitions]
    answers = (
        definition.lineno
        for definition, outline in zip(definitions, outlines, strict=True)
        if outline and outline != outlines[-1]
    )
    return max(answers, default=None)


def explain_syntax_error(failure: ExceptionInfo) -> Finding:
    location = Text(
        f"Syntax error on line {failure.line}, column {failure.column}:",
        f"第 {failure.line} 行第 {failure.column} 列有语法错误：",
    )
    name, title, cause = _describe_syntax_error(failure)
    return create_finding(name, title, join_texts([location, cause], " "), failure.line, Text())


def _describe_syntax_error(failure: ExceptionInfo) -> tuple[str, Text, Text]:
    if match := INVALID_CHARACTER.search(failure.message):
        character = chr(int(match[1], 16))
        equivalent = unicodedata.normalize("NFKC", character).translate(ASCII_EQUIVALENTS)
        title = Text("Full-width or special character", "全角或特殊字符")
        if not character.isprintable():
            en = f"U+{match[1]} is a full-width or invisible space. Type ordinary spaces instead."
            return (
                "full-width",
                title,
                Text(en, f"U+{match[1]} 是全角空格或不可见字符，请改用半角空格。"),
            )
        advice = (
            Text(f" Type {equivalent} instead.", f"请改用半角的 {equivalent}")
            if equivalent.isascii()
            else Text()
        )
        en = f"{character} is full-width or typographic punctuation, which Python cannot read."
        return (
            "full-width",
            title,
            Text(en + advice.en, f"“{character}”是全角或排版符号。{advice.zh}"),
        )
    if failure.type == "TabError":
        cause = Text(
            "the indentation mixes tabs and spaces. Indent with four spaces, as the stub does.",
            "缩进混用了制表符（Tab）和空格。请和模板一样用四个空格缩进。",
        )
        return "tabs-and-spaces", Text("Tabs mixed with spaces", "混用制表符和空格"), cause
    if failure.type == "IndentationError" or "outside function" in failure.message:
        cause = Text(
            f"{failure.message}. Give the lines of your answer the same indentation as the Begin "
            "marker, in spaces and not tabs.",
            f"缩进不对（{failure.message}）。答案各行应与 Begin 标记对齐，并用空格而不是制表符缩进。",
        )
        return "indentation", Text("Wrong indentation", "缩进错误"), cause
    return "syntax", Text("Syntax error", "语法错误"), Text(f"{failure.message}.", failure.message)


def _has_joined_lines(line: str) -> bool:
    return line.count("def ") > 1 or bool(re.search(r"(?i)def .*\bbegin\b.*\bend\b", line))


def _explain_joined_lines(line: int) -> Finding:
    hint = Text(
        f"The code was pasted onto one line (line {line}) and has lost its line breaks. Paste it "
        "again as plain text, or type your answers into a fresh copy of the stub.",
        f"代码被粘贴成了一行（第 {line} 行），换行丢失了。请以纯文本重新粘贴，或在新的模板里填写答案。",
    )
    return create_finding(
        "one-line", Text("Pasted onto one line", "代码挤在一行"), hint, line, Text()
    )


def _explain_missing_definition(task: str, lines: list[str], line: int | None) -> Finding:
    class_name, _, name = task.rpartition(".")
    if line and lines[line - 1].lstrip().startswith("#"):
        hint = Text(
            f"The `def {name}` on line {line} is commented out, or came from a Markdown cell. "
            "Make it code again.",
            f"第 {line} 行的 `def {name}` 被注释掉了，或者来自 Markdown 单元格。请把它恢复为代码。",
        )
    elif line:
        position = (
            Text(
                f"be indented directly inside `class {class_name}`",
                f"直接缩进在 `class {class_name}` 之内",
            )
            if class_name
            else Text("start at the margin", "顶格书写")
        )
        hint = Text(
            f"Python does not see the `def {name}` on line {line}. It must {position.en}, "
            "outside any comment, string or other function.",
            f"Python 没有识别到第 {line} 行的 `def {name}`。它必须{position.zh}，不能位于注释、字符串或其他函数之内。",
        )
    else:
        hint = Text(
            f"The file has no function named {task}. Keep the stub's `def` lines as they are.",
            f"文件里没有名为 {task} 的函数。请保留模板中的 `def` 行。",
        )
    return create_finding("missing", Text("Function not found", "找不到函数"), hint, line, Text())
