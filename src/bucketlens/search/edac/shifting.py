"""Cost shifting: raise the bound towards that of the linear relaxation, far beyond EDAC's."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bucketlens.model.network import Network
from bucketlens.model.precision import MAX_SHIFTED_MAGNITUDE
from bucketlens.runtime.arrays import Floats, Ints, compute_offsets
from bucketlens.runtime.jit import compile_kernel
from bucketlens.runtime.memory import get_free_memory
from bucketlens.runtime.pointers import as_pointers
from bucketlens.search.edac.layout import create_layout, estimate_bytes
from bucketlens.search.edac.state import State, create_state, get_unary_costs
from bucketlens.search.edac.sweeps import sweep_tables, sweep_variables
from bucketlens.search.incumbent import Incumbent

_MAX_ROWS = 1 << 12  # of a large table, which a sweep reads up to twice for each of its variables
_NEGLIGIBLE_BYTES = 1 << 24
_DENSE_DEGREE = 12  # the mean tables of a variable, from which `sweep_tables` converges faster


def can_shift(network: Network, state_count: int = 1) -> bool:
    """Return whether free memory easily holds a layout of `network` and `state_count` states."""
    size = estimate_bytes(network, state_count)
    return size < _NEGLIGIBLE_BYTES or size < get_free_memory() / 6


class CostShifting:
    """A reparameterisation of `network` with the same totals and non-negative tables.

    Values that cannot be in a solution below a sweep's limit are removed: their cost is infinite.
    """

    def __init__(self, network: Network) -> None:
        self._network = network
        self._layout = layout = create_layout(network, sort_variables(network))
        self._state = create_state(layout, _MAX_ROWS)
        is_dense = len(layout.arcs) >= _DENSE_DEGREE * len(layout.order)
        self._fastest_sweep, self._is_backward = (
            sweep_tables if is_dense else sweep_variables,
            False,
        )
        self.bound = layout.constant
        self.is_safe = layout.scale.magnitude < MAX_SHIFTED_MAGNITUDE

    def sweep(self, sweep_count: int) -> None:
        """Run `sweep_count` passes in alternating directions, and update `bound`."""
        for _ in range(sweep_count - 1):
            self._run_sweep(self._fastest_sweep, math.inf)
        self._run_sweep(sweep_tables, math.inf)

    def converge(self, incumbent: Incumbent, is_worthwhile: Callable[[float], bool]) -> None:
        """Sweep while the share of the gap that two sweeps close `is_worthwhile`.

        Removes values against `incumbent`, and reports the bound to it.
        """
        first_bound = self.bound
        while self.bound < incumbent.limit and not incumbent.budget.is_exhausted:
            previous_bound = self.bound
            for _ in range(2):
                self._run_sweep(self._fastest_sweep, incumbent.limit)
            gap = incumbent.limit - previous_bound
            gap = gap if gap < math.inf else self.bound - first_bound
            if not is_worthwhile((self.bound - previous_bound) / gap if gap > 0 else 0):
                break
        self._run_sweep(sweep_tables, incumbent.limit)  # leaves every variable its share
        incumbent.update_bound(self.bound)

    def _run_sweep(self, sweep: Callable[[State, bool], bool], limit: float) -> None:
        if self.bound < limit:
            control, constant = self._state.control[0], self._layout.constant
            control["limit"] = limit - constant
            is_consistent = sweep(self._state, self._is_backward)
            self.bound = constant + float(control["bound"]) if is_consistent else math.inf
            self._is_backward = not self._is_backward

    def compute_value_bounds(self) -> Floats:
        """Return a lower bound on the total given each value. `bound` must be finite."""
        return self.bound + get_unary_costs(self._network, self._layout, self._state.vectors)

    def find_best_values(self) -> Ints:
        """Return the value with the minimum unary cost for each variable."""
        start = compute_offsets(self._network.domains)[:-1]
        best = np.flatnonzero(
            get_unary_costs(self._network, self._layout, self._state.vectors) == 0
        )
        return np.asarray(best[np.searchsorted(best, start)] - start)

    def to_network(self) -> Network:
        """Return the shifted tables, the unary costs and `bound`, which must be finite."""
        domains, scope_start, scopes, cost_start, costs = self._network
        arities, sizes = np.diff(scope_start), np.diff(cost_start)
        shifted = self._network._replace(costs=costs.copy())
        _add_shifts(shifted, self._layout.arcs, self._state.vectors)
        is_kept, free = arities > 1, np.flatnonzero(domains > 1)
        unary_costs = get_unary_costs(self._network, self._layout, self._state.vectors)
        return Network(
            domains,
            compute_offsets(np.concatenate([arities[is_kept], np.ones_like(free), [0]])),
            np.concatenate([scopes[np.repeat(is_kept, arities)], free]),
            compute_offsets(np.concatenate([sizes[is_kept], domains[free], [1]])),
            np.concatenate(
                [
                    shifted.costs[np.repeat(is_kept, sizes)],
                    unary_costs[np.repeat(domains > 1, domains)],
                    [self.bound],
                ]
            ),
        )


def sort_variables(network: Network) -> Ints:
    """Return the variables of several values, by the rising size of their neighbourhoods."""
    sizes = np.repeat(np.diff(network.cost_start), np.diff(network.scope_start))
    weights = np.log(sizes / network.domains[network.scopes])
    order = np.argsort(np.bincount(network.scopes, weights, len(network.domains)), kind="stable")
    return np.compress(network.domains[order] > 1, order)


@compile_kernel
def _add_shifts(network_: Network, arcs: NDArray[Any], vectors: Floats) -> None:
    """Add the shifts of `arcs` to the tables of `network_`. A removed value's shift is infinite."""
    _, _, _, cost_start, costs = as_pointers(network_)
    for arc in arcs:
        for value in range(arc.domain_size):
            is_live = vectors[arc.unary + value] < math.inf
            shift, stride = vectors[arc.shift + value] if is_live else math.inf, arc.source_stride
            begin, end = cost_start[arc.table] + value * stride, cost_start[arc.table + 1]
            for start in range(begin, end, stride * arc.domain_size):
                for index in range(start, start + stride):
                    costs[index] += shift
