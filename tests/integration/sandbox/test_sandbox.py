"""The sandbox's guards, on every backend, against files and servers that the test creates."""

import os
import socket
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from grader.core.errors import UsageError
from grader.core.paths import BUNDLED
from grader.execution.sandbox import host
from grader.execution.sandbox.config import SandboxConfig
from grader.execution.sandbox.readable import exclude_paths
from tests.support.answers import TOY_COURSE
from tests.support.backends import ALL_BACKENDS, evaluate_source, run_source

IMPORTS = "import ctypes, fcntl, mmap, os, resource, signal, socket, subprocess, sys, threading\n"


@pytest.fixture(params=ALL_BACKENDS)
def backend(request):
    return request.param


def run_statements(backend, code):
    """Run `code` in a child. Returns its first printed line, its exception's name, or "allowed"."""
    body = textwrap.indent(f"{code}\nprint('allowed')", "    ")
    response = run_source(backend, f"{IMPORTS}def f():\n{body}")
    failure = response.outcomes[0].failure
    return failure.type if failure else response.printed.splitlines()[0]


def test_cannot_read_private_files(backend, tmp_path):
    classmate = tmp_path / "classmate.py"
    classmate.touch()
    solutions = [TOY_COURSE / "reference/toy.py", BUNDLED / "reference/yolo3/loss_terms.py"]
    judge = [f"/proc/{os.getpid()}/{name}" for name in ("environ", "mem", "cmdline")]
    for path in [*solutions, TOY_COURSE / "exercises/toy/exercise.toml", classmate, *judge]:
        assert run_statements(backend, f"open({str(path)!r}, 'rb')") == "PermissionError", path
    for directory in (tmp_path, BUNDLED, "/proc", ".."):
        code = f"os.listdir({str(directory)!r})"
        assert run_statements(backend, code) == "PermissionError", directory
    assert run_statements(backend, "import reference.yolo3") != "allowed"


def test_inherits_only_its_channel_and_diagnostics_file(backend):
    code = (
        "def is_open(n):\n    try: return bool(os.fstat(n))\n    except OSError: return False\n"
        "print(sum(map(is_open, range(3, 256))))"
    )
    assert run_statements(backend, code) == "3"


def test_sees_no_gpu(backend):
    code = "print(os.environ['CUDA_VISIBLE_DEVICES'], os.environ['JAX_PLATFORMS'])"
    assert run_statements(backend, code) == "-1 cpu"


def test_inherits_no_environment_variable(monkeypatch):
    monkeypatch.setenv("CANVAS_TOKEN", "hunter2")
    sandbox = host.Sandbox(SandboxConfig())
    names = evaluate_source("numpy", "import os\ndef f(): return [*os.environ]", sandbox=sandbox)
    sandbox.close()
    assert "HOME" in names.value
    assert "CANVAS_TOKEN" not in names.value


@pytest.mark.parametrize(
    "code",
    [
        "open(path, 'w')",
        "open(path, 'a')",
        "open(path + '.new', 'x')",
        "os.open(path, os.O_RDONLY | os.O_TRUNC)",
        "os.truncate(path, 0)",
        "os.remove(path)",
        "os.rename(path, 'here')",
        "os.link(path, 'here')",
        "os.symlink(path, 'here')",
        "os.mkdir(path + '.new')",
        "os.chmod(path, 0o777)",
        "os.chown(path, 1, 1)",
        "os.utime(path, (0, 0))",
        "os.setxattr(path, 'user.mark', b'1')",
    ],
)
def test_cannot_change_files(backend, tmp_path, code):
    path = tmp_path / "grades.csv"
    path.write_text("kept")
    before = path.stat()
    assert run_statements(backend, f"path = {str(path)!r}\n{code}") == "PermissionError"
    assert path.stat() == before
    assert list(tmp_path.iterdir()) == [path]


def test_has_an_empty_scratch_directory(backend):
    code = "print(os.listdir())\nopen('note', 'w').write('x')"
    assert [run_statements(backend, code), run_statements(backend, code)] == ["[]", "[]"]
    assert run_statements(backend, "open('note', 'w').write('x')") == "allowed"


def test_cannot_open_sockets(backend):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        code = f"socket.socket().connect({server.getsockname()})"
        assert run_statements(backend, code) == "PermissionError"
        with pytest.raises(BlockingIOError):
            server.accept()
    for code in ("socket.socket(type=socket.SOCK_DGRAM)", "socket.socket(socket.AF_UNIX)"):
        assert run_statements(backend, code) == "PermissionError"


@pytest.mark.parametrize(
    "code",
    [
        "os.fork() or os._exit(0)",
        "subprocess.run([sys.executable, '-V'])",
        "os.execv(sys.executable, ['python', '-V'])",
        "os.posix_spawn(sys.executable, ['python', '-V'], {})",
        "os.setsid()",
        "os.nice(1)",
        "resource.prlimit(0, resource.RLIMIT_NOFILE, (9, 9))",
        "mmap.mmap(-1, 2**20)",
    ],
)
def test_cannot_start_programs_or_change_its_limits(backend, code):
    assert run_statements(backend, code) == "PermissionError"


def test_cannot_signal_other_processes(backend):
    with subprocess.Popen(
        [sys.executable, "-c", "input()"], stdin=subprocess.PIPE
    ) as other_process:
        for code in (
            f"os.kill({other_process.pid}, signal.SIGKILL)",
            f"fcntl.fcntl(0, fcntl.F_SETOWN, {other_process.pid})",
            f"resource.prlimit({other_process.pid}, resource.RLIMIT_CPU, (0, 0))",
        ):
            assert run_statements(backend, code) == "PermissionError"
        other_process.communicate(b"\n")
    assert other_process.returncode == 0


def test_sandbox_refuses_to_start_without_confinement(monkeypatch):
    monkeypatch.setattr(host, "find_confinement_error", lambda: "this kernel has no Landlock")
    with pytest.raises(UsageError, match=r"no Landlock.*WSL 2.*--unconfined"):
        host.Sandbox(SandboxConfig())


def test_denied_path_among_the_libraries_is_excluded(tmp_path):
    for name in ("numpy/a.py", "course/reference/a.py", "course/notes.txt"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "link").symlink_to(tmp_path / "course")
    allowed = {
        path.relative_to(tmp_path)
        for path in exclude_paths(tmp_path, {tmp_path / "course/reference"})
    }
    assert allowed == {Path("numpy"), Path("course/notes.txt")}
