"""The strict bound on the total of a WCSP or CFN file, applied without rounding errors.

The file's bound is defined on decimals, but the solver compares floats. In decimal, 0.1 + 0.7
reaches the bound 0.8, and 512409557603043100 does not reach 512409557603043103; float64 gives the
opposite result in both cases.
"""

import math
from collections.abc import Callable
from decimal import Context, Decimal
from fractions import Fraction

import numpy as np

from bucketlens.model.network import Network, compute_minima
from bucketlens.model.precision import EXACT_INTEGER_LIMIT
from bucketlens.runtime.arrays import Floats

_RELATIVE_ERROR = 2.0**-48  # of parsing and adding a few costs
_NEAR_TOLERANCE = 2.0**-20  # relative; costs this close to a large bound are compared as decimals
_LARGE_BOUND = 2.0**32
_MAX_DECIMALS = 22  # float64 represents the powers of ten up to 1e22 exactly
_CONTEXT = Context(prec=400)


class Bound:
    """The literal `text` as a bound on the minimised total. `sign` is -1 if the file maximises."""

    def __init__(self, text: str, sign: int = 1) -> None:
        self.sign, self.value = sign, sign * float(text)
        if not self.value and text.lower().partition("e")[0].strip("+-.0"):  # it underflowed
            self.value = math.copysign(math.ulp(0), self.value)
            text = repr(sign * self.value)
        is_finite_nonzero = self.value and math.isfinite(self.value)
        self._exact = self._parse_cost(text) if is_finite_nonzero else Decimal(self.value)
        self._distances: dict[float, float] = {}  # cost -> smallest literal minus the bound

    @property
    def cutoff(self) -> float:
        """The smallest non-negative cost that reaches the bound regardless of rounding."""
        return self.value * (1 + _NEAR_TOLERANCE * (self.value >= _LARGE_BOUND))

    def record_literals(self, values: Floats, get_token: Callable[[int], str]) -> None:
        """Record the exact literal, `get_token(index)`, of each of `values` near a large bound.

        `values` have the sign that they have in the file.
        """
        if not _LARGE_BOUND <= abs(self.value) < math.inf:
            return
        near_indices = np.flatnonzero(np.abs(values / self.value - self.sign) <= _NEAR_TOLERANCE)
        tokens = dict(
            zip(map(get_token, near_indices.tolist()), values[near_indices].tolist(), strict=True)
        )
        for token, value in tokens.items():
            distance = float(_CONTEXT.subtract(self._parse_cost(token), self._exact))
            cost = self.sign * value
            self._distances[cost] = min(distance, self._distances.get(cost, math.inf))

    def mask_forbidden_literals(self, network: Network) -> None:
        """Set to infinity each recorded cost that reaches the bound with the other minima."""
        if self._distances:
            costs, distances = np.array(sorted(self._distances.items())).T
            entries = np.flatnonzero(np.isin(network.costs, costs))
            tables = np.searchsorted(network.cost_start, entries, side="right") - 1
            distance = distances[np.searchsorted(costs, network.costs[entries])]
            network.costs[entries[distance >= -_sum_other_minima(network)[tables]]] = math.inf

    def is_reached(self, cost: Decimal, other_costs: float) -> bool:
        """Return whether the minimised `cost` plus `other_costs` is at or above the bound."""
        return math.isfinite(other_costs) and cost >= _CONTEXT.subtract(
            self._exact, Decimal(repr(other_costs))
        )

    def to_float(self, costs: Floats, *, is_integral: bool) -> float:
        """Return a float between the largest feasible and smallest infeasible total of `costs`."""
        if math.isinf(self.value):
            return self.value
        decimals = 0 if is_integral else _count_decimals(costs)
        scale = 10**decimals
        min_forbidden = Fraction(math.ceil(Fraction(self._exact) * scale), scale)
        if not decimals:
            rounded = float(min_forbidden)
            return rounded if rounded >= min_forbidden else math.nextafter(rounded, math.inf)
        if decimals <= _MAX_DECIMALS and abs(self.value) * _RELATIVE_ERROR * scale < 0.25:
            return float(min_forbidden - Fraction(1, 2 * scale))
        return self.value - abs(self.value) * _RELATIVE_ERROR / 4  # so that a tie stays forbidden

    def _parse_cost(self, token: str) -> Decimal:
        return _CONTEXT.multiply(Decimal(token), self.sign)


def mask_forbidden_entries(network: Network, bound: float, *, is_integral: bool) -> None:
    """Set to infinity each entry that reaches `bound` when added to the other tables' minima."""
    if len(network.costs) and bound < math.inf:
        other_minima = _sum_other_minima(network)
        is_exact = abs(bound) < EXACT_INTEGER_LIMIT / 2 and is_integral
        with np.errstate(over="ignore", invalid="ignore"):
            limits = (
                bound
                - other_minima
                + (not is_exact) * _RELATIVE_ERROR * (abs(bound) + np.abs(other_minima))
            )
        network.costs[network.costs >= np.repeat(limits, np.diff(network.cost_start))] = math.inf


def _sum_other_minima(network: Network) -> Floats:
    """Return, for each table, a lower bound on the sum of the others that allows for rounding."""
    minima = compute_minima(network)
    minima = np.minimum(minima, EXACT_INTEGER_LIMIT // (4 * len(minima)))
    with np.errstate(over="ignore", invalid="ignore"):
        magnitude = np.abs(minima).sum()
        is_exact = magnitude < EXACT_INTEGER_LIMIT / 2 and (minima == np.floor(minima)).all()
        other_minima: Floats = minima.sum() - minima - (not is_exact) * magnitude * _RELATIVE_ERROR
    return np.maximum(other_minima, 0) if minima.min() >= 0 else other_minima


def _count_decimals(costs: Floats) -> int:
    """Return the number of decimal places that represents all `costs`, or `_MAX_DECIMALS + 1`."""
    costs = costs[costs != np.floor(costs)]
    for decimals in range(_MAX_DECIMALS + 1):
        scale = float(10**decimals)
        if not len(costs := costs[np.rint(costs * scale) / scale != costs]):
            return decimals
    return _MAX_DECIMALS + 1
