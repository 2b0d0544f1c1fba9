"""List the changes to the gradebook, each with its number, time and author."""

import argparse

from grader.cli import gradebook_arguments


def configure_parser(parser: argparse.ArgumentParser) -> None:
    gradebook_arguments.add_directory(parser, with_exercise=False)


def run_command(args: argparse.Namespace) -> int:
    from grader.cli.gradebook_output import open_store, print_lines

    with open_store(args.directory, is_read_only=True) as store:
        zone = store.term.get_zone()
        lines = [
            f"{change.id}  {change.time.astimezone(zone):%Y-%m-%d %H:%M:%S %:z}  {change.author}  "
            + "[undone] " * (not change.is_active)
            + change.summary.en.replace("\n", "\n    ")
            for change in reversed(store.changes.list_changes())
        ]
    print_lines(lines, "No changes.")
    return 0
