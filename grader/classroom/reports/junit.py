"""JUnit XML with one test case for each task, as GitLab and other runners read it."""

import re
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from grader.classroom.reports.feedback import format_feedback, format_headline
from grader.classroom.reports.formatting import PUBLIC_ONLY, escape_control_characters, round_score
from grader.core.results import Result
from grader.core.verdict import Status
from grader.text import Language

OUTCOMES: dict[Status, str] = {
    "partial": "failure",
    "wrong": "failure",
    "blank": "failure",
    "error": "error",
    "timeout": "error",
    "pending": "skipped",
}


def render_result(result: Result, language: Language) -> str:
    tasks = result.verdict.tasks
    outcomes = [OUTCOMES.get(task.status) for task in tasks]
    totals = {
        "name": result.exercise,
        "tests": str(len(tasks)),
        "failures": str(outcomes.count("failure")),
        "errors": str(outcomes.count("error")),
        "skipped": str(outcomes.count("skipped")),
    }
    root = Element("testsuites", totals)
    suite = SubElement(root, "testsuite", totals)
    properties = SubElement(suite, "properties")
    for name, score in (("score", result.score), ("max_score", result.max_score)):
        SubElement(properties, "property", name=name, value=str(round_score(score)))
    for task, outcome in zip(tasks, outcomes, strict=True):
        case = SubElement(suite, "testcase", classname=result.exercise, name=task.name)
        case.set("file", escape_control_characters(result.submission.file_name))
        if task.line:
            case.set("line", str(task.line))
        title = format_headline(result, task, language)
        if outcome:  # GitLab shows the text, and not the message.
            element = SubElement(case, outcome, message=title, type=task.status)
            element.text = f"{title}\n{format_feedback(result, task, language)}"
        else:
            SubElement(case, "system-out").text = title
    if not result.verdict.hidden_cases:
        SubElement(suite, "system-out").text = PUBLIC_ONLY.localize(language)
    indent(root)
    document = '<?xml version="1.0" encoding="utf-8"?>\n' + tostring(root, encoding="unicode")
    return re.sub("[\ufffe\uffff]", "\ufffd", document)  # These two code points are invalid in XML.
