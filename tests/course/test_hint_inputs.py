"""Files that once got a missing, misleading or overlong hint, and a sample of wrong answers."""

import pytest

from benchmarks.hints import grade_answers
from grader.classroom.intake import read_file
from grader.core.backend_spec import BACKEND_SPECS
from grader.execution.environment import is_backend_installed
from grader.grading.hints.composition import split_sentences
from grader.grading.hints.known import disable_catalogues
from tests.support.levels import HINT_DATA, LEVELS, grade_level_file
from tests.support.wrong_answers import list_wrong_answers


@pytest.mark.parametrize(
    ("file_name", "task", "code", "words"),
    [
        ("box_iou_hint_withheld.py", "box_iou", "K.minimum(b1, b2)", "Incompatible shapes"),
        ("box_iou_false_no_effect.py", "box_iou", "p, q = b1", "pass through `box_corners`"),
        ("decode_long_hint.py", "yolo_head", "", ""),
        ("decode_removed_api.py", "raw_wh_target", "tf.log", "Use `tf.math.log` instead"),
        ("decode_removed_api.py", "make_ignore_mask", "control_flow_ops", "`tf.while_loop`"),
        ("decode_unassigned_result.py", "yolo_head", "raw_pred", "which your answer never assigns"),
        ("anchors_extra_result.py", "kmeans", "anchors, owner", "2 values, but one array"),
        ("box_iou_conflict_markers.py", "box_corners", "<<<<<<<", "merge conflict"),
        ("box_iou_defined_twice.ipynb", "box_iou", "def box_iou", "replaces your answer"),
        ("box_iou_markdown_cell.ipynb", "box_iou", "def box_iou", "Markdown cell"),
        ("targets_out_of_memory.py", "grid_cells", "while True", "memory"),
    ],
)
def test_the_hint_gives_the_cause_and_the_line(file_name, task, code, words):
    source = read_file(HINT_DATA / file_name, [task]).source
    result = grade_level_file(next(filter(file_name.startswith, LEVELS)), source)[task]
    assert words in result.hint.en
    assert code in source.split("\n")[result.line - 1], result.hint.en
    assert len(split_sentences(result.hint.en)) <= 3 >= len(split_sentences(result.hint.zh))


@pytest.mark.parametrize(
    ("backend", "exercise", "mistake", "words"),
    [
        ("numpy", "adam", "Wrong beta.", "`self.beta1` where another variable belongs"),
        ("numpy", "batchnorm", "No mean term.", "without a term"),
        ("torch", "multihead_attention", "Softmax over queries.", "wrong axis"),
        ("jax", "lstm", "Old cell state.", "`c` where another variable belongs"),
    ],
)
def test_methods_and_scenarios_need_no_catalogue(backend, exercise, mistake, words):
    if not is_backend_installed(backend):
        pytest.skip(f"needs {BACKEND_SPECS[backend].title}")
    answers = [
        answer
        for answer in list_wrong_answers()
        if (answer["exercise"], answer["mistake"]) == (exercise, mistake)
    ]
    with disable_catalogues():
        (record,) = grade_answers(answers)
    assert record["is_faulty_line"]
    assert words in record["hint"]
