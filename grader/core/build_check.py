"""The record of training a student's network at full size. Field names are in `results.json`."""

from __future__ import annotations

from msgspec import Struct


class BuildCheck(Struct, frozen=True, kw_only=True):
    """Measurements only: a build check never changes a score."""

    device: str  # Such as "NVIDIA H100 80GB HBM3" or "CPU".
    input_shape: tuple[int, ...]  # Including the batch axis.
    parameter_count: int
    losses: list[float | None]  # One for each training step. None stands for NaN or infinity.
    images_per_second: float
    peak_memory_bytes: int
