"""Hints that rest on results alone, and their composition."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as npst

from grader.cases import Case
from grader.core.answer_key import SolvedCase, TaskAnswerKey
from grader.core.evidence import CaseEvaluation, Evidence, Finding
from grader.core.exercise import Settings, Task
from grader.core.messages import Outcome
from grader.core.output import CaseOutput
from grader.grading.hints import gradient_map, known, partial, probes
from grader.grading.hints.composition import format_hint, split_sentences
from grader.grading.repair.candidates import fit_weight, interpolate_outputs, measure_similarity
from grader.text import Text

TASK = Task("double", 1, section=Text("Doubling", "加倍"))
SETTINGS = Settings(title=Text("Toy"), tasks=[TASK])
INPUTS = [np.random.default_rng(rows).uniform(1, 2, (rows, 4)) for rows in (2, 3, 5)]


def create_evidence(outputs, status=None):
    """`outputs` are the student's, where the solution doubles `x`."""
    public = []
    for x, output in zip(INPUTS, outputs, strict=True):
        case = Case("double", Text(f"{len(x)} rows"), {"x": x}, ("x",), {"rows": len(x)})
        expected = CaseOutput(2 * x, {"x": np.full(x.shape, 2.0)})
        is_equal = output.structure == x.shape and np.array_equal(output.value, 2 * x)
        grade = status or ("passed" if is_equal else "wrong")
        public.append(CaseEvaluation(SolvedCase(case, expected), Outcome(output), grade))
    return Evidence(TASK, TaskAnswerKey([each.sample for each in public], [], []), public)


def differentiate(function, x):
    """The output of an elementwise `function`."""
    value = function(x)
    if np.shape(value) != x.shape or isinstance(value, list):
        return CaseOutput(value)
    return CaseOutput(value, {"x": (function(x + 1e-6) - function(x - 1e-6)) / 2e-6})


@pytest.mark.parametrize(
    ("function", "cause", "words"),
    [
        (lambda x: 6 * x, "constant-factor", "3 times"),
        (lambda x: -2 * x, "sign", "wrong sign"),
        (lambda x: 2 * x / len(x), "count-factor", "axis 0 of x"),
        (lambda x: x.sum(0), "result-shape", "(2, 4), but yours has (4,)"),
        (lambda x: [x, x], "result-structure", "a tuple or list of 2 values"),
        (lambda x: x * np.nan, "not-finite", "NaN"),
        (lambda x: 0 * x, "all-zeros", "0 everywhere"),
        (lambda x: 2 * x + 1, "offset", "does not depend on x"),
        (lambda x: x * [2, 2, 5, 2], "part", "only in `result[..., 2]`"),
        (lambda x: x * np.array([3, 3, 3, 0]), "channels", "No gradient reaches `x[..., 3]`"),
        (lambda x: x * [3, 3, 5, 5], "part", "`x[..., 2:4]`, your term has 2.5 times"),
        (lambda x: x * (2 if len(x) == 2 else 7), "only-some-rows", "is 2, but"),
    ],
)
def test_results_alone_show_the_kind_of_error(function, cause, words):
    evidence = create_evidence([differentiate(function, x) for x in INPUTS])
    (finding,) = probes.explain_with_probes(evidence, SETTINGS)
    assert finding.cause.name == cause
    assert words in finding.hint.en
    assert finding.hint.zh != finding.hint.en


ARRAYS = npst.arrays(
    st.sampled_from(["float32", "float64", "int64", "uint8", "bool"]),
    st.sampled_from([(), (0,), (4,), (2, 4), (3, 4), (5, 4), (2, 0), (2, 4, 1)]),
)
TREES = st.recursive(
    ARRAYS | st.none() | st.text(max_size=3),
    lambda items: (
        st.lists(items, max_size=2) | st.dictionaries(st.text(max_size=2), items, max_size=2)
    ),
    max_leaves=3,
)


def draw_output(shape):
    matching = npst.arrays(st.sampled_from(["float32", "float64", "int8", "bool"]), shape)
    gradients = st.dictionaries(st.sampled_from(["x", "y"]), matching | ARRAYS, max_size=2)
    return st.builds(CaseOutput, matching | TREES, gradients)


@settings(max_examples=150)
@given(st.tuples(*(draw_output(x.shape) for x in INPUTS)))
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_any_malformed_result_gets_a_short_hint(outputs):
    evidence = create_evidence(outputs, "wrong")
    findings = [
        *known.match_known_mistakes(evidence),
        *probes.explain_with_probes(evidence, SETTINGS),
    ]
    assert 1 <= len(split_sentences(format_hint(TASK, findings).en)) <= 3
    assert known.match_omission(evidence) is None
    assert len(list(gradient_map.draw_gradient_map(evidence, SETTINGS.tolerance))) <= 1
    assert partial.explain_partial_credit(create_evidence(outputs, "partial"), SETTINGS)
    expected = evidence.public[0].sample.expected
    assert -1 <= measure_similarity(outputs[0], expected) <= 3.001
    if (weight := fit_weight(outputs[0], outputs[1], expected)) is not None:
        assert interpolate_outputs(*outputs[:2], weight).structure == expected.structure


def test_a_full_stop_in_code_or_in_a_number_ends_no_sentence():
    text = "Line 3 uses `x[..., 0. ]` and 0.5 on “a. b”. Is x[..., 1] right? Yes."
    assert len(split_sentences(text)) == 3
    assert split_sentences("甲是 0.5。乙呢？丙。") == ["甲是 0.5。", "乙呢？", "丙。"]


def test_each_finding_keeps_its_first_sentence_within_the_limit():
    findings = [
        Finding(Text("A1. A2. A3.", "甲一。甲二。甲三。")),
        Finding(Text("B1. B2.", "乙一。乙二。")),
    ]
    assert format_hint(TASK, findings) == Text("A1. A2.\nB1.", "甲一。甲二。\n乙一。")


def test_the_lesson_is_named_only_if_there_is_room():
    assert format_hint(TASK, [Finding(Text("A."))]).en == "A.\nReread “Doubling” in the lesson."


def test_an_authors_long_hint_is_kept_whole():
    assert format_hint(TASK, [Finding(Text("A. B. C. D."), is_authored=True)]).en == "A. B. C. D."
