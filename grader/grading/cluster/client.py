"""Submits a class's files to a Dask scheduler, and collects their verdicts."""

from __future__ import annotations

import logging
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from typing import Any

from grader import __version__
from grader.core.errors import GraderError, UsageError
from grader.core.paths import BUNDLED
from grader.course.exercise import Exercise
from grader.grading.answer_key.cache import compute_exercise_digest
from grader.grading.batch import Graded
from grader.grading.cluster import worker
from grader.grading.grader import Options

MAX_PENDING_FUTURES = 512
CONNECT_TIMEOUT_SECONDS = 10
POLL_INTERVAL_SECONDS = 3  # How often to look for workers that have joined.
WORKER_TIMEOUT_SECONDS = 1800  # How long a cluster may have no worker, as while SLURM queues them.

log = logging.getLogger(__name__)


def grade_on_cluster(
    address: str, exercise: Exercise, sources: Mapping[str, str], options: Options
) -> Iterator[Graded]:
    """Like `batch.grade_all`. Dask reruns the files of a worker that dies."""
    try:
        import distributed
    except ImportError:
        raise UsageError(
            "--scheduler needs the `cluster` extra: make setup EXTRAS=cluster"
        ) from None
    job = worker.Job(
        version=__version__,
        course=None if exercise.course == BUNDLED else exercise.course,
        exercise=exercise.name,
        source_digest=exercise.digest,
        full_digest=compute_exercise_digest(exercise),
        options=options,
    )
    logging.getLogger("distributed").setLevel(
        logging.CRITICAL
    )  # Its errors reach us as exceptions.
    try:
        client = distributed.Client(address, timeout=CONNECT_TIMEOUT_SECONDS)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise UsageError(f"cannot reach the scheduler at {address}: {error}") from None
    with client:
        registry = _WorkerRegistry(client, job)
        unsubmitted = iter(sources)
        fingerprints: dict[Any, str] = {}  # By pending future.
        submit = partial(
            client.submit, worker.grade_source, job, resources={job.resource: 1}, pure=False
        )
        while True:
            # Dask does not reschedule a task that found no worker when one gains the resource.
            unassigned = (
                _list_unassigned(client, fingerprints) if registry.register_workers() else []
            )
            if unassigned:
                client.cancel(unassigned)
            cancelled = [fingerprints.pop(future) for future in unassigned]
            capacity = MAX_PENDING_FUTURES - len(fingerprints)
            for fingerprint in islice(chain(cancelled, unsubmitted), capacity):
                fingerprints[submit(sources[fingerprint])] = fingerprint
            if not fingerprints:
                return
            with suppress(TimeoutError):
                distributed.wait(list(fingerprints), POLL_INTERVAL_SECONDS, "FIRST_COMPLETED")
            for future in [future for future in fingerprints if future.done()]:
                # A result that was lost with its worker is pending again, and must not block.
                with suppress(TimeoutError):
                    result = _get_result(future)
                    yield fingerprints.pop(future), result


def _list_unassigned(client: Any, futures: Iterable[Any]) -> list[Any]:
    assigned = {key for keys in client.processing().values() for key in keys}
    return [future for future in futures if not future.done() and future.key not in assigned]


def _get_result(future: Any) -> Any:
    try:
        return future.result(timeout=POLL_INTERVAL_SECONDS)
    except TimeoutError:
        raise
    except Exception as error:
        return error if isinstance(error, GraderError) else GraderError(f"on the cluster: {error}")


class _WorkerRegistry:
    """Registers the workers that can run the job, and reports the others."""

    def __init__(self, client: Any, job: worker.Job) -> None:
        self._client = client
        self._job = job
        self._logged_messages: set[str] = set()
        self._addresses: set[str] = set()
        self._next_poll_time = 0.0
        self._last_worker_time = time.monotonic()

    def register_workers(self) -> bool:
        """Whether any worker is new since the last call."""
        if (now := time.monotonic()) < self._next_poll_time:
            return False
        self._next_poll_time = now + POLL_INTERVAL_SECONDS
        if self._client.status != "running":
            raise GraderError("the scheduler has disconnected. Run again to grade the rest")
        errors = self._client.run(worker.register_worker, self._job, on_error="return")
        previous = self._addresses
        self._addresses = {address for address, error in errors.items() if error is None}
        # A worker that has just died gives an OSError.
        refusals = {
            a: error for a, error in errors.items() if error and not isinstance(error, OSError)
        }
        for address, error in refusals.items():
            self._log_once(f"refused the worker {address}: {error}")
        if self._addresses:
            self._last_worker_time = now
        elif refusals:
            raise UsageError("every worker of the cluster was refused")
        elif now - self._last_worker_time > WORKER_TIMEOUT_SECONDS:
            raise GraderError(
                f"the cluster has had no worker for {WORKER_TIMEOUT_SECONDS // 60} minutes"
            )
        else:
            self._log_once("waiting for a worker to join the cluster")
        return not self._addresses <= previous

    def _log_once(self, message: str) -> None:
        if message not in self._logged_messages:
            self._logged_messages.add(message)
            log.warning("grader: %s", message)
