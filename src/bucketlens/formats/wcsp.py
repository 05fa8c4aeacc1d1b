"""Weighted CSPs: each function is a default cost and a list of tuples that differ from it."""

import re
from functools import cache, partial

import numpy as np

from bucketlens.exceptions import InputError
from bucketlens.formats.bounds import Bound
from bucketlens.formats.constraints import Constraint, append_constraints
from bucketlens.formats.numbers import NumberReader
from bucketlens.formats.paths import get_model_name
from bucketlens.formats.source import Source, quote_text, require_memory
from bucketlens.formats.structure import (
    TableErrorFactory,
    check_empty_domains,
    compute_cost_offsets,
    read_domains,
)
from bucketlens.formats.wcsp_keywords import Keywords, extract_keywords
from bucketlens.model.limits import MAX_TABLES, MAX_VARIABLES
from bucketlens.model.model import Model
from bucketlens.model.network import Network
from bucketlens.model.precision import measure_costs
from bucketlens.runtime.arrays import Floats, Ints, compute_offsets
from bucketlens.runtime.jit import compile_kernel

# Comments, then the problem's name. The name "c" is recognised by the four numbers after it.
_NAME = re.compile(rb"(?:\s++|#[^\r\n]*+|[cC](?!\S)(?!(?:[ \t]+\d+){4}\s)[^\r\n]*+)*+\S*")


def read_wcsp(source: Source) -> Model:
    name = _NAME.match(source.text)
    numbers = NumberReader(source, begin := name.end() if name else 0)
    keywords: Keywords = {}
    if numbers.end_offset < len(source.text):
        numeric_source, keywords = extract_keywords(numbers)
        numbers = NumberReader(numeric_source, begin)
    variable_count = numbers.read_count("the number of variables", MAX_VARIABLES)
    numbers.read_count("the largest domain size")
    function_count = numbers.read_count("the number of functions", MAX_TABLES)
    bound = _read_bound(numbers)
    sizes = numbers.values[numbers.position : numbers.position + variable_count]
    for k in np.flatnonzero(sizes < 0)[:1]:
        cause = f"variable {k} is an interval variable, which is not supported"
        raise numbers.make_error(numbers.position + k, cause)
    first_domain, domains = numbers.position, read_domains(numbers, variable_count)
    headers, bodies = _find_functions(numbers, function_count)

    def make_function_error(
        function: int, cause: str, error_type: type[InputError] = InputError
    ) -> InputError:
        return numbers.make_error(headers[function], f"function {function}: {cause}", error_type)

    values = numbers.values
    arities = np.abs(values[headers]).astype(np.int64)
    scope_start = compute_offsets(arities)
    scope_indices = np.arange(scope_start[-1]) + np.repeat(headers + 1 - scope_start[:-1], arities)
    variables = values[scope_indices]
    is_invalid = (
        (variables < 0) | (variables >= variable_count) | (variables != np.floor(variables))
    )
    for index in scope_indices[is_invalid][:1]:
        token = numbers.format_token(index)
        cause = f"variable {token} does not exist (there are {variable_count}, from 0)"
        raise make_function_error(int(np.searchsorted(headers, index)) - 1, cause)
    scopes = variables.astype(np.int64)
    domains = check_empty_domains(numbers, first_domain, domains, scopes)

    constraints, is_table = [], np.ones(function_count, np.bool_)
    for function, offset in _locate_keywords(source, numbers, bodies, keywords):
        scope = scopes[scope_start[function] : scope_start[function + 1]]
        make_error = partial(make_function_error, function)
        constraints.append(Constraint(*keywords[offset], scope, make_error))
        is_table[function] = False
    functions, bodies = np.flatnonzero(is_table), bodies[is_table]
    scope_start, scopes = compute_offsets(arities[is_table]), scopes[np.repeat(is_table, arities)]

    def make_table_error(table: int, cause: str, error_type: type[InputError]) -> InputError:
        return make_function_error(functions[table], cause, error_type)

    cost_start = compute_cost_offsets(domains, scope_start, scopes, make_table_error)
    require_memory(source.path, 9 * int(cost_start[-1]))
    network = Network(domains, scope_start, scopes, cost_start, np.empty(cost_start[-1]))

    _check_shared_domains(network, bodies, functions, make_table_error)
    table, index = _fill_tables(network, values, bodies, bound.cutoff)
    if table >= 0:
        function = functions[table]
        column = index - bodies[table]  # the default cost, the count, then the tuples
        is_cost = column == 0 or (column - 1) % (arities[function] + 1) == 0
        cause = (
            "the cost {} is negative" if is_cost else "value {} is outside its variable's domain"
        )
        raise numbers.make_error(
            index, f"function {function}: {cause.format(numbers.format_token(index))}"
        )
    bound.mask_forbidden_literals(network)
    network = append_constraints(source, network, constraints, bound)
    scale = measure_costs(network)
    return Model(
        network,
        np.full(variable_count, -1),
        get_model_name(source.path),
        bound=bound.to_float(network.costs, is_integral=scale.is_integral),
        has_rounded_costs=scale.has_large_costs,
    )


def _find_functions(numbers: NumberReader, function_count: int) -> tuple[Ints, Ints]:
    """Return the indices in `numbers.values` of each function's header and body.

    A body is a default cost, a tuple count and the tuples. Functions can share a body.
    """
    first = numbers.position
    headers, bodies, shared = np.zeros((3, min(function_count, len(numbers.values))), np.int64)
    function, numbers.position = _scan_functions(numbers.values, first, headers, bodies, shared)
    if function == function_count:
        numbers.check_end("the last function")
        return headers, bodies
    tail = numbers.values[numbers.position :]
    if len(tail) and tail[0] != np.floor(tail[0]):
        raise numbers.make_unexpected_error(numbers.position, f"the arity of function {function}")
    if len(tail) and len(tail) > (k := abs(tail[0]) + 2) and tail[int(k)] != np.floor(tail[int(k)]):
        raise numbers.make_unexpected_error(
            numbers.position + int(k), f"the tuple count of function {function}"
        )
    if len(tail) and len(tail) == abs(tail[0]) + 2 and tail[-1] == -1:
        if keyword := numbers.source.get_token(numbers.end_offset):
            cause = f"the global constraint {quote_text(keyword)} is not supported"
            raise numbers.make_error(numbers.position, f"function {function}: {cause}")
    elif (
        len(tail)
        and len(tail) > abs(tail[0]) + 2
        and (tuple_count := tail[int(abs(tail[0])) + 2]) < 0
    ):
        cause = f"no shared table {-tuple_count:.0f} of its arity comes before it"
        raise numbers.make_error(numbers.position, f"function {function}: {cause}")
    raise numbers.make_unexpected_error(len(numbers.values), f"the rest of function {function}")


def _locate_keywords(
    source: Source, numbers: NumberReader, bodies: Ints, keywords: Keywords
) -> list[tuple[int, int]]:
    """Return the function index and the byte offset of each of `keywords`."""
    if not keywords:
        return []
    functions = np.flatnonzero(numbers.values[bodies] == -1)
    offsets = numbers.compute_offsets()[bodies[functions] + 1].tolist()
    for offset in sorted(keywords.keys() - offsets)[:1]:
        raise source.make_unexpected_error(offset, "a number (a keyword follows a scope and -1)")
    return [pair for pair in zip(functions.tolist(), offsets, strict=True) if pair[1] in keywords]


def _read_bound(numbers: NumberReader) -> Bound:
    """Read the upper bound, and record the literals of the costs near it."""
    if not numbers.remaining_count or numbers.values[numbers.position] < 0:
        raise numbers.make_unexpected_error(numbers.position, "the upper bound")
    get_offsets, get_token = cache(numbers.compute_offsets), numbers.source.get_number
    bound = Bound(get_token(numbers.find_offset(numbers.position)))
    numbers.position = first = numbers.position + 1
    bound.record_literals(numbers.values[first:], lambda k: get_token(get_offsets()[first + k]))
    return bound


def _check_shared_domains(
    network: Network, bodies: Ints, functions: Ints, make_table_error: TableErrorFactory
) -> None:
    """Raise `InputError` if tables with equal `bodies` have different domain sizes.

    `functions` has each table's function index in the file.
    """
    domains, scope_start, scopes, _, _ = network
    _, first_indices, groups = np.unique(bodies, return_index=True, return_inverse=True)
    if len(first_indices) < len(bodies):
        sources = first_indices[groups]
        shifts = np.repeat(scope_start[sources] - scope_start[:-1], np.diff(scope_start))
        differs = domains[scopes] != domains[scopes[np.arange(len(scopes)) + shifts]]
        for k in np.flatnonzero(differs)[:1]:
            table = int(np.searchsorted(scope_start, k, side="right")) - 1
            function = functions[sources[table]]
            cause = f"it shares the table of function {function}, whose domain sizes differ"
            raise make_table_error(table, cause, InputError)


@compile_kernel
def _scan_functions(
    values: Floats, index: int, headers: Ints, bodies: Ints, shared: Ints
) -> tuple[int, int]:
    """Scan `values` from `index`, and write each function's indices to `headers` and `bodies`.

    `shared` receives the functions that define shared tables. Returns the number of complete
    functions and the index reached.
    """
    shared_count = 0
    for function in range(len(headers)):
        if index >= len(values) or index + abs(values[index]) + 2 >= len(values):
            return function, index
        arity = int(abs(values[index]))
        body = index + arity + 1
        tuple_count, end = values[body + 1], body + 2
        if arity != abs(values[index]) or tuple_count != np.floor(tuple_count):
            return function, index
        if tuple_count < 0:
            if (
                -tuple_count > shared_count
                or abs(values[headers[shared[int(-tuple_count) - 1]]]) != arity
            ):
                return function, index
            body = bodies[shared[int(-tuple_count) - 1]]
        elif end + tuple_count * (arity + 1) > len(values):
            return function, index
        else:
            end += int(tuple_count) * (arity + 1)
        if values[index] < 0:
            shared[shared_count] = function
            shared_count += 1
        headers[function], bodies[function], index = index, body, end
    return len(headers), index


@compile_kernel
def _fill_tables(network: Network, values: Floats, bodies: Ints, cutoff: float) -> tuple[int, int]:
    """Expand the `bodies` in `values` into `network.costs`. Costs from `cutoff` become infinite.

    Returns the function and the index of the first out-of-range number, or (-1, 0).
    """
    domains, scope_start, scopes, cost_start, costs = network
    for function in range(len(bodies)):
        i = bodies[function]
        if values[i] < 0:
            return function, i
        for k in range(cost_start[function], cost_start[function + 1]):
            costs[k] = values[i] if values[i] < cutoff else np.inf
        i += 2
        for _ in range(int(values[i - 1])):
            entry = 0
            for k in range(scope_start[function], scope_start[function + 1]):
                if not 0 <= values[i] < domains[scopes[k]] or values[i] != int(values[i]):
                    return function, i
                entry = entry * domains[scopes[k]] + int(values[i])
                i += 1
            if values[i] < 0:
                return function, i
            costs[cost_start[function] + entry] = values[i] if values[i] < cutoff else np.inf
            i += 1
    return -1, 0
