"""Runs a submission's top level one statement at a time, so that one failure costs no other."""

from __future__ import annotations
import __future__

import ast
import copy
import linecache
import re
import sys
from collections.abc import Callable, Iterator
from types import ModuleType

from grader.core.messages import (
    MAX_LISTED,
    DefinitionStatus,
    ExceptionInfo,
    LoadRequest,
    LoadResponse,
)
from grader.course.source.definitions import get_span, iterate_definitions
from grader.course.source.outlines import is_blank
from grader.course.source.statements import FILE_NAME, InvalidStatement, split_statements
from grader.execution.runner.failures import describe_exception
from grader.execution.runner.substitution import ReferenceDefinitions

MODULE_NAME = "submission"
# After this many statements have terminated a child, only definitions and imports run.
MAX_SKIPPED = 3
# Annotations stay unevaluated on every Python, as they do from 3.14 on.
COMPILER_FLAGS = __future__.annotations.compiler_flag
MAX_WATCHED_NAMES = 200  # Each costs a lookup for every top-level statement.
_CALL = re.compile(r"\b(\w+)\(")
_DEFINITIONS = ast.FunctionDef | ast.ClassDef


def load_submission(
    request: LoadRequest, announce: Callable[[int], None]
) -> tuple[ModuleType, LoadResponse]:
    """Run the file. Calls `announce` with the line of each statement that may not return."""
    # AutoGraph finds the source of a `tf.function` through these two.
    module = sys.modules[MODULE_NAME] = ModuleType(MODULE_NAME)
    lines = [f"{line}\n" for line in request.source.split("\n")]
    linecache.cache[FILE_NAME] = (len(request.source), None, lines, FILE_NAME)
    module.__file__ = f"{MODULE_NAME}.py"  # As FILE_NAME, AutoGraph would drop those lines.
    return module, _Loader(module, request, announce).load_statements()


class _Loader:
    def __init__(
        self, module: ModuleType, request: LoadRequest, announce: Callable[[int], None]
    ) -> None:
        self._namespace = vars(module)
        self._request = request
        self._announce = announce
        self._statuses: dict[str, DefinitionStatus] = {}
        self._failures: list[ExceptionInfo] = []
        # The tasks and their classes, and the helpers that an indented line calls.
        self._watched_names = {task.partition(".")[0] for task in request.blanks}
        self._called_names = {
            name
            for line in request.source.split("\n")
            if line[:1].isspace()
            for name in _CALL.findall(line)
        }
        self._defined: dict[str, object] = {}  # The definition of each watched name.

    def load_statements(self) -> LoadResponse:
        request = self._request
        references = request.substitution and ReferenceDefinitions(request.substitution)
        for statement in split_statements(request.source, request.blanks):
            if references:
                references.apply_to(self._namespace)
            if isinstance(statement, InvalidStatement):
                failure = describe_exception(statement.error)
                self._failures.append(failure)
                self._mark_broken(
                    statement.name, DefinitionStatus("broken", statement.span, failure)
                )
            elif isinstance(statement, _DEFINITIONS):
                self._load_definition(statement)
            else:
                self._load_other_statement(statement)
        self._namespace.update(self._defined)
        statuses = {name: self._get_final_status(name) for name in request.blanks}
        if references:
            references.apply_to(self._namespace)
        return LoadResponse(statuses, self._failures[:MAX_LISTED])

    def _load_definition(self, statement: ast.FunctionDef | ast.ClassDef) -> None:
        for name, definition in iterate_definitions([statement]):
            if (outline := self._request.blanks.get(name)) is not None:
                state = "blank" if is_blank(definition, outline) else "ready"
                self._statuses[name] = DefinitionStatus(state, get_span(definition))  # type: ignore[arg-type]
        while failure := self._run_statement(statement):
            if not self._remove_failed_member(statement, failure):
                status = DefinitionStatus("broken", get_span(statement), failure)
                self._mark_broken(statement.name, status)
                return
        if statement.name in self._called_names and len(self._watched_names) < MAX_WATCHED_NAMES:
            self._watched_names.add(statement.name)
        if statement.name in self._watched_names:
            self._defined[statement.name] = self._namespace.get(statement.name)

    def _remove_failed_member(self, statement: ast.stmt, failure: ExceptionInfo) -> bool:
        """Remove the class member that `failure` is in, so that the others can be defined."""
        if not isinstance(statement, ast.ClassDef) or len(self._failures) > MAX_LISTED:
            return False
        for index, member in enumerate(statement.body):
            span = get_span(member)
            if span.first <= failure.line <= span.last and failure.type != "Skipped":
                statement.body[index] = ast.copy_location(ast.Pass(), member)
                if isinstance(member, ast.FunctionDef):
                    status = DefinitionStatus("broken", span, failure)
                    self._mark_broken(f"{statement.name}.{member.name}", status)
                return True
        return False

    def _mark_broken(self, name: str | None, status: DefinitionStatus) -> None:
        """`name` is a task, or a class whose methods are tasks."""
        for task in self._request.blanks:
            if name in (task, task.partition(".")[0]):
                self._statuses[task] = status

    def _load_other_statement(self, statement: ast.stmt) -> None:
        """Run it, and note each definition that it replaces, as `f = jit(f)` does.

        A test line such as `f = f(x)` replaces none: the definition is restored after loading.
        """
        before = {name: self._namespace.get(name) for name in self._watched_names}
        self._run_statement(statement)
        for name, old_value in before.items():
            value = self._namespace.get(name)
            if value is not old_value and callable(value) and not _calls_name(statement, name):
                self._defined[name] = value
                if name in self._request.blanks:
                    old_status = self._statuses.get(name)
                    self._statuses[name] = DefinitionStatus(
                        "ready", old_status.span if old_status else None
                    )

    def _get_final_status(self, name: str) -> DefinitionStatus:
        substitution = self._request.substitution
        if substitution and name in substitution.replaced:
            return DefinitionStatus("ready")
        status = self._statuses.get(name, DefinitionStatus("missing"))
        if status.state == "missing" and _is_bound(self._namespace, name):
            return DefinitionStatus("ready")  # By something other than a top-level `def`.
        return status

    def _run_statement(self, statement: ast.stmt) -> ExceptionInfo | None:
        skipped_lines = self._request.skipped_lines
        is_essential = isinstance(statement, _DEFINITIONS | ast.Import | ast.ImportFrom)
        failure = None
        if statement.lineno in skipped_lines or (
            len(skipped_lines) >= MAX_SKIPPED and not is_essential
        ):
            failure = ExceptionInfo("Skipped", line=statement.lineno)
        else:
            if not _is_plain_function(statement):
                self._announce(statement.lineno)
            for part in _split_imports(statement):
                try:
                    code = compile(ast.Module([part], []), FILE_NAME, "exec", COMPILER_FLAGS)
                    exec(code, self._namespace)
                except BaseException as error:
                    failure = failure or describe_exception(error)
        if failure:
            self._failures.append(failure)
        return failure


def _is_bound(namespace: dict[str, object], name: str) -> bool:
    """Whether the submission itself provides the task `name`: a library's base class does not."""
    class_name, _, method = name.rpartition(".")
    if not class_name:
        return callable(namespace.get(name))
    bases = getattr(namespace.get(class_name), "__mro__", ())
    return any(base.__module__ == MODULE_NAME and method in vars(base) for base in bases)


def _calls_name(statement: ast.stmt, name: str) -> bool:
    return any(
        isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id == name
        for node in ast.walk(statement)
    )


def _is_plain_function(statement: ast.stmt) -> bool:
    """Whether executing `statement` defines a function and evaluates only constants."""
    return (
        isinstance(statement, ast.FunctionDef)
        and not statement.decorator_list
        and all(
            isinstance(default, ast.Constant | None)
            for default in (*statement.args.defaults, *statement.args.kw_defaults)
        )
    )


def _split_imports(statement: ast.stmt) -> Iterator[ast.stmt]:
    """`import a, b` as two statements, so that a missing `a` does not cost `b`."""
    if not isinstance(statement, ast.Import | ast.ImportFrom):
        yield statement
        return
    for alias in statement.names:
        single = copy.copy(statement)
        single.names = [alias]
        yield single
