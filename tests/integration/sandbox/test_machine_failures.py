"""A shortage on the machine is a `GraderError`. A submission cannot cause or fake one."""

import os
import signal
import subprocess
import sys

import psutil
import pytest

from grader.core.errors import GraderError
from grader.core.paths import BUNDLED
from grader.execution.sandbox.config import SandboxConfig
from grader.execution.sandbox.host import ChildTerminatedError, Sandbox
from tests.support.backends import evaluate_source, run_source

# Prints "ok", the submission's exception type, or the message of the `GraderError`.
SCRIPT = """
import sys
from grader.core.errors import GraderError
from tests.support.backends import run_source
try:
    failure = run_source("numpy", sys.argv[1]).outcomes[0].failure
    print(failure.type if failure else "ok")
except GraderError as error:
    print(error)
"""
UNSHARE = ["unshare", "--map-root-user", "--mount"]
WRITES_LOG = "def f():\n    with open('log', 'w') as file: file.write('x' * 9000)"
IGNORES_ERROR = "def f():\n    try: np.savetxt('log', np.ones(900))\n    except OSError: return 0"


def run_after_setup(setup, source, prefix=()):
    """Run `source` from a new judge process, after the shell command `setup`."""
    command = [*prefix, "sh", "-ec", f'{setup}; exec "$@"', "sh", sys.executable, "-c", SCRIPT]
    environment = {**os.environ, "OPENBLAS_NUM_THREADS": "1"}
    output = subprocess.check_output([*command, source], cwd=BUNDLED, env=environment, text=True)
    return output.strip()


@pytest.mark.parametrize(
    ("source", "free_kib", "expected"),
    [
        (WRITES_LOG, 8, "the machine is short of disk space"),
        (IGNORES_ERROR, 8, "the machine is short of disk space"),
        ("def f(): pass", 8, "ok"),
        (WRITES_LOG, 512, "ok"),
    ],
)
def test_full_disk_is_a_grader_error_for_code_that_writes(tmp_path, source, free_kib, expected):
    mount = f"mount -t tmpfs -o size={free_kib}k tmpfs '{tmp_path}'"
    if subprocess.run(["sh", "-c", " ".join([*UNSHARE, mount])], capture_output=True).returncode:
        pytest.skip("needs a mount namespace")
    output = run_after_setup(f"{mount}; export TMPDIR='{tmp_path}'", source, UNSHARE)
    assert output.startswith(expected)


@pytest.mark.parametrize(
    ("setup", "statement", "resource"),
    [
        ("ulimit -n 64", "[open(np.__file__) for _ in range(100)]", "file descriptors"),
        ("ulimit -d 600000", "np.empty(700 * 2**20, 'u1')", "memory"),
    ],
)
def test_shortage_within_the_limits_is_a_grader_error(setup, statement, resource):
    source = f"def f(): {statement}"
    assert run_source("numpy", source).outcomes[0].failure is None
    assert run_after_setup(setup, source).startswith(f"the machine is short of {resource}")


@pytest.mark.parametrize(
    ("statement", "exception_type"),
    [
        ("raise OSError(28, 'No space left on device')", "OSError"),
        ("raise OSError(24, 'Too many open files')", "OSError"),
        ('raise RuntimeError("can\'t start new thread")', "RuntimeError"),
        ("raise MemoryError", "MemoryError"),
        ("[open(np.__file__) for _ in range(1000)]", "OSError"),
        ("bytearray(2**33)", "MemoryError"),
    ],
)
def test_faked_or_own_shortage_is_the_submissions_error(statement, exception_type):
    assert run_source("numpy", f"def f(): {statement}").outcomes[0].failure.type == exception_type


@pytest.fixture
def sandbox():
    sandbox = Sandbox(SandboxConfig())
    yield sandbox
    sandbox.close()


def test_transient_shortage_is_retried(sandbox, tmp_path, monkeypatch):
    flag = tmp_path / "shortage"
    flag.touch()
    monkeypatch.setattr(sandbox, "check_resources", lambda *_: flag.unlink())
    source = f"import os\ndef f():\n    if os.path.exists({str(flag)!r}): raise MemoryError\n    return 1"
    assert evaluate_source("numpy", source, sandbox=sandbox).value == 1


def test_dead_fork_server_is_restarted(sandbox):
    other_processes = set(psutil.Process().children())
    assert evaluate_source("numpy", "def f(): return 1", sandbox=sandbox).value == 1
    (server,) = set(psutil.Process().children()) - other_processes
    server.send_signal(signal.SIGKILL)
    os.waitid(os.P_PID, server.pid, os.WEXITED | os.WNOWAIT)
    assert evaluate_source("numpy", "def f(): return 2", sandbox=sandbox).value == 2


def test_closed_sandbox_gives_no_verdict(sandbox):
    sandbox.close()
    with pytest.raises(GraderError, match="closed"):
        run_source("numpy", "def f(): pass", sandbox=sandbox)


@pytest.mark.parametrize(
    ("statement", "reason"),
    [
        ("while True: pass", "time"),
        ("sum(range(10**15))", "time"),
        ("import ctypes; ctypes.string_at(0)", "crash"),
    ],
)
def test_terminated_child_leaves_its_stack_and_output(statement, reason):
    source = f"def g():\n    {statement}\ndef f():\n    print('step 1')\n    g()"
    with pytest.raises(ChildTerminatedError) as raised:
        run_source("numpy", source, cpu_seconds=0.2)
    error = raised.value
    assert (error.reason, error.printed, error.lines) == (reason, "step 1\n", [3, 6])


def test_child_that_ignores_sigterm_is_killed():
    source = "import signal\ndef f():\n    signal.signal(signal.SIGTERM, signal.SIG_IGN)\n    while True: pass"
    with pytest.raises(ChildTerminatedError) as raised:
        run_source("numpy", source, cpu_seconds=0.2)
    assert raised.value.reason == "time"
