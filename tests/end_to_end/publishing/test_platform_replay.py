"""Each bundle, laid out as its platform documents, on a right, a wrong and a crashing answer.

These are local replays. The engine is installed beforehand, since tests have no network.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import pytest
import yaml

from grader.core.paths import BUNDLED
from grader.course.source.definitions import locate_answers
from grader.execution.isolation import find_confinement_error
from grader.publishing.release.targets import TARGETS
from tests.support.answers import make_toy_file
from tests.support.releases import (
    find_wheel,
    install_wheel,
    make_release,
    preinstall_engine,
    run_process,
)

pytestmark = pytest.mark.skipif(bool(find_confinement_error()), reason="needs the sandbox")

FORGED_OUTPUT = '::error::forged\n</testcase>\n{"scores": {"double": 99}}\nAll tasks passed.\n'
FORGING_CODE = f"""
import os, sys
print({FORGED_OUTPUT!r}); print({FORGED_OUTPUT!r}, file=sys.stderr)
os.write(1, {FORGED_OUTPUT.encode()!r}); os.write(2, {FORGED_OUTPUT.encode()!r})
"""


class Answer(NamedTuple):
    source: str
    failed: str  # The task at fault. `total` calls it, and passes only beside the solutions.
    hint: str

    def get_scores(self, has_solutions):
        failed_tasks = {self.failed, "total" if self.failed and not has_solutions else ""}
        max_scores = {"double": 10, "softplus": 10, "total": 20}
        return {name: 0 if name in failed_tasks else points for name, points in max_scores.items()}


ANSWERS = {
    "right": Answer(make_toy_file(double=FORGING_CODE + "result = x + x") + FORGING_CODE, "", ""),
    "wrong": Answer(
        make_toy_file(double=FORGING_CODE + "result = x * x"), "double", "You square x."
    ),
    "crashing": Answer(
        make_toy_file(softplus="import ctypes; ctypes.string_at(0)"), "softplus", "Python crashed"
    ),
}
for_each_answer = pytest.mark.parametrize("answer", ANSWERS.values(), ids=ANSWERS)


@pytest.fixture(scope="module")
def shared_directory():
    """A directory that the user nobody can enter, unlike pytest's own."""
    with tempfile.TemporaryDirectory() as directory:
        Path(directory).chmod(0o755)
        yield Path(directory)


@pytest.fixture(scope="module")
def bundles(shared_directory):
    return {
        target: make_release(shared_directory / "released" / target, target)
        for target in TARGETS
        if target not in ("student", "notebook")
    }


@pytest.fixture(scope="module")
def home(shared_directory, bundles):
    preinstall_engine(shared_directory / "home", find_wheel(bundles["github-instructor"]))
    packages = preinstall_engine(shared_directory / "home", find_wheel(bundles["github"]))
    (shared_directory / "home/tensorgrader").symlink_to(
        packages.parents[2]
    )  # The workflow's cache.
    return shared_directory / "home"


def create_checkout(bundle, tmp_path, answer):
    repository = shutil.copytree(bundle, tmp_path / "repository")
    (repository / "toy.py").write_text(answer.source)
    return repository


def read_job_script(workflow, job):
    """The job's commands, less those that have a condition, such as a cache miss."""
    steps = yaml.safe_load(workflow.read_text())["jobs"][job]["steps"]
    return "\n".join(step["run"] for step in steps if "run" in step and "if" not in step)


@for_each_answer
def test_github_workflow_annotates_failed_tasks(answer, bundles, home, tmp_path):
    repository, summary = create_checkout(bundles["github"], tmp_path, answer), tmp_path / "summary"
    script = read_job_script(repository / ".github/workflows/check.yml", "check")
    job = run_process(script, repository, HOME=home, GITHUB_STEP_SUMMARY=summary)
    assert (job.returncode, job.stderr) == (bool(answer.failed), "")
    commands = [line for line in job.stdout.splitlines() if line.strip().startswith("::")]
    assert len(commands) == list(answer.get_scores(False).values()).count(0)
    if answer.failed:
        line = re.match(r"::error file=toy\.py,line=(\d+),", commands[0])[1]
        span = locate_answers(answer.source, [answer.failed])[answer.failed]
        assert span.first <= int(line) <= span.last
        assert answer.hint in commands[0] and answer.hint in summary.read_text()
    assert summary.read_text().startswith(f"## toy: {sum(answer.get_scores(False).values())}/40")


def test_github_instructor_workflow_grades_the_class(bundles, tmp_path):
    repository = shutil.copytree(bundles["github-instructor"], tmp_path / "private")
    workflow = repository / ".github/workflows/grade.yml"
    assert "secrets." not in str(yaml.safe_load(workflow.read_text())["jobs"]["grade"])
    for name, answer in ANSWERS.items():
        create_checkout(bundles["github"], tmp_path / name, answer)
    (tmp_path / "linker/repository").mkdir(parents=True)
    (tmp_path / "linker/repository/toy.py").symlink_to(repository / "course/reference/toy.py")
    listed = "\r\n".join(f"{name}/repository {name}" for name in (*ANSWERS, "linker"))
    (repository / "repositories.txt").write_text(f"\ufeff# Week 1\r\n\r\n{listed}")
    install_wheel(find_wheel(repository), tmp_path / "tensorgrader")

    clone = 'gh() { cp -a "$HOME/$3" "$4"; }\n'  # For `gh repo clone REPOSITORY DIRECTORY`.
    script = clone + read_job_script(workflow, "collect") + read_job_script(workflow, "grade")
    job = run_process(script, repository, HOME=tmp_path, GITHUB_STEP_SUMMARY=tmp_path / "summary")
    assert job.returncode == 0, job.stderr
    results = json.loads((repository / "out/results.json").read_text())["submissions"]
    scores = {result["student"]: result["score"] for result in results}
    assert scores == {"right": 40, "wrong": 30, "crashing": 30, "linker": 0}
    assert "    toy: 3 graded" in (tmp_path / "summary").read_text()


@pytest.mark.skipif(not shutil.which("actionlint"), reason="needs actionlint")
def test_workflows_pass_actionlint(bundles):
    roots = (BUNDLED, bundles["github"], bundles["github-instructor"])
    workflows = [path for root in roots for path in root.glob(".github/workflows/*.yml")]
    linted = subprocess.run(["actionlint", *workflows], capture_output=True, text=True)
    assert len(workflows) == 3 and linted.returncode == 0, linted.stdout


@for_each_answer
def test_gitlab_job_writes_a_junit_report(answer, bundles, home, tmp_path):
    repository = create_checkout(bundles["gitlab"], tmp_path, answer)
    check = yaml.safe_load((repository / ".gitlab-ci.yml").read_text())["check"]
    job = run_process("\n".join(check["script"]), repository, PATH=f"{home}/tensorgrader/bin:/bin")
    assert job.returncode == bool(answer.failed) and answer.hint in job.stderr
    assert check["artifacts"]["when"] == "always"
    report = ElementTree.parse(repository / check["artifacts"]["reports"]["junit"]).getroot()
    cases = {case.get("name"): case for case in report.findall("testsuite/testcase")}
    assert report.tag == "testsuites" and list(cases) == list(answer.get_scores(False))
    for name, score in answer.get_scores(False).items():
        (outcome,) = cases[name]
        assert (outcome.tag in ("failure", "error")) == (not score) and f" {score}/" in outcome.text
        assert name != answer.failed or answer.hint in outcome.text


def unpack_gradescope_bundle(root, bundle):
    shutil.unpack_archive(bundle / "autograder.zip", root / "source")
    Path(shutil.copy(root / "source/run_autograder", root)).chmod(0o755)
    for name in ("submission", "results"):
        (root / name).mkdir()
    return root


@pytest.fixture(scope="module")
def autograder(bundles, home, shared_directory):
    root = unpack_gradescope_bundle(shared_directory / "autograder", bundles["gradescope"])
    built = run_process("bash source/setup.sh", root, TENSORGRADER_HOME=home)
    assert built.returncode == 0, built.stderr
    return root


@for_each_answer
def test_gradescope_bundle_writes_results(answer, autograder, home):
    (autograder / "submission/my homework (1).py").write_text(answer.source)
    assert run_process("./run_autograder", autograder, TENSORGRADER_HOME=home).returncode == 0
    results = json.loads((autograder / "results/results.json").read_text())
    visible = [test for test in results["tests"] if test["visibility"] == "visible"]
    deferred = [test for test in results["tests"] if test["visibility"] == "after_published"]
    assert {test["name"]: test["score"] for test in deferred} == answer.get_scores(True)
    assert results["score"] == sum(answer.get_scores(True).values())
    assert [test["status"] for test in visible] == [test["status"] for test in deferred]
    assert any(answer.hint in test["output"] for test in visible)
    assert {each["output_format"] for each in (results, *results["tests"])} == {"text"}


@for_each_answer
def test_classroom50_bundle_writes_a_valid_result(answer, bundles, home, tmp_path):
    repository = create_checkout(bundles["github"], tmp_path, answer)
    (repository / "result.json").symlink_to(elsewhere := tmp_path / "elsewhere")
    (repository / "exercises/toy/public_cases.msgpack").write_text("the student's own")
    fields = {"classroom": "cv", "assignment": "toy-1", "owner": "mquill", "submission": "submit/1"}
    job = run_process(
        f"{sys.executable} {bundles['classroom50']}/autograder.py",
        repository,
        TENSORGRADER_HOME=home,
        **{"CLASSROOM": "cv", "ASSIGNMENT": "toy-1", "OWNER": "mquill"},
        **{"SUBMISSION_TAG": "submit/1", "COMMIT_URL": "c", "RELEASE_URL": "r", "REVIEW_URL": "v"},
    )
    assert job.returncode == 0 and not elsewhere.exists()
    assert not re.search(r"^\s*::", job.stdout + job.stderr, re.M)
    result = json.loads((repository / "result.json").read_text())
    tests, scores = result.pop("tests"), answer.get_scores(False)
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", result.pop("datetime"))
    assert result == fields | {
        **{"schema": "classroom50/result/v1", "assignment_type": "individual"},
        **{"commit": "c", "release": "r", "review": "v"},
        **{"score": sum(scores.values()), "max-score": 40},
    }
    assert {test["test-name"]: test["score"] for test in tests} == scores
    assert all(type(test["score"]) is type(test["max-score"]) is int for test in tests)
    assert all(test["passed"] is (test["score"] == test["max-score"]) for test in tests)
    assert answer.hint in (repository / "release-body.md").read_text()


def run_autolab_job(bundle, directory, source, home):
    """As Tango runs it: with one output stream, and files limited to 100 MiB."""
    shutil.copy(bundle / "autograde.tar", directory)
    shutil.copy(bundle / "autograde-Makefile", directory / "Makefile")
    (directory / "toy.py").write_text(source)
    return run_process("ulimit -f 102400; make 2>&1", directory, TENSORGRADER_HOME=home)


@for_each_answer
def test_autolab_bundle_prints_scores_last(answer, bundles, home, tmp_path):
    job = run_autolab_job(bundles["autolab"], tmp_path, answer.source, home)
    assert job.returncode == 0 and answer.hint in job.stdout
    assert json.loads(job.stdout.splitlines()[-1]) == {"scores": answer.get_scores(True)}
    assert len(list(tmp_path.glob("autograder/cache/*/toy/*"))) == 1  # The bundled key served.


@for_each_answer
def test_educoder_output_matches_only_for_a_right_answer(answer, bundles, home, tmp_path):
    level = shutil.copytree(bundles["educoder"], tmp_path / "level")
    (level / "step1/toy.py").write_text(answer.source)
    output = run_process("echo | bash step1/evaluate.sh 2>&1", level, TENSORGRADER_HOME=home).stdout
    expected = (level / "expected_output.txt").read_text()
    if answer.failed:
        assert answer.hint in output and not output.strip().endswith(expected.strip())
    else:
        assert output == expected


NO_LANDLOCK = """
import py_landlock
def raise_unsupported():
    raise py_landlock.LandlockError("this kernel is too old")
py_landlock.get_abi_version = raise_unsupported
"""


def run_without_landlock(home, root, bundles, source):
    unpack_gradescope_bundle(root, bundles["gradescope"])
    (preinstall_engine(home, find_wheel(root)) / "sitecustomize.py").write_text(NO_LANDLOCK)
    (root / "submission/toy.py").write_text(source)
    return run_process("./run_autograder", root, TENSORGRADER_HOME=home)


def test_without_landlock_student_code_runs_as_nobody(bundles, shared_directory):
    from grader.execution.sandbox.confine import is_accessible_to_nobody

    # The bundle's environment uses Python by its resolved path.
    libraries = [Path(sysconfig.get_path(name)).resolve() for name in ("stdlib", "purelib")]
    if os.geteuid() != 0 or not all(map(is_accessible_to_nobody, libraries)):
        pytest.skip("needs root, and a Python that the user nobody can read")
    root = shared_directory / "old kernel"
    probe = f"""
import os
paths = ("source/course/reference/toy.py", "source/cache", "results")
print("user", os.getuid(), [os.access(os.path.join({str(root)!r}, p), os.F_OK) for p in paths])
result = x * x"""
    job = run_without_landlock(
        shared_directory / "old home", root, bundles, make_toy_file(double=probe)
    )
    assert job.returncode == 0, job.stderr
    results = json.loads((root / "results/results.json").read_text())
    assert results["score"] == 30
    assert "user 65534 [False, False, False]" in results["tests"][0]["output"]


def test_without_landlock_or_another_user_nothing_is_graded(bundles, tmp_path):
    (home := tmp_path / "private").mkdir(mode=0o700)
    job = run_without_landlock(home, tmp_path / "autograder", bundles, make_toy_file())
    assert job.returncode == 2 and "through no fault of the submission" in job.stderr
    assert ("cannot read the Python" if os.geteuid() == 0 else "only root") in job.stderr
    assert not (tmp_path / "autograder/results/results.json").exists()


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        (None, "this image lacks build"),
        ("echo '{\"scores\": {}}'; echo Killed >&2; exit 137", "Killed"),
    ],
    ids=["not installed", "killed"],
)
def test_autolab_scores_are_null_after_a_grader_error(bundles, tmp_path, script, cause):
    if script:
        build = re.search(r"\+engine(\w+)", find_wheel(bundles["github-instructor"]).name)[1]
        (executable := tmp_path / "home" / build / "bin/grader").parent.mkdir(parents=True)
        executable.write_text(f"#!/bin/sh\n{script}\n")
        executable.chmod(0o755)
        (tmp_path / "home" / build / "ready").touch()
    job = run_autolab_job(bundles["autolab"], tmp_path, make_toy_file(), tmp_path / "home")
    first_line, *message, last_line = job.stdout.splitlines()
    assert json.loads(last_line) == {"scores": {"double": None, "softplus": None, "total": None}}
    assert first_line == last_line  # The last line so far, if Tango kills the job at its timeout.
    assert cause in message[0] and "has no score" in message[1]


def test_educoder_level_fails_with_the_cause_after_a_grader_error(bundles, tmp_path):
    variables = {"TENSORGRADER_HOME": tmp_path, "TENSORGRADER_NO_INSTALL": 1}
    job = run_process("bash step1/evaluate.sh 2>&1", bundles["educoder"], **variables)
    assert job.returncode == 2 and job.stdout.startswith("grader: this image lacks build")


def test_classroom50_writes_no_result_after_a_failed_install(bundles, tmp_path):
    job = run_process(
        "uv() { echo 'no network'; return 1; }; apt-get() { :; }; export -f uv apt-get\n"
        f"{sys.executable} {bundles['classroom50']}/autograder.py",
        tmp_path,
        TENSORGRADER_HOME=tmp_path / "home",
    )
    assert job.returncode == 2 and "no network\ngrader: could not be installed" in job.stderr
    assert not (tmp_path / "result.json").exists() and not list(tmp_path.glob("home/*/ready"))
