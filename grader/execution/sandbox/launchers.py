"""Two ways to start a process: forked from a server on Linux, or as a new interpreter anywhere."""

from __future__ import annotations

import os
import select
import signal
import socket
import subprocess
import sys
import threading
import time
from abc import ABC, abstractmethod
from contextlib import ExitStack, suppress
from pathlib import Path

import msgspec

from grader.core.backend_spec import BackendName
from grader.core.paths import PACKAGE
from grader.execution.environment import create_framework_environment
from grader.execution.runner.channel import Channel
from grader.execution.sandbox.config import SandboxConfig, SpawnRequest

INHERITED_VARIABLES = ("SYSTEMROOT", "LD_LIBRARY_PATH")  # A child sees no others of the judge's.
PIPE_BYTES = 2**19
EXIT_POLL_SECONDS = 0.002


class Process(ABC):
    """A process that has been requested, and may not have started yet."""

    pid = 0

    def __init__(self, channel: Channel) -> None:
        self.channel = channel

    def wait_until_ready(self) -> None:
        """Raises `EOFError` if the process failed to start."""
        self.channel.receive()

    def close(self) -> None:
        self.kill()
        self.release()
        self.channel.incoming.close()
        with suppress(OSError):
            self.channel.outgoing.close()

    @abstractmethod
    def has_exited(self) -> bool: ...

    @abstractmethod
    def terminate(self) -> None: ...

    @abstractmethod
    def kill(self) -> None: ...

    @abstractmethod
    def wait(self) -> int:
        """The exit code, or the negated signal number."""

    @abstractmethod
    def release(self) -> None:
        """Allow the process to be reaped, after which `pid` may be reused."""


class _Subprocess(Process):
    def __init__(self, popen: subprocess.Popen[bytes]) -> None:
        assert popen.stdin and popen.stdout
        super().__init__(Channel(popen.stdout, popen.stdin))
        self.pid = popen.pid
        self._popen = popen

    def has_exited(self) -> bool:
        return self._popen.poll() is not None

    def terminate(self) -> None:
        self._popen.terminate()

    def kill(self) -> None:
        self._popen.kill()

    def wait(self) -> int:
        return self._popen.wait()

    def release(self) -> None:
        self._popen.wait()


class _ForkedProcess(Process):
    def __init__(self, channel: Channel, connection: _ServerConnection) -> None:
        super().__init__(channel)
        self._connection = connection

    def wait_until_ready(self) -> None:
        self.pid = msgspec.msgpack.decode(self.channel.receive(), type=int)
        super().wait_until_ready()

    def has_exited(self) -> bool:
        poller = select.poll()
        poller.register(self.channel.incoming, select.POLLHUP)
        return self._connection.is_closed() or bool(poller.poll(0))

    def terminate(self) -> None:
        self._send_signal(signal.SIGTERM)

    def kill(self) -> None:
        self._send_signal(signal.SIGKILL)

    def wait(self) -> int:
        """The process is the server's child, and stays a zombie until it is released."""
        stat_path = Path(f"/proc/{self.pid}/stat")
        try:
            while (fields := stat_path.read_bytes().rpartition(b")")[2].split())[0] != b"Z":
                time.sleep(EXIT_POLL_SECONDS)
        except OSError:  # The server has exited too.
            return -signal.SIGKILL
        return os.waitstatus_to_exitcode(int(fields[-1]))

    def release(self) -> None:
        if self.pid:
            self._connection.release_child(self.pid)

    def _send_signal(self, signal_number: int) -> None:
        if self.pid:  # Otherwise it has run no code yet, and exits when its channel closes.
            with suppress(ProcessLookupError):
                os.kill(self.pid, signal_number)


class Launcher(ABC):
    """Starts the processes of one backend."""

    def __init__(self, backend: BackendName, config: SandboxConfig, home: Path) -> None:
        self.log_path = home / f"{backend}.log"
        self._backend = backend
        self._config = config
        self._home = home

    @abstractmethod
    def spawn_process(self, request: SpawnRequest, warm: bool) -> Process:
        """Returns without waiting for the process to start."""

    @abstractmethod
    def has_exited(self) -> bool:
        """Whether a server that this launcher depends on has exited."""

    @abstractmethod
    def close(self) -> None: ...

    def _start_interpreter(
        self, module: str, argument: int, pass_fds: tuple[int, ...] = ()
    ) -> subprocess.Popen[bytes]:
        search_path = [PACKAGE.parent, *filter(Path.is_dir, map(Path, sys.path[1:]))]
        environment = {
            **{name: os.environ[name] for name in INHERITED_VARIABLES if name in os.environ},
            **dict.fromkeys(("HOME", "USERPROFILE", "KERAS_HOME", "TMPDIR"), str(self._home)),
            **create_framework_environment(),
            "PYTHONPATH": os.pathsep.join(str(path.resolve()) for path in search_path),
            "PYTHONHASHSEED": "0",
            "PYTHONUTF8": "1",
            "OPENBLAS_NUM_THREADS": "1",
            "OMP_NUM_THREADS": "1",
            # Huge pages make a fork several times cheaper. That outweighs the slower allocator
            # only where the process is large and its cases are quick.
            "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1",
            "PYTHONMALLOC": "malloc" if self._backend in ("tensorflow", "torch") else "pymalloc",
        }
        with self.log_path.open("ab") as log:
            return subprocess.Popen(
                [sys.executable, "-P", "-m", f"{__package__}.{module}", str(argument)],
                stdin=subprocess.PIPE,
                stdout=log if pass_fds else subprocess.PIPE,
                stderr=log,
                cwd=self._home,
                env=environment,
                pass_fds=pass_fds,
                start_new_session=True,  # Only the judge gets Ctrl-C, and kills its children.
            )


class SubprocessLauncher(Launcher):
    """Starts a new interpreter for each request."""

    def spawn_process(self, request: SpawnRequest, warm: bool) -> Process:
        process = _Subprocess(self._start_interpreter("worker", os.getpid()))
        with suppress(BrokenPipeError):  # `wait_until_ready` reports it.
            process.channel.send(msgspec.msgpack.encode((self._backend, self._config, request)))
        return process

    def has_exited(self) -> bool:
        return False

    def close(self) -> None:
        """There is no server."""


class ForkServerLauncher(Launcher):
    """Forks from a cold server, or from a warm one that has already run some ops.

    A warm child starts several times faster, but has lost the framework's thread pools, so it
    deadlocks in code such as a `tf.function`. `Session` then retries in a cold child.
    """

    def __init__(self, backend: BackendName, config: SandboxConfig, home: Path) -> None:
        super().__init__(backend, config, home)
        self._cold = _ServerConnection()
        self._warm: _ServerConnection | None = None
        self._lock = threading.Lock()
        self._cold.parent_socket.send(msgspec.msgpack.encode((backend, config)))
        with self._cold.child_socket as child_socket:
            descriptor = child_socket.fileno()
            self._server = self._start_interpreter("server", descriptor, (descriptor,))

    def spawn_process(self, request: SpawnRequest, warm: bool) -> Process:
        connection = self._connect_warm_server() if warm else self._cold
        with ExitStack() as child_ends, ExitStack() as judge_ends:
            child_reader, judge_writer = _open_pipe(child_ends, judge_ends)
            judge_reader, child_writer = _open_pipe(judge_ends, child_ends)
            connection.request_fork(request, [child_reader, child_writer])
            judge_ends.pop_all()
        return _ForkedProcess(Channel.from_descriptors(judge_reader, judge_writer), connection)

    def has_exited(self) -> bool:
        return self._cold.is_closed()

    def close(self) -> None:
        self._server.kill()  # Its children have SIGKILL as their parent death signal.
        self._server.communicate()
        for connection in filter(None, (self._cold, self._warm)):
            connection.parent_socket.close()

    def _connect_warm_server(self) -> _ServerConnection:
        with self._lock:
            if self._warm is None or self._warm.is_closed():
                warm = _ServerConnection()
                with warm.child_socket:
                    request = SpawnRequest("warm server", str(self._home))
                    self._cold.request_fork(request, [warm.child_socket.fileno()])
                self._warm = warm
            return self._warm


class _ServerConnection:
    """The judge's control socket to one fork server. The server sends nothing back."""

    def __init__(self) -> None:
        self.parent_socket, self.child_socket = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self._released: list[int] = []
        self._lock = threading.Lock()

    def request_fork(self, request: SpawnRequest, descriptors: list[int]) -> None:
        with self._lock:
            released, self._released = self._released, []
        message = msgspec.msgpack.encode((request, released))
        socket.send_fds(self.parent_socket, [message], descriptors)

    def release_child(self, pid: int) -> None:
        with self._lock:
            self._released.append(pid)

    def is_closed(self) -> bool:
        try:
            return not self.parent_socket.recv(1, socket.MSG_DONTWAIT)
        except OSError as error:
            return not isinstance(error, BlockingIOError)


def _open_pipe(reader_cleanup: ExitStack, writer_cleanup: ExitStack) -> tuple[int, int]:
    """A pipe of `PIPE_BYTES`, so that writing a typical message does not block."""
    import fcntl  # Windows has no such module.

    reader, writer = os.pipe()
    reader_cleanup.callback(os.close, reader)
    writer_cleanup.callback(os.close, writer)
    with suppress(OSError):  # The user's quota of pipe buffers is used up.
        fcntl.fcntl(reader, fcntl.F_SETPIPE_SZ, PIPE_BYTES)
    return reader, writer
