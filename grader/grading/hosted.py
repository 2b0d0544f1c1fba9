"""Isolates student code from the expected values on a grading platform, with any kernel."""

from __future__ import annotations

import os
import stat
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from grader.core.errors import GraderError
from grader.core.paths import BUNDLED
from grader.course.exercise import Exercise, list_exercise_names
from grader.execution.isolation import (
    IsolationMode,
    find_confinement_error,
)
from grader.grading.grader import Options


def isolate_hosted_run(options: Options, exercise: Exercise, private_directory: Path) -> Options:
    """Use the sandbox if it works, else the user nobody, who permanently loses access to the files."""
    if (confinement_error := find_confinement_error()) is None:
        return replace(
            options,
            isolation=IsolationMode.CONFINED,
            denied_paths=(*options.denied_paths, private_directory),
        )

    from grader.grading.answer_key.cache import get_cache_directory

    directories = [private_directory, exercise.course, get_cache_directory()]
    if list_exercise_names(BUNDLED):
        directories.append(BUNDLED)
    if permission_error := _restrict_directories_to_root(directories):
        raise GraderError(
            f"nothing was graded, through no fault of the submission. Student code cannot be "
            f"isolated here: {confinement_error}, and {permission_error}."
        )
    return replace(options, isolation=IsolationMode.UNCONFINED)


def _restrict_directories_to_root(directories: Sequence[Path]) -> str | None:
    """Make `directories` accessible to root only. Returns an error message if that fails."""
    if sys.platform != "linux" or os.geteuid() != 0:
        return "only root can run it as an unprivileged user"

    from grader.execution.sandbox.confine import (
        NOBODY,
        can_drop_root_privileges,
        is_accessible_to_nobody,
    )

    for directory in directories:
        try:
            directory.mkdir(parents=True, exist_ok=True)
            if directory.stat().st_uid == NOBODY:
                os.chown(directory, 0, 0)
            if directory.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO):
                directory.chmod(stat.S_IRWXU)
            # Some file systems accept a mode and ignore it.
            if is_accessible_to_nobody(directory.resolve()):
                return f"{directory} stays accessible to the user nobody"
        except OSError as error:
            return f"{directory} could not be restricted to root ({error.strerror})"
    # Otherwise a student's harmless import would fail, and cost points.
    if not can_drop_root_privileges():
        return f"the user nobody cannot read the Python in {sys.prefix}"
    return None
