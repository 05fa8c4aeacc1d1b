"""Weighted clauses as cost tables. A long clause becomes a chain: see `model/auxiliary.py`."""

from typing import NamedTuple

import numpy as np

from bucketlens.exceptions import LimitError
from bucketlens.formats.source import Source, require_memory
from bucketlens.formats.structure import TableErrorFactory
from bucketlens.model.limits import MAX_MODEL_ENTRIES, MAX_TABLES, MAX_VARIABLES
from bucketlens.model.network import Network
from bucketlens.runtime.arrays import Floats, Ints, compute_offsets

MAX_UNSPLIT_LENGTH = 8  # a clause of k literals has a table of 2^k entries
_LINK_LENGTH = 4  # literals in each table of a chain


class Clauses(NamedTuple):
    """`literals` holds the clauses in order, as in DIMACS. A hard clause has infinite weight."""

    lengths: Ints
    literals: Ints
    weights: Floats


def build_clause_network(
    source: Source, clauses: Clauses, variable_count: int, make_clause_error: TableErrorFactory
) -> Network:
    """Return a network in which each violated clause costs its weight.

    Auxiliary variables follow the `variable_count` declared ones.
    """
    clause_indices, (lengths, literals, weights) = _normalize_clauses(clauses)
    auxiliary_counts = np.where(lengths > MAX_UNSPLIT_LENGTH, (lengths - 1) // _LINK_LENGTH, 0)
    last_arities = lengths - auxiliary_counts * _LINK_LENGTH + (auxiliary_counts > 0)
    # The first table of a chain has no previous auxiliary variable, so it has half the entries.
    chain_sizes = np.maximum(2 * auxiliary_counts - 1, 0) << (_LINK_LENGTH + 1)
    for counts, limit, unit in (
        (auxiliary_counts, MAX_VARIABLES - variable_count, "auxiliary variables"),
        (auxiliary_counts + 1, MAX_TABLES, "tables"),
        (chain_sizes + (1 << last_arities), MAX_MODEL_ENTRIES, "entries"),
    ):
        for k in np.flatnonzero(np.cumsum(counts) > limit)[:1]:
            cause = f"with it, the model exceeds the limit of {limit:,} {unit}"
            raise make_clause_error(clause_indices[k], cause, LimitError)
    entry_count = int(chain_sizes.sum() + (1 << last_arities).sum())
    require_memory(source.path, 9 * entry_count + 48 * len(literals))
    arities, table_literals = _split_clauses(lengths, literals, auxiliary_counts, variable_count)
    return _fill_tables(arities, table_literals, weights, variable_count)


def _normalize_clauses(clauses: Clauses) -> tuple[Ints, Clauses]:
    """Drop repeated literals, tautologies and weights of 0. Also return the indices kept."""
    lengths, literals, weights = clauses
    bits = MAX_VARIABLES.bit_length() + 1
    # A key is a clause, a variable and a sign, so equal and opposite literals sort together.
    keys = np.repeat(np.arange(len(lengths)) << bits, lengths)
    keys |= np.abs(literals) << 1 | (literals < 0)
    keys.sort()
    is_kept = weights > 0
    is_kept[keys[1:][keys[1:] ^ keys[:-1] == 1] >> bits] = False
    keys = keys[(np.diff(keys, prepend=-1) > 0) & np.repeat(is_kept, lengths)]
    variables = (keys & (1 << bits) - 1) >> 1
    return np.flatnonzero(is_kept), Clauses(
        np.bincount(keys >> bits, minlength=len(lengths))[is_kept],
        np.where(keys & 1, -variables, variables),
        weights[is_kept],
    )


def _split_clauses(
    lengths: Ints, literals: Ints, auxiliary_counts: Ints, variable_count: int
) -> tuple[Ints, Ints]:
    """Return the arities and literals of each clause's last table, then of the defining tables."""
    if not (total := int(auxiliary_counts.sum())):
        return lengths, literals
    auxiliary_start, is_split = compute_offsets(auxiliary_counts), auxiliary_counts > 0
    auxiliaries = variable_count + 1 + np.arange(total)
    prefix_lengths = auxiliary_counts * _LINK_LENGTH
    prefix_ends = compute_offsets(lengths)[:-1] + prefix_lengths
    is_in_prefix = np.arange(len(literals)) < np.repeat(prefix_ends, lengths)

    previous = auxiliaries - 1
    previous[auxiliary_start[:-1][is_split]] = 0
    links = np.column_stack(
        [previous, literals[is_in_prefix].reshape(total, _LINK_LENGTH), auxiliaries]
    )
    # In a clause's last table, the last auxiliary variable of its chain replaces the prefix.
    suffix_lengths = lengths - prefix_lengths
    suffixes = np.insert(
        literals[~is_in_prefix],
        compute_offsets(suffix_lengths)[:-1][is_split],
        variable_count + auxiliary_start[1:][is_split],
    )
    return (
        np.append(suffix_lengths + is_split, np.count_nonzero(links, axis=1)),
        np.append(suffixes, links[links != 0]),
    )


def _fill_tables(arities: Ints, literals: Ints, weights: Floats, variable_count: int) -> Network:
    """Build a table for each clause in `weights`. The remaining tables define variables."""
    scope_start, cost_start = compute_offsets(arities), compute_offsets(1 << arities)
    shifts = np.repeat(scope_start[1:] - 1, arities) - np.arange(len(literals))
    negation_bits = compute_offsets((literals < 0).astype(np.int64) << shifts)
    all_false_entries = cost_start[:-1] + np.diff(negation_bits[scope_start])
    clause_count, costs = len(weights), np.zeros(cost_start[-1])
    costs[all_false_entries[:clause_count]] = weights
    # A defined variable varies fastest. It must be 1, except where all the literals are false.
    costs[cost_start[clause_count] :: 2] = np.inf
    costs[all_false_entries[clause_count:]] = 0
    costs[all_false_entries[clause_count:] + 1] = np.inf
    domains = np.full(variable_count + len(arities) - clause_count, 2)
    return Network(domains, scope_start, np.abs(literals) - 1, cost_start, costs)
