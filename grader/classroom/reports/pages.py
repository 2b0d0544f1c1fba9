"""The class page, a student's page and their parts, as HTML."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from urllib.parse import quote

from markupsafe import Markup

from grader.classroom.reports.formatting import STATUS_NAMES, round_score
from grader.classroom.reports.statistics import ClassStatistics, Row, TaskScore
from grader.classroom.reports.templating import create_environment
from grader.core.results import Result
from grader.core.term import compute_course_total
from grader.core.verdict import TaskResult
from grader.text import Language

type StudentLink = Callable[[str], str]


def get_student_page_path(student: str) -> str:
    return f"students/{quote(student, safe='')}.html"


def render_class_page(
    results: Iterable[Result],
    language: Language,
    link: StudentLink = get_student_page_path,
    weights: Mapping[str, float] | None = None,
) -> str:
    """The whole class's page. `link` returns the URL of a student's page."""
    return "".join(stream_class_page(ClassStatistics(results, weights), language, link))


def stream_class_page(
    statistics: ClassStatistics, language: Language, link: StudentLink = get_student_page_path
) -> Iterator[str]:
    """`render_class_page` in chunks, so that a large page is never in memory at once."""

    @cache
    def render_cell(task: TaskScore | None) -> str:
        if task is None:
            return '<td data-sort="-1">'
        status = STATUS_NAMES[task.status].localize(language)
        if task.score is None:
            return f'<td class="{task.status}" data-sort="-1">{status}'
        score = round_score(task.score)
        return f'<td class="{task.status}" data-sort="{score}">{status} {score}'

    def render_task_cells(row: Row, task_names: Iterable[str]) -> Markup:
        """Most of a large page, and several times faster here than in the template."""
        scores = {score.task: score for score in row.task_scores}
        return Markup("".join([render_cell(scores.get(name)) for name in task_names]))

    page = create_environment(language).get_template("class.html")
    return page.generate(statistics=statistics, link=link, render_task_cells=render_task_cells)


def render_student_page(
    results: Sequence[Result], language: Language, weights: Mapping[str, float] | None = None
) -> str:
    """One student's page. It has the course total if `results` cover every key of `weights`."""
    total = None
    if weights and weights.keys() <= {each.exercise for each in results if not each.is_unassigned}:
        total = compute_course_total(results, weights)
    page = create_environment(language).get_template("student.html")
    return page.render(results=results, course_total=total)


def render_task_block(
    result: Result, task: TaskResult, language: Language, code: bool = True
) -> Markup:
    """One task's verdict, for a page that has `student.css`. `code=False` omits the listing."""
    macros = create_environment(language).get_template("task.html").module
    return Markup(macros.task_block(result, task, code))  # type: ignore[attr-defined]
