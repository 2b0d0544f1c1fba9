"""The `grader` command without its hint stage, which shows what hints cost."""

import sys
from contextlib import AbstractContextManager
from unittest.mock import patch

from grader.cli import main
from grader.grading.judge import Judge


def disable_hints() -> AbstractContextManager[object]:
    return patch.object(Judge, "_diagnose_failures", lambda *_: {})


if __name__ == "__main__":
    with disable_hints():
        sys.exit(main())
