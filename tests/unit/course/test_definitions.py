"""Finding, replacing and extracting definitions."""

import ast

import pytest

from grader.course.source.definitions import (
    get_definition_source,
    locate_answers,
    replace_definition,
    scan_defined_names,
)
from grader.course.source.solution import extract_definitions

SOURCE = """import functools
import math

WEIGHTS = [1, 1]
WEIGHTS[1] += 4
WEIGHTS.append(7)
UNUSED = 3


@functools.cache
def weigh(x):
    return x * sum(WEIGHTS)


def total(x):
    return weigh(x) + math.pi


TABLE = {"total": total}


class Layer:
    def first(self):
        return self._secret()

    def second(self):
        return self.first() + weigh(1)

    def _secret(self):
        return 42


if __name__ == "__main__":
    print(WEIGHTS, total(1))
"""


def test_definition_source_includes_decorators_and_indentation():
    assert get_definition_source(SOURCE, "weigh").startswith("@functools.cache\ndef weigh")
    assert get_definition_source(SOURCE, "Layer.first").startswith("    def first(self):\n")


def test_last_definition_is_replaced():
    source = "def f():\n    return 1\ndef f():\n    return 2\n"
    assert (
        replace_definition(source, "f", "def f(): pass\n")
        == "def f():\n    return 1\ndef f(): pass\n"
    )


def test_excerpt_keeps_mutations_and_drops_the_rest():
    excerpt, namespace = extract_definitions(SOURCE, ("weigh",)), {}
    exec(excerpt, namespace)
    assert namespace["weigh"](1) == 13
    assert not any(word in excerpt for word in ("UNUSED", "total", "math", "Layer", "print"))


@pytest.mark.parametrize(
    ("name", "withheld", "absent"),
    [("total", "weigh", "WEIGHTS"), ("Layer.second", "Layer.first", "42")],
)
def test_excerpt_lacks_withheld_definition_and_its_helpers(name, withheld, absent):
    excerpt = extract_definitions(SOURCE, (name,), (withheld,))
    defined = scan_defined_names(ast.unparse(ast.parse(excerpt)))
    assert (name in defined, withheld in defined, absent in excerpt) == (True, False, False)


def test_answers_are_located_in_an_invalid_file():
    source = 'x = = 1\nreason = """a\nb"""\nclass A:\n    def m(self):\n        (\n'
    assert locate_answers(source, ["reason", "A.m", "absent"]) == {"reason": (2, 3), "A.m": (5, 6)}
