"""Take students out of an exercise's results, such as those of a directory graded by mistake."""

import argparse
import shlex

from grader.cli import gradebook_arguments


def configure_parser(parser: argparse.ArgumentParser) -> None:
    gradebook_arguments.add_directory(parser)
    parser.add_argument("students", nargs="+", metavar="STUDENT", help="as in grades.csv")


def run_command(args: argparse.Namespace) -> int:
    from grader.cli.gradebook_output import finish_change, get_author, open_store
    from grader.services.history import forget_students
    from grader.services.lookup import StudentIndex, choose_exercise

    with open_store(args.directory) as store:
        exercise = choose_exercise(args.exercise, store.list_exercises())
        students = list(map(StudentIndex(store).choose_student, args.students))
        outcome = forget_students(store, get_author(), exercise, students)
        finish_change(store, outcome)
    undo = shlex.join(["grader", "undo", str(args.directory), str(outcome.change.id)])
    print(f"New work brings a student back, and `{undo}` takes this back.")
    return 0
