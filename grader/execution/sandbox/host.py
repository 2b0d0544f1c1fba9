"""The judge's side of the sandbox: starts a server for each backend, and children from it."""

from __future__ import annotations

import os
import shutil
import sys
import tempfile
import threading
from collections import defaultdict, deque
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import msgspec

from grader.core.backend_spec import BACKEND_SPECS, BackendName
from grader.core.errors import GraderError, UsageError
from grader.execution.environment import require_backend
from grader.execution.isolation import find_confinement_error
from grader.execution.sandbox.child_handle import Child, ChildTerminatedError
from grader.execution.sandbox.config import Role, SandboxConfig, SpawnRequest
from grader.execution.sandbox.launchers import (
    ForkServerLauncher,
    Launcher,
    Process,
    SubprocessLauncher,
)
from grader.execution.sandbox.probe import Resource
from grader.execution.sandbox.watchdog import ResourceMonitor, Watchdog

__all__ = ["ChildTerminatedError", "Sandbox"]


class _ChildProfile(NamedTuple):
    """Children with equal profiles are interchangeable until they run code."""

    backend: BackendName
    memory_mb: int = 0
    warm: bool = False


@dataclass(frozen=True)
class _Launch:
    """A process, with the `cleanup` that kills it and deletes its files."""

    process: Process
    request: SpawnRequest
    cleanup: ExitStack


class Sandbox:
    """Starts each backend's server on first use, and again if it has exited. Thread-safe."""

    def __init__(self, config: SandboxConfig) -> None:
        if config.is_confined and (error_message := find_confinement_error()):
            raise UsageError(
                f"cannot run other people's code safely: {error_message}. Use Linux, WSL 2 or a "
                "container, or pass --unconfined on a host that isolates each run already."
            )
        self.config = config
        self._uses_fork = sys.platform == "linux" and not config.reuses_process
        self._is_closed = False
        self._launchers: dict[BackendName, Launcher] = {}
        self._spare_launches: dict[_ChildProfile, deque[_Launch]] = defaultdict(deque)
        self._idle_children: dict[BackendName, list[tuple[Child, ExitStack]]] = defaultdict(list)
        self._lock = threading.Lock()
        try:
            self._home = Path(tempfile.mkdtemp(prefix="tensorgrader-"))
        except OSError as error:
            raise GraderError(f"the sandbox cannot create its directory: {error}") from None
        self._home.chmod(0o711)  # A child that has dropped root must reach its scratch directory.
        self._watchdog = Watchdog()

    def prepare_backends(self, backends: Collection[BackendName]) -> None:
        """Raise `UsageError` if one is not installed. Start the server now if there is only one."""
        for backend in backends:
            require_backend(backend)
        if len(backends) == 1:
            self._get_launcher(*backends)

    def close(self) -> None:
        with self._lock:
            if self._is_closed:
                return
            self._is_closed = True
            cleanups = [each.cleanup for queue in self._spare_launches.values() for each in queue]
            cleanups += [cleanup for idle in self._idle_children.values() for _, cleanup in idle]
            self._spare_launches.clear()
            self._idle_children.clear()
        for launcher in self._launchers.values():
            launcher.close()
        for cleanup in cleanups:
            cleanup.close()
        self._watchdog.close()
        shutil.rmtree(self._home, ignore_errors=True)

    def run_trusted(self, target: str, payload: bytes, backend: BackendName) -> bytes:
        """Call `target`, a `module:function`, in an unconfined process without student code."""
        profile = _ChildProfile(backend)
        reply = self._send_single_request("trusted", profile, (target, payload))
        result, error_message = msgspec.msgpack.decode(reply, type=tuple[bytes, str])
        if error_message:
            raise UsageError(error_message.strip())
        return result

    def check_resources(
        self, resources: Sequence[Resource], memory_mb: int, backend: BackendName
    ) -> None:
        """Raise `GraderError` if the machine cannot supply a child with one of `resources`."""
        profile = _ChildProfile(backend, memory_mb)
        if shortage := self._send_single_request("probe", profile, resources):
            raise GraderError(f"the machine is short of {shortage.decode()}")

    @contextmanager
    def open_child(self, memory_mb: int, warm: bool, backend: BackendName) -> Iterator[Child]:
        """A new child. Only with `IsolationMode.TRUSTED` may it have run code before."""
        with self._lock:
            idle = self._idle_children[backend].pop() if self._idle_children[backend] else None
        warm = warm and self._uses_fork
        child, cleanup = idle or self._start_child(_ChildProfile(backend, memory_mb, warm))
        with cleanup:
            yield child
            with self._lock:
                if self.config.reuses_process and child.is_alive and not self._is_closed:
                    self._idle_children[backend].append((child, cleanup.pop_all()))

    def _start_child(self, profile: _ChildProfile) -> tuple[Child, ExitStack]:
        with self._translate_errors(profile.backend):
            launch = self._take_spare_launch(profile) or self._launch_process("student", profile)
            with launch.cleanup as cleanup:
                launch.process.wait_until_ready()
                if self._uses_fork:
                    self._add_spare_launch(profile)
                spec = BACKEND_SPECS[profile.backend]
                monitor = ResourceMonitor(
                    launch.process,
                    launch.request.scratch_directory,
                    profile.memory_mb + spec.base_memory_mb,
                    time_limit_factor=spec.time_limit_factor,
                    may_stall=profile.warm and profile.backend != "numpy",
                    counts_writes=self._uses_fork,
                )
                cleanup.enter_context(self._watchdog.register_monitor(monitor))
                child = Child(launch.process, launch.request, monitor, self.config.is_confined)
                return child, cleanup.pop_all()

    def _take_spare_launch(self, profile: _ChildProfile) -> _Launch | None:
        self._get_launcher(profile.backend)  # Replacing a dead server invalidates its children.
        while True:
            with self._lock:
                if not self._spare_launches[profile]:
                    return None
                launch = self._spare_launches[profile].popleft()
            if not launch.process.has_exited():
                return launch
            with launch.cleanup, suppress(EOFError):
                launch.process.wait_until_ready()  # Reads its id, so that it can be reaped.

    def _add_spare_launch(self, profile: _ChildProfile) -> None:
        """Fork the next child while this one works. The pool grows to the number of jobs."""
        with suppress(OSError):  # The next request reports a lasting error.
            launch = self._launch_process("student", profile)
            with self._lock:
                self._spare_launches[profile].append(launch)

    def _send_single_request(self, role: Role, profile: _ChildProfile, message: object) -> bytes:
        with self._translate_errors(profile.backend):
            launch = self._launch_process(role, profile)
            with launch.cleanup:
                launch.process.wait_until_ready()
                launch.process.channel.send(msgspec.msgpack.encode(message))
                return launch.process.channel.receive()

    def _launch_process(self, role: Role, profile: _ChildProfile) -> _Launch:
        launcher = self._get_launcher(profile.backend)
        with ExitStack() as cleanup:
            request = SpawnRequest(role, tempfile.mkdtemp(dir=self._home), profile.memory_mb)
            cleanup.callback(_remove_files, request)
            os.utime(request.scratch_directory, (0, 0))  # Creating a file there changes this.
            process = launcher.spawn_process(request, profile.warm)
            cleanup.callback(process.close)
            return _Launch(process, request, cleanup.pop_all())

    def _get_launcher(self, backend: BackendName) -> Launcher:
        with self._lock, self._translate_errors(backend):
            if self._is_closed:
                raise GraderError("the sandbox is closed")
            if (launcher := self._launchers.get(backend)) and launcher.has_exited():
                self._launchers.pop(backend).close()
            if backend not in self._launchers:
                require_backend(backend)
                launcher_type = ForkServerLauncher if self._uses_fork else SubprocessLauncher
                self._launchers[backend] = launcher_type(backend, self.config, self._home)
            return self._launchers[backend]

    @contextmanager
    def _translate_errors(self, backend: BackendName) -> Iterator[None]:
        """An error in a process without student code is the grader's or the machine's."""
        try:
            yield
        except (EOFError, OSError) as error:
            cause = str(error)
            if isinstance(error, EOFError | ConnectionError) and backend in self._launchers:
                with suppress(OSError):
                    log = self._launchers[backend].log_path.read_text(errors="replace").strip()
                    cause = log.rpartition("\n")[2] if "Traceback" in log else cause
            raise GraderError(f"the sandbox stopped: {cause or 'it was killed'}") from None


def _remove_files(request: SpawnRequest) -> None:
    with suppress(OSError):
        Path(request.diagnostics_path).unlink()
    try:
        Path(request.scratch_directory).rmdir()
    except OSError:
        shutil.rmtree(request.scratch_directory, ignore_errors=True)
