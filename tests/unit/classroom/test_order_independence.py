"""Any order of the same downloads, attempts and adjustments gives the same marks everywhere."""

import csv
import io
import json
import tempfile
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule
from msgspec import structs

from grader.classroom.roster.reader import read_roster
from grader.classroom.store import Store
from grader.core.lateness import Deadline
from grader.core.results import Override
from grader.core.submission import Submission
from grader.services.class_progress import compute_class_progress
from grader.services.export_grades import ExportRequest, build_export
from grader.services.student_view import load_student_view
from grader.services.write_reports import write_reports
from grader.text import Text
from tests.support.store_factories import (
    AUTHOR,
    EXERCISE,
    enroll_members,
    make_member,
    make_submission,
    make_verdict,
    read_rows,
)

DUE = datetime(2026, 10, 4, 23, 59, 59, tzinfo=UTC)
NAMES = {"mquill": "Mara Quill", "aroe": "Al Roe"}
STUDENTS = st.sampled_from(sorted(NAMES))
TASK_SCORES = st.tuples(st.sampled_from([0, 25, 50]), st.sampled_from([0, 25, 50]))
HOURS_LATE = st.integers(-30, 80)
SHEETS = {
    "canvas": "Student,ID,SIS Login ID,Section,lab (1)\nPoints Possible,,,,100\n"
    '"Quill, Mara",6,mquill,S,\n"Roe, Al",4,aroe,S,\n',
    "blackboard": "Username,lab [Total Pts: 100 Score] |1\nmquill,\naroe,\n",
    "moodle": "Username\nmquill\naroe\n",
    "csv": "Username\nmquill\naroe\n",
}


def save_verdict(store, task_scores):
    tasks = zip(make_verdict(0).tasks, task_scores, strict=True)
    verdict = structs.replace(
        make_verdict(0), tasks=[structs.replace(t, score=s) for t, s in tasks]
    )
    store.verdicts.save_verdict(repr(task_scores), verdict)
    return repr(task_scores)


def record_upload(store, submission, task_scores, download):
    entries = [(submission, save_verdict(store, task_scores))]
    store.submissions.record_download(EXERCISE, entries, AUTHOR, download)


def enroll_class(store):
    return dict(
        zip(NAMES, enroll_members(store, *map(make_member, NAMES, NAMES.values())), strict=True)
    )


def record_attempt(store, key, submission, task_scores):
    id = store.attempts.add_attempt(EXERCISE, enroll_class(store)[key], submission)
    store.attempts.finish_attempt(id, save_verdict(store, task_scores))


def set_adjustment(store, setter_name, key, value):
    student = enroll_class(store)[key]
    with store.changes.record_change(AUTHOR, "override", Text()) as change:
        getattr(store.adjustments, setter_name)(change, EXERCISE, student, value)


def set_deadline(store, deadline):
    with store.changes.record_change(AUTHOR, "deadline", Text()) as change:
        store.term.set_deadline(change, EXERCISE, deadline)


class Term(RuleBasedStateMachine):
    """A value that is set twice keeps its last, so only the last is replayed."""

    def __init__(self):
        super().__init__()
        self.scratch = tempfile.TemporaryDirectory()
        self.directory = Path(self.scratch.name)
        self.store = Store(self.directory / "out")
        self.operations = {}
        self.extensions = dict.fromkeys(NAMES, DUE)

    def apply_operation(self, operation, name=None):
        operation(self.store)
        self.operations[name or len(self.operations)] = operation

    def read_marks(self, store=None):
        results = (store or self.store).iterate_results()
        return {result.student: (result.score, result.submission.source) for result in results}

    @initialize(random=st.randoms(use_true_random=False), penalty=st.sampled_from([0, 0.1, 0.5]))
    def start_term(self, random, penalty):
        self.random = random
        self.apply_operation(enroll_class)
        self.change_deadline(penalty)

    @rule(penalty=st.sampled_from([0, 0.1, 0.5, 1]))
    def change_deadline(self, penalty):
        deadline = Deadline(due=DUE, zone="UTC", daily_penalty=penalty)
        self.apply_operation(partial(set_deadline, deadline=deadline), "deadline")

    @rule(
        key=STUDENTS,
        task_scores=TASK_SCORES | st.none(),
        hours=HOURS_LATE,
        layout=st.sampled_from(["blackboard", "canvas", "plain"]),
    )
    def grade_download(self, key, task_scores, hours, layout):
        """`task_scores` is None for an unreadable upload. No two uploads have the same time."""
        number = len(self.operations)
        time = DUE + timedelta(hours=hours, seconds=number)
        canvas_ids = {"canvas": str(len(key)), "canvas_file": str(1000 * (hours + 99) + number)}
        canvas_key = f"{''.join(NAMES[key].lower().split()[::-1])}_{len(key)}"
        fields = {
            "blackboard": {"student": key, "ids": {"username": key}, "submitted_at": time},
            "canvas": {"student": canvas_key, "ids": canvas_ids, "flagged_late": hours > 0},
            "plain": {"student": NAMES[key]},
        }[layout]
        content = {"source": f"# {number}"} if task_scores else {"problem": Text("A PDF.")}
        submission = Submission(file_name="a", downloaded_at=time, **fields, **content)
        arguments = {"task_scores": task_scores or (0, 0), "download": str(number)}
        before = self.read_marks()
        self.apply_operation(partial(record_upload, submission=submission, **arguments))
        if not task_scores and before.get(key, (0, None))[1]:
            assert self.read_marks()[key] == before[key]

    @rule(key=STUDENTS, task_scores=TASK_SCORES, hours=HOURS_LATE)
    def submit_attempt(self, key, task_scores, hours):
        number = len(self.operations)
        time = DUE + timedelta(hours=hours, seconds=number)
        submission = make_submission(key, f"# {number}", submitted_at=time)
        operation = partial(record_attempt, key=key, submission=submission, task_scores=task_scores)
        self.apply_operation(operation)

    @rule(key=STUDENTS, hours=st.integers(1, 50))
    def lengthen_extension(self, key, hours):
        self.extensions[key] += timedelta(hours=hours)
        arguments = {"setter_name": "set_extension", "key": key, "value": self.extensions[key]}
        before = self.read_marks()
        self.apply_operation(partial(set_adjustment, **arguments), ("extension", key))
        assert all(self.read_marks()[each][0] >= score for each, (score, _) in before.items())

    @rule(key=STUDENTS, task=st.sampled_from(["first", "second", None]), score=st.integers(0, 50))
    def set_override(self, key, task, score):
        override = Override(task=task, score=score, reason="r")
        arguments = {"setter_name": "set_override", "key": key, "value": override}
        before = self.read_marks()
        self.apply_operation(partial(set_adjustment, **arguments), ("override", key, task))
        assert all(self.read_marks()[each][1] == source for each, (_, source) in before.items())

    @invariant()
    def check_one_row_for_each_person(self):
        assert self.read_marks().keys() <= NAMES.keys()

    def check_shuffled_replay(self):
        operations = list(self.operations.values())
        self.random.shuffle(operations)
        with Store(self.directory / "replay") as replay:
            for operation in operations:
                operation(replay)
            assert self.read_marks(replay) == self.read_marks()

    def check_views_agree(self):
        store, results = self.store, list(self.store.iterate_results())
        has_work = [r for r in results if r.submission.source is not None or r.overrides]
        marks = {result.student: result.score for result in has_work}
        if not marks:
            return
        for key, student in enroll_class(store).items():
            mark = load_student_view(store, student, EXERCISE).mark
            assert key not in marks or mark.score == marks[key]
        assert compute_class_progress(store, [EXERCISE]).started_counts[EXERCISE] == len(marks)

        write_reports(store, store.directory)
        entries = json.loads((store.directory / "results.json").read_bytes())["submissions"]
        assert marks.items() <= {entry["student"]: entry["score"] for entry in entries}.items()
        rows = read_rows(store.directory / "grades.csv")[1:]
        assert marks.items() <= {row[0]: float(row[3]) for row in rows if row[3]}.items()
        for target, sheet in SHEETS.items():
            (path := self.directory / "sheet.csv").write_text(sheet)
            content, _ = build_export(store, ExportRequest(target, read_roster(path)))
            header, *rows = csv.reader(io.StringIO(content.decode("utf-8-sig")))
            column = next(index for index, title in enumerate(header) if title.startswith("lab"))
            cells = {key: row[column] for row in rows for key in NAMES if key in row}
            assert {key: float(cell) for key, cell in cells.items() if cell} == marks, target

    def teardown(self):
        with self.scratch, self.store:
            if self.operations:
                self.check_shuffled_replay()
                self.check_views_agree()


TestTerm = Term.TestCase
TestTerm.settings = settings(
    max_examples=30,
    stateful_step_count=14,
    derandomize=True,
    deadline=None,
    phases=[Phase.generate],
)
