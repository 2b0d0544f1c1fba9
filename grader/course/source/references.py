"""Which global names the statements of a module bind and read, without running it."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from grader.course.source.definitions import iterate_definitions

_DEFINITIONS = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
_IMPORTS = ast.Import | ast.ImportFrom


@dataclass(frozen=True)
class Unit:
    """A top-level statement or a method. A class's own unit excludes its methods."""

    node: ast.stmt
    binds: set[str]  # The names that it defines, assigns or may mutate.
    reads: set[str]  # Global names, and `Class.method` for each method that it may call.


def list_units(statements: Sequence[ast.stmt]) -> list[Unit]:
    methods = defaultdict(set)  # By class name, and by "." and the method's own name.
    for name, definition in iterate_definitions(statements):
        if "." in name:
            methods[name.partition(".")[0]].add(name)
            methods[f".{definition.name}"].add(name)
    variables = {
        name
        for statement in statements
        if not isinstance(statement, _DEFINITIONS | _IMPORTS)
        for name in _find_names(statement)[0]
    } - {statement.name for statement in statements if isinstance(statement, _DEFINITIONS)}

    def create_unit(node: ast.stmt, binds: set[str], parts: Iterable[ast.AST], owner: str) -> Unit:
        reads: set[str] = set()
        for part in parts:
            stored, loaded = _find_names(part)
            reads |= loaded - stored if isinstance(part, ast.FunctionDef) else loaded
        # Code that names another class may call any method of it, as `layer(x)` calls `forward`.
        called = {method for name in reads - {owner} for method in methods.get(name, ())}
        return Unit(node, binds, called | {name for name in reads if not name.startswith(".")})

    units = []
    for statement in statements:
        if isinstance(statement, ast.ClassDef):
            name = statement.name
            attributes = [node for node in statement.body if not isinstance(node, ast.FunctionDef)]
            header = [*statement.bases, *statement.keywords, *statement.decorator_list]
            units.append(create_unit(statement, {name}, [*header, *attributes], name))
            for method, definition in iterate_definitions([statement]):
                units.append(unit := create_unit(definition, {method}, [definition], name))
                unit.reads.update({name, f"{name}.__init__"} - {method})
        elif isinstance(statement, _DEFINITIONS):
            units.append(create_unit(statement, {statement.name}, [statement], ""))
        elif not _is_main_guard(statement):
            stored, loaded = _find_names(statement)
            # An assignment to plain names only reads the other variables. Any other may mutate.
            is_plain = isinstance(statement, ast.Assign) and not any(
                isinstance(node, ast.Subscript | ast.Attribute)
                for target in statement.targets
                for node in ast.walk(target)
            )
            binds = stored if is_plain else stored | (loaded & variables)
            units.append(create_unit(statement, binds, [statement], ""))
    return units


def find_reachable_names(
    units: Sequence[Unit], roots: Iterable[str], boundary: Collection[str] = ()
) -> set[str]:
    """`roots` and all that they read, transitively. Does not enter a name of `boundary`."""
    reads = defaultdict(list)
    for unit in units:
        for name in unit.binds:
            reads[name].append(unit.reads)
    reached: set[str] = set()
    frontier = set(roots)
    while frontier:
        reached |= frontier
        entered = (name for name in frontier if name not in boundary)
        frontier = set().union(*(names for name in entered for names in reads[name])) - reached
    return reached


def iterate_imports(statements: Iterable[ast.stmt]) -> Iterator[tuple[str, str]]:
    """The (local name, full dotted name) of each import, at any depth."""
    for node in (node for statement in statements for node in ast.walk(statement)):
        for alias in node.names if isinstance(node, _IMPORTS) else ():
            if isinstance(node, ast.ImportFrom):
                yield alias.asname or alias.name, f"{node.module}.{alias.name}"
            elif alias.asname:
                yield alias.asname, alias.name


def _find_names(root: ast.AST) -> tuple[set[str], set[str]]:
    """The stored and the loaded names below `root`. An attribute is loaded as ".name"."""
    stored, loaded = set(), set()
    for node in ast.walk(root):
        match node:
            case ast.Name(id=name, ctx=ast.Load()):
                loaded.add(name)
            case ast.Name(id=name) | ast.arg(arg=name):
                stored.add(name)
            case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
                stored.add(name)
            case ast.alias():
                stored.add(node.asname or node.name.partition(".")[0])
            case ast.Attribute(attr=name):
                loaded.add(f".{name}")
    return stored, loaded


def _is_main_guard(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.If) and "__name__" in _find_names(statement.test)[1]
