"""A repository that holds the untouched stub beside the answer is graded on the answer."""

import re

import pytest

from grader.classroom.intake import collect_submissions
from grader.core.paths import BUNDLED
from tests.support.lms_downloads import save_files

BEGIN = re.compile(r"^( *)#\*+ Begin \*+#\n", re.M)
STUBS = {path.parent.name: path.read_text("utf-8") for path in BUNDLED.glob("exercises/*/stub.py")}
STUBS["commented"] = """def area(w, h):
    for side in (w, h):
        #********* Begin *********#
        # Check the side.
        pass
        #********* End *********#
    # The caller wants a float.
    return float(result)
"""


def list_tasks(stub):
    return [re.match(r"\w+", part)[0] for part in stub.split("def ") if BEGIN.search(part)]


@pytest.mark.parametrize("exercise", sorted(STUBS))
@pytest.mark.parametrize("blanks_filled", [1, 99])
@pytest.mark.parametrize(
    ("stub_path", "answer_path"),
    [("{}.py", "my_work.py"), ("{}/stub.py", "{}/answer.py"), ("starter/{}.py", "{}.py")],
)
def test_the_answer_is_chosen(tmp_path, exercise, blanks_filled, stub_path, answer_path):
    stub = STUBS[exercise]
    answer = BEGIN.sub(r"\g<0>\1result = 1\n", stub, count=blanks_filled)
    assert answer != stub
    files = {stub_path: stub, answer_path: answer, "README.md": "Hello"}
    save_files(tmp_path, {f"li/{path.format(exercise)}": text for path, text in files.items()})
    [submission] = collect_submissions(tmp_path, list_tasks(stub), exercise)
    assert submission.source == answer


@pytest.mark.parametrize("exercise", sorted(STUBS))
def test_the_answer_is_chosen_even_if_it_is_the_shorter_file(tmp_path, exercise):
    stub = STUBS[exercise]
    functions = list_tasks(stub)
    answer = "".join(f"def {name}(*args):\n    return 1\n" for name in functions)
    save_files(tmp_path, {f"li/{exercise}.py": stub, "li/mine.py": answer})
    [submission] = collect_submissions(tmp_path, functions, exercise)
    assert submission.source == answer


def test_answer_below_the_markers_is_preferred_to_the_stub(tmp_path):
    stub = STUBS["commented"]
    answer = stub.replace("    # The caller", "    result = w * h\n    # The caller")
    save_files(tmp_path, {"li/area.py": stub, "li/mine.py": answer})
    assert collect_submissions(tmp_path, ["area"], "area")[0].source == answer


def test_answer_in_a_later_method_is_preferred_to_the_stub(tmp_path):
    method = "    def {}(self):\n        #*** Begin ***#\n        #*** End ***#\n        return y\n"
    stub = "class Layer:\n" + method.format("forward") + method.format("backward")
    answer = (
        stub.removesuffix(method.format("backward")) + "    def backward(self):\n        return 1\n"
    )
    save_files(tmp_path, {"li/layer.py": stub, "li/mine.py": answer})
    [submission] = collect_submissions(tmp_path, ["Layer.forward", "Layer.backward"], "layer")
    assert submission.source == answer
