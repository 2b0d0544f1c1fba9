"""The `grader` command. Each subcommand is a module of `grader.commands`."""

import argparse
import importlib
import io
import os
import pkgutil
import sys
from collections.abc import Sequence

from grader import __version__
from grader.cli import commands
from grader.core.errors import UsageError


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="grader", description="Grade tensor exercises.")
    parser.add_argument("--version", action="version", version=f"tensorgrader {__version__}")
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for found in pkgutil.iter_modules(commands.__path__):
        command = importlib.import_module(f"{commands.__name__}.{found.name}")
        subparser = subparsers.add_parser(
            found.name, help=command.__doc__, description=command.__doc__
        )
        command.configure_parser(subparser)
        subparser.set_defaults(run=command.run_command)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    args = build_parser().parse_args(argv)
    try:
        return int(args.run(args))
    except BrokenPipeError:  # The reader has seen enough, as `head` does.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (UsageError, OSError) as error:
        print(f"grader: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("grader: interrupted.", file=sys.stderr)
        return 130
