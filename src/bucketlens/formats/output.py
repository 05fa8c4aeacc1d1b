"""Atomic text file output, with compression selected by the file suffix."""

import errno
import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from xopen import xopen

from bucketlens.exceptions import InputError
from bucketlens.runtime.files import write_atomically


def write_lines(path: str | Path, lines: Iterable[str]) -> None:
    with _prepare_output_path(path) as output_path, xopen(output_path, "wt", threads=0) as file:
        file.writelines(f"{line}\n" for line in lines)


def check_writable(path: str | Path) -> None:
    """Raise `InputError` if `path` is not writable. Call it before a long computation."""
    with _translate_os_errors(path):
        if Path(path).is_dir():
            raise IsADirectoryError(errno.EISDIR, "it is a directory")
        if Path(path).exists() and not os.access(path, os.W_OK):
            raise PermissionError(errno.EACCES, "it is read-only")
        if not _is_stream(path):
            directory = next(
                directory for directory in Path(path).resolve().parents if directory.exists()
            )
            tempfile.TemporaryFile(dir=directory).close()


def join_with_spaces(items: Iterable[object]) -> str:
    return " ".join(map(str, items))


@contextmanager
def _prepare_output_path(path: str | Path) -> Iterator[Path]:
    with _translate_os_errors(path):
        if _is_stream(path):
            yield Path(path)
        else:
            with write_atomically(Path(path).resolve()) as temporary_path:
                yield temporary_path


@contextmanager
def _translate_os_errors(path: str | Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror or error}") from None


def _is_stream(path: str | Path) -> bool:
    """Return whether `path` is a pipe or device, which must be written to, not replaced."""
    return Path(path).exists() and not Path(path).is_file()
