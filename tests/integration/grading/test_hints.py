"""Hints for mistakes that no catalogue lists."""

import pytest

from tests.support.answers import make_toy_file

BOTH = "(double(x) + softplus(x))"


@pytest.mark.parametrize(
    ("task", "body", "cause", "words"),
    [
        ("double", "result = 6 * x", "number", "always 3 times"),
        ("double", "result = -2 * x", "number", "sign"),
        ("double", "result = 2 * x / x.shape[0]", "extra-divisor", "axis 0 of x"),
        ("double", "result = K.sum(2 * x)", "extra-operation sum", "`K.sum(2 * x)`"),
        ("double", "result = 2 * x + 1", "extra-term", "`1` does not belong"),
        ("double", "result = None", "result-type", "None"),
        ("total", f"result = K.sum({BOTH})", "missing-factor", "`weight`"),
        ("total", f"result = K.sum(weight**2 * {BOTH})", "extra-operation square", "weight ** 2"),
        ("total", f"result = K.sum(weight[:, None] * {BOTH})", "extra-axis", "weight[:, None]"),
        ("softplus", "result = K.log(1 + K.exp(x))", "unstable", "overflows"),
        ("softplus", "result = K.softplus(x.numpy())", "lost-gradient", "no gradient reaches x"),
        ("softplus", "result = K.softplus(x) + (x - x) ** 0.5", "nan-gradient", "NaN"),
        ("double", "result = x + x[:, 0]", "extra-index", "x (2, 4)"),
        ("double", "result = x + y", "undefined-name", "name y"),
        ("double", "result = x + K.cast(x, 'float64')", "extra-operation cast", "number type"),
        ("double", "reslt = x + x", "unassigned-result", "assigns `reslt`"),
        ("double", "x[0] = 1", "assignment", "in place"),
        ("double", "result = x if x > 0 else x", "truth-value", "whole tensor"),
        ("double", "result = K.sum(x，0)", "full-width", "Type , instead"),
        ("double", "result =\u3000x", "full-width", "U+3000"),
        ("double", "result = (x +", "syntax", "line 7, column 14"),
    ],
)
def test_names_the_mistake(grade_toy, task, body, cause, words):
    result = grade_toy(make_toy_file(**{task: body}))[task]
    assert cause in [each.name for each in result.causes], result.hint.en
    assert words in result.hint.en
    assert result.hint.zh != result.hint.en
    assert result.line == result.span.first + 3


def test_an_exception_shows_the_students_line_and_no_stack(grade_toy):
    result = grade_toy(make_toy_file(double="y = x\nresult = K.dot(y, y)"))["double"]
    assert result.line == 8
    assert "site-packages" not in result.hint.en
    assert "function_node" not in result.hint.en


def test_tabs_among_spaces_are_named(grade_toy):
    source = make_toy_file().replace("    result = x + x", "\tresult = x + x")
    assert "tabs" in grade_toy(source)["double"].hint.en


def test_a_file_pasted_onto_one_line(grade_toy):
    for task in grade_toy(make_toy_file().replace("\n", "")).values():
        assert (task.status, task.causes[0].name) == ("error", "one-line")


def test_an_answer_on_the_marker_line(grade_toy):
    source = make_toy_file().replace("*#\n    result = x + x", "*#result = x + x")
    assert grade_toy(source)["double"].causes[0].name == "answer-in-comment"


def test_a_failed_import_is_named_where_it_is_missed(grade_toy):
    source = "import nowhere as n\n" + make_toy_file(double="result = n.twice(x)")
    assert "Line 1 raised ModuleNotFoundError" in grade_toy(source)["double"].hint.en
