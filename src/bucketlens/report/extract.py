"""The part of a pseudo-tree that shows its chains of error and still fits on a page."""

from bisect import bisect_left
from typing import NamedTuple

import numpy as np

from bucketlens.analysis.bucket_tree import BucketTree
from bucketlens.report.layout import compute_layout, compute_rows
from bucketlens.runtime.arrays import Floats, Ints

MAX_ROWS = 38


class Extract(NamedTuple):
    """A small tree of items. Each is one node of the pseudo-tree, or several folded together."""

    parent: Ints
    node: Ints  # -1 for a fold
    folded: Ints  # buckets in the fold
    folded_errors: Ints  # those of them with error


def find_extract(
    tree: BucketTree, means: Floats, max_columns: int, max_rows: int = MAX_ROWS
) -> Extract:
    """Keep the largest error, then as many others as fit, ranked with their neighbours' errors.

    Counting neighbours keeps chains whole, where the errors alone would pick scattered buckets.
    """
    largest_child = np.zeros(len(tree))
    np.maximum.at(largest_child, tree.parent[1:], means[1:])
    rank = np.where(means > 0, means + means[tree.parent.clip(0)] + largest_child, 0)
    rank[means.argmax()] = np.inf
    ranked = np.argsort(-rank, kind="stable")[
        : min(np.count_nonzero(means), max_rows * max_columns)
    ]

    def is_too_large(count: int) -> bool:
        parent = _fold_tree(tree, means, ranked[:count]).parent
        is_too_tall = compute_rows(parent).max() >= max_rows
        return bool(is_too_tall or compute_layout(parent).max() > max_columns - 1)

    fitting_count = bisect_left(range(1, len(ranked) + 1), True, key=is_too_large)
    return _fold_tree(tree, means, ranked[:fitting_count])


def _fold_tree(tree: BucketTree, means: Floats, selected: Ints) -> Extract:
    """Show the `selected` nodes and the forks between them, and fold all other nodes."""
    is_shown = np.zeros(len(tree), bool)
    is_shown[0] = is_shown[selected] = True
    has_selected = tree.sum_subtrees(is_shown) > 0
    is_shown |= np.bincount(tree.parent[1:][has_selected[1:]], minlength=len(tree)) > 1
    # A path of one bucket is no larger than its fold.
    lower = np.flatnonzero(is_shown)[1:]
    parents = tree.parent[lower]
    is_shown[parents[is_shown[tree.parent[parents].clip(0)]]] = True

    # The number of buckets in each subtree, and of those with error.
    subtree_counts = np.column_stack([tree.size, tree.sum_subtrees(means > 0)])
    folded_counts = np.zeros_like(subtree_counts)
    unselected = np.flatnonzero(~has_selected)
    np.add.at(folded_counts, tree.parent[unselected], subtree_counts[unselected])

    items: list[tuple[int, ...]] = []
    item_indices = {-1: -1}
    for node in np.flatnonzero(is_shown).tolist():
        top = node
        while top and not is_shown[tree.parent[top]]:
            top = tree.parent[top]
        parent = item_indices[int(tree.parent[top])]
        if top != node:
            items.append((parent, -1, *(subtree_counts[top] - subtree_counts[node])))
            parent = len(items) - 1
        item_indices[node] = len(items)
        items.append((parent, node, 0, 0))
        if folded_counts[node, 0]:
            items.append((item_indices[node], -1, *folded_counts[node]))
    return Extract(*np.array(items, np.int64).T)
