"""Runs edited versions of a module's definitions. It holds no expected value."""

from __future__ import annotations
import __future__

import ast
import sys
import textwrap
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from types import CodeType
from typing import Any

from grader.cases import Case
from grader.core import serialization
from grader.core.backend_spec import BackendName
from grader.core.messages import CandidateRequest, CandidateResult
from grader.core.output import CaseOutput
from grader.execution.backends import load_backend
from grader.execution.backends.operations import OPERATIONS_NAME, load_operations
from grader.execution.runner.tracing import RECORD_FUNCTION, Recorder, instrument_definition

MAX_RESPONSE_BYTES = 16 * 2**20
MONITORING_TOOL = 4  # Not one of the ids that `sys.monitoring` reserves.


class StepLimitExceeded(BaseException):
    """Not an `Exception`, so that the candidate's own handlers pass it on."""


class CandidateRunner:
    """`evaluate_case` must look the definitions up in `namespace` on each call."""

    def __init__(
        self,
        namespace: dict[str, Any],
        evaluate_case: Callable[[Case], CaseOutput],
        backend: BackendName,
    ) -> None:
        self._namespace = namespace
        self._evaluate_case = evaluate_case
        self.to_array = load_backend(backend).to_array
        self.step_count = 0  # The jumps, mostly loop iterations, of the last candidate.
        self._step_limit = 0
        namespace[OPERATIONS_NAME] = load_operations(backend)
        if sys.monitoring.get_tool(MONITORING_TOOL) is None:
            sys.monitoring.use_tool_id(MONITORING_TOOL, "step limit")
        sys.monitoring.register_callback(
            MONITORING_TOOL, sys.monitoring.events.JUMP, self._count_step
        )

    def run_candidate(
        self,
        sources: Mapping[str, str],
        cases: Sequence[Case],
        step_limit: int,
        recorder: Recorder | None = None,
    ) -> list[CaseOutput] | None:
        """The outputs with `sources` in place of the definitions, or None if a case raises."""
        self.step_count, self._step_limit = 0, step_limit
        if recorder:
            self._namespace[RECORD_FUNCTION] = recorder.record_value
        try:
            with ExitStack() as stack:
                for name, source in sources.items():
                    stack.enter_context(self._install_definition(name, source, bool(recorder)))
                return [self._evaluate_case(case) for case in cases]
        except BaseException:
            return None

    def _count_step(self, *_: object) -> None:
        self.step_count += 1
        if self.step_count > self._step_limit:
            raise StepLimitExceeded

    @contextmanager
    def _install_definition(self, name: str, source: str, is_traced: bool) -> Iterator[None]:
        class_name, _, function_name = name.rpartition(".")
        module: Any = source
        if class_name:  # `super()` reads the closure variable `__class__`.
            module = (
                f"def bind(__class__):\n{textwrap.indent(source, ' ')}\n return {function_name}"
            )
        if is_traced:
            tree = ast.parse(source)
            instrument_definition(tree.body[0], name)  # type: ignore[arg-type]
            module = ast.parse(module) if class_name else tree
            if class_name:
                module.body[0].body[0] = tree.body[0]
        code = compile(module, "<candidate>", "exec", __future__.annotations.compiler_flag, True)
        _monitor_jumps(code)
        defined: dict[str, Any] = {}
        exec(code, self._namespace, defined)
        if class_name:
            owner = self._namespace[class_name]
            original = vars(owner)[function_name]
            setattr(owner, function_name, defined["bind"](owner))
        else:
            original = self._namespace[name]
            self._namespace[name] = defined[name]
        try:
            yield
        finally:
            if class_name:
                setattr(owner, function_name, original)
            else:
                self._namespace[name] = original


def _monitor_jumps(code: CodeType) -> None:
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            sys.monitoring.set_local_events(MONITORING_TOOL, constant, sys.monitoring.events.JUMP)
            _monitor_jumps(constant)


def run_candidates(runner: CandidateRunner, request: CandidateRequest) -> list[CandidateResult]:
    results = []
    byte_count = 0
    for sources in request.candidates:
        recorder = Recorder(runner.to_array) if request.is_traced else None
        outputs = runner.run_candidate(sources, request.cases, request.step_limit, recorder)
        data = b"" if outputs is None else serialization.encode_message(outputs)
        if byte_count + len(data) > MAX_RESPONSE_BYTES:
            data = b""
        byte_count += len(data)
        values = recorder.summarize_values() if recorder else []
        results.append(CandidateResult(data, runner.step_count, values))
    return results
