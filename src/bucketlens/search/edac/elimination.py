"""Eliminate, during search, each variable that has at most two free neighbours (Larrosa, 2000).

The new table takes over one arc of each neighbour, so no variable's list of arcs ever grows.
"""

import math
from typing import Any

from bucketlens.runtime.jit import compile_helper, compile_inline
from bucketlens.search.edac.layout import BLOCK_SIZE
from bucketlens.search.edac.projection import apply_marginal
from bucketlens.search.edac.queues import CHANGED, ELIMINABLE, enqueue_variable
from bucketlens.search.edac.state import (
    MAX_DERIVED_ENTRIES,
    NONE,
    State,
    get_size,
    get_table,
    save_block,
    set_entry,
    set_link_count,
)

_MAX_TUPLES = 1 << 10  # of the remaining values of the variable and two neighbours


@compile_helper
def eliminate_variable(state: State, variable: int) -> bool:
    """Eliminate `variable` if that is cheap. Return False on a conflict.

    No assigned variable may be waiting. The arcs to sum are listed in `state.rows`.
    """
    control, arcs, rows = state.control[0], state.arcs, state.rows
    first_arc, second_arc, term_count = NONE, NONE, 0
    for arc_index in range(
        state.variables[variable].first_arc, state.variables[variable + 1].first_arc
    ):
        arc = arcs[arc_index]
        for link_index in range(arc.first_link, arc.first_link + arc.link_count):
            link = state.links[link_index]
            if not get_size(state, link.variable):
                continue
            if first_arc == NONE or arcs[first_arc].variable == link.variable:
                first_arc = link.arc
            elif second_arc == NONE or arcs[second_arc].variable == link.variable:
                second_arc = link.arc
            else:
                return True
        rows[term_count].offset = arc_index
        term_count += arc.link_count > 0

    is_shared = False
    if second_arc != NONE:
        first, second = arcs[first_arc], arcs[second_arc]
        size = get_size(state, first.variable) * get_size(state, second.variable)
        entry_count = 2 * (first.domain_size + BLOCK_SIZE) * (second.domain_size + BLOCK_SIZE)
        if (
            size * get_size(state, variable) > _MAX_TUPLES
            or control.derived_size + entry_count > MAX_DERIVED_ENTRIES
        ):
            return True
        term_count, is_shared = _list_pair_tables(state, first, second, variable, term_count)
    if first_arc != NONE:
        _sum_terms(state, variable, term_count, first_arc, second_arc)
    set_entry(state, control.sizes + variable, 0.0)
    set_entry(state, control.max_costs + variable, 0.0)
    state.eliminated[control.eliminated_count] = variable
    control.eliminated_count += 1
    for term in range(term_count):
        arc = arcs[rows[term].offset]
        for link_index in range(arc.first_link, arc.first_link + arc.link_count):
            set_link_count(state, state.links[link_index].arc, -arc.link_count)
            enqueue_variable(state, ELIMINABLE, state.links[link_index].variable)
        if arc.variable != variable:  # the eliminated variable's arcs will give its value
            set_link_count(state, rows[term].offset, -arc.link_count)
    if second_arc == NONE:
        return first_arc == NONE or apply_marginal(state, first_arc, True)
    for _ in range(2):
        _link_derived_table(state, first_arc, second_arc, is_shared)
        first_arc, second_arc = second_arc, first_arc
    return True


@compile_inline
def _list_pair_tables(
    state: State, first: Any, second: Any, variable: int, term_count: int
) -> tuple[int, bool]:
    """List the tables in which only the variables of the arcs `first` and `second` are free.

    Returns the new `term_count`, and whether another table without `variable` contains both.
    """
    variables, source, target = state.variables, first.variable, second.variable
    degree = variables[source + 1].first_arc - variables[source].first_arc
    if variables[target + 1].first_arc - variables[target].first_arc < degree:
        source, target = target, source
    is_shared = False
    for arc_index in range(variables[source].first_arc, variables[source + 1].first_arc):
        arc, has_target, has_third = state.arcs[arc_index], False, False
        for link_index in range(arc.first_link, arc.first_link + arc.link_count):
            other = state.links[link_index].variable
            if other == variable:
                has_target = False
                break
            has_target |= other == target
            has_third |= other != target and get_size(state, other) > 0
        state.rows[term_count].offset = arc_index
        term_count += has_target and not has_third
        is_shared |= has_target and has_third
    return term_count, is_shared


@compile_inline
def _pad_row(arc: Any) -> int:
    return int((arc.domain_size + BLOCK_SIZE - 1) & -BLOCK_SIZE)


@compile_inline
def _sum_terms(
    state: State, variable: int, term_count: int, first_arc: int, second_arc: int
) -> None:
    """Minimise the terms over `variable`, for each pair of the remaining values of two arcs.

    Writes both orientations above `derived_size`, or `state.marginal` if `second_arc` is `NONE`.
    """
    first, second = state.arcs[first_arc], state.arcs[max(second_arc, 0)]
    start = state.control[0].derived_size
    transposed_start = start + _pad_row(first) * second.domain_size
    for value in range(_pad_row(first)):
        state.marginal[value] = 0.0
        if state.vectors[first.unary + value] == math.inf:
            continue
        state.values[first.variable] = value
        if second_arc == NONE:
            state.marginal[value] = _assign_best_value(state, variable, term_count)
            continue
        for other in range(second.domain_size):
            if state.vectors[second.unary + other] < math.inf:
                state.values[second.variable] = other
                cost = _assign_best_value(state, variable, term_count)
                state.derived_costs[start + other * _pad_row(first) + value] = cost
                state.derived_costs[transposed_start + value * _pad_row(second) + other] = cost


@compile_helper
def _assign_best_value(state: State, variable: int, term_count: int) -> float:
    """Give `variable` the value of least cost in the listed terms, and return that cost."""
    values, vectors, begin = state.values, state.vectors, state.variables[variable].unary
    best_value, min_cost = 0, math.inf
    for value in range(state.variables[variable + 1].unary - begin):
        cost = vectors[begin + value]
        if cost == math.inf:
            continue
        values[variable] = value
        for term in range(term_count):
            arc = state.arcs[state.rows[term].offset]
            offset = arc.costs + values[arc.variable] * arc.stride
            shift = vectors[arc.shift + values[arc.variable]]
            for link_index in range(arc.first_link, arc.first_link + arc.link_count):
                link = state.links[link_index]
                offset += values[link.variable] * link.stride
                shift += vectors[link.shift + values[link.variable]]
            cost += get_table(state, arc)[offset] + shift
        state.control[0].work += 4 * term_count
        if cost < min_cost:
            best_value, min_cost = value, cost
    values[variable] = best_value
    return min_cost


@compile_inline
def _link_derived_table(state: State, arc_index: int, other_index: int, is_shared: bool) -> None:
    """Give the arc the table at `derived_size`, with no shifts, and link it to the other."""
    control, arc, other = state.control[0], state.arcs[arc_index], state.arcs[other_index]
    set_link_count(state, arc_index, 1)
    arc.costs, arc.is_derived, arc.stride = control.derived_size, 1, 1
    arc.earlier_bits, arc.provider_bits = other.variable < arc.variable, not is_shared
    control.derived_size += _pad_row(arc) * other.domain_size
    for value in range(arc.domain_size):
        set_entry(state, arc.shift + value, 0.0)
    save_block(state, control.links + arc.first_link * BLOCK_SIZE // 2)
    link = state.links[arc.first_link]
    link.variable, link.domain_size = other.variable, other.domain_size
    link.unary, link.shift = other.unary, other.shift
    link.arc, link.bit, link.stride = other_index, 1, _pad_row(arc)
    state.statuses[arc.variable].has_lost_values = 1
    enqueue_variable(state, CHANGED, arc.variable)


@compile_inline
def assign_eliminated(state: State) -> None:
    """Complete `state.values`, once no variable is free."""
    for index in range(state.control[0].eliminated_count - 1, -1, -1):
        variable, term_count = state.eliminated[index], 0
        for arc_index in range(
            state.variables[variable].first_arc, state.variables[variable + 1].first_arc
        ):
            state.rows[term_count].offset = arc_index
            term_count += state.arcs[arc_index].link_count > 0
        _assign_best_value(state, variable, term_count)
