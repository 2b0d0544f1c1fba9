"""Command-line options that several commands share."""

from __future__ import annotations

import argparse
import math
from pathlib import Path
from typing import TYPE_CHECKING

from grader.core.paths import BUNDLED
from grader.text import LANGUAGES

if TYPE_CHECKING:
    from grader.grading.grader import Options


def parse_positive_number(text: str) -> float:
    if not 0 < (number := float(text)) < math.inf:
        raise argparse.ArgumentTypeError(f"expected a number above 0, got {text}")
    return number


def parse_positive_integer(text: str) -> int:
    if (number := int(text)) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number above 0, got {text}")
    return number


def add_course(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--course",
        type=Path,
        default=BUNDLED,
        metavar="DIR",
        help="a directory with exercises/ and reference/ (default: the bundled YOLO course)",
    )


def add_language(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--lang", choices=LANGUAGES, default="en", help="language of hints and reports"
    )


def add_sandbox(parser: argparse.ArgumentParser, offers_build_check: bool = True) -> None:
    """The options that say how student code runs. Without `offers_build_check`, none runs."""
    parser.add_argument(
        "--device",
        choices=("auto", "cpu", "gpu"),
        default="auto",
        help="where a network's build check runs (default: on a GPU if one works)",
    )
    if offers_build_check:
        parser.add_argument(
            "--build-check",
            action="store_const",
            const=True,
            help="train each network at full size without a GPU too (batch 1, 2 steps)",
        )
    else:
        parser.set_defaults(build_check=False)
    parser.add_argument(
        "--timeout",
        type=parse_positive_number,
        metavar="SECONDS",
        help="CPU time for one task (default: the exercise's own limit)",
    )
    parser.add_argument(
        "--unconfined",
        action="store_true",
        help="run student code without the sandbox, on hosts that isolate each run already",
    )


def create_options(args: argparse.Namespace, denied_paths: tuple[Path, ...]) -> Options:
    """Convert the arguments of `add_sandbox`."""
    from grader.execution.isolation import IsolationMode
    from grader.grading.grader import Options

    isolation = IsolationMode.UNCONFINED if args.unconfined else IsolationMode.CONFINED
    return Options(
        device=args.device,
        build_check=args.build_check,
        timeout=args.timeout,
        isolation=isolation,
        denied_paths=denied_paths,
    )
