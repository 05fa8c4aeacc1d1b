"""Cost windows: views of a model that float64 can sum accurately enough to prove optimality.

An entry's *excess* is its cost minus its table's minimum. Excesses are non-negative, so an entry
whose excess exceeds the total excess of a known solution is in no optimal solution. A window
forbids such entries, which keeps the rounding error small relative to the optimum. See
docs/search.md.
"""

import math
import sys
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np

from bucketlens.model.model import Model
from bucketlens.model.network import Network, compute_minima, gather_costs
from bucketlens.model.precision import (
    EXACT_INTEGER_LIMIT,
    MAX_FRACTIONAL_COST,
    MAX_INTEGRAL_MAGNITUDE,
    CostScale,
    Total,
    measure_costs,
    round_total,
    sum_exactly,
)
from bucketlens.runtime.arrays import Floats, compute_offsets

_MAX_RANGE = 2.0**16  # maximum ratio of the largest entry to the optimum for a valid proof
_MAX_EXPONENT = 100  # costs beyond 2^±100 are scaled to prevent overflow and underflow


@dataclass(frozen=True, eq=False)
class CostWindow:
    """An assignment that costs c in `network` costs `offset + c * 2**exponent` in the model."""

    network: Network  # the tables of `Model.conditioned`, with shifted and scaled costs
    scale: CostScale
    floor: float  # the sum of the tables' minima
    is_exact: bool  # whether all sums of its costs are exact
    offset: Fraction | None = None  # None if the costs are unchanged
    exponent: int = 0
    penalty: float = math.inf  # the smallest forbidden excess that an optimum may contain

    @cached_property
    def ceiling(self) -> float:
        """`penalty` in the units of `network`, where every finite total is below it."""
        if self.penalty == math.inf:
            return math.inf
        return min(round_total(Fraction(self.penalty) / self._unit), sys.float_info.max)

    @property
    def _unit(self) -> Fraction:
        return Fraction(2) ** self.exponent

    def from_model_cost(self, total: Total) -> float:
        if self.offset is None or total in (math.inf, -math.inf):
            return round_total(total)
        return round_total((Fraction(total) - self.offset) / self._unit)

    def to_model_cost(self, cost: float) -> Total:
        if self.offset is None or math.isinf(cost):
            return cost
        return self.offset + Fraction(cost) * self._unit

    def to_model_bound(self, bound: float) -> Total:
        """Convert `bound`, a lower bound on `network`, to a lower bound on the model."""
        if self.offset is not None and not self.is_exact:
            bound = max(bound - self.scale.max_abs_cost * 2.0**-40, self.floor)
        if self.offset is None or self.penalty == math.inf:
            return self.to_model_cost(bound)
        return min(self.to_model_cost(bound), self.offset + Fraction(self.penalty * (1 - 2.0**-50)))

    def can_resolve(self, cost: float) -> bool:
        """Return whether rounding is too small to mask a solution better than `cost`."""
        magnitude = max(abs(cost), cost - self.floor)
        return self.is_exact or self.scale.max_abs_cost <= _MAX_RANGE * magnitude


def create_window(model: Model, lower: Total = -math.inf, upper: Total = math.inf) -> CostWindow:
    """Return the window of `model` for an optimum between the totals `lower` and `upper`.

    With no `upper`, the window of a well-conditioned model has the model's costs unchanged.
    """
    network = model.conditioned
    if model.cost_scale.is_well_conditioned and upper == math.inf:
        scale = model.cost_scale if network is model.network else measure_costs(network)
        return CostWindow(network, scale, float(compute_minima(network).sum()), scale.is_integral)

    sizes, is_constant = np.diff(network.cost_start), np.diff(network.scope_start) == 0
    minima = compute_minima(network)
    offset = sum_exactly(np.concatenate([minima[~is_constant], gather_constants(model)]))
    if not isinstance(offset, Fraction):  # some table forbids every assignment
        forbidden = network._replace(costs=np.full_like(network.costs, math.inf))
        return CostWindow(forbidden, CostScale(0.0, 0.0, True), math.inf, True, Fraction(0))
    costs = np.where(np.repeat(is_constant, sizes), 0.0, network.costs)
    minima = np.repeat(np.where(is_constant, 0.0, minima), sizes)

    def subtract_offset(total: Total) -> float:
        is_infinite = total in (math.inf, -math.inf)
        return round_total(total if is_infinite else Fraction(total) - offset)

    with np.errstate(over="ignore"):
        excess = np.minimum(costs - minima, sys.float_info.max)
    max_excess = max(subtract_offset(min(upper, model.bound)), 0) * (1 + 2.0**-48)  # for rounding
    keep_mask = (costs < math.inf) & (excess <= max_excess)
    min_penalty = (
        MAX_INTEGRAL_MAGNITUDE / len(sizes) if model.cost_scale.is_integral else MAX_FRACTIONAL_COST
    )
    penalty = _find_penalty(
        excess[keep_mask], max(min_penalty, 2 * subtract_offset(lower)), len(sizes)
    )
    keep_mask &= excess < penalty

    exponent = math.frexp(excess.max(where=keep_mask, initial=0))[1]
    exponent *= abs(exponent) > _MAX_EXPONENT
    with np.errstate(over="ignore"):
        if exponent > 0:  # scale before subtracting, as the difference could overflow
            excess = np.ldexp(costs, -exponent) - np.ldexp(minima, -exponent)
        else:
            excess = np.ldexp(excess, -exponent)
    network = network._replace(costs=np.where(keep_mask, excess, math.inf))
    scale = measure_costs(network)
    is_exact = (
        model.cost_scale.is_integral and not exponent and scale.magnitude < EXACT_INTEGER_LIMIT
    )
    return CostWindow(network, scale, 0.0, is_exact, offset, exponent, penalty)


def gather_constants(model: Model) -> Floats:
    """Return the costs of tables with no free variable, which `model.conditioned` merges."""
    network = model.network
    is_free = (model.evidence < 0) & (model.domains > 1)
    free_counts = np.diff(
        compute_offsets(is_free[network.scopes].astype(np.int64))[network.scope_start]
    )
    return np.compress(free_counts == 0, gather_costs(network, np.maximum(model.evidence, 0)))


def _find_penalty(excess: Floats, minimum: float, table_count: int) -> float:
    """Return the smallest `excess` above `minimum` that exceeds any sum of smaller ones, or inf."""
    positive = excess[excess > 0]
    if not len(positive) or positive.max() <= minimum:
        return math.inf
    if positive.min() == positive.max():  # a constraint satisfaction problem
        return float(positive[0])
    exponents = np.frexp(positive)[1]
    distinct_exponents = np.unique(exponents)
    for exponent in distinct_exponents[1:][np.diff(distinct_exponents) > table_count.bit_length()]:
        if (penalty := float(positive[exponents == exponent].min())) > minimum:
            return penalty
    return math.inf
