"""The best-first kernel: AO* on an explicit AND/OR graph."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bucketlens.minibucket.buckets import Offsets
from bucketlens.runtime.jit import compile_inline, compile_kernel
from bucketlens.runtime.pointers import as_pointers
from bucketlens.search.cache import (
    compute_slot_index,
    find_entry,
    store_entry,
)
from bucketlens.search.expansion import list_candidates
from bucketlens.search.frontier import UNSET, SolutionBuffer, complete_greedily
from bucketlens.search.keys import compute_context_key, is_cacheable
from bucketlens.search.lookahead import run_lookahead
from bucketlens.search.space import SearchSpace

# One array holds the graph. An OR node is followed by its AND nodes, one per unpruned value. An
# expanded AND node has consecutive links, one to the OR node of each subproblem.
ITEM = np.dtype(
    [
        ("bound", "f8"),
        ("cost", "f8"),
        ("link", "i4"),  # OR: its best AND node; AND: its first link, or -1 before it is expanded
        ("value", "i4"),  # OR: its number of AND nodes
    ]
)
_SOLVED = -math.inf  # in the `cost` of an item whose bound is exact
USAGE = np.dtype([("items", "i8"), ("links", "i8"), ("record_visits", "i8")])


class Graph(NamedTuple):
    usage: NDArray[Any]
    items: NDArray[Any]  # item 0 is the root
    links: Offsets
    cache: NDArray[Any]  # from a context to its OR node


@compile_inline
def is_solved(item: Any) -> bool:
    return bool(item.cost == _SOLVED)


@compile_inline
def _update_bound(items: NDArray[Any], item_index: int) -> float:
    """Set the OR node at `item_index` to its best AND node's bound; return the second best."""
    or_node, second_bound = items[item_index], math.inf
    or_node.bound = math.inf
    for k in range(item_index + 1, item_index + 1 + or_node.value):
        bound = items[k].bound
        if bound < or_node.bound or (bound == or_node.bound and is_solved(items[k])):
            second_bound, or_node.bound, or_node.link = or_node.bound, bound, k
        else:
            second_bound = min(second_bound, bound)
    if or_node.bound == math.inf or is_solved(items[or_node.link]):
        or_node.cost = _SOLVED
    return second_bound


@compile_inline
def _generate_or_node(
    space: SearchSpace, graph: Graph, cache_size: int, node: int, gap: float
) -> int:
    """Find or create the OR node of `node` in the current context, with values below `gap`."""
    usage, has_key, key_low, key_high = graph.usage[0], is_cacheable(space.keys, node), 0, 0
    if has_key:
        key_low, key_high = compute_context_key(space.keys, node, space.values)
        slot, _, cached_index = find_entry(
            graph.cache, compute_slot_index(key_low, key_high, cache_size), key_low, key_high
        )
        if slot >= 0:
            space.counters[0].hits += 1
            return int(cached_index)
    count, item_index = list_candidates(space, node, gap, usage.record_visits)[0], usage.items
    space.counters[0].rows += 1
    if count and space.nodes[node].horizon >= 0:
        space.counters[0].rows += run_lookahead(space, node, count, gap)
    graph.items[item_index].cost, graph.items[item_index].value = 0.0, count
    for k in range(count):
        item, candidate = (
            graph.items[item_index + 1 + k],
            space.candidates[space.nodes[node].row_start + k],
        )
        item.bound, item.cost, item.value = candidate.bound, candidate.cost, candidate.value
        item.link = -1
    usage.items += 1 + count
    _update_bound(graph.items, item_index)
    if has_key:
        store_entry(graph.cache, cache_size, key_low, key_high, 0.0, item_index)
    return int(item_index)


@compile_kernel
def grow_graph(
    space_: SearchSpace,
    graph_: Graph,
    limit: float,
    gap: float,
    row_limit: int,
    node_limit: int,
    reserved_items: int,
    remaining_steps: int,
) -> int:
    """Expand tips of the best partial solution in `graph_` until the root's bound reaches `limit`.

    The search stays in a subproblem while that is in the best partial solution, which avoids a
    descent from the root for each tip. Values with a reduced cost of `gap` or more are pruned. It
    pauses when the counters of `space_` reach `row_limit` or `node_limit`, when only
    `reserved_items` are free, or after `remaining_steps` steps, because a deep graph needs many
    steps per row. Returns the number of unused steps.
    """
    cache_size, item_limit = (
        len(graph_.cache),
        min(len(graph_.items), len(graph_.links)) - reserved_items,
    )
    space, graph = as_pointers(space_), as_pointers(graph_)
    nodes, frames, counters, items = space.nodes, space.frames, space.counters[0], graph.items
    usage, node = graph.usage[0], 0
    frames[0].limit = limit
    while True:
        frame = frames[node]
        second_bound, or_node = _update_bound(items, frame.cell), items[frame.cell]
        remaining_steps -= 1
        is_paused = (
            counters.rows >= row_limit or counters.nodes >= node_limit or remaining_steps <= 0
        )
        is_paused |= max(usage.items, usage.links) > item_limit
        if is_solved(or_node) or or_node.bound > frame.limit or (is_paused and not frame.pending):
            if node == 0:
                return remaining_steps
            node = nodes[node].parent
            continue

        and_node, frame.pending = items[or_node.link], 0
        space.values[node] = and_node.value
        if and_node.link < 0:
            and_node.link = usage.links
            usage.links += nodes[node].child_count
            counters.nodes += 1
            child = nodes[node].first_child
            for k in range(and_node.link, usage.links):
                graph.links[k], child = (
                    _generate_or_node(space, graph, cache_size, child, gap),
                    nodes[child].next_sibling,
                )
        total, unsolved_child, child, item_index = and_node.cost, 0, nodes[node].first_child, 0
        for k in range(and_node.link, and_node.link + nodes[node].child_count):
            child_item = items[graph.links[k]]
            total += child_item.bound
            if not unsolved_child and not is_solved(child_item):
                unsolved_child, item_index = child, graph.links[k]
            child = nodes[child].next_sibling
        if not unsolved_child:
            and_node.bound, and_node.cost = total, _SOLVED
        elif total > and_node.bound:
            and_node.bound = total
        elif not is_paused:
            frames[unsolved_child].cell, frames[unsolved_child].pending = item_index, 0
            frames[unsolved_child].limit = items[item_index].bound + (
                min(frame.limit, second_bound) - total
            )
            node, frame.pending = unsolved_child, 1  # pending: the bound must be revised on return


@compile_kernel
def complete_best_solution(space_: SearchSpace, graph_: Graph, buffer_: SolutionBuffer) -> float:
    """Complete the best partial solution of `graph_` greedily in `buffer_`; return its cost.

    `space_.values` must be `buffer_.values`.
    """
    node_count, space, graph, buffer = (
        len(space_.nodes),
        as_pointers(space_),
        as_pointers(graph_),
        as_pointers(buffer_),
    )
    for node in range(node_count):
        buffer.values[node], buffer.marks[node], buffer.costs[node] = UNSET, -1, 0.0
    buffer.marks[0] = 0
    for node in range(node_count):
        if buffer.marks[node] >= 0 and graph.items[buffer.marks[node]].bound < math.inf:
            and_node = graph.items[graph.items[buffer.marks[node]].link]
            buffer.values[node], child, link = (
                and_node.value,
                space.nodes[node].first_child,
                and_node.link,
            )
            while child and link >= 0:
                buffer.marks[child], child = graph.links[link], space.nodes[child].next_sibling
                link += 1
    complete_greedily(space, buffer, node_count, False)
    total = 0.0
    for node in range(node_count):
        total += buffer.costs[node]
    return total
