"""Arc consistency: remove a value if a table forbids every tuple that contains it."""

import math

import numpy as np

from bucketlens.model.graph import CsrAdjacency, index_tables_by_variable
from bucketlens.model.network import Network, allocate_zeros
from bucketlens.runtime.arrays import Ints, Mask
from bucketlens.runtime.deadlines import compile_cancellable
from bucketlens.runtime.pointers import as_pointers
from bucketlens.runtime.threads import is_stopped
from bucketlens.simplify.marginals import Unaries, compute_min_marginals, create_zero_unaries


def find_supported_values(network: Network) -> Mask:
    """Return the mask of the arc-consistent values of `network`, concatenated by variable."""
    unaries = create_zero_unaries(network)
    _propagate_infinities(network, index_tables_by_variable(network), unaries)
    return np.isfinite(unaries.costs)


@compile_cancellable
def _propagate_infinities(
    stop_flag: Ints, network_arrays: Network, tables: CsrAdjacency, unary_arrays: Unaries
) -> None:
    """Set the cost in `unary_arrays` of each unsupported value of `network_arrays` to infinity."""
    table_count, network, unaries = (
        len(network_arrays.scope_start) - 1,
        as_pointers(network_arrays),
        as_pointers(unary_arrays),
    )
    # A table with no infinite cost is never pushed or marked as propagated.
    stack, is_propagated, stack_size = (
        allocate_zeros(table_count),
        allocate_zeros(table_count),
        0,
    )
    for table in range(table_count):
        for index in range(network.cost_start[table], network.cost_start[table + 1]):
            if network.costs[index] == math.inf:
                stack[stack_size] = table
                stack_size += network.scope_start[table] < network.scope_start[table + 1]
                break
    while stack_size and not is_stopped(stop_flag):
        stack_size -= 1
        table = stack[stack_size]
        compute_min_marginals(as_pointers(stop_flag), network, table, unaries)
        for k in range(network.scope_start[table], network.scope_start[table + 1]):
            variable, changed = network.scopes[k], False
            for index in range(unaries.start[variable], unaries.start[variable + 1]):
                if unaries.marginals[index] == math.inf and unaries.costs[index] == 0:
                    unaries.costs[index], changed = math.inf, True
            for j in range(tables.start[variable], tables.start[variable + 1] * changed):
                if is_propagated[tables.items[j]]:
                    stack[stack_size], is_propagated[tables.items[j]] = tables.items[j], 0
                    stack_size += 1
        is_propagated[table] = 1
