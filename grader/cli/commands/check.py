"""Check one file, and print its verdicts and hints."""

from __future__ import annotations

import argparse
import sys
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from grader.classroom.reports.formats import FORMATS
from grader.cli import options
from grader.core.errors import UsageError
from grader.text import Text

if TYPE_CHECKING:
    from grader.core.results import Result
    from grader.course.exercise import Exercise
    from grader.grading.grader import Options
    from grader.services.check_file import FileChecker

WATCHING = Text(
    "Save the file to check it again. Ctrl-C stops.", "保存文件后会自动重新检查。按 Ctrl-C 退出。"
)


def configure_parser(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file", type=Path, metavar="FILE", help="the answer, or a directory or zip that holds it"
    )
    parser.add_argument(
        "--exercise", metavar="NAME", help="default: the one whose functions the file defines"
    )
    parser.add_argument("--format", choices=FORMATS, default="text")
    parser.add_argument("--watch", action="store_true", help="check again at every save")
    parser.add_argument(
        "--summary",
        type=Path,
        metavar="FILE",
        help="append the result to FILE as Markdown (default for github: the step summary)",
    )
    parser.add_argument(
        "--hosted",
        type=Path,
        metavar="DIR",
        help="on a grading platform: where the sandbox does not work, run student code as the "
        "user nobody, and close DIR, the course and its key to all but root",
    )
    options.add_course(parser)
    options.add_language(parser)
    options.add_sandbox(parser)
    parser.set_defaults(course=None, lang=None)  # A handout has its own of both.


def run_command(args: argparse.Namespace) -> int:
    from grader.services import check_file

    _validate_arguments(args)
    course = args.course or check_file.find_default_course(args.file)
    exercise = check_file.find_exercise(args.file, course, args.exercise)
    args.lang = args.lang or check_file.get_default_language(exercise)
    with check_file.open_checker(exercise, _choose_options(args, exercise)) as checker:
        if args.watch:
            with suppress(KeyboardInterrupt):
                _check_on_every_save(checker, args)
            return 0
        result = checker.check(args.file)
        _report_result(result, args)
    passed = all(task.status in ("passed", "pending") for task in result.verdict.tasks)
    return 0 if passed or FORMATS[args.format].always_succeeds else 1


def _validate_arguments(args: argparse.Namespace) -> None:
    if not args.file.exists(follow_symlinks=False):
        raise UsageError(f"cannot read {args.file}: No such file or directory")
    if args.watch and not args.file.is_file():
        raise UsageError(f"--watch needs one file, and {args.file} is not one.")
    if args.hosted and args.unconfined:
        raise UsageError("--hosted chooses the isolation itself. Leave out --unconfined.")
    if args.hosted and not args.hosted.is_dir():
        raise UsageError(f"--hosted: {args.hosted} is not a directory.")


def _choose_options(args: argparse.Namespace, exercise: Exercise) -> Options:
    from grader.services.check_file import configure_trusted_code, is_student_engine

    chosen = options.create_options(args, denied_paths=(args.file,))
    if exercise.is_handout and is_student_engine() and not args.hosted:
        return configure_trusted_code(chosen)
    if sys.platform == "linux" and not find_spec("py_landlock"):
        raise UsageError("this needs the sandbox. Install the wheel again as 'WHEEL[sandbox]'.")
    if args.hosted:
        from grader.grading.hosted import isolate_hosted_run

        return isolate_hosted_run(chosen, exercise, args.hosted)
    return chosen


def _check_on_every_save(checker: FileChecker, args: argparse.Namespace) -> None:
    from grader.cli.watch import watch_file

    for _ in watch_file(args.file):
        try:
            result = checker.check(args.file)
        except UsageError as error:  # Such as a file that the editor still has locked.
            print(f"grader: {error}", file=sys.stderr)
        else:
            _report_result(result, args)
        print(f"\n{WATCHING.localize(args.lang)}\n", file=sys.stderr, flush=True)


def _report_result(result: Result, args: argparse.Namespace) -> None:
    from grader.classroom.reports.formats import publish_result

    publish_result(result, args.format, args.lang, args.file, args.summary)
