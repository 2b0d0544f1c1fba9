"""Cuts and edits the source of an exercise's solution."""

from __future__ import annotations

import ast
import copy
import re
from functools import cache

from grader.core.backend_spec import BACKEND_SPECS, BackendSpec
from grader.course.source.definitions import replace_definition
from grader.course.source.references import Unit, find_reachable_names, list_units
from grader.mistakes import Edit


def apply_edit(function: str, edit: Edit) -> str | None:
    """`function` after `edit`, or None unless each old text occurs in it exactly once."""
    for old, new in edit.items():
        if function.count(old) != 1:
            return None
        function = function.replace(old, new)
    return function


def infer_imports(function: str, backend: BackendSpec = BACKEND_SPECS["tensorflow"]) -> str:
    """The imports for the conventional aliases that a mistake's edit may use, such as `np`."""
    return "".join(
        f"{statement}\n"
        for alias, statement in backend.preamble_imports.items()
        if re.search(rf"(?<![\w.]){alias}\.", function)
    )


def replace_function(
    source: str, name: str, function: str, backend: BackendSpec = BACKEND_SPECS["tensorflow"]
) -> str:
    """The whole solution, with `function` defining `name`, and the imports that it needs."""
    return f"{replace_definition(source, name, function)}\n{infer_imports(function, backend)}"


@cache
def extract_definitions(source: str, names: tuple[str, ...], withheld: tuple[str, ...] = ()) -> str:
    """The definitions of `names` and the statements that they need, and never a `withheld` one.

    A statement that mutates a needed variable, such as `WEIGHTS[1:] += 4`, is needed too.
    """
    statements = ast.parse(source).body
    units = list_units(statements)
    units = [unit for unit in units if not _runs_withheld_code(unit, units, withheld)]
    # `from __future__ import annotations` and `from m import *` serve every definition.
    needed = find_reachable_names(units, [*names, "annotations", "*"], withheld) - set(withheld)
    kept_nodes = {unit.node for unit in units if unit.binds & needed}
    body: list[ast.stmt] = []
    for statement in filter(kept_nodes.__contains__, statements):
        if isinstance(statement, ast.ClassDef):
            statement = copy.copy(statement)
            statement.body = [
                member
                for member in statement.body
                if member in kept_nodes or not isinstance(member, ast.FunctionDef)
            ] or [ast.Pass()]
        body.append(statement)
    return ast.unparse(ast.Module(body, []))


def _runs_withheld_code(unit: Unit, units: list[Unit], withheld: tuple[str, ...]) -> bool:
    """Whether executing the statement itself needs a withheld definition."""
    if isinstance(unit.node, ast.FunctionDef | ast.ClassDef):
        return False
    return not find_reachable_names(units, unit.reads).isdisjoint(withheld)
