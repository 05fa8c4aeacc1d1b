"""Atomic writes, digests, and the location of the cache."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

lazy from platformdirs import user_cache_dir


def get_cache_directory() -> Path:
    """Return the directory of compiled kernels and downloaded instances."""
    return Path(os.environ.get("BUCKETLENS_CACHE") or user_cache_dir("bucketlens"))


def hash_file(path: Path | None) -> str | None:
    """Return the SHA-256 of the file at `path`, or None if it cannot be read."""
    try:
        with open(path or "", "rb") as file:  # noqa: PTH123
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return None


@contextmanager
def write_atomically(path: str | Path) -> Iterator[Path]:
    """Yield a temporary path with the same suffix, and rename it to `path` on success."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    # A random name, since the process ID is not unique across threads or cluster nodes.
    temporary_path = path.with_name(f".partial-{int.from_bytes(os.urandom(6))}-{path.name}")
    try:
        yield temporary_path
        temporary_path.replace(path)
    finally:
        temporary_path.unlink(missing_ok=True)
