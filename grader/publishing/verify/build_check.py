"""Runs the build check of an exercise's solution, if the exercise has a `build_check.py`."""

import os
import subprocess
import sys

from grader.course.exercise import Exercise
from grader.execution.environment import create_framework_environment
from grader.grading.build_check import SCRIPT_NAME
from grader.grading.grader import Grader


def verify_build_check(grader: Grader, exercise: Exercise) -> bool:
    """Print each claim about the solution's build check. Returns whether all of them hold."""
    if not (exercise.directory / SCRIPT_NAME).exists():
        return True
    if (claims := grader.run_self_test(exercise)) is None:
        return run_build_check(exercise, grader.device)
    for holds, claim in claims:
        print(f"  {'ok    ' if holds else 'FAILED'} {claim}", flush=True)
    return all(holds for holds, _ in claims)


def run_build_check(exercise: Exercise, device: str) -> bool:
    """A standalone script gets `device` as its argument, prints its figures and exits 0 on success."""
    script = exercise.directory / SCRIPT_NAME
    if not script.exists():
        return True
    environment = {
        **os.environ,
        **create_framework_environment(use_gpu=device == "gpu"),
        "PYTHONPATH": os.pathsep.join([str(exercise.course), *sys.path[1:]]),
    }
    status = subprocess.run([sys.executable, script, device], env=environment).returncode
    if status < 0:
        print(f"  FAILED {script.name} was ended by signal {-status}, perhaps for lack of memory")
    return status == 0
