"""The request loop of the process that runs student code."""

from __future__ import annotations

from collections.abc import Callable
from types import ModuleType

from grader.cases import Case
from grader.core import serialization
from grader.core.messages import (
    MAX_TEXT,
    CandidateRequest,
    CandidateResult,
    LoadRequest,
    LoadResponse,
    Outcome,
    Request,
    Response,
    RunRequest,
    RunResponse,
    StatementStarted,
)
from grader.core.output import CaseOutput
from grader.execution.backends import load_backend, seed_generators
from grader.execution.runner.calls import bind_case, load_scenarios
from grader.execution.runner.candidates import CandidateRunner, run_candidates
from grader.execution.runner.channel import Channel
from grader.execution.runner.diagnostics import capture_output
from grader.execution.runner.failures import describe_exception, truncate_text
from grader.execution.runner.forbidden import record_forbidden_calls
from grader.execution.runner.loader import load_submission

_request_decoder = serialization.create_decoder(Request)


class _RequestHandler:
    """Holds the loaded submission between requests."""

    def __init__(self, send: Callable[[Response], None]) -> None:
        self._send = send
        self._module = self._scenarios = ModuleType("unloaded")

    def handle_request(self, request: Request) -> Response:
        printed = capture_output()
        if isinstance(request, LoadRequest):
            return self.load_file(request)
        if isinstance(request, CandidateRequest):
            return RunResponse([], candidates=self.run_candidates(request))
        outcomes = evaluate_cases(self._module, self._scenarios, request)
        return RunResponse(outcomes, truncate_text(printed.getvalue(), MAX_TEXT))

    def run_candidates(self, request: CandidateRequest) -> list[CandidateResult]:
        backend = load_backend(request.backend)

        def evaluate_case(case: Case) -> CaseOutput:
            seed_generators()
            return backend.evaluate_case(bind_case(self._module, self._scenarios, case), case)

        runner = CandidateRunner(vars(self._module), evaluate_case, request.backend)
        return run_candidates(runner, request)

    def load_file(self, request: LoadRequest) -> LoadResponse:
        seed_generators()
        try:
            self._scenarios = load_scenarios(request.scenarios)
        except Exception as error:
            return LoadResponse({}, [describe_exception(error)])
        self._module, response = load_submission(
            request, lambda line: self._send(StatementStarted(line))
        )
        return response


def serve_requests(channel: Channel) -> None:
    """Answer the judge's requests until it closes the channel."""

    def send_response(response: Response) -> None:
        channel.send(serialization.encode_message(response))

    handler = _RequestHandler(send_response)
    while True:
        try:
            request = _request_decoder.decode(channel.receive())
        except EOFError:
            return
        send_response(handler.handle_request(request))


def evaluate_cases(module: ModuleType, scenarios: ModuleType, request: RunRequest) -> list[Outcome]:
    backend = load_backend(request.backend)
    outcomes = []
    with record_forbidden_calls(request.forbidden) as forbidden_calls:
        for case in request.cases:
            seed_generators()
            forbidden_calls.clear()
            try:
                output = backend.evaluate_case(bind_case(module, scenarios, case), case)
                outcome = Outcome(output, forbidden_call=next(iter(forbidden_calls), None))
            except BaseException as error:
                outcome = Outcome(failure=describe_exception(error))
            outcomes.append(outcome)
    return outcomes
