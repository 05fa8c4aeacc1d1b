"""Quadratic pseudo-Boolean objectives, as toulbar2 reads them: a sparse symmetric matrix."""

import sys

import numpy as np

from bucketlens.formats.numbers import NumberReader
from bucketlens.formats.paths import get_model_name
from bucketlens.formats.source import Source, require_memory
from bucketlens.model.limits import MAX_TABLES, MAX_VARIABLES
from bucketlens.model.model import Model
from bucketlens.model.network import Network
from bucketlens.model.precision import measure_costs
from bucketlens.runtime.arrays import Floats, Ints, compute_offsets

_MAX_COEFFICIENT = sys.float_info.max / 2


def read_qpbo(source: Source) -> Model:
    numbers = NumberReader(source)
    variable_count, has_spins = _read_signed_count(
        numbers, "the number of variables", MAX_VARIABLES
    )
    term_count, maximise = _read_signed_count(numbers, "the number of terms", MAX_TABLES)
    pairs, coefficients = _read_terms(numbers, term_count, variable_count)
    require_memory(source.path, 128 * term_count)

    # A diagonal term is linear. Any other also stands for its transpose, so it counts twice.
    values = np.array([1.0, -1.0] if has_spins else [0.0, 1.0])
    arities = 1 + (pairs[:, 0] != pairs[:, 1]).astype(np.int64)
    unit_tables = np.array([np.tile(values, 2), 2 * np.outer(values, values).ravel()])
    tables = unit_tables[arities - 1] * (-coefficients if maximise else coefficients)[:, None]
    network = Network(
        np.full(variable_count, 2),
        compute_offsets(arities),
        pairs[np.arange(2) < arities[:, None]],
        compute_offsets(2 * arities),
        tables[np.arange(4) < 2 * arities[:, None]] + 0.0,  # the sum turns -0 into 0
    )
    return Model(
        network,
        np.full(variable_count, -1),
        get_model_name(source.path),
        maximise=maximise,
        value_names=(("+1", "-1"),) * variable_count if has_spins else None,
        has_rounded_costs=measure_costs(network).has_large_costs,
    )


def _read_signed_count(numbers: NumberReader, description: str, limit: int) -> tuple[int, bool]:
    """Read an integer. Return its magnitude and whether it is negative."""
    value = numbers.values[numbers.position : numbers.position + 1]
    is_negative = bool((value < 0).any())
    np.abs(value, out=value)
    return numbers.read_count(description, limit), is_negative


def _read_terms(numbers: NumberReader, count: int, variable_count: int) -> tuple[Ints, Floats]:
    """Read `count` terms, which end the file. Return their 0-based variables and coefficients."""
    first, complete_count = numbers.position, min(count, numbers.remaining_count // 3)
    numbers.position += 3 * complete_count
    terms = numbers.values[first : numbers.position].reshape(-1, 3)
    pairs, coefficients = terms[:, :2], terms[:, 2]
    is_invalid = np.column_stack(
        [
            (pairs < 1) | (pairs > variable_count) | (pairs != np.floor(pairs)),
            np.abs(coefficients) > _MAX_COEFFICIENT,
        ]
    )
    for k in np.flatnonzero(is_invalid)[:1]:
        token = numbers.format_token(first + k)
        cause = (
            f"the coefficient {token} is past the range of float64"
            if k % 3 == 2
            else f"variable {token} does not exist (there are {variable_count}, from 1)"
        )
        raise numbers.make_error(first + k, f"term {k // 3 + 1}: {cause}")
    if complete_count < count:
        raise numbers.make_unexpected_error(
            len(numbers.values), f"the 3 numbers of term {complete_count + 1} of {count}"
        )
    numbers.check_end(f"the header's {count} terms")
    return pairs.astype(np.int64) - 1, coefficients
