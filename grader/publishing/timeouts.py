"""Limits the CPU time of the author's own code, in the main thread of a trusted process."""

from __future__ import annotations

import _thread
import signal
import threading
import time
from collections.abc import Callable

POLL_SECONDS = 0.05


class _Interrupt(BaseException):
    """Raised inside the running code, where its own `except Exception` cannot catch it."""


def run_with_timeout[T](cpu_seconds: float, function: Callable[[], T]) -> T:
    """Raises TimeoutError once `function` has used `cpu_seconds`."""
    deadline = time.process_time() + cpu_seconds
    finished = threading.Event()
    is_running = True

    def handle_signal(*_: object) -> None:
        if is_running:
            raise _Interrupt

    def poll_deadline() -> None:
        while not finished.wait(POLL_SECONDS):
            if time.process_time() > deadline:
                _thread.interrupt_main(signal.SIGINT)

    previous_handler = signal.signal(signal.SIGINT, handle_signal)
    watchdog = threading.Thread(target=poll_deadline, daemon=True)
    watchdog.start()
    try:
        return function()
    except _Interrupt:
        raise TimeoutError(f"it ran for more than {cpu_seconds:g} CPU seconds") from None
    finally:
        is_running = False
        finished.set()
        watchdog.join()
        signal.signal(signal.SIGINT, previous_handler)
