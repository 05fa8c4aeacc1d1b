"""Take a subproblem from a paused depth-first search, for another thread."""

import math
from typing import Any

from numpy.typing import NDArray

from bucketlens.runtime.jit import compile_inline, compile_kernel
from bucketlens.runtime.pointers import as_pointers
from bucketlens.search.expansion import find_best_candidate, remove_candidate
from bucketlens.search.frontier import SolutionBuffer
from bucketlens.search.solutions import unpack_solution
from bucketlens.search.space import OPEN, SOLVED, SearchSpace


@compile_kernel
def steal_candidate(
    space_: SearchSpace, cells_: NDArray[Any], buffer_: SolutionBuffer, min_rows: int
) -> float:
    """Remove the best candidate of an open node, and return its bound, or infinity if none has one.

    The node is the deepest under which search has read `min_rows`, or else the highest. Sets in
    `buffer_.values` the candidate, its ancestors' values, and the solutions of their other
    subproblems. All of those must be solved, or the thief would solve them again.
    """
    space, cells, buffer = as_pointers(space_), as_pointers(cells_), as_pointers(buffer_)
    node, chosen_node, last_row = 0, -1, space.counters[0].rows - min_rows
    while space.frames[node].state == OPEN:
        frame = space.frames[node]
        if frame.candidate_count and (chosen_node < 0 or frame.start_row_count <= last_row):
            bound = max(_find_candidate(space, node).bound, frame.cached_bound)
            chosen_node = node if bound < frame.limit else chosen_node
        if frame.pending != 1:
            break
        node = _find_unsolved_child(space, node)
    if chosen_node < 0:
        return math.inf
    node, bound = 0, 0.0
    while True:
        frame = space.frames[node]
        frame.key_high = 0  # its value will be incomplete, so it is not cached
        if node == chosen_node:
            break
        buffer.values[node], bound = space.values[node], bound + frame.total
        unpack_solution(cells, frame.cell, buffer.values, buffer.stack)
        node = _find_unsolved_child(space, node)
    candidate = _find_candidate(space, node)
    buffer.values[node], bound = candidate.value, bound + candidate.bound
    remove_candidate(space, node, candidate)
    return float(bound)


@compile_inline
def _find_candidate(space: SearchSpace, node: int) -> Any:
    count = space.frames[node].candidate_count
    return space.candidates[find_best_candidate(space, space.nodes[node].row_start, count)]


@compile_inline
def _find_unsolved_child(space: SearchSpace, node: int) -> int:
    child = space.nodes[node].first_child
    while space.frames[child].state == SOLVED:
        child = space.nodes[child].next_sibling
    return int(child)
