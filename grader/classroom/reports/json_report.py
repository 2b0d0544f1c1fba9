"""results.json, and what `grader check --format json` prints."""

import json
from collections.abc import Iterable
from typing import Any

import msgspec

from grader.classroom.reports.formatting import get_display_score, get_display_status, round_score
from grader.core.lateness import is_missing_submission
from grader.core.results import Comment, Lateness, Override, Result
from grader.core.verdict import TaskResult
from grader.text import Language

# A document is HEAD, the entries with SEPARATOR between them, and TAIL, so it can be streamed.
HEAD, SEPARATOR, TAIL = '{"format": 1, "submissions": [\n', ",\n", "\n]}\n"


def render_result(result: Result, language: Language) -> str:
    return render_document([result], language).rstrip()


def render_document(results: Iterable[Result], language: Language) -> str:
    return HEAD + SEPARATOR.join(render_entry(result, language) for result in results) + TAIL


def render_entry(result: Result, language: Language) -> str:
    """One submission, on one line."""
    submission, verdict = result.submission, result.verdict
    fields = {
        "student": result.student,
        "exercise": result.exercise,
        "score": round_score(result.score),
        "max_score": round_score(result.max_score),
        "tasks": [_serialize_task(result, task, language) for task in verdict.tasks],
        "name": submission.name,
        "file_name": submission.file_name,
        "submitted_at": submission.submitted_at and submission.submitted_at.isoformat(),
        "problem": submission.problem.localize(language),
        "device": verdict.device,
        "hidden_cases": verdict.hidden_cases,
        "lateness": result.lateness and _serialize_lateness(result.lateness),
        "overrides": [_serialize_override(override) for override in result.overrides],
    }
    optional_fields = {
        "build_check": msgspec.to_builtins(verdict.build_check),
        "build_check_note": verdict.build_check_note.localize(language),
        "missing": is_missing_submission(submission),
        "group": submission.group,
        "candidates": submission.candidates,
        "possible_work": result.possible_work,
        "pending_tasks": result.pending_tasks,
        "comments": [_serialize_comment(comment) for comment in result.comments],
    }
    fields |= {name: value for name, value in optional_fields.items() if value}
    return json.dumps(fields, ensure_ascii=False)


def _serialize_task(result: Result, task: TaskResult, language: Language) -> dict[str, Any]:
    score = get_display_score(result, task)
    return {
        "name": task.name,
        "status": get_display_status(result, task),
        "score": None if score is None else round_score(score),
        "max_score": round_score(task.max_score),
        "hint": task.hint.localize(language),
        "line": task.line,
        "causes": [cause.name for cause in task.causes],
    }


def _serialize_comment(comment: Comment) -> dict[str, Any]:
    return {"task": comment.task, "line": comment.line, "code": comment.code, "text": comment.text}


def _serialize_override(override: Override) -> dict[str, Any]:
    return {
        "task": override.task,
        "score": round_score(override.score),
        "reason": override.reason,
        "comment": override.comment,
    }


def _serialize_lateness(lateness: Lateness) -> dict[str, Any]:
    return {
        "due": lateness.due.isoformat(),
        "extended": lateness.extended,
        "days_late": lateness.days_late,
        "penalty": round_score(lateness.penalty),
    }
