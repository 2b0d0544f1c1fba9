"""The system calls that student code may make. Every other one fails with EPERM."""

from __future__ import annotations

import errno
import fcntl
import mmap
import os
import termios

import pyseccomp
from pyseccomp import ALLOW, EQ, ERRNO, MASKED_EQ, Arg

# Landlock restricts the paths of these. It cannot restrict chmod or chown, so those are absent.
FILES = """read write readv writev pread64 pwrite64 lseek close dup dup2 dup3 fstat stat lstat
    newfstatat statx access faccessat faccessat2 readlink readlinkat getdents64 getcwd chdir
    ftruncate unlink unlinkat rename renameat renameat2 umask"""
MEMORY = "brk munmap mremap mprotect madvise membarrier"
THREADS = """futex set_robust_list rseq set_tid_address sched_yield sched_getaffinity getcpu
    exit exit_group restart_syscall rt_sigaction rt_sigprocmask rt_sigreturn sigaltstack"""
CLOCKS = """clock_gettime clock_getres clock_nanosleep nanosleep gettimeofday time times getrusage
    poll ppoll select pselect6"""
IDENTITY = "getpid gettid getppid getuid geteuid getgid getegid getrandom uname sysinfo"

# F_SETOWN is absent, because it would direct SIGIO to another process.
FCNTL = (fcntl.F_GETFD, fcntl.F_SETFD, fcntl.F_GETFL, fcntl.F_SETFL, fcntl.F_DUPFD_CLOEXEC)
IOCTL = (termios.FIOCLEX, termios.TCGETS)


def compile_filter() -> bytes:
    """The allow-list as a BPF program."""
    rules = pyseccomp.SyscallFilter(ERRNO(errno.EPERM))
    for name in " ".join([FILES, MEMORY, THREADS, CLOCKS, IDENTITY]).split():
        rules.add_rule(ALLOW, name)
    for command in FCNTL:
        rules.add_rule(ALLOW, "fcntl", Arg(1, EQ, command))
    for command in IOCTL:
        rules.add_rule(ALLOW, "ioctl", Arg(1, EQ, command))
    # Shared memory would escape RLIMIT_DATA.
    rules.add_rule(ALLOW, "mmap", Arg(3, MASKED_EQ, mmap.MAP_SHARED, 0))
    # Before Linux 6.2, Landlock lets a read-only open truncate its file.
    for name, flags in (("open", 1), ("openat", 2)):
        rules.add_rule(ALLOW, name, Arg(flags, MASKED_EQ, os.O_TRUNC, 0))
        for mode in (os.O_WRONLY, os.O_RDWR):
            rules.add_rule(ALLOW, name, Arg(flags, MASKED_EQ, os.O_ACCMODE, mode))
    # Threads but no processes. clone3 hides its flags from the filter, so libc must use clone.
    rules.add_rule(ALLOW, "clone", Arg(0, MASKED_EQ, os.CLONE_THREAD, os.CLONE_THREAD))
    rules.add_rule(ERRNO(errno.ENOSYS), "clone3")
    rules.add_rule(ALLOW, "prlimit64", Arg(0, EQ, 0), Arg(2, EQ, 0))  # Read, never set.
    reader, writer = os.pipe()  # The program fits in its buffer. A file would need disk space.
    with os.fdopen(reader, "rb") as program:
        with os.fdopen(writer, "wb") as output:
            rules.export_bpf(output)
        return program.read()
