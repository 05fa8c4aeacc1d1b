"""Elimination orderings, as bucketlens and other tools write them."""

from dataclasses import replace
from pathlib import Path
from typing import get_args

import numpy as np

from bucketlens.exceptions import InputError
from bucketlens.formats.dialect_names import OrderingFormat
from bucketlens.formats.numbers import NumberReader
from bucketlens.formats.source import Source
from bucketlens.model.auxiliary import insert_auxiliary_variables
from bucketlens.model.model import Model, check_model
from bucketlens.runtime.arrays import Ints

_PUNCTUATION = bytes.maketrans(b",[]", b"   ")  # to accept a printed Python list


def read_ordering(path: str | Path, model: Model, dialect: OrderingFormat | None = None) -> Ints:
    """Read an elimination ordering for `model` from the file at `path`.

    `dialect` is "plain" (the default), "daoopt", "pygms" or "toulbar2"; see docs/formats.md. The
    file may omit observed and single-valued variables, and all the auxiliary ones.

    Returns the variable indices of `model`, with the first eliminated variable first. Raises
    `InputError` if the file cannot be read, if a variable is unknown, repeated or missing, or if
    `dialect` is invalid.
    """
    check_model(model)
    if dialect is not None and dialect not in get_args(OrderingFormat):
        raise InputError(f"{dialect!r} is not one of {', '.join(get_args(OrderingFormat))}")
    source = Source.load(path)
    numbers = NumberReader(replace(source, text=source.text.translate(_PUNCTUATION)))
    indices = numbers.read_remaining_integers("a variable index")
    free_variables = np.flatnonzero((model.evidence < 0) & (model.domains > 1))
    has_count = len(indices) > 0 and indices[0] == len(indices) - 1

    # daoopt renumbers the variables that it keeps, and also accepts the file's own numbering.
    scope_variables = np.intersect1d(free_variables, model.network.scopes)

    hint = ""
    if has_count and dialect is None:
        hint = "; if the first number is a count, name the ordering format: pygms or daoopt"
        if source.text.lstrip().startswith(b"#") and indices[0] in (
            len(free_variables),
            len(scope_variables),
        ):
            raise numbers.make_error(
                0, "this looks like daoopt's ordering: name the ordering format"
            )
    first = int(dialect in ("daoopt", "pygms"))
    if first and not has_count:
        cause = f"a {dialect} ordering starts with the count of the variables that follow"
        raise numbers.make_error(0, cause)

    numbering, indices = np.arange(model.variable_count), indices[first:]
    if dialect == "daoopt" and len(indices) != model.variable_count:
        numbering = scope_variables if len(indices) == len(scope_variables) else free_variables
    for k in np.flatnonzero((indices < 0) | (indices >= len(numbering)))[:1]:
        cause = f"does not exist (there are {len(numbering)}, from 0){hint}"
        raise numbers.make_error(first + k, f"variable {numbers.format_token(first + k)} {cause}")
    ordering = numbering[indices.astype(np.int64)]
    for k in np.setdiff1d(np.arange(len(ordering)), np.unique(ordering, return_index=True)[1])[:1]:
        raise numbers.make_error(first + k, f"variable {indices[k]:.0f} is listed twice{hint}")
    if numbering is scope_variables:
        ordering = np.concatenate([np.setdiff1d(free_variables, scope_variables), ordering])
    ordering = insert_auxiliary_variables(model.network, model.auxiliary_count, ordering)
    for variable in np.setdiff1d(free_variables, ordering)[:1]:
        cause = (
            f"variable {np.searchsorted(numbering, variable)} is missing from the ordering{hint}"
        )
        raise numbers.make_error(max(0, len(numbers.values) - 1), cause)
    return ordering
