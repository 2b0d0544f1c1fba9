"""Irreversibly restricts a child before it receives student code. Linux only."""

from __future__ import annotations

import ctypes
import os
import resource
import signal
import subprocess
import sysconfig
from collections.abc import Iterable
from pathlib import Path

import py_landlock as landlock
from py_landlock import AccessFs
from py_landlock.abi import get_supported_fs

from grader.execution.sandbox.config import MAX_FILE_BYTES, MAX_OPEN_FILES
from grader.execution.sandbox.readable import list_readable_paths

STACKS_MB_PER_CORE = 32  # Reserved, but hardly used, by thread pools that grow with the cores.
NOBODY = 65534

PR_SET_PDEATHSIG = 1
PR_SET_SECCOMP = 22
PR_SET_NO_NEW_PRIVS = 38
SECCOMP_MODE_FILTER = 2
CAPABILITY_VERSION_3 = 0x20080522
BPF_INSTRUCTION_BYTES = 8

READ_DIRECTORY = AccessFs.READ_FILE | AccessFs.READ_DIR
USE_DEVICE = AccessFs.READ_FILE | AccessFs.WRITE_FILE
# Regular files only, so that the scratch directory is quick to measure and to delete.
USE_SCRATCH = (
    READ_DIRECTORY
    | AccessFs.WRITE_FILE
    | AccessFs.TRUNCATE
    | AccessFs.MAKE_REG
    | AccessFs.REMOVE_FILE
)

_libc = ctypes.CDLL(None, use_errno=True)
_libc.prctl.argtypes = (ctypes.c_int, *[ctypes.c_ulong] * 4)


class _FilterProgram(ctypes.Structure):
    _fields_ = (("length", ctypes.c_ushort), ("instructions", ctypes.c_char_p))


class Confinement:
    """Rules that the fork server prepares once and each child applies to itself."""

    def __init__(self, denied_paths: Iterable[Path]) -> None:
        from grader.execution.sandbox.syscalls import compile_filter  # Needs libseccomp.

        self._access_mask = get_supported_fs(landlock.get_abi_version())
        self._rules = [
            (str(path), READ_DIRECTORY if path.is_dir() else AccessFs.READ_FILE)
            for path in list_readable_paths(denied_paths)
        ]
        self._rules += [(os.devnull, USE_DEVICE), _OWN_COMMAND_LINE]
        instructions = compile_filter()
        self._filter = _FilterProgram(len(instructions) // BPF_INSTRUCTION_BYTES, instructions)

    def apply(self, scratch_directory: str) -> None:
        ruleset = landlock.create_ruleset(landlock.RulesetAttr(self._access_mask))
        for path, access in (*self._rules, (scratch_directory, USE_SCRATCH)):
            descriptor = os.open(path, os.O_PATH)
            landlock.add_rule(
                ruleset, landlock.PathBeneathAttr(access & self._access_mask, descriptor)
            )
            os.close(descriptor)
        _check_result(_libc.prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
        landlock.restrict_self(ruleset, None)
        os.close(ruleset)
        # Root keeps its user id, which may be the only one that can read Python, but no capabilities.
        _check_result(
            _libc.capset((ctypes.c_uint32 * 2)(CAPABILITY_VERSION_3), (ctypes.c_uint32 * 6)())
        )
        program = ctypes.addressof(self._filter)
        _check_result(_libc.prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, program, 0, 0))


_OWN_COMMAND_LINE = ("/proc/self/cmdline", AccessFs.READ_FILE)  # TensorFlow reads it.


def limit_resources(memory_mb: int) -> None:
    # RLIMIT_DATA counts writable private memory, and not the mapped libraries.
    data_pages = int(Path("/proc/self/statm").read_bytes().split()[5])
    allowed_mb = memory_mb + STACKS_MB_PER_CORE * (os.cpu_count() or 1)
    limits = {
        resource.RLIMIT_DATA: data_pages * resource.getpagesize() + allowed_mb * 2**20,
        resource.RLIMIT_FSIZE: MAX_FILE_BYTES,
        resource.RLIMIT_NOFILE: MAX_OPEN_FILES,
        resource.RLIMIT_CORE: 0,
    }
    for name, limit in limits.items():
        hard = resource.getrlimit(name)[1]
        capped = limit if hard == resource.RLIM_INFINITY else min(limit, hard)
        resource.setrlimit(name, (capped, capped))


def is_accessible_to_nobody(directory: Path) -> bool:
    """Whether the user nobody can enter `directory`. Only root can determine this."""
    command = ["test", "-x", str(directory.absolute())]
    return subprocess.call(command, user=NOBODY, group=NOBODY, extra_groups=[]) == 0


def can_drop_root_privileges() -> bool:
    """Whether this process is root, and the user nobody could still import Python's libraries."""
    directories = [Path(sysconfig.get_path(name)) for name in ("stdlib", "purelib")]
    try:
        return os.geteuid() == 0 and all(map(is_accessible_to_nobody, directories))
    except OSError:  # In a user namespace, the id of nobody may be unmapped.
        return False


def drop_root_privileges(scratch_directory: str) -> None:
    """Without Landlock, ordinary file permissions protect the solutions."""
    os.chown(scratch_directory, NOBODY, NOBODY)
    os.setgroups([])
    os.setgid(NOBODY)
    os.setuid(NOBODY)


def set_parent_death_signal(parent_pid: int) -> None:
    _check_result(_libc.prctl(PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0))
    if os.getppid() != parent_pid:
        os._exit(1)


def _check_result(result: int) -> None:
    if result != 0:
        raise OSError(number := ctypes.get_errno(), os.strerror(number))
