"""What a source file contains, whichever tool it was written for."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from grader.classroom.intake.notebook import convert_cell_to_python
from grader.course.source.marked_lines import (
    SourceLine,
    extract_regions,
    flag_answers,
    join_lines,
    remove_ignored_lines,
)


@dataclass
class CodeCell:
    number: int
    lines: list[SourceLine]  # Without markers and hidden tests.
    all_lines: list[SourceLine]  # With the hidden tests.
    hidden_locations: set[str]  # Those of the hidden tests' lines.
    is_test: bool = False
    is_solution: bool = False  # The source tool treats it as the student's, so it is not prose.

    @property
    def has_answer(self) -> bool:
        return any(line.block for line in self.lines)


@dataclass
class Question:
    """The points that the source gives to the answer in some cells."""

    name: str
    points: float = 0
    is_manual: bool = False
    cells: list[CodeCell] = field(default_factory=list)
    tests: list[CodeCell] = field(default_factory=list)
    is_written: bool = False  # Its answer is a string, in the variable `name`.
    model_answer: str = ""  # The text of a written answer.
    last_cell: int = 0  # The number of the cell after which its answer goes.


@dataclass
class Assignment:
    file_name: str
    is_notebook: bool = True
    cells: list[CodeCell] = field(default_factory=list)
    prose: dict[int, str] = field(default_factory=dict)  # Markdown, by cell number.
    example_cells: list[int] = field(default_factory=list)  # Code that became prose.
    questions: list[Question] = field(default_factory=list)
    omissions: list[str] = field(default_factory=list)  # What was not imported, and why.

    def add_code(
        self,
        lines: list[SourceLine],
        *,
        is_test: bool = False,
        is_solution: bool = False,
        is_hidden: bool = False,
    ) -> CodeCell:
        if self.is_notebook and join_lines(lines).strip():
            texts = convert_cell_to_python(join_lines(lines)).split("\n")
            lines = [line._replace(text=text) for line, text in zip(lines, texts, strict=False)]
        lines = remove_ignored_lines(lines)
        visible, hidden = ([], lines) if is_hidden else extract_regions(lines, "HIDDEN TESTS")
        hidden_locations = {line.location for line in hidden}
        visible = visible if is_test else flag_answers(visible)
        kept = {line.location: line for line in [*visible, *hidden]}
        all_lines = [kept[line.location] for line in lines if line.location in kept]
        number = lines[0].cell if lines else 0
        cell = CodeCell(number, visible, all_lines, hidden_locations, is_test, is_solution)
        self.cells.append(cell)
        return cell

    def add_prose(self, lines: list[SourceLine]) -> str:
        """Add what students may read. Returns the rest: a model answer or a mark scheme."""
        withheld = []
        for name in ("SOLUTION", "MARK SCHEME", "HIDDEN TESTS"):
            lines, inside = extract_regions(lines, name)
            withheld += inside
        if text := join_lines(remove_ignored_lines(lines)).strip():
            self.prose[lines[0].cell] = f"{self.prose.get(lines[0].cell, '')}\n\n{text}".lstrip()
        for target in re.findall(r"!\[[^\]]*\]\(([^)\s]+)|<img[^>]*src=[\"']([^\"']+)", text):
            if not (path := "".join(target)).startswith(("http:", "https:", "data:")):
                self.omissions.append(f"cell {lines[0].cell}: the image {path}")
        return join_lines(withheld)


def hide_cells(cells: list[CodeCell]) -> None:
    """Make each of the solution `cells` one answer, unless one has markers of its own."""
    if not any(cell.has_answer for cell in cells):
        for cell in cells:
            cell.lines = [line._replace(block=cell.lines[0].location) for line in cell.lines]
