"""Grade a class, and write its reports and gradebook."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from grader.cli import options
from grader.core.errors import GraderError
from grader.core.paths import BUNDLED
from grader.text import Text

SAMPLE_NOTE = Text(
    "Grading the sample class. Its answers are model-written, and its students invented.",
    "正在评测示例班级。其中的答案由模型编写，学生均为虚构。",
)


def configure_parser(parser: argparse.ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument(
        "submissions",
        nargs="?",
        type=Path,
        metavar="SUBMISSIONS",
        help="a directory of <student>.py files or students' directories, or an LMS download",
    )
    source.add_argument("--sample", action="store_true", help="grade the exercise's sample class")
    parser.add_argument("--exercise", required=True, metavar="NAME")
    parser.add_argument("--out", required=True, type=Path, metavar="DIR")
    parser.add_argument(
        "--jobs",
        type=options.parse_positive_integer,
        metavar="N",
        help="submissions to grade at once (default: one for each core)",
    )
    parser.add_argument("--roster", type=Path, metavar="FILE", help="the class list, CSV or xlsx")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="grade on this Dask cluster")
    options.add_course(parser)
    options.add_language(parser)
    options.add_sandbox(parser)
    parser.set_defaults(lang=None)  # The directory's own language.


def run_command(args: argparse.Namespace) -> int:
    from dataclasses import replace
    from functools import partial

    from grader.classroom.reports.class_summary import render_class_summary
    from grader.classroom.roster.reader import read_roster
    from grader.cli import grade_output
    from grader.cli.gradebook_output import get_author, open_store, print_lines
    from grader.course.exercise import load_exercise
    from grader.execution.isolation import choose_trusted_code_mode
    from grader.services.grade_class import find_sample_class, grade_class
    from grader.services.grading_plan import read_download
    from grader.services.write_reports import check_output_directory, write_reports

    exercise = load_exercise(args.course, args.exercise)
    path = find_sample_class(exercise) if args.sample else args.submissions
    grader_options = options.create_options(args, denied_paths=(path, args.out))
    if args.sample and exercise.course == BUNDLED:
        isolation = choose_trusted_code_mode(grader_options.isolation)
        grader_options = replace(grader_options, isolation=isolation)
    roster = read_roster(args.roster) if args.roster else None
    download = replace(read_download(exercise, path, roster, [args.out]), is_sample=args.sample)
    directory = _choose_sample_directory(args.out) if args.sample else args.out
    check_output_directory(directory, [submission.student for submission in download.submissions])

    with open_store(directory, create=True) as store:
        language = args.lang or store.settings.get_language()
        if args.sample:
            print(SAMPLE_NOTE.localize(language), file=sys.stderr)
        outcome = grade_class(
            store,
            get_author(),
            exercise,
            download,
            grader_options,
            args.jobs,
            args.scheduler,
            partial(grade_output.track_progress, language=language),
        )
        statistics = write_reports(store, directory, language).exercises
        print(render_class_summary([s for s in statistics if s.name == exercise.name], language))
        print_lines(
            line.localize(language) for line in grade_output.describe_outcome(outcome, store)
        )
    if outcome.errors:
        students = outcome.ungraded_students
        names = f": {grade_output.format_names(students)}" if students else "."
        raise GraderError(
            f"{str(outcome.errors[0]).rstrip('.')}. Run again to grade the"
            f" {len(students) or len(outcome.errors)} left without a new verdict{names}"
        )
    return 0


def _choose_sample_directory(directory: Path) -> Path:
    """The sample class gets a subdirectory of its own in a directory that has a real class."""
    from grader.classroom.store import FILE_NAME
    from grader.cli.gradebook_output import open_store
    from grader.services.grade_class import SAMPLE_OUTPUT_DIRECTORY, has_real_class

    if not (directory / FILE_NAME).exists():
        return directory
    with open_store(directory, is_read_only=True) as store:
        return directory / SAMPLE_OUTPUT_DIRECTORY if has_real_class(store) else directory
