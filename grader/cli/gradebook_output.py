"""Opens the store for a command, and prints what the command changed."""

from __future__ import annotations

import argparse
import getpass
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from grader.classroom.reports.formatting import escape_control_characters
from grader.classroom.store import Store
from grader.classroom.store.adjustments import Adjustments
from grader.services import lookup
from grader.services.file_sync import refresh_reports, write_reports_if_any
from grader.services.score_changes import Outcome, ScoreChange
from grader.services.write_reports import check_output_directory

MAX_LISTED_CHANGES = 20


@contextmanager
def open_store(
    directory: Path, create: bool = False, is_read_only: bool = False
) -> Iterator[Store]:
    """After a migration, print the marks that moved and rewrite the reports.

    A command that may change the store is refused if the reports could not follow the change.
    """
    if not is_read_only:
        check_output_directory(directory)
    with Store(directory, create) as store:
        if migration := store.migration:
            lines = [
                f"grader: upgraded {store.path}. Its backup is {migration.backup_path.name}.",
                f"Marks that the new rules move: {len(migration.moved_marks)}.",
                *(f"  {line}" for line in migration.moved_marks),
            ]
            print(*lines, sep="\n", file=sys.stderr)
            refresh_reports(store)
        yield store


def get_author() -> str:
    """Who the audit log names for a command."""
    try:
        return f"{getpass.getuser()} (command line)"
    except (OSError, KeyError):  # A container may run under a user id that has no name.
        return "command line"


def finish_change(store: Store, outcome: Outcome) -> None:
    """Print the outcome, and rewrite the reports."""
    changes = outcome.score_changes
    has_several_exercises = len({change.exercise for change in changes}) > 1
    lines = [
        outcome.change.summary.en,
        *(f"  {note.en}" for note in outcome.notes),
        f"Scores changed: {len(changes)}.",
        *(format_score_change(c, has_several_exercises) for c in changes[:MAX_LISTED_CHANGES]),
    ]
    if len(changes) > MAX_LISTED_CHANGES:
        lines.append(f"  and {len(changes) - MAX_LISTED_CHANGES} more")
    print_lines(lines)
    write_reports_if_any(store)


def format_score_change(change: ScoreChange, with_exercise: bool = False) -> str:
    before, after = ("none" if s is None else f"{s:g}" for s in (change.before, change.after))
    return f"  {f'{change.exercise}  ' * with_exercise}{change.student}: {before} -> {after}"


def print_lines(lines: Iterable[str], fallback: str = "") -> None:
    """Names and comments are users' text, which must not control the terminal."""
    print(escape_control_characters("\n".join(lines)) or fallback)


def print_adjustments(
    store: Store,
    args: argparse.Namespace,
    describe: Callable[[str, Adjustments], Iterable[str]],
    fallback: str,
) -> None:
    """List the adjustments that `args` selects. `describe` also takes the exercise's name."""
    if args.exercise:
        lookup.choose_exercise(args.exercise, lookup.list_known_exercises(store))
    selected = lookup.choose_student(store, args.student) if args.student else None
    lines = [
        f"{exercise}  {student.key}  {description}"
        for exercise, student, adjustments in store.adjustments.list_adjustments()
        if args.exercise in (None, exercise) and selected in (None, student)
        for description in describe(exercise, adjustments)
    ]
    print_lines(lines, fallback)
