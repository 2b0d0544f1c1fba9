"""Results for labelled answers without grading them, and disguised copies of their files."""

import ast

from grader.core.paths import BUNDLED
from grader.core.results import Result
from grader.core.submission import Submission
from grader.core.verdict import TaskResult, Verdict
from tests.support.answers import PLAIN, STATUS_OF_KIND, make_loss_file

LOSS_STUB = (BUNDLED / "exercises/yolov3_loss/stub.py").read_text(encoding="utf-8")


def create_loss_result(student, *answers, transform=str, **submission_fields):
    """A file with the labelled `answers`, and plain right answers in the other blanks."""
    source = make_loss_file(**{answer["function"]: answer["body"] for answer in answers})
    statuses = dict.fromkeys(PLAIN, "passed")
    statuses |= {answer["function"]: STATUS_OF_KIND[answer["kind"]] for answer in answers}
    tasks = [
        TaskResult(name=name, status=status, score=20 * (status == "passed"), max_score=20)
        for name, status in statuses.items()
    ]
    return Result(
        exercise="yolov3_loss",
        submission=Submission(student=student, source=transform(source), **submission_fields),
        verdict=Verdict(tasks=tasks),
    )


def rename_variables(source):
    """`source` with other names for its variables and parameters, reformatted, without comments."""
    tree = ast.parse(source)
    for function in (node for node in tree.body if isinstance(node, ast.FunctionDef)):
        nodes = list(ast.walk(function))
        names = {node.arg for node in nodes if isinstance(node, ast.arg)}
        names |= {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
        new_names = {name: f"renamed_{index}" for index, name in enumerate(sorted(names))}
        for node in nodes:
            if isinstance(node, ast.Name):
                node.id = new_names.get(node.id, node.id)
            elif isinstance(node, ast.arg):
                node.arg = new_names[node.arg]
    return ast.unparse(tree) + "\n"
