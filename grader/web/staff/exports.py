"""The gradebook as a file for an LMS or a spreadsheet."""

from __future__ import annotations

import base64
from typing import Any

from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from grader.services.errors import InvalidRequestError
from grader.services.export_grades import ExportRequest, build_export
from grader.text import Text
from grader.web.auth import STAFF_ROLES
from grader.web.context import RequestContext, require_role
from grader.web.staff.forms import Form, create_action_route

# By `ExportRequest.target`: the label and the file's name.
TARGETS = {
    "xlsx": (Text("Excel workbook", "Excel 工作簿"), "gradebook.xlsx"),
    "csv": (Text("CSV"), "gradebook.csv"),
    "canvas": (Text("Canvas"), "canvas-upload.csv"),
    "moodle": (Text("Moodle"), "moodle-upload.csv"),
    "blackboard": (Text("Blackboard"), "blackboard-upload.csv"),
    "reports": (Text("Students' reports (zip)", "学生的评测报告（zip）"), "reports.zip"),
}


@require_role(*STAFF_ROLES)
def show_export_form(context: RequestContext) -> Response:
    exercises = context.store.list_exercises()
    return HTMLResponse(context.render("staff/export.html", targets=TARGETS, exercises=exercises))


def export_gradebook(form: Form) -> dict[str, Any]:
    if (target := form.get_text("target")) not in TARGETS:
        raise InvalidRequestError(f"there is no format {target!r}.", f"没有“{target}”这种格式。")
    content, notes = build_export(
        form.store,
        ExportRequest(
            target=target,
            roster=form.read_roster() if form.has_file("roster") else None,
            exercise=form.get_text("exercise") or None,
            columns=[line for line in form.get_text("columns").splitlines() if line.strip()],
            writes_zeros=bool(form.get_text("zeros")),
        ),
    )
    file_name = TARGETS[target][1]
    messages = Text(f"Downloaded {file_name}.", f"已下载 {file_name}。"), *notes
    return {
        "messages": [message.localize(form.context.language) for message in messages],
        "file": {"name": file_name, "base64": base64.b64encode(content).decode()},
        "stays": True,
    }


ROUTES = [Route("/class/export", show_export_form), create_action_route("export", export_gradebook)]
