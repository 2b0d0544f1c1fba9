"""Stop counting one attempt from the web page, or list a student's attempts."""

import argparse

from grader.cli import gradebook_arguments, options


def configure_parser(parser: argparse.ArgumentParser) -> None:
    gradebook_arguments.add_directory(parser)
    parser.add_argument("student", help="as in grades.csv, or a name or id")
    parser.add_argument(
        "attempt", nargs="?", type=options.parse_positive_integer, help="leave out to list"
    )


def run_command(args: argparse.Namespace) -> int:
    from grader.cli.gradebook_output import finish_change, get_author, open_store, print_lines
    from grader.services.history import discard_attempt
    from grader.services.lookup import choose_exercise, choose_student

    with open_store(args.directory) as store:
        student = choose_student(store, args.student)
        if args.attempt:
            finish_change(store, discard_attempt(store, get_author(), student, args.attempt))
            return 0
        exercises, zone, lines = store.list_exercises(), store.term.get_zone(), []
        for name in [choose_exercise(args.exercise, exercises)] if args.exercise else exercises:
            for attempt in store.attempts.list_attempts(name, student, include_excluded=True)[::-1]:
                submitted_at, verdict = attempt.submission.submitted_at, attempt.verdict
                time = (
                    f"{submitted_at.astimezone(zone):%Y-%m-%d %H:%M:%S %:z}" if submitted_at else ""
                )
                score = (
                    f"{verdict.score:g} / {verdict.max_score:g}" if verdict else "no verdict yet"
                )
                status = "" if attempt.is_counted else "  [discarded]"
                lines.append(f"{attempt.id}  {name}  {time}  {score}{status}")
    print_lines(lines, f"{student.key} has no attempts.")
    return 0
