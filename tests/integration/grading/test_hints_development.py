"""Development answers on which a plausible hint would state a false cause, or none."""

import json

import pytest

from benchmarks.hints import grade_answers
from tests.support.wrong_answers import DEVELOPMENT_FILE

ANSWERS = {
    each["id"]: each for each in json.loads(DEVELOPMENT_FILE.with_suffix(".json").read_bytes())
}
# By id: text that the hint must contain, and text that it must not.
EXPECTED_TEXTS = {
    "adam-4": ("`self.m[i]`, but never stores it", "Start from"),
    "adam_03": ("`m`, but never stores it", "Start from"),
    "batchnorm_04": ("what line 47 does with `dvar`", "Start from"),
    "targets-10": ("list of 3 values is expected", "square root"),
    "decode-8": ("tests the wrong quantity", "wrong constant"),
    "yolov2_loss-2": ("Cast one", "with the shapes"),
    "darknet53-6": ("BatchNormalization is missing", "skipped"),
    "darknet53-7": ("Convolution 6 is skipped", "filters is"),
    "darknet53_07": ("an extra BatchNormalization", "skipped"),
}


@pytest.fixture(scope="module")
def hints():
    records = grade_answers([ANSWERS[name] for name in EXPECTED_TEXTS])
    return {record["id"]: record["hint"] for record in records}


@pytest.mark.tensorflow
@pytest.mark.parametrize("name", EXPECTED_TEXTS)
def test_hint_names_the_true_cause(hints, name):
    included, excluded = EXPECTED_TEXTS[name]
    assert included in hints[name]
    assert excluded not in hints[name]
