"""Large-neighbourhood search: unassign a region of a solution, and solve it again."""

import numpy as np

from bucketlens.model.graph import CsrAdjacency
from bucketlens.model.network import Network, allocate_zeros
from bucketlens.model.substitution import apply_substitution, create_value_filter
from bucketlens.runtime.arrays import Ints, Mask
from bucketlens.runtime.jit import compile_kernel
from bucketlens.runtime.random import hash_counter
from bucketlens.search.edac.layout import create_layout
from bucketlens.search.edac.shifting import sort_variables
from bucketlens.search.edac.worker import ROOT, Worker


def dive_restricted(
    network: Network, is_allowed: Mask, limit: float, min_improvement: float, max_work: int
) -> tuple[Ints | None, bool]:
    """Like `solve_restricted`, but by one dive of EDAC, which suits large domains."""
    value_filter = create_value_filter(network.domains, is_allowed)
    subproblem = apply_substitution(network, value_filter)
    layout = create_layout(subproblem, sort_variables(subproblem))
    worker, assignment = Worker(layout, min_improvement, max_work), np.zeros_like(network.domains)
    values = worker.run_dive(ROOT, limit - layout.constant, 2**62)
    is_complete = not any(worker.iterate_open_nodes())
    if values is None:
        return None, is_complete
    assignment[layout.order] = values
    return value_filter.restore(assignment), is_complete


@compile_kernel
def grow_region(
    graph: CsrAdjacency, free_variables: Ints, size: int, is_irregular: bool, rng_counter: int
) -> Mask:
    """Return a mask of about `size` connected variables around a random one of `free_variables`.

    Growth in `graph` is nearly breadth-first, or uniform over the frontier if `is_irregular`.
    Random numbers start at `rng_counter`.
    """
    variable_count = len(graph.start) - 1
    is_in_region, is_queued, queue = (
        np.zeros(variable_count, np.bool_),
        allocate_zeros(variable_count),
        allocate_zeros(variable_count + 1),
    )
    head = tail = 0
    for _ in range(size):
        rng_counter += 1
        if head == tail:  # at the start, or when a component is exhausted
            queue[tail] = free_variables[hash_counter(rng_counter) % len(free_variables)]
            if is_queued[queue[tail]]:
                continue
            is_queued[queue[tail]] = 1
            tail += 1
        queue_index = head + hash_counter(rng_counter) % (
            tail - head if is_irregular else (tail - head + 3) // 4
        )
        variable, queue[queue_index] = queue[queue_index], queue[head]
        is_in_region[variable] = True
        head += 1
        for k in range(graph.start[variable], graph.start[variable + 1]):
            if not is_queued[graph.items[k]]:
                is_queued[graph.items[k]], queue[tail] = 1, graph.items[k]
                tail += 1
    return is_in_region
