"""The entries of one bucket's error function."""

from dataclasses import dataclass

import numpy as np

from bucketlens.bucket_error.evaluation import DEFAULT_SAMPLES, evaluate_buckets
from bucketlens.minibucket.elimination import Heuristic
from bucketlens.runtime.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class ErrorTable:
    """The entries of one bucket's error function, as returned by `error_table`.

    `absolute` and `relative` hold each entry's error: NaN if the entry is dead or the error is
    undefined, and infinity if only the exact message is infinite. Unless `sampled` is true, they
    cover every assignment of the variables in `scope`, with the last varying fastest.
    """

    scope: Ints
    sampled: bool
    absolute: Floats
    relative: Floats


def error_table(
    heuristic: Heuristic, variable: int, *, samples: int = DEFAULT_SAMPLES, seed: int = 0
) -> ErrorTable:
    """Return the `ErrorTable` of the bucket of `variable` (an index) in `heuristic`.

    The entries are those that `evaluate_errors` evaluates with the same `samples` and `seed`.

    Raises `InputError` if `variable` has no bucket or `samples` is below 1, and `LimitError` if
    `samples` exceeds 10¹².
    """
    tree = heuristic.plan.tree
    tasks = evaluate_buckets(
        heuristic, np.array([tree.node(variable)]), samples, seed, store_errors=True
    )
    absolute, relative = tasks.stored_errors.reshape(2, -1)
    return ErrorTable(tree.variable[tasks.scopes.items], bool(tasks.sampled[0]), absolute, relative)
