"""What `grader grade` and `grader assign` print about a run and about identities."""

from __future__ import annotations

import shlex
import sys
from collections.abc import Iterable
from pathlib import Path

from grader.classroom.store import Store
from grader.cli.gradebook_output import format_score_change
from grader.grading.batch import Graded
from grader.services.assignments import list_possible_duplicates, list_unassigned
from grader.services.grading_plan import GradingOutcome
from grader.text import Language, Text

MAX_LISTED_NAMES = 10


def track_progress(results: Iterable[Graded], total: int, language: Language) -> Iterable[Graded]:
    if not sys.stderr.isatty():
        return results
    from rich.console import Console
    from rich.progress import track

    label = Text("Grading", "评测中").localize(language)
    return track(results, label, total, console=Console(stderr=True), transient=True)


def format_names(names: list[str]) -> str:
    return ", ".join(names[:MAX_LISTED_NAMES]) + ", ..." * (len(names) > MAX_LISTED_NAMES)


def describe_outcome(outcome: GradingOutcome, store: Store) -> list[Text]:
    lines = []
    if outcome.score_changes:
        lines += [Text(), Text("Scores that moved", "分数有变动的学生")]
        lines += [Text(format_score_change(change)) for change in outcome.score_changes]
    if outcome.superseded_students:
        names = format_names(outcome.superseded_students)
        note = Text(
            f"Stored work is later or better than this download's, and still counts, for: {names}."
            " To count this download's, `grader forget` them and grade it again.",
            f"以下学生已存的作业比这次下载的更新或更好，仍以已存的为准：{names}。"
            "如需改用这次的作业，请先对他们运行 `grader forget`，再重新评测。",
        )
        lines += [Text(), note]
    count, report = outcome.graded_count, store.directory / "index.html"
    last_line = Text(
        f"Graded {count} new or changed file(s). The class report is {report}",
        f"评测了 {count} 份新的或有改动的文件。班级报告：{report}",
    )
    return [*lines, *describe_open_identities(store, MAX_LISTED_NAMES), Text(), last_line]


def describe_open_identities(store: Store, limit: int | None = None) -> list[Text]:
    """Unassigned work and possible duplicates, each with the command that settles it."""
    lines, directory = [], store.directory
    if unassigned := list_unassigned(store):
        title = Text(
            f"Unassigned work: {len(unassigned)}. It is in no export until you run one command for each:",
            f"未能确定作者的作业：{len(unassigned)} 份。为每一份运行其中一条命令后，才会导出：",
        )
        lines += [Text(), title]
    for student in unassigned[:limit]:
        for candidate in filter(None, map(store.students.find_by_key, student.candidates)):
            command = _format_command(directory, student.key, candidate.key)
            lines.append(Text(f"  {command}  # {candidate.display_name}"))
    if groups := list_possible_duplicates(store):
        command = _format_command(directory, "--namesakes")
        title = Text(
            f"Names with several rows that no id joins: {len(groups)}. If each name is one person,"
            f" run `{command}`, or join rows one by one:",
            f"有 {len(groups)} 个姓名对应多行记录，且没有编号能证明是同一人。"
            f"如果每个姓名都只有一人，请运行 `{command}`；也可以逐个合并：",
        )
        lines += [Text(), title]
    for first, *others in groups[:limit]:
        lines += [Text(f"  {_format_command(directory, other.key, first.key)}") for other in others]
    if limit is not None and max(len(unassigned), len(groups)) > limit:
        command = _format_command(directory)
        lines.append(Text(f"  `{command}` lists the rest.", f"  其余的请运行 `{command}` 查看。"))
    return lines


def _format_command(directory: Path, *arguments: str) -> str:
    return shlex.join(["grader", "assign", str(directory), *arguments])
