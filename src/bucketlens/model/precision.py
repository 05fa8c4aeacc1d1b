"""The float64 accuracy of a network's cost sums, and exact summation as the fallback."""

import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from bucketlens.model.network import Network
from bucketlens.runtime.arrays import Floats
from bucketlens.runtime.jit import compile_kernel, compile_vectorised
from bucketlens.runtime.pointers import as_pointers

Total = float | Fraction  # a sum of costs: a Fraction if a float would lose precision

EXACT_INTEGER_LIMIT = 2.0**53  # float64 represents every integer up to this value
MAX_INTEGRAL_MAGNITUDE = 2.0**50  # leaves 3 bits for the shifts of moment matching
MAX_SHIFTED_MAGNITUDE = 2.0**32  # beyond it, cost shifting could round away a whole unit
MAX_FRACTIONAL_COST = 2.0**20  # has a rounding error of about 1e-10


class CostScale(NamedTuple):
    magnitude: float  # the sum of each table's largest finite absolute cost
    max_abs_cost: float  # the largest finite absolute cost
    is_integral: bool  # whether every cost is an integer

    @property
    def is_well_conditioned(self) -> bool:
        """Whether float64 sums are exact (integer costs) or within 1e-9 (other costs)."""
        if self.is_integral:
            return self.magnitude < MAX_INTEGRAL_MAGNITUDE
        return self.max_abs_cost <= MAX_FRACTIONAL_COST

    @property
    def has_large_costs(self) -> bool:
        """Whether a cost is large enough that parsing may have rounded an integer."""
        return self.max_abs_cost >= EXACT_INTEGER_LIMIT


def measure_costs(network: Network) -> CostScale:
    return CostScale(*_measure_tables(network))


def sum_exactly(costs: Floats) -> Total:
    """Sum `costs` without rounding or overflow. Infinite only if a cost is infinite."""
    if not np.isfinite(costs).all():
        return math.inf
    mantissas, exponents = np.frexp(costs)
    min_exponent = int(exponents.min(initial=0))
    # Half mantissas with equal exponents sum exactly, for up to 2^26 tables.
    halves = np.divmod(np.ldexp(mantissas, 53), 2.0**26)
    high, low = (np.bincount(exponents - min_exponent, half) for half in halves)
    nonzero_bins = np.flatnonzero((high != 0) | (low != 0)).tolist()
    numerator = sum(((int(high[k]) << 26) + int(low[k])) << k for k in nonzero_bins)
    return Fraction(numerator, 1 << (53 - min_exponent))


def round_total(total: Total) -> float:
    """Return the float nearest to `total`, or an infinity if it overflows float64."""
    try:
        return float(total)
    except OverflowError:
        return math.inf if total > 0 else -math.inf


@compile_kernel
def _measure_tables(network: Network) -> tuple[float, float, bool]:
    """Return the fields of the `CostScale` of `network`."""
    start, costs = network.cost_start, as_pointers(network.costs)
    magnitude, overall_max, fraction_count = 0.0, 0.0, 0
    for table in range(len(start) - 1):
        max_abs_cost, count = _measure_table(costs, start[table], start[table + 1])
        magnitude, overall_max = magnitude + max_abs_cost, max(overall_max, max_abs_cost)
        fraction_count += count
    return magnitude, overall_max, fraction_count == 0


@compile_vectorised
def _measure_table(costs: Floats, begin: int, end: int) -> tuple[float, int]:
    """Return the largest finite magnitude and the non-integer count of `costs[begin:end]`."""
    max_bits = fraction_count = 0
    for k in range(begin, end):
        magnitude = abs(costs[k]) if abs(costs[k]) < np.inf else 0.0
        fraction_count += magnitude != np.floor(magnitude)
        # Non-negative floats have the same order as their bit patterns.
        max_bits = max(max_bits, int(np.float64(magnitude).view(np.int64)))
    return float(np.int64(max_bits).view(np.float64)), fraction_count
