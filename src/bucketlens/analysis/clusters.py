"""The location of errors in the pseudo-tree."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from bucketlens.analysis.bucket_tree import BucketTree, ErrorKind
from bucketlens.analysis.tables import Row
from bucketlens.runtime.arrays import Floats, Ints, Mask


class Cluster(NamedTuple):
    """Buckets joined by pseudo-tree edges."""

    top_variable: int
    top_depth: int
    buckets: int
    longest_path: int  # buckets on a downward path: the look-ahead depth that spans the cluster
    total_error: float


def mark_significant(means: Floats, significance: float) -> Mask:
    """The nodes whose mean error is at least the fraction `significance` of the largest."""
    is_significant: Mask = (means > 0) & (means >= significance * means.max())
    return is_significant


def find_clusters(tree: BucketTree, means: Floats, members: Mask) -> list[Cluster]:
    """The connected groups of `members`, by descending sum of `means`."""
    tops: dict[int, int] = {}
    groups: dict[int, list[int]] = {}
    for node in np.flatnonzero(members).tolist():
        tops[node] = tops.get(int(tree.parent[node]), node)
        groups.setdefault(tops[node], []).append(node)
    clusters = [
        Cluster(
            int(tree.variable[top]),
            int(tree.depth[top]),
            len(nodes),
            int(tree.depth[nodes].max() - tree.depth[top]) + 1,
            float(means[nodes].sum()),
        )
        for top, nodes in groups.items()
    ]
    return sorted(clusters, key=lambda cluster: -cluster.total_error)


def tabulate_clusters(tree: BucketTree, error: ErrorKind, significance: float) -> pd.DataFrame:
    means = tree[f"{error}_mean"]
    clusters = find_clusters(tree, means, mark_significant(means, significance))
    return pd.DataFrame(clusters, columns=Cluster._fields)


def tabulate_depths(buckets: pd.DataFrame, error: ErrorKind) -> pd.DataFrame:
    """A row for each depth of one run's `buckets`, with counts and the sum of mean errors."""
    means = buckets[f"{error}_mean"]
    columns = {"buckets": 1, "partitioned": buckets["mini_buckets"] > 1, "coloured": means > 0}
    table = pd.DataFrame(columns | {"total_error": means})
    return table.groupby(buckets["depth"]).sum().reset_index()


def locate_errors(tree: BucketTree, error: ErrorKind, significance: float) -> Row:
    """Counts of buckets, and depths from 0 at the top. None means that there is no such bucket."""
    means = tree[f"{error}_mean"]
    partitioned, coloured = tree["mini_buckets"] > 1, means > 0
    significant = mark_significant(means, significance)
    clusters = find_clusters(tree, means, significant)
    widths = tree["pseudo_width"][partitioned]
    return {
        "white": len(tree) - 1 - int(partitioned.sum()),  # not partitioned
        "grey": int((partitioned & ~coloured).sum()),  # partitioned, with no finite error
        "coloured": int(coloured.sum()),
        "chained": sum(c.buckets for c in find_clusters(tree, means, coloured) if c.buckets > 1),
        "sampled": int(tree["sampled"].sum()),
        "infinite": int((tree["infinite_entries"] > 0).sum()),
        "partitioned_leaves": int((partitioned & (tree.size == 1)).sum()),
        "significant": int(significant.sum()),
        "clusters": len(clusters),
        "largest_cluster": max((cluster.buckets for cluster in clusters), default=0),
        "longest_path": max((cluster.longest_path for cluster in clusters), default=0),
        "first_partitioned_depth": _find_minimum(tree.depth[partitioned]),
        "first_significant_depth": _find_minimum(tree.depth[significant]),
        "median_pseudo_width": float(np.median(widths)) if widths.size else None,
        "max_pseudo_width": int(widths.max()) if widths.size else None,
    }


def _find_minimum(values: Ints) -> int | None:
    return int(values.min()) if values.size else None
