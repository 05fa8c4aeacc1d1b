"""Max-SAT in the DIMACS formats: CNF, and WCNF with or without a `p` line."""

import math
import re
from dataclasses import replace
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from bucketlens.exceptions import InputError, LimitError
from bucketlens.formats.clauses import Clauses, build_clause_network
from bucketlens.formats.numbers import NumberReader, find_first_token
from bucketlens.formats.paths import get_format_suffix, get_model_name
from bucketlens.formats.source import Source
from bucketlens.model.limits import MAX_TABLES, MAX_VARIABLES
from bucketlens.model.model import Model
from bucketlens.model.precision import EXACT_INTEGER_LIMIT, measure_costs
from bucketlens.runtime.arrays import Floats, Ints, Mask

# Each pattern starts with its letter, not the look-behind, which makes the search much faster.
_COMMENT_MARK = re.compile(rb"[cC](?<![^\r\n].)")  # no space need follow it, as in `c{`
_HARD_MARK = re.compile(rb"[hH](?<!\S.)(?!\S)")
_HEADER = re.compile(rb"p[ \t]+(w?)cnf(?!\S)([^\r\n]*)", re.IGNORECASE)
_SATLIB_TRAILER = re.compile(rb"%(?:[\s0]++|#[^\r\n]*+)*+")
_RELATIVE_ERROR = 2.0**-44  # of parsing and adding weights


class _Header(NamedTuple):
    end_offset: int
    is_weighted: bool = True
    variable_count: int | None = None
    clause_count: int | None = None
    top: str = "inf"  # the smallest weight of a hard clause


def read_dimacs(source: Source) -> Model:
    # The scanner reads the replacements. They change no line number.
    source = replace(source, text=_HARD_MARK.sub(b"inf", _COMMENT_MARK.sub(b"#", source.text)))
    header = _read_header(source)
    numbers = NumberReader(source, header.end_offset)
    values, is_last = numbers.values, _find_terminators(numbers.values, header.is_weighted)
    ends = np.flatnonzero(is_last)
    starts = np.append(0, ends + 1)
    is_literal = ~is_last
    if header.is_weighted:
        is_literal[starts[starts < len(values)]] = False
    max_variable = _check_literals(numbers, is_literal, header.variable_count)
    _check_end(numbers, starts, header.clause_count)
    starts = starts[:-1]

    def make_clause_error(clause: int, cause: str, error_type: type[InputError]) -> InputError:
        return numbers.make_error(starts[clause], f"clause {clause + 1}: {cause}", error_type)

    weights = (
        _read_weights(numbers, starts, header.top) if header.is_weighted else np.ones(len(ends))
    )
    lengths = ends - starts - header.is_weighted
    clauses = Clauses(lengths, values[is_literal].astype(np.int64), weights)
    variable_count = header.variable_count or max_variable
    network = build_clause_network(source, clauses, variable_count, make_clause_error)
    return Model(
        network,
        np.full(len(network.domains), -1),
        get_model_name(source.path),
        has_rounded_costs=measure_costs(network).has_large_costs,
        auxiliary_count=len(network.domains) - variable_count,
    )


def _read_header(source: Source) -> _Header:
    begin = find_first_token(source)
    if not (match := _HEADER.match(source.text, begin)):
        is_optional = get_format_suffix(source.path) == ".wcnf"
        if is_optional and source.get_token(begin).lower() not in ("", "p"):
            return _Header(begin)
        expected = "'p wcnf' or a clause" if is_optional else "'p cnf'"
        raise source.make_unexpected_error(begin, expected)
    # Only the line break tells `top` from the first clause's weight.
    numbers = NumberReader(replace(source, text=source.text[: match.end()]), match.start(2))
    if numbers.remaining_count < 2:
        raise source.make_error(begin, "the 'p' line needs the numbers of variables and clauses")
    header = _Header(
        match.end(),
        bool(match[1]),
        numbers.read_count("the number of variables", MAX_VARIABLES),
        numbers.read_count("the number of clauses", MAX_TABLES),
    )
    if header.is_weighted and numbers.remaining_count:
        if numbers.values[2] <= 0:
            raise numbers.make_unexpected_error(2, "a positive weight for hard clauses")
        header = header._replace(top=numbers.source.get_number(numbers.find_offset(2)))
        numbers.position += 1
    if numbers.remaining_count or numbers.end_offset < match.end():
        raise numbers.make_unexpected_error(numbers.position, "the end of the 'p' line")
    return header


def _find_terminators(values: Floats, is_weighted: bool) -> Mask:
    """Return whether each of `values` is the 0 that ends a clause."""
    is_zero: Mask = values == 0
    if is_weighted:  # consecutive zeros alternate between a terminator and a weight
        zeros = np.append(-1, np.flatnonzero(is_zero))  # as if a clause ended before the file
        run_starts = np.maximum.accumulate(np.where(np.diff(zeros, prepend=-3) > 1, zeros, -1))
        is_zero[zeros[(zeros - run_starts) % 2 == 1]] = False
    return is_zero


def _check_literals(numbers: NumberReader, is_literal: Mask, variable_count: int | None) -> int:
    """Raise `InputError` for the first invalid literal. Return the largest variable number."""
    variables = np.abs(numbers.values, where=is_literal, out=np.zeros(len(is_literal)))
    limit = MAX_VARIABLES if variable_count is None else variable_count
    for index in np.flatnonzero((variables > limit) | (variables != np.floor(variables)))[:1]:
        if math.isinf(variables[index]):
            raise numbers.make_error(index, "expected a literal or 0, found a hard clause's mark")
        if not variables[index].is_integer():
            raise numbers.make_unexpected_error(index, "a literal or 0")
        literal = f"the literal {numbers.format_token(index)}"
        if variable_count is None:
            cause = f"{literal} exceeds the limit of {limit:,} variables"
            raise numbers.make_error(index, cause, LimitError)
        raise numbers.make_error(index, f"{literal} exceeds the 'p' line's {limit} variables")
    return int(variables.max(initial=0))


def _check_end(numbers: NumberReader, starts: Ints, clause_count: int | None) -> None:
    """Raise `InputError` unless the file ends after `clause_count` complete clauses.

    `starts` has the index of each complete clause, and then the index that follows them.
    """
    text, end, found_count = numbers.source.text, len(numbers.values), len(starts) - 1
    if clause_count is not None and clause_count <= found_count and starts[clause_count] < end:
        cause = f"the 'p' line declares {clause_count} clauses, but more follow"
        raise numbers.make_error(starts[clause_count], cause)
    if starts[-1] < end:
        raise numbers.make_unexpected_error(end, f"a literal or 0 in clause {found_count + 1}")
    if clause_count is not None and found_count < clause_count:
        raise numbers.make_unexpected_error(end, f"clause {found_count + 1} of {clause_count}")
    if numbers.end_offset < len(text) and not _SATLIB_TRAILER.fullmatch(text, numbers.end_offset):
        expected = "a clause" if clause_count is None else "the end of the file"
        raise numbers.make_unexpected_error(end, expected)


def _read_weights(numbers: NumberReader, starts: Ints, top: str) -> Floats:
    """Return the weights at the indices `starts`, with infinity for those of at least `top`."""
    source, weights, threshold = numbers.source, numbers.values[starts], float(top)
    for index in starts[weights < 0][:1]:
        raise numbers.make_error(index, f"the weight {numbers.format_token(index)} is negative")
    is_hard = weights >= threshold
    if EXACT_INTEGER_LIMIT <= threshold < math.inf:  # float64 may round a soft weight up to `top`
        is_near = np.abs(weights / threshold - 1) < _RELATIVE_ERROR
        tokens = [*map(source.get_number, numbers.compute_offsets()[starts[is_near]].tolist())]
        is_hard_by_token = {token: Decimal(token) >= Decimal(top) for token in set(tokens)}
        is_hard[is_near] = [is_hard_by_token[token] for token in tokens]
    with np.errstate(over="ignore"):
        soft_total = weights[~is_hard].sum()
    if soft_total >= EXACT_INTEGER_LIMIT:  # `top` is often the exact total plus 1
        soft_total *= 1 - _RELATIVE_ERROR
    if threshold <= soft_total < math.inf:
        source.notices.append(
            f"{source.path}: the soft weights add up to the hard weight, {top}, or more; "
            "such a total is allowed here, but toulbar2 forbids it"
        )
    return np.where(is_hard, math.inf, weights)
