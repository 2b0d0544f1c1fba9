"""Makes every source of randomness in a grading process a function of one seed."""

from __future__ import annotations

import ctypes
import datetime
import gc
import os
import random
import sys
import time
from collections.abc import Callable
from functools import wraps
from typing import Any

import numpy.random  # NumPy would defer this import to every child.

from grader.course.source.statements import FILE_NAME

CLOCK_START_NS = 1_750_000_000_123_456_789
# The virtual clock advances by this for each reading, so that a loop with a deadline ends.
CLOCK_STEP_NS = 10_000_019
CLOCKS = ("time", "monotonic", "perf_counter", "process_time", "thread_time")
PROCESS_ID = 4242

_entropy = random.Random(0)  # Stands in for the operating system's generator.
_clock_ns = CLOCK_START_NS
_seed_hooks: list[Callable[[int], object]] = []


def seed_generators(seed: int = 0) -> None:
    """Reset every generator of this process. `seed` is in the range [0, 2**31)."""
    global _clock_ns
    random.seed(seed)
    numpy.random.seed(seed)
    _entropy.seed(seed + 2**32)  # A stream that differs from that of `random`.
    _clock_ns = CLOCK_START_NS + seed * 1_000_000_007
    for hook in _seed_hooks:
        hook(seed)
    # Code may also use PyTorch in an exercise on another framework.
    if generator := getattr(sys.modules.get("torch"), "default_generator", None):
        generator.manual_seed(seed)


def add_seed_hook(hook: Callable[[int], object]) -> None:
    """Have `seed_generators` call `hook` with its seed."""
    _seed_hooks.append(hook)


def draw_seed() -> int:
    """The replacement for a seed that a framework would take from the operating system."""
    return _entropy.getrandbits(63)


def replace_entropy_sources() -> None:
    """Route system entropy and the submission's clocks to the state that `seed_generators` resets.

    This makes `secrets` predictable, so only a process of the sandbox may call it.
    """
    # `SystemRandom` reads `random._urandom`, and seeds `secrets` and NumPy's bit generators.
    os.urandom = random._urandom = _entropy.randbytes  # type: ignore[attr-defined]
    if hasattr(os, "getrandom"):
        os.getrandom = lambda size, flags=0: _entropy.randbytes(size)
    seed_instance = random.Random.seed

    def seed_random(self: random.Random, a: Any = None, version: int = 2) -> None:
        seed_instance(self, draw_seed() if a is None else a, version)

    random.Random.seed = seed_random  # type: ignore[method-assign]
    random.seed = random._inst.seed
    for name in CLOCKS:
        _replace_for_submission(time, name, lambda: _read_clock() / 1e9)
        _replace_for_submission(time, f"{name}_ns", _read_clock)
    _replace_for_submission(os, "getpid", lambda: PROCESS_ID)
    _replace_datetime_clocks()
    sleep = time.sleep

    def sleep_and_advance_clock(seconds: float) -> None:
        global _clock_ns
        sleep(seconds)
        if _is_called_by_submission():
            _clock_ns += int(seconds * 1e9)

    time.sleep = sleep_and_advance_clock  # type: ignore[assignment]


def _read_clock() -> int:
    global _clock_ns
    _clock_ns += CLOCK_STEP_NS
    return _clock_ns


def _is_called_by_submission() -> bool:
    """Libraries keep the real clocks, which their timeouts depend on."""
    caller = sys._getframe(1).f_back
    return caller is not None and caller.f_code.co_filename == FILE_NAME


def _replace_for_submission(module: object, name: str, replacement: Callable[[], float]) -> None:
    if original := getattr(module, name, None):

        @wraps(original)
        def read_value(
            *_self: object,
        ) -> Any:  # As a class attribute it is bound, unlike a builtin.
            return replacement() if _is_called_by_submission() else original()

        read_value.autograph_info__ = None  # type: ignore[attr-defined]  # AutoGraph must skip it.
        setattr(module, name, read_value)


def _replace_datetime_clocks() -> None:
    """Edits the type's own dict: compiled libraries reject a subclass in place of `datetime`."""
    (attributes,) = gc.get_referents(vars(datetime.datetime))
    get_real_time = attributes["now"]

    def get_time(cls: type[datetime.datetime], tz: datetime.tzinfo | None = None) -> Any:
        if _is_called_by_submission():
            return cls.fromtimestamp(_read_clock() / 1e9, tz)
        return get_real_time(cls, tz)

    def get_utc_time(cls: type[datetime.datetime]) -> Any:
        seconds = _read_clock() / 1e9 if _is_called_by_submission() else time.time()
        return cls.fromtimestamp(seconds, datetime.UTC).replace(tzinfo=None)

    attributes["now"] = attributes["today"] = classmethod(get_time)
    attributes["utcnow"] = classmethod(get_utc_time)
    ctypes.pythonapi.PyType_Modified(ctypes.py_object(datetime.datetime))
