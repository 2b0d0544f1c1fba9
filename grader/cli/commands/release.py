"""Write an exercise's handout, or what a grading platform needs for it."""

from __future__ import annotations

import argparse
from pathlib import Path

from grader.cli import options
from grader.publishing.release.targets import TARGETS


def configure_parser(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="the exercise")
    parser.add_argument("--out", required=True, type=Path, metavar="DIR")
    parser.add_argument(
        "--for",
        dest="target",
        choices=TARGETS,
        default="student",
        help="github-instructor, gradescope and autolab hold the solution; the others do not",
    )
    options.add_course(parser)
    options.add_language(parser)


def run_command(args: argparse.Namespace) -> int:
    from grader.course.exercise import load_exercise
    from grader.services.release_exercise import write_release

    print(write_release(load_exercise(args.course, args.name), args.target, args.out, args.lang))
    return 0
