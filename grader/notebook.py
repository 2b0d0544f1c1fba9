"""An IPython extension for notebook handouts. `%check NAME` checks the cells that were run."""

from __future__ import annotations

import json
import re
import subprocess
import symtable
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from grader.classroom.intake.notebook import convert_cell_to_python
from grader.core.errors import UsageError
from grader.course.exercise import load_exercise
from grader.services.check_file import get_default_language
from grader.text import Text

STAR_IMPORT = "*"


class Cell(NamedTuple):
    source: str
    bound_names: set[str]
    global_names: set[str]  # Those that it reads, at once or when its functions are called.


def load_ipython_extension(shell: Any) -> None:
    def check_exercise(line: str) -> None:
        """%check NAME: check the code that you have run, on the exercise's public cases."""
        try:
            print(
                check_history(
                    shell.history_manager.input_hist_raw, line.strip(), _find_course(shell)
                )
            )
        except UsageError as error:
            print(f"grader: {error}", file=sys.stderr)

    shell.register_magic_function(check_exercise, "line", "check")


def _find_course(shell: Any) -> Path:
    """The kernel starts in the notebook's directory, and `%cd` may have left it."""
    return Path.cwd() if Path("exercises").is_dir() else Path(shell.starting_dir)


def check_history(history: Sequence[str], exercise_name: str, course: Path) -> str:
    """The report of `grader check` on the latest definitions in `history`."""
    exercise = load_exercise(course, exercise_name)
    names = list(dict.fromkeys(task.name.partition(".")[0] for task in exercise.automatic_tasks))
    cells = select_cells(history, names)
    missing_names = [name for name in names if all(name not in cell.bound_names for cell in cells)]
    notebook_path, language = course / f"{exercise.name}.ipynb", get_default_language(exercise)
    notes = []
    if missing_names:
        listed = ", ".join(missing_names)
        notes.append(
            Text(
                f"Run the cells that define {listed}, then check again.",
                f"请先运行定义 {listed} 的单元格，再重新检查。",
            )
        )
    if _has_unsaved_cells(cells, notebook_path):
        notes.append(
            Text(
                f"This checked the cells as you last ran them, and {notebook_path.name} on disk "
                "differs. Run your latest code and save before you hand it in.",
                f"本次检查的是各单元格最近一次运行的代码，与磁盘上的 {notebook_path.name} 不同。"
                "提交前请运行最新的代码并保存。",
            )
        )
    report = "" if missing_names == names else _run_check(cells, notebook_path, exercise.name)
    return "\n\n".join(filter(None, [report, *(note.localize(language) for note in notes)]))


def select_cells(history: Iterable[str], names: Iterable[str]) -> list[Cell]:
    """The latest cell that binds each of `names`, each after the cells that it depends on."""
    cells = [_analyze_cell(source) for source in history]
    latest_indices = {name: index for index, cell in enumerate(cells) for name in cell.bound_names}
    visited: set[int] = set()

    def visit_cells(indices: Iterable[int]) -> Iterator[Cell]:
        for index in indices:
            if index not in visited:
                visited.add(index)
                dependencies = cells[index].global_names & latest_indices.keys()
                yield from visit_cells(sorted(latest_indices[name] for name in dependencies))
                yield cells[index]

    roots = [name for name in latest_indices if name.startswith(STAR_IMPORT)] + [*names]
    return list(visit_cells(latest_indices[name] for name in roots if name in latest_indices))


def _analyze_cell(source: str) -> Cell:
    code = convert_cell_to_python(source)
    modules = re.findall(r"^from\s+(\S+)\s+import\s+\*", code, re.MULTILINE)
    try:
        table = symtable.symtable(code, "<cell>", "exec")
    except (SyntaxError, ValueError):  # The check reports the error.
        definitions = re.findall(r"^(?:def|class)\s+(\w+)", code, re.MULTILINE)
        return Cell(source, set(definitions), set(re.findall(r"\w+", code)))
    bound_names = {
        symbol.get_name()
        for symbol in table.get_symbols()
        if symbol.is_assigned() or symbol.is_imported()
    }
    bound_names.update(STAR_IMPORT + module for module in modules)
    return Cell(source, bound_names, set(_iterate_global_names(table)))


def _iterate_global_names(table: symtable.SymbolTable) -> Iterator[str]:
    yield from (
        each.get_name() for each in table.get_symbols() if each.is_global() and each.is_referenced()
    )
    for child in table.get_children():
        yield from _iterate_global_names(child)


def _has_unsaved_cells(cells: Iterable[Cell], notebook_path: Path) -> bool:
    with suppress(OSError, ValueError, KeyError, TypeError):  # The notebook may have been renamed.
        saved_cells = json.loads(notebook_path.read_bytes())["cells"]
        saved_sources = {"".join(cell["source"]).strip() for cell in saved_cells}
        return any(cell.source.strip() not in saved_sources for cell in cells)
    return False


def _run_check(cells: Iterable[Cell], notebook_path: Path, exercise_name: str) -> str:
    """Uses a new process, so that no state of the kernel affects the verdict."""
    notebook = {"cells": [{"cell_type": "code", "source": cell.source} for cell in cells]}
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, notebook_path.name)
        path.write_text(json.dumps(notebook), encoding="utf-8")
        arguments = ["--course", str(notebook_path.parent), "--exercise", exercise_name]
        process = subprocess.run(
            [sys.executable, "-Pm", "grader", "check", str(path), *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            check=False,
        )
    if not process.stdout:
        raise UsageError(process.stderr.strip().removeprefix("grader: "))
    return process.stdout.rstrip()
