"""The lock of a results directory. Unlike Snakemake's, it ends with its process."""

import errno
import fcntl
import logging
from pathlib import Path
from typing import IO

from bucketlens.exceptions import InputError


def lock_results(root: Path) -> IO[bytes]:
    """Lock `root` while the returned file is open. Raises `InputError` if it is locked already."""
    (root / "stages").mkdir(parents=True, exist_ok=True)
    file = (root / "stages/_lock").open("ab")
    for acquire_lock in (fcntl.flock, fcntl.lockf):  # network file systems may lack either
        try:
            acquire_lock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return file
        except OSError as error:
            if error.errno in (errno.EAGAIN, errno.EACCES):
                file.close()
                cause = "another run is using this directory: wait, or set another `results`"
                raise InputError(f"{root}: {cause}") from None
    logging.getLogger(__name__).warning(
        "%s: its file system has no locks, so start only one run at a time there", root
    )
    return file
