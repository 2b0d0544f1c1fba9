"""The formats of `grader check`. Each module is imported on first use."""

from __future__ import annotations

import os
import sys
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from grader.core.results import Result
    from grader.text import Language


class Format(NamedTuple):
    module: str  # In this package. Its `render_result(result, language)` gives the text.
    always_succeeds: bool = False  # The platform treats a non-zero exit status as a grader error.
    needs_path: bool = False  # It links to the file, so it needs the path from the repository root.
    logs_text: bool = False  # CI redirects it to a file, so the text format goes to standard error.


FORMATS = {
    "text": Format("terminal"),
    "json": Format("json_report"),
    "junit": Format("junit", needs_path=True, logs_text=True),
    "github": Format("github", needs_path=True),
    "gradescope": Format("gradescope", always_succeeds=True),
    "classroom50": Format("classroom50", always_succeeds=True, logs_text=True),
    "autolab": Format("autolab", always_succeeds=True),
    "educoder": Format("educoder"),
}


def render_format(result: Result, name: str, language: Language) -> str:
    """`result` in the format `name`, without a final line feed."""
    module = import_module(f"{__package__}.{FORMATS[name].module}")
    return str(module.render_result(result, language))


def publish_result(
    result: Result, name: str, language: Language, file: Path, summary_path: Path | None
) -> None:
    """Print the result of checking `file`, and append its Markdown to `summary_path`."""
    if FORMATS[name].needs_path:
        result = _set_file_path(result, file)
    if FORMATS[name].logs_text:
        print(render_format(result, "text", language), file=sys.stderr)
    print(render_format(result, name, language), flush=True)
    if target := summary_path or (name == "github" and os.environ.get("GITHUB_STEP_SUMMARY")):
        from grader.classroom.reports import markdown_summary

        with Path(target).open("a", encoding="utf-8") as stream:
            stream.write(markdown_summary.render_result(result, language))


def _set_file_path(result: Result, file: Path) -> Result:
    from msgspec.structs import replace

    path = (file / result.submission.file_name if file.is_dir() else file).absolute()
    root = Path(os.environ.get("GITHUB_WORKSPACE") or Path.cwd())
    display_path = path.relative_to(root) if path.is_relative_to(root) else path
    return replace(result, submission=replace(result.submission, file_name=display_path.as_posix()))
