"""Instructors' solutions and notebooks for the tests of `grader new`."""

import json
import re

from tests.support.store_factories import call_grader

BEGIN, END = "#********* Begin *********#", "#********* End *********#"


def insert_markers(text):
    """A line that holds only < or > becomes a marker."""
    return re.sub(r"(?m)(?<![^ \n])[<>]$", lambda m: BEGIN if m[0] == "<" else END, text)


def make_function(name, body="y = x", parameters="x"):
    return insert_markers(f"def {name}({parameters}):\n    <\n    {body}\n    >\n    return y\n")


def make_cell(cell_type, source, **nbgrader):
    metadata = {"nbgrader": nbgrader} if nbgrader else {}
    return {"cell_type": cell_type, "metadata": metadata, "source": source.splitlines(True)}


def make_code(source, **nbgrader):
    return make_cell("code", source, **nbgrader) | {"outputs": [{"text": "SECRET output"}]}


def make_markdown(source, **nbgrader):
    return make_cell("markdown", source, **nbgrader)


def make_otter_question(config, prompt, solution_cells, tests=(), is_fenced=False):
    def make_boundary(text):
        return make_markdown(f"```otter\n{text}\n```") if is_fenced else make_cell("raw", text)

    return [
        make_boundary(f"# BEGIN QUESTION\n{config}"),
        make_markdown(prompt),
        make_boundary("# BEGIN SOLUTION"),
        *solution_cells,
        make_boundary("# END SOLUTION"),
        make_boundary("# BEGIN TESTS"),
        *map(make_code, tests),
        make_boundary("# END TESTS"),
        make_boundary("# END QUESTION"),
    ]


def format_notebook(*cells):
    return json.dumps({"cells": cells, "nbformat": 4})


def run_new(directory, text, *options, name="lab", encoding="utf-8"):
    """Runs `grader new` on `text`, into the course `directory / "course"`."""
    path = directory / ("source.ipynb" if text.startswith("{") else "solution.py")
    path.write_bytes(text.encode(encoding))
    return call_grader("new", name, "--from", path, "--course", directory / "course", *options)
