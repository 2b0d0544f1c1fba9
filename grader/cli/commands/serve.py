"""Serve the lessons beside an editor, for yourself or for a class."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from grader.cli import options
from grader.core.errors import UsageError

if TYPE_CHECKING:
    from grader.classroom.store import Store


def parse_port(text: str) -> int:
    if not 0 <= (port := int(text)) < 2**16:
        raise argparse.ArgumentTypeError(f"expected a port from 0 to 65535, got {text}")
    return port


def configure_parser(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", required=True, type=Path, metavar="DIR")
    parser.add_argument(
        "--host",
        default="127.0.0.1",
        metavar="ADDRESS",
        help="where to listen; any but this machine's loopback address needs --roster or --lti",
    )
    parser.add_argument(
        "--port", type=parse_port, default=8000, metavar="N", help="0 picks a free port"
    )
    parser.add_argument("--roster", type=Path, metavar="FILE", help="the class list, CSV or xlsx")
    parser.add_argument(
        "--lti", action="store_true", help="serve a class whose members come from an LMS"
    )
    parser.add_argument(
        "--url", help="the address that students use, such as https://lab.example.edu"
    )
    parser.add_argument(
        "--new-link",
        action="append",
        default=[],
        metavar="WHO",
        help="replace the leaked link of a student, or of `instructor`, also while the server runs",
    )
    parser.add_argument(
        "--jobs",
        type=options.parse_positive_integer,
        metavar="N",
        help="attempts to grade at once (default: one for each core)",
    )
    options.add_course(parser)
    options.add_language(parser)
    options.add_sandbox(parser)
    parser.set_defaults(lang=None)  # The directory's own language.


def run_command(args: argparse.Namespace) -> int:
    import logging
    from dataclasses import replace

    from grader.classroom.roster.reader import read_roster
    from grader.cli.gradebook_output import get_author, open_store
    from grader.execution.isolation import choose_trusted_code_mode
    from grader.services.enrollment import check_links_file
    from grader.web.address import LOOPBACK, normalize_public_url
    from grader.web.levels import load_levels
    from grader.web.server import ServerConfig, is_server_running, open_server

    logging.basicConfig(format="grader: %(message)s")
    if args.new_link and is_server_running(args.out):
        with open_store(args.out, is_read_only=True) as store:
            print(*_replace_links(store, args), sep="\n")
        return 0
    is_class = bool(args.roster or args.lti)
    if not is_class and (args.host not in LOOPBACK or args.url):
        raise UsageError(
            f"serving at {args.url or args.host} needs --roster, which gives each student a secret "
            "link, or --lti. Otherwise anybody who reached the page could run code on this machine."
        )
    if args.roster:
        read_roster(args.roster)  # A file that is refused creates no directory.
    grader_options = options.create_options(args, tuple(filter(None, (args.out, args.roster))))
    if not is_class:  # Practice runs only the user's own code.
        isolation = choose_trusted_code_mode(grader_options.isolation)
        grader_options = replace(grader_options, isolation=isolation)
    config = ServerConfig(
        levels=load_levels(args.course),
        options=grader_options,
        host=args.host,
        port=args.port,
        public_url=args.url and normalize_public_url(args.url),
        is_class=is_class,
        roster_path=args.roster,
        job_count=args.jobs,
        language=args.lang,
        author=get_author(),
    )
    check_links_file(args.out)
    with open_store(args.out, create=True) as store, open_server(store, config) as server:
        new_links = _replace_links(store, args)
        print(server.describe_links(), *(new_links if is_class else ()), sep="\n", flush=True)
        server.run()
    return 0


def _replace_links(store: Store, args: argparse.Namespace) -> list[str]:
    from grader.cli.gradebook_output import get_author
    from grader.services.enrollment import replace_link
    from grader.services.lookup import choose_student

    students = [
        None if name == "instructor" else choose_student(store, name) for name in args.new_link
    ]
    return [
        f"New link of {student.key if student else 'instructor'}:"
        f" {replace_link(store, get_author(), student)}"
        for student in students
    ]
