"""Network exercises for tests: edits of the darknet53 solution, and the documented example."""

import re
import runpy
from types import ModuleType

from grader.core.evidence import Evidence, get_worst_status
from grader.core.messages import RunRequest
from grader.core.paths import BUNDLED
from grader.course.exercise import load_exercise
from grader.course.source.definitions import get_definition_source, replace_definition
from grader.course.source.solution import apply_edit
from grader.course.source.statements import FILE_NAME
from grader.execution.runner.child import evaluate_cases
from grader.grading.checker import create_checker, evaluate_outcome

EXERCISE = load_exercise(BUNDLED, "darknet53")
CHECKER = create_checker(EXERCISE)
MISTAKES = {m.name: m for m in runpy.run_path(str(EXERCISE.directory / "mistakes.py"))["MISTAKES"]}
IMPORTS = "import keras\nimport tensorflow as tf\nfrom keras import layers, ops\n"
CLASSIFIER_STUB = """
def conv_block(x, filters):
    return x


def build_classifier(inputs, class_count):
    return model
"""


def edit_solution(task, edit, preamble=""):
    """The whole solution, with `edit` applied to `task` and `preamble` before it."""
    definition = apply_edit(get_definition_source(EXERCISE.solution, task), edit)
    return IMPORTS + preamble + replace_definition(EXERCISE.solution, task, definition)


def make_wrong_answer(mistake_name):
    mistake = MISTAKES[mistake_name]
    return edit_solution(mistake.task, mistake.edits[0])


def evaluate_task(answer_key, task, source):
    """The status on the public cases, up to the first failure, and the finding or None."""
    module = ModuleType("submission")
    exec(compile(source, FILE_NAME, "exec"), vars(module))
    public = []
    for solved in answer_key.tasks[task].public:
        [outcome] = evaluate_cases(module, module, RunRequest(task, "keras_network", [solved.case]))
        public.append(evaluate_outcome(CHECKER, solved, outcome))
        if public[-1].status in ("wrong", "error"):
            break
    findings = CHECKER.diagnose_public_cases(Evidence(None, answer_key.tasks[task], public))
    return get_worst_status([each.status for each in public]), next(iter(findings), None)


def write_classifier_course(course):
    """Write the files that docs/networks.md shows, and load their exercise."""
    page = (BUNDLED / "docs/networks.md").read_text(encoding="utf-8")
    files = dict(re.findall(r"```\w+\n# (\S+)\n(.*?)```", page, re.DOTALL))
    for name, text in (files | {"exercises/classifier/stub.py": CLASSIFIER_STUB}).items():
        (course / name).parent.mkdir(parents=True, exist_ok=True)
        (course / name).write_text(text, encoding="utf-8")
    return load_exercise(course, "classifier")
