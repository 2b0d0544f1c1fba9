"""Derives results from the repositories: the work that counts, with its adjustments."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import datetime, tzinfo
from functools import cached_property

from msgspec import structs

from grader.classroom.identity.clusters import group_by
from grader.classroom.marking import (
    Contender,
    Upload,
    locate_comment,
    select_best_contender,
    select_latest_upload,
)
from grader.classroom.store.adjustments import Adjustments
from grader.classroom.store.attempts import AttemptScore
from grader.classroom.store.repositories import Repositories
from grader.core.identity import LTI_ID_PREFIX, Student
from grader.core.lateness import Deadline, compute_lateness, is_missing_submission, to_utc
from grader.core.results import Lateness, Result
from grader.core.submission import Submission
from grader.core.verdict import TaskResult, Verdict
from grader.text import Text

NO_SUBMISSION = Text("No submission was found.", "没有找到提交的作业。")
POSSIBLY_UNASSIGNED = Text(
    "No submission could be matched to this student for certain.",
    "无法确定哪份作业属于该生。",
)
_LMS_FIELDS = ("ids", "upload_key", "group", "group_id")
_IS_IN_GRADEBOOK = "json_extract(CAST(students.body AS TEXT), '$.is_in_gradebook') IS NOT 0"


class ResultReader:
    """For one transaction or snapshot."""

    def __init__(self, repositories: Repositories) -> None:
        self._repositories = repositories
        self._deadlines = repositories.term.get_deadlines()
        self._course_zone = repositories.term.get_zone()
        self._task_lists: dict[str, list[TaskResult]] = {}

    @cached_property
    def exercises(self) -> list[str]:
        """The exercises in which someone in the gradebook has a result."""
        query = (
            "SELECT DISTINCT exercise FROM submissions UNION SELECT DISTINCT exercise FROM attempts"
        )
        names = sorted(name for (name,) in self._repositories.database.fetch_rows(query))
        return [name for name in names if self._find_any_fingerprint(name)]

    def iterate_class_results(self, exercise: str | None) -> Iterator[Result]:
        for student in self._repositories.students.list_students():
            if student.is_in_gradebook:
                yield from self.list_student_results(student, exercise)

    def list_student_results(self, student: Student, exercise: str | None) -> list[Result]:
        """An enrolled student has a result in each exercise that anyone has started."""
        repositories = self._repositories
        rows = repositories.submissions.list_uploads(student, exercise)
        uploads = group_by((name, upload) for name, upload, is_graded in rows if is_graded)
        ungraded = {name for name, _, is_graded in rows if not is_graded}
        scores = repositories.attempts.iterate_scores(student, exercise)
        attempts = group_by((attempt.exercise, attempt) for attempt in scores)
        names = uploads.keys() | attempts.keys()
        if student.enrollments and student.is_in_gradebook and exercise not in names:
            names |= {name for name in self.exercises if exercise in (None, name)}
        adjustments = repositories.adjustments.get_adjustments(student)
        results = [
            self._build_result(
                student, name, uploads.get(name, []), attempts.get(name, []), adjustments[name]
            )
            for name in sorted(names)
        ]
        # A file on which the grader failed is not a missing submission.
        return [r for r in results if r.submission.source is not None or r.exercise not in ungraded]

    def get_late_policy(self, student: Student, exercise: str) -> LatePolicy:
        rows = self._repositories.submissions.list_uploads(student, exercise)
        uploads = [upload for _, upload, is_graded in rows if is_graded]
        upload = select_latest_upload(uploads, self._get_zone(exercise)) if uploads else None
        return LatePolicy(
            self._deadlines.get(exercise),
            self._repositories.adjustments.get_adjustments(student)[exercise],
            upload.submission if upload else Submission(student=student.key),
        )

    def _get_zone(self, exercise: str) -> tzinfo | None:
        deadline = self._deadlines.get(exercise)
        return deadline.tzinfo if deadline else self._course_zone

    def _build_result(
        self,
        student: Student,
        exercise: str,
        uploads: list[Upload],
        attempts: list[AttemptScore],
        adjustments: Adjustments,
    ) -> Result:
        deadline, zone = self._deadlines.get(exercise), self._get_zone(exercise)
        upload = select_latest_upload(uploads, zone) if uploads else None
        submission = upload.submission if upload else Submission(student=student.key)
        is_missing = is_missing_submission(submission)
        if not (is_missing or submission.upload_key):  # Format 1 has none.
            submission = structs.replace(submission, upload_key=submission.student)
        policy = LatePolicy(deadline, adjustments, submission)
        contenders = [_create_contender(attempt, policy) for attempt in attempts]
        verdict = self._get_verdict(upload.fingerprint) if upload else None
        if upload and verdict and (submission.source is not None or not contenders):
            time = submission.submitted_at and to_utc(submission.submitted_at, zone)
            lateness = policy.compute_upload_lateness()
            contenders.append(Contender(verdict.score, time, lateness, None, upload.fingerprint))

        best = select_best_contender(contenders) if contenders else None
        if best and best.attempt_id is not None:
            attempt = self._repositories.attempts.get_attempt(best.attempt_id)
            assert attempt is not None
            # What identifies the upload in the LMS is needed to return the mark.
            lms_fields = {name: getattr(submission, name) for name in _LMS_FIELDS}
            submission = structs.replace(attempt.submission, **lms_fields)
            verdict = attempt.verdict
        possible_work = self._list_possible_work(student, exercise)
        if is_missing and submission.source is None and not submission.is_draft:
            problem = POSSIBLY_UNASSIGNED if possible_work else NO_SUBMISSION
            submission = structs.replace(submission, problem=problem)
            verdict = self._create_blank_verdict(exercise, verdict, problem)
        assert verdict is not None
        result = Result(
            exercise=exercise,
            submission=_apply_student(submission, student, zone),
            verdict=verdict,
            overrides=adjustments.overrides,
            lateness=best.lateness if best else policy.compute_upload_lateness(),
            comments=[locate_comment(each, submission.source) for each in adjustments.comments],
            name_qualifier=student.name_qualifier,
            possible_work=possible_work,
        )
        if adjustments.overrides and result.lateness and result.lateness.extended:
            alternatives = (
                structs.replace(
                    result, verdict=self._get_verdict(c.fingerprint), lateness=c.lateness
                )
                for c in contenders
            )
            min_score = max((each.score for each in alternatives), default=0)
            result = structs.replace(result, min_score=min_score)
        return result

    def _find_any_fingerprint(self, exercise: str) -> str | None:
        """Of the graded work in the gradebook."""
        for view in ("counted_attempts", "counted_submissions"):
            query = (
                f"SELECT fingerprint FROM {view} AS work WHERE exercise = ?"
                " AND EXISTS (SELECT 1 FROM verdicts WHERE fingerprint = work.fingerprint)"
                f" AND (SELECT {_IS_IN_GRADEBOOK} FROM students WHERE id = student_id)"
                " LIMIT 1"
            )
            if fingerprint := self._repositories.database.fetch_value(query, exercise):
                return str(fingerprint)
        return None

    def _get_verdict(self, fingerprint: str) -> Verdict:
        verdict = self._repositories.verdicts.get_verdict(fingerprint)
        assert verdict is not None
        return verdict

    def get_max_score(self, exercise: str) -> float:
        """For one of `exercises`."""
        return self._create_blank_verdict(exercise, None, Text()).max_score

    def _create_blank_verdict(self, exercise: str, own: Verdict | None, hint: Text) -> Verdict:
        """It has the tasks of `own`, or else of another verdict in the exercise."""
        if own is None and exercise not in self._task_lists:
            fingerprint = self._find_any_fingerprint(exercise)
            self._task_lists[exercise] = self._get_verdict(fingerprint or "").tasks
        tasks = [
            TaskResult(name=task.name, status="blank", score=0, max_score=task.max_score, hint=hint)
            for task in (own.tasks if own else self._task_lists[exercise])
        ]
        return Verdict(tasks=tasks)

    def _list_possible_work(self, student: Student, exercise: str) -> tuple[str, ...]:
        others = map(self._repositories.students.find_by_key, student.possible_work)
        list_uploads = self._repositories.submissions.list_uploads
        return tuple(other.key for other in others if other and list_uploads(other, exercise))


class LatePolicy:
    """One student's deadline in one exercise. `upload` is their latest, which may be missing."""

    def __init__(
        self, deadline: Deadline | None, adjustments: Adjustments, upload: Submission
    ) -> None:
        self._deadline = deadline
        self._adjustments = adjustments
        self._upload = upload

    def compute_upload_lateness(self) -> Lateness | None:
        extension, stated_days = self._adjustments.extension, self._adjustments.days_late
        if not (deadline := self._deadline):
            return None
        return compute_lateness(self._upload, deadline, extension, stated_days)

    def compute_attempt_lateness(self, time: datetime | None) -> Lateness | None:
        """Days that were stated for an upload do not make an earlier attempt late."""
        if not (deadline := self._deadline):
            return None
        extension, stated_days = self._adjustments.extension, self._adjustments.days_late
        attempt = Submission(student="", submitted_at=time, lms_due=self._upload.lms_due)
        lateness = compute_lateness(attempt, deadline, extension)
        if stated_days is None or (
            lateness.days_late < stated_days and self._upload.source is not None
        ):
            return lateness
        return compute_lateness(attempt, deadline, extension, stated_days)


def _create_contender(attempt: AttemptScore, policy: LatePolicy) -> Contender:
    time = datetime.fromisoformat(attempt.submitted_at)
    lateness = policy.compute_attempt_lateness(time)
    return Contender(attempt.score, time, lateness, attempt.id, attempt.fingerprint)


def _apply_student(submission: Submission, student: Student, zone: tzinfo | None) -> Submission:
    """Give `submission` the student's key, name and ids, and keep its ids for this exercise."""
    exercise_ids = {k: v for k, v in submission.ids.items() if k in ("moodle", "canvas_file")}
    person_ids = {k: v for k, v in student.ids.items() if not k.startswith(LTI_ID_PREFIX)}
    time = submission.submitted_at
    return structs.replace(
        submission,
        submitted_at=time.astimezone(zone) if time and time.tzinfo and zone else time,
        student=student.key,
        name=student.name,
        ids=person_ids | exercise_ids,
        candidates=student.candidates,
    )
