"""Prints the development answers in `tests/data/hints`, in the format of `benchmarks.hints`.

python -m tests.support.wrong_answers > answers.json
"""

import json
import re
import textwrap
from pathlib import Path

from benchmarks.hints import COURSES

DEVELOPMENT_FILE = Path(__file__).parents[1] / "data" / "hints" / "development.txt"


def fill_stub(stub, bodies):
    """The stub with each task's body in its blank, and the first line of each body."""
    blanks = {
        task: re.search(rf"(?s)def {task.rpartition('.')[2]}\(.*?\n( +)#\*+ Begin \*+#\n", stub)
        for task in bodies
    }
    source, first_lines, start = "", {}, 0
    for task, blank in sorted(blanks.items(), key=lambda item: item[1].end()):
        source += stub[start : blank.end()]
        first_lines[task] = source.count("\n") + 1
        source += textwrap.indent(bodies[task], blank[1])
        start = blank.end()
    return source + stub[start:], first_lines


def apply_changes(body, changes):
    """The changed body, and the indices of its changed lines."""
    indices = set()
    for change in changes.replace("\\n", "\n").split(" && "):
        old, new = change.split(" => ")
        assert old in body, change
        first = body[: body.index(old)].count("\n")
        indices.update(range(first, first + new.count("\n") + 1))
        body = body.replace(old, new, 1)
    return body, sorted(indices)


def list_wrong_answers():
    answers = []
    for section in DEVELOPMENT_FILE.read_text(encoding="utf-8").split("\n=== ")[1:]:
        header, *blocks = section.rstrip().split("\n--- ")
        course, exercise = header.split()
        stub = (COURSES[course] / "exercises" / exercise / "stub.py").read_text(encoding="utf-8")
        variants = []
        for block in blocks:
            answer, *mistakes = block.split("\n! ")
            variants.append((*answer.split("\n", 1), mistakes))
        right_bodies = {task: body for task, body, _ in reversed(variants)}
        for task, body, mistakes in variants:
            for changes, _, mistake in (line.rpartition(" # ") for line in mistakes):
                wrong_body, indices = apply_changes(body, changes)
                source, first_lines = fill_stub(stub, right_bodies | {task: wrong_body})
                answers.append(
                    {
                        "id": f"{exercise}-{len(answers)}",
                        "course": course,
                        "exercise": exercise,
                        "task": task,
                        "source": source,
                        "lines": [first_lines[task] + index for index in indices],
                        "mistake": mistake,
                    }
                )
    return answers


if __name__ == "__main__":
    whole_files = json.loads(DEVELOPMENT_FILE.with_suffix(".json").read_bytes())
    print(json.dumps([*list_wrong_answers(), *whole_files], indent=1))
