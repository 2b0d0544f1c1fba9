"""Releases, and environments that have a release's wheel but not the checkout. No network."""

import os
import re
import subprocess
import sys
import sysconfig
import zipfile
from email import message_from_bytes
from importlib.metadata import distribution
from pathlib import Path

import uv
from packaging.requirements import Requirement

from grader.course.exercise import load_exercise
from grader.services.release_exercise import write_release
from tests.support.answers import TOY_COURSE

ARRAY_COURSE = TOY_COURSE.with_name("array_course")
LIBRARIES = Path(sysconfig.get_path("purelib"))


def make_release(output_directory, target="student", language="en", course=TOY_COURSE, name="toy"):
    write_release(load_exercise(course, name), target, output_directory, language)
    return output_directory


def find_wheel(directory):
    (wheel,) = directory.rglob("*.whl")
    return wheel


def list_requirements(wheel):
    """The names that `wheel` requires without extras."""
    with zipfile.ZipFile(wheel) as archive:
        (name,) = [name for name in archive.namelist() if name.endswith("/METADATA")]
        return _select_required_names(
            message_from_bytes(archive.read(name)).get_all("Requires-Dist")
        )


def _select_required_names(lines):
    requirements = map(Requirement, lines or ())
    return {r.name for r in requirements if not r.marker or r.marker.evaluate({"extra": ""})}


def install_wheel(wheel, directory, only_declared=False):
    """Make a virtual environment with `wheel` and borrowed libraries. Returns its site-packages."""
    python = Path(sys.executable).resolve()
    subprocess.run([python, "-Im", "venv", "--without-pip", directory], check=True)
    options = ["--quiet", "--offline", "--no-deps", "--no-cache", "--no-config"]
    subprocess.run(
        [uv.find_uv_bin(), "pip", "install", *options, "-p", directory, wheel], check=True
    )
    (packages,) = directory.glob("lib/python*/site-packages")
    if not only_declared:
        # Python reads no .pth file in a directory added this way, so the checkout stays invisible.
        (packages / "borrowed.pth").write_text(f"{LIBRARIES}\n")
        return packages
    remaining_names, linked_names = list_requirements(wheel), set()
    while remaining_names:
        linked_names.add(name := remaining_names.pop())
        library = distribution(name)
        remaining_names |= _select_required_names(library.requires) - linked_names
        top_level_names = {
            line.split(",")[0].split("/")[0] for line in library.read_text("RECORD").split()
        }
        for top in top_level_names - {"..", "__pycache__"}:
            if not (packages / top).exists():
                (packages / top).symlink_to(LIBRARIES / top)
    return packages


def preinstall_engine(home, wheel, only_declared=False):
    """Set `home` up as the first run of `grader.sh` does. Returns the site-packages."""
    engine = home / re.search(r"\+engine(\w+)", wheel.name)[1]
    packages = install_wheel(wheel, engine, only_declared)
    (engine / "ready").touch()
    return packages


def make_environment(**variables):
    return {"PATH": os.defpath, **{name: str(value) for name, value in variables.items()}}


def run_process(command, cwd, **variables):
    """Run a line of Bash, as a runner would, without the test process's environment variables."""
    return subprocess.run(
        ["bash", "-eo", "pipefail", "-c", command],
        cwd=cwd,
        env=make_environment(**variables),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        timeout=200,
    )
