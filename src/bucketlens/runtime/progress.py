"""A progress line on stderr, displayed only if stderr is a terminal."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

lazy from rich.console import Console
lazy from rich.live import Live
lazy from rich.text import Text

_DELAY_SECONDS = 0.3  # shorter tasks display nothing
_DISPLAY_LOCK = threading.Lock()


@contextmanager
def show_progress(text: str | Callable[[], str]) -> Iterator[None]:
    """Display `text` during a block or a decorated function. Nested calls display nothing."""
    if not (sys.stderr and sys.stderr.isatty() and _DISPLAY_LOCK.acquire(blocking=False)):
        yield
        return
    finished = threading.Event()
    render_thread = threading.Thread(target=_render_progress, args=(text, finished), daemon=True)
    try:
        render_thread.start()
        yield
    finally:
        finished.set()
        _DISPLAY_LOCK.release()
        render_thread.join()


@contextmanager
def hide_progress() -> Iterator[None]:
    """Display nothing during a block that prints while other threads work."""
    with _DISPLAY_LOCK:
        yield


def _render_progress(text: str | Callable[[], str], finished: threading.Event) -> None:
    start_time = time.monotonic()
    if finished.wait(_DELAY_SECONDS):
        return

    def format_line() -> Text:
        return Text(f"{time.monotonic() - start_time:.1f} s  {text() if callable(text) else text}")

    console = Console(stderr=True)
    with Live(console=console, get_renderable=format_line, transient=True, redirect_stdout=False):
        finished.wait()
