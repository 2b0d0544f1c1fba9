"""One student's upload: encodings, notebooks, the choice of file, links and limits."""

import io
import json
import os
import stat
import zipfile

import pytest

from grader.classroom.intake import (
    MAX_SOURCE_BYTES,
    collect_submissions,
    limits,
    read_file,
    read_upload,
)
from grader.core.errors import UsageError
from tests.support.lms_downloads import save_files, to_zip_bytes

STUB = '''import math


def area(w, h):
    """The area.

    # of pixels.
    """
    # Sides are positive.
    w = abs(w)
    #********* Begin *********#

    #********* End *********#
    return result
'''
ANSWER = STUB.replace("#\n\n", "#\n    result = w * h\n")
OTHER = ANSWER.replace("w * h", "w + h")


def make_notebook(*cells):
    cells = [{"cell_type": "code", "source": cell.splitlines(True)} for cell in cells]
    return json.dumps({"cells": [{"cell_type": "markdown", "source": "Hi"}, *cells]})


def collect_one(path, functions=("area",)):
    [submission] = collect_submissions(path, functions, "box_area")
    return submission


def collect_upload(tmp_path, files):
    return collect_one(
        save_files(tmp_path, {f"li/{name}": content for name, content in files.items()})
    )


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        *((e, "def f():\n\t损失 = 1  # 注释\n") for e in ("utf-8", "utf-8-sig", "gbk", "utf-16")),
        ("cp1252", "x = 1  # café \n"),
        ("cp1252", STUB * 20 + "größe = 1\n"),
        *((encoding, STUB * 20 + "损失 = 1\n") for encoding in ("gbk", "utf-8", "utf-16")),
    ],
    ids=lambda value: value[-12:],
)
def test_encodings_and_line_ends(encoding, text, line_end):
    assert read_upload("a.py", text.replace("\n", line_end).encode(encoding)).source == text


def test_gbk_names_in_a_zip(tmp_path):
    # The second byte of 誠 is a backslash.
    data = to_zip_bytes({"NNNN/FFFF.py": ANSWER})
    data = data.replace(b"NNNN", "李誠".encode("gbk")).replace(b"FFFF", "作业".encode("gbk"))
    submission = collect_one(save_files(tmp_path, {"c.zip": data}) / "c.zip")
    assert (submission.student, submission.file_name, submission.source) == (
        "李誠",
        "作业.py",
        ANSWER,
    )


def test_read_file_and_read_upload(tmp_path):
    save_files(tmp_path, {"li.txt": ANSWER, "wu/a.py": ANSWER, "wu/plot.py": "def plot(): 1"})
    assert read_file(tmp_path / "li.txt") == read_upload("C:\\hw\\li.txt", ANSWER.encode())
    assert read_file(tmp_path / "li.txt").student == "li"
    assert read_file(tmp_path / "wu", ["area"]).source == ANSWER
    assert read_upload("li.zip", to_zip_bytes({"a.py": ANSWER})).source == ANSWER
    with pytest.raises(UsageError, match="No such file"):
        read_file(tmp_path / "absent.py")


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["%matplotlib inline\n!pip install x\npip install y\nx = 1"], 1),
        (["if True:\n    !ls 'it\n    %cd ..\nx = 2", "files = !ls\nK.sum?\n?K"], 2),
        (["x = (7\n% 4\n!= 2)"], True),
        (["x = 7 \\\n% 4"], 3),
        (['x = """\n%a\n!b"""\n!ls'], "\n%a\n!b"),
        (["x = '(' # it's [\n!ls \\\n  -l"], "("),
        (["%%time\nx = 4", "%%bash\nx=5\necho 'a"], 4),
        (["# Save it.\n%%writefile a.py\nx = 5", "%%writefile a.txt\nx = 0"], 5),
        (["%time x = 3", "x = %time x * 2"], 6),
        (["  x = 7\r\n  x += 1"], 8),
    ],
)
def test_notebooks_run_as_python(cells, expected):
    names = {}
    exec(read_upload("a.ipynb", make_notebook(*cells).encode()).source, names)
    assert names["x"] == expected


def test_content_decides_between_notebook_and_script():
    assert read_upload("a.py", make_notebook(ANSWER).encode()).source == ANSWER
    assert read_upload("a.ipynb", ANSWER.encode()).source == ANSWER


@pytest.mark.parametrize(
    "others",
    [
        {"box_area.py": STUB},
        {"box_area.py": STUB.replace("#\n\n", "#\n    pass\n")},
        {"box_area.py": "def area(w, h):\n    pass\n"},
        {"box_area.py": ""},
        {"test_area.py": OTHER + "def test_it(): 1", "conftest.py": "import os", "__init__.py": ""},
        {"iou.py": "def iou(a, b):\n    return area(a, b)\n"},
        {"copy.ipynb": make_notebook("%cd ..", ANSWER), "z.py": ANSWER.replace("\n", "\r\n")},
        {"notes.txt": OTHER, "README.md": OTHER, "report.pdf": "%PDF", "data.zip": "broken"},
        {".ipynb_checkpoints/a.py": OTHER, "__MACOSX/._a.py": b"\0", "venv/lib/a.py": OTHER},
    ],
)
def test_the_answer_is_found_among_other_files(tmp_path, others):
    submission = collect_upload(tmp_path, {"mine.py": ANSWER} | others)
    assert (submission.file_name, submission.source) == ("mine.py", ANSWER)


@pytest.mark.parametrize("name", ["Box-Area.py", "box_area/main.py"])
def test_file_named_after_the_exercise_is_preferred(tmp_path, name):
    assert collect_upload(tmp_path, {name: ANSWER, "iou/main.py": OTHER}).source == ANSWER


def test_file_with_few_tasks_is_dropped(tmp_path):
    complete_answer = ANSWER + "def b():\n    return 1\ndef c():\n    return 2\n"
    assert (
        collect_one(
            save_files(tmp_path, {"li/x.py": complete_answer, "li/y.py": OTHER}), ["area", "b", "c"]
        ).source
        == complete_answer
    )


def test_answer_ending_in_a_comment_is_preferred_to_the_stub(tmp_path):
    answer = ANSWER.replace("w * h\n", "w * h\n    # print(result)\n")
    assert (
        collect_upload(tmp_path, {"box_area.py": STUB, "mine.py": answer, "a.py": ""}).source
        == answer
    )


def test_answer_saved_as_text_is_preferred_to_the_stub(tmp_path):
    assert collect_upload(tmp_path, {"box_area.py": STUB, "answer.txt": ANSWER}).source == ANSWER


@pytest.mark.parametrize("source", [STUB, "area = lambda w, h: w * h\n", "def area(:\n"])
def test_single_script_is_always_the_answer(tmp_path, source):
    assert collect_upload(tmp_path, {"a.py": source, "README.md": "Hi"}).source == source


def make_zip_with_attributes(**attributes):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        member = zipfile.ZipInfo("a.py")
        member.compress_type = attributes.pop("compress_type", zipfile.ZIP_STORED)
        archive.writestr(member, ANSWER)
        for name, value in attributes.items():
            setattr(member, name, value)
    return buffer.getvalue()


def make_nested_zip(depth):
    return to_zip_bytes({"a.zip": make_nested_zip(depth - 1)} if depth > 1 else {"a.py": ANSWER})


PROBLEMS = {
    "li/a.py, li/b.py": {"a.py": ANSWER, "b.py": OTHER},
    "box_area-1.py, li/box_area.py": {"box_area.py": ANSWER, "box_area-1.py": OTHER},
    "None of these files": {"a.py": "x = 1", "b.py": "x = 2"},
    "only li/report.pdf": {"report.pdf": "%PDF"},
    "only li/a.rar": {"a.rar": "Rar!"},
    "is a PDF": {"a.py": "%PDF-1.7"},
    "not plain text": {"a.py": to_zip_bytes({"word/document.xml": ""})},
    "a.py is empty": {"a.py": b"\xef\xbb\xbf"},
    "b.py is empty": {"b.py": ""},
    "holds no files": {".git/HEAD": "x"},
    "not a readable notebook": {"a.ipynb": make_notebook(ANSWER)[:-9], "stub.py": STUB},
    "corrupt": {"a.zip": to_zip_bytes({"a.py": ANSWER})[:-30]},
    "a.zip/a.py cannot be read": {"a.zip": make_zip_with_attributes(file_size=20)},
    "password": {"a.zip": make_zip_with_attributes(flag_bits=1)},
    "unusual method": {"a.zip": make_zip_with_attributes(compress_type=zipfile.ZIP_BZIP2)},
    "symbolic link": {"a.zip": make_zip_with_attributes(external_attr=stat.S_IFLNK << 16)},
    "limit is 1 MiB": {"a.zip": to_zip_bytes({"a.py": "#" * (MAX_SOURCE_BYTES + 1)})},
    "box_area.py is too large": {"box_area.py": "#" * (MAX_SOURCE_BYTES + 1), "old.py": OTHER},
    "a.ipynb is too large": {"a.ipynb": make_notebook("#" * (MAX_SOURCE_BYTES + 1))},
    "limit is 2 levels": {"a.zip": make_nested_zip(3)},
    "limit is 20 levels": {"a.zip": to_zip_bytes({"d/" * 1500 + "a.py": ANSWER})},
}


@pytest.mark.parametrize("message", PROBLEMS)
def test_problem_names_its_cause_and_affects_one_student(tmp_path, message, capsys):
    files = {f"li/{name}": content for name, content in PROBLEMS[message].items()}
    li, wu = collect_submissions(
        save_files(tmp_path, files | {"wu.zip": make_nested_zip(2)}), ["area"], "box_area"
    )
    assert (li.student, li.source, wu.source) == ("li", None, ANSWER)
    assert message in li.problem.en
    assert li.problem.zh
    assert not capsys.readouterr().err


@pytest.mark.parametrize(
    ("limit", "message"),
    [
        ("MAX_STUDENT_ENTRIES", "too many"),
        ("MAX_STUDENT_BYTES", "too large"),
        ("MAX_STUDENT_CODE_BYTES", "too large"),
    ],
)
@pytest.mark.parametrize("zipped", [False, True])
def test_limits_on_a_whole_upload(tmp_path, monkeypatch, limit, message, zipped):
    monkeypatch.setattr(limits, limit, 20 if "ENTRIES" in limit else 4000)
    files = {f"{n}.py": ANSWER for n in range(25)}
    assert (
        message
        in collect_upload(tmp_path, {"a.zip": to_zip_bytes(files)} if zipped else files).problem.en
    )


@pytest.mark.parametrize(
    "limit", ["MAX_DOWNLOAD_BYTES", "MAX_DOWNLOAD_ENTRIES", "MAX_CLASS_SOURCE_BYTES"]
)
def test_limits_on_the_download(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 1)
    with pytest.raises(UsageError, match="the limit is"):
        collect_one(save_files(tmp_path / "c.zip", {"li.py": ANSWER, "wu.py": ANSWER}))


def test_links_and_pipes_are_never_read(tmp_path):
    save_files(
        tmp_path, {"course/solution.py": ANSWER, "class/a/": "", "class/b/": "", "class/c/": ""}
    )
    directory = tmp_path / "class"
    (directory / "a/x.py").symlink_to(tmp_path / "course/solution.py")
    (directory / "b/src").symlink_to(tmp_path / "course")
    os.mkfifo(directory / "c/x.py")
    (directory / "d.py").symlink_to(tmp_path / "course/solution.py")
    submissions = [
        *collect_submissions(directory, ["area"], "box_area"),
        read_file(directory / "d.py"),
    ]
    assert [s.source for s in submissions] == [None] * 5
    assert all("not followed" in s.problem.en for s in submissions)
