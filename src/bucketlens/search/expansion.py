"""Open an OR node: list the values that the mini-bucket bound does not prune."""

import math
from typing import Any

from bucketlens.minibucket.buckets import compute_reduced_costs
from bucketlens.runtime.jit import compile_inline
from bucketlens.search.space import SearchSpace
from bucketlens.search.visits import record_visit


@compile_inline
def find_min_value(space: SearchSpace, node: int) -> tuple[int, float]:
    """Return the first value with minimum reduced cost in the row of `node`, and that cost."""
    row_start = space.nodes[node].row_start
    value, minimum = 0, space.row[row_start]
    for y in range(1, space.index.buckets[node].domain_size):
        cost = space.row[row_start + y]
        value = y if cost < minimum else value
        minimum = cost if cost < minimum else minimum
    return value, minimum


@compile_inline
def read_row(space: SearchSpace, node: int) -> float:
    """Compute the reduced costs of `node` in `space.row`; return the sum of its messages."""
    row_start = space.nodes[node].row_start
    return compute_reduced_costs(
        space.index, node, space.values, space.offsets, space.row, row_start
    )


@compile_inline
def list_candidates(
    space: SearchSpace, node: int, limit: float, record_visits: bool
) -> tuple[int, float]:
    """List the values of `node` below `limit`; return their count and the others' minimum cost."""
    message_sum = read_row(space, node)
    if record_visits and node:  # the root's reduced cost is the bound, not an error
        record_visit(space.visit_statistics[node], find_min_value(space, node)[1], message_sum)
    space.frames[node].open_count += 1
    row_start, count, pruned_bound = space.nodes[node].row_start, 0, math.inf
    for y in range(space.nodes[node].first_value, space.nodes[node].end_value):
        cost = space.row[row_start + y]
        set_candidate(space.candidates[row_start + count], y, cost, cost, 0)
        count += cost < limit
        pruned_bound = cost if (cost >= limit) & (cost < pruned_bound) else pruned_bound
    return count, pruned_bound


@compile_inline
def set_candidate(
    candidate: Any, value: int, cost: float, bound: float, has_lookahead: int
) -> None:
    candidate.value, candidate.cost, candidate.bound, candidate.has_lookahead = (
        value,
        cost,
        bound,
        has_lookahead,
    )


@compile_inline
def remove_candidate(space: SearchSpace, node: int, candidate: Any) -> None:
    """Overwrite `candidate` with the last candidate of `node`."""
    space.frames[node].candidate_count -= 1
    last = space.candidates[space.nodes[node].row_start + space.frames[node].candidate_count]
    set_candidate(candidate, last.value, last.cost, last.bound, last.has_lookahead)


@compile_inline
def find_best_candidate(space: SearchSpace, row_start: int, count: int) -> int:
    """Return the index of the minimum bound among `count` ≥ 1 candidates from `row_start`."""
    best_index, minimum = row_start, space.candidates[row_start].bound
    for k in range(row_start + 1, row_start + count):
        bound = space.candidates[k].bound
        best_index = k if bound < minimum else best_index
        minimum = bound if bound < minimum else minimum
    return best_index
