"""The web page's parts that need no server."""

import ast
import asyncio
import shutil

import pytest
from msgspec import structs

from grader.classroom.store import Store
from grader.cli import main
from grader.core.errors import UsageError
from grader.core.paths import BUNDLED
from grader.course.exercise import Exercise, load_course, load_exercise
from grader.course.stubs import localize_stub
from grader.execution.isolation import IsolationMode, choose_trusted_code_mode
from grader.services.enrollment import get_link
from grader.services.scheduler import FairScheduler
from grader.web import limits
from grader.web.address import Address, normalize_public_url
from grader.web.auth import TokenAuthenticator
from grader.web.levels import load_levels
from tests.support.answers import TOY_COURSE
from tests.support.web_server import ROSTER

SLOW_SECONDS = 0.05


class JobQueue:
    """Jobs that last until the test ends them."""

    def __init__(self, lane_width, slow_seconds):
        self.scheduler, self.running, self.tasks = FairScheduler(lane_width, slow_seconds), [], {}

    async def add_jobs(self, *labels):
        """A label is the student's letter and a number."""
        for label in labels:
            self.tasks[label] = asyncio.create_task(self._run_job(label))
        await self._run_ready_tasks()

    async def end_job(self, label):
        self.tasks[label].cancel()
        await self._run_ready_tasks()

    async def _run_ready_tasks(self):
        for _ in range(5):
            await asyncio.sleep(0)

    async def _run_job(self, label):
        async with self.scheduler.acquire_slot(label[0]):
            self.running.append(label)
            try:
                await asyncio.Event().wait()
            finally:
                self.running.remove(label)


async def wait_for_running(queue, job_count):
    async with asyncio.timeout(60):
        while len(queue.running) < job_count:
            await asyncio.sleep(0.01)


def test_scheduler_alternates_between_owners():
    async def run_scenario():
        queue, order = JobQueue(lane_width=1, slow_seconds=600), []
        await queue.add_jobs("a1", "a2", "a3", "b1", "c1", "d1")
        await queue.end_job("d1")  # A cancelled job leaves the others in order.
        while queue.running:
            [label] = queue.running
            order.append(label)
            await queue.end_job(label)
        return order

    assert asyncio.run(run_scenario()) == ["a1", "b1", "c1", "a2", "a3"]


def test_slow_jobs_wait_for_each_other_only():
    async def run_scenario():
        queue = JobQueue(lane_width=1, slow_seconds=SLOW_SECONDS)
        await queue.add_jobs("a1", "a2", "b1")
        await wait_for_running(queue, 2)
        await asyncio.sleep(2 * SLOW_SECONDS)
        await queue.end_job("a1")
        await queue.add_jobs("c1")
        assert queue.running == ["b1", "c1"]
        await queue.end_job("c1")
        await queue.end_job("b1")
        assert queue.running == ["a2"]

    asyncio.run(run_scenario())


def test_slow_jobs_are_limited_by_capacity():
    async def run_scenario():
        queue = JobQueue(lane_width=1, slow_seconds=0.001)
        await queue.add_jobs(*(f"{student}1" for student in "abcdefgh"))
        await wait_for_running(queue, queue.scheduler.capacity)
        await asyncio.sleep(SLOW_SECONDS)
        return queue.running[:]

    assert asyncio.run(run_scenario()) == ["a1", "b1", "c1", "d1"]


def test_rate_limiter_is_per_user_refills_and_weighs_size(monkeypatch):
    now = 1000.0
    monkeypatch.setattr(limits.time, "monotonic", lambda: now)
    limiter = limits.RateLimiter(burst=3, tokens_per_second=0.5)
    assert [limiter.acquire_tokens("ada") for _ in range(5)] == [0, 0, 0, 2, 2]
    assert [limiter.acquire_tokens("max", size=10**9), limiter.acquire_tokens("max")] == [0, 2]
    now += 2
    assert [limiter.acquire_tokens("ada"), limiter.acquire_tokens("ada")] == [0, 2]


@pytest.mark.parametrize(
    ("bound_host", "header", "allowed"),
    [
        ("127.0.0.1", "localhost:8000", True),
        ("127.0.0.1", "[::1]:8000", True),
        ("127.0.0.1", "LAB.example.edu", True),
        ("127.0.0.1", "192.0.2.7:8000", False),
        ("127.0.0.1", "localhost.other.example", False),
        ("127.0.0.1", "localhost:1@other.example", False),
        ("127.0.0.1", "", False),
        ("0.0.0.0", "192.0.2.7:8000", True),
        ("0.0.0.0", "other.example:8000", False),
    ],
)
def test_allows_host_accepts_own_names_only(bound_host, header, allowed):
    assert Address("https://lab.example.edu", bound_host, 8000).allows_host(header) == allowed


def test_public_url_is_normalized_to_origin():
    assert normalize_public_url("HTTPS://Lab.example.edu:443/") == "https://lab.example.edu"
    for url in ("lab.example.edu", "https://lab.example.edu/grader", "ftp://lab.example.edu"):
        with pytest.raises(UsageError, match="--url"):
            normalize_public_url(url)


@pytest.mark.parametrize("option", [["--host", "0.0.0.0"], ["--url", "https://lab.example.edu"]])
def test_public_address_requires_roster(tmp_path, capsys, option):
    assert main(["serve", "--out", str(tmp_path / "out"), *option]) == 2
    assert "needs --roster" in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_class_requires_sandbox_but_practice_does_not(tmp_path, monkeypatch, capsys):
    for module in ("grader.execution.isolation", "grader.execution.sandbox.host"):
        monkeypatch.setattr(f"{module}.find_confinement_error", lambda: "the sandbox needs Linux")
    command = ["serve", "--out", str(tmp_path), "--course", str(TOY_COURSE), "--port", "0"]
    assert choose_trusted_code_mode(IsolationMode.CONFINED) is IsolationMode.TRUSTED
    with Store(tmp_path) as store:
        authenticator = TokenAuthenticator(store, is_class=False, is_confined=False)
        token = get_link(store, authenticator.practice_student).removeprefix("/join/")
        assert authenticator.find_user("") is None
        assert authenticator.find_user(token).student.key == "practice"

    (tmp_path / "roster.csv").write_text(ROSTER, encoding="utf-8")
    assert main([*command, "--roster", str(tmp_path / "roster.csv")]) == 2
    assert "--unconfined" in capsys.readouterr().err


def test_exercise_that_fails_to_load_is_skipped(tmp_path, caplog):
    course = shutil.copytree(TOY_COURSE, tmp_path / "course")
    (shutil.copytree(course / "exercises/toy", course / "exercises/draft") / "stub.py").unlink()
    (course / "exercises/toy/lesson.zh.md").unlink()
    levels = load_levels(course)
    assert list(levels) == ["toy"]
    assert "draft is left out" in caplog.text
    assert levels["toy"].lessons["zh"] == levels["toy"].lessons["en"]


def split_docstrings(source):
    tree, docstrings = ast.parse(source), {}
    for function in tree.body:
        if isinstance(function, ast.FunctionDef) and (text := ast.get_docstring(function)):
            docstrings[function.name] = text
            del function.body[0]
    return docstrings, ast.dump(tree)


def test_chinese_stub_differs_in_docstrings_only():
    toy = load_exercise(TOY_COURSE, "toy")
    docstrings = ['引号 """ 和 \\n', '以引号结尾"', ""]
    tasks = [structs.replace(task, doc_zh=d) for task, d in zip(toy.tasks, docstrings, strict=True)]
    toy = Exercise(toy.course, toy.name, structs.replace(toy.settings, tasks=tasks))
    for exercise in (toy, *load_course(BUNDLED)):
        assert localize_stub(exercise, "en") == exercise.stub
        english, code = split_docstrings(exercise.stub)
        chinese, same_code = split_docstrings(localize_stub(exercise, "zh"))
        assert same_code == code
        for task in exercise.tasks:
            assert chinese[task.name].strip() == (task.doc_zh.strip() or english[task.name])
