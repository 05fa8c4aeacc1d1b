"""Select the buckets for look-ahead, and build each node's look-ahead subtree."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from bucketlens.bucket_error.errors import Moments
from bucketlens.ordering.pseudo_tree import PseudoTree
from bucketlens.runtime.arrays import Ints, Mask, compute_offsets
from bucketlens.runtime.jit import compile_kernel
from bucketlens.search.options import SearchOptions
from bucketlens.search.space import INFINITE_DEPTH, MEMO_ENTRY, SearchSpace, link_children

_MAX_MEMO_ENTRIES = 1 << 14  # value pairs of one variable and its parent


def select_buckets(
    options: SearchOptions, absolute: Moments, relative: Moments, infinite_count: Ints
) -> Mask:
    """Return a mask of the buckets with error above the threshold of `options`, or infinite."""
    has_error = absolute.max > 0
    score = getattr(relative if options.error == "relative" else absolute, options.statistic)
    if options.quantile is not None and has_error.any():
        has_error &= score >= np.quantile(score[has_error], options.quantile)
    elif options.threshold:
        has_error &= score > options.threshold
    return has_error | (infinite_count > 0)


def configure_lookahead(
    space: SearchSpace, tree: PseudoTree, is_selected: Mask, depths: Ints | int, reuse: bool
) -> SearchSpace:
    """Return `space` with `depths` levels of look-ahead, pruned to the `is_selected` buckets."""
    nodes = space.nodes
    nodes["min_selected_depth"] = np.where(is_selected, tree.depth, INFINITE_DEPTH)
    nodes["horizon"] = tree.depth + np.minimum(depths, tree.height)
    is_nested = _trim_horizons(nodes, tree.depth, is_selected)
    nodes["lookahead_child"], nodes["lookahead_sibling"] = link_children(
        tree, np.argsort(nodes["min_selected_depth"][1:], kind="stable") + 1
    )
    pair_count = tree.domain * tree.domain[tree.parent]
    is_memoised = is_nested & (pair_count <= _MAX_MEMO_ENTRIES) & reuse
    start = compute_offsets(pair_count * is_memoised)
    nodes["memo_start"] = np.where(is_memoised, start[:-1], -1)
    return space._replace(memo=np.zeros(start[-1], MEMO_ENTRY))


@compile_kernel
def _trim_horizons(nodes: NDArray[Any], depth: Ints, is_selected: Mask) -> Mask:
    """Propagate `min_selected_depth` up `nodes`; trim each horizon to its deepest selected bucket.

    `depth` and `is_selected` are indexed by node. Returns whether each node's look-ahead subtree is
    within its parent's.
    """
    is_nested = is_selected.copy()
    for node in range(len(nodes) - 1, 0, -1):
        parent_record = nodes[nodes[node].parent]
        parent_record.min_selected_depth = min(
            parent_record.min_selected_depth, nodes[node].min_selected_depth
        )
    nodes[0].min_selected_depth, nodes[0].horizon, is_nested[0] = INFINITE_DEPTH, -1, False
    for node in range(1, len(nodes)):
        node_record, max_depth, descendant = nodes[node], -1, node + 1
        while descendant < node + node_record.size:
            is_within_horizon = nodes[descendant].min_selected_depth <= node_record.horizon
            if is_within_horizon and is_selected[descendant]:
                max_depth = max(max_depth, depth[descendant])
            descendant += 1 if is_within_horizon else nodes[descendant].size
        node_record.horizon = max_depth
        is_nested[node] = 0 <= max_depth <= nodes[node_record.parent].horizon
    return is_nested
