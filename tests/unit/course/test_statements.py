"""Splitting a broken file into its statements."""

import ast
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from grader.course.source.definitions import iterate_definitions
from grader.course.source.statements import InvalidStatement, split_statements
from tests.support.answers import PLAIN, make_loss_file

FRAGMENTS = st.sampled_from(
    [
        *"()[]{}'\"\\#:,=\t\n \0\f\r，　@",
        "'''",
        '"""',
        "x",
        "def ",
        "if ",
        "else",
        "return ",
        "\n    ",
    ]
)
DAMAGE = st.lists(FRAGMENTS, max_size=12).map("".join)


def index_functions(parts):
    return {part.name: part for part in parts if isinstance(part, ast.FunctionDef)}


@given(st.one_of(st.text(), DAMAGE))
def test_any_text_splits(source):
    for part in split_statements(source, PLAIN):
        if isinstance(part, InvalidStatement):
            assert 1 <= part.span[0] <= part.span[1] <= source.count("\n") + 1
        else:
            assert isinstance(part, ast.stmt)


@given(st.sampled_from(sorted(PLAIN)), DAMAGE)
def test_damage_in_one_blank_leaves_the_others_whole(task, damage):
    clean = index_functions(split_statements(make_loss_file(), PLAIN))
    found = index_functions(split_statements(make_loss_file(**{task: damage}), PLAIN))
    for name in PLAIN.keys() - {task}:
        assert ast.dump(found[name]) == ast.dump(clean[name])


def test_lines_at_the_margin_inside_brackets_and_strings():
    source = "A = [\n1,\n2]\nB = '''\ndef f():\n'''\n@(lambda f: f)\ndef g():\n    pass\n)oops\n"
    kinds = [
        type(part).__name__ for part in split_statements(source.replace(")oops", "$"), ["f", "g"])
    ]
    assert kinds == ["Assign", "Assign", "FunctionDef", "InvalidStatement"]


def test_line_numbers_are_the_files_own():
    broken, function = split_statements("x = )\n\n\ndef f():\n    return 1\n", ["f"])
    assert (broken.error.lineno, function.lineno, function.end_lineno) == (1, 4, 5)


@given(st.sampled_from(["first", "second", "third"]), DAMAGE)
def test_damage_in_one_method_leaves_its_siblings_whole(damaged, damage):
    names = ["first", "second", "third"]
    methods = [
        f"    def {name}(self):\n        y = 1\n{textwrap.indent(damage * (name == damaged), ' ' * 8)}\n        return y\n"
        for name in names
    ]
    source = f"class Layer:\n    size = 3\n{''.join(methods)}\ndef after():\n    return 2\n"
    statements = split_statements(source, [*(f"Layer.{name}" for name in names), "after"])
    defined = dict(iterate_definitions(each for each in statements if isinstance(each, ast.stmt)))
    assert defined.keys() >= {"after", *(f"Layer.{name}" for name in names if name != damaged)}


@pytest.mark.parametrize("line", ["x = 1", "x = (", "x = (1]", "'''", "class A:", " def f(:"])
def test_parsed_length_is_linear_after_a_syntax_error(monkeypatch, line):
    lengths, parse = [], ast.parse
    monkeypatch.setattr(
        ast, "parse", lambda text, *rest: lengths.append(len(text)) or parse(text, *rest)
    )
    monkeypatch.setattr("grader.course.source.statements.MAX_RESCANNED_CHARACTERS", 10_000)
    source = "x = = 1\n" + f"{line}\n" * 2000
    split_statements(source, ["f"])
    assert sum(lengths) < 10 * len(source) + 10_000
