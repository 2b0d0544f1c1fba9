"""The files that each release target consists of."""

from __future__ import annotations

import gzip

from grader.classroom.reports.educoder import EXPECTED_OUTPUT
from grader.classroom.reports.lesson import render_lesson_page
from grader.core.errors import UsageError
from grader.publishing.release.archives import Files, prefix_paths, to_tar, to_zip
from grader.publishing.release.builder import ReleaseBuilder
from grader.publishing.release.notebook import build_notebook

CLASSROOM50_MAX_BUNDLE_BYTES = 10 * 2**20  # Its runner refuses a larger .tar.gz.


def build_student_release(builder: ReleaseBuilder, ci_name: str = "") -> Files:
    lesson = builder.load_lesson()
    return {
        "README.md": builder.render_template("student/README.md", ci_name=ci_name),
        **builder.build_stub(),
        f"test_{builder.exercise.name}.py": builder.render_template("student/test.py.in"),
        "lesson.md": lesson.encode(),
        "lesson.html": render_lesson_page(lesson, builder.language).encode(),
        **builder.build_engine(),
        **builder.build_public_course(),
    }


def build_notebook_release(builder: ReleaseBuilder) -> Files:
    notebook = build_notebook(builder.exercise, builder.load_lesson(), builder.language)
    return {
        "README.md": builder.render_template("notebook/README.md"),
        f"{builder.exercise.name}.ipynb": notebook,
        **builder.build_engine(),
        **builder.build_public_course(),
    }


def _build_repository(builder: ReleaseBuilder, ci_name: str) -> Files:
    gitignore = builder.render_template("student/gitignore")
    return build_student_release(builder, ci_name) | {".gitignore": gitignore}


def build_github_release(builder: ReleaseBuilder) -> Files:
    workflow = builder.render_template("github/check.yml")
    return _build_repository(builder, "GitHub") | {".github/workflows/check.yml": workflow}


def build_gitlab_release(builder: ReleaseBuilder) -> Files:
    pipeline = builder.render_template("gitlab/ci.yml")
    return _build_repository(builder, "GitLab") | {".gitlab-ci.yml": pipeline}


def build_github_instructor_release(builder: ReleaseBuilder) -> Files:
    return {
        "README.md": builder.render_template("github/README.md"),
        ".github/workflows/grade.yml": builder.render_template("github/grade.yml"),
        **builder.build_engine(),
        **builder.build_private_course(),
    }


def _build_private_grader(builder: ReleaseBuilder) -> Files:
    _require_automatic_task(builder)
    return builder.build_launcher() | builder.build_private_course() | builder.build_key_cache()


def _require_automatic_task(builder: ReleaseBuilder) -> None:
    if not builder.exercise.automatic_tasks:
        raise UsageError(
            f"every task of {builder.exercise.name} is manual, so an autograder has no score to report."
        )


def build_gradescope_release(builder: ReleaseBuilder) -> Files:
    files = _build_private_grader(builder)
    names = ("setup.sh", "run_autograder")
    scripts = {name: builder.render_template(f"gradescope/{name}") for name in names}
    return {
        "README.md": builder.render_template("gradescope/README.md"),
        "autograder.zip": to_zip(scripts | files),
    }


def build_autolab_release(builder: ReleaseBuilder) -> Files:
    files = _build_private_grader(builder) | {"run.sh": builder.render_template("autolab/run.sh")}
    return {
        "README.md": builder.render_template("autolab/README.md"),
        "autograde-Makefile": builder.render_template("autolab/Makefile"),
        "autograde.tar": to_tar(prefix_paths("autograder", files)),
    }


def build_classroom50_release(builder: ReleaseBuilder) -> Files:
    _require_automatic_task(builder)
    for task in builder.exercise.automatic_tasks:
        if task.points != int(task.points):
            raise UsageError(f"Classroom 50 takes whole points, but {task.name} has {task.points}.")
    files = {
        "README.md": builder.render_template("classroom50/README.md"),
        "autograder.py": builder.render_template("classroom50/autograder.py.in"),
        **builder.build_launcher(),
        **builder.build_public_course(),
    }
    if (size := len(gzip.compress(to_tar(files), compresslevel=6))) > CLASSROOM50_MAX_BUNDLE_BYTES:
        raise UsageError(
            f"Classroom 50 takes bundles of at most {CLASSROOM50_MAX_BUNDLE_BYTES:,} bytes, but "
            f"this one has {size:,} when compressed. Make the public cases smaller."
        )
    return files


def build_educoder_release(builder: ReleaseBuilder) -> Files:
    """Each student gets a copy of a level's repository, so it is as public as a handout."""
    _require_automatic_task(builder)
    script = {"evaluate.sh": builder.render_template("educoder/evaluate.sh")}
    return {
        "README.md": builder.render_template("educoder/README.md"),
        "lesson.md": builder.load_lesson().encode(),
        "expected_output.txt": f"{EXPECTED_OUTPUT.localize(builder.language)}\n".encode(),
        **prefix_paths("step1", builder.build_stub() | script),
        **prefix_paths("step1/grader", builder.build_launcher() | builder.build_public_course()),
    }
