"""Domains and scopes: the checks and limits that every format shares."""

from collections.abc import Callable

import numpy as np

from bucketlens.exceptions import InputError, LimitError
from bucketlens.formats.numbers import NumberReader
from bucketlens.model.limits import MAX_DOMAIN, MAX_MODEL_ENTRIES, MAX_TABLE_ENTRIES
from bucketlens.runtime.arrays import Floats, Ints, compute_offsets
from bucketlens.runtime.jit import compile_kernel

# Maps a table index, a cause and an exception type to an error with the table's line number.
TableErrorFactory = Callable[[int, str, type[InputError]], InputError]


def read_domains(numbers: NumberReader, count: int) -> Ints:
    """Read `count` domain sizes. Sizes of 0 are left to `check_empty_domains`."""
    first = numbers.position
    sizes = numbers.read_integers(count, "a domain size")
    for variable in np.flatnonzero((sizes < 0) | (sizes > MAX_DOMAIN))[:1]:
        cause = f"variable {variable} has {numbers.format_token(first + variable)} values"
        if sizes[variable] < 0:
            raise numbers.make_error(first + variable, f"{cause}; it needs at least 1")
        raise numbers.make_error(
            first + variable, f"{cause}; the limit is {MAX_DOMAIN:,}", LimitError
        )
    return sizes.astype(np.int64)


def check_empty_domains(numbers: NumberReader, first: int, domains: Ints, scopes: Ints) -> Ints:
    """Return `domains` with each 0 replaced by 1. Raise if such a variable is in `scopes`.

    pyGMs writes a gap in its labels as an empty domain. `first` is the index of the first domain
    size in `numbers`.
    """
    for variable in scopes[domains[scopes] == 0][:1]:
        cause = f"variable {variable} has 0 values; it needs at least 1"
        raise numbers.make_error(first + variable, cause)
    return np.maximum(domains, 1)


def compute_cost_offsets(
    domains: Ints, scope_start: Ints, scopes: Ints, make_table_error: TableErrorFactory
) -> Ints:
    """Return each table's offset in the costs. Reject repeated variables and oversized tables."""
    sizes = np.ones(len(scope_start) - 1)
    duplicate_index = _compute_table_sizes(
        domains, scope_start, scopes, np.zeros(len(domains), np.int64), sizes
    )
    if duplicate_index >= 0:
        table = int(np.searchsorted(scope_start, duplicate_index, side="right")) - 1
        raise make_table_error(
            table, f"variable {scopes[duplicate_index]} occurs twice in its scope", InputError
        )
    for table in np.flatnonzero(sizes > MAX_TABLE_ENTRIES)[:1].tolist():
        cause = f"it has {sizes[table]:.3g} entries; the limit is {MAX_TABLE_ENTRIES:,}"
        raise make_table_error(table, cause, LimitError)
    cost_start = compute_offsets(sizes.astype(np.int64))
    if cost_start[-1] > MAX_MODEL_ENTRIES:
        table = int(np.argmax(cost_start > MAX_MODEL_ENTRIES)) - 1
        cause = f"with it, the model exceeds the limit of {MAX_MODEL_ENTRIES:,} entries"
        raise make_table_error(table, cause, LimitError)
    return cost_start


@compile_kernel
def _compute_table_sizes(
    domains: Ints, scope_start: Ints, scopes: Ints, visited: Ints, sizes: Floats
) -> int:
    """Multiply each table's domain sizes into `sizes`. `visited` is zeroed scratch space.

    Returns the index in `scopes` of a repeated variable, or -1.
    """
    for table in range(len(sizes)):
        for k in range(scope_start[table], scope_start[table + 1]):
            if visited[scopes[k]] == table + 1:
                return k
            visited[scopes[k]] = table + 1
            sizes[table] *= domains[scopes[k]]
    return -1
