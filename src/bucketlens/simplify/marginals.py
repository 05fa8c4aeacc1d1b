"""Min-marginals of a table plus the unary costs of its variables."""

import math
from typing import NamedTuple

import numpy as np

from bucketlens.model.network import Network
from bucketlens.runtime.arrays import Floats, Ints, compute_offsets
from bucketlens.runtime.jit import compile_helper, compile_inline
from bucketlens.runtime.threads import is_stopped


class Unaries(NamedTuple):
    """Unary costs, concatenated by variable: those of variable v begin at `start[v]`."""

    start: Ints
    costs: Floats
    marginals: Floats  # output buffer, indexed like `costs`
    assignment: Ints  # the current row's value for each variable; all 0 between calls


def create_zero_unaries(network: Network) -> Unaries:
    start = compute_offsets(network.domains)
    return Unaries(start, np.zeros(start[-1]), np.zeros(start[-1]), np.zeros_like(start))


@compile_inline
def _sum_prefix_costs(network: Network, table: int, unaries: Unaries) -> float:
    """Sum `unaries` at their assignment over the scope of `table`, except its last variable."""
    start, costs, _, assignment = unaries
    total = 0.0
    for k in range(network.scope_start[table], network.scope_start[table + 1] - 1):
        total += costs[start[network.scopes[k]] + assignment[network.scopes[k]]]
    return total


@compile_inline
def _advance_row(network: Network, table: int, assignment: Ints) -> None:
    """Advance `assignment` to the next row of `table`, wrapping to zeros after the last."""
    for k in range(network.scope_start[table + 1] - 2, network.scope_start[table] - 1, -1):
        variable = network.scopes[k]
        assignment[variable] += 1
        if assignment[variable] < network.domains[variable]:
            break
        assignment[variable] = 0


@compile_helper
def compute_min_marginals(stop_flag: Ints, network: Network, table: int, unaries: Unaries) -> None:
    """Write the min-marginals of `table` plus `unaries.costs` to `unaries.marginals`."""
    start, costs, marginals, assignment = unaries
    begin, end = network.scope_start[table], network.scope_start[table + 1]
    for k in range(begin, end):
        for index in range(start[network.scopes[k]], start[network.scopes[k] + 1]):
            marginals[index] = math.inf
    last_start, row_length = (
        start[network.scopes[end - 1]],
        network.domains[network.scopes[end - 1]],
    )
    for row in range(network.cost_start[table], network.cost_start[table + 1], row_length):
        if is_stopped(stop_flag):
            return
        prefix_cost, row_minimum = _sum_prefix_costs(network, table, unaries), math.inf
        if prefix_cost < math.inf:
            for value in range(row_length):
                cost, marginal = (
                    network.costs[row + value] + costs[last_start + value] + prefix_cost,
                    marginals[last_start + value],
                )
                marginals[last_start + value] = cost if cost < marginal else marginal
                row_minimum = cost if cost < row_minimum else row_minimum
            for k in range(begin, end - 1):
                index = start[network.scopes[k]] + assignment[network.scopes[k]]
                marginals[index] = min(marginals[index], row_minimum)
        _advance_row(network, table, assignment)
