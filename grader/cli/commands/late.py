"""State how many days late a student was, where the download cannot tell."""

from __future__ import annotations

import argparse

from grader.cli import gradebook_arguments


def configure_parser(parser: argparse.ArgumentParser) -> None:
    gradebook_arguments.add_student(parser)
    parser.add_argument(
        "days", nargs="?", type=gradebook_arguments.parse_days, help="0 for on time"
    )


def run_command(args: argparse.Namespace) -> int:
    from grader.classroom.store.adjustments import Adjustments
    from grader.cli.gradebook_output import finish_change, get_author, open_store, print_adjustments
    from grader.services.deadlines import set_days_late
    from grader.services.lookup import choose_student

    def describe_days_late(_: str, adjustments: Adjustments) -> list[str]:
        return [] if adjustments.days_late is None else [f"days late: {adjustments.days_late}"]

    with open_store(args.directory) as store:
        if gradebook_arguments.is_listing(args, args.days):
            print_adjustments(store, args, describe_days_late, "No days late were set by hand.")
            return 0
        student = choose_student(store, args.student)
        finish_change(store, set_days_late(store, get_author(), args.exercise, student, args.days))
    return 0
