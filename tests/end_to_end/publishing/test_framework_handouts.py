"""Handouts of the example course, each in an environment with only its own framework."""

import pytest

from grader.core.paths import BUNDLED
from grader.course.exercise import load_exercise
from grader.execution.environment import is_backend_installed
from tests.support.releases import find_wheel, install_wheel, make_release, run_process

EXAMPLES = BUNDLED / "docs/examples"


@pytest.mark.parametrize(("name", "framework"), [("dropout", "torch"), ("lstm", "jax")])
def test_handout_passes_the_solution_without_tensorflow(tmp_path, name, framework):
    if not is_backend_installed(framework):
        pytest.skip(f"needs the extra {framework}")
    handout = make_release(tmp_path / "handout", course=EXAMPLES, name=name)
    packages = install_wheel(find_wheel(handout), tmp_path / "venv", only_declared=True)
    installed = {path.name for path in packages.iterdir()}
    assert installed & {"tensorflow", "keras", "torch", "jax"} == {framework}
    (handout / f"{name}.py").write_text(load_exercise(EXAMPLES, name).solution)
    process = run_process(f"{tmp_path}/venv/bin/grader check {name}.py", handout)
    assert "Score: 100/100" in process.stdout, process.stdout + process.stderr
