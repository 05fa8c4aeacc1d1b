"""Ctrl-C and time limit handling. Both reach the kernels through a `Budget`."""

import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from bucketlens.runtime.budget import Budget

EXIT_INTERRUPTED = 130


class InterruptHandler:
    """The first SIGINT interrupts the budget; another, at least 1 s later, exits the process."""

    def __init__(self) -> None:
        self._budget = Budget()
        self._debounce_timer: Budget | None = None

    def create_budget(self, seconds: float | None = None) -> Budget:
        """Return a new budget of `seconds`, already interrupted if SIGINT has been received."""
        self._budget = Budget(seconds)
        self._budget.interrupted = self._debounce_timer is not None
        return self._budget

    def _handle_signal(self) -> None:
        # A wrapper process can deliver one Ctrl-C twice.
        self._debounce_timer = self._debounce_timer or Budget(1.0)
        if self._debounce_timer.is_exhausted:
            _exit_interrupted()
        self._budget.interrupted = True


@contextmanager
def handle_interrupts() -> Iterator[InterruptHandler]:
    interrupt_handler = InterruptHandler()
    with _install_sigint_handler(interrupt_handler._handle_signal):
        yield interrupt_handler


@contextmanager
def exit_on_interrupt() -> Iterator[None]:
    """Exit immediately on SIGINT: the compiler has no result, and can suppress the exception."""
    with _install_sigint_handler(_exit_interrupted):
        yield


@contextmanager
def exit_on_overrun(
    budget: Budget, report: Callable[[], None], grace_seconds: float
) -> Iterator[None]:
    """Call `report` and exit if the block still runs `grace_seconds` after `budget` expires."""
    finished = threading.Event()

    def run_watchdog() -> None:
        if budget.wait_until_overrun(finished, grace_seconds):
            report()
            os._exit(EXIT_INTERRUPTED if budget.interrupted else 0)

    watchdog = threading.Thread(target=run_watchdog)
    watchdog.start()
    try:
        yield
    finally:
        finished.set()
        watchdog.join()


@contextmanager
def _install_sigint_handler(action: Callable[[], None]) -> Iterator[None]:
    previous_handler = signal.signal(signal.SIGINT, lambda *_: action())
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous_handler)


def _exit_interrupted() -> None:
    show_cursor = b"\x1b[?25h\n" if os.isatty(2) else b""
    os.write(2, show_cursor + b"bucketlens: interrupted\n")
    os._exit(EXIT_INTERRUPTED)
