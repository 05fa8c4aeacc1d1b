"""Arrays by pseudo-tree node as named columns, for DataFrames and JSON alike."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from bucketlens.model.model import Model
from bucketlens.ordering.pseudo_tree import PseudoTree

MOMENTS = ("mean", "variance", "max", "standard_error")
BUCKET_COUNTS = (
    "mini_buckets",
    "pseudo_width",
    "entries",
    "sampled",
    "dead_entries",
    "infinite_entries",
    "undefined_entries",
)
VISIT_COUNTS = ("count", "infinite", "looked", "reordered", "pruned")


def tabulate_tree(tree: PseudoTree, model: Model | None) -> dict[str, Any]:
    """Return the columns that identify each node of `tree` but the virtual root."""
    variables, parents = tree.variable[1:], tree.variable[tree.parent[1:]]
    return {
        "variable": variables,
        "name": np.array([*map(model.get_variable_name if model else str, variables)], object),
        "parent": np.where(parents < 0, np.array(None), parents),
        "depth": tree.depth[1:],
        "node": np.arange(1, len(tree)),
        "domain_size": tree.domain[1:],
    }


def tabulate_nodes(measures: Any, counts: Iterable[str], model: Model | None) -> dict[str, Any]:
    """Return columns with a value for each node of `measures.tree` but the virtual root.

    `measures` is a `BucketErrors` or a `Visits`, and `counts` names its arrays to include.
    """
    columns = tabulate_tree(measures.tree, model)
    columns |= {name: getattr(measures, name)[1:] for name in counts}
    for error in ("absolute", "relative"):
        moments = getattr(measures, error)
        columns |= {f"{error}_{name}": getattr(moments, name)[1:] for name in ("count", *MOMENTS)}
    return columns
