"""The failures that a user can cause, as one-line messages."""

from bucketlens.exceptions import BucketlensError

EXIT_INVALID_INPUT = 2
USER_ERRORS = (BucketlensError, MemoryError, OSError)


def describe_failure(error: Exception) -> str:
    """Return the message for one of `USER_ERRORS`."""
    if isinstance(error, MemoryError):
        return "there is not enough memory"
    if isinstance(error, OSError):
        return f"{error.filename or 'output'}: {error.strerror or error}"
    return " ".join(str(error).splitlines())
