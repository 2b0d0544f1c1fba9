"""Writes an output directory's class page, student pages, results.json and grades.csv."""

from __future__ import annotations

import hashlib
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TextIO

import msgspec

from grader.classroom.gradebook import write_grades_csv
from grader.classroom.reports import json_report, pages
from grader.classroom.reports.ownership import (
    create_stamp,
    find_foreign_reports,
    read_stamp,
    record_replacement,
)
from grader.classroom.reports.statistics import ClassStatistics, group_by_student
from grader.core.errors import UsageError
from grader.core.files import TEMPORARY_PREFIX, lock_file, write_text_atomically
from grader.core.names import fold_case
from grader.core.paths import TEMPLATES, find_package_files
from grader.core.results import Result
from grader.text import Language

if TYPE_CHECKING:
    from grader.classroom.store import Store

LOCK_TIMEOUT_SECONDS = 3600


class ExistingPage(NamedTuple):
    path: Path
    stamp: str | None  # None if the grader did not write the file.


def check_output_directory(output_directory: Path, students: Iterable[str] = ()) -> None:
    """Raise `UsageError` if writing the reports would replace a file that is not the grader's.

    `students` are the keys that will get a page. Nothing is created or changed.
    """
    _check_conflicts(output_directory, _scan_pages(output_directory), students)


def write_reports(
    store: Store, output_directory: Path, language: Language | None = None
) -> ClassStatistics:
    """Write every report in one pass over `store`. `language=None` keeps the stored language."""
    output_directory.mkdir(parents=True, exist_ok=True)
    # The lock prevents a slow run from replacing newer reports with older ones.
    with lock_file(output_directory / ".reports.lock", LOCK_TIMEOUT_SECONDS):
        existing_pages = _scan_pages(output_directory)
        _check_conflicts(output_directory, existing_pages, _iterate_students(store))
        (output_directory / "students").mkdir(exist_ok=True)
        _remove_stale_temporary_files(output_directory)
        stored_language = store.settings.get_language()
        language = language or stored_language
        if language != stored_language:
            store.settings.set_language(language)
        weights = store.get_weights()
        statistics = ClassStatistics(weights=weights)
        page_writer = _PageWriter(output_directory, existing_pages, language, weights)

        def stream_results() -> Iterator[Result]:
            for results in group_by_student(store.iterate_results()):
                page_writer.write_page(results)
                statistics.add_student_results(results)
                yield from results

        with (
            _open_report(output_directory / "results.json") as json_file,
            _open_report(output_directory / "grades.csv", "utf-8-sig") as csv_file,
        ):
            write_grades_csv(_stream_to_json(stream_results(), json_file, language), csv_file)
        page_writer.remove_stale_pages()
        with _open_report(output_directory / "index.html") as html_file:
            html_file.writelines(pages.stream_class_page(statistics, language))
    return statistics


def _iterate_students(store: Store) -> Iterator[str]:
    yield from (result.student for result in store.iterate_results())


def _scan_pages(output_directory: Path) -> dict[str, ExistingPage]:
    """By case-folded student key, because some file systems ignore case."""
    paths = output_directory.glob("students/*.html", case_sensitive=False)
    found = sorted((ExistingPage(path, read_stamp(path)) for path in paths), key=_is_foreign)
    return {fold_case(page.path.stem): page for page in found}  # A foreign page takes precedence.


def _is_foreign(page: ExistingPage) -> bool:
    return page.stamp is None


def _check_conflicts(
    output_directory: Path, existing_pages: dict[str, ExistingPage], students: Iterable[str]
) -> None:
    conflicts = find_foreign_reports(output_directory)
    if (path := output_directory / "students").exists() and not path.is_dir():
        conflicts.append(path)
    if foreign := {key: page.path for key, page in existing_pages.items() if _is_foreign(page)}:
        conflicts += sorted(foreign[key] for key in foreign.keys() & map(fold_case, students))
    if conflicts:
        raise _create_conflict_error(conflicts)


def _create_conflict_error(conflicts: list[Path]) -> UsageError:
    return UsageError(
        f"refusing to overwrite {', '.join(map(str, conflicts))}, which the grader did not "
        "write, or which changed after it did. Move or rename "
        f"{'them' if len(conflicts) > 1 else 'it'}, or choose another output directory."
    )


def _remove_stale_temporary_files(output_directory: Path) -> None:
    """Remove what killed runs left. A recent file may belong to an export that is running."""
    for directory in (output_directory, output_directory / "students"):
        for path in directory.glob(f"{TEMPORARY_PREFIX}*"):
            with suppress(OSError):
                if path.stat().st_mtime < time.time() - LOCK_TIMEOUT_SECONDS:
                    path.unlink()


@contextmanager
def _open_report(path: Path, encoding: str = "utf-8") -> Iterator[TextIO]:
    with write_text_atomically(path, encoding) as file:
        yield file
        file.flush()
        record_replacement(path, Path(file.name))


def _stream_to_json(
    results: Iterable[Result], file: TextIO, language: Language
) -> Iterator[Result]:
    file.write(json_report.HEAD)
    for index, result in enumerate(results):
        file.write(json_report.SEPARATOR * (index > 0) + json_report.render_entry(result, language))
        yield result
    file.write(json_report.TAIL)


class _PageWriter:
    """Writes the student pages whose inputs have changed."""

    def __init__(
        self,
        output_directory: Path,
        existing_pages: dict[str, ExistingPage],
        language: Language,
        weights: dict[str, float],
    ) -> None:
        self._directory = output_directory / "students"
        self._unvisited_pages = dict(existing_pages)
        self._language = language
        self._weights = weights
        self._shared_inputs = _compute_renderer_digest() + msgspec.json.encode((language, weights))

    def write_page(self, results: list[Result]) -> None:
        student = results[0].student
        path = self._directory / f"{student}.html"
        stamp = create_stamp(self._shared_inputs + msgspec.json.encode(results))
        existing_page = self._unvisited_pages.pop(fold_case(student), None)
        if existing_page == (path, stamp):
            return
        if existing_page and _is_foreign(existing_page):  # A student added since the check.
            raise _create_conflict_error([existing_page.path])
        if existing_page and existing_page.path != path:
            existing_page.path.unlink()
        with write_text_atomically(path) as file:
            file.write(pages.render_student_page(results, self._language, self._weights) + stamp)

    def remove_stale_pages(self) -> None:
        """Remove the grader's pages of the students for whom `write_page` was not called."""
        for page in self._unvisited_pages.values():
            if not _is_foreign(page):
                page.path.unlink(missing_ok=True)


@cache
def _compute_renderer_digest() -> bytes:
    """Changes with the templates and with the code that renders them."""
    paths = [*TEMPLATES.glob("*.*"), *find_package_files(["classroom/reports/*.py", "core/*.py"])]
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(paths))).digest()
