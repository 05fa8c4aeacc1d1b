"""Compute errors from message pairs, and accumulate their moments in one pass."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bucketlens.bucket_error.errors import Moments
from bucketlens.runtime.jit import compile_inline

TOLERANCE = 1e-9
RUNNING_MOMENTS = np.dtype(
    [("count", "i8"), ("mean", "f8"), ("squared_deviations", "f8"), ("max", "f8")]
)


@compile_inline
def compute_errors(exact: float, message_sum: float) -> tuple[float, float]:
    """Return the absolute and relative error of `message_sum` against the message `exact`.

    Both are NaN if both messages are infinite, and infinite if only `exact` is. A nonzero relative
    error is NaN if `exact` is 0.
    """
    error, magnitude = exact - message_sum, abs(exact)
    is_zero = error <= TOLERANCE * (magnitude if magnitude > 1 else 1.0)
    is_zero &= error < math.inf
    relative = error / magnitude if magnitude > TOLERANCE else math.nan
    relative = math.inf if error == math.inf else relative
    return (0.0 if is_zero else error), (0.0 if is_zero else relative)


@compile_inline
def merge_moments(
    moments: Any, count: int, mean: float, squared_deviations: float, maximum: float
) -> None:
    """Merge a batch of `count` values into `moments` (Chan, Golub and LeVeque's update)."""
    moments.count += count
    delta, weight = mean - moments.mean, count / moments.count
    moments.mean += delta * weight
    moments.squared_deviations += (
        squared_deviations + delta * delta * (moments.count - count) * weight
    )
    moments.max = max(moments.max, maximum)


def finalise_moments(moments: NDArray[Any]) -> Moments:
    variance = moments["squared_deviations"] / np.maximum(moments["count"] - 1, 1)
    return Moments(moments["count"].copy(), moments["mean"].copy(), variance, moments["max"].copy())
