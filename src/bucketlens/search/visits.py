"""Statistics of the bucket errors and look-ahead results at the nodes that a search visited."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bucketlens.bucket_error.errors import Moments
from bucketlens.bucket_error.moments import (
    RUNNING_MOMENTS,
    compute_errors,
    finalise_moments,
    merge_moments,
)
from bucketlens.ordering.pseudo_tree import PseudoTree
from bucketlens.runtime.arrays import Ints
from bucketlens.runtime.jit import compile_inline

VISIT_STATISTICS = np.dtype(
    [
        ("absolute", RUNNING_MOMENTS),
        ("relative", RUNNING_MOMENTS),
        ("infinite", "i8"),
        ("looked", "i8"),
        ("reordered", "i8"),
        ("pruned", "i8"),
        ("rows", "i8"),  # read by look-ahead
    ]
)


@dataclass(frozen=True, eq=False)
class Visits:
    """The errors that a search encountered, as arrays indexed by node of `tree`.

    `count` is the number of OR nodes opened, and `infinite` the number of those with infinite
    error. `absolute` and `relative` are the moments of the finite errors. `looked` counts
    look-ahead calls, `reordered` those that changed the best value, and `pruned` the values that
    they pruned. Search does not enter a subtree without a partitioned bucket.
    """

    tree: PseudoTree
    count: Ints  # OR nodes opened
    infinite: Ints  # of those, with infinite error
    absolute: Moments
    relative: Moments
    looked: Ints  # look-ahead calls
    reordered: Ints  # those that changed the best value
    pruned: Ints  # values that they pruned


def summarise_visits(tree: PseudoTree, open_count: Ints, visit_statistics: NDArray[Any]) -> Visits:
    return Visits(
        tree,
        open_count.copy(),
        visit_statistics["infinite"].copy(),
        finalise_moments(visit_statistics["absolute"]),
        finalise_moments(visit_statistics["relative"]),
        *(visit_statistics[name].copy() for name in ("looked", "reordered", "pruned")),
    )


@compile_inline
def record_visit(statistics: Any, min_cost: float, message_sum: float) -> None:
    """Add to `statistics` the error in the current context: the minimum reduced cost `min_cost`."""
    error, relative = compute_errors(message_sum + min_cost, message_sum)
    if error == math.inf:
        statistics.infinite += 1
    if error < math.inf:
        merge_moments(statistics.absolute, 1, error, 0.0, error)
    if relative < math.inf:
        merge_moments(statistics.relative, 1, relative, 0.0, relative)
