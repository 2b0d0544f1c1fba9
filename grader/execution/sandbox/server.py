"""The fork server: imports one framework, then forks a process for each request.

It never reads a submission, a case or a solution, so its children inherit none of them.
"""

from __future__ import annotations

import ctypes
import fcntl
import os
import re
import shutil
import signal
import socket
import sys
import traceback
from contextlib import suppress
from itertools import count
from pathlib import Path

import msgspec

from grader.core.backend_spec import BackendName
from grader.execution.runner.channel import Channel
from grader.execution.sandbox import confine
from grader.execution.sandbox.config import SandboxConfig, SpawnRequest
from grader.execution.sandbox.startup import (
    import_backend,
    prepare_process,
    run_role,
    warm_up_backend,
)

MAX_REQUEST_BYTES = 2**16
MADV_COLLAPSE = 25
MIN_COLLAPSED_KIB = 2**13
WRITABLE_MAPPING = re.compile(r"^(\w+)-(\w+) rw-p .*?^Anonymous: +(\d+)", re.MULTILINE | re.DOTALL)
FORKS_BEFORE_COLLAPSE = 50  # Collapsing the heap takes half a second, which only a long run repays.
# A request, and the ids of the children that the judge has released.
_request_decoder = msgspec.msgpack.Decoder(tuple[SpawnRequest, list[int]])


class ForkServer:
    def __init__(self, backend: BackendName, config: SandboxConfig) -> None:
        self._backend = backend
        denied_paths = map(Path, config.denied_paths)
        self._confinement = confine.Confinement(denied_paths) if config.is_confined else None
        self._drops_root = not config.is_confined and confine.can_drop_root_privileges()

    def serve_requests(self, control: socket.socket) -> None:
        server_pid = os.getpid()
        unreaped: list[int] = []
        for fork_count in count():
            if fork_count == FORKS_BEFORE_COLLAPSE:
                _collapse_huge_pages()
            data, descriptors, _, _ = socket.recv_fds(control, MAX_REQUEST_BYTES, 2)
            if not data:
                return
            request, released = _request_decoder.decode(data)
            # A child is reaped only after its release, so that its id is not reused too early.
            unreaped = [pid for pid in unreaped + released if not os.waitpid(pid, os.WNOHANG)[0]]
            try:
                if os.fork() == 0:
                    control.close()
                    self._run_forked_child(request, descriptors, server_pid)
            except OSError:  # The judge reads end of file, and then this log entry.
                with suppress(OSError):
                    traceback.print_exc(file=sys.__stderr__)
            for descriptor in descriptors:
                os.close(descriptor)

    def _run_forked_child(self, request: SpawnRequest, descriptors: list[int], parent: int) -> None:
        """Never returns."""
        try:
            signal.signal(signal.SIGIO, signal.SIG_DFL)
            os.dup2(os.open(os.devnull, os.O_RDWR), 0)
            _close_other_descriptors(descriptors)
            confine.set_parent_death_signal(parent)
            if request.role == "warm server":
                warm_up_backend(self._backend)
                self.serve_requests(socket.socket(fileno=descriptors[0]))
                return
            channel = Channel.from_descriptors(*descriptors)
            channel.send(msgspec.msgpack.encode(os.getpid()))
            prepare_process(request)
            if request.role != "trusted":
                self._restrict_process(request, parent)
            run_role(request, channel)
        except BaseException:
            traceback.print_exc(file=sys.__stderr__)
        finally:
            os._exit(0)

    def _restrict_process(self, request: SpawnRequest, parent: int) -> None:
        confine.limit_resources(request.memory_mb)
        if self._confinement and request.role == "student":
            self._confinement.apply(request.scratch_directory)
        elif self._drops_root:
            confine.drop_root_privileges(request.scratch_directory)
            confine.set_parent_death_signal(parent)  # Changing the user cleared it.


def _close_other_descriptors(kept: list[int]) -> None:
    for descriptor in {*map(int, os.listdir("/proc/self/fd"))} - {0, 1, 2, *kept}:  # noqa: PTH208
        with suppress(OSError):  # One of them belonged to `listdir`.
            os.close(descriptor)


def _collapse_huge_pages() -> None:
    """A fork copies an entry for each small page, and the warm-up split most huge pages."""
    madvise = ctypes.CDLL(None).madvise
    madvise.argtypes = (ctypes.c_size_t, ctypes.c_size_t, ctypes.c_int)
    for start, end, resident_kib in WRITABLE_MAPPING.findall(Path("/proc/self/smaps").read_text()):
        if int(resident_kib) >= MIN_COLLAPSED_KIB:  # If the kernel declines, forks cost more.
            madvise(int(start, 16), int(end, 16) - int(start, 16), MADV_COLLAPSE)


def _exit_with_judge() -> None:
    """Only the judge holds the pipe on standard input, so even its SIGKILL raises SIGIO here."""

    def remove_home_and_exit(*_: object) -> None:
        shutil.rmtree(os.environ["HOME"], ignore_errors=True)
        os._exit(0)

    signal.signal(signal.SIGIO, remove_home_and_exit)
    fcntl.fcntl(0, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(0, fcntl.F_SETFL, os.O_ASYNC)


def main() -> None:
    _exit_with_judge()
    control = socket.socket(fileno=int(sys.argv[1]))
    backend, config = msgspec.msgpack.decode(
        control.recv(MAX_REQUEST_BYTES), type=tuple[BackendName, SandboxConfig]
    )
    import_backend(backend, config)
    ForkServer(backend, config).serve_requests(control)
    signal.raise_signal(signal.SIGIO)


if __name__ == "__main__":
    main()
