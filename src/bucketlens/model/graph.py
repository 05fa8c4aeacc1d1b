"""Adjacency lists: the tables of each variable, and the primal graph."""

from typing import NamedTuple

from bucketlens.model.network import Network, allocate_zeros, ensure_capacity
from bucketlens.runtime.arrays import Ints
from bucketlens.runtime.jit import compile_kernel


class CsrAdjacency(NamedTuple):
    """Compressed sparse rows: the list of variable v is `items[start[v]:start[v + 1]]`."""

    start: Ints
    items: Ints


@compile_kernel
def index_tables_by_variable(network: Network) -> CsrAdjacency:
    """Return, for each variable of `network`, the tables whose scope contains it."""
    variable_count = len(network.domains)
    start, items = allocate_zeros(variable_count + 2), allocate_zeros(len(network.scopes))
    for variable in network.scopes:
        start[variable + 2] += 1
    for variable in range(variable_count):
        start[variable + 2] += start[variable + 1]
    for table in range(len(network.scope_start) - 1):
        for k in range(network.scope_start[table], network.scope_start[table + 1]):
            slot = network.scopes[k] + 1
            items[start[slot]] = table
            start[slot] += 1
    return CsrAdjacency(start[: variable_count + 1], items)


def build_primal_graph(network: Network) -> CsrAdjacency:
    """Return, for each variable of `network`, the variables that share a table with it."""
    return _collect_neighbours(network, index_tables_by_variable(network))


@compile_kernel
def _collect_neighbours(network: Network, tables: CsrAdjacency) -> CsrAdjacency:
    variable_count = len(network.domains)
    start, items, visited = (
        allocate_zeros(variable_count + 1),
        allocate_zeros(len(network.scopes)),
        allocate_zeros(variable_count),
    )
    end = 0
    for variable in range(variable_count):
        visited[variable] = variable + 1
        for j in range(tables.start[variable], tables.start[variable + 1]):
            table = tables.items[j]
            first, last = network.scope_start[table], network.scope_start[table + 1]
            if end + last - first > len(items):
                items = ensure_capacity(items, end + last - first)
            for k in range(first, last):
                neighbour = network.scopes[k]
                if visited[neighbour] != variable + 1:
                    visited[neighbour] = variable + 1
                    items[end] = neighbour
                    end += 1
        start[variable + 1] = end
    return CsrAdjacency(start, items[:end])
