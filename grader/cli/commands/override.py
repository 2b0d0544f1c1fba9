"""Give a student a score or a comment by hand, list them or remove one."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from grader.cli import gradebook_arguments, options
from grader.core.errors import UsageError

if TYPE_CHECKING:
    from grader.classroom.store import Store
    from grader.classroom.store.adjustments import Adjustments
    from grader.services.score_changes import Outcome


def configure_parser(parser: argparse.ArgumentParser) -> None:
    gradebook_arguments.add_student(parser)
    parser.add_argument("score", nargs="?", type=gradebook_arguments.parse_points)
    parser.add_argument(
        "--task", metavar="NAME", help="one task; otherwise the final score, with no late penalty"
    )
    parser.add_argument(
        "--reason", metavar="TEXT", help="for your own record; required, except for a manual task"
    )
    parser.add_argument("--comment", metavar="TEXT", help="shown to the student; needs no score")
    parser.add_argument(
        "--line",
        type=options.parse_positive_integer,
        metavar="N",
        help="the line of the student's code that a comment without a score is about",
    )
    parser.add_argument(
        "--from",
        dest="sheet",
        type=Path,
        metavar="FILE",
        help="a sheet with the columns student, exercise, task, score and comment; all or nothing",
    )


def run_command(args: argparse.Namespace) -> int:
    from grader.cli.gradebook_output import finish_change, get_author, open_store, print_adjustments
    from grader.services.override_sheet import apply_override_sheet

    with open_store(args.directory) as store:
        if args.sheet:
            if any((args.student, args.remove, args.task, args.comment, args.line)):
                raise UsageError("--from takes only --exercise and --reason beside it.")
            sheet = args.sheet, args.exercise, args.reason or ""
            finish_change(store, apply_override_sheet(store, get_author(), *sheet))
        elif gradebook_arguments.is_listing(args, args.score, args.reason, args.comment):
            print_adjustments(store, args, _describe_adjustments, "No overrides.")
        else:
            finish_change(store, _change_one_student(store, get_author(), args))
    return 0


def _change_one_student(store: Store, author: str, args: argparse.Namespace) -> Outcome:
    from grader.services import lookup, overrides

    exercise = lookup.choose_exercise(args.exercise, store.list_exercises())
    student = lookup.choose_student(store, args.student)
    target = store, author, exercise, student
    if args.remove:
        own = store.adjustments.get_adjustments(student)[exercise]
        has_override = not args.line and any(each.task == args.task for each in own.overrides)
        comments = [
            comment
            for comment in own.comments
            if comment.line == args.line and (args.line or comment.task == args.task)
        ]
        if comments and not has_override:
            return overrides.remove_comment(*target, comments[-1].id)
        if args.line:
            raise UsageError(f"{student.key} has no comment on line {args.line}.")
        return overrides.remove_override(*target, args.task)
    if args.score is None:
        if args.comment is None:
            raise UsageError("give a score, or a --comment.")
        return overrides.add_comment(*target, args.comment, args.task, args.line)
    if args.line:
        raise UsageError("--line goes with a --comment that has no score.")
    texts = args.reason or "", args.comment or ""
    return overrides.set_override(*target, args.score, args.task, *texts)


def _describe_adjustments(_: str, adjustments: Adjustments) -> list[str]:
    from grader.services.overrides import describe_comment, describe_override

    texts = (
        *map(describe_override, adjustments.overrides),
        *map(describe_comment, adjustments.comments),
    )
    return [text.en for text in texts]
