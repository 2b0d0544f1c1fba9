"""`python -m benchmarks.reports`: the CPU time to write the reports of synthetic classes."""

import tempfile
import time
from pathlib import Path

from grader.classroom.store import Store
from grader.services.write_reports import write_reports
from tests.support.result_factories import make_class_results
from tests.support.store_factories import AUTHOR

SMALL_CLASS_SIZE, LARGE_CLASS_SIZE = 500, 10_000


def measure_reports(student_count: int) -> tuple[float, float]:
    """The CPU milliseconds for each student: for new reports, and for unchanged ones."""
    with tempfile.TemporaryDirectory() as name, Store(Path(name)) as store:
        entries = []
        for result in make_class_results(student_count):
            store.verdicts.save_verdict(result.student, result.verdict)
            entries.append((result.submission, result.student))
        store.submissions.record_download("yolov3_loss", entries, AUTHOR)
        milliseconds = []
        for _ in range(2):
            start = time.process_time()
            write_reports(store, Path(name))
            milliseconds.append(1000 * (time.process_time() - start) / student_count)
    return milliseconds[0], milliseconds[1]


def main() -> None:
    measure_reports(1)  # Compiles the templates.
    small, _ = measure_reports(SMALL_CLASS_SIZE)
    large, unchanged = measure_reports(LARGE_CLASS_SIZE)
    print(
        f"CPU time for each of {LARGE_CLASS_SIZE:,} students: {large / small:.2f} of that for each "
        f"of {SMALL_CLASS_SIZE} ({large:.2f} ms against {small:.2f})\n"
        f"The same with no result changed: {unchanged / large:.2f} of that ({unchanged:.2f} ms)"
    )


if __name__ == "__main__":
    main()
