"""Set or list the opening dates, the weights, and when students see their results."""

import argparse

from grader.cli import gradebook_arguments, options

_WHEN = "immediately, after-deadline, withheld, or a time"


def configure_parser(parser: argparse.ArgumentParser) -> None:
    gradebook_arguments.add_directory(parser, with_exercise=False)
    parser.add_argument(
        "--exercise", metavar="NAME", help="leave out to set the default of every exercise"
    )
    parser.add_argument(
        "--opens", metavar="TIME", help='such as "2026-09-14 08:00", a date, or now'
    )
    parser.add_argument(
        "--weight", metavar="NUMBER", help="in the course total (at first: the exercise's points)"
    )
    parser.add_argument(
        "--hidden-results",
        metavar="WHEN",
        help=f"when students see the hidden cases' effect: {_WHEN}",
    )
    parser.add_argument("--marks", metavar="WHEN", help=f"when students see final marks: {_WHEN}")
    parser.add_argument("--zone", help="the course's time zone, such as Asia/Shanghai")
    parser.epilog = "The value `default` removes a setting."
    options.add_course(parser)


def run_command(args: argparse.Namespace) -> int:
    from grader.cli.gradebook_output import finish_change, get_author, open_store, print_lines
    from grader.course.exercise import list_exercise_names
    from grader.services import lookup, term

    values = args.opens, args.weight, args.hidden_results, args.marks, args.zone
    has_value = any(value is not None for value in values)
    in_course = list_exercise_names(args.course)
    create = has_value and args.exercise in (None, *in_course)
    with open_store(args.directory, create) as store:
        known = lookup.list_known_exercises(store)
        exercise = args.exercise and lookup.choose_exercise(args.exercise, {*known, *in_course})
        if has_value:
            finish_change(store, term.set_schedule(store, get_author(), exercise, *values))
        else:
            names = [exercise] if exercise else [None, *sorted(known)]
            print_lines(term.describe_schedule(store, name).en for name in names)
    return 0
