"""Find feasible solutions by propagating a network's infinite costs (arc consistency)."""

import math
from typing import NamedTuple

import numpy as np

from bucketlens.minibucket.buckets import (
    BucketIndex,
    Offsets,
    allocate_offsets,
    compute_reduced_costs,
    index_buckets,
)
from bucketlens.minibucket.elimination import Heuristic
from bucketlens.model.graph import CsrAdjacency, index_tables_by_variable
from bucketlens.model.network import Network, allocate_zeros
from bucketlens.runtime.arrays import Floats, Ints
from bucketlens.runtime.deadlines import compile_cancellable
from bucketlens.runtime.jit import compile_helper, compile_inline
from bucketlens.runtime.pointers import as_pointers
from bucketlens.runtime.threads import is_stopped
from bucketlens.simplify.marginals import Unaries, compute_min_marginals, create_zero_unaries

_MAX_TABLE_ENTRIES = 1 << 20  # a larger table is left to the rescoring of the solution
_FIRST_CONFLICT_LIMIT = 32
_TRAIL_SIZE, _QUEUE_SIZE, _WORK = range(3)  # in `counts`


class _State(NamedTuple):
    network: Network
    tables: CsrAdjacency
    unaries: Unaries  # a removed value costs infinity
    queue_states: Ints  # by table: 0 if it has no infinite cost, 1 if idle, 2 if queued
    queue: Ints
    trail: Ints  # the removed values
    conflict_counts: Ints  # by variable
    counts: Ints
    scores: Floats  # by value of one variable


class Propagator:
    """Backtracking with restarts, which learns from its conflicts which variables to set first."""

    def __init__(self, network: Network) -> None:
        sizes, unaries = np.diff(network.cost_start), create_zero_unaries(network)
        is_hard = np.maximum.reduceat(network.costs, network.cost_start[:-1]) == math.inf
        is_hard &= (np.diff(network.scope_start) > 0) & (sizes <= _MAX_TABLE_ENTRIES)
        self.has_constraints = bool(is_hard.any())
        queue, trail = np.zeros(len(sizes), np.int64), np.zeros(len(unaries.costs), np.int64)
        self._state = _State(
            network,
            index_tables_by_variable(network),
            unaries,
            is_hard.astype(np.int64),
            queue,
            trail,
            np.zeros_like(network.domains),
            np.zeros(3, np.int64),
            np.zeros(network.domains.max(initial=0) + 8),
        )

    @property
    def work(self) -> int:
        """The table entries read so far."""
        return int(self._state.counts[_WORK])

    def find_solution(self, max_work: float, preferred: Ints | None = None) -> Ints | None:
        """Return an assignment that no table forbids, or None after about `max_work` entries.

        A variable takes its `preferred` value if it can, and otherwise the locally cheapest.
        """
        state, work_limit = self._state, int(self.work + max_work)
        values = np.full_like(state.network.domains, -1) if preferred is None else preferred.copy()
        conflict_limit = _FIRST_CONFLICT_LIMIT
        while self.work < work_limit:
            order = np.argsort(-state.conflict_counts, kind="stable")
            outcome = _search_assignment(state, order, values, conflict_limit, work_limit)
            if outcome:
                return values if outcome > 0 else None
            conflict_limit += conflict_limit // 4
        return None

    def complete_path(
        self, heuristic: Heuristic, preferred: Offsets, max_work: float
    ) -> Ints | None:
        """Follow `preferred` values by node, or else `heuristic`, around the dead ends."""
        index, tree = index_buckets(heuristic), heuristic.plan.tree
        values = preferred.copy()
        is_feasible = _follow_path(
            self._state, index, tree.variable, values, allocate_offsets(index)
        )
        assignment = tree.to_assignment(values, len(self._state.network.domains))
        return assignment if is_feasible else self.find_solution(max_work, assignment)


@compile_inline
def _enqueue_tables(state: _State, variable: int) -> None:
    for k in range(state.tables.start[variable], state.tables.start[variable + 1]):
        table = state.tables.items[k]
        if state.queue_states[table] == 1:
            state.queue_states[table], state.queue[state.counts[_QUEUE_SIZE]] = 2, table
            state.counts[_QUEUE_SIZE] += 1


@compile_inline
def _remove_value(state: _State, index: int) -> None:
    state.unaries.costs[index], state.trail[state.counts[_TRAIL_SIZE]] = math.inf, index
    state.counts[_TRAIL_SIZE] += 1


@compile_helper
def _restore_values(state: _State, trail_size: int) -> None:
    for k in range(trail_size, state.counts[_TRAIL_SIZE]):
        state.unaries.costs[state.trail[k]] = 0.0
    state.counts[_TRAIL_SIZE] = trail_size


@compile_helper
def _propagate_removals(stop_flag: Ints, state: _State) -> bool:
    """Remove the values that the queued tables do not support; return False at a conflict."""
    network, unaries, is_consistent = state.network, state.unaries, True
    while state.counts[_QUEUE_SIZE]:
        state.counts[_QUEUE_SIZE] -= 1
        table = state.queue[state.counts[_QUEUE_SIZE]]
        if is_consistent:
            compute_min_marginals(stop_flag, network, table, unaries)
            state.counts[_WORK] += 16 + network.cost_start[table + 1] - network.cost_start[table]
            for k in range(network.scope_start[table], network.scope_start[table + 1]):
                variable, trail_size, is_empty = network.scopes[k], state.counts[_TRAIL_SIZE], True
                for index in range(unaries.start[variable], unaries.start[variable + 1]):
                    if unaries.marginals[index] < math.inf:
                        is_empty = False
                    elif unaries.costs[index] == 0:
                        _remove_value(state, index)
                if is_empty:
                    state.conflict_counts[variable] += 1
                    is_consistent = False
                elif state.counts[_TRAIL_SIZE] > trail_size:
                    _enqueue_tables(state, variable)
        state.queue_states[table] = 1
    return is_consistent


@compile_helper
def _restrict_variable(
    stop_flag: Ints, state: _State, variable: int, value: int, is_equal: bool
) -> bool:
    """Keep only `value` of `variable` if `is_equal`, or else remove it; then propagate."""
    start, trail_size = state.unaries.start[variable], state.counts[_TRAIL_SIZE]
    remaining_count = 0
    for y in range(state.network.domains[variable]):
        if state.unaries.costs[start + y] == 0:
            if (y == value) == is_equal:
                remaining_count += 1
            else:
                _remove_value(state, start + y)
    if remaining_count and state.counts[_TRAIL_SIZE] > trail_size:
        _enqueue_tables(state, variable)
    return remaining_count > 0 and _propagate_removals(stop_flag, state)


@compile_helper
def _reset_state(stop_flag: Ints, state: _State, variable_count: int) -> bool:
    _restore_values(state, 0)
    for variable in range(variable_count):
        _enqueue_tables(state, variable)
    return _propagate_removals(stop_flag, state)


@compile_helper
def _choose_value(state: _State, variable: int) -> int:
    """Return the remaining value of `variable` with the least of `state.scores`."""
    best, start = -1, state.unaries.start[variable]
    for y in range(state.network.domains[variable]):
        if state.unaries.costs[start + y] == 0 and (
            best < 0 or state.scores[y] < state.scores[best]
        ):
            best = y
    return best


@compile_helper
def _score_locally(stop_flag: Ints, state: _State, variable: int) -> None:
    """Write the sum of the min-marginals of the tables of `variable` to `state.scores`."""
    network, start = state.network, state.unaries.start[variable]
    for y in range(network.domains[variable]):
        state.scores[y] = 0.0
    for k in range(state.tables.start[variable], state.tables.start[variable + 1]):
        table = state.tables.items[k]
        if network.cost_start[table + 1] - network.cost_start[table] <= _MAX_TABLE_ENTRIES:
            compute_min_marginals(stop_flag, network, table, state.unaries)
            for y in range(network.domains[variable]):
                state.scores[y] += state.unaries.marginals[start + y]


@compile_cancellable
def _search_assignment(
    stop_flag_: Ints,
    state_: _State,
    order: Ints,
    values: Ints,
    conflict_limit: int,
    work_limit: int,
) -> int:
    """Set the variables in `order`, trying `values` first and storing each choice there.

    Returns 1 for a solution, -1 if there is none, and 0 at `conflict_limit` or `work_limit`.
    """
    state, stop_flag = as_pointers(state_), as_pointers(stop_flag_)
    trail_sizes, position = allocate_zeros(len(order)), 0
    if not _reset_state(stop_flag, state, len(order)):
        return -1
    while position < len(order):
        variable = order[position]
        value = values[variable]
        if value < 0 or state.unaries.costs[state.unaries.start[variable] + value] > 0:
            _score_locally(stop_flag, state, variable)
            values[variable] = _choose_value(state, variable)
        trail_sizes[position] = state.counts[_TRAIL_SIZE]
        if _restrict_variable(stop_flag, state, variable, values[variable], True):
            position += 1
            continue
        state.conflict_counts[variable] += 1
        conflict_limit -= 1
        if conflict_limit <= 0 or state.counts[_WORK] > work_limit or is_stopped(stop_flag):
            return 0
        while True:  # refute the latest decision, or an earlier one if that fails too
            _restore_values(state, trail_sizes[position])
            if _restrict_variable(
                stop_flag, state, order[position], values[order[position]], False
            ):
                break
            position -= 1
            if position < 0:
                return -1
    return 1


@compile_cancellable
def _follow_path(
    stop_flag_: Ints,
    state_: _State,
    index_: BucketIndex,
    variables: Ints,
    values: Offsets,
    offsets: Offsets,
) -> bool:
    """Set each node, top down, to its entry of `values` or else its best value that propagates.

    `variables` is by node, and `offsets` is scratch. Returns whether no node ran out of values.
    """
    state, stop_flag, index = as_pointers(state_), as_pointers(stop_flag_), as_pointers(index_)
    is_feasible = _reset_state(stop_flag, state, len(state_.network.domains))
    for node in range(1, len(variables)):
        variable = variables[node]
        compute_reduced_costs(
            index, node, as_pointers(values), as_pointers(offsets), state.scores, 0
        )
        if values[node] >= 0 and state.scores[values[node]] < math.inf:
            state.scores[values[node]] = -math.inf
        values[node] = value = max(_choose_value(state, variable), 0)
        node_trail_size = state.counts[_TRAIL_SIZE]
        while True:
            trail_size = state.counts[_TRAIL_SIZE]
            if _restrict_variable(stop_flag, state, variable, value, True):
                values[node] = value
                break
            state.conflict_counts[variable] += 1
            _restore_values(state, trail_size)
            if not _restrict_variable(stop_flag, state, variable, value, False):
                _restore_values(state, node_trail_size)  # left for `find_solution` to repair
                is_feasible = False
                break
            value = _choose_value(state, variable)
    return is_feasible
