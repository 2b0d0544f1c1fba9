"""One submission in the sandbox. A child that terminates is replaced, and the file reloaded."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Self

import msgspec

from grader.core import serialization
from grader.core.backend_spec import BackendName
from grader.core.errors import GraderError
from grader.core.exercise import Limits
from grader.core.messages import LoadRequest, LoadResponse, Response, RunResponse, StatementStarted
from grader.execution.environment import is_backend_installed
from grader.execution.sandbox.child_handle import Child, ChildTerminatedError
from grader.execution.sandbox.host import Sandbox
from grader.execution.sandbox.probe import FATAL_RESOURCES, Resource, find_reported_shortages
from grader.execution.sandbox.watchdog import Budget

MAX_FATAL_STATEMENTS = 5
FRAMEWORK_IMPORT = re.compile(
    r"^[ \t]*(?:from|import(?: [\w. ]+,)*) +(tensorflow|keras|torch|jax)\b", re.MULTILINE
)
BACKEND_OF_MODULE: dict[str, BackendName] = {
    "tensorflow": "tensorflow",
    "keras": "tensorflow",
    "torch": "torch",
    "jax": "jax",
}

_response_decoder = serialization.create_decoder(Response)


class Session:
    """Raises `GraderError` when the machine, and not the submission, causes a failure."""

    def __init__(
        self, sandbox: Sandbox, limits: Limits, load: LoadRequest, backend: BackendName
    ) -> None:
        self._sandbox = sandbox
        self._limits = limits
        self._load = load
        self._backend = _choose_server(backend, load.source)
        self._warm = True
        self._child: Child | None = None
        self._cleanup = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.terminate_child()

    def start(self) -> LoadResponse:
        """Load the file in a new child, skipping the top-level statements that terminate one."""
        is_retry = False
        while True:
            self.terminate_child()
            child = self._child = self._cleanup.enter_context(
                self._sandbox.open_child(self._limits.memory_mb, self._warm, self._backend)
            )
            line = 0
            try:
                request = serialization.encode_message(self._load)
                child.send(request, Budget(self._limits.cpu_seconds))
                while isinstance(reply := _receive_response(child), StatementStarted):
                    line = reply.line
                if (
                    not isinstance(reply, LoadResponse)
                    or reply.functions.keys() != self._load.blanks.keys()
                ):
                    raise child.create_protocol_error()
                child.stop_timer()
            except ChildTerminatedError as error:
                skipped_lines = self._load.skipped_lines
                if self._handle_termination(error, is_retry):
                    is_retry = error.reason != "stall"
                elif line not in (0, *skipped_lines) and len(skipped_lines) < MAX_FATAL_STATEMENTS:
                    skipped_lines.append(line)
                else:
                    raise
            else:
                if not self._check_machine(find_reported_shortages(reply.failures), is_retry):
                    return reply
                is_retry = True

    def run(self, request: bytes, case_count: int, budget: Budget) -> RunResponse:
        """Run an encoded `RunRequest`. Raises `ChildTerminatedError` if it terminates the child."""
        initial_seconds = budget.seconds
        is_retry = False
        while True:
            if self._child is None:
                self.start()
            child = self._child
            assert child is not None
            budget.seconds = initial_seconds
            try:
                child.send(request, budget)
                reply = _receive_response(child)
                if not isinstance(reply, RunResponse) or len(reply.outcomes) != case_count:
                    raise child.create_protocol_error()
                child.stop_timer()
            except ChildTerminatedError as error:
                if not self._handle_termination(error, is_retry):
                    raise
                is_retry = error.reason != "stall"
            else:
                failures = [outcome.failure for outcome in reply.outcomes if outcome.failure]
                if not self._check_machine(find_reported_shortages(failures), is_retry):
                    return reply
                is_retry = True

    def terminate_child(self) -> None:
        """Make the next request start from a new child."""
        self._child = None
        self._cleanup.close()

    def _handle_termination(self, error: ChildTerminatedError, is_retry: bool) -> bool:
        """Discard the child. Returns whether the request must be repeated in a new one."""
        try:
            if error.reason == "stall":
                self._warm = False
                return True
            if error.reason in ("crash", "exit"):
                return self._check_machine(FATAL_RESOURCES, is_retry)
            return error.reason == "time" and self._check_machine((), is_retry)
        finally:
            self.terminate_child()

    def _check_machine(self, suspected: Sequence[Resource], is_retry: bool) -> bool:
        """Raise `GraderError` for a shortage. Returns whether the request must be repeated.

        A shortage may end before the probe runs, so only a repeated failure is the submission's.
        """
        assert self._child is not None
        if self._child.has_used_full_disk():
            raise GraderError("the machine is short of disk space in its temporary directory")
        if not suspected:
            return False
        if not is_retry:
            self._child.kill()  # The probe must not compete with it.
            self.terminate_child()
        self._sandbox.check_resources(suspected, self._limits.memory_mb, self._backend)
        return not is_retry


def _choose_server(backend: BackendName, source: str) -> BackendName:
    """An answer to a NumPy exercise may import a framework, which must not cost it any time."""
    if backend == "numpy" and (match := FRAMEWORK_IMPORT.search(source)):
        imported = BACKEND_OF_MODULE[match[1]]
        return imported if is_backend_installed(imported) else backend
    return backend


def _receive_response(child: Child) -> Response:
    data = child.receive()
    try:
        return _response_decoder.decode(data)  # type: ignore[no-any-return]
    except (msgspec.DecodeError, ValueError, TypeError, OverflowError, RecursionError):
        raise child.create_protocol_error() from None
