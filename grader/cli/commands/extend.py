"""Give one student a later deadline, list such extensions or remove one."""

from __future__ import annotations

import argparse
from collections.abc import Iterator
from pathlib import Path

from grader.cli import gradebook_arguments


def configure_parser(parser: argparse.ArgumentParser) -> None:
    gradebook_arguments.add_student(parser)
    parser.add_argument("due", nargs="?", help="in the deadline's time zone, such as 2026-10-07")
    parser.add_argument(
        "--days", type=gradebook_arguments.parse_days, metavar="N", help="in place of a time"
    )
    parser.add_argument(
        "--roster", type=Path, metavar="FILE", help="to name a student who has no work here yet"
    )


def run_command(args: argparse.Namespace) -> int:
    from grader.classroom.gradebook.times import format_time
    from grader.classroom.roster.reader import read_roster
    from grader.classroom.store.adjustments import Adjustments
    from grader.cli.gradebook_output import finish_change, get_author, open_store, print_adjustments
    from grader.services.deadlines import set_extension
    from grader.services.enrollment import list_roster_members
    from grader.services.lookup import choose_student

    with open_store(args.directory) as store:

        def describe_extension(exercise: str, adjustments: Adjustments) -> Iterator[str]:
            if adjustments.extension and (deadline := store.term.get_deadline(exercise)):
                yield f"until {format_time(adjustments.extension, deadline.tzinfo)}"

        if gradebook_arguments.is_listing(args, args.due, args.days):
            print_adjustments(store, args, describe_extension, "No extensions.")
            return 0
        if args.roster:
            store.students.add_members(list_roster_members(read_roster(args.roster)), get_author())
        student = choose_student(store, args.student)
        outcome = set_extension(store, get_author(), args.exercise, student, args.due, args.days)
        finish_change(store, outcome)
    return 0
