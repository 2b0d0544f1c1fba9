"""The types of `exercise.toml`."""

from __future__ import annotations

from typing import Annotated, Literal

from msgspec import Meta, Struct

from grader.text import Text

type Kind = Literal["tensor", "array", "network"]


type Framework = Literal["tensorflow", "torch", "jax"]
type Positive = Annotated[float, Meta(gt=0)]


class Tolerance(Struct, frozen=True, forbid_unknown_fields=True):
    """An element may be off by `relative` of itself plus `absolute` of its array's largest."""

    relative: float = 1e-4
    absolute: float = 1e-5


class Task(Struct, frozen=True, forbid_unknown_fields=True):
    """One function, or one method named `Class.method`."""

    name: str
    points: Positive
    depends: tuple[str, ...] = ()  # Earlier tasks that it may call.
    section: Text = Text()  # The lesson's heading that hints point to.
    doc_zh: str = ""  # The stub's docstring in Chinese.
    tolerance: Tolerance | None = None  # Replaces the exercise's tolerance for this task.
    forbidden: tuple[str, ...] = ()  # Dotted names of functions that an answer must not call.
    manual: bool = False  # Staff mark it.


class Limits(Struct, frozen=True, forbid_unknown_fields=True):
    cpu_seconds: Positive = 10  # For one task.
    memory_mb: Annotated[int, Meta(gt=0)] = 1024  # In addition to the framework's own.


class Settings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The content of `exercise.toml`."""

    title: Text
    tasks: Annotated[list[Task], Meta(min_length=1)]
    solution: str = ""  # Relative to the course. A handout has none.
    seed: Annotated[int, Meta(ge=0)] = 0
    kind: Kind = "tensor"  # How results are compared.
    framework: Framework = "tensorflow"  # Whose tensors `kind = "tensor"` uses.
    level: int = 0  # The exercise's index in the course.
    partial_credit: Annotated[float, Meta(ge=0, le=1)] = 0.5
    gradient_section: Text = Text()  # The lesson's heading for hints about a lost gradient.
    verify_seeds: Annotated[int, Meta(gt=0)] = 10  # How many seeds `grader verify` tries.
    limits: Limits = Limits()
    tolerance: Tolerance = Tolerance()
    facts: dict[str, Text] = {}  # What hints call the cases' facts, such as the batch size.
