"""The passes of cost shifting. Each returns False if no solution is below the limit."""

from typing import Any

from bucketlens.runtime.arrays import Ints
from bucketlens.runtime.deadlines import compile_cancellable
from bucketlens.runtime.jit import compile_inline
from bucketlens.runtime.pointers import as_pointers
from bucketlens.runtime.simd import broadcast_float64x8, select_lanes, store_vector
from bucketlens.runtime.threads import is_stopped
from bucketlens.search.edac.domains import find_live_lanes, normalise_variable
from bucketlens.search.edac.layout import BLOCK_SIZE
from bucketlens.search.edac.projection import (
    apply_marginal,
    compute_marginal,
    is_deferred,
    move_marginal,
)
from bucketlens.search.edac.state import State, load_block


@compile_cancellable
def sweep_tables(stop_flag: Ints, state_: State, is_backward: bool) -> bool:
    """Share each table's costs evenly among its variables: MPLP++ (Tourani et al., 2018)."""
    state, arc_count = as_pointers(state_), len(state_.arcs)
    for variable in range(state.control[0].variable_count):
        if not normalise_variable(state, variable):
            return False
    for step in range(arc_count):
        arc_index = arc_count - 1 - step if is_backward else step
        arc = state.arcs[arc_index]
        if arc.earlier_bits or is_deferred(state, arc) or is_stopped(stop_flag):
            continue
        # Each variable in turn takes an even share of the costs of the table and of the variables
        # that follow. Then all but the last take what is left in the table.
        for turn in range(2 * arc.link_count + 1):
            position = turn if turn <= arc.link_count else turn - arc.link_count - 1
            member = state.links[arc.first_link + position - 1].arc if position else arc_index
            if turn < arc.link_count:
                compute_marginal(state, member, (1 << arc.link_count) - (1 << position))
                _take_share(state, state.arcs[member], arc.link_count + 1 - position)
            else:
                compute_marginal(state, member, 0)
            if not apply_marginal(state, member, False):
                return False
    return True


@compile_inline
def _take_share(state: State, arc: Any, share_count: int) -> None:
    """Change `state.marginal` so that it leaves the arc's variable one share of its costs."""
    zero, share = broadcast_float64x8(0.0), broadcast_float64x8(1 / share_count)
    for block in range(0, arc.domain_size, BLOCK_SIZE):
        costs = load_block(state.vectors, arc.unary + block)
        change = (costs + load_block(state.marginal, block)) * share - costs
        lanes = find_live_lanes(state, arc.unary + block)
        store_vector(state.marginal, block, select_lanes(lanes, change, zero))


@compile_cancellable
def sweep_variables(stop_flag: Ints, state_: State, is_backward: bool) -> bool:
    """Let each variable collect costs and pass them on to later ones: SRMP (Kolmogorov, 2015)."""
    state, zero = as_pointers(state_), broadcast_float64x8(0.0)
    variable_count = state.control[0].variable_count
    for step in range(variable_count):
        variable = variable_count - 1 - step if is_backward else step
        record, following = state.variables[variable], state.variables[variable + 1]
        last_count = outgoing_count = 0
        for arc_index in range(record.first_arc, following.first_arc):
            arc = state.arcs[arc_index]
            is_outgoing = _has_successor(state, arc, is_backward)
            if _has_successor(state, arc, not is_backward) and not is_stopped(stop_flag):
                compute_marginal(state, arc_index, 0)
                move_marginal(state, arc, False)
                last_count += not is_outgoing
            outgoing_count += is_outgoing
        if not normalise_variable(state, variable):
            return False
        weight = broadcast_float64x8(-1 / max(outgoing_count, last_count, 1))
        for block in range(0, following.unary - record.unary, BLOCK_SIZE):
            share = load_block(state.vectors, record.unary + block) * weight
            lanes = find_live_lanes(state, record.unary + block)
            store_vector(state.marginal, block, select_lanes(lanes, share, zero))
        for arc_index in range(record.first_arc, following.first_arc):
            if _has_successor(state, state.arcs[arc_index], is_backward):
                move_marginal(state, state.arcs[arc_index], False)
    return True


@compile_inline
def _has_successor(state: State, arc: Any, is_backward: bool) -> bool:
    """Return whether the sweep can hand costs to a later variable of the arc's table."""
    if is_deferred(state, arc):
        return False
    return bool(
        arc.earlier_bits if is_backward else ~arc.earlier_bits & state.links[arc.first_link].bit
    )
