"""Length-prefixed scopes and dense tables, as in UAI and Ergo files."""

import numpy as np

from bucketlens.exceptions import InputError
from bucketlens.formats.numbers import NumberReader, locate_list_item
from bucketlens.formats.structure import check_empty_domains, compute_cost_offsets, read_domains
from bucketlens.model.limits import MAX_TABLES, MAX_VARIABLES
from bucketlens.model.network import Network
from bucketlens.runtime.arrays import Floats, Ints

LOG_ZERO = -1e300  # the logarithm of 0 in an .LG file: toulbar2 cannot parse -inf
_SMALLEST_NORMAL = np.finfo(np.float64).smallest_normal


def read_network(
    numbers: NumberReader, *, logarithms: bool = False, parents: bool = False
) -> Network:
    """Read the domains, scopes and tables from `numbers`.

    With `logarithms`, entries are ln p. With `parents`, there is one table per variable, and the
    scope of table t omits its last variable, t.
    """
    count = numbers.read_count("the number of variables", MAX_VARIABLES)
    first_domain, domains = numbers.position, read_domains(numbers, count)
    if not parents:
        count = numbers.read_count("the number of tables", MAX_TABLES)
    first_scope = numbers.position
    list_start, scopes = _read_scopes(numbers, count, len(domains))
    scope_start = list_start
    if parents:
        scopes = np.insert(scopes, list_start[1:], np.arange(count))
        scope_start = list_start + np.arange(count + 1)

    def make_table_error(table: int, cause: str, error_type: type[InputError]) -> InputError:
        return numbers.make_error(
            first_scope + list_start[table] + table, f"table {table}: {cause}", error_type
        )

    domains = check_empty_domains(numbers, first_domain, domains, scopes)
    cost_start = compute_cost_offsets(domains, scope_start, scopes, make_table_error)
    costs = _read_costs(numbers, cost_start, logarithms)
    return Network(domains, scope_start, scopes, cost_start, costs)


def _read_scopes(numbers: NumberReader, table_count: int, variable_count: int) -> tuple[Ints, Ints]:
    first = numbers.position
    start, items = numbers.read_lists(table_count)
    for item in np.flatnonzero(
        (items < 0) | (items >= variable_count) | (items != np.floor(items))
    )[:1]:
        table, index = locate_list_item(first, start, item)
        token = numbers.format_token(index)
        cause = f"variable {token} does not exist (there are {variable_count}, from 0)"
        raise numbers.make_error(index, f"table {table}: {cause}")
    if (table := len(start) - 1) < table_count:
        numbers.read_count(f"the scope of table {table}")
        raise numbers.make_unexpected_error(
            len(numbers.values), f"the rest of the scope of table {table}"
        )
    return start, items.astype(np.int64)


def _read_costs(numbers: NumberReader, cost_start: Ints, logarithms: bool) -> Floats:
    first = numbers.position
    start, entries = numbers.read_lists(len(cost_start) - 1)
    if not np.array_equal(start, cost_start):
        raise _make_size_error(numbers, first, start, cost_start)

    def make_entry_error(entry: int, cause: str) -> InputError:
        table, index = locate_list_item(first, start, entry)
        return numbers.make_error(
            index, f"table {table}: the entry {numbers.format_token(index)} is {cause}"
        )

    if logarithms:
        entries[entries == LOG_ZERO] = -np.inf
    else:
        out_of_range = None
        if numbers.has_extreme_values:
            out_of_range = np.flatnonzero(
                (np.abs(entries) < _SMALLEST_NORMAL) | (entries == np.inf)
            )
        with np.errstate(divide="ignore", invalid="ignore"):
            np.log(entries, out=entries)
        if out_of_range is not None:
            preceding_lengths = np.searchsorted(start, out_of_range, side="right")
            entries[out_of_range] = numbers.compute_logarithms()[
                first + out_of_range + preceding_lengths
            ]
    if not entries.max(initial=0) < np.inf:
        entry = int(np.argmin(entries < np.inf))
        raise make_entry_error(
            entry, "infinite" if entries[entry] > 0 else "a negative probability"
        )
    return np.subtract(0.0, entries, out=entries)  # not a negation, which would leave -0


def _make_size_error(
    numbers: NumberReader, first: int, start: Ints, cost_start: Ints
) -> InputError:
    """Return the error for the first table that has the wrong length or is truncated."""
    table = int(np.count_nonzero(np.cumprod(start == cost_start[: len(start)]))) - 1
    index, size = first + int(start[table]) + table, cost_start[table + 1] - cost_start[table]
    if index >= len(numbers.values):
        return numbers.make_unexpected_error(index, f"the size of table {table}")
    if table == len(start) - 1 and numbers.values[index] == size:
        entry = len(numbers.values) - index
        return numbers.make_unexpected_error(
            len(numbers.values), f"entry {entry} of {size} in table {table}"
        )
    hint = f" (or table {table - 1} has too few or too many)" if table else ""
    cause = (
        f"its size is given as {numbers.format_token(index)}, but its scope needs {size} entries"
    )
    return numbers.make_error(index, f"table {table}: {cause}{hint}")
