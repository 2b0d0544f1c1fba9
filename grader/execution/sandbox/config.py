"""The settings that the judge sends to the processes that it starts."""

from __future__ import annotations

from typing import Literal

from msgspec import Struct

from grader.execution.isolation import IsolationMode

type Role = Literal["student", "trusted", "probe", "warm server"]

# The limits of one child, in addition to the exercise's CPU time and memory.
MAX_FILE_BYTES = 16 * 2**20
MAX_WRITTEN_BYTES = 64 * 2**20
MAX_FILES = 256
MAX_OPEN_FILES = 256


class SandboxConfig(Struct, frozen=True, kw_only=True):
    """The settings that all children of one sandbox share."""

    isolation: IsolationMode = IsolationMode.CONFINED
    denied_paths: tuple[str, ...] = ()  # Unreadable even if they are among Python's libraries.
    use_fast_path: bool = True  # Tests disable it, to compare with the unmodified frameworks.

    @property
    def is_confined(self) -> bool:
        return self.isolation is IsolationMode.CONFINED

    @property
    def reuses_process(self) -> bool:
        return self.isolation is IsolationMode.TRUSTED


class SpawnRequest(Struct, frozen=True):
    """A request for one process."""

    role: Role
    scratch_directory: str
    memory_mb: int = 0

    @property
    def diagnostics_path(self) -> str:
        return f"{self.scratch_directory}.log"
