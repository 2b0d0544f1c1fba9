"""Distinguishes a shortage on the machine from a submission that exceeds its own limits.

A child's report of a shortage is untrusted. So a probe process, which has a child's limits and no
student code, tries to obtain the same resource.
"""

from __future__ import annotations

import mmap
import os
import re
import shutil
import sys
import threading
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Literal

import msgspec

from grader.core.messages import ExceptionInfo
from grader.execution.runner.channel import Channel
from grader.execution.sandbox.config import MAX_OPEN_FILES, MAX_WRITTEN_BYTES

type Resource = Literal["disk space", "file descriptors", "threads", "memory"]

# A native library that cannot obtain one of these may abort or exit without an exception.
FATAL_RESOURCES: tuple[Resource, ...] = ("memory", "threads")
SHORTAGE_PATTERNS: dict[Resource, re.Pattern[str]] = {
    # This is probed first, since thread stacks stay allocated.
    "memory": re.compile(
        r"MemoryError|ResourceExhausted|RESOURCE_EXHAUSTED|allocate memory|bad_alloc"
        r"|failed to map segment"
    ),
    "disk space": re.compile(
        r"No space left|quota exceeded|Input/output error|Read-only file system|disk is full"
        r"|No usable temporary|requested and \d+ written|Not enough free space"
        r"|file write failed|unexpected pos"
    ),
    "file descriptors": re.compile(r"[Tt]oo many open files"),
    "threads": re.compile(r"can't start new thread|Resource temporarily unavailable"),
}
PROBE_THREAD_COUNT = 16
PROBE_STACK_BYTES = 2**18  # Stacks count towards the memory limit, which may be small.
PROBE_DESCRIPTOR_COUNT = MAX_OPEN_FILES - 16  # The probe has some open already.
MIN_FREE_BYTES = 2**16


def find_reported_shortages(failures: Iterable[ExceptionInfo]) -> list[Resource]:
    """The resources that these exceptions claim to be exhausted."""
    text = "\n".join(f"{failure.type}: {failure.message}" for failure in failures)
    return [name for name, pattern in SHORTAGE_PATTERNS.items() if text and pattern.search(text)]


def is_disk_full(directory: str) -> bool:
    if sys.platform != "win32":
        statistics = os.statvfs(directory)
        if statistics.f_files and not statistics.f_favail:  # No inode is left.
            return True
    return shutil.disk_usage(directory).free < MIN_FREE_BYTES


def run_probe(channel: Channel, memory_mb: int) -> None:
    """Receive a list of resources. Reply with a description of the first shortage, or nothing."""
    description = ""
    for resource in msgspec.msgpack.decode(channel.receive(), type=list[Resource]):
        try:
            with ExitStack() as cleanup:
                _acquire_resource(resource, memory_mb, cleanup)
        except (OSError, MemoryError, RuntimeError) as error:
            description = f"{resource} ({error})"
            break
    channel.send(description.encode())


def _acquire_resource(resource: Resource, memory_mb: int, cleanup: ExitStack) -> None:
    if resource == "disk space":
        Path("probe").write_bytes(bytes(MIN_FREE_BYTES))  # A quota shows only in a write.
        if (free_bytes := shutil.disk_usage(".").free) < MAX_WRITTEN_BYTES:
            raise OSError(f"{free_bytes} bytes are free in {Path.cwd().parents[1]}")
    elif resource == "file descriptors":
        for _ in range(PROBE_DESCRIPTOR_COUNT):
            cleanup.callback(os.close, os.open(os.devnull, os.O_RDONLY))
    elif resource == "threads":
        threading.stack_size(PROBE_STACK_BYTES)
        finished = threading.Event()
        cleanup.callback(finished.set)
        for _ in range(PROBE_THREAD_COUNT):
            threading.Thread(target=finished.wait, daemon=True).start()
    else:  # The pages are reserved, and never touched.
        cleanup.enter_context(mmap.mmap(-1, memory_mb * 2**20, access=mmap.ACCESS_COPY))
