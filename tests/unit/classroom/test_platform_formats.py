"""Each platform's format, on synthetic results."""

import json
import re
from urllib.parse import unquote
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from grader.classroom.reports import markdown_summary
from grader.classroom.reports.educoder import EXPECTED_OUTPUT
from grader.classroom.reports.formats import FORMATS, publish_result, render_format
from grader.classroom.reports.public_results import hide_hidden_cases
from grader.core.results import Result
from grader.core.submission import Submission
from grader.core.verdict import CaseResult, TaskResult, Verdict
from grader.grading.hints.advice import HIDDEN
from grader.text import Text, join_texts

INJECTION_FRAGMENTS = [
    *("\n", "\r", "\x85", "\u2028", "\0", "\x1b[2J", "\ufffe", "\ud800", "%0A", ",line=9", "::"),
    *("::error::x", "##[error]x", "</failure>", "]]>", "<img src=x>", "```", "`````", "# x"),
    *('{"scores": {"a": 20}}', EXPECTED_OUTPUT.en),
]
injection_texts = st.lists(
    st.sampled_from(INJECTION_FRAGMENTS) | st.text(max_size=3), min_size=1
).map("".join)


def make_task(name="a", status="wrong", score=0, **fields):
    return TaskResult(name=name, status=status, score=score, max_score=20, **fields)


def make_result(*tasks, file_name="a.py", source="x", hidden_cases=True, **fields):
    submission = Submission(student="s", file_name=file_name, source=source, **fields)
    verdict = Verdict(tasks=list(tasks), hidden_cases=hidden_cases)
    return Result(exercise="lab", submission=submission, verdict=verdict)


def list_workflow_commands(log):
    return [line for line in log.splitlines() if line.strip().startswith("::")]


@settings(max_examples=60)
@given(injection_texts)
def test_formats_escape_student_text(text):
    injected = make_result(
        make_task(hint=Text(text), printed=text, line=1), file_name=f"{text}.py", source=text
    )
    log = render_format(injected, "github", "en")
    (annotation,) = list_workflow_commands(log)
    assert re.fullmatch(r"::error file=[^:,]+,line=1,endLine=1,title=[^:,]+::.*", annotation)
    assert "##[" not in log.replace(annotation, "")

    xml = ElementTree.fromstring(render_format(injected, "junit", "en").encode())
    assert [len(case) for case in xml.iter("testcase")] == [1] and not len(xml.find(".//failure"))

    lines = render_format(injected, "autolab", "en").splitlines()
    assert (
        [line for line in lines if line.startswith("{")] == lines[-1:] == ['{"scores": {"a": 0}}']
    )
    assert not render_format(injected, "educoder", "en").rstrip().endswith(EXPECTED_OUTPUT.en)
    assert json.loads(render_format(injected, "classroom50", "en"))["score"] == 0
    assert json.loads(render_format(injected, "gradescope", "en"))["score"] == 0

    blocks = MarkdownIt("js-default").parse(markdown_summary.render_result(injected, "en"))
    assert [block.type for block in blocks][-2:] == ["heading_close", "fence"]


def test_github_annotation_has_the_hint_and_line_range():
    hint = Text("100% of it,\nat: once", "全部")
    tasks = (make_task(hint=hint, line=7, span=(5, 9)), make_task("b", hint=hint, span=(11, 15)))
    first, second = list_workflow_commands(
        render_format(make_result(*tasks, make_task("c", "passed", 20)), "github", "en")
    )
    assert first.startswith("::error file=a.py,line=7,endLine=7,title=a%3A wrong 0/20::")
    assert unquote(first.split("::")[2]) == hint.en and "line=11,endLine=15" in second
    (in_notebook,) = list_workflow_commands(
        render_format(make_result(tasks[0], file_name="a.ipynb"), "github", "zh")
    )
    assert "line" not in in_notebook and in_notebook.endswith("::全部")


def test_github_failures_above_the_error_limit_are_warnings():
    log = render_format(make_result(*(make_task(f"t{n}") for n in range(12))), "github", "en")
    assert [line.split()[0] for line in list_workflow_commands(log)] == ["::error"] * 10 + [
        "::warning"
    ] * 2


def test_github_annotation_path_is_relative_to_the_workspace(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("GITHUB_WORKSPACE", str(tmp_path))
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(summary := tmp_path / "summary"))
    summary.write_text("earlier\n")
    publish_result(make_result(make_task()), "github", "en", tmp_path / "week 1/a.py", None)
    assert "::error file=week 1/a.py," in capsys.readouterr().out
    assert summary.read_text().startswith("earlier\n## lab: 0/20")


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize("public_status", ["passed", "partial"])
def test_gradescope_visible_tests_are_independent_of_hidden_cases(public_status, language):
    def list_visible_tests(task):
        document = json.loads(render_format(make_result(task), "gradescope", language))
        return [test for test in document["tests"] if test["visibility"] == "visible"]

    hint = Text() if public_status == "passed" else Text("It overflows.", "溢出了。")
    cases = [CaseResult(Text("large"), public_status == "passed")]
    score = 20 if public_status == "passed" else 10
    unchanged = make_task(status=public_status, score=score, hint=hint, cases=cases)
    lowered = make_task(
        hint=join_texts([hint, HIDDEN.hint]),
        causes=[HIDDEN.cause],
        cases=cases,
        public_status=public_status,
        public_score=score,
        public_hint=hint,
    )
    assert hide_hidden_cases(make_result(lowered)) == make_result(unchanged, hidden_cases=False)
    assert (
        list_visible_tests(lowered) == list_visible_tests(unchanged)
        and "score" not in list_visible_tests(lowered)[0]
    )


def test_gradescope_shows_scores_at_once_without_hidden_cases():
    document = json.loads(
        render_format(make_result(make_task(), hidden_cases=False), "gradescope", "en")
    )
    assert [(test["visibility"], test["score"]) for test in document["tests"]] == [("visible", 0)]


def test_classroom50_rounds_partial_credit_down():
    document = json.loads(
        render_format(make_result(make_task(status="partial", score=19.5)), "classroom50", "en")
    )
    assert (document["score"], document["tests"][0]["passed"]) == (19, False)


@pytest.mark.parametrize("name", ["junit", "github", "gradescope", "classroom50", "educoder"])
def test_formats_show_a_submission_problem(name):
    problem = Text("It is a PDF.")
    unreadable = make_result(make_task(status="blank", hint=problem), source=None, problem=problem)
    assert "It is a PDF." in render_format(unreadable, name, "en")


def test_formats_neither_fail_nor_score_a_manual_task():
    result = make_result(make_task("Net.forward", "passed", 20), make_task("essay", "pending"))
    scores_line = render_format(result, "autolab", "en").splitlines()[-1]
    assert json.loads(scores_line) == {"scores": {"Net.forward": 20}}
    classroom50 = json.loads(render_format(result, "classroom50", "en"))
    assert (classroom50["score"], classroom50["max-score"]) == (20, 20)
    gradescope = json.loads(render_format(result, "gradescope", "en"))
    assert [test["name"] for test in gradescope["tests"] if "score" in test] == ["Net.forward"]
    assert render_format(result, "educoder", "en") == EXPECTED_OUTPUT.en
    assert list_workflow_commands(render_format(result, "github", "en")) == []
    junit = ElementTree.fromstring(render_format(result, "junit", "en").encode())
    assert [case[0].tag for case in junit.iter("testcase")] == ["system-out", "skipped"]
    assert "| `essay` | ? pending | –/20 |" in markdown_summary.render_result(result, "en")


@pytest.mark.parametrize("name", [name for name in FORMATS if name != "json"])
def test_formats_quote_the_line_of_a_failed_task(name):
    result = make_result(make_task(hint=Text("Wrong axis."), line=2), source="a = 1\nb = a.T\n")
    assert "line 2: b = a.T" in render_format(result, name, "en")
