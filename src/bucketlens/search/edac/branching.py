"""Choose decisions, from the conflicts and the gains in the bound that earlier ones met."""

import math
from typing import Any

import numpy as np

from bucketlens.runtime.jit import compile_inline
from bucketlens.runtime.simd import broadcast_float64x8, compare_less, count_trailing_zeros
from bucketlens.search.edac.consistency import measure_gap
from bucketlens.search.edac.domains import find_cheapest_value
from bucketlens.search.edac.layout import BLOCK_SIZE
from bucketlens.search.edac.state import NONE, State, get_size, load_block

# A decision keeps or removes a range of values.
DECISION = np.dtype([("variable", "i4"), ("low", "i4"), ("high", "i4"), ("is_kept", "i4")])

_MAX_ASSIGNED_SIZE = 10  # a larger domain is split in halves
_COST_FACTOR = 8  # of a variable's largest unary cost, as a share of the gap
_GAIN_OFFSET, _GAIN_DECAY = 0.1, 0.2


@compile_inline
def choose_variable(state: State) -> int:
    """Return the variable of the last conflict, or the one of best score, or `NONE` at a leaf."""
    control, vectors = state.control[0], state.vectors
    if control.conflict_variable != NONE and get_size(state, control.conflict_variable):
        return int(control.conflict_variable)
    best_variable, best_score = NONE, 0.0
    cost_factor = _COST_FACTOR / measure_gap(state)
    for block in range(0, control.variable_count, BLOCK_SIZE):
        lanes = compare_less(broadcast_float64x8(1.0), load_block(vectors, control.sizes + block))
        while lanes:
            variable = block + count_trailing_zeros(lanes)
            lanes &= lanes - 1
            status = state.statuses[variable]
            weight = 1 + status.weight - vectors[control.inactive_weights + variable]
            score = (status.keeping_gain + _GAIN_OFFSET) * (status.removing_gain + _GAIN_OFFSET)
            size = get_size(state, variable)
            if size > 2:  # of two values, a costly one would only unbalance the tree
                score *= 1 + cost_factor * vectors[control.max_costs + variable]
            score *= weight * weight / size
            if best_variable == NONE or score > best_score:
                best_variable, best_score = variable, score
            control.work += 1
    return best_variable


@compile_inline
def choose_decision(state: State, variable: int, decision: Any) -> None:
    """Keep the best solution's value, or else the support; or the half that contains it."""
    vectors, size = state.vectors, get_size(state, variable)
    begin, end = state.variables[variable].unary, state.variables[variable + 1].unary
    value = state.statuses[variable].preferred_value
    if value == NONE or vectors[begin + value] == math.inf:
        value = int(vectors[state.control[0].supports + variable])
    if vectors[begin + value] == math.inf:
        value = find_cheapest_value(state, variable)
    low = high = value
    if size > _MAX_ASSIGNED_SIZE:
        middle, count = 0, 0
        while 2 * count < size:
            count += vectors[begin + middle] < math.inf
            middle += 1
        low, high = (0, middle - 1) if value < middle else (middle, end - begin)
    decision.variable, decision.low, decision.high, decision.is_kept = variable, low, high, 1


@compile_inline
def record_outcome(
    state: State, variable: int, is_kept: bool, is_consistent: bool, gain: float
) -> None:
    """Learn from a decision on `variable` that closed the share `gain` of the gap, or all of it."""
    control, status = state.control[0], state.statuses[variable]
    gain = gain if is_consistent else 1.0
    if is_kept:
        status.keeping_gain += _GAIN_DECAY * (gain - status.keeping_gain)
        if not is_consistent:
            control.conflict_variable = variable
        elif control.conflict_variable == variable:
            control.conflict_variable = NONE
    else:
        status.removing_gain += _GAIN_DECAY * (gain - status.removing_gain)
    if not is_consistent and control.last_arc != NONE:  # blame the table that last moved a cost
        arc = state.arcs[control.last_arc]
        state.weights[control.last_arc] += 1
        state.statuses[arc.variable].weight += 1
        for link_index in range(arc.first_link, arc.first_link + abs(arc.link_count)):
            state.weights[state.links[link_index].arc] += 1
            state.statuses[state.links[link_index].variable].weight += 1
