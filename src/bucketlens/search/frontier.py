"""Derive a lower bound and a complete solution from a paused depth-first search."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bucketlens.minibucket.buckets import Offsets
from bucketlens.runtime.arrays import Floats
from bucketlens.runtime.jit import compile_helper, compile_inline, compile_kernel
from bucketlens.runtime.pointers import as_pointers
from bucketlens.search.expansion import find_best_candidate, find_min_value, read_row
from bucketlens.search.solutions import unpack_solution
from bucketlens.search.space import OPEN, SOLVED, SearchSpace

UNSET = -1


class SolutionBuffer(NamedTuple):
    """Scratch arrays, indexed by node, for assembling a solution."""

    values: Offsets
    preferred_values: Offsets  # UNSET where there is no preference
    costs: Floats
    marks: Offsets
    stack: Offsets


def create_solution_buffer(node_count: int) -> SolutionBuffer:
    values, preferred_values, marks, stack = np.full((4, node_count + 1), UNSET, np.int32)
    return SolutionBuffer(values, preferred_values, np.zeros(node_count + 1), marks, stack)


@compile_inline
def _find_next_active(space: SearchSpace, node: int) -> int:
    """Return the next node after `node` in preorder whose ancestors are all open."""
    is_open = space.nodes[node].is_searched and space.frames[node].state == OPEN
    return int(node + (1 if is_open else space.nodes[node].size))


@compile_kernel
def propagate_limit(space_: SearchSpace, buffer_: SolutionBuffer, limit: float) -> float:
    """Propagate the global `limit` to the open nodes of `space_`; return their lower bound.

    `buffer_` is scratch.
    """
    node_count, space, buffer = len(space_.nodes), as_pointers(space_), as_pointers(buffer_)
    space.frames[node_count].limit, node, open_count = limit, 0, 0
    while node < node_count:
        frame, parent_frame = space.frames[node], space.frames[space.nodes[node].parent]
        if space.nodes[node].is_searched and frame.state == OPEN:
            frame.limit = min(frame.limit, parent_frame.limit - parent_frame.total)
            buffer.stack[open_count], buffer.costs[node] = node, frame.total
            open_count += 1
        node = _find_next_active(space, node)
    bound = -math.inf
    for k in range(open_count - 1, -1, -1):
        node = buffer.stack[k]
        frame = space.frames[node]
        bound = min(frame.best_cost, frame.pruned_bound, max(frame.bound, buffer.costs[node]))
        if frame.candidate_count:
            best_index = find_best_candidate(
                space, space.nodes[node].row_start, frame.candidate_count
            )
            bound = min(bound, space.candidates[best_index].bound)
        bound = max(bound, frame.cached_bound)
        buffer.costs[space.nodes[node].parent] += bound
    return bound


@compile_helper
def complete_greedily(
    space: SearchSpace, buffer: SolutionBuffer, node_count: int, use_preferred: bool
) -> None:
    """Give each unset node in `buffer` its best value, and store every node's reduced cost.

    If `use_preferred`, a searched node takes its preferred value where that is feasible.
    `space.values` must be `buffer.values`.
    """
    node = 0
    while node < node_count:
        read_row(space, node)
        row_start, value = space.nodes[node].row_start, buffer.values[node]
        if value == UNSET:
            value = (
                buffer.preferred_values[node]
                if use_preferred and space.nodes[node].is_searched
                else UNSET
            )
            if value == UNSET or space.row[row_start + value] == math.inf:
                value = find_min_value(space, node)[0]
        buffer.values[node], buffer.costs[node] = value, space.row[row_start + value]
        node += 1 if buffer.costs[node] < math.inf else space.nodes[node].size


@compile_kernel
def build_solution(
    space_: SearchSpace,
    path_values: Offsets,
    cells_: NDArray[Any],
    buffer_: SolutionBuffer,
    use_preferred: bool,
    limit: float,
) -> bool:
    """Assemble a solution below `limit` in `buffer_`, and return whether there is one.

    Each open node of `space_` contributes the better of its best solution in `cells_` and its entry
    of `path_values`, completed by `complete_greedily` with `use_preferred`.
    """
    node_count, space, cells, buffer = (
        len(space_.nodes),
        as_pointers(space_),
        as_pointers(cells_),
        as_pointers(buffer_),
    )
    for node in range(node_count):
        buffer.marks[node] = 0  # 1: use the node's best solution; 2: open, not yet decided
    for pass_index in range(2):
        for node in range(node_count):
            buffer.values[node], buffer.costs[node] = UNSET, 0.0
        node = 0
        while node < node_count:
            frame, is_searched = space.frames[node], space.nodes[node].is_searched
            if is_searched and (frame.state == SOLVED or buffer.marks[node]):
                unpack_solution(cells, frame.best_cell, buffer.values, buffer.stack)
                node += space.nodes[node].size
                continue
            if is_searched and frame.state == OPEN:
                buffer.values[node], buffer.marks[node] = path_values[node], 2 * (1 - pass_index)
            node = _find_next_active(space, node)
        complete_greedily(space, buffer, node_count, use_preferred)
        if pass_index == 0:
            for node in range(node_count - 1, -1, -1):
                best_cost = space.frames[node].best_cost
                buffer.marks[node] = buffer.marks[node] == 2 and best_cost < buffer.costs[node]
                if buffer.marks[node]:
                    buffer.costs[node] = best_cost
                buffer.costs[space.nodes[node].parent] += buffer.costs[node]
            if not buffer.costs[0] < limit:
                return False
    return True
