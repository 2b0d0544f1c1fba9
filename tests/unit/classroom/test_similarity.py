"""Similarity scores, on the model-labelled answers to `yolov3_loss`."""

import json
import random
import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.classroom.similarity.features import FeatureExtractor
from grader.classroom.similarity.scoring import SimilarityIndex
from grader.classroom.store import Store
from tests.support.answers import DEVELOPMENT, HELD_OUT, LABELLED, PLAIN, make_loss_file
from tests.support.similarity import LOSS_STUB, create_loss_result, rename_variables
from tests.support.store_factories import call_grader, record_results

ANSWERS = {answer["id"]: answer for answer in LABELLED}
CLASS = [create_loss_result(answer["id"], answer) for answer in LABELLED]
WRONG = ANSWERS["wh-mf-twice"]


def list_pairs(results, stub=LOSS_STUB):
    return [set(pair.students) for pair in SimilarityIndex(results, stub).find_pairs()]


def create_answer(body, kind="wrong-value", function="wh_loss"):
    return {"function": function, "body": textwrap.dedent(body).strip(), "kind": kind}


def extract_features(extractor, source):
    answers = extractor.extract_answers(textwrap.dedent(source))
    return {name: set().union(*(s.features for s in body)) for name, body in answers.items()}


@pytest.mark.parametrize("answers", [LABELLED, DEVELOPMENT, HELD_OUT])
def test_independent_answers_are_not_listed(answers):
    assert list_pairs([create_loss_result(answer["id"], answer) for answer in answers]) == []


@pytest.mark.parametrize("stub", [LOSS_STUB, None], ids=["stub", "no stub"])
@pytest.mark.parametrize("class_size", [2, 3, 12, 100])
def test_right_one_line_answers_are_not_listed(class_size, stub):
    one_liners = [
        answer
        for answer in (*LABELLED, *DEVELOPMENT, *HELD_OUT)
        if answer["correct"]
        and "\n" not in answer["body"].removeprefix("import tensorflow as tf\n")
    ]
    generator = random.Random(class_size)
    results = [
        create_loss_result(f"s{index}", *generator.sample(one_liners, 4))
        for index in range(class_size - 1)
    ]
    twin = create_loss_result("twin", transform=lambda _: results[0].submission.source)
    assert list_pairs([*results, twin], stub) == []


def test_each_copied_wrong_answer_is_the_only_pair_despite_renaming():
    wrong = [answer for answer in LABELLED if not answer["correct"]]
    for answer in wrong[::4]:
        copy = create_loss_result("copy", answer, transform=rename_variables)
        assert list_pairs([*CLASS, copy]) == [{answer["id"], "copy"}]


def test_a_copied_wrong_answer_ranks_above_a_copied_right_one():
    right = create_answer(
        """
        total = 0.0
        for i in range(int(mf)):
            for a in range(3):
                gap = raw_true_wh[i, :, :, a] - raw_pred[i, :, :, a, 2:4]
                weight = object_mask[i, :, :, a] * box_loss_scale[i, :, :, a]
                total += K.sum(K.abs(gap) ** 2 / 2 * weight)
        wh_loss = K.stack([total])
        """,
        "right",
    )
    copies = [create_loss_result(key, right) for key in ("a", "b")]
    copies.append(create_loss_result("copy", WRONG, transform=rename_variables))
    assert list_pairs(CLASS + copies) == [{WRONG["id"], "copy"}, {"a", "b"}]


def test_a_mistake_that_many_share_is_not_listed():
    assert list_pairs(CLASS + [create_loss_result(f"s{index}", WRONG) for index in range(8)]) == []


def test_three_copies_in_a_small_class_are_listed():
    others = [create_loss_result(f"s{index}") for index in range(12)]
    copies = [create_loss_result(key, WRONG) for key in "abc"]
    assert list_pairs(others + copies) == [{"a", "b"}, {"a", "c"}, {"b", "c"}]


def test_a_copy_is_listed_despite_extra_variables_operand_order_and_unused_code():
    disguised = create_answer(
        """
        unused = K.ones_like(mf)
        gap = raw_true_wh - raw_pred[..., 2:4]  # My own work.
        weight = box_loss_scale * object_mask
        total = K.sum(K.square(gap) * .5 * weight)
        wh_loss = total / mf
        """
    )
    assert list_pairs([*CLASS, create_loss_result("copy", disguised)]) == [{WRONG["id"], "copy"}]


def test_a_shared_syntax_error_is_listed():
    template = "{0} = K.square(raw_true_wh - raw_pred[..., 2:4]\nwh_loss = {0} ** 3 / 7"
    copies = [create_loss_result(key, create_answer(template.format(key), "crash")) for key in "ab"]
    assert list_pairs(CLASS + copies) == [{"a", "b"}]


@pytest.mark.parametrize("body", ["", "wh_loss = 0", "wh_loss = raw_pred * 0"])
def test_shared_placeholders_are_not_listed(body):
    assert list_pairs(CLASS + [create_loss_result(key, create_answer(body)) for key in "ab"]) == []


def test_a_group_is_one_author():
    members = [create_loss_result(f"m{index}", WRONG, group="Heron") for index in range(8)]
    pairs = list_pairs(CLASS + members)
    assert pairs == [{WRONG["id"], member.student} for member in members]


def test_unassigned_work_is_not_compared_with_its_possible_author():
    upload = create_loss_result("upload", WRONG, candidates=(WRONG["id"], "other"))
    assert list_pairs([*CLASS, upload]) == []


def test_shared_lines_are_those_of_the_copied_answer():
    index = SimilarityIndex([*CLASS, create_loss_result("copy", WRONG)], LOSS_STUB)
    lines = make_loss_file(wh_loss=WRONG["body"]).split("\n")
    shared = index.find_shared_lines("copy", WRONG["id"])
    assert [lines[number - 1].strip() for number in shared] == [WRONG["body"]]


def test_features_include_helpers_and_methods_under_any_name():
    template = """
        import numpy as {0}
        def {1}({2}):
            return {0}.exp({2} - {2}.max())
        class Layer:
            def forward(self, {2}):
                return {1}({2}) / 3
        """
    extractor = FeatureExtractor(["Layer.forward"])
    original = extract_features(extractor, template.format("np", "shift", "x"))
    assert extract_features(extractor, template.format("n", "helper", "values")) == original
    changed = template.format("np", "shift", "x").replace("max", "min")
    assert extract_features(extractor, changed) != original


@settings(max_examples=25)
@given(st.sampled_from(DEVELOPMENT), st.integers(0, 400), st.integers(0, 8), st.text(max_size=4))
def test_any_edit_of_an_answer_leaves_the_other_features(answer, start, length, insertion):
    body = answer["body"][:start] + insertion + answer["body"][start + length :]
    extractor = FeatureExtractor(list(PLAIN))
    edited = extract_features(extractor, make_loss_file(class_loss=body))
    assert edited["xy_loss"] == extract_features(extractor, make_loss_file())["xy_loss"]


@pytest.mark.parametrize(
    "body",
    [
        "x = mf\n" + "x = x * x\n" * 200,
        "x = mf\n" + "x = (x, x)\n" * 200,
        "x = 1\n" + "x = (x, x)\n" * 200,
        "x = " + " - ".join(["mf"] * 2000),
        "x = 0x" + "f" * 9000,
    ],
    ids=["products", "tuples", "constant tuples", "deep", "large integer"],
)
def test_extreme_code_is_compared_without_an_error(body):
    assert list_pairs([*CLASS[:5], create_loss_result("a", create_answer(body))]) == []


@pytest.fixture
def output_directory(tmp_path):
    with Store(tmp_path) as store:
        record_results(store, *CLASS, create_loss_result("李伟", WRONG))
    return tmp_path


def test_command_prints_json(output_directory, capsys):
    assert call_grader("similarity", output_directory, "--format", "json") == 0
    [pair] = json.loads(capsys.readouterr().out)["pairs"]
    assert 0.75 <= pair.pop("score") < 1
    assert pair == {"students": [WRONG["id"], "李伟"], "exercise": "yolov3_loss"}


@pytest.mark.parametrize(
    ("language", "reason"), [("en", "Similar wrong answers: wh_loss"), ("zh", "错误答案：wh_loss")]
)
def test_command_prints_the_reason(output_directory, capsys, language, reason):
    assert call_grader("similarity", output_directory, "--lang", language) == 0
    heading, detail, *_ = capsys.readouterr().out.splitlines()
    assert heading.endswith(f"yolov3_loss  {WRONG['id']} / 李伟")
    assert reason in detail


def test_command_names_the_known_exercises_for_an_unknown_one(output_directory, capsys):
    assert call_grader("similarity", output_directory, "--exercise", "lab") == 2
    assert "yolov3_loss" in capsys.readouterr().err
