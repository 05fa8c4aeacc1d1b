"""Propagate changes until the network is EDAC again (de Givry, Heras, Zytnicki and Larrosa, 2005).

Tables of higher arity share out their variables' costs as in weak EDGAC (Lee and Leung, 2012).
"""

import math
from typing import Any

from bucketlens.runtime.arrays import Ints
from bucketlens.runtime.jit import compile_helper, compile_inline
from bucketlens.runtime.simd import broadcast_float64x8, compare_less, count_trailing_zeros
from bucketlens.runtime.threads import is_stopped
from bucketlens.search.edac.domains import find_cheapest_value, find_live_lanes, normalise_variable
from bucketlens.search.edac.elimination import eliminate_variable
from bucketlens.search.edac.layout import BLOCK_SIZE
from bucketlens.search.edac.projection import (
    apply_marginal,
    compute_marginal,
    enforce_supports,
    is_fully_supported,
    provides_support,
)
from bucketlens.search.edac.queues import (
    CHANGED,
    ELIMINABLE,
    UNSUPPORTED,
    clear_queues,
    dequeue_variable,
    enqueue_variable,
    is_queued,
)
from bucketlens.search.edac.state import (
    NONE,
    State,
    get_size,
    load_block,
    set_entry,
    set_link_count,
)

_RELATIVE_TOLERANCE = 2.0**-12  # of the gap
_MAX_CHECKED_SIZE = 4  # of a domain whose supports are checked one by one before any is enforced
_MAX_EXTENDED_GAP = 2.0**40  # beyond it, shifts could grow until their sums round


@compile_inline
def measure_gap(state: State) -> float:
    """Return the distance from the bound to the limit, which is finite even without a solution."""
    control = state.control[0]
    return float(min(control.limit - control.bound, control.magnitude))


@compile_inline
def set_tolerance(state: State) -> None:
    control, gap = state.control[0], measure_gap(state)
    control.tolerance = max(gap * _RELATIVE_TOLERANCE, control.min_tolerance)
    control.extension_bits = -1 if gap < _MAX_EXTENDED_GAP else 0


@compile_helper
def propagate(stop_flag: Ints, state: State, is_consistent: bool, can_eliminate: bool) -> bool:
    """Empty the queues of `state`, and return False on a conflict or if not `is_consistent`."""
    control, pruned_bound, queue = state.control[0], -math.inf, ELIMINABLE
    max_work = control.work + control.max_stable_work
    while is_consistent and not is_stopped(stop_flag):
        if control.assigned_count:
            control.assigned_count -= 1
            is_consistent = _propagate_assignment(state, state.assigned[control.assigned_count])
            continue
        if control.bound > pruned_bound:
            pruned_bound = control.bound
            is_consistent = _prune_values(state)
            continue
        if control.work > max_work:  # costs are creeping, in steps near the tolerance
            control.tolerance, max_work = 2 * control.tolerance, max_work + control.max_stable_work
        # A queue is emptied before the next is started, so that their work comes in batches.
        for _ in range(3):
            variable = dequeue_variable(state, queue)
            if variable != NONE:
                break
            queue = (queue + 1) % 3
        if variable == NONE:
            return True
        if not get_size(state, variable):
            continue
        if queue == ELIMINABLE:
            is_consistent = not can_eliminate or eliminate_variable(state, variable)
        elif queue == CHANGED:
            is_consistent = _propagate_change(state, variable)
        else:
            is_consistent = _find_support(state, variable)
    clear_queues(state)
    return False


@compile_inline
def _prune_values(state: State) -> bool:
    """Remove the values whose cost has reached the gap."""
    control = state.control[0]
    for block in range(0, control.variable_count, BLOCK_SIZE):
        gap = broadcast_float64x8(control.limit - control.bound)
        lanes = 255 & ~compare_less(load_block(state.vectors, control.max_costs + block), gap)
        while lanes:
            if not normalise_variable(state, block + count_trailing_zeros(lanes)):
                return False
            lanes &= lanes - 1
    control.work += control.variable_count >> 3
    return True


@compile_inline
def _propagate_assignment(state: State, variable: int) -> bool:
    """Project each table of `variable` that has one free variable left, and revise the others."""
    set_entry(state, state.control[0].sizes + variable, 0.0)
    state.values[variable] = find_cheapest_value(state, variable)
    for arc_index in range(
        state.variables[variable].first_arc, state.variables[variable + 1].first_arc
    ):
        arc, free_count, last_arc = state.arcs[arc_index], 0, NONE
        for link_index in range(arc.first_link, arc.first_link + arc.link_count):
            link = state.links[link_index]
            if get_size(state, link.variable):
                free_count, last_arc = free_count + 1, link.arc
                enqueue_variable(state, ELIMINABLE, link.variable)
        if free_count == 1:
            compute_marginal(state, last_arc, 0)
            set_link_count(state, last_arc, -arc.link_count)
            if not apply_marginal(state, last_arc, True):
                return False
        elif free_count and not _revise_neighbours(state, arc_index, True):
            return False
    return True


@compile_inline
def _propagate_change(state: State, variable: int) -> bool:
    status = state.statuses[variable]
    has_lost_values, status.has_lost_values = status.has_lost_values != 0, 0
    for arc_index in range(
        state.variables[variable].first_arc, state.variables[variable + 1].first_arc
    ):
        if get_size(state, variable) == 1:  # its assignment is queued
            break
        arc = state.arcs[arc_index]
        if arc.link_count == 1:
            is_consistent = _revise_pair(state, arc, has_lost_values)
        else:
            is_consistent = arc.link_count < 0 or _revise_neighbours(
                state, arc_index, has_lost_values
            )
        if not is_consistent:
            return False
    return True


@compile_inline
def _revise_pair(state: State, arc: Any, has_lost_values: bool) -> bool:
    """Do as `_revise_neighbours` for a binary table, from the arc's own copy where possible.

    A variable's arcs are adjacent in memory, and those of its neighbours would miss the CPU cache.
    """
    control, link = state.control[0], state.links[arc.first_link]
    if get_size(state, link.variable) < 2:
        return True
    if link.variable > arc.variable:
        lanes = find_live_lanes(state, link.unary) if link.domain_size <= _MAX_CHECKED_SIZE else -1
        while lanes > 0 and provides_support(state, arc, count_trailing_zeros(lanes), True):
            lanes &= lanes - 1
        control.work += 4
        return not lanes or enforce_supports(state, link.arc, state.arcs[link.arc].earlier_bits)
    if has_lost_values and not enforce_supports(state, link.arc, 0):
        return False
    if arc.provider_bits and not is_queued(state, UNSUPPORTED, link.variable):
        control.work += 4
        support = int(state.vectors[control.supports + link.variable])
        if not provides_support(state, arc, support, True):
            enqueue_variable(state, UNSUPPORTED, link.variable)
    return True


@compile_helper
def _revise_neighbours(state: State, arc_index: int, has_lost_values: bool) -> bool:
    """Restore the supports that the arc's variable gives to the table's other variables."""
    arc, supports = state.arcs[arc_index], state.control[0].supports
    for link_index in range(arc.first_link, arc.first_link + arc.link_count):
        link = state.links[link_index]
        if get_size(state, link.variable) < 2:
            continue
        other_index = link.arc
        other = state.arcs[other_index]
        is_affected = has_lost_values or link.variable > arc.variable
        if is_affected and not enforce_supports(state, other_index, other.earlier_bits):
            return False
        if (
            other.provider_bits & ~other.earlier_bits
            and not is_queued(state, UNSUPPORTED, link.variable)
            and not is_fully_supported(
                state, other_index, int(state.vectors[supports + link.variable])
            )
        ):
            enqueue_variable(state, UNSUPPORTED, link.variable)
    return True


@compile_inline
def _find_support(state: State, variable: int) -> bool:
    """Find a value that is fully supported in every table, or else raise the bound."""
    control, arcs, record = state.control[0], state.arcs, state.variables[variable]
    end = state.variables[variable + 1].first_arc
    for value in range(state.variables[variable + 1].unary - record.unary):
        if state.vectors[record.unary + value] <= control.tolerance:
            index = record.first_arc
            while index < end and (
                arcs[index].link_count < 0 or is_fully_supported(state, index, value)
            ):
                index += 1
            control.work += 4 * (index - record.first_arc)
            if index == end:
                set_entry(state, control.supports + variable, float(value))
                return True
    for index in range(record.first_arc, end):
        provider_bits = arcs[index].provider_bits
        if arcs[index].link_count > 0 and not enforce_supports(state, index, provider_bits):
            return False
    return True
