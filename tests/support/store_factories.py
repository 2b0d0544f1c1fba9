"""Synthetic verdicts and submissions, for tests that need a store but no grading."""

import csv

from msgspec import json

from grader.cli import main
from grader.core.identity import ROSTER_ORIGIN, Identity
from grader.core.submission import Submission
from grader.core.verdict import TaskResult, Verdict
from grader.text import Text

EXERCISE = "lab"
AUTHOR = "tester"


def make_verdict(score, hint=""):
    """Two tasks of 50 points, filled in order."""
    scores = {"first": min(score, 50), "second": max(score - 50, 0)}
    return Verdict(
        tasks=[
            TaskResult(
                name=name,
                status="passed" if points == 50 else "wrong",
                score=points,
                max_score=50,
                hint=Text(hint),
            )
            for name, points in scores.items()
        ]
    )


def make_submission(student, source="x = 1\n", **fields):
    return Submission(student=student, source=source, **{"file_name": "lab.py"} | fields)


def make_missing_submission(student, **fields):
    return Submission(student=student, problem=Text("No submission was found."), **fields)


def save_verdict(store, score):
    """The fingerprint of a verdict with that score."""
    store.verdicts.save_verdict(f"score {score}", make_verdict(score))
    return f"score {score}"


def record_scores(store, *scored, exercise=EXERCISE, download="download", roster=None):
    """Store (submission, score) pairs as one download. `roster` is a list of `Identity`."""
    entries = [(submission, save_verdict(store, score)) for submission, score in scored]
    identity_ids = store.students.add_members([(each, "student") for each in roster or ()], AUTHOR)
    member_ids = {each.key: id for each, id in zip(roster or (), identity_ids, strict=True)}
    store.submissions.record_download(exercise, entries, AUTHOR, download, member_ids)


def record_results(store, *results):
    """Store each result's submission and verdict."""
    for result in results:
        fingerprint = str(hash(json.encode(result.verdict)))
        store.verdicts.save_verdict(fingerprint, result.verdict)
        entries = [(result.submission, fingerprint)]
        store.submissions.record_download(result.exercise, entries, AUTHOR)


def make_member(key, name="", **ids):
    return Identity(key=key, name=name, ids=ids or {"username": key})


def enroll_members(store, *members, role="student"):
    """Add to the server's class list, and return the students."""
    return store.students.enroll([(each, role) for each in members], ROSTER_ORIGIN, AUTHOR)


def add_attempt(store, key, score, submitted_at=None, exercise=EXERCISE, source=None):
    """A graded web attempt of the student with that key. Returns its id."""
    submission = make_submission(key, source or f"# {score}\n", submitted_at=submitted_at)
    id = store.attempts.add_attempt(exercise, store.students.find_by_key(key), submission)
    store.attempts.finish_attempt(id, save_verdict(store, score))
    return id


def read_result(store, key, exercise=EXERCISE):
    return store.get_result(store.students.find_by_key(key), exercise)


def read_scores(store, exercise=EXERCISE):
    return {result.student: result.score for result in store.iterate_results(exercise)}


def call_grader(*arguments):
    """The command's exit code."""
    try:
        return main([str(argument) for argument in arguments])
    except SystemExit as exit:
        return exit.code


def read_rows(path, encoding="utf-8"):
    with path.open(encoding=encoding, newline="") as file:
        return list(csv.reader(file))
