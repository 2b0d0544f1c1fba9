"""Take back a change to the gradebook: the latest, or one that `grader log` lists."""

import argparse

from grader.cli import gradebook_arguments, options


def configure_parser(parser: argparse.ArgumentParser) -> None:
    gradebook_arguments.add_directory(parser, with_exercise=False)
    parser.add_argument(
        "change", nargs="?", type=options.parse_positive_integer, help="its number in the log"
    )


def run_command(args: argparse.Namespace) -> int:
    from grader.cli.gradebook_output import finish_change, get_author, open_store
    from grader.services.history import undo_change

    with open_store(args.directory) as store:
        finish_change(store, undo_change(store, get_author(), args.change))
    return 0
