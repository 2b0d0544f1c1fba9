"""The plain text that `grader grade` prints at the end."""

from collections.abc import Iterable, Iterator

from grader.classroom.reports.formatting import (
    STATUS_MARKS,
    STATUS_NAMES,
    compute_percentage,
    describe_build_check,
    format_score,
    round_score,
)
from grader.classroom.reports.plain_text import align_columns, escape_ci_commands
from grader.classroom.reports.statistics import ExerciseStatistics
from grader.text import Language, Text

MAX_LISTED_STUDENTS = 30
MAX_LISTED_CAUSES = 5
MAX_LISTED_BUILD_CHECKS = 10
BAR_WIDTH = 20


def render_class_summary(exercises: Iterable[ExerciseStatistics], language: Language) -> str:
    """The statistics of each exercise. There is no final line feed."""
    summaries = ("\n".join(_iterate_lines(exercise, language)) for exercise in exercises)
    text = escape_ci_commands("\n\n".join(summaries))
    return text or Text("No submissions.", "没有提交。").localize(language)


def _iterate_lines(exercise: ExerciseStatistics, language: Language) -> Iterator[str]:
    graded_rows, problem_rows = exercise.graded_rows, exercise.problem_rows
    name, count = exercise.name, len(graded_rows)
    yield Text(f"{name}: {count} graded", f"{name}：已评分 {count} 份").localize(language)
    if graded_rows:
        mean = f"{round_score(exercise.mean)}/{round_score(exercise.max_score)}"
        median, full_score_count = round_score(exercise.median), exercise.full_score_count
        yield Text(
            f"Mean {mean}, median {median}, full marks {full_score_count}",
            f"平均分 {mean}，中位数 {median}，满分 {full_score_count} 人",
        ).localize(language)
        if pending_count := exercise.pending_count:
            yield Text(
                f"{pending_count} still to be marked by staff. Scores so far leave those tasks out.",
                f"{pending_count} 份待人工评分，目前的分数不含这些任务。",
            ).localize(language)
        yield from _format_table(
            Text("Pass rates", "通过率"), _list_pass_rates(exercise, language), language
        )
    if count <= MAX_LISTED_STUDENTS:
        students = [
            [
                f"· {row.student}",
                " ".join(STATUS_MARKS[task.status] for task in row.task_scores),
                f"{format_score(row.score if row.has_score else None):>5}",
            ]
            for row in graded_rows
        ]
        yield from _format_table(Text("Students", "学生"), students, language)
    causes = [
        [f"{len(cause.made_by):>4} ×", cause.title.localize(language), ", ".join(cause.tasks)]
        for cause in exercise.commonest_mistakes[:MAX_LISTED_CAUSES]
    ]
    yield from _format_table(Text("Commonest mistakes", "最常见的错误"), causes, language)
    yield from _format_table(
        Text("Build checks", "构建检查"), _list_build_checks(exercise, language), language
    )
    unassigned = [
        [f"· {row.student}", " / ".join(row.candidates)] for row in exercise.unassigned_rows
    ]
    title = Text("Unassigned work, and its possible authors", "未确定作者的作业及可能的作者")
    yield from _format_table(title, unassigned, language)
    title = Text(f"Nothing to grade ({len(problem_rows)})", f"无法评分（{len(problem_rows)} 份）")
    problems = [[f"· {row.student}", row.problem.localize(language)] for row in problem_rows]
    yield from _format_table(title, problems, language)


def _list_pass_rates(exercise: ExerciseStatistics, language: Language) -> list[list[str]]:
    rows = []
    for task, statuses in exercise.statuses.items():
        status = exercise.get_success_status(task)
        passed_count, total_count = statuses[status], statuses.total()
        label = "" if status == "passed" else STATUS_NAMES[status].localize(language)
        percentage = compute_percentage(passed_count, total_count)
        bar = ("█" * (percentage * BAR_WIDTH // 100)).ljust(BAR_WIDTH, "░")
        rows.append([task, bar, f"{percentage:>3}%", f"{passed_count}/{total_count}", label])
    return rows


def _list_build_checks(exercise: ExerciseStatistics, language: Language) -> list[list[str]]:
    groups = exercise.build_check_groups
    rows = []
    for group in groups[:MAX_LISTED_BUILD_CHECKS]:
        text = describe_build_check(group.build_check) if group.build_check else group.note
        rows.append([f"{len(group.rows):>4} ×", text.localize(language)])
    if count := sum(len(group.rows) for group in groups[MAX_LISTED_BUILD_CHECKS:]):
        rows.append([f"{count:>4} ×", Text("others", "其他").localize(language)])
    return rows


def _format_table(title: Text, rows: list[list[str]], language: Language) -> list[str]:
    if not rows:
        return []
    return ["", title.localize(language), *(f"  {line}" for line in align_columns(rows))]
