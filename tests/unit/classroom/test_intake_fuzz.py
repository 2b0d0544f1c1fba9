"""For any input, intake returns a source, a problem or a usage error."""

import ast
import csv
import io
import json
import re
from contextlib import suppress

import msgspec
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from grader.classroom.intake import collect_submissions, read_upload
from grader.classroom.roster.reader import read_roster
from grader.core.errors import UsageError
from grader.core.names import fold_case, make_distinct_keys
from tests.support import lms_downloads as lms

SOURCE = "def area(w, h):\n    return w * h\n"


def join_pieces(*pieces, max_size=10):
    return st.lists(st.sampled_from(pieces) | st.text(max_size=2), max_size=max_size).map("".join)


def corrupt_bytes(data):
    edits = st.dictionaries(st.integers(0, len(data) - 1), st.integers(0, 255), max_size=4)
    return edits.map(lambda edit: bytes(edit.get(i, byte) for i, byte in enumerate(data)))


NAMES = join_pieces(
    *(
        "li",
        "Li",
        "李",
        "_",
        "_7_",
        "41",
        "_LATE",
        "anon_",
        "/",
        "\\",
        "..",
        " ",
        "CON",
        ".py",
        ".zip",
    ),
    *("_assignsubmission_file", f"_attempt_{lms.STAMP}", "_attempt_0000-99-99-99-99-99", ".txt"),
)


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz")


def assert_safe_and_distinct(keys):
    assert len(set(map(fold_case, keys))) == len(keys)
    for key in keys:
        assert key.isprintable()
        assert 0 < len(key.encode()) < 200
        assert not re.search(r'[<>:"/\\|?*]|^[. ]|[. ]$|^(?i:con|nul)(\.|$)', key)


def assert_valid(submissions):
    assert_safe_and_distinct([submission.student for submission in submissions])
    for submission in submissions:
        assert (submission.source is None) == bool(submission.problem)
        assert not re.search("\r|\0|^\ufeff", submission.source or "")
        assert msgspec.json.encode(submission)


@given(st.lists(st.tuples(NAMES, st.sampled_from(["", "1", "2"]))))
@example([("a", "1"), ("a", "1"), ("a_1", ""), ("A_1_2", "")])
def test_keys_are_safe_and_distinct(requests):
    assert_safe_and_distinct(make_distinct_keys(requests))


@given(st.lists(NAMES.filter(lambda name: name and "\0" not in name), max_size=5))
def test_any_file_names(directory, names):
    path = lms.save_files(directory / "names.zip", dict.fromkeys([*names, "x.py", "y.py"], SOURCE))
    assert_valid(collect_submissions(path, ["area"], "boxes"))


@given(st.from_regex(r"[a-z]{1,5}(_[a-z]{1,5})?", fullmatch=True), NAMES, st.integers(0, 2))
def test_file_name_never_changes_the_student(directory, student, name, platform):
    def collect_identities(file_name):
        build = (
            lms.make_canvas_download,
            lms.make_blackboard_download,
            lambda *a, **k: lms.make_moodle_download(*a, "_", **k),
        )[platform]
        path = build(directory / "own.zip", {student: SOURCE}, file_name=file_name)
        return [
            (s.student, s.ids, s.submitted_at) for s in collect_submissions(path, ["area"], "boxes")
        ]

    assert collect_identities(re.sub(r"[/\\\0]", "_", name) + ".py") == collect_identities("a.py")


@given(corrupt_bytes(lms.to_zip_bytes({"li/作业.py": SOURCE, "wu.py": SOURCE})))
def test_corrupt_archive_gives_source_or_error(directory, data):
    submission = read_upload("li.zip", data)
    assert_valid([submission])
    assert submission.source in (None, SOURCE)
    (directory / "corrupt.zip").write_bytes(data)
    with suppress(UsageError):
        assert_valid(collect_submissions(directory / "corrupt.zip", ["area"], "boxes"))


@given(NAMES, st.binary())
def test_any_upload(name, data):
    assert_valid([read_upload(name, data)])


CODE = join_pieces(
    "\n", "\r", " ", "%", "%%", "!", "?", "'", '"""', "\\", "(", ")", "#", "x = ", "time"
)
JSON = st.recursive(st.none() | st.integers() | CODE, st.lists, max_leaves=4)


@given(st.lists(JSON, max_size=3))
@example(["x = '\0'"])
@example(["x = '\ud800'"])
def test_any_notebook(sources):
    cells = [{"cell_type": "code", "source": source} for source in sources]
    assert_valid([read_upload("a.ipynb", json.dumps({"cells": cells}).encode())])


STATEMENTS = ["x = (1\n% 2)", "x = '''\n!a\n'''", "x = '\\''", "x = 1 \\\n!= 2", "x = '#('  # '"]
STATEMENTS += ['x = "a\\\n%b"', "x = ''''a''' ''", "x = [\n# ]\n1\n% 2]", "x = '\\\\'", "x %= 2"]
MAGICS = ["!echo '(", "%cd \\\n..", "x = !ls", "x??", '%env A="""']


@given(st.lists(st.sampled_from(STATEMENTS + MAGICS), min_size=1))
def test_magics_are_removed_and_python_is_kept(lines):
    cells = [{"cell_type": "code", "source": "\n".join(lines)}]
    source = read_upload("a.ipynb", json.dumps({"cells": cells}).encode()).source
    python = "\n".join(line for line in lines if line in STATEMENTS)
    assert ast.dump(ast.parse(source)) == ast.dump(ast.parse(python))


@given(
    join_pieces("\n", " ", ":", "- ", "a", ":submitters", ":name", ":created_at", "[", "]", "*a")
)
@example("a:\n  :submitters:\n  - :name: x\n  :created_at: 0001-01-01 00:00:00")
def test_any_gradescope_metadata(directory, text):
    path = lms.save_files(directory / "g.zip", {"submission_metadata.yml": text, "a/x.py": SOURCE})
    with suppress(UsageError):
        assert_valid(collect_submissions(path, ["area"], "boxes"))


def make_workbook():
    import openpyxl

    book, buffer = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["学号"])
    book.active.append([1])
    book.save(buffer)
    return buffer.getvalue()


CELLS = (
    "\n",
    ",",
    ";",
    "\t",
    '"',
    "Name",
    "学号",
    "Student,ID,Section\n",
    "007",
    "Li",
    "Participant 3",
)


@given(join_pieces(*CELLS, max_size=20).map(str.encode) | corrupt_bytes(make_workbook()))
def test_any_roster(directory, data):
    (directory / "roster.csv").write_bytes(data)
    with suppress(UsageError):
        roster = read_roster(directory / "roster.csv")
        assert_safe_and_distinct([person.student for person in roster.members])
        assert {len(row) for row in roster.rows} == {len(roster.header)}


@given(st.data())
def test_any_edited_worksheet(directory, data):
    participants = [(1, "Li Wei", "late", "A"), (2, "Al Roe", "extended", "B")]
    path = lms.make_full_worksheet(directory / "worksheet.csv", participants)
    rows = list(csv.reader(io.StringIO(path.read_text("utf-8-sig"))))
    kept_indices = data.draw(st.lists(st.integers(0, len(rows[0]) - 1), min_size=1, unique=True))
    rows = [[row[index] for index in kept_indices] for row in rows]
    rows[-1][data.draw(st.integers(0, len(kept_indices) - 1))] = data.draw(st.sampled_from("-x1 "))
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)
    download = lms.save_files(directory / "w.zip", {"A_2_assignsubmission_file/a.py": SOURCE})
    with suppress(UsageError):
        roster = read_roster(path)
        submissions = collect_submissions(download, ["area"], "boxes", roster)
        assert_valid(submissions)
        assert all(s.source is None for s in submissions if s.name == "Al Roe")
