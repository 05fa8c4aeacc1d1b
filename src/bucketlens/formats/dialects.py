"""The table layouts of pgmpy's and pyAgrum's UAI files, which differ from the standard one."""

import math
import re
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from bucketlens.exceptions import InputError
from bucketlens.formats.dialect_names import UaiDialect
from bucketlens.formats.source import Source
from bucketlens.model.network import Network
from bucketlens.runtime.arrays import Floats
from bucketlens.runtime.jit import compile_kernel

Layout = list[list[int]]  # for each table, its variables from the slowest to the fastest

_ROW_TOLERANCE = 0.02  # pgmpy accepts rows that sum to within 0.01 of 1
_NAMED_SCOPE = re.compile(rb"\d[ \t]{3}#[ \t][^\r\n]+")
_INDENTED_TABLE = re.compile(rb"[\r\n]\d+[ \t]*[\r\n]+[ \t]{2}[\d.]")
_MARKOV_SIGNATURE = re.compile(rb"#[ \t]*nbr[ \t]+(?:nodes|factors)", re.IGNORECASE)
_LISTED_VARIABLES = re.compile(rb"#[ \t]*\{([\d, \t]*)\}")


def apply_dialect(
    source: Source, network: Network, dialect: UaiDialect | None, *, is_bayes: bool
) -> Network:
    """Transpose the tables of `network` from the layout of `dialect` to the standard layout.

    If `dialect` is None, pgmpy's layout is detected from row sums, and a file with pyAgrum's
    signature raises `InputError` if its layout affects the costs.
    """
    if dialect is None:
        if (offset := _find_pyagrum_signature(source, network, is_bayes)) is not None:
            transposed = _transpose_tables(network, _get_pyagrum_layout(source, network, is_bayes))
            if not np.array_equal(transposed.costs, network.costs):
                raise source.make_error(
                    offset,
                    "this looks like pyAgrum's file, whose table layout is not the standard one: "
                    "pass --dialect pyagrum, or --dialect standard (`dialect` in Python or config)",
                )
        elif is_bayes and _has_pgmpy_layout(network):
            dialect = "pgmpy"
            source.notices.append(
                f"{source.path}: read in pgmpy's table layout, the only one in which its rows sum "
                "to 1; --dialect standard overrides this"
            )
    if dialect == "pyagrum":
        return _transpose_tables(network, _get_pyagrum_layout(source, network, is_bayes))
    if dialect == "pgmpy" and is_bayes:  # its MARKOV files are standard
        return _transpose_tables(network, [scope[::-1] for scope in _iterate_scopes(network)])
    return network


def _find_pyagrum_signature(source: Source, network: Network, is_bayes: bool) -> int | None:
    """Return the offset of pyAgrum's signature in `source`, or None.

    The spacing must match exactly, because standard files also have comments after scopes.
    """
    if b"#" not in source.text:
        return None
    if not is_bayes:
        match = _MARKOV_SIGNATURE.search(source.text)
        return match.start() if match else None
    offsets = [match.start() for match in _NAMED_SCOPE.finditer(source.text)]
    if len(offsets) != len(network.scope_start) - 1 or not offsets:
        return None
    is_indented = len(_INDENTED_TABLE.findall(source.text, offsets[-1])) == len(offsets)
    return offsets[0] if is_indented else None


def _get_pyagrum_layout(source: Source, network: Network, is_bayes: bool) -> Layout:
    scopes = list(_iterate_scopes(network))
    if is_bayes:  # the child varies fastest, then the first parent, the second, and so on
        return [scope[-2::-1] + scope[-1:] for scope in scopes]
    matches = list(_LISTED_VARIABLES.finditer(source.text))
    if len(matches) != len(scopes):
        raise InputError(
            f"{source.path}: pyAgrum gives each table's layout in a `# {{a, b}}` comment, but "
            f"{len(matches)} of {len(scopes)} have one: save it again, or pass --dialect standard"
        )
    layout = []
    for table, (scope, match) in enumerate(zip(scopes, matches, strict=True)):
        tokens = match[1].replace(b",", b" ").decode().split()
        if sorted(tokens) != sorted(map(str, scope)):
            cause = f"table {table}: pyAgrum's comment does not list the variables of its scope"
            raise source.make_error(match.start(), cause)
        layout.append([int(token) for token in reversed(tokens)])
    return layout


def _has_pgmpy_layout(network: Network) -> bool:
    """Return whether rows sum to 1 in pgmpy's layout, with clearly less error than otherwise."""
    standard_errors, pgmpy_errors = np.zeros((2, len(network.scope_start) - 1))
    if not _measure_row_errors(network, standard_errors, pgmpy_errors):
        return False
    return bool(
        (standard_errors > 10 * pgmpy_errors + 1e-6).any()
        and not (pgmpy_errors > 10 * standard_errors + 1e-6).any()
    )


@compile_kernel
def _measure_row_errors(network: Network, standard_errors: Floats, pgmpy_errors: Floats) -> bool:
    """Write each table's maximum |row sum - 1| to `standard_errors` and `pgmpy_errors`.

    Returns False as soon as a pgmpy error exceeds `_ROW_TOLERANCE`.
    """
    domains, scope_start, scopes, cost_start, costs = network
    for table in range(len(standard_errors)):
        begin, end = cost_start[table], scope_start[table + 1]
        value_count = domains[scopes[end - 1]] if end > scope_start[table] else 1
        row_count = (cost_start[table + 1] - begin) // value_count
        for row in range(row_count):
            contiguous_sum = strided_sum = 0.0
            for value in range(value_count):
                contiguous_sum += math.exp(-costs[begin + row * value_count + value])
                strided_sum += math.exp(-costs[begin + row + value * row_count])
            standard_errors[table] = max(standard_errors[table], abs(contiguous_sum - 1))
            pgmpy_errors[table] = max(pgmpy_errors[table], abs(strided_sum - 1))
            if pgmpy_errors[table] > _ROW_TOLERANCE:
                return False
    return True


def _transpose_tables(network: Network, layout: Layout) -> Network:
    """Reorder each table's entries from `layout` to the order of its scope."""
    costs, spans = network.costs.copy(), pairwise(network.cost_start.tolist())
    for scope, axes, (begin, end) in zip(_iterate_scopes(network), layout, spans, strict=True):
        if axes != scope:
            axes = [variable for variable in axes if network.domains[variable] > 1]
            order = [axes.index(variable) for variable in scope if variable in axes]
            table = network.costs[begin:end].reshape(network.domains[axes])
            costs[begin:end] = table.transpose(order).ravel()
    return network._replace(costs=costs)


def _iterate_scopes(network: Network) -> Iterator[list[int]]:
    variables = network.scopes.tolist()
    return (variables[begin:end] for begin, end in pairwise(network.scope_start.tolist()))
