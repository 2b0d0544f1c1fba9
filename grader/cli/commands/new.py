"""Start an exercise from a marked solution, or from an nbgrader or Otter notebook."""

from __future__ import annotations

import argparse
import shlex
from pathlib import Path


def configure_parser(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME")
    parser.add_argument(
        "--from",
        dest="source",
        required=True,
        type=Path,
        metavar="FILE",
        help="a .py file or a notebook. Each function or method with a marked block becomes a task",
    )
    parser.add_argument(
        "--course", required=True, type=Path, metavar="DIR", help="created if it is missing"
    )
    parser.add_argument(
        "--no-run",
        action="store_true",
        help="do not run the file's examples and tests to draft the cases",
    )


def run_command(args: argparse.Namespace) -> int:
    from grader.core.backend_spec import BACKEND_SPECS
    from grader.publishing.scaffold.files import create_exercise

    scaffold = create_exercise(args.name, args.source, args.course, run_examples=not args.no_run)
    library = BACKEND_SPECS[scaffold.framework or "numpy"].title
    print(f"Created {scaffold.directory}, on {library}, with these tasks:")
    for task in scaffold.tasks:
        remark = f", calls {', '.join(task.depends)}" if task.depends else ""
        unit = "point" if task.points == 1 else "points"
        print(
            f"  {task.name}: {task.points:g} {unit}{', marked by staff' if task.is_manual else remark}"
        )
    if scaffold.given:
        print(f"The stub shows these in full, as they have no markers: {', '.join(scaffold.given)}")
    for title, lines in (("Not imported:", scaffold.omissions), ("Check:", scaffold.warnings)):
        if lines:
            print(f"\n{title}", *lines, sep="\n  ")
    cases_path = scaffold.directory / "cases.py"
    steps = [
        f"Describe the arguments of {', '.join(scaffold.undrafted)} in {cases_path}."
        if scaffold.undrafted
        else f"Review the drafted cases in {cases_path}.",
        "Review the lesson and stub.py."
        if scaffold.has_lesson
        else "Replace each TODO in lesson.en.md and lesson.zh.md, and review stub.py.",
        f"Run: grader verify {args.name} --course {shlex.quote(str(args.course))}",
    ]
    print("\nNext:", *(f"{number}. {step}" for number, step in enumerate(steps, 1)), sep="\n  ")
    print("Keep the course from students: it holds the solution and the hidden cases' seed.")
    return 0
