"""Everything that an output directory remembers, in one SQLite file."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from grader.classroom.store.opening import FILE_NAME, open_database
from grader.classroom.store.repositories import Repositories
from grader.classroom.store.results import ResultReader
from grader.core.identity import Student
from grader.core.results import Result

__all__ = ["FILE_NAME", "Store"]


class Store(Repositories):
    """An output directory's repositories and results. Use it as a context manager."""

    def __init__(self, directory: Path, create: bool = True) -> None:
        database, self.migration = open_database(directory, create)
        super().__init__(database)
        self.path = database.path
        self.directory = directory

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self.database.close()

    def get_revision(self) -> int:
        """It rises with every write, by any process, that can change a result."""
        return self.database.get_revision()

    @contextmanager
    def open_snapshot(self) -> Iterator[Repositories]:
        """For a long read, which then blocks no writer."""
        with self.database.open_snapshot() as snapshot:
            yield Repositories(snapshot)

    def list_exercises(self) -> list[str]:
        """The exercises that have results."""
        with self.open_snapshot() as snapshot:
            return ResultReader(snapshot).exercises

    def iterate_results(self, exercise: str | None = None) -> Iterator[Result]:
        """The gradebook as it is at the first result, by student and then exercise."""
        with self.open_snapshot() as snapshot:
            yield from ResultReader(snapshot).iterate_class_results(exercise)

    def list_student_results(self, student: Student, exercise: str | None = None) -> list[Result]:
        """One person's results, whether or not they are in the gradebook."""
        with self.database.read_transaction():
            return ResultReader(self).list_student_results(student, exercise)

    def get_result(self, student: Student, exercise: str) -> Result | None:
        return next(iter(self.list_student_results(student, exercise)), None)

    def get_weights(self) -> dict[str, float]:
        """For `compute_course_total`, by exercise. Empty until any weight is set.

        An exercise counts once it has results. One without a weight is weighted by its points.
        """
        with self.database.read_transaction():
            reader = ResultReader(self)
            weights = {name: self.term.get_schedule(name).weight for name in reader.exercises}
            scheduled = (self.term.get_schedule(name).weight for name in self.term.list_exercises())
            if all(weight is None for weight in (*weights.values(), *scheduled)):
                return {}
            return {
                name: reader.get_max_score(name) if weight is None else weight
                for name, weight in weights.items()
            }

    def count_ungraded(self) -> int:
        """The counted attempts and uploads that have no verdict yet."""
        return int(
            self.database.fetch_value(
                "SELECT (SELECT count(*) FROM attempts WHERE fingerprint IS NULL"
                " AND id NOT IN (SELECT attempt_id FROM active_exclusions WHERE attempt_id NOT NULL))"
                " + (SELECT count(DISTINCT id) FROM counted_submissions"
                " WHERE fingerprint NOT IN (SELECT fingerprint FROM verdicts))"
            )
        )
