"""Submissions for tests: the loss exercise's model-labelled answers, and a quick toy course."""

import json
import re
import runpy
import textwrap
from pathlib import Path

from grader.core.paths import BUNDLED

TOY_COURSE = Path(__file__).parents[1] / "data" / "toy_course"
LABELLED, DEVELOPMENT, HELD_OUT = (
    json.loads(
        (Path(__file__).parents[1] / "data" / f"labelled/{name}.json").read_text(encoding="utf-8")
    )
    for name in ("answers", "development", "held_out")
)
STATUS_OF_KIND = {
    "right": "passed",
    "wrong-value": "wrong",
    "unstable": "partial",
    "no-gradient": "partial",
    "crash": "error",
}
PLAIN = {a["function"]: a["body"] for a in LABELLED if a["id"].endswith("-plain")}
TOY = {
    "double": "result = x + x",
    "softplus": "result = K.softplus(x)",
    "total": "result = K.sum(weight * double(x) + weight * softplus(x))",
}


def fill_blanks(stub, bodies):
    """Type each body into its function's blank."""
    for name, body in bodies.items():
        blank = re.search(rf"def {name}\(.*?Begin \*+#\n", stub, re.DOTALL).end()
        stub = stub[:blank] + textwrap.indent(body, "    ") + stub[blank:]
    return stub


def make_loss_file(**bodies):
    """The loss stub with these bodies, and plain right answers in the other blanks."""
    stub = (BUNDLED / "exercises/yolov3_loss/stub.py").read_text(encoding="utf-8")
    return fill_blanks(stub, PLAIN | bodies)


def make_labelled_file(answer_id):
    answer = next(answer for answer in LABELLED if answer["id"] == answer_id)
    return make_loss_file(**{answer["function"]: answer["body"]})


def make_toy_file(**bodies):
    return fill_blanks(
        (TOY_COURSE / "exercises/toy/stub.py").read_text(encoding="utf-8"), TOY | bodies
    )


def list_statuses(tasks):
    return [task.status for task in tasks.values()]


def read_mistakes(exercise):
    return runpy.run_path(str(exercise.directory / "mistakes.py"))["MISTAKES"]
