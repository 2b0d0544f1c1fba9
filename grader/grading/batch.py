"""Grades a class's new and changed files concurrently."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from itertools import islice

from grader.core.errors import GraderError
from grader.core.verdict import Verdict

# A fingerprint, with its verdict or the error that kept it from getting one.
type Graded = tuple[str, Verdict | GraderError]


def grade_all(
    grade: Callable[[str], Verdict], sources: Mapping[str, str], jobs: int
) -> Iterator[Graded]:
    """Grade `sources`, which are keyed by fingerprint, and yield them as they finish."""

    def grade_one(fingerprint: str) -> Graded:
        try:
            return fingerprint, grade(sources[fingerprint])
        except GraderError as error:
            return fingerprint, error

    pool = ThreadPoolExecutor(jobs)
    pending = iter(sources)

    def submit_next(count: int) -> Iterable[Future[Graded]]:
        return [pool.submit(grade_one, fingerprint) for fingerprint in islice(pending, count)]

    try:
        running = set(submit_next(2 * jobs))
        while running:
            done, running = wait(running, return_when=FIRST_COMPLETED)
            running.update(submit_next(len(done)))
            yield from (future.result() for future in done)
    finally:
        # After Ctrl-C, closing the sandbox is what ends the threads that are still running.
        pool.shutdown(wait=False, cancel_futures=True)
