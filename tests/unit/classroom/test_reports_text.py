"""The JSON and terminal renderings, and the class statistics."""

import json
import subprocess
import sys
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from grader.classroom.reports import json_report, terminal
from grader.classroom.reports.class_summary import render_class_summary
from grader.classroom.reports.formatting import compute_percentage
from grader.classroom.reports.plain_text import align_columns
from grader.classroom.reports.statistics import ClassStatistics
from grader.core.results import Comment, Override
from grader.core.verdict import Verdict
from grader.text import Text
from tests.support.result_factories import (
    CAUSES,
    make_class_results,
    make_injection_result,
    make_manual_result,
    make_missing_result,
    make_mixed_result,
    make_network_result,
    make_result,
    make_task,
)


def render_summary(results, language):
    return render_class_summary(ClassStatistics(results).exercises, language)


def render_json(result):
    return json.loads(json_report.render_result(result, "en"))["submissions"][0]


def test_json_report_has_the_documented_fields():
    text = json_report.render_document([make_result(), make_mixed_result("wu")], "zh")
    assert '"score": 100, "max_score": 100' in text
    document = json.loads(text)
    assert document["format"] == 1
    right, mixed = document["submissions"]
    assert (right["student"], right["exercise"]) == ("li_wei", "yolov3_loss")
    assert [t["hint"] for t in right["tasks"]] == [""] * 5
    assert mixed["score"] == 49.5
    assert [t["score"] for t in mixed["tasks"]] == [0, 15, 20, 0, 20]
    assert mixed["tasks"][0] == {
        "name": "xy_loss",
        "status": "wrong",
        "score": 0,
        "max_score": 20,
        "hint": "box_loss_scale 对你的结果没有影响。\n请重读“中心点损失”。",
        "line": 10,
        "causes": ["no-scale", "squared"],
    }
    assert mixed["lateness"]["days_late"] == 1
    assert mixed["overrides"][0]["reason"] == "private note"


def test_reports_accept_an_empty_class():
    assert json.loads(json_report.render_document([], "en")) == {"format": 1, "submissions": []}
    assert render_summary([], "en") == "No submissions."


def test_terminal_shows_verdict_hint_line_and_printed_text():
    text = terminal.render_result(make_mixed_result(), "en")
    assert "✗ xy_loss          wrong    0/20\n  │ box_loss_scale has no effect" in text
    assert "line 10: xy_loss = object_mask * K.square(" in text
    assert "shape (2, 3)" in text
    assert text.endswith("Score: 49.5/100 (1 day late, 10% off)")
    assert "private note" not in text


def test_terminal_omits_late_penalty_after_exercise_override():
    final = replace(make_mixed_result(), overrides=[Override(score=90, reason="")])
    assert terminal.render_result(final, "en").endswith("Score: 90/100 (1 day late)")


@pytest.mark.parametrize(
    ("language", "expected"), [("en", "public cases only"), ("zh", "公开用例")]
)
def test_terminal_notes_the_absence_of_hidden_cases(language, expected):
    public = replace(make_result(), verdict=Verdict(tasks=[make_task()], hidden_cases=False))
    assert expected in terminal.render_result(public, language)
    assert expected not in terminal.render_result(make_result(), language)


def test_terminal_truncates_long_printed_text():
    text = terminal.render_result(
        make_result(tasks=[make_task(printed=("x" * 5000 + "\n") * 50)]), "en"
    )
    assert "and 30 more" in text
    assert len(text) < 5000


def test_terminal_shows_a_submission_problem_once():
    assert (
        terminal.render_result(make_missing_result("wu"), "en").count("No file was handed in.") == 1
    )


UNSAFE_FRAGMENTS = [
    "\n",
    "\r",
    "\x1b[2J",
    "\x9b",
    "\u202e",
    "\u2028",
    "::error::",
    "##[group]",
    "#",
    " ",
]


@given(st.lists(st.sampled_from(UNSAFE_FRAGMENTS) | st.text(max_size=3)).map("".join))
def test_terminal_escapes_controls_and_ci_commands(text):
    sample = make_injection_result(text)
    sample = replace(sample, submission=replace(sample.submission, student=text))
    output = terminal.render_result(sample, "en") + "\n" + render_summary([sample], "en")
    assert {c for c in output if unicodedata.category(c) == "Cc"} <= {"\n", "\t"}
    assert "\u202e" not in output
    assert "##[" not in output
    assert not any(line.strip().startswith("::") for line in output.splitlines())


def test_summary_of_a_large_class_lists_only_students_with_problems():
    text = render_summary(make_class_results(500), "en")
    problems = [f"s{number:05}" for number in range(7, 500, 25)]
    assert all(student in text for student in problems)
    assert "480 graded" in text
    assert "Box scale left out" in text
    assert len(text.splitlines()) - len(problems) < 22


def test_statistics_exclude_missing_submissions():
    [exercise] = ClassStatistics(
        [make_result("a"), make_result("b"), make_mixed_result("c"), make_missing_result("d")]
    ).exercises
    assert (exercise.mean, exercise.median, exercise.full_score_count) == (83.2, 100, 2)
    assert exercise.distribution == [0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 2]
    assert exercise.statuses["xy_loss"] == {"passed": 2, "wrong": 1}
    assert [row.student for row in exercise.problem_rows] == ["d"]


def test_cause_statistics_count_students_rather_than_tasks():
    rare, common = CAUSES
    twice = [
        make_task("xy_loss", "wrong", causes=[rare]),
        make_task("wh_loss", "wrong", causes=[rare]),
    ]
    once = [make_task("xy_loss", "wrong", causes=[common])]
    [exercise] = ClassStatistics(
        [make_result("a", twice), make_result("b", once), make_result("c", once)]
    ).exercises
    assert [(m.tasks, [row.student for row in m.made_by]) for m in exercise.commonest_mistakes] == [
        (["xy_loss"], ["b", "c"]),
        (["xy_loss", "wh_loss"], ["a"]),
    ]


def test_compute_percentage_rounds_to_0_or_100_only_when_exact():
    assert [compute_percentage(count, 1000) for count in (0, 1, 500, 999, 1000)] == [
        0,
        1,
        50,
        99,
        100,
    ]


def test_text_formats_import_no_heavy_module():
    code = "import sys, grader.classroom.reports.terminal, grader.classroom.reports.json_report; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "grader.classroom.reports.terminal" in modules
    assert not {
        "jinja2",
        "markupsafe",
        "grader.classroom.store",
        "numpy",
        "rich",
        "statistics",
    } & set(modules)


def test_align_columns_counts_terminal_cells():
    rows = [["李伟", "a"], ["Jose\u0301", "b"], ["Maria", "c"]]
    assert align_columns(rows) == ["李伟   a", "Jose\u0301   b", "Maria  c"]


def test_json_report_has_build_check_only_for_a_network_that_ran():
    assert render_json(make_network_result())["build_check"] == {
        "device": "NVIDIA H100 80GB HBM3",
        "input_shape": [8, 416, 416, 3],
        "parameter_count": 62001757,
        "losses": [8080.1, 3000.0, None, 900.5, 493.2],
        "images_per_second": 70.0,
        "peak_memory_bytes": 9771050598,
    }
    refused = render_json(make_network_result(build_check=None, note=Text("Too large.")))
    assert "build_check" not in refused and refused["build_check_note"] == "Too large."
    assert not {"build_check", "build_check_note"} & set(render_json(make_result()))


def test_terminal_and_summary_describe_the_build_check():
    expected = "H100 80GB HBM3: 62,001,757 parameters, 70 images/s, loss 8,080 → 493.2 in 5 steps"
    refused = make_network_result("c", build_check=None, note=Text("Too large."))
    assert expected in terminal.render_result(make_network_result(), "en")
    assert "Build check\n  │ Too large." in terminal.render_result(refused, "en")
    summary = render_summary([make_network_result("a"), make_network_result("b"), refused], "en")
    assert f"2 ×  NVIDIA {expected}" in summary and "1 ×  Too large." in summary


def test_manual_task_has_no_score_until_marked():
    pending, marked = make_manual_result(), make_manual_result("wu", mark=0)
    text = terminal.render_result(pending, "en")
    assert "? wh_loss  pending  –/20" in text
    assert text.endswith("Score: 20/40 (20 more points to be marked by staff)")
    entry = render_json(pending)
    assert entry["pending_tasks"] == ["wh_loss"]
    assert (entry["tasks"][1]["status"], entry["tasks"][1]["score"]) == ("pending", None)
    entry = render_json(marked)
    assert "pending_tasks" not in entry
    assert (entry["tasks"][1]["status"], entry["tasks"][1]["score"]) == ("marked", 0)
    summary = render_summary([pending, marked], "en")
    assert "1 still to be marked" in summary and "50%  1/2  marked" in summary


def test_json_report_lists_comments_and_flags_missing_submissions():
    comment = Comment(text="Why 0.5?", line=10, code="x * 0.5", id=7)
    assert render_json(make_result(comments=[comment]))["comments"] == [
        {"task": None, "line": 10, "code": "x * 0.5", "text": "Why 0.5?"}
    ]
    assert render_json(make_missing_result("wu"))["missing"] is True


def test_summary_lists_unassigned_work_with_its_candidates():
    result = make_result("Li Wei", submission={"candidates": ("s01", "s02")})
    assert "possible authors\n  · Li Wei  s01 / s02" in render_summary([result], "en")
    assert render_json(result)["candidates"] == ["s01", "s02"]


def test_failures_without_a_cause_are_grouped_after_the_diagnosed_ones():
    undiagnosed = [make_task("xy_loss", "wrong"), make_task("wh_loss", "blank")]
    diagnosed = [make_task("xy_loss", "wrong", causes=CAUSES[:1]), make_task("wh_loss")]
    results = [
        make_result(*pair) for pair in zip("abc", [undiagnosed] * 2 + [diagnosed], strict=True)
    ]
    [exercise] = ClassStatistics(results).exercises
    assert [(cause.title.en, len(cause.made_by)) for cause in exercise.commonest_mistakes] == [
        ("Box scale left out", 1),
        ("Wrong result, cause not identified", 2),
    ]
