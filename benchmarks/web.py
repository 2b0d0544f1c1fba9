"""`grader serve` over loopback: one evaluation, a class under load while staff export, and a kill."""

from __future__ import annotations

import csv
import http.client
import json
import random
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from importlib import import_module
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from grader.classroom.store import Store
from grader.core.paths import BUNDLED

EXERCISE = "yolov3_loss"
API = f"/api/levels/{EXERCISE}"
STUDENT_COUNT, INTERVAL_SECONDS, ROUND_COUNT = 300, 30.0, 2
SINGLE_EVALUATION_COUNT = 11
EXPORT_INTERVAL_SECONDS = 5
KILL_BURST_SIZE = 30  # Attempts that are sent together just before the kill.
START_TIMEOUT_SECONDS, VERDICT_TIMEOUT_SECONDS = 90, 10


class Browser:
    """Makes the requests that a page makes."""

    def __init__(self, link: str) -> None:
        self.acknowledged_sources: list[str] = []
        self._address, self._cookie, self._draft_version = urlsplit(link), "", 0
        self.send_request("GET", self._address.path)

    def submit_source(self, source: str) -> Any:
        attempt = self.send_request("POST", f"{API}/attempts", source)
        self.acknowledged_sources += [source] * ("id" in attempt)
        return attempt

    def time_evaluation(
        self, source: str, timeout: float = VERDICT_TIMEOUT_SECONDS
    ) -> float | None:
        """The seconds from pressing Evaluate to the verdict with its hints, if that comes in time."""
        draft = self.send_request("PUT", f"{API}/draft?replaces={self._draft_version}", source)
        self._draft_version = draft.get("version", 0)
        start = time.perf_counter()
        attempt = self.submit_source(source)
        while "stage" in attempt and time.perf_counter() - start < timeout:
            if attempt["stage"] == "done":
                return time.perf_counter() - start
            attempt = self.send_request("GET", f"{API}/attempts/{attempt['id']}?after=scored")
        return None

    def send_request(self, method: str, path: str, body: str = "") -> Any:
        headers = {"Cookie": self._cookie, "Content-Type": "application/x-www-form-urlencoded"}
        with closing(http.client.HTTPConnection(self._address.netloc, timeout=60)) as connection:
            connection.request(method, path, body.encode(), headers)
            response = connection.getresponse()
            self._cookie = response.getheader("Set-Cookie", self._cookie).partition(";")[0]
            return json.loads(response.read() or "{}")


def measure(
    student_count: int = STUDENT_COUNT,
    interval_seconds: float = INTERVAL_SECONDS,
    round_count: int = ROUND_COUNT,
) -> list[tuple[str, str]]:
    answers = import_module("tests.support.answers")
    labelled = [answers.make_labelled_file(answer["id"]) for answer in answers.LABELLED]
    correct, generator = answers.make_loss_file(), random.Random(0)
    # A comment makes each file distinct, so that no stored verdict serves twice.
    sources = [
        [f"{generator.choice(labelled)}# {student} {index}\n" for index in range(round_count)]
        for student in range(student_count)
    ]
    offsets = [generator.uniform(0, interval_seconds) for _ in range(student_count)]

    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(student_count + 1) as pool:
        directory = Path(scratch) / "out"
        with _run_server(directory, student_count + 1) as links:
            instructor, first, *students = map(Browser, links)
            if first.time_evaluation(correct, START_TIMEOUT_SECONDS) is None:
                raise RuntimeError(f"the server gave no verdict within {START_TIMEOUT_SECONDS} s")
            single_seconds = [
                first.time_evaluation(f"{correct}# {index}\n") or VERDICT_TIMEOUT_SECONDS
                for index in range(SINGLE_EVALUATION_COUNT)
            ]
            start, finished = time.perf_counter(), threading.Event()

            def run_student(student: int) -> list[float | None]:
                durations = []
                for index, source in enumerate(sources[student]):
                    due = start + offsets[student] + index * interval_seconds
                    time.sleep(max(0, due - time.perf_counter()))
                    durations.append(students[student].time_evaluation(source))
                return durations

            exports = pool.submit(_export_repeatedly, instructor, finished)
            try:
                durations = [d for own in pool.map(run_student, range(student_count)) for d in own]
            finally:
                finished.set()
            export_seconds = exports.result()
            # The server is killed once the first is acknowledged, while the rest are in flight.
            burst = [
                pool.submit(_submit_until_killed, s, correct) for s in students[:KILL_BURST_SIZE]
            ]
            burst[0].result()
        for future in burst:
            future.result()
        with Store(directory) as store:
            stored = {
                attempt.submission.source
                for student in store.students.list_students()
                for attempt in store.attempts.list_attempts(EXERCISE, student)
            }

    acknowledged = [source for student in students for source in student.acknowledged_sources]
    lost_count = sum(source not in stored for source in acknowledged)
    seconds = [duration or VERDICT_TIMEOUT_SECONDS for duration in durations]
    p95 = statistics.quantiles(seconds, n=20, method="inclusive")[-1]
    load = f"{student_count} students, a distinct file each every {interval_seconds:g} s"
    return [
        (
            f"One evaluation of a right {EXERCISE}, median",
            f"{statistics.median(single_seconds):.2f} s",
        ),
        (f"{load}: median", f"{statistics.median(seconds):.2f} s"),
        (f"{load}: 95th percentile", f"{p95:.2f} s"),
        (
            f"Refused, or no verdict in {VERDICT_TIMEOUT_SECONDS} s",
            f"{durations.count(None)} of {len(durations)}",
        ),
        ("The slowest xlsx export meanwhile", f"{max(export_seconds):.2f} s"),
        ("Acknowledged attempts lost in a kill", f"{lost_count} of {len(acknowledged)}"),
    ]


def _export_repeatedly(instructor: Browser, finished: threading.Event) -> list[float]:
    """Refresh the live page and export, until `finished`. Returns each export's seconds."""
    durations: list[float] = []
    while not (durations and finished.wait(EXPORT_INTERVAL_SECONDS)):
        instructor.send_request("GET", "/api/class")
        start = time.perf_counter()
        if "file" not in (
            reply := instructor.send_request("POST", "/api/class/export", "target=xlsx")
        ):
            raise RuntimeError(f"the export failed: {reply}")
        durations.append(time.perf_counter() - start)
    return durations


def _submit_until_killed(student: Browser, source: str) -> None:
    with suppress(OSError, http.client.HTTPException):
        student.submit_source(f"{source}# {id(student)}\n")


@contextmanager
def _run_server(directory: Path, student_count: int) -> Iterator[list[str]]:
    """The instructor's link, then the students', to a server that is killed at the end."""
    course, roster = directory.with_name("course"), directory.with_name("roster.csv")
    for name in ("reference", f"exercises/{EXERCISE}"):
        shutil.copytree(BUNDLED / name, course / name)
    roster.write_text("Username\n" + "".join(f"s{n}\n" for n in range(student_count)), "utf-8")
    options = [f"--out={directory}", f"--course={course}", f"--roster={roster}", "--port=0"]
    command = [sys.executable, "-m", "grader", "serve", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as server:
        try:
            if not (server.stdout and (link := re.search(r"http\S+", server.stdout.readline()))):
                raise RuntimeError("the server did not start")
            with (directory / "links.csv").open(encoding="utf-8-sig", newline="") as file:
                yield [link[0], *(row["link"] for row in csv.DictReader(file))]
        finally:
            server.kill()


if __name__ == "__main__":
    for label, figure in measure():
        print(f"{label}: {figure}")
