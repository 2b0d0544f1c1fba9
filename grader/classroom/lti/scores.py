"""A course's gradebook in the LMS: its columns, and the scores that are posted to them."""

from __future__ import annotations

from datetime import UTC, datetime
from typing import Any

import msgspec
from pylti1p3.assignments_grades import AssignmentsGradesService
from pylti1p3.grade import Grade

from grader.classroom.lti.records import Delivery, LmsCourse
from grader.classroom.lti.transport import PlatformConnector, translate_platform_errors

SCORE_SCOPE = "https://purl.imsglobal.org/spec/lti-ags/scope/score"
LINE_ITEMS_SCOPE = "https://purl.imsglobal.org/spec/lti-ags/scope/lineitem.readonly"
TAG_PREFIX = "tensorgrader:"  # A line item's tag is this and its exercise's name.
# Otherwise Canvas counts each score as a submission, and overwrites a grade entered by hand.
_CANVAS_OPTIONS = {
    "https://canvas.instructure.com/lti/submission": {
        "new_submission": False,
        "prioritize_non_tool_grade": True,
    }
}


class _LineItem(msgspec.Struct):
    id: str
    tag: str | None = None


def _create_service(
    connector: PlatformConnector, scope: str, **urls: str
) -> AssignmentsGradesService:
    endpoint: Any = {"scope": [scope], **urls}
    return AssignmentsGradesService(connector, endpoint)


def fetch_line_items(connector: PlatformConnector, course: LmsCourse) -> dict[str, str]:
    """The exercise of each of the tool's columns, by URL. It is empty for an untagged column."""
    service = _create_service(connector, LINE_ITEMS_SCOPE, lineitems=course.line_items_url)
    with translate_platform_errors():
        items = msgspec.convert(list(service.get_lineitems()), list[_LineItem])
    return {item.id: (item.tag or "").partition(TAG_PREFIX)[2] for item in items}


def post_score(
    connector: PlatformConnector, line_item_url: str, user_id: str, delivery: Delivery
) -> None:
    grade = (
        Grade()
        .set_user_id(user_id)
        .set_timestamp(_format_timestamp(datetime.fromtimestamp(delivery.timestamp, UTC)))
        .set_extra_claims(_CANVAS_OPTIONS)
    )
    with translate_platform_errors():
        if mark := delivery.mark:
            grade.set_score_given(mark.score).set_score_maximum(mark.max_score)
            grade.set_activity_progress("Completed").set_grading_progress("FullyGraded")
            if mark.comment:
                grade.set_comment(mark.comment)
            if mark.submitted_at:
                grade.set_submitted_at(_format_timestamp(mark.submitted_at))
        else:  # A score without `scoreGiven` clears the cell.
            grade.set_activity_progress("InProgress").set_grading_progress("PendingManual")
        _create_service(connector, SCORE_SCOPE, lineitem=line_item_url).put_grade(grade)


def _format_timestamp(time: datetime) -> str:
    return time.isoformat(timespec="milliseconds")
