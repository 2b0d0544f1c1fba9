"""Properties that hold for every bundled exercise."""

import os
import random
from itertools import combinations
from pathlib import Path

import hypothesis.extra.numpy as numpy_strategies
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.core import serialization
from grader.core.evidence import Diagnosis
from grader.core.messages import Outcome
from grader.core.output import CaseOutput
from grader.core.paths import BUNDLED
from grader.course.exercise import load_course
from grader.course.source.definitions import get_definition_source
from grader.course.source.solution import apply_edit, replace_function
from grader.grading.checker import create_checker, evaluate_outcome
from grader.grading.diagnosis import TaskDiagnoser
from grader.grading.grader import Grader, Options
from tests.support.answers import read_mistakes

EXERCISES = {exercise.name: exercise for exercise in load_course(BUNDLED)}
VERDICTS = Path(__file__).parents[1] / "data/verdicts"
ROUNDS = int(
    os.environ.get("MISTAKE_PAIR_ROUNDS", "1")
)  # Each draws two mistakes for each pair of tasks.
MAX_NETWORK_PAIRS = 2

DTYPES = st.sampled_from(
    ["bool", "uint8", "int8", "int64", "uint64", "float16", "float32", "float64"]
)
LEAVES = (
    st.none()
    | st.text(max_size=3)
    | numpy_strategies.arrays(
        DTYPES, numpy_strategies.array_shapes(min_dims=0, min_side=0, max_side=3)
    )
)
TREES = st.recursive(
    LEAVES,
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=2), inner, max_size=2)
    ),
    max_leaves=5,
)


@pytest.fixture(scope="module")
def grader():
    with Grader(list(EXERCISES.values()), Options(device="cpu")) as grader:
        yield grader


@pytest.mark.parametrize(
    ("name", "failed"),
    [
        ("anchors_trailing_comma", ["average_iou"]),
        ("targets_float_classes", ["layer_targets"]),
        ("decode_undeclared_dependency", ["make_grid"]),
        ("darknet53_two_failed_dependencies", ["DarknetConv2D", "darknet_body"]),
        ("yolov3_loss_rebound_name", []),
    ],
)
def test_only_the_faulty_tasks_fail(grader, name, failed):
    exercise = next(each for each in EXERCISES.values() if name.startswith(each.name))
    verdict = grader.grade(exercise, (VERDICTS / f"{name}.py").read_text(encoding="utf-8"))
    assert [task.name for task in verdict.tasks if task.status != "passed"] == failed


@pytest.mark.parametrize("name", EXERCISES)
def test_pair_of_known_mistakes_costs_at_most_their_own_tasks(grader, name, monkeypatch):
    monkeypatch.setattr(TaskDiagnoser, "diagnose_task", lambda *_: Diagnosis())
    exercise, rng = EXERCISES[name], random.Random(name)
    mistakes = read_mistakes(exercise)
    pairs = list(combinations(dict.fromkeys(mistake.task for mistake in mistakes), 2))
    if exercise.settings.kind == "network":
        pairs = rng.sample(pairs, MAX_NETWORK_PAIRS)
    for tasks in pairs * ROUNDS:
        chosen = [rng.choice([each for each in mistakes if each.task == task]) for task in tasks]
        source = exercise.solution
        for mistake in chosen:
            original = get_definition_source(source, mistake.task)
            source = replace_function(source, mistake.task, apply_edit(original, mistake.edits[0]))
        statuses = {task.name: task.status for task in grader.grade(exercise, source).tasks}
        description = [(mistake.task, mistake.name) for mistake in chosen], statuses
        assert all(statuses[task] == "passed" for task in statuses.keys() - {*tasks}), description
        assert any(statuses[task] != "passed" for task in tasks), description
        for mistake in chosen:
            assert mistake.earns != "partial" or statuses[mistake.task] == "partial", description


def draw_like(data, expected):
    """A tree with the structure of `expected`, and arbitrary dtypes and numbers."""
    if isinstance(expected, list):
        return [draw_like(data, item) for item in expected]
    if expected is None:
        return None
    pattern = data.draw(numpy_strategies.arrays(DTYPES, st.integers(1, 4)))
    return np.resize(pattern, expected.shape)


@pytest.mark.parametrize("name", EXERCISES)
def test_arbitrary_result_gets_a_status(grader, name):
    key, checker = grader.get_answer_key(EXERCISES[name]), create_checker(EXERCISES[name])
    decode = serialization.create_decoder(Outcome).decode
    for task in key.tasks.values():

        @settings(max_examples=25)
        @given(st.data(), st.sampled_from(range(len(task.public))), st.booleans())
        def check_result(data, index, keeps_structure):
            sample = task.public[index]  # noqa: B023
            value = draw_like(data, sample.expected.value) if keeps_structure else data.draw(TREES)
            outcome = decode(serialization.encode_message(Outcome(CaseOutput(value))))
            evaluation = evaluate_outcome(checker, sample, outcome)
            assert isinstance(checker.describe_output(evaluation.actual), str)
            is_comparable = evaluation.actual.structure == sample.expected.structure
            assert evaluation.status != "passed" or is_comparable

        check_result()
