"""Find the existing outputs that a run has to make again. Nothing here writes."""

from pathlib import Path

from bucketlens.exceptions import InputError
from bucketlens.study.headers import DamagedError, has_stage_signature, read_header


def is_valid_stage_file(path: Path, memory_limit: int) -> bool:
    """Whether `path` holds a result, or a failure that its job would only repeat."""
    try:
        header = read_header(path)
    except DamagedError:
        if has_stage_signature(path):
            return False
        raise InputError(f"{path}: bucketlens did not write it: move it") from None
    if (failure := header.failure) and failure.required_bytes:
        return failure.required_bytes > memory_limit
    return not (failure and failure.retry)
