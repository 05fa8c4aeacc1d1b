"""Greedy min-fill elimination, with fill scores updated incrementally for each added edge."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bucketlens.model.graph import CsrAdjacency
from bucketlens.model.network import allocate_zeros
from bucketlens.runtime.arrays import Floats, Ints
from bucketlens.runtime.deadlines import compile_cancellable
from bucketlens.runtime.jit import compile_inline, compile_kernel
from bucketlens.runtime.pointers import as_pointers
from bucketlens.runtime.threads import is_stopped

POOL_EXHAUSTED = -1.0
_MAX_SCORED_DEGREE = 200  # above it no choice helps, and each step costs O(degree³)

VERTEX = np.dtype(
    [
        # Of its adjacency list in the pool, which drops eliminated vertices lazily.
        ("start", "i8"),
        ("end", "i8"),
        ("capacity_end", "i8"),
        ("weight", "i8"),
        ("neighbour_weight", "i8"),  # total over its neighbours
        ("fill", "i8"),  # total weight of the missing edges between its neighbours
        ("log_domain_size", "f8"),  # base 2
        ("scale", "f8"),  # its score is scale * fill + bias
        ("bias", "f8"),
        ("mark", "i8"),
        ("touched", "i8"),
        ("is_eliminated", "i8"),
    ]
)


class Workspace(NamedTuple):
    vertices: NDArray[Any]
    pool: NDArray[np.int32]
    scores: Floats  # a tournament tree with a leaf per vertex, initially all infinite
    touched: Ints


@compile_cancellable
def compute_initial_fill(stop_flag: Ints, graph: CsrAdjacency, weight: Ints) -> tuple[Ints, Ints]:
    """Return the total neighbour `weight` and the weighted fill of each vertex of `graph`."""
    start, neighbours = graph
    vertex_count = len(weight)
    neighbour_weight, fill, mark = (
        allocate_zeros(vertex_count),
        allocate_zeros(vertex_count),
        allocate_zeros(vertex_count),
    )
    for a in range(vertex_count):
        if is_stopped(stop_flag):
            break
        for j in range(start[a], start[a + 1]):
            b = neighbours[j]
            fill[a] += neighbour_weight[a] * weight[b]
            neighbour_weight[a] += weight[b]
            mark[b] = a + 1
        for j in range(start[a], start[a + 1]):
            b = neighbours[j]
            # Scan each edge from its lower-degree end, so a high-degree vertex costs O(degree).
            degree_difference = start[a + 1] - start[a] - start[b + 1] + start[b]
            if degree_difference > 0 or (degree_difference == 0 and a > b):
                for k in range(start[b], start[b + 1]):
                    if mark[neighbours[k]] == a + 1:
                        fill[neighbours[k]] -= weight[a] * weight[b]
    return neighbour_weight, fill


@compile_inline
def _set_score(scores: Floats, leaf: int, score: float) -> None:
    """Set `leaf` of the tournament tree `scores` to `score`, and update its ancestors."""
    while leaf > 0 and scores[leaf] != score:
        scores[leaf] = score
        score = min(score, scores[leaf ^ 1])
        leaf >>= 1


@compile_inline
def _mark_neighbours(vertices: Any, pool: Any, vertex: Any, stamp: int) -> None:
    """Mark the neighbours of `vertex` with `stamp`, and drop eliminated ones from its list."""
    end = vertex.start
    for k in range(vertex.start, vertex.end):
        other = vertices[pool[k]]
        other.mark = stamp
        pool[end] = pool[k]
        end += 1 - other.is_eliminated
    vertex.end = end


@compile_inline
def _append_neighbour(pool: Any, pool_size: int, vertex: Any, neighbour: int) -> int:
    """Append `neighbour` to the list of `vertex`, relocating a full list; return `pool_size`."""
    if vertex.end == vertex.capacity_end:
        count = vertex.end - vertex.start
        for k in range(count):
            pool[pool_size + k] = pool[vertex.start + k]
        vertex.start, vertex.end, vertex.capacity_end = (
            pool_size,
            pool_size + count,
            pool_size + 2 * count + 8,
        )
        pool_size = vertex.capacity_end
    pool[vertex.end] = neighbour
    vertex.end += 1
    return pool_size


@compile_kernel
def eliminate_greedily(
    workspace: Workspace,
    pool_size: int,
    order: Ints,
    prefix_length: int,
    cutoff: float,
    shared_state: Ints,
) -> float:
    """Keep the first `prefix_length` entries of `order`, and choose the rest by minimum score.

    The first `pool_size` entries of `workspace.pool` are in use. Returns log2 of the total table
    size; infinity if that exceeds `cutoff` or the stop flag in `shared_state` is set; or
    `POOL_EXHAUSTED` if the pool is too small.
    """
    vertex_count, leaf_count, capacity = len(order), len(workspace.scores) // 2, len(workspace.pool)
    vertices, pool, scores, touched = as_pointers(workspace)
    log_total_size, stamp, skips_updates = 0.0, 0, False
    for step in range(vertex_count):
        if step == prefix_length:
            for v in range(vertex_count):
                if not vertices[v].is_eliminated:
                    score = vertices[v].scale * vertices[v].fill + vertices[v].bias
                    _set_score(scores, leaf_count + v, score)
        if step >= prefix_length:
            leaf = 1
            while leaf < leaf_count:
                leaf = 2 * leaf + (scores[2 * leaf] != scores[leaf])
            _set_score(scores, leaf, math.inf)
            order[step] = leaf - leaf_count
        vertex = vertices[order[step]]
        if skips_updates:
            continue
        _mark_neighbours(vertices, pool, vertex, 0)
        log_table_size, touched_count = vertex.log_domain_size, 0
        for k in range(vertex.start, vertex.end):
            log_table_size += vertices[pool[k]].log_domain_size
            vertices[pool[k]].touched = step + 1
            touched[touched_count] = pool[k]
            touched_count += 1
        log_total_size = max(log_total_size, log_table_size) + math.log2(
            1 + 2.0 ** -abs(log_total_size - log_table_size)
        )
        if log_total_size > cutoff or is_stopped(shared_state):
            return math.inf
        if touched_count > _MAX_SCORED_DEGREE and vertex.fill > 0:
            skips_updates, log_total_size = True, log_total_size + vertex_count - step
            continue

        degree = touched_count
        for j in range(degree - 1):
            if vertex.fill == 0:
                break
            a = vertices[touched[j]]
            stamp += 1
            _mark_neighbours(vertices, pool, a, stamp)
            for k in range(j + 1, degree):
                b = vertices[touched[k]]
                if b.mark == stamp:
                    continue
                common_weight = 0
                for pool_index in range(b.start, b.end):
                    c = vertices[pool[pool_index]]
                    if c.mark == stamp and not c.is_eliminated:
                        common_weight += c.weight
                        c.fill -= a.weight * b.weight
                        if c.touched != step + 1:
                            c.touched = step + 1
                            touched[touched_count] = pool[pool_index]
                            touched_count += 1
                a.fill += b.weight * (a.neighbour_weight - common_weight)
                b.fill += a.weight * (b.neighbour_weight - common_weight)
                a.neighbour_weight += b.weight
                b.neighbour_weight += a.weight
                b.mark = stamp
                if pool_size + 2 * (a.end - a.start + b.end - b.start) + 16 > capacity:
                    return POOL_EXHAUSTED
                pool_size = _append_neighbour(pool, pool_size, a, touched[k])
                pool_size = _append_neighbour(pool, pool_size, b, touched[j])
        vertex.is_eliminated = 1
        for j in range(touched_count):
            a = vertices[touched[j]]
            if j < degree:
                a.neighbour_weight -= vertex.weight
                a.fill -= vertex.weight * (a.neighbour_weight - vertex.neighbour_weight + a.weight)
            if step >= prefix_length and not a.is_eliminated:
                _set_score(scores, leaf_count + touched[j], a.scale * a.fill + a.bias)
    return log_total_size


@compile_kernel
def compute_distances(graph: CsrAdjacency, sources: Ints) -> Ints:
    """Return 1 + the distance in `graph` to the nearest of `sources`, or 0 if unreachable."""
    vertex_count = len(graph.start) - 1
    distance, queue = allocate_zeros(vertex_count), allocate_zeros(vertex_count + len(sources))
    head, end = 0, len(sources)
    for k in range(end):
        queue[k], distance[sources[k]] = sources[k], 1
    while head < end:
        a = queue[head]
        head += 1
        for k in range(graph.start[a], graph.start[a + 1]):
            if distance[graph.items[k]] == 0:
                distance[graph.items[k]] = distance[a] + 1
                queue[end] = graph.items[k]
                end += 1
    return distance
