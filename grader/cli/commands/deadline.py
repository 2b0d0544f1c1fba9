"""Set, list or remove an exercise's deadline and late penalty."""

from __future__ import annotations

import argparse

from grader.cli import gradebook_arguments, options
from grader.core.errors import UsageError


def configure_parser(parser: argparse.ArgumentParser) -> None:
    gradebook_arguments.add_directory(parser)
    parser.add_argument(
        "due", nargs="?", help='such as "2026-10-04 23:59", or a date; leave out to list'
    )
    parser.add_argument(
        "--zone", help="the time zone of the class and its LMS, such as Asia/Shanghai; remembered"
    )
    parser.add_argument(
        "--penalty",
        type=gradebook_arguments.parse_percentage,
        metavar="PERCENT",
        help="of the score, lost for each day or part of a day (at first: 0)",
    )
    parser.add_argument(
        "--max-penalty",
        type=gradebook_arguments.parse_percentage,
        metavar="PERCENT",
        help="(at first: 100)",
    )
    parser.add_argument("--remove", action="store_true", help="remove the deadline")
    options.add_course(parser)


def run_command(args: argparse.Namespace) -> int:
    from grader.cli.gradebook_output import finish_change, get_author, open_store, print_lines
    from grader.course.exercise import list_exercise_names
    from grader.services import deadlines, lookup

    values = args.due, args.zone, args.penalty, args.max_penalty
    has_value = any(value is not None for value in values)
    if has_value and args.remove:
        raise UsageError("--remove takes no new value.")
    # A deadline may be set before any work arrives.
    in_course = list_exercise_names(args.course) if args.exercise else []
    with open_store(args.directory, create=bool(args.due) and args.exercise in in_course) as store:
        known = {*lookup.list_known_exercises(store), *in_course}
        if args.remove:
            finish_change(store, deadlines.remove_deadline(store, get_author(), args.exercise))
        elif has_value:
            exercise = lookup.choose_exercise(args.exercise, known)
            finish_change(store, deadlines.set_deadline(store, get_author(), exercise, *values))
        else:
            selected = [lookup.choose_exercise(args.exercise, known)] if args.exercise else known
            lines = []
            for exercise, deadline in store.term.get_deadlines().items():
                if exercise in selected:
                    lines.append(deadlines.describe_deadline(exercise, deadline).en)
                    lines += [f"  {n.en}" for n in deadlines.describe_late_work(store, exercise)]
            print_lines(lines, "No deadlines.")
    return 0
