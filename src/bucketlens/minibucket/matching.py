"""Moment matching: convert a bucket's min-marginals to cost shifts that sum to zero."""

import math

import numpy as np

from bucketlens.runtime.arrays import Floats
from bucketlens.runtime.jit import compile_vectorised


def compute_quantum(magnitude: float) -> float:
    """Return the power of two that averages round to, so that whole costs remain exact.

    For costs so small that its reciprocal could overflow, return 0, which turns matching off.
    """
    exponent = math.frexp(magnitude)[1] - 50
    return min(1.0, math.ldexp(1.0, exponent)) if exponent >= -1000 else 0.0


@compile_vectorised
def fill_range(scratch: Floats, begin: int, count: int, value: float) -> None:
    for j in range(count):
        scratch[begin + j] = value


@compile_vectorised
def match_moments(
    scratch: Floats,
    mini_bucket_count: int,
    marginal_size: int,
    begin: int,
    count: int,
    copies: tuple[int, int],
    quantum: float,
) -> None:
    """Replace `count` entries of each marginal, from `begin`, by their shift to the average.

    `scratch` holds `mini_bucket_count` marginals of `marginal_size` entries, followed by space for
    their sum. Each thread computed its own copy: `copies` is the number of copies and their stride.
    Averages are rounded down to a multiple of `quantum`.
    """
    sum_start = mini_bucket_count * marginal_size + begin
    fill_range(scratch, sum_start, count, 0.0)
    for mini_bucket in range(mini_bucket_count):
        marginal_start = mini_bucket * marginal_size + begin
        for copy in range(1, copies[0]):
            copy_start = marginal_start + copy * copies[1]
            for j in range(count):
                a, b = scratch[marginal_start + j], scratch[copy_start + j]
                scratch[marginal_start + j] = a if a < b else b
        for j in range(count):
            scratch[sum_start + j] += scratch[marginal_start + j]
    scale = 1 / (mini_bucket_count * quantum)
    for mini_bucket in range(mini_bucket_count):
        marginal_start = mini_bucket * marginal_size + begin
        remainder_weight = 1.0 if mini_bucket == 0 else 0.0  # the first gets the rounding remainder
        for j in range(count):
            marginal_sum = scratch[sum_start + j]
            average = np.floor(marginal_sum * scale) * quantum
            shift = (
                average
                + remainder_weight * (marginal_sum - mini_bucket_count * average)
                - scratch[marginal_start + j]
            )
            scratch[marginal_start + j] = shift if marginal_sum < math.inf else math.inf
