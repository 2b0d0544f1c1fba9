"""List the pairs of students whose answers share code that is rare in the class."""

from __future__ import annotations

import argparse
import json
from pathlib import Path
from typing import TYPE_CHECKING

from grader.cli import options
from grader.text import Language

if TYPE_CHECKING:
    from grader.classroom.similarity.scoring import Pair


def configure_parser(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("directory", type=Path, metavar="DIR", help="the --out of `grader grade`")
    parser.add_argument("--exercise", metavar="NAME", help="only this one (default: all in DIR)")
    parser.add_argument("--format", choices=("text", "json"), default="text")
    options.add_course(parser)
    options.add_language(parser)


def run_command(args: argparse.Namespace) -> int:
    from grader.cli.gradebook_output import open_store
    from grader.services.similarity import find_similar_pairs

    with open_store(args.directory, is_read_only=True) as store:
        pairs = find_similar_pairs(store, args.course, args.exercise)
    print(_format_json(pairs) if args.format == "json" else _format_text(pairs, args.lang))
    return 0


def _format_json(pairs: list[Pair]) -> str:
    rows = [
        {"students": pair.students, "exercise": pair.exercise, "score": round(pair.score, 2)}
        for pair in pairs
    ]
    return json.dumps({"pairs": rows}, ensure_ascii=False)


def _format_text(pairs: list[Pair], language: Language) -> str:
    from grader.classroom.reports.formatting import escape_control_characters
    from grader.classroom.similarity.scoring import CAUTION, NO_PAIRS

    if not pairs:
        return NO_PAIRS.localize(language)
    lines = []
    for pair in pairs:
        lines.append(f"{pair.score:.2f}  {pair.exercise}  {pair.students[0]} / {pair.students[1]}")
        lines += [f"      {reason.localize(language)}" for reason in pair.describe_matches()]
    return "\n".join([*map(escape_control_characters, lines), "", CAUTION.localize(language)])
