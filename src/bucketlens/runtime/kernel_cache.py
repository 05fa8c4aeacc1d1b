"""The on-disk cache of compiled kernels. A corrupt or unwritable cache causes recompilation."""

import hashlib
import logging
import os
import stat
import sys
import tempfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from llvmlite import binding

from bucketlens.runtime.files import get_cache_directory, write_atomically
from bucketlens.runtime.fingerprint import hash_source
from bucketlens.runtime.numba_compat import SerializingCache


class KernelCache(SerializingCache):
    """One checksummed file for each signature of `function`.

    Numba's own cache misses an edit to a callee in another module, fails on a corrupt file, and
    imports the whole compiler to load one, which takes longer than the loading.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._stem = f"{hash_source(function.__module__)}/{function.__qualname__}"

    def read_bytes(self, key: str) -> bytes | None:
        return read_entry(self._get_name(key))

    def write_bytes(self, key: str, data: bytes) -> None:
        write_entry(self._get_name(key), data)

    def _get_name(self, key: str) -> str:
        digest = _hash_text(f"{key} {numba.config.BOUNDSCHECK}")
        return f"{self._stem}-{digest}.nbc"


def read_entry(name: str) -> bytes | None:
    """Return the data stored under `name`, or None if it is missing or corrupt."""
    for directory in _iterate_directories(create=False):
        with suppress(OSError):
            content = (directory / name).read_bytes()
            if content[:4] == _compute_checksum(data := content[4:]):
                return data
    return None


def write_entry(name: str, data: bytes) -> None:
    """Store `data` under `name` in the first writable cache directory, if there is one."""
    for directory in _iterate_directories(create=True):
        try:
            with write_atomically(directory / name) as temporary_path:
                temporary_path.write_bytes(_compute_checksum(data) + data)
            return
        except OSError as error:
            _warn_once(directory, error.strerror)


def _iterate_directories(*, create: bool) -> Iterator[Path]:
    """Yield the user's cache directory, then a private temporary one as the fallback."""
    yield (preferred := _get_preferred_directory())
    with suppress(OSError):
        fallback = Path(tempfile.gettempdir(), f"bucketlens-{os.getuid()}")
        if create:
            fallback.mkdir(0o700, exist_ok=True)
        # Entries are executable code, so no other user may be able to write them.
        status = fallback.lstat()
        if status.st_uid == os.getuid() and status.st_mode & ~stat.S_ISGID == stat.S_IFDIR | 0o700:
            yield fallback / _hash_text(str(preferred))


@cache
def _get_preferred_directory() -> Path:
    """Return a directory specific to the CPU model, as cluster nodes share a home directory."""
    versions = f"{sys.implementation.cache_tag} {numba.__version__}"
    platform_hash = _hash_text(f"{versions} {binding.get_host_cpu_features().flatten()}")
    return get_cache_directory() / "kernels" / f"{binding.get_host_cpu_name()}-{platform_hash}"


@cache
def _warn_once(directory: Path, cause: str | None) -> None:
    logging.getLogger(__name__).warning(
        "%s: cannot store compiled code: %s; set BUCKETLENS_CACHE to a writable directory",
        directory,
        cause,
    )


def _compute_checksum(data: bytes) -> bytes:
    return zlib.crc32(data, 1).to_bytes(4)  # seeded, so that a zero-filled file fails


def _hash_text(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:12]
