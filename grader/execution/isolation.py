"""How student code is separated from the grader and the machine."""

from __future__ import annotations

import sys
from enum import StrEnum


class IsolationMode(StrEnum):
    CONFINED = "confined"  # One process for each file, under Landlock and seccomp.
    UNCONFINED = "unconfined"  # One process for each file. The host must isolate the run.
    TRUSTED = "trusted"  # The user's own code: any system, and one process for all files.


def choose_trusted_code_mode(requested: IsolationMode) -> IsolationMode:
    """The mode for the user's own code, which may also run where the kernel cannot confine it."""
    return IsolationMode.TRUSTED if find_confinement_error() else requested


def find_confinement_error() -> str | None:
    """The reason that this machine cannot confine student code, or None if it can."""
    if sys.platform != "linux":
        return "the sandbox needs Linux"
    import ctypes

    import py_landlock

    try:
        py_landlock.get_abi_version()
        ctypes.CDLL("libseccomp.so.2")
    except py_landlock.LandlockError:
        return "this kernel has no Landlock (it needs Linux 5.13 or later, with Landlock enabled)"
    except OSError:
        return "libseccomp is not installed (the package is libseccomp2 or libseccomp)"
    return None
