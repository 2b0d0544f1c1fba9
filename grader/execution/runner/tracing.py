"""Records the value of each expression of a definition while it runs."""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from grader.core.trace import TracedValue, ValueKind, is_distinctive, project_array
from grader.course.source.program import get_node_key

RECORD_FUNCTION = "_record_value"
MAX_TRACED_VALUES = 2000
MAX_TRACED_ELEMENTS = 2**18
VALUE_KINDS: dict[str, ValueKind] = {"f": "float", "i": "int", "u": "int", "b": "bool"}
_TRACED_NODES = (
    *(ast.Name, ast.Attribute, ast.Subscript, ast.Call, ast.BinOp, ast.UnaryOp),
    *(ast.Compare, ast.BoolOp, ast.IfExp, ast.ListComp),
)


class Recorder:
    def __init__(self, to_array: Callable[[Any], np.ndarray]) -> None:
        self._to_array = to_array
        self._counts: Counter[str] = Counter()
        # In order of evaluation: an array, a sequence's length, or None for any other value.
        self.values: dict[str, np.ndarray | int | None] = {}

    def record_value(self, key: str, value: Any) -> Any:
        self._counts[key] += 1
        if key not in self.values and len(self.values) < MAX_TRACED_VALUES:
            self.values[key] = None
            with suppress(Exception):  # Such as a tracer, which has no concrete value.
                if isinstance(value, list | tuple):
                    self.values[key] = len(value)
                elif isinstance(value, int | float) or hasattr(value, "dtype"):
                    array = self._to_array(value)
                    if array.size <= MAX_TRACED_ELEMENTS and array.dtype.kind in VALUE_KINDS:
                        self.values[key] = np.array(array)  # The code may modify it later.
        return value

    def summarize_values(self) -> list[TracedValue]:
        summaries = []
        for key, value in self.values.items():
            count = self._counts[key]
            if isinstance(value, np.ndarray):
                projection = tuple(project_array(value).tolist()) if is_distinctive(value) else None
                kind = VALUE_KINDS[value.dtype.kind]
                summaries.append(TracedValue(key, kind, value.shape[:12], projection, count))
            elif value is None:
                summaries.append(TracedValue(key, "other", (), None, count))
            else:
                summaries.append(TracedValue(key, "sequence", (value,), None, count))
        return summaries


def instrument_definition(definition: ast.FunctionDef, name: str) -> None:
    """Make `definition` pass its arguments, expressions and variables to `RECORD_FUNCTION`."""

    def create_call(node: ast.expr | ast.arg, value: ast.expr) -> ast.expr:
        position: dict[str, Any] = {"lineno": node.lineno, "col_offset": node.col_offset}
        key = ast.Constant(get_node_key(node, name, definition), **position)
        function = ast.Name(RECORD_FUNCTION, ast.Load(), **position)
        return ast.Call(function, [key, value], [], **position)

    def record_variable(node: ast.Name | ast.arg) -> ast.stmt:
        position: dict[str, Any] = {"lineno": node.lineno, "col_offset": node.col_offset}
        variable = node.id if isinstance(node, ast.Name) else node.arg
        return ast.Expr(create_call(node, ast.Name(variable, ast.Load(), **position)), **position)

    def record_targets(targets: list[ast.expr]) -> list[ast.stmt]:
        return [
            record_variable(node)
            for target in targets
            for node in ast.walk(target)
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
        ]

    def visit_node(node: Any, is_traced: bool = True) -> Any:
        if isinstance(node, ast.JoinedStr | ast.pattern | ast.arguments):
            return node
        for field, child in ast.iter_fields(node):
            if isinstance(child, ast.AST) and field not in ("annotation", "returns"):
                setattr(node, field, visit_node(child, field != "func" and not _is_module(node)))
            elif isinstance(child, list) and field != "decorator_list":
                items = []
                for item in child:
                    items.append(visit_node(item) if isinstance(item, ast.AST) else item)
                    if isinstance(item, ast.Assign):
                        items += record_targets(item.targets)
                    elif isinstance(item, ast.AugAssign):
                        items += record_targets([item.target])
                setattr(node, field, items)
        if isinstance(node, ast.For):
            node.body[:0] = record_targets([node.target])
        elif isinstance(node, ast.FunctionDef):
            node.body[:0] = map(record_variable, node.args.args)
        is_load = isinstance(getattr(node, "ctx", ast.Load()), ast.Load)
        if is_traced and is_load and isinstance(node, _TRACED_NODES):
            return create_call(node, node)
        return node

    variables = {
        getattr(node, "id", None) or getattr(node, "arg", "")
        for node in ast.walk(definition)
        if isinstance(node, ast.arg) or isinstance(getattr(node, "ctx", None), ast.Store)
    }

    def _is_module(node: ast.AST) -> bool:
        """Whether `node` is an attribute of a global name, as in `np.sum`."""
        while isinstance(node, ast.Attribute):
            node = node.value
            if isinstance(node, ast.Name):
                return node.id not in variables
        return False

    visit_node(definition)
