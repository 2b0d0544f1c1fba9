"""Check that an exercise passes its solution and catches its known mistakes."""

from __future__ import annotations

import argparse

from grader.cli import options

MAX_ERRORS_SHOWN = 30
MUTANT_SECONDS = 30


def configure_parser(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", metavar="NAME", help="default: every exercise")
    parser.add_argument(
        "--seeds",
        type=options.parse_positive_integer,
        metavar="N",
        help="how many seeds to try (default: the exercise's verify_seeds)",
    )
    parser.add_argument(
        "--mutant-seconds",
        type=options.parse_positive_number,
        default=MUTANT_SECONDS,
        metavar="SECONDS",
        help="CPU time for one exercise's automatic mutants (default: %(default)s)",
    )
    parser.add_argument("--no-mutants", action="store_true", help="skip the automatic mutants")
    parser.add_argument(
        "--no-build-check", action="store_true", help="skip an exercise's build_check.py"
    )
    options.add_course(parser)
    options.add_sandbox(parser, offers_build_check=False)


def run_command(args: argparse.Namespace) -> int:
    from dataclasses import replace

    from grader.core.errors import UsageError
    from grader.course.exercise import load_course, load_exercise
    from grader.execution.isolation import choose_trusted_code_mode
    from grader.grading.grader import Grader
    from grader.publishing.verify import verify_exercise
    from grader.publishing.verify.build_check import verify_build_check
    from grader.publishing.verify.results import VerificationOptions

    exercises = [load_exercise(args.course, args.name)] if args.name else load_course(args.course)
    if not exercises or any(exercise.is_handout for exercise in exercises):
        raise UsageError(f"{args.course} has no exercise with a solution to verify")
    grader_options = options.create_options(args, denied_paths=())
    isolation = choose_trusted_code_mode(grader_options.isolation)
    grader_options = replace(grader_options, isolation=isolation)
    is_verified = True
    with Grader(exercises, grader_options) as grader:
        for exercise in exercises:
            print(exercise.name, flush=True)
            verification = VerificationOptions(
                seed_count=args.seeds or exercise.settings.verify_seeds,
                mutant_seconds=0 if args.no_mutants else args.mutant_seconds,
            )
            for result in verify_exercise(grader, exercise, verification):
                label = "FAILED" if result.errors else "note" if result.notes else "ok"
                print(f"  {label:6} {result.claim}", flush=True)
                for line in [*result.errors[:MAX_ERRORS_SHOWN], *result.notes]:
                    print(f"           {line}")
                is_verified &= not result.errors
            if not args.no_build_check:
                is_verified &= verify_build_check(grader, exercise)
    return 0 if is_verified else 1
