"""Sum groups of tables, and eliminate a variable from each sum by minimisation."""

import math

import numpy as np

from bucketlens.model.network import Network, allocate_zeros
from bucketlens.runtime.arrays import Ints
from bucketlens.runtime.deadlines import compile_cancellable
from bucketlens.runtime.pointers import as_pointers
from bucketlens.runtime.threads import is_stopped

NONE = -1


@compile_cancellable
def combine_tables(
    stop_flag: Ints, network_arrays: Network, target: Ints, eliminated: Ints
) -> Network:
    """Add each table t of `network_arrays` to table `target[t]`, or drop it if that is `NONE`.

    A target table t must have `target[t] == t`. Its sum is minimised over the variable
    `eliminated[t]`, unless that is `NONE`.
    """
    table_count, network = len(target), as_pointers(network_arrays)
    # Each group is a linked list of 1-based table indices, terminated by 0.
    next_link, stride = (
        allocate_zeros(table_count),
        allocate_zeros(len(network_arrays.domains)),
    )
    for table in range(table_count):
        if target[table] != NONE and target[table] != table:
            next_link[table], next_link[target[table]] = next_link[target[table]], table + 1

    scope_start, cost_start, targets = (
        allocate_zeros(table_count + 1),
        allocate_zeros(table_count + 1),
        allocate_zeros(table_count),
    )
    scopes, visited = (
        allocate_zeros(len(network_arrays.scopes)),
        allocate_zeros(len(network_arrays.domains)),
    )
    output_count, end, max_size = 0, 0, 1
    for table in range(table_count):
        if target[table] == table:
            size, link = 1, table + 1
            while link:
                for k in range(network.scope_start[link - 1], network.scope_start[link]):
                    variable = network.scopes[k]
                    if variable != eliminated[table] and visited[variable] != table + 1:
                        visited[variable], scopes[end] = table + 1, variable
                        end += 1
                        size *= network.domains[variable]
                link = next_link[link - 1]
            targets[output_count], max_size = table, max(max_size, size)
            output_count += 1
            scope_start[output_count], cost_start[output_count] = (
                end,
                cost_start[output_count - 1] + size,
            )

    costs, offsets, total = (
        np.empty(cost_start[output_count]),
        allocate_zeros(max_size),
        np.empty(max_size),
    )
    for output_table in range(output_count):
        table, output_start, size = (
            targets[output_table],
            cost_start[output_table],
            cost_start[output_table + 1] - cost_start[output_table],
        )
        eliminated_variable = eliminated[table]
        if eliminated_variable == NONE and not next_link[table]:
            for j in range(size):
                costs[output_start + j] = network.costs[network.cost_start[table] + j]
            continue
        for j in range(size):
            costs[output_start + j] = math.inf
        for value in range(
            1 if eliminated_variable == NONE else network.domains[eliminated_variable]
        ):
            for j in range(size):
                total[j] = 0.0
            link = table + 1
            while link:
                if is_stopped(stop_flag):
                    return network_arrays
                scope_begin, scope_end, step = (
                    network.scope_start[link - 1],
                    network.scope_start[link],
                    1,
                )
                for k in range(scope_end - 1, scope_begin - 1, -1):
                    stride[network.scopes[k]] = step
                    step *= network.domains[network.scopes[k]]
                offsets[0] = network.cost_start[link - 1] + (
                    value and value * stride[eliminated_variable]
                )
                offset_count = 1
                for k in range(
                    scope_start[output_table + 1] - 1, scope_start[output_table] - 1, -1
                ):
                    for j in range(offset_count, offset_count * network.domains[scopes[k]]):
                        offsets[j] = offsets[j - offset_count] + stride[scopes[k]]
                    offset_count *= network.domains[scopes[k]]
                for j in range(size):
                    total[j] += network.costs[offsets[j]]
                for k in range(scope_begin, scope_end):
                    stride[network.scopes[k]] = 0
                link = next_link[link - 1]
            for j in range(size):
                costs[output_start + j] = min(costs[output_start + j], total[j])
    return Network(
        network_arrays.domains,
        scope_start[: output_count + 1],
        scopes[:end],
        cost_start[: output_count + 1],
        costs,
    )
