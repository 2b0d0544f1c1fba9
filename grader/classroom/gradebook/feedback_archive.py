"""Students' pages in a zip, named so that the LMS returns each page to its student."""

from __future__ import annotations

import re
import zipfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import BinaryIO

from msgspec.structs import replace

from grader.core.errors import UsageError
from grader.core.results import Result
from grader.core.submission import Submission
from grader.text import Text

UPLOAD_INSTRUCTIONS = {
    "moodle": Text(
        "On the assignment's page in Moodle, choose Upload multiple feedback files in a zip.",
        "请在 Moodle 的作业页面选择“上传 zip 格式的多个反馈文件”。",
    ),
    "canvas": Text(
        "On the assignment's page in Canvas, choose Re-Upload Submissions.",
        "请在 Canvas 的作业页面选择“重新上传提交内容”。",
    ),
}


def write_feedback_archive(
    results: Iterable[Result], render_page: Callable[[Sequence[Result]], str], file: BinaryIO
) -> list[Text]:
    """Zip a page for each student or Moodle group in `results`, and return the notes."""
    results = list(results)
    group_exercises = {
        result.exercise
        for result in results
        if result.submission.group_id
        or (result.submission.group and "moodle" in result.submission.ids)
    }
    pages: dict[tuple[str, str], list[Result]] = defaultdict(list)  # By LMS and file name.
    for result in results:
        lms, file_name = _get_destination(result.submission, result.exercise in group_exercises)
        if result.submission.group_id:
            pages[lms, file_name] = [_remove_personal_details(result)]
        else:
            pages[lms, file_name].append(result)
    assignments = {r.exercise for (lms, _), page in pages.items() if lms for r in page}
    if len(assignments) > 1:
        raise UsageError(
            "the LMS returns feedback for one assignment at a time."
            f" Give --exercise with one of: {', '.join(sorted(assignments))}."
        )
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for (_, file_name), page_results in pages.items():
            archive.writestr(file_name, render_page(page_results).encode(errors="replace"))
    return [
        UPLOAD_INSTRUCTIONS.get(lms)
        or Text(
            f"Named by student, to be sent another way: {count}.",
            f"以学生命名、需另行发送的报告：{count} 份。",
        )
        for lms, count in Counter(lms for lms, _ in pages).items()
    ]


def _get_destination(submission: Submission, is_group_assignment: bool) -> tuple[str, str]:
    """The LMS that can return the page, or the empty string, and the page's file name.

    Both systems split the name at underscores and read its numbers as ids. In a group assignment
    Moodle reads the number as a group's id.
    """
    name = submission.group if submission.group_id else submission.name or submission.student
    label = re.sub(r"[\W\d_]+", "-", name).strip("-") or "student"
    ids = submission.ids
    if moodle_id := (submission.group_id if is_group_assignment else ids.get("moodle")):
        return "moodle", f"{label}_{moodle_id}_assignsubmission_file_report.html"
    if "canvas" in ids and submission.attachment_id:
        return "canvas", f"{label}_{ids['canvas']}_{submission.attachment_id}_report.html"
    return "", f"{submission.student}.html"


def _remove_personal_details(result: Result) -> Result:
    """The result for a page that every member of the group gets."""
    group = result.submission.group
    submission = replace(result.submission, student=group, name=group, ids={})
    return Result(exercise=result.exercise, submission=submission, verdict=result.verdict)
