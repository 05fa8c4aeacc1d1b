"""Auxiliary variables, which split a long clause into a chain of small tables.

The last `count` tables of a network define its last `count` variables, in the same order. The scope
of such a table is the previous auxiliary variable of its chain, if any, then some declared
variables, then the variable that it defines. That variable is 1 if and only if the previous one is
1 or a literal in the table is true; the table forbids its other value.
"""

import numpy as np

from bucketlens.model.network import Network, gather_costs
from bucketlens.runtime.arrays import Ints


def append_auxiliary_values(network: Network, assignment: Ints) -> Ints:
    """Extend `assignment`, of the declared variables, with the values that it implies."""
    count = len(network.domains) - len(assignment)
    zero_extended = np.append(assignment, np.zeros(count, np.int64))
    has_true_literal = np.isinf(gather_costs(network, zero_extended)[-count:])
    starts_chain = network.scopes[network.scope_start[-count - 1 : -1]] < len(assignment)
    # Each value is that of the nearest table, at or before its own, that ignores its predecessor.
    sources = np.maximum.accumulate(np.arange(count) * (has_true_literal | starts_chain))
    return np.append(assignment, has_true_literal[sources])


def insert_auxiliary_variables(network: Network, count: int, ordering: Ints) -> Ints:
    """Return `ordering` with the `count` auxiliary variables, unless it lists any already.

    Each follows the declared variables of its table: eliminating them all first would join a
    clause's variables into one clique.
    """
    declared_count = len(network.domains) - count
    if not count or (ordering >= declared_count).any():
        return ordering
    ranks = np.zeros(len(network.domains), np.int64)
    ranks[ordering] = np.arange(1, len(ordering) + 1)
    indices = np.maximum.reduceat(ranks[network.scopes], network.scope_start[-count - 1 : -1])
    return np.insert(ordering, indices, declared_count + np.arange(count))
