"""Reduces each answer in a file to features that names, comments and formatting do not affect.

A feature is one operation with its operands, cut off at a fixed depth. A variable stands for the
expression that was assigned to it, so extracting variables or reordering statements changes none.
"""

from __future__ import annotations

import ast
import builtins
import keyword
import re
from collections import ChainMap
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from grader.course.source.definitions import iterate_definitions
from grader.course.source.statements import InvalidStatement, split_statements

FEATURE_DEPTHS = (2, 4)
MAX_FLATTENED_OPERANDS = 16  # Bounds the growth of a repeated `x = x * x`.
TOKENS_PER_FEATURE = 6
_COMMUTATIVE_LABELS = ("Add", "Mult")
_CONSTANT_PREFIX = "="  # Starts the label of a literal, such as the index `[..., 0:2]`.
_INDEX_LABELS = ("Tuple", "List", "Slice", "UnaryOp USub")
_COMMENT_OR_DOCSTRING = re.compile(r"""#.*|("{3}|'{3})(?s:.*?)(?:\1|\Z)""")
_TOKEN = re.compile(r"\.?\w+|\S")


class Statement(NamedTuple):
    """A simple statement, the header of a compound one, or one line that does not parse."""

    outline: int  # Equal for statements that differ in names only. It identifies the stub's.
    lines: range
    features: frozenset[int]


class _Value(NamedTuple):
    label: str
    signatures: tuple[int, ...]  # Indexed by depth.
    operands: tuple[_Value, ...] = ()
    is_import: bool = False


type _Scope = ChainMap[str, _Value | ast.FunctionDef]


class FeatureExtractor:
    """Features are comparable only between files that one extractor has read."""

    def __init__(self, task_names: Collection[str]) -> None:
        self._task_names = task_names
        self._ids: dict[Hashable, int] = {}

    def extract_answers(self, source: str) -> dict[str, list[Statement]]:
        """By task name, the statements of its definition and of the helpers that it calls."""
        statements = split_statements(source, self._task_names)
        valid = [statement for statement in statements if isinstance(statement, ast.stmt)]
        answers = {}
        for name, definition in iterate_definitions(valid):
            if name in self._task_names:
                with suppress(RecursionError):  # Nested too deeply to be compared.
                    answers[name] = _Converter(self, self._task_names).convert_definition(
                        valid, definition
                    )
        for statement in statements:
            if isinstance(statement, InvalidStatement) and statement.name in self._task_names:
                answers[str(statement.name)] = list(self.tokenize_lines(source, *statement.span))
        return answers

    def tokenize_lines(self, source: str, first: int, last: int) -> Iterator[Statement]:
        """The features of code that does not parse are runs of tokens."""
        text = "\n".join(source.split("\n")[first - 1 : last])
        text = _COMMENT_OR_DOCSTRING.sub(lambda match: "\n" * match[0].count("\n"), text)
        for number, line in enumerate(text.split("\n"), first):
            tokens = tuple(
                "name" if token.isidentifier() and not keyword.iskeyword(token) else token
                for token in _TOKEN.findall(line)
            )
            if tokens:
                starts = range(max(len(tokens) - TOKENS_PER_FEATURE, 0) + 1)
                runs = (tokens[start : start + TOKENS_PER_FEATURE] for start in starts)
                features = frozenset(map(self.intern_key, runs))
                yield Statement(self.intern_key(tokens), range(number, number + 1), features)

    def list_outlines(self, stub: str) -> set[int]:
        """The outlines of the stub's statements, both parsed and as lines of tokens."""
        parsed = [statement for body in self.extract_answers(stub).values() for statement in body]
        lines = self.tokenize_lines(stub, 1, stub.count("\n") + 1)
        return {statement.outline for statement in (*parsed, *lines)}

    def intern_key(self, key: Hashable) -> int:
        return self._ids.setdefault(key, len(self._ids))


class _Converter:
    """Evaluates one definition symbolically, in source order."""

    def __init__(self, extractor: FeatureExtractor, task_names: Collection[str]) -> None:
        self._intern = extractor.intern_key
        self._task_names = task_names
        self._statements: list[tuple[int, range, list[_Value]]] = []
        self._values: list[_Value] = []  # Those of the statement that is being converted.
        self._flattened: set[tuple[int, ...]] = set()

    def convert_definition(
        self, module: Sequence[ast.stmt], definition: ast.FunctionDef
    ) -> list[Statement]:
        scope: _Scope = ChainMap()
        self._convert_block((node for node in module if not isinstance(node, ast.ClassDef)), scope)
        self._statements.clear()
        self._convert_function(definition, scope)
        return [
            Statement(outline, lines, features)
            for outline, lines, values in self._statements
            if (features := self._collect_features(values))
        ]

    def _collect_features(self, values: list[_Value]) -> frozenset[int]:
        return frozenset(
            value.signatures[depth]
            for value in values
            if value.signatures not in self._flattened
            for depth in FEATURE_DEPTHS
        )

    def _convert_function(self, function: ast.FunctionDef | ast.Lambda, outer: _Scope) -> _Value:
        scope = outer.new_child()
        names = [node for node in ast.walk(function) if isinstance(node, ast.Name)]
        stored = {node.id for node in names if isinstance(node.ctx, ast.Store)}
        loaded = {node.id for node in names if isinstance(node.ctx, ast.Load)}
        # An assignment makes a name local from the function's first line.
        scope.update(dict.fromkeys(stored, self._create_leaf("undefined")))
        parameters = (node for node in ast.walk(function.args) if isinstance(node, ast.arg))
        for index, parameter in enumerate(parameters):
            scope[parameter.arg] = self._create_leaf(f"parameter {index}")
        if isinstance(function, ast.Lambda):
            return self._convert_node(function.body, scope)
        # If a name is undefined, an unused variable may be the answer under a wrong name.
        is_complete = all(name in scope or hasattr(builtins, name) for name in loaded)
        unused = stored - loaded if is_complete else set()
        self._convert_block((s for s in function.body if not _is_assignment_to(s, unused)), scope)
        return self._create_leaf("function")

    def _convert_block(self, block: Iterable[ast.stmt], scope: _Scope) -> None:
        for statement in block:
            match statement:
                case ast.Import(names=aliases) | ast.ImportFrom(names=aliases):
                    for alias in aliases:
                        path = alias.name if alias.asname else alias.name.partition(".")[0]
                        package = getattr(statement, "module", None) or ""
                        scope[alias.asname or path] = self._create_import(f"{package}.{path}")
                case ast.FunctionDef(name=name):
                    is_task = name in self._task_names
                    scope[name] = self._create_leaf(name) if is_task else statement
                case ast.Expr(value=ast.Constant()):
                    pass
                case _:
                    self._convert_statement(statement, scope)

    def _convert_statement(self, statement: ast.stmt, scope: _Scope) -> None:
        children = list(ast.iter_child_nodes(statement))
        clauses = [
            node for node in children if isinstance(node, ast.excepthandler | ast.match_case)
        ]
        header = [node for node in children if isinstance(node, ast.expr | ast.withitem)]
        outer_values, self._values = self._values, []
        match statement:
            case ast.Assign(targets=targets, value=expression):
                value = self._convert_node(expression, scope)
                for target in targets:
                    self._bind_target(target, value, scope)
            case ast.AnnAssign(target=target, value=ast.expr() as expression):
                self._bind_target(target, self._convert_node(expression, scope), scope)
            case ast.AugAssign(target=target, op=operator, value=expression):
                operation = ast.BinOp(target, operator, expression)
                self._bind_target(target, self._convert_node(operation, scope), scope)
            case ast.For(target=target, iter=expression):
                self._bind_element(target, expression, scope)
            case _:
                for node in header:
                    self._convert_node(node, scope)
        outline = tuple(_get_label(node) for part in header for node in ast.walk(part))
        last = max((getattr(node, "end_lineno", 0) for node in header), default=0)
        lines = range(statement.lineno, max(last, statement.lineno) + 1)
        self._statements.append((self._intern(outline), lines, self._values))
        self._values = outer_values
        nested = (*children, *(node for clause in clauses for node in ast.iter_child_nodes(clause)))
        self._convert_block((node for node in nested if isinstance(node, ast.stmt)), scope)

    def _bind_element(self, target: ast.expr, iterable: ast.expr, scope: _Scope) -> _Value:
        element = self._create_value("element", [self._convert_node(iterable, scope)])
        self._bind_target(target, element, scope)
        return element

    def _bind_target(self, target: ast.expr, value: _Value, scope: _Scope) -> None:
        match target:
            case ast.Name(id=name):
                scope[name] = value
            case ast.Tuple(elts=elements) | ast.List(elts=elements):
                is_tuple = value.label.startswith(("Tuple", _CONSTANT_PREFIX))
                is_parallel = is_tuple and len(value.operands) == len(elements)
                for index, element in enumerate(elements):
                    if is_parallel:
                        self._flattened.add(value.signatures)
                        self._bind_target(element, value.operands[index], scope)
                    else:
                        item = self._create_value(f"item {index}", [value])
                        self._bind_target(element, item, scope)
            case ast.Starred(value=inner):
                self._bind_target(inner, value, scope)
            case _:
                self._create_value("store", [self._convert_node(target, scope), value])

    def _convert_node(self, node: ast.AST, scope: _Scope) -> _Value:
        match node:
            case ast.Name(id=name):
                return self._resolve_name(name, scope)
            case ast.Attribute(value=expression, attr=name):
                owner = self._convert_node(expression, scope)
                if owner.is_import:
                    return self._create_import(f"{owner.label}.{name}")
                return self._create_value(_get_label(node), [owner])
            case ast.Lambda():
                return self._create_value("Lambda", [self._convert_function(node, scope)])
            case ast.ListComp() | ast.SetComp() | ast.GeneratorExp() | ast.DictComp():
                scope = scope.new_child()
                for generator in node.generators:
                    self._bind_element(generator.target, generator.iter, scope)
                    for condition in generator.ifs:
                        self._convert_node(condition, scope)
        operands = [
            self._convert_node(child, scope)
            for child in ast.iter_child_nodes(node)
            if isinstance(child, ast.expr | ast.keyword)
        ]
        return self._create_value(_get_label(node), operands)

    def _resolve_name(self, name: str, scope: _Scope) -> _Value:
        for bindings in scope.maps:
            if isinstance(bound := bindings.get(name), ast.FunctionDef):
                bindings[name] = self._create_leaf("function")  # First, as it may be recursive.
                return self._convert_function(bound, scope)
            if bound:
                return bound
        return self._create_leaf(name if hasattr(builtins, name) else "undefined")

    def _create_leaf(self, label: str) -> _Value:
        return _Value(label, (self._intern(label),) * (max(FEATURE_DEPTHS) + 1))

    def _create_import(self, path: str) -> _Value:
        """Two components make `keras.backend.sum` equal to `tensorflow.keras.backend.sum`."""
        return self._create_leaf(".".join(path.split(".")[-2:]))._replace(is_import=True)

    def _create_value(self, label: str, operands: list[_Value]) -> _Value:
        is_index = label.partition(":")[0] in _INDEX_LABELS
        if not operands or (
            is_index and all(one.label.startswith(_CONSTANT_PREFIX) for one in operands)
        ):
            constant = self._intern((label, *(one.label for one in operands)))
            leaf = self._create_leaf(f"{_CONSTANT_PREFIX}{constant}")
            return leaf._replace(operands=tuple(operands))
        if is_commutative := label in _COMMUTATIVE_LABELS:
            operands = [part for one in operands for part in self._flatten_operand(one, label)]
        signatures = [self._intern(label)]
        for depth in range(max(FEATURE_DEPTHS)):
            inner = [one.signatures[depth] for one in operands]
            signatures.append(self._intern((label, *(sorted(inner) if is_commutative else inner))))
        value = _Value(label, tuple(signatures), tuple(operands))
        self._values.append(value)
        return value

    def _flatten_operand(self, operand: _Value, label: str) -> tuple[_Value, ...]:
        if operand.label != label or len(operand.operands) > MAX_FLATTENED_OPERANDS:
            return (operand,)
        self._flattened.add(operand.signatures)
        return operand.operands


def _is_assignment_to(statement: ast.stmt, names: set[str]) -> bool:
    return isinstance(statement, ast.Assign) and all(
        isinstance(target, ast.Name) and target.id in names for target in statement.targets
    )


def _get_label(node: ast.AST) -> str:
    """What `node` is, apart from its children and any variable's name."""
    match node:
        case ast.BinOp(op=operator):
            return type(operator).__name__
        case ast.UnaryOp(op=operator) | ast.BoolOp(op=operator):
            return f"{type(node).__name__} {type(operator).__name__}"
        case ast.Compare(ops=operators):
            return " ".join(type(operator).__name__ for operator in operators)
        case ast.Slice(lower=lower, upper=upper):
            return f"Slice:{lower is None}{upper is None}"
        case ast.Attribute(attr=name) | ast.keyword(arg=str(name)):
            return f".{name}"
        case ast.Constant(value=int() | float() as number):
            return str(hash(number))  # Equal for 1 and 1.0, and defined for integers of any size.
        case ast.Constant(value=value):
            return repr(value)
    return type(node).__name__
