"""Solutions of subproblems, as immutable trees of cells that frames and the cache can share."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from bucketlens.minibucket.buckets import Offsets
from bucketlens.runtime.jit import compile_helper, compile_inline, compile_kernel
from bucketlens.search.cache import get_own_cell, mix_key

# A cell assigns a value to a node, or joins two solutions, in which case `value` is also a cell
# index. Cells point only to older cells. Cell 0 is the empty solution.
CELL = np.dtype([("node", "i4"), ("value", "i4"), ("rest", "i4")])
JOIN = -1


@compile_inline
def set_cell(cell: Any, node: int, value: int, rest: int) -> None:
    cell.node, cell.value, cell.rest = node, value, rest


@compile_helper
def unpack_solution(cells: NDArray[Any], cell_index: int, values: Offsets, stack: Offsets) -> None:
    """Write the solution rooted at `cell_index` of `cells` to `values`; `stack` is scratch."""
    stack_size = 0
    while cell_index or stack_size:
        if cell_index == 0:
            stack_size -= 1
            cell_index = stack[stack_size]
        cell = cells[cell_index]
        if cell.node == JOIN:
            stack[stack_size] = cell.value
            stack_size += 1
        else:
            values[cell.node] = cell.value
        cell_index = cell.rest


@compile_kernel
def collect_garbage(
    cells: NDArray[Any], cell_count: int, frames: NDArray[Any], cache: NDArray[Any], owner: int
) -> int:
    """Compact the first `cell_count` `cells` to those reachable from `frames`; return their count.

    An entry of `owner` in `cache` whose solution is collected remains as a lower bound.
    """
    new_index = np.zeros(cell_count, np.int32)
    for k in range(len(frames)):
        new_index[frames[k].cell] = new_index[frames[k].best_cell] = 1
    for cell_index in range(cell_count - 1, 0, -1):
        if new_index[cell_index]:
            new_index[cells[cell_index].rest] = 1
            if cells[cell_index].node == JOIN:
                new_index[cells[cell_index].value] = 1
    new_index[0], live_count = 0, 1
    for cell_index in range(1, cell_count):
        if new_index[cell_index]:
            cell = cells[cell_index]
            value = new_index[cell.value] if cell.node == JOIN else cell.value
            set_cell(cells[live_count], cell.node, value, new_index[cell.rest])
            new_index[cell_index] = live_count
            live_count += 1
    for k in range(len(frames)):
        frames[k].cell, frames[k].best_cell = (
            new_index[frames[k].cell],
            new_index[frames[k].best_cell],
        )
    for k in range(len(cache)):
        entry = cache[k]
        key_high, bound, details = entry.key_high, entry.value, entry.details
        cell_index = get_own_cell(details, owner)
        if cell_index:
            key_low = mix_key(entry.mixed_key, key_high, bound, details)
            details += new_index[cell_index] - cell_index
            entry.mixed_key, entry.details = mix_key(key_low, key_high, bound, details), details
    return live_count
