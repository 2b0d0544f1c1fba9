"""Writes a new exercise's files."""

from __future__ import annotations

import ast
import json
import keyword
import re
import secrets
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from grader import authoring
from grader.core.errors import UsageError
from grader.core.exercise import Framework
from grader.core.paths import TEMPLATES
from grader.course.source.blanks import MarkedSolution
from grader.course.source.definitions import iterate_definitions
from grader.publishing.scaffold.assembly import (
    assemble_solution,
    detect_framework,
    list_missing_packages,
)
from grader.publishing.scaffold.drafting import draft_cases
from grader.publishing.scaffold.drafting.messages import Draft
from grader.publishing.scaffold.lessons import build_lesson
from grader.publishing.scaffold.readers import read_assignment
from grader.publishing.scaffold.tasks import NewTask, derive_tasks


class Scaffold(NamedTuple):
    directory: Path
    framework: Framework | None
    tasks: list[NewTask]
    given: list[str]  # Functions and methods without a blank, which the stub shows in full.
    undrafted: list[str]  # The automatic tasks whose arguments the author must declare.
    has_lesson: bool
    omissions: list[str]
    warnings: list[str]


class _Skeleton(NamedTuple):
    """An automatic task without drafted cases."""

    task: str
    function: str  # As `cases.py` names it.
    parameters: list[str]  # Those that the author must declare.
    scenario: str = ""  # The source of its scenario, if it needs one.


def create_exercise(name: str, source_path: Path, course: Path, run_examples: bool) -> Scaffold:
    """Writes every file or none, and never replaces one."""
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,63}", name) or keyword.iskeyword(name):
        raise UsageError(
            f"{name!r} cannot name an exercise, because students' files are named after it. "
            "Use a Python name of up to 64 letters, digits and underscores, such as attention."
        )
    directory, solution_path = course / "exercises" / name, course / f"reference/{name}.py"
    for path in (directory, solution_path, solution_path.with_suffix("")):
        if path.exists() or path.is_symlink():
            raise UsageError(f"{path} exists already. Choose another name, or move it away.")
    assignment = read_assignment(source_path)
    solution = assemble_solution(assignment)
    tasks = derive_tasks(solution, assignment)
    automatic = [task for task in tasks if not task.is_manual]
    framework = detect_framework(solution, [task.name for task in automatic])
    lesson = build_lesson(assignment, tasks)
    draft = Draft()
    if run_examples and automatic:
        draft = draft_cases(assignment, solution.source, tasks, framework or "numpy")
    skeletons = [_create_skeleton(t, solution) for t in automatic if t.name not in draft.statements]
    statements = [each for task in automatic for each in draft.statements.get(task.name, ())]
    scenarios = [*draft.scenarios, *(each.scenario for each in skeletons if each.scenario)]
    used_names = set(
        re.findall(r"\w+(?=[.(])", " ".join([*statements, *(s.function for s in skeletons)]))
    )
    if skeletons:
        used_names |= {"Inputs", "Mask", "OneOf", "Real", "Whole"}
    context = {
        "name": name,
        "title": (lesson and lesson.title) or name.replace("_", " ").capitalize(),
        "seed": secrets.randbits(62) | 1 << 62,  # TOML's integers have 63 bits and a sign.
        "framework": framework,
        "tasks": tasks,
        "has_lesson": bool(lesson),
        "statements": statements,
        "skeletons": skeletons,
        "parameters": dict.fromkeys(p for skeleton in skeletons for p in skeleton.parameters),
        "scenarios": scenarios,
        "used_names": used_names,
        "authoring_names": sorted(used_names.intersection(authoring.__all__)),
    }
    templates = ["exercise.toml", "cases.py", "mistakes.py", *["scenarios.py"] * bool(scenarios)]
    templates += [] if lesson else ["lesson.en.md", "lesson.zh.md"]
    files = {directory / file_name: _render_template(file_name, context) for file_name in templates}
    files |= {directory / "stub.py": solution.stub, solution_path: solution.source}
    if lesson:
        files[directory / f"lesson.{lesson.language}.md"] = lesson.markdown
    _write_files(directory, files)
    prefix = f"{assignment.file_name}, "
    stub_names = dict(iterate_definitions(ast.parse(solution.stub).body))
    return Scaffold(
        directory,
        framework,
        tasks,
        [n for n in stub_names if all(blank.owner != n for blank in solution.blanks)],
        [skeleton.task for skeleton in skeletons],
        bool(lesson),
        [line.removeprefix(prefix) for line in assignment.omissions + draft.omissions],
        [line.removeprefix(prefix) for line in _list_warnings(solution) + draft.warnings],
    )


def _list_warnings(solution: MarkedSolution) -> list[str]:
    return [
        *(
            f"The solution imports {package}, which is not installed. Install it wherever you "
            "grade, or copy what it needs into the solution and the stub."
            for package in list_missing_packages(solution.tree)
        ),
        *(
            f"{solution.lines[blank.statements[0].lineno - 1].location}: this block is outside "
            "every task. The stub hides it, and it has no points of its own."
            for blank in solution.blanks
            if not blank.owner
        ),
    ]


def _create_skeleton(task: NewTask, solution: MarkedSolution) -> _Skeleton:
    assert task.definition
    class_name, _, method = task.name.rpartition(".")
    definitions = dict(iterate_definitions(solution.tree.body))
    own = _list_required_arguments(task.definition)
    constructor = _list_required_arguments(definitions.get(f"{class_name}.__init__"))
    if not constructor and method != "__init__" and "=" not in "".join(own.values()):
        return _Skeleton(task.name, f"solution.{task.name}", list(own))
    callee = f"module.{task.name}"
    if class_name:
        callee = f"module.{class_name}({', '.join(constructor.values())})"
        callee += "" if method == "__init__" else f".{method}"
    body = f"return {callee}({', '.join(own.values())})"
    if method == "__init__":
        body = f'instance = {callee}\n    raise NotImplementedError("TODO: return what to compare")'
    function = "_".join(["run", *re.findall(r"[^\W_]+", task.name.lower())])
    parameters = list(constructor | own)
    source = f'@scenario("{task.name}")\ndef {function}({", ".join(["module", *parameters])}):'
    return _Skeleton(task.name, f"scenarios.{function}", parameters, f"{source}\n    {body}")


def _list_required_arguments(definition: ast.FunctionDef | None) -> dict[str, str]:
    """Each parameter without a default, and how a call passes a variable of that name."""
    if not definition:
        return {}
    arguments = definition.args
    positional = [*arguments.posonlyargs, *arguments.args]
    required = [each.arg for each in positional[: len(positional) - len(arguments.defaults)]]
    keywords = zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True)
    return {name: name for name in required if name not in ("self", "cls")} | {
        each.arg: f"{each.arg}={each.arg}" for each, default in keywords if default is None
    }


def _render_template(file_name: str, context: dict[str, Any]) -> str:
    environment = Environment(
        loader=FileSystemLoader(TEMPLATES / "new"),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    # JSON's escapes are valid in TOML, which also needs one for DEL.
    environment.filters["toml"] = lambda value: json.dumps(value, ensure_ascii=False).replace(
        "\x7f", r"\u007f"
    )
    return environment.get_template(f"{file_name}.jinja").render(context)


def _write_files(directory: Path, files: dict[Path, str]) -> None:
    with ExitStack() as rollback:
        directory.mkdir(parents=True)
        rollback.callback(directory.rmdir)
        for path, text in files.items():
            path.parent.mkdir(exist_ok=True)
            with path.open("x", encoding="utf-8", newline="\n") as file:
                rollback.callback(path.unlink)
                file.write(text)
        rollback.pop_all()
