"""Selects the code of an assignment that belongs in the exercise's solution."""

from __future__ import annotations

import ast
import keyword
import re
import sys
import textwrap
from functools import cache
from importlib.metadata import packages_distributions

from grader.core.errors import UsageError
from grader.core.exercise import Framework
from grader.course.source.blanks import MarkedSolution, parse_lines
from grader.course.source.definitions import get_span, iterate_definitions
from grader.course.source.marked_lines import SourceLine, join_lines
from grader.course.source.references import find_reachable_names, list_units
from grader.publishing.scaffold.assignment import Assignment, CodeCell, Question

FRAMEWORKS: dict[str, Framework] = {
    **dict.fromkeys(("tensorflow", "keras"), "tensorflow"),
    **dict.fromkeys(("torch", "torchvision"), "torch"),
    **dict.fromkeys(("jax", "flax", "optax", "equinox"), "jax"),
}
TEST_PACKAGES = {"otter", "nbgrader", "nose", "pytest"}


def assemble_solution(assignment: Assignment) -> MarkedSolution:
    """Also adds to `assignment` the omissions, and its example code as prose."""
    if not assignment.is_notebook:
        return MarkedSolution(assignment.cells[0].lines)
    questions = _convert_written_questions(assignment)
    written = {cell.number for question in questions for cell in question.cells}
    cells = [
        cell
        for cell in assignment.cells
        if not cell.is_test and _is_valid_code(assignment, cell, cell.number in written)
    ]
    lines = _join_cells([cell.lines for cell in cells])
    statements = parse_lines(lines).body
    selected = _select_statements(statements, lines)
    kept_lines = list(lines)
    # In reverse, so that the line numbers of earlier statements stay valid.
    for statement in reversed(statements):
        if statement not in selected:
            kept_lines = _remove_statement(kept_lines, statement, selected)
    parts = {}
    for cell in cells:
        part = [line for line in kept_lines if line.cell == cell.number]
        if any(line.is_code for line in part):
            parts[cell.number, 0] = part
        dropped = [s for s in statements if lines[s.lineno - 1].cell == cell.number]
        dropped = [s for s in dropped if s not in selected]
        if dropped and cell.number not in written:
            _report_dropped_code(assignment, cell, dropped, is_whole=(cell.number, 0) not in parts)
    for index, question in enumerate(questions, 1):
        parts[question.last_cell, index] = _format_written_answer(question, assignment.file_name)
    if not parts:
        parts[0, 0] = [SourceLine("", assignment.file_name)]
    return MarkedSolution(
        _join_cells([parts[key] for key in sorted(parts)]), _list_public_names(assignment)
    )


def detect_framework(solution: MarkedSolution, task_names: list[str]) -> Framework | None:
    """The framework that the solution imports, or among several the one that its tasks use."""
    needed = find_reachable_names(list_units(solution.tree.body), task_names)
    imports = [
        (FRAMEWORKS[package], name, node.lineno)
        for node in ast.walk(solution.tree)
        if isinstance(node, ast.stmt)
        for package, name in _list_imports(node)
        if package in FRAMEWORKS
    ]
    imports = [entry for entry in imports if entry[1] in needed] or imports
    for framework, _, line_number in imports:
        if framework != imports[0][0]:
            raise solution.create_error(
                line_number,
                f"an exercise has one framework, but this imports {imports[0][0]} and {framework}. "
                "Remove one.",
            )
    return imports[0][0] if imports else None


def list_missing_packages(tree: ast.AST) -> list[str]:
    """The imported packages that are neither installed nor one of the frameworks."""
    packages = {package for node in ast.walk(tree) for package, _ in _list_imports(node)}
    unknown = packages - sys.stdlib_module_names - {"numpy", "keras", *FRAMEWORKS.values()}
    return sorted(unknown and unknown - _list_installed_packages())


@cache
def _list_installed_packages() -> set[str]:
    return packages_distributions().keys() - TEST_PACKAGES


def _list_imports(node: ast.AST) -> list[tuple[str, str]]:
    """The top-level package and the bound name of each import in the statement `node`."""
    if not isinstance(node, ast.Import | ast.ImportFrom):
        return []
    module = getattr(node, "module", None)
    return [
        ((module or alias.name).partition(".")[0], alias.asname or alias.name.partition(".")[0])
        for alias in node.names
    ]


def _convert_written_questions(assignment: Assignment) -> list[Question]:
    """The questions whose answer is no function. Each gets a variable name and a model answer."""
    used_names = {
        name for cell in assignment.cells for name in re.findall(r"\w+", join_lines(cell.lines))
    }
    written: list[Question] = []
    for question in list(assignment.questions):
        has_answer = any(cell.has_answer for cell in question.cells) or question.model_answer
        if any(map(_has_marked_function, question.cells)) or not (question.is_manual or has_answer):
            continue
        if written and question.cells and written[-1].cells == question.cells:
            written[-1].points += question.points  # A further test cell of the same answer.
            assignment.questions.remove(question)
            continue
        name = re.sub(r"\W+", "_", question.name)
        if not name.isidentifier() or question.name.startswith("cell-"):
            name = f"answer_{len(written) + 1}"
        while name in used_names or keyword.iskeyword(name):
            name += "_answer"
        used_names.add(name)
        if not question.is_manual:
            assignment.omissions.append(
                f"the tests of {question.name or name}: its answer is not a function, so it is "
                f"the manual task {name}"
            )
        question.name, question.is_manual, question.is_written = name, True, True
        question.model_answer += "".join(join_lines(cell.lines) for cell in question.cells)
        written.append(question)
    return [question for question in written if question.points]


def _has_marked_function(cell: CodeCell) -> bool:
    try:
        definitions = iterate_definitions(parse_lines(cell.lines).body)
    except UsageError:
        if re.search(r"(?m)^\s*def \w+\(", join_lines(cell.lines)):
            raise
        return False
    spans = (get_span(definition) for _, definition in definitions)
    return any(line.block for first, last in spans for line in cell.lines[first - 1 : last])


def _is_valid_code(assignment: Assignment, cell: CodeCell, is_written: bool) -> bool:
    try:
        parse_lines(cell.lines)
    except UsageError as error:
        if not is_written:
            if cell.has_answer:
                raise
            assignment.omissions.append(f"cell {cell.number}: it is not Python ({error})")
        return False
    return True


def _join_cells(cells: list[list[SourceLine]]) -> list[SourceLine]:
    """The cells without their outer empty lines, and with two empty lines between them."""
    lines: list[SourceLine] = []
    for cell in cells:
        indices = [index for index, line in enumerate(cell) if line.text.strip()]
        if indices:
            lines += [SourceLine("", cell[0].location)] * 2 * bool(lines)
            lines += cell[indices[0] : indices[-1] + 1]
    return lines


def _select_statements(statements: list[ast.stmt], lines: list[SourceLine]) -> set[ast.stmt]:
    """The marked definitions and all that they need, then whatever else is safe to run."""
    units = list_units(statements)
    marked = [
        name.partition(".")[0]
        for name, definition in iterate_definitions(statements)
        if any(line.block for line in lines[definition.lineno - 1 : definition.end_lineno])
    ]
    marked += [name for name, _ in iterate_definitions(statements) if name.split(".")[0] in marked]
    needed = find_reachable_names(units, marked)
    # A statement that calls a task is an example, although it may also touch a needed variable.
    selected = {
        unit.node
        for unit in units
        if unit.binds & needed
        and not (isinstance(unit.node, ast.Expr | ast.Assert | ast.For) and unit.reads & {*marked})
    }
    for unit in units:
        node = unit.node
        is_import = isinstance(node, ast.Import | ast.ImportFrom)
        is_constant = isinstance(node, ast.Assign) and all(name.isupper() for name in unit.binds)
        is_constant = is_constant and not unit.reads and not lines[node.lineno - 1].block
        if (is_import and not list_missing_packages(node)) or is_constant:
            selected.add(node)
    optional = [u for u in units if isinstance(u.node, ast.FunctionDef | ast.ClassDef)]
    available = {name for unit in units if unit.node in selected for name in unit.binds}
    unavailable = {
        name for unit in units if unit not in optional for name in unit.binds
    } - available
    for unit in optional:
        if find_reachable_names(units, unit.binds).isdisjoint(unavailable):
            selected.add(unit.node)
    return selected


def _remove_statement(
    lines: list[SourceLine], statement: ast.stmt, selected: set[ast.stmt]
) -> list[SourceLine]:
    """`lines` with `statement` and the comments directly above it marked as removed."""
    first, last = get_span(statement)
    if any(other.lineno <= last and first <= (other.end_lineno or 0) for other in selected):
        return lines  # It shares a line with a selected statement.
    while first > 1 and lines[first - 2].text.startswith("#"):
        first -= 1
    # A line of cell 0 belongs to no cell, and keeps the numbers of the later lines.
    return [*lines[: first - 1], *[SourceLine("", "")] * (last - first + 1), *lines[last:]]


def _report_dropped_code(
    assignment: Assignment, cell: CodeCell, dropped: list[ast.stmt], is_whole: bool
) -> None:
    uses_test_package = not TEST_PACKAGES.isdisjoint(re.findall(r"\w+", join_lines(cell.lines)))
    is_example = not (cell.is_solution or cell.has_answer or uses_test_package)
    if is_whole and is_example:
        code = join_lines(cell.lines).strip()
        fence = "`" * max(3, 1 + max(map(len, re.findall("`+", code)), default=0))
        assignment.prose[cell.number] = f"{fence}python\n{code}\n{fence}"
        assignment.example_cells.append(cell.number)
        return
    summaries = [textwrap.shorten(ast.unparse(node).partition("\n")[0], 50) for node in dropped]
    shown = "; ".join(summaries[:3]) + "; ..." * (len(summaries) > 3)
    assignment.omissions.append(f"cell {cell.number}: code that no task needs ({shown})")


def _format_written_answer(question: Question, file_name: str) -> list[SourceLine]:
    text = question.model_answer.strip() or "The source has no model answer."
    escaped = text.replace('"""', "'''")
    location = f"{file_name}, cell {question.last_cell}"
    return [
        SourceLine(line, location, question.last_cell, block=f"written {question.name}")
        for line in f'{question.name} = r"""\n{escaped}\n"""'.split("\n")
    ]


def _list_public_names(assignment: Assignment) -> set[str]:
    """The names that students are told of or tested on."""
    answers = {line.location for cell in assignment.cells for line in cell.lines if line.block}
    lines = (line for cell in assignment.cells for line in cell.all_lines)
    code = [line.text for line in lines if line.location not in answers]
    spans = re.findall(r"`([^`]+)`", "\n".join(assignment.prose.values()))
    return set(re.findall(r"\w+", "\n".join([*code, *spans])))
