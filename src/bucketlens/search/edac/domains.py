"""Node consistency: move a variable's minimum cost to the bound, and remove costly values."""

import math
from typing import Any

from bucketlens.runtime.jit import compile_helper, compile_inline
from bucketlens.runtime.simd import (
    broadcast_float64x8,
    compare_less,
    compute_minimum,
    count_bits,
    reduce_minimum,
    select_lanes,
)
from bucketlens.search.edac.layout import BLOCK_SIZE
from bucketlens.search.edac.queues import CHANGED, UNSUPPORTED, enqueue_variable
from bucketlens.search.edac.state import State, load_block, set_block, set_entry


@compile_inline
def find_live_lanes(state: State, offset: int) -> int:
    """Return a bit for each remaining value in the block of unary costs at `offset`."""
    return int(compare_less(load_block(state.vectors, offset), broadcast_float64x8(math.inf)))


@compile_helper
def normalise_variable(state: State, variable: int) -> bool:
    """Make `variable` node consistent, and queue it as needed. Return False if no value remains."""
    control, vectors = state.control[0], state.vectors
    begin, end = state.variables[variable].unary, state.variables[variable + 1].unary
    infinity, zero = broadcast_float64x8(math.inf), broadcast_float64x8(0.0)
    minima = infinity
    for offset in range(begin, end, BLOCK_SIZE):
        minima = compute_minimum(minima, load_block(vectors, offset))
    minimum = reduce_minimum(minima)
    control.bound += minimum
    if not control.bound < control.limit:
        return False
    gap, negated_maxima, size = broadcast_float64x8(control.limit - control.bound), zero, 0
    for offset in range(begin, end, BLOCK_SIZE):
        if find_live_lanes(state, offset):
            costs = load_block(vectors, offset) - broadcast_float64x8(minimum)
            lanes = compare_less(costs, gap)
            set_block(state, offset, select_lanes(lanes, costs, infinity))
            negated_maxima = compute_minimum(
                negated_maxima, select_lanes(lanes, zero - costs, zero)
            )
            size += count_bits(lanes)
    set_entry(state, control.max_costs + variable, -reduce_minimum(negated_maxima))
    if size < vectors[control.sizes + variable]:
        set_entry(state, control.sizes + variable, float(size))
        if size == 1:
            state.assigned[control.assigned_count] = variable
            control.assigned_count += 1
        else:
            state.statuses[variable].has_lost_values = 1
            enqueue_variable(state, CHANGED, variable)
    if vectors[begin + int(vectors[control.supports + variable])] > control.tolerance:
        enqueue_variable(state, UNSUPPORTED, variable)
    return True


@compile_helper
def restrict_domain(state: State, decision: Any, is_kept: bool) -> bool:
    """Keep, or else remove, the values of `decision`. Return False if no value remains."""
    begin = state.variables[decision.variable].unary
    for value in range(state.variables[decision.variable + 1].unary - begin):
        is_selected = decision.low <= value <= decision.high
        if state.vectors[begin + value] < math.inf and is_selected != is_kept:
            set_entry(state, begin + value, math.inf)
    return normalise_variable(state, decision.variable)


@compile_inline
def find_cheapest_value(state: State, variable: int) -> int:
    """Return the first value without a cost. `variable` must be node consistent."""
    begin, value = state.variables[variable].unary, 0
    while state.vectors[begin + value] > 0:
        value += 1
    return value
