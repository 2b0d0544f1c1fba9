"""The server's queue, with a grader that runs nothing."""

import asyncio
from types import SimpleNamespace

import pytest

from grader.classroom.store import Store
from grader.core.errors import GraderError
from grader.services import attempt_queue, grading_plan
from grader.services.grading_plan import Download
from grader.services.scheduler import FairScheduler
from tests.support.store_factories import (
    AUTHOR,
    EXERCISE,
    enroll_members,
    make_member,
    make_submission,
    make_verdict,
    read_scores,
)

LAB = SimpleNamespace(name=EXERCISE)


class FakeGrader:
    """A source is its score, or `fails`. Hints wait for `hints_allowed`."""

    options = None

    def __init__(self):
        self.hints_allowed = asyncio.Event()

    async def prepare_exercise(self, exercise, retry=False):
        return True

    async def grade_source(self, exercise, source, on_scored=None):
        if source == "fails":
            raise GraderError("accept.py raised KeyError")
        if on_scored:
            on_scored(make_verdict(int(source)))
        await self.hints_allowed.wait()
        return make_verdict(int(source), "a hint")


@pytest.fixture
def store(tmp_path, monkeypatch):
    for module in (attempt_queue, grading_plan):
        monkeypatch.setattr(module, "compute_fingerprint", lambda _, source, __: source)
    with Store(tmp_path) as store:
        yield store


@pytest.fixture
def queue(store):
    return attempt_queue.AttemptQueue(store, FakeGrader(), FairScheduler(1), None)


def test_grader_failure_gives_no_verdict_and_does_not_block_the_student(store, queue):
    [mara] = enroll_members(store, make_member("mara"))

    async def submit_attempts():
        queue.grader.hints_allowed.set()
        for source in ["fails"] * attempt_queue.MAX_QUEUED_ATTEMPTS + ["70"]:
            id = await queue.submit_attempt(LAB, mara, make_submission("mara", source))
            while source == "fails" and queue.get_stage(id) != "delayed":
                await asyncio.sleep(0.001)
        await queue.wait_for_verdict(id, 60)

    asyncio.run(submit_attempts())
    assert (read_scores(store), store.count_ungraded()) == ({"mara": 70}, 3)


def test_scores_arrive_before_hints_and_are_not_stored(store, queue):
    [mara] = enroll_members(store, make_member("mara"))

    async def submit_attempt():
        id = await queue.submit_attempt(LAB, mara, make_submission("mara", "70"))
        assert await queue.wait_for_verdict(id, 60, accepts_early_verdict=True) == make_verdict(70)
        assert store.attempts.get_attempt(id).verdict is None
        queue.grader.hints_allowed.set()
        await queue.wait_for_verdict(id, 60)
        assert store.attempts.get_attempt(id).verdict == make_verdict(70, "a hint")

    asyncio.run(submit_attempt())


def test_download_is_graded_past_a_failing_file(store, queue):
    queue.grader.hints_allowed.set()
    download = Download("a.zip", [make_submission("al", "fails"), make_submission("bo", "60")])
    progress = []
    outcome = asyncio.run(
        queue.grade_download(AUTHOR, LAB, download, lambda *p: progress.append(p))
    )
    assert (outcome.ungraded_students, read_scores(store)) == (["al"], {"bo": 60})
    assert progress == [(0, 2), (1, 2), (2, 2)]
