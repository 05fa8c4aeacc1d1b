"""Capture what a native library prints."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO


@contextmanager
def redirect_descriptor(descriptor: int, file: IO[str]) -> Iterator[None]:
    """Within the block, send the process's output on `descriptor` to `file`."""
    original = os.dup(descriptor)
    os.dup2(file.fileno(), descriptor)
    try:
        yield
    finally:
        os.dup2(original, descriptor)
        os.close(original)
