"""The training demo: whose code it runs, what it refuses, its score and its picture."""

import re
from xml.etree import ElementTree

import numpy as np
import pytest
import tensorflow as tf

from grader.core.errors import UsageError
from grader.core.paths import BUNDLED
from grader.execution.backends.tensorflow import configuration
from reference.train import picture, shapes
from reference.train.__main__ import main
from reference.train.answers import EXERCISES, Answer
from reference.train.detector import Detector
from reference.train.parts import assemble_functions
from reference.train.score import Detections, compute_average_precisions

SVG = "{http://www.w3.org/2000/svg}"


@pytest.fixture(scope="module", autouse=True)
def prepared():
    """TensorFlow refuses to change its threads once another test has run an op."""
    with pytest.MonkeyPatch.context() as patch:
        for kind in ("intra", "inter"):
            patch.setattr(tf.config.threading, f"set_{kind}_op_parallelism_threads", lambda _: None)
        configuration.configure_process()
        yield


def right_answers(exercise):
    return sorted((BUNDLED / "exercises" / exercise / "right_answers").glob("*.py"))


def answer(path):
    return Answer(path, path.read_text(encoding="utf-8"))


def test_a_students_file_trains_and_draws(tmp_path, capsys, monkeypatch):
    source = (BUNDLED / "exercises/yolov3_loss/right_answers/classic_backend.py").read_text("utf-8")
    assert "K.sum" in source
    source += "\nimport no_such_module  # 多余的一行\nprint('my own test')\n"
    (tmp_path / "yolov3_loss.py").write_bytes(source.replace("\n", "\r\n").encode("gbk"))
    monkeypatch.setattr("reference.train.__main__.HELD_OUT", 12)

    assert main(["--answers", str(tmp_path), "--out", str(tmp_path / "out"), "--steps", "8"]) == 0
    output = capsys.readouterr().out
    assert re.search(r"yolov3_loss +yours, from .*yolov3_loss.py: xy_loss", output)
    assert output.count("the reference's") == 5
    assert "my own test" not in output
    first, last = map(float, re.findall(r"loss (\d+\.\d+)", output))
    assert last < 0.8 * first
    drawing = ElementTree.parse(tmp_path / "out/detections.svg")
    assert len(drawing.findall(f".//{SVG}image")) == 12
    assert drawing.findtext(f"{SVG}title") in output


def test_wrong_and_blank_answers_point_to_grader_check(tmp_path, capsys):
    directory = tmp_path / "my answers"
    directory.mkdir()
    stub = (BUNDLED / "exercises/anchors/stub.py").read_text(encoding="utf-8")
    (directory / "anchors.py").write_text(
        stub + "\ndef wh_iou(sizes, anchors):\n    return sizes\n"
    )
    assert main(["--answers", str(directory), "--out", str(tmp_path / "out")]) == 2
    message = capsys.readouterr().err
    assert "wh_iou (wrong), average_iou (blank)" in message
    assert f"grader check '{directory / 'anchors.py'}' --exercise anchors" in message
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("file_name", "content", "directory", "expected"),
    [
        ("loss.py", b"", ".", "Name each after its exercise: box_iou.py"),
        ("decode.py", b"", "missing", "is not a directory"),
        ("decode.py", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", ".", "grader check"),
    ],
)
def test_unusable_directories_are_refused(
    tmp_path, capsys, file_name, content, directory, expected
):
    (tmp_path / file_name).write_bytes(content)
    assert main(["--answers", str(tmp_path / directory), "--out", str(tmp_path / "out")]) == 2
    assert expected in capsys.readouterr().err


def test_right_answers_in_any_style_give_the_references_loss(monkeypatch):
    monkeypatch.setattr("reference.train.detector._build_network", lambda parts: None)
    rng = np.random.default_rng(0)
    outputs = [tf.constant(rng.normal(0, 0.5, (2, n, n, 24)), "float32") for n in (2, 4, 8)]
    _, boxes = shapes.generate(2, rng)
    expected = float(Detector(assemble_functions({})).loss(outputs, boxes))
    # Right clusterings differ, and the network is left out.
    for exercise in set(EXERCISES) - {"anchors", "darknet53"}:
        for path in right_answers(exercise):
            loss = Detector(assemble_functions({exercise: answer(path)})).loss(outputs, boxes)
            assert float(loss) == pytest.approx(expected, rel=1e-4), path


def test_it_is_the_students_code_that_runs_and_its_line_is_named(tmp_path):
    source = "def wh_iou(): ...\naverage_iou = split_anchors = wh_iou\ndef kmeans(*_):\n    1 / 0\n"
    parts = assemble_functions({"anchors": Answer(tmp_path / "anchors.py", source)})
    with pytest.raises(UsageError, match=r"anchors\.py:4: ZeroDivisionError"):
        Detector(parts)


def test_boxes_fit_their_shapes():
    for image, boxes in zip(*shapes.generate_held_out(30), strict=True):
        is_lit = image.max(axis=-1) > 0.38
        for left, top, right, bottom, kind in boxes[boxes[:, 2] > 0].astype(int):
            inside = is_lit[top:bottom, left:right]
            assert inside.any(axis=0).all() and inside.any(axis=1).all()
            assert inside.mean() == pytest.approx([1, np.pi / 4, 0.53][kind], abs=0.08)
            inside[:] = False
        assert not is_lit.any()


def found(*rows):
    table = np.array(rows, float).reshape(-1, 6)
    return Detections(table[:, :4], table[:, 4], table[:, 5].astype(int))


def test_average_precision_by_hand():
    one, other, padding = [0, 0, 10, 10], [20, 20, 40, 40], [0] * 5
    boxes = np.array([[[*one, 0], [*other, 0]], [[*one, 0], [*other, 1]], [[*one, 0], padding]])
    detections = [
        found([*one, 0.9, 0], [*one, 0.8, 0], [20, 20, 40, 29, 0.7, 0]),  # Hit, repeat, too small.
        found([*one, 0.95, 1], [*one, 0.6, 0], [20, 20, 40, 31, 0.5, 1]),  # Other class, hit, hit.
        found(),
    ]
    # Class 0 finds two of four, at ranks 1 and 4. Class 1 finds its one at rank 2.
    assert compute_average_precisions(detections, boxes, 3) == pytest.approx(
        [(1 + 2 / 4) / 4, 1 / 2, 0]
    )


def test_the_picture_shows_confident_detections_at_their_coordinates():
    detections = [found([10, 20, 30, 70, 0.9, 2], [0, 0, 9, 9, 0.4, 0])]
    drawing = ElementTree.fromstring(
        picture.draw(shapes.generate_held_out(1)[0], detections, "a < b")
    )
    (outline,) = drawing.findall(f".//{SVG}rect[@stroke]")
    assert [int(outline.get(key)) for key in ("x", "y", "width", "height")] == [40, 80, 80, 176]
    assert drawing.findtext(f"{SVG}g/{SVG}text") == "triangle 0.90"
