"""A child for systems without fork or Landlock: a new interpreter on its standard pipes."""

import os
import sys
import threading
import time

import msgspec
import psutil

from grader.core.backend_spec import BackendName
from grader.execution.runner.channel import Channel
from grader.execution.sandbox.config import SandboxConfig, SpawnRequest
from grader.execution.sandbox.startup import import_backend, prepare_process, run_role

JUDGE_POLL_SECONDS = 0.5


def _exit_with_judge(judge: psutil.Process) -> None:
    while judge.is_running() and judge.status() != psutil.STATUS_ZOMBIE:
        time.sleep(JUDGE_POLL_SECONDS)
    os._exit(0)


def main() -> None:
    channel = Channel.from_descriptors(os.dup(0), os.dup(1))
    null = os.open(os.devnull, os.O_RDWR)
    os.dup2(null, 0)
    os.dup2(null, 1)
    judge = psutil.Process(int(sys.argv[1]))
    threading.Thread(target=_exit_with_judge, args=[judge], daemon=True).start()
    backend, config, request = msgspec.msgpack.decode(
        channel.receive(), type=tuple[BackendName, SandboxConfig, SpawnRequest]
    )
    if request.role != "probe":
        import_backend(backend, config)
    prepare_process(request)
    run_role(request, channel)
    os._exit(0)


if __name__ == "__main__":
    main()
