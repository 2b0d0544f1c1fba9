"""One candidate change to a program, and the context in which changes are generated."""

from __future__ import annotations

import ast
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

from grader.core.trace import TracedValue
from grader.course.source.expressions import get_root_name
from grader.course.source.program import Splice
from grader.grading.repair.intermediates import Trace

type Node = ast.expr | ast.stmt | ast.keyword

# Added to an edit's cost by the position of its node in the data flow.
FRONTIER_PENALTY, UNRELATED_PENALTY = 0.6, 3.0
GROUP_PENALTY = 0.8
MAX_GROUP_SIZE = 12
# These cannot repair a wrong shape.
ELEMENTWISE_KINDS = {
    *("sign", "scale", "offset", "off-by-one-value", "swapped-pair", "missing-reversal"),
    *("missing-complement", "missing-half", "missing-double", "missing-term", "missing-divisor"),
    *("missing-complement-factor", "missing-complement-divisor"),
    *("missing-root-factor", "missing-root-divisor"),
}
ELEMENTWISE_OPERATIONS = {
    *("sigmoid", "tanh", "relu", "exp", "log", "sqrt", "square", "abs", "softmax", "floor"),
    *("copy", "stop_gradient", "normalize"),
}
_OPERAND_TOKEN = re.compile(r"(?<![.\w])\w+(?![\w.]*\()|(?<=self\.)\w+")


@dataclass(slots=True)
class SourceEdit:
    kind: str  # Selects the hint's wording.
    node: Node  # The code that the hint is about.
    splices: tuple[Splice, ...]
    cost: float  # Lower is more probable.
    variant: str  # Equal for edits that make the same change to different nodes.
    fragments: tuple[Node | str, ...] = ()  # The student's code that the hint quotes.
    operations: tuple[str, ...] = ()  # The names of the operations that the hint mentions.
    # The result is linear in one unknown number, and this edit samples a second value of it.
    is_fitted: bool = False
    weight: float = 1  # Of the change that a fitted edit makes, once it is fitted.
    is_repeated: bool = False  # It combines the same change at several nodes.


class EditContext:
    """Creates edits, and knows the variables and the traced value at each node."""

    def __init__(
        self, trace: Trace, has_wrong_shape: bool = False, suspect_names: Collection[str] = ()
    ) -> None:
        self._has_wrong_shape = has_wrong_shape  # Or no result at all.
        self.suspect_names = suspect_names  # Arguments that decide whether a case passes.
        self.trace = trace
        self.program = trace.program
        self.parents = trace.program.parents
        self.get_text = trace.program.get_text
        self._scopes: dict[ast.stmt, dict[str, TracedValue | None]] = {}

    @cached_property
    def nodes(self) -> list[ast.expr | ast.stmt]:
        """The editable statements and expressions, without callees and annotations."""
        nodes: list[ast.expr | ast.stmt] = []

        def visit_node(node: ast.AST, is_callee: bool = False) -> None:
            if isinstance(node, ast.arguments | ast.JoinedStr | ast.Raise | ast.pattern):
                return
            if isinstance(node, ast.Name | ast.Attribute) and self.is_library_name(node):
                return
            if isinstance(node, ast.expr | ast.stmt) and self.program.is_editable(node):
                nodes.extend([] if is_callee else [node])
            for child in ast.iter_child_nodes(node):
                if child is not getattr(node, "annotation", None):
                    visit_node(child, child is getattr(node, "func", None))

        for definition in self.program.definitions.values():
            visit_node(definition)
        return nodes

    @cached_property
    def unused_names(self) -> set[str]:
        """The variables and attributes that the program never reads."""
        read = {
            self.get_text(node)
            for node in self.parents
            if isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Load)
        }
        return {*self._local_names, *self.program.attributes} - read - {"_", "self"}

    @cached_property
    def assigned_texts(self) -> set[str]:
        """The targets of all assignments, such as `self.mean[index]`."""
        return {
            self.get_text(node)
            for node in self.parents
            if isinstance(node, ast.Attribute | ast.Subscript) and isinstance(node.ctx, ast.Store)
        }

    @cached_property
    def _local_names(self) -> set[str]:
        return self._stored_names | {node.arg for node in self.parents if isinstance(node, ast.arg)}

    @cached_property
    def _stored_names(self) -> set[str]:
        return {
            node.id
            for node in self.parents
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
        }

    @cached_property
    def _variables(self) -> dict[ast.FunctionDef, list[ast.arg | ast.Name | ast.Attribute]]:
        return {
            definition: sorted(_iterate_variables(definition), key=lambda node: node.lineno)
            for definition in self.program.definitions.values()
        }

    @cached_property
    def loop_variables(self) -> set[str]:
        loops = (node for node in self.parents if isinstance(node, ast.For))
        return {get_root_name(node) for loop in loops for node in ast.walk(loop.target)}

    @cached_property
    def _executed_rows(self) -> set[int]:
        return {getattr(node, "lineno", 0) for node in self.trace.values}

    def is_library_name(self, node: ast.AST) -> bool:
        """Whether `node` is a module, a builtin or a dotted name in one."""
        while isinstance(node, ast.Attribute):
            node = node.value
        return isinstance(node, ast.Name) and not (
            node.id in self._local_names or (node.id.isupper() and len(node.id) > 1)
        )

    def get_operand(self, call: ast.Call) -> ast.expr | None:
        """The array that `call` acts on: a method's receiver, or else the first argument."""
        function = call.func
        if isinstance(function, ast.Attribute) and not (
            self.is_library_name(function) or getattr(function.value, "id", "") == "self"
        ):
            return function.value
        return call.args[0] if call.args and not isinstance(call.args[0], ast.Starred) else None

    def enclose_text(self, node: ast.expr) -> str:
        text = self.get_text(node)
        return text if isinstance(node, ast.Name | ast.Call | ast.Subscript) else f"({text})"

    def get_variables(self, node: ast.AST) -> dict[str, TracedValue | None]:
        """The variables and attributes that `node` could read, with their traced values."""
        statement = self.program.get_statement(node)
        if statement not in self._scopes:
            definition = next(
                definition
                for definition in reversed(self.program.definitions.values())
                if definition.lineno <= statement.lineno
            )
            has_self = any(argument.arg == "self" for argument in definition.args.args)
            scope: dict[str, TracedValue | None] = {}
            scope |= dict.fromkeys(self.program.attributes if has_self else ())
            for other in self._variables[definition]:
                value = self.trace.values.get(other)
                if isinstance(other, ast.arg):
                    scope[other.arg] = value
                elif isinstance(other, ast.Attribute):
                    if value and (name := self.get_text(other)) in scope:
                        scope[name] = value
                elif other.lineno < statement.lineno + self._is_comprehension_target(other):
                    scope[other.id] = value
            scope.pop("self", None)
            scope.pop("_", None)
            self._scopes[statement] = scope
        return self._scopes[statement]

    def create_edit(
        self,
        kind: str,
        node: Node,
        text: str,
        cost: float,
        *fragments: Node | str,
        operations: tuple[str, ...] = (),
        variant: object = "",
        is_fitted: bool = False,
    ) -> SourceEdit:
        """An edit that replaces `node` with `text`. By default the hint quotes `node`."""
        if self._has_wrong_shape and self._keeps_shape(kind, node, operations):
            cost += UNRELATED_PENALTY
        return SourceEdit(
            kind,
            node,
            (self.program.create_splice(node, text),),
            cost + self._get_penalty(node),
            f"{kind} {sorted(operations)} {variant}",
            fragments or (node,),
            operations,
            is_fitted,
        )

    def add_groups(self, edits: Iterable[SourceEdit]) -> list[SourceEdit]:
        """`edits`, and one edit for each set of nodes at which the same slip may be repeated."""
        singles = list(edits)
        groups: dict[tuple[object, ...], list[SourceEdit]] = defaultdict(list)
        keys: dict[Node, list[tuple[object, ...]]] = {}
        for edit in singles:
            if edit.node not in keys:
                keys[edit.node] = self._list_group_keys(edit.node)
            for key in keys[edit.node]:
                # The first group may hold opposite changes, such as two swapped functions.
                groups[edit.variant, *key].append(edit)
                if len(edit.operations) > 1:
                    groups[edit.variant, edit.operations, *key].append(edit)
        combined = {}
        for members in groups.values():
            if 1 < len(members) <= MAX_GROUP_SIZE:
                splices = tuple(sorted(splice for edit in members for splice in edit.splices))
                if all((a.row, a.end) <= (b.row, b.start) for a, b in pairwise(splices)):
                    cost = sum(edit.cost for edit in members) / len(members) + GROUP_PENALTY
                    combined[splices] = replace(
                        members[0], splices=splices, cost=cost, is_repeated=True
                    )
        return [*singles, *combined.values()]

    def _list_group_keys(self, node: Node) -> list[tuple[object, ...]]:
        if isinstance(node, ast.stmt):
            return [("structure", _OPERAND_TOKEN.sub("_", self.get_text(node)))]
        text, parent = self.get_text(node), self.parents[node]
        if len(text) < 3 and isinstance(parent, ast.keyword):
            return [("keyword", parent.arg, text)]
        structure = _OPERAND_TOKEN.sub("_", text)
        row = _OPERAND_TOKEN.sub("_", self.program.rows[node.lineno - 1])
        keys: list[tuple[object, ...]] = [
            ("text", text),
            ("row text", node.lineno, text),
            ("row", node.lineno, structure),
            ("structure", structure, type(parent), row),
        ]
        if isinstance(node, ast.Name) and node.id not in self._stored_names:
            keys.append(("parameters",))
        elif isinstance(node, ast.Name) and node.id in self.loop_variables:
            keys.append(("loop variables", node.lineno))
        elif isinstance(node, ast.Call | ast.Constant):
            keys.append(("anywhere", type(node)))
        return keys

    def _keeps_shape(self, kind: str, node: Node, operations: tuple[str, ...]) -> bool:
        value = self.trace.values.get(node)
        is_elementwise = kind in ELEMENTWISE_KINDS or (
            kind in ("missing-operation", "function") and operations[-1] in ELEMENTWISE_OPERATIONS
        )
        return is_elementwise and value is not None and value.kind == "float" and bool(value.shape)

    def _get_penalty(self, node: Node) -> float:
        if node.lineno not in self._executed_rows and not isinstance(node, ast.stmt):
            return UNRELATED_PENALTY
        if node in self.trace.suspects:
            return FRONTIER_PENALTY if node in self.trace.partly_confirmed else 0
        return FRONTIER_PENALTY if node in self.trace.frontier else UNRELATED_PENALTY

    def _is_comprehension_target(self, node: ast.AST) -> bool:
        while isinstance(node, ast.Name | ast.Tuple):
            node = self.parents[node]
        return isinstance(node, ast.comprehension)


def _iterate_variables(definition: ast.AST) -> Iterator[ast.arg | ast.Name | ast.Attribute]:
    for node in ast.walk(definition):
        if (
            isinstance(node, ast.arg)
            or (isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store))
            or (isinstance(node, ast.Attribute) and get_root_name(node) == "self")
        ):
            yield node


def is_scalar(value: TracedValue | None) -> bool:
    return value is not None and value.kind in ("float", "int") and not value.shape


def can_broadcast(shape: tuple[int, ...], other: tuple[int, ...]) -> bool:
    """Whether `other` broadcasts to `shape`, which it leaves unchanged."""
    return len(other) <= len(shape) and all(
        size in (1, target) for size, target in zip(other[::-1], shape[::-1], strict=False)
    )
