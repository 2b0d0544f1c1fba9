"""The arguments that the gradebook's commands share."""

from __future__ import annotations

import argparse
import math
from pathlib import Path

from grader.core.errors import UsageError


def add_directory(parser: argparse.ArgumentParser, with_exercise: bool = True) -> None:
    parser.add_argument("directory", type=Path, metavar="DIR", help="the --out of `grader grade`")
    if with_exercise:
        parser.add_argument("--exercise", metavar="NAME", help="which one, if DIR has several")


def add_student(parser: argparse.ArgumentParser) -> None:
    """For commands that set one value for one student, remove it, or list all such values."""
    add_directory(parser)
    parser.add_argument(
        "student", nargs="?", help="as in grades.csv, or a name or id; leave out to list"
    )
    parser.add_argument("--remove", action="store_true", help="remove the value")


def parse_percentage(text: str) -> float:
    """`10` or `10%`, as a fraction."""
    if not 0 <= (number := float(text.removesuffix("%"))) <= 100:
        raise argparse.ArgumentTypeError(f"expected a percentage from 0 to 100, got {text}")
    return number / 100


def parse_points(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise argparse.ArgumentTypeError(f"expected a number of points, got {text}")
    return number


def parse_days(text: str) -> int:
    if not 0 <= (number := int(text)) <= 999:
        raise argparse.ArgumentTypeError(f"expected a number of days from 0 to 999, got {text}")
    return number


def is_listing(args: argparse.Namespace, *values: object) -> bool:
    """Whether the command only lists, given the `values` that it could set."""
    has_value = any(value is not None for value in values)
    if has_value and args.remove:
        raise UsageError("--remove takes no new value.")
    if (has_value or args.remove) and args.student is None:
        raise UsageError("name the student after the directory.")
    return not (has_value or args.remove)
