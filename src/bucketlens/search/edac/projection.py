"""Move costs between a table and the unary costs of its variables."""

import math
from typing import Any

from bucketlens.runtime.jit import compile_helper, compile_inline
from bucketlens.runtime.simd import (
    Vector,
    broadcast_float64x8,
    compare_less,
    compute_minimum,
    count_trailing_zeros,
    reduce_minimum,
    select_lanes,
    store_vector,
)
from bucketlens.search.edac.domains import find_live_lanes, normalise_variable
from bucketlens.search.edac.layout import BLOCK_SIZE, MAX_SMALL_ARITY
from bucketlens.search.edac.queues import CHANGED, enqueue_variable
from bucketlens.search.edac.state import NONE, State, get_size, get_table, load_block, set_block


@compile_inline
def _list_rows(state: State, arc: Any, provider_bits: int) -> int:
    """List the remaining tuples of the other variables of `arc`, and return their count.

    A row's cost is its shifts, plus the unary costs of the links in `provider_bits`.
    """
    vectors, rows, row_count = state.vectors, state.rows, 1
    rows[0].offset, rows[0].cost = arc.costs, 0.0
    for link_index in range(arc.first_link, arc.first_link + arc.link_count):
        link = state.links[link_index]
        is_provider, old_count = provider_bits & link.bit, row_count
        first_row, first_cost = NONE, 0.0
        # The old rows are the prefixes of the new, so the first value's rows are written last.
        for block in range(0, link.domain_size, BLOCK_SIZE):
            lanes = find_live_lanes(state, link.unary + block)
            while lanes:
                value = block + count_trailing_zeros(lanes)
                lanes &= lanes - 1
                cost = vectors[link.shift + value]
                cost += vectors[link.unary + value] if is_provider else 0.0
                if first_row == NONE:
                    first_row, first_cost = value * link.stride, cost
                    continue
                for row in range(old_count):
                    rows[row_count].offset = rows[row].offset + value * link.stride
                    rows[row_count].cost = rows[row].cost + cost
                    row_count += 1
        for row in range(old_count):
            rows[row].offset += first_row
            rows[row].cost += first_cost
    return row_count


@compile_inline
def is_deferred(state: State, arc: Any) -> bool:
    """Return whether the table is large, and some free variable of it would read too many rows."""
    if arc.link_count < MAX_SMALL_ARITY:
        return False
    row_count = smallest_size = get_size(state, arc.variable)
    for link in range(arc.first_link, arc.first_link + arc.link_count):
        size = get_size(state, state.links[link].variable)
        if size:
            row_count, smallest_size = row_count * size, min(smallest_size, size)
    return bool(row_count > state.control[0].max_rows * smallest_size)


@compile_inline
def _minimise_row(state: State, arc: Any, other_value: int, is_provider: bool) -> Vector:
    """Return lanes whose minimum is that of a binary table at `other_value` of the arc's link.

    It leaves out the shift of that value, and counts the arc's unary costs if `is_provider`.
    """
    table, infinity = get_table(state, arc), broadcast_float64x8(math.inf)
    row, minima = arc.costs + other_value * state.links[arc.first_link].stride, infinity
    for block in range(0, arc.domain_size, BLOCK_SIZE):
        unary_costs = load_block(state.vectors, arc.unary + block)
        costs = load_block(table, row + block) + load_block(state.vectors, arc.shift + block)
        if is_provider:  # a removed value's lane is then infinite or NaN
            minima = compute_minimum(costs + unary_costs, minima)
        else:
            costs = select_lanes(compare_less(unary_costs, infinity), costs, infinity)
            minima = compute_minimum(costs, minima)
    return minima


@compile_inline
def provides_support(state: State, arc: Any, other_value: int, is_provider: bool) -> bool:
    """Return whether `other_value` of a binary arc's link has a tuple that costs nothing."""
    # Twice the tolerance, so that `enforce_supports` is sure to act on a failure.
    shift = state.vectors[state.links[arc.first_link].shift + other_value]
    limit = broadcast_float64x8(2 * state.control[0].tolerance - shift)
    return bool(compare_less(_minimise_row(state, arc, other_value, is_provider), limit))


@compile_inline
def _minimise_block(state: State, arc: Any, is_provider: bool) -> Vector:
    """Return the minima of a binary table whose domains fit one block, without their shifts."""
    link, table = state.links[arc.first_link], get_table(state, arc)
    lanes, minima = find_live_lanes(state, link.unary), broadcast_float64x8(math.inf)
    while lanes:
        value = count_trailing_zeros(lanes)
        lanes &= lanes - 1
        cost = state.vectors[link.shift + value]
        cost += state.vectors[link.unary + value] if is_provider else 0.0
        costs = load_block(table, arc.costs + value * link.stride) + broadcast_float64x8(cost)
        minima = compute_minimum(costs, minima)
    return minima


@compile_inline
def _store_marginal(state: State, arc: Any, block: int, minima: Vector) -> int:
    """Add the arc's shifts to a block of `minima`, and return the lanes above the tolerance."""
    minima = minima + load_block(state.vectors, arc.shift + block)
    lanes = find_live_lanes(state, arc.unary + block)
    minima = select_lanes(lanes, minima, broadcast_float64x8(0.0))
    store_vector(state.marginal, block, minima)
    return int(compare_less(broadcast_float64x8(state.control[0].tolerance), minima))


@compile_inline
def compute_marginal(state: State, arc_index: int, provider_bits: int) -> bool:
    """Store each remaining value's minimum cost in the table in `state.marginal`.

    The unary costs of the links in `provider_bits` count as part of the table. Returns whether any
    minimum exceeds the tolerance.
    """
    arc = state.arcs[arc_index]
    link = state.links[arc.first_link]
    if arc.link_count > 1 or max(arc.domain_size, link.domain_size) > BLOCK_SIZE:
        return _compute_large_marginal(state, arc_index, provider_bits)
    state.control[0].work += 8
    minima = _minimise_block(state, arc, (provider_bits & link.bit) != 0)
    return _store_marginal(state, arc, 0, minima) != 0


@compile_helper
def _compute_large_marginal(state: State, arc_index: int, provider_bits: int) -> bool:
    arc, control, rows = state.arcs[arc_index], state.control[0], state.rows
    link, table, costly_lanes = state.links[arc.first_link], get_table(state, arc), 0
    if arc.link_count == 1 and arc.domain_size <= BLOCK_SIZE // 2:
        for value in range(arc.domain_size):
            minima = _minimise_row(
                state, state.arcs[link.arc], value, (provider_bits & link.bit) != 0
            )
            state.marginal[value] = reduce_minimum(minima)
        control.work += 16 + link.domain_size // 2
        return _store_marginal(state, arc, 0, load_block(state.marginal, 0)) != 0
    row_count = _list_rows(state, arc, provider_bits)
    for block in range(0, arc.domain_size, BLOCK_SIZE):
        lanes, minima = find_live_lanes(state, arc.unary + block), broadcast_float64x8(math.inf)
        if lanes and arc.stride == 1:
            for row in range(row_count):
                costs = load_block(table, rows[row].offset + block)
                minima = compute_minimum(costs + broadcast_float64x8(rows[row].cost), minima)
            control.work += row_count
        elif lanes:
            for value in range(block, min(block + BLOCK_SIZE, arc.domain_size)):
                minimum = math.inf
                for row in range(row_count):
                    cost = table[rows[row].offset + value * arc.stride] + rows[row].cost
                    minimum = cost if cost < minimum else minimum
                state.marginal[value] = minimum
                control.work += row_count
            minima = load_block(state.marginal, block)
        costly_lanes |= _store_marginal(state, arc, block, minima)
    control.work += row_count + 16
    return costly_lanes != 0


@compile_inline
def move_marginal(state: State, arc: Any, is_last: bool) -> bool:
    """Move `state.marginal` from the table to the unary costs, and return whether it was not 0.

    If `is_last`, the table is not read again, so it need not change.
    """
    vectors, zero = state.vectors, broadcast_float64x8(0.0)
    tolerance, moved_lanes, raised_lanes = broadcast_float64x8(state.control[0].tolerance), 0, 0
    for block in range(0, arc.domain_size, BLOCK_SIZE):
        marginal, costs = load_block(state.marginal, block), load_block(vectors, arc.unary + block)
        lanes = compare_less(zero, marginal) | compare_less(marginal, zero)
        if lanes:
            set_block(state, arc.unary + block, costs + marginal)
            if not is_last:
                shifts = load_block(vectors, arc.shift + block)
                set_block(state, arc.shift + block, shifts - marginal)
            moved_lanes |= lanes
            raised_lanes |= compare_less(tolerance, marginal) & ~compare_less(tolerance, costs)
    if raised_lanes:  # only a value without a cost can be a full support
        enqueue_variable(state, CHANGED, arc.variable)
    return moved_lanes != 0


@compile_helper
def apply_marginal(state: State, arc_index: int, is_last: bool) -> bool:
    """Run `move_marginal`, and restore node consistency. Return False on a conflict."""
    if not move_marginal(state, state.arcs[arc_index], is_last):
        return True
    state.control[0].last_arc = arc_index
    return normalise_variable(state, state.arcs[arc_index].variable)


@compile_helper
def enforce_supports(state: State, arc_index: int, provider_bits: int) -> bool:
    """Give each value of the arc a tuple that costs nothing, with its `provider_bits`' unary costs.

    The providers lend all their costs to the table, and then take back what is left. Returns False
    on a conflict.
    """
    arc = state.arcs[arc_index]
    provider_bits &= state.control[0].extension_bits
    if is_deferred(state, arc) or not compute_marginal(state, arc_index, provider_bits):
        return True
    if not apply_marginal(state, arc_index, False):
        return False
    for link_index in range(arc.first_link, arc.first_link + arc.link_count):
        link = state.links[link_index]
        if provider_bits & link.bit and get_size(state, link.variable):
            provider_bits &= ~link.bit
            compute_marginal(state, link.arc, provider_bits)
            if not apply_marginal(state, link.arc, False):
                return False
    return True


@compile_inline
def is_fully_supported(state: State, arc_index: int, value: int) -> bool:
    """Return whether `value` has a tuple that costs nothing, with its providers' unary costs."""
    arc, control = state.arcs[arc_index], state.control[0]
    provider_bits = arc.provider_bits & control.extension_bits
    if arc.link_count == 1 and arc.domain_size > BLOCK_SIZE:
        other = state.arcs[state.links[arc.first_link].arc]
        return provides_support(state, other, value, provider_bits != 0)
    if is_deferred(state, arc) or not compute_marginal(state, arc_index, provider_bits):
        return True
    return bool(state.marginal[value] < 2 * control.tolerance)
