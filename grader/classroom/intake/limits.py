"""Intake's limits, and the errors for exceeding them."""

from grader.classroom.roster.tables import MIB
from grader.text import Text

MAX_SOURCE_BYTES = MIB
MAX_NOTEBOOK_BYTES = 20 * MIB  # Outputs and images included.

MAX_STUDENT_BYTES = 64 * MIB  # All that is read for one student, archives included.
MAX_STUDENT_CODE_BYTES = 4 * MIB  # Of which Python, in all the files together.
MAX_STUDENT_ENTRIES = 10_000
MAX_ARCHIVE_DEPTH = 2  # Zips in zips, within one student's upload.
MAX_DIRECTORY_DEPTH = 20

MAX_DOWNLOAD_BYTES = 4096 * MIB
MAX_DOWNLOAD_ENTRIES = 500_000
MAX_CLASS_SOURCE_BYTES = 512 * MIB


class SubmissionError(Exception):
    """Why a file or an upload cannot be graded. It becomes the submission's `problem`."""

    def __init__(self, en: str, zh: str) -> None:
        super().__init__(en)
        self.problem = Text(en, zh)


def create_size_error(name: str, limit: int) -> SubmissionError:
    return SubmissionError(
        f"{name} is too large: the limit is {limit // MIB} MiB.",
        f"{name} 太大，上限为 {limit // MIB} MiB。",
    )


def create_entry_count_error(name: str, limit: int) -> SubmissionError:
    return SubmissionError(
        f"{name} holds too many files: the limit is {limit:,}.",
        f"{name} 中的文件太多，上限为 {limit} 个。",
    )
