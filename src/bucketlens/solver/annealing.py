"""Simulated annealing, for an immediate first solution and for local search restarts."""

import math
from typing import NamedTuple

import numpy as np

from bucketlens.model.graph import CsrAdjacency, index_tables_by_variable
from bucketlens.model.network import Network, compute_entry_index
from bucketlens.runtime.arrays import Floats, Ints, compute_offsets
from bucketlens.runtime.jit import compile_inline, compile_kernel
from bucketlens.runtime.pointers import as_pointers
from bucketlens.runtime.random import create_stream, hash_counter


class _State(NamedTuple):
    free_variables: Ints  # those with more than one value
    values: Ints
    start: Ints
    local_costs: Floats  # the cost of each value's tables, given the other variables' values
    entry_indices: Ints  # by table: the index of its current entry


class Annealer:
    def __init__(self, network: Network, seed: int) -> None:
        table_start = network.cost_start[:-1]
        if network.costs.max(initial=0) == math.inf:
            network = network._replace(costs=network.costs.copy())
            _replace_infinite_costs(network, np.empty(len(table_start)))
        self._network, self._tables = network, index_tables_by_variable(network)
        start = compute_offsets(network.domains)
        free_variables = np.flatnonzero(network.domains > 1)
        values = np.zeros_like(network.domains)
        self._state = _State(
            free_variables, values, start, np.zeros(start[-1]), np.zeros_like(table_start)
        )
        self._rng_counter = create_stream(seed)
        self.sweep_work = 1 + int(np.diff(self._tables.start) @ network.domains)

    @property
    def values(self) -> Ints:
        return self._state.values.copy()

    def set_values(self, values: Ints) -> None:
        self._state.values[:] = values
        self._state.local_costs[:] = 0
        _initialize_state(self._network, self._state)

    def run_sweeps(self, temperatures: Floats) -> None:
        """Run one sweep at each of `temperatures`. At 0, each variable takes its best value."""
        self._rng_counter = _run_sweeps(
            self._network, self._tables, self._state, temperatures, self._rng_counter
        )

    def compute_move_costs(self) -> Floats:
        """Return the positive cost increases of all single-variable moves."""
        _, values, start, local_costs, _ = self._state
        move_costs = local_costs - np.repeat(
            local_costs[start[:-1] + values], self._network.domains
        )
        return np.asarray(move_costs[move_costs > 1e-9])


@compile_kernel
def _replace_infinite_costs(network: Network, table_maxima: Floats) -> None:
    """Replace infinite `network.costs` with finite penalties, in place.

    This lets annealing cross infeasible assignments. `table_maxima` is scratch, one per table.
    """
    costs, max_range = network.costs, 0.0
    for table in range(len(table_maxima)):
        minimum, maximum = math.inf, -math.inf
        for entry_index in range(network.cost_start[table], network.cost_start[table + 1]):
            minimum, maximum = (
                min(minimum, costs[entry_index]),
                max(maximum, costs[entry_index] if costs[entry_index] < math.inf else maximum),
            )
        table_maxima[table], max_range = (
            maximum if minimum < math.inf else 0.0,
            max(max_range, maximum - minimum),
        )
    for table in range(len(table_maxima)):
        for entry_index in range(network.cost_start[table], network.cost_start[table + 1]):
            costs[entry_index] = min(
                costs[entry_index], table_maxima[table] + (2 * max_range or 1.0)
            )


@compile_inline
def _update_local_costs(
    network: Network, state: _State, table: int, changed_variable: int, value_delta: int
) -> None:
    """Update `state` for `table` when `changed_variable` changes by `value_delta`.

    With a `value_delta` of 0, add the table's current costs to its variables' local costs.
    """
    begin, end = network.scope_start[table], network.scope_start[table + 1]
    old_index, stride, index_delta = state.entry_indices[table], 1, 0
    for k in range(end - 1, begin - 1, -1):
        index_delta += value_delta * stride * (network.scopes[k] == changed_variable)
        stride *= network.domains[network.scopes[k]]
    state.entry_indices[table], stride = old_index + index_delta, 1
    for k in range(end - 1, begin - 1, -1):
        other = network.scopes[k]
        if other != changed_variable:
            entry_index = old_index - state.values[other] * stride
            for cost_index in range(state.start[other], state.start[other + 1]):
                state.local_costs[cost_index] += network.costs[entry_index + index_delta] - (
                    network.costs[entry_index] if index_delta else 0
                )
                entry_index += stride
        stride *= network.domains[other]


@compile_kernel
def _initialize_state(network: Network, state: _State) -> None:
    """Compute the entry indices and local costs of `state` from its values on `network`."""
    for table in range(len(state.entry_indices)):
        state.entry_indices[table] = compute_entry_index(network, table, state.values)
        _update_local_costs(network, state, table, -1, 0)


@compile_kernel
def _run_sweeps(
    network_: Network, tables_: CsrAdjacency, state_: _State, temperatures: Floats, rng_counter: int
) -> int:
    """Run a Metropolis sweep of `state_` at each of `temperatures`; return the new `rng_counter`.

    `tables_` lists each variable's tables in `network_`.
    """
    free_count, network, tables, state = (
        len(state_.free_variables),
        as_pointers(network_),
        as_pointers(tables_),
        as_pointers(state_),
    )
    for temperature in temperatures:
        for k in range(free_count):
            variable = state.free_variables[k]
            old_value, value_start = state.values[variable], state.start[variable]
            domain_size = network.domains[variable]
            rng_counter += 1
            random_bits, new_value = hash_counter(rng_counter), old_value
            if temperature > 0:
                proposed_value = (random_bits & 0xFFFFFF) * (domain_size - 1) >> 24
                proposed_value += proposed_value >= old_value
                scaled_delta = (
                    state.local_costs[value_start + proposed_value]
                    - state.local_costs[value_start + old_value]
                ) / temperature
                if scaled_delta <= 0 or (
                    scaled_delta < 16 and (random_bits >> 24) < 2.0**39 * math.exp(-scaled_delta)
                ):
                    new_value = proposed_value
            else:
                for value in range(domain_size):
                    if (
                        state.local_costs[value_start + value]
                        < state.local_costs[value_start + new_value]
                    ):
                        new_value = value
            if new_value != old_value:
                state.values[variable] = new_value
                for j in range(tables.start[variable], tables.start[variable + 1]):
                    _update_local_costs(
                        network, state, tables.items[j], variable, new_value - old_value
                    )
    return rng_counter
