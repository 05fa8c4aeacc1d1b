"""Process-wide settings, which only commands and workflow jobs apply, and background processes."""

import atexit
import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
lazy import subprocess


def configure_process() -> None:
    """Reduce garbage collection, which wastes time on Numba's many long-lived objects."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # bucketlens multiplies no large matrices


@contextmanager
def hide_scipy() -> Iterator[None]:
    """For a block that needs no SciPy: Numba imports it only to check its version, in 50 ms."""
    is_hidden = sys.modules.setdefault("scipy", None) is None  # type: ignore[arg-type]
    try:
        yield
    finally:
        if is_hidden:
            del sys.modules["scipy"]


@contextmanager
def run_in_background(code: str) -> Iterator[None]:
    """Run Python `code` in a process during the block, and wait for it. Its failure is ignored."""
    command, null = [sys.executable, "-P", "-c", code], subprocess.DEVNULL
    with subprocess.Popen(command, stdin=null, stdout=null, stderr=null) as process:
        try:
            yield
            process.wait()
        finally:
            process.kill()
