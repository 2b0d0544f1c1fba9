"""Write the gradebook for an LMS or a spreadsheet, or zip the students' reports."""

import argparse
from pathlib import Path

from grader.cli import gradebook_arguments
from grader.core.errors import UsageError
from grader.text import Text

FORMATS = ("canvas", "moodle", "blackboard", "csv", "xlsx", "reports")


def configure_parser(parser: argparse.ArgumentParser) -> None:
    gradebook_arguments.add_directory(parser)
    parser.add_argument("--to", required=True, choices=FORMATS)
    parser.add_argument("--out", required=True, type=Path, metavar="FILE")
    parser.add_argument(
        "--roster",
        type=Path,
        metavar="FILE",
        help="the LMS's gradebook download or grading worksheet, or a class list",
    )
    parser.add_argument(
        "--column",
        action="append",
        default=[],
        metavar="[EXERCISE=]TITLE",
        help="the LMS's column for an exercise, where the names differ; remembered",
    )
    parser.add_argument(
        "--zeros",
        action="store_true",
        help="write 0 in the empty cell of a student with no gradable submission",
    )


def run_command(args: argparse.Namespace) -> int:
    from grader.classroom.roster.reader import read_roster
    from grader.cli.gradebook_output import open_store, print_lines
    from grader.services.export_grades import ExportRequest, write_export

    if args.roster and args.roster.resolve() == args.out.resolve():
        raise UsageError(f"the export would overwrite {args.roster}. Choose another --out.")
    with open_store(args.directory, is_read_only=True) as store:
        roster = read_roster(args.roster) if args.roster else None
        request = ExportRequest(args.to, roster, args.exercise, args.column, args.zeros)
        notes = write_export(store, request, args.out)
        lines = [Text(f"Wrote {args.out}.", f"已写入 {args.out}。"), *notes]
        print_lines(line.localize(store.settings.get_language()) for line in lines)
    return 0
