"""Say whose work an ambiguous upload is, join two rows of one person, or list such cases."""

import argparse

from grader.cli import gradebook_arguments
from grader.core.errors import UsageError


def configure_parser(parser: argparse.ArgumentParser) -> None:
    gradebook_arguments.add_directory(parser, with_exercise=False)
    parser.add_argument(
        "work", nargs="?", help="the row's key, as in grades.csv; leave out to list"
    )
    parser.add_argument("student", nargs="?", help="the person whose work it is")
    parser.add_argument("--exercise", metavar="NAME", help="move only this exercise's upload")
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument(
        "--separate", action="store_true", help="the work belongs to nobody else in the gradebook"
    )
    choice.add_argument(
        "--namesakes", action="store_true", help="join all listed rows that have the same name"
    )


def run_command(args: argparse.Namespace) -> int:
    from grader.cli.grade_output import describe_open_identities
    from grader.cli.gradebook_output import finish_change, get_author, open_store, print_lines
    from grader.services import assignments
    from grader.services.lookup import choose_student

    if args.namesakes and (args.work or args.exercise):
        raise UsageError("--namesakes takes no work, student or --exercise.")
    if not args.namesakes and bool(args.work) != bool(args.student) + args.separate:
        raise UsageError("give the work's key, and then either a student or --separate.")
    with open_store(args.directory) as store:
        if args.namesakes:
            finish_change(store, assignments.join_namesakes(store, get_author()))
        elif args.work:
            source = store, get_author(), choose_student(store, args.work)
            outcome = (
                assignments.separate_work(*source, args.exercise)
                if args.separate
                else assignments.assign_work(
                    *source, choose_student(store, args.student), args.exercise
                )
            )
            finish_change(store, outcome)
        else:
            lines = describe_open_identities(store)[1:]
            print_lines((line.en for line in lines), "All work is assigned.")
    return 0
