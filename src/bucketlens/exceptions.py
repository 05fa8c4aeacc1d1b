"""The exceptions that bucketlens raises. Each message is one line."""


class BucketlensError(Exception):
    """The base class of all bucketlens exceptions."""


class InputError(BucketlensError, ValueError):
    """An invalid model, option or file. The message has the form "file: location: cause"."""


class LimitError(InputError):
    """An input exceeds a documented size limit, the available memory or float64 precision."""


class FreeMemoryError(LimitError):
    """An allocation exceeds the currently free memory, so a retry may succeed."""


class StoppedError(BucketlensError):
    """A stage reached its time limit, or was interrupted, before it produced a result."""
