"""Small NumPy courses that a test writes itself."""

import ast
import textwrap

from grader.course.exercise import load_exercise
from grader.course.source.definitions import find_definition, get_span


def replace_bodies(source, **bodies):
    """`source` with these bodies. In a keyword, write `Class.method` as `Class__method`."""
    for keyword, body in bodies.items():
        name = keyword.replace("__", ".", 1) if keyword[0].isupper() else keyword
        source = _replace_body(source, name, body)
    return source


def _replace_body(source, name, body):
    definition = find_definition(ast.parse(source).body, name)
    first, last = definition.body[0].lineno, get_span(definition).last
    lines = source.split("\n")
    indented = textwrap.indent(body, " " * definition.body[0].col_offset)
    return "\n".join([*lines[: first - 1], indented, *lines[last:]])


def write_exercise(course, solution, tasks, files):
    """Write the exercise `lab`. `tasks` maps each name to its further lines of TOML."""
    directory = course / "exercises/lab"
    directory.mkdir(parents=True)
    (course / "reference").mkdir()
    (course / "reference/lab.py").write_text(solution)
    stub = solution
    for name, keys in tasks.items():
        stub = stub if "manual" in keys else _replace_body(stub, name, "pass")
    settings = 'title = { en = "Lab" }\nsolution = "reference/lab.py"\nkind = "array"\n'
    settings += "".join(
        f'[[tasks]]\nname = "{name}"\npoints = 10\n{keys}\n' for name, keys in tasks.items()
    )
    for name, text in {"stub.py": stub, "exercise.toml": settings, **files}.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(textwrap.dedent(text))
    return load_exercise(course, "lab")
