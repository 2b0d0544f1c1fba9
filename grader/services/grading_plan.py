"""What has to be graded to bring an exercise up to date. `grade` and the server both use it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from grader.classroom import intake
from grader.classroom.roster.reader import Roster
from grader.classroom.store import Store
from grader.classroom.store.results import ResultReader
from grader.core.errors import GraderError
from grader.core.identity import IdentityKind, Student
from grader.core.submission import Submission
from grader.core.verdict import Verdict
from grader.course.exercise import Exercise
from grader.grading.grader import (
    Options,
    compute_fingerprint,
    create_blank_verdict,
    get_fingerprint_input,
)
from grader.services.enrollment import list_roster_members
from grader.services.score_changes import ResultPairs, ScoreChange, iterate_result_pairs


@dataclass(frozen=True)
class Download:
    location: str  # It identifies the download between runs, and is shown in the audit log.
    submissions: list[Submission]
    roster: Roster | None = None
    is_sample: bool = False


@dataclass
class GradingOutcome:
    graded_count: int = 0
    # Of work that was stored already, before overrides and lateness.
    score_changes: list[ScoreChange] = field(default_factory=list)
    errors: list[GraderError] = field(default_factory=list)
    ungraded_students: list[str] = field(default_factory=list)
    # Students whose file in the download does not count, since stored work is later or better.
    superseded_students: list[str] = field(default_factory=list)


def read_download(
    exercise: Exercise, path: Path, roster: Roster | None = None, exclude: Sequence[Path] = ()
) -> Download:
    submissions = intake.collect_submissions(
        path, exercise.task_names, exercise.name, roster, exclude
    )
    return Download(str(path.resolve()), submissions, roster)


class GradingPlan:
    """Grade each of `sources`, pass its result to `add_result`, and then call `commit`.

    It covers the download, and stored work whose verdict is from another version of the exercise.
    With `student`, it covers only that student's stored work.
    """

    def __init__(
        self,
        store: Store,
        exercise: Exercise,
        options: Options,
        download: Download | None = None,
        student: Student | None = None,
    ) -> None:
        self.sources: dict[str, str] = {}  # By fingerprint.
        self._store = store
        self._exercise = exercise
        self._options = options
        self._download = download
        self._errors: dict[str, GraderError] = {}
        self._entries = [(s, self._add_work(s)) for s in (download.submissions if download else ())]
        self._replacements = {
            old: new
            for old, submission in store.verdicts.iterate_counted_work(exercise.name, student)
            if (new := self._add_work(submission)) != old
        }

    def add_result(self, fingerprint: str, result: Verdict | GraderError) -> None:
        """A verdict is saved at once, so that an interrupted run resumes."""
        if isinstance(result, GraderError):
            self._errors[fingerprint] = result
        else:
            self._store.verdicts.save_verdict(fingerprint, result)

    def commit(self, author: str) -> GradingOutcome:
        """Work on which the grader failed keeps its earlier verdict, or has none."""
        store, name = self._store, self._exercise.name
        outcome = GradingOutcome(
            graded_count=len(self.sources) - len(self._errors),
            errors=list(self._errors.values()),
            ungraded_students=[s.student for s, key in self._entries if key in self._errors],
        )
        replacements = {k: v for k, v in self._replacements.items() if v not in self._errors}
        with store.open_snapshot() as before:
            with store.database.transaction():
                store.verdicts.replace_fingerprints(name, replacements)
                if self._download:
                    self._record_download(self._download, author)
            is_changed = before.database.get_revision() != store.get_revision()
            if is_changed and name in ResultReader(before).exercises:
                self._compare_results(iterate_result_pairs(store, before, name), outcome)
        return outcome

    def _add_work(self, submission: Submission) -> str:
        exercise, verdicts = self._exercise, self._store.verdicts
        fingerprint = compute_fingerprint(
            exercise, get_fingerprint_input(submission), self._options
        )
        if fingerprint not in self.sources and not verdicts.has_final_verdict(fingerprint):
            if submission.source is None:
                verdicts.save_verdict(fingerprint, create_blank_verdict(exercise, submission))
            else:
                self.sources[fingerprint] = submission.source
        return fingerprint

    def _record_download(self, download: Download, author: str) -> None:
        member_ids = {}
        if download.roster and not download.is_sample:
            members = list_roster_members(download.roster)
            identity_ids = self._store.students.add_members(members, author)
            member_ids = {each.key: id for (each, _), id in zip(members, identity_ids, strict=True)}
        kind: IdentityKind = "sample" if download.is_sample else "upload"
        self._store.submissions.record_download(
            self._exercise.name, self._entries, author, download.location, member_ids, kind
        )

    def _compare_results(self, pairs: ResultPairs, outcome: GradingOutcome) -> None:
        uploaded = {
            submission.student: submission
            for submission, fingerprint in self._entries
            if submission.file_name and fingerprint not in self._errors
        }
        new_sources = {submission.source for submission in uploaded.values()}
        for old, new in pairs:
            if not (old and new and old.submission.source is not None):
                continue
            source = new.submission.source
            is_new_work = source != old.submission.source and source in new_sources
            if old.verdict.score != new.verdict.score and not is_new_work:
                scores = old.verdict.score, new.verdict.score
                outcome.score_changes.append(ScoreChange(new.exercise, new.student, *scores))
            if new.student in uploaded and uploaded[new.student].source != source:
                outcome.superseded_students.append(new.student)
