"""Exact elimination of the variables that cannot increase the induced width."""

import math
from typing import NamedTuple

import numpy as np

from bucketlens.model.graph import CsrAdjacency, index_tables_by_variable
from bucketlens.model.network import Network, allocate_zeros, compute_entry_index
from bucketlens.model.reduction import Reduction
from bucketlens.runtime.arrays import Ints
from bucketlens.runtime.jit import compile_kernel
from bucketlens.simplify.regrouping import NONE, combine_tables

_SMALL_TABLE_ENTRIES = 1 << 12  # a sum of up to this many entries is always allowed
_MAX_GROWTH_FACTOR = 8  # limit on a larger sum, relative to the entries of its tables


class Elimination(NamedTuple):
    """Eliminated `variables`, which share no table, and their original tables in `network`."""

    variables: Ints
    network: Network
    tables: CsrAdjacency

    def restore(self, assignment: Ints) -> Ints:
        assignment = assignment.copy()
        _choose_values(self.network, self.tables, self.variables, assignment)
        return assignment

    def project(self, assignment: Ints) -> Ints:
        assignment = assignment.copy()
        assignment[self.variables] = 0
        return assignment


def eliminate_low_degree(reduction: Reduction) -> Reduction:
    network = reduction.network
    target, eliminated = _select_variables(network, index_tables_by_variable(network))
    variables = eliminated[eliminated != NONE]
    if not len(variables):
        return reduction
    bucket_tables = np.where(eliminated[target] != NONE, np.arange(len(target)), NONE)
    buckets = combine_tables(network, bucket_tables, np.full_like(target, NONE))
    domains = network.domains.copy()
    domains[variables] = 1
    reduced = combine_tables(network, target, eliminated)._replace(domains=domains)
    return reduction.append_step(
        reduced, Elimination(variables, buckets, index_tables_by_variable(buckets))
    )


@compile_kernel
def _select_variables(network: Network, tables: CsrAdjacency) -> tuple[Ints, Ints]:
    """Select variables of `network` that have at most two neighbours, or all in one table.

    `tables` lists the tables by variable. Returns `target` and `eliminated` for `combine_tables`.
    """
    domains, scope_start, scopes, cost_start, _ = network
    table_count = len(scope_start) - 1
    target, eliminated, visited, is_merged = (
        allocate_zeros(table_count),
        allocate_zeros(table_count),
        allocate_zeros(len(domains)),
        allocate_zeros(table_count),
    )
    for table in range(table_count):
        target[table], eliminated[table] = table, NONE
    for variable in range(len(domains)):
        begin, end = tables.start[variable], tables.start[variable + 1]
        clique_size, max_arity, size, entry_count, is_independent = 0, 3, 1.0, 0, begin < end
        for j in range(begin, end):
            table = tables.items[j]
            is_independent &= not is_merged[table]
            max_arity = max(max_arity, scope_start[table + 1] - scope_start[table])
            entry_count += cost_start[table + 1] - cost_start[table]
            for k in range(scope_start[table], scope_start[table + 1]):
                if visited[scopes[k]] != variable + 1:
                    visited[scopes[k]] = variable + 1
                    clique_size += 1
                    size *= domains[scopes[k]]
        if (
            is_independent
            and clique_size <= max_arity
            and size <= max(_SMALL_TABLE_ENTRIES, _MAX_GROWTH_FACTOR * entry_count)
        ):
            eliminated[tables.items[begin]] = variable
            for j in range(begin, end):
                target[tables.items[j]], is_merged[tables.items[j]] = tables.items[begin], 1
    return target, eliminated


@compile_kernel
def _choose_values(
    network: Network, tables: CsrAdjacency, variables: Ints, assignment: Ints
) -> None:
    """Set each of `variables` in `assignment` to the value that minimises its `tables`."""
    for variable in variables:
        best_value, min_cost = 0, math.inf
        for value in range(network.domains[variable]):
            assignment[variable], cost = value, 0.0
            for j in range(tables.start[variable], tables.start[variable + 1]):
                cost += network.costs[compute_entry_index(network, tables.items[j], assignment)]
            if cost < min_cost:
                best_value, min_cost = value, cost
        assignment[variable] = best_value
