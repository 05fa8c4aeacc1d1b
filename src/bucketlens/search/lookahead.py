"""Look-ahead: depth-limited branch and bound below a value, to tighten its bound."""

import math

from bucketlens.runtime.jit import compile_inline
from bucketlens.search.expansion import find_best_candidate, find_min_value, read_row
from bucketlens.search.space import SearchSpace

MAX_LOOKAHEAD_ROWS = 1 << 21  # per node, so that look-ahead cannot overrun a time limit


@compile_inline
def compute_residual(
    space: SearchSpace, root: int, limit: float, max_rows: int
) -> tuple[float, int]:
    """Return the minimum sum of reduced costs in the look-ahead subtree of `root`, and rows read.

    A sum below `limit` is exact; any other is a lower bound. After `max_rows` rows the sum is 0.
    """
    nodes, lookahead_frames = space.nodes, space.lookahead_frames
    horizon, row_count = nodes[root].horizon, 0
    node, child = root, nodes[root].lookahead_child
    frame = lookahead_frames[root]
    frame.limit, frame.cost, frame.child_total = limit, 0.0, 0.0
    while row_count < max_rows:
        remaining_limit = frame.limit - frame.cost - frame.child_total
        if nodes[child].min_selected_depth <= horizon and remaining_limit > 0:
            read_row(space, child)
            row_count += 1
            value, cost = find_min_value(space, child)
            if node == root and nodes[child].memo_start >= 0:
                memo_offset = _get_memo_offset(space, root, child)
                for k in range(memo_offset, memo_offset + space.index.buckets[child].domain_size):
                    space.memo[k].residual, space.memo[k].is_exact = 0.0, 0
            if (
                nodes[nodes[child].lookahead_child].min_selected_depth > horizon
                or cost >= remaining_limit
            ):
                frame.child_total += cost
                child = nodes[child].lookahead_sibling
                continue
            node, frame = child, lookahead_frames[child]
            frame.limit, frame.best_cost = remaining_limit, math.inf
        elif node == root:
            return frame.child_total, row_count
        else:
            parent, total = nodes[node].parent, frame.cost + frame.child_total
            if parent == root and nodes[node].memo_start >= 0:
                memo_entry = space.memo[_get_memo_offset(space, root, node) + space.values[node]]
                memo_entry.residual, memo_entry.is_exact = frame.child_total, remaining_limit > 0
            frame.best_cost, frame.limit = min(frame.best_cost, total), min(frame.limit, total)
            value, cost = find_min_value(space, node)
            if cost >= frame.limit:
                lookahead_frames[parent].child_total += min(frame.best_cost, cost)
                node, frame, child = parent, lookahead_frames[parent], nodes[node].lookahead_sibling
                continue
        space.values[node], space.row[nodes[node].row_start + value] = value, math.inf
        frame.cost, frame.child_total = cost, 0.0
        child = nodes[node].lookahead_child
    return 0.0, row_count


@compile_inline
def _get_memo_offset(space: SearchSpace, parent: int, child: int) -> int:
    """Return the offset in `space.memo` of the residuals of `child`, given `parent`'s value."""
    return int(
        space.nodes[child].memo_start
        + space.values[parent] * space.index.buckets[child].domain_size
    )


@compile_inline
def run_lookahead(space: SearchSpace, node: int, count: int, limit: float) -> int:
    """Add the residual to the bounds of the `count` candidates of `node`; return the rows read.

    Bounds of `limit` or more need not be exact.
    """
    node_record, statistics, row_count = space.nodes[node], space.visit_statistics[node], 0
    # If this look-ahead subtree is within the parent's, the parent has already evaluated it.
    can_reuse = node_record.memo_start >= 0 and space.frames[node_record.parent].has_lookahead
    initial_best = find_best_candidate(space, node_record.row_start, count)
    for k in range(node_record.row_start, node_record.row_start + count):
        candidate = space.candidates[k]
        remaining_limit, residual, is_reused = limit - candidate.cost, 0.0, False
        if can_reuse:
            memo_entry = space.memo[
                _get_memo_offset(space, node_record.parent, node) + candidate.value
            ]
            residual, is_reused = (
                memo_entry.residual,
                memo_entry.is_exact != 0 or memo_entry.residual >= remaining_limit,
            )
        if is_reused:
            space.counters[0].reused += 1
        else:
            space.values[node] = candidate.value
            residual, rows_read = compute_residual(
                space, node, remaining_limit, MAX_LOOKAHEAD_ROWS - row_count
            )
            row_count += rows_read
            candidate.has_lookahead = row_count < MAX_LOOKAHEAD_ROWS
        candidate.bound = candidate.cost + residual
        statistics.pruned += candidate.bound >= limit
    min_bound = space.candidates[find_best_candidate(space, node_record.row_start, count)].bound
    statistics.reordered += (
        min_bound < limit and space.candidates[initial_best].bound > min_bound + 1e-9
    )
    statistics.looked += 1
    statistics.rows += row_count
    space.counters[0].lookahead_rows += row_count
    return row_count
