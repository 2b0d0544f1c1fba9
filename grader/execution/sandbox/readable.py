"""Which paths student code may read: Python and its libraries, except the denied paths."""

from __future__ import annotations

import site
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from pathlib import Path

from grader.core.paths import PACKAGE

SYSTEM_PATHS = (
    *("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/etc/ld.so.cache"),
    *("/dev/urandom", "/proc/cpuinfo", "/sys/devices/system/cpu"),
)
FRAMEWORK_MODULES = {"numpy", "tensorflow", "keras", "torch", "jax"}


def list_readable_paths(denied_paths: Iterable[Path]) -> list[Path]:
    stdlib = Path(sysconfig.get_path("stdlib"))
    libraries = {Path(directory) for directory in site.getsitepackages()}
    frameworks = sys.modules.keys() & FRAMEWORK_MODULES
    libraries |= {Path(sys.modules[name].__path__[0]).parent for name in frameworks}
    system = {Path(path) for path in SYSTEM_PATHS}
    roots = {path.resolve() for path in (stdlib, stdlib.parent, *libraries, *system)}
    # Any installed copy of the grader holds the bundled solutions.
    patterns = (PACKAGE.name, f"python*/*-packages/{PACKAGE.name}")
    copies = [path for root in roots for pattern in patterns for path in root.glob(pattern)]
    excluded = {path.resolve() for path in (*denied_paths, PACKAGE, *copies)}
    return sorted(
        {path for root in roots if root.exists() for path in exclude_paths(root, excluded)}
    )


def exclude_paths(root: Path, excluded: set[Path]) -> Iterator[Path]:
    """Paths that cover `root` but nothing in `excluded`. Landlock can only allow, never deny."""
    if root in excluded:
        return
    if not any(path.is_relative_to(root) for path in excluded):
        yield root
        return
    for entry in root.iterdir():
        if not entry.is_symlink():
            yield from exclude_paths(entry, excluded)
