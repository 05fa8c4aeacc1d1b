"""Dead-end elimination: remove a value if another is at least as good in every context."""

import math

import numpy as np

from bucketlens.model.graph import CsrAdjacency, index_tables_by_variable
from bucketlens.model.network import Network
from bucketlens.runtime.arrays import Floats, Ints, Mask, compute_offsets
from bucketlens.runtime.deadlines import compile_cancellable
from bucketlens.runtime.jit import compile_inline
from bucketlens.runtime.pointers import as_pointers
from bucketlens.runtime.threads import is_stopped

_ROUNDING = 2.0**-30
_MAX_CANDIDATES = 4  # values with the lowest bounds, against which the others are compared


def find_undominated_values(network: Network) -> Mask:
    """Return the mask of the values of `network` to keep, concatenated by variable."""
    start = compute_offsets(network.domains)
    keep_mask = np.ones(start[-1], np.bool_)
    tables = index_tables_by_variable(network)
    scratch_size = int((network.domains * (np.diff(tables.start) + 1)).max(initial=0))
    _mark_dominated(network, tables, start, keep_mask, np.empty(scratch_size))
    return keep_mask


@compile_inline
def _compute_stride(network: Network, table: int, variable: int) -> int:
    stride, k = 1, network.scope_start[table + 1] - 1
    while network.scopes[k] != variable:
        stride *= network.domains[network.scopes[k]]
        k -= 1
    return stride


@compile_inline
def _compute_min_difference(
    network: Network, table: int, variable: int, value: int, candidate: int
) -> float:
    """Return the minimum in `table` of cost(`variable` = `value`) - cost(`variable` = `candidate`).

    If `candidate` is -1, nothing is subtracted.
    """
    stride, minimum = _compute_stride(network, table, variable), math.inf
    span = stride * network.domains[variable]
    for block in range(network.cost_start[table], network.cost_start[table + 1], span):
        for index in range(block, block + stride):
            difference = network.costs[index + value * stride]
            difference -= network.costs[index + candidate * stride] if candidate >= 0 else 0.0
            # Skips NaN, which results when both entries are infinite.
            minimum = difference if difference < minimum else minimum
    return minimum


@compile_cancellable
def _mark_dominated(
    stop_flag: Ints,
    network_arrays: Network,
    table_arrays: CsrAdjacency,
    start: Ints,
    keep_mask: Mask,
    bound_array: Floats,
) -> None:
    """Clear `keep_mask[start[v] + x]` for each dominated value x of each variable v.

    `table_arrays` lists the tables of `network_arrays` by variable. `bound_array` is scratch space
    for the lower bounds that rank the candidates, and then for each table's terms of them.
    """
    network, tables, bounds = (
        as_pointers(network_arrays),
        as_pointers(table_arrays),
        as_pointers(bound_array),
    )
    for variable in range(len(start) - 1):
        domain_size, first = network.domains[variable], start[variable]
        begin, end = tables.start[variable], tables.start[variable + 1]
        is_ranked = domain_size > _MAX_CANDIDATES
        for value in range(domain_size):
            if is_stopped(stop_flag):
                return
            bounds[value] = 0.0
            for j in range(begin, end * is_ranked):
                term = _compute_min_difference(network, tables.items[j], variable, value, -1)
                bounds[value] += term
                bounds[(j - begin + 1) * domain_size + value] = term
        for _ in range(min(domain_size, _MAX_CANDIDATES)):
            candidate, minimum = -1, math.inf
            for value in range(domain_size):
                if keep_mask[first + value] and bounds[value] < minimum:
                    candidate, minimum = value, bounds[value]
            if candidate < 0:
                break
            bounds[candidate] = math.inf
            for value in range(domain_size):
                if keep_mask[first + value] and value != candidate:
                    if is_stopped(stop_flag):
                        return
                    # A term is at most the difference of the two minima, so `ceiling` >= `total`.
                    total, magnitude, ceiling = 0.0, 0.0, bounds[value] - minimum
                    for j in range(begin, end):
                        term = _compute_min_difference(
                            network, tables.items[j], variable, value, candidate
                        )
                        total, magnitude = total + term, magnitude + abs(term)
                        if is_ranked:
                            row = (j - begin + 1) * domain_size
                            ceiling += term - bounds[row + value] + bounds[row + candidate]
                            if ceiling < -_ROUNDING * magnitude:
                                total = -math.inf
                                break
                    # Large terms of both signs can round a negative sum up to zero.
                    keep_mask[first + value] = not total >= (
                        magnitude * _ROUNDING if magnitude >= 2.0**32 else 0
                    )
