"""Every labelled answer gets its verdict, and costs the other tasks nothing."""

import pytest

from tests.support.answers import (
    DEVELOPMENT,
    HELD_OUT,
    LABELLED,
    PLAIN,
    STATUS_OF_KIND,
    list_statuses,
    make_labelled_file,
    make_loss_file,
)

ALL_ANSWERS = LABELLED + DEVELOPMENT + HELD_OUT
RIGHT_SUMS = [a for a in ALL_ANSWERS if a["function"] == "loss_sum" and a["correct"]]
FROM_KERAS = "from keras import backend as K"


def get_answer_id(answer):
    return answer["id"]


@pytest.mark.parametrize("answer", ALL_ANSWERS, ids=get_answer_id)
def test_labelled_verdict(grade_loss, answer):
    tasks = grade_loss(make_loss_file(**{answer["function"]: answer["body"]}))
    task = tasks.pop(answer["function"])
    assert task.status == STATUS_OF_KIND[answer["kind"]], task.hint.en
    assert task.score == {"passed": 20, "partial": 10}.get(task.status, 0)
    assert list_statuses(tasks) == ["passed"] * 4
    assert bool(task.hint.en) == bool(task.hint.zh) == (not answer["correct"])
    assert PLAIN[answer["function"]].splitlines()[-1] not in task.hint.en
    if answer in LABELLED and not answer["correct"]:
        assert any(word in task.hint.en.lower() for word in answer["hint_words"]), task.hint.en


@pytest.mark.parametrize("answer", RIGHT_SUMS, ids=get_answer_id)
def test_right_sum_passes_beside_wrong_and_blank_terms(grade_loss, answer):
    source = make_loss_file(
        xy_loss="xy_loss = object_mask", wh_loss="", class_loss="(", loss_sum=answer["body"]
    )
    assert list_statuses(grade_loss(source)) == ["wrong", "blank", "passed", "error", "passed"]


@pytest.mark.parametrize(
    "line",
    [
        "import keras.backend as K",
        "import tensorflow.keras.backend as K",
        "from tensorflow.keras import backend as K",
        "import tensorflow as tf; K = tf.keras.backend",
        "from tensorflow import keras; K = keras.backend",
        "import keras; K = keras.backend",
    ],
)
def test_every_way_to_import_the_backend(grade_loss, line):
    assert list_statuses(grade_loss(make_loss_file().replace(FROM_KERAS, line))) == ["passed"] * 5


@pytest.mark.parametrize(
    ("answer_id", "causes"),
    [
        ("xy-no-from-logits", ["no-from-logits"]),
        ("conf-ignore-inverted", ["ignore-inverted"]),
        ("class-slice-5-85", ["slice"]),
        ("class-eval", ["lost-gradient"]),
        ("wh-log-of-exp", ["unstable"]),
    ],
)
def test_causes(grade_loss, answer_id, causes):
    found = [
        c.name for task in grade_loss(make_labelled_file(answer_id)).values() for c in task.causes
    ]
    assert found == causes


def test_a_loop_over_every_element_passes(grade_loss):
    body = """\
import numpy as np
class_loss = 0.0 * K.sum(raw_pred)
for place in np.ndindex(*object_mask.shape[:-1]):
    if object_mask[place][0] == 1:
        for c in range(true_class_probs.shape[-1]):
            z = raw_pred[place][5 + c]
            class_loss += K.softplus(z) - true_class_probs[place][c] * z"""
    assert list_statuses(grade_loss(make_loss_file(class_loss=body))) == ["passed"] * 5


def test_two_mistakes_are_both_named(grade_loss):
    body = "wh_loss = object_mask * 0.5 * K.abs(raw_true_wh - raw_pred[..., 2:4])"
    causes = grade_loss(make_loss_file(wh_loss=body))["wh_loss"].causes
    assert {cause.name for cause in causes} == {"absolute-error", "no-box-scale"}


def test_wrong_channels_are_pictured(grade_loss):
    (picture,) = grade_loss(make_labelled_file("wh-wrong-slice"))["wh_loss"].pictures
    assert [channel for channel, row in enumerate(picture.rows) if "x" in row] == [2, 3, 4]
