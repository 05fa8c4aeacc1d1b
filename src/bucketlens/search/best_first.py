"""Resumable best-first search, with a monotonic lower bound and greedily completed solutions."""

import math
from dataclasses import replace

import numpy as np

from bucketlens.bucket_error.errors import BucketErrors
from bucketlens.bucket_error.moments import TOLERANCE
from bucketlens.minibucket.buckets import Offsets
from bucketlens.minibucket.elimination import Heuristic
from bucketlens.search.cache import ENTRY, allocate_cache, move_entries
from bucketlens.search.depth_first import DepthFirstSearch
from bucketlens.search.frontier import create_solution_buffer
from bucketlens.search.graph import ITEM, USAGE, Graph, complete_best_solution, grow_graph
from bucketlens.search.options import SearchOptions
from bucketlens.search.space import create_space

_ITEMS_PER_ENTRY = 4
_STEPS_PER_ROW = 16


class BestFirstSearch:
    def __init__(
        self,
        heuristic: Heuristic,
        options: SearchOptions,
        min_improvement: float,
        errors: BucketErrors,
    ) -> None:
        tree = heuristic.plan.tree
        # The subproblem with the largest error is the most likely to increase the bound. An
        # infinite error counts as the largest finite one.
        infinite_fraction = errors.infinite_entries / np.maximum(errors.entries, 1)
        error = errors.absolute.mean + infinite_fraction * max(errors.absolute.max.max(), 1.0)
        self.space = create_space(heuristic, tree.sum_subtrees(error))
        self.bound = self._initial_bound = heuristic.lower_bound
        self._reserved_items = int(np.bincount(tree.parent[1:], tree.domain[1:] + 1, 1).max()) + 1
        item_count = options.cache_bytes // (ITEM.itemsize + 4 + ENTRY.itemsize // _ITEMS_PER_ENTRY)
        item_count = min(item_count, 2**31 - 1 - self._reserved_items) + self._reserved_items + 2
        usage = np.array([(2, 0, options.record_visits)], USAGE)
        self._graph = Graph(
            usage, np.empty(item_count, ITEM), np.empty(item_count, np.int32), allocate_cache(2)
        )
        self._graph.items[:2] = [(self.bound, 0.0, 1, 1), (self.bound, self.bound, -1, 0)]
        self._depth = tree.depth
        self._bound_increases: list[tuple[float, int, int]] = []
        self._buffer = create_solution_buffer(len(tree))
        # With hard constraints greedy completion usually fails, so a depth-first search runs until
        # the first solution.
        fallback_options = replace(
            options, cache_bytes=options.cache_bytes // 32, record_visits=False
        )
        self._fallback_search: DepthFirstSearch | None = DepthFirstSearch(
            heuristic, fallback_options, min_improvement
        )

    @property
    def is_finished(self) -> bool:
        return bool(self._graph.items["cost"][0] == -math.inf)

    @property
    def is_memory_full(self) -> bool:
        usage = self._graph.usage[0]
        return bool(
            max(usage["items"], usage["links"]) > len(self._graph.items) - self._reserved_items
        )

    def get_bound_statistics(self) -> dict[str, int]:
        """Return the graph depth at the bound's first increase, and at 10% of the total."""
        increases = [
            increase for increase in self._bound_increases if TOLERANCE < increase[0] < math.inf
        ]
        if not increases:
            return {}
        first_tenth = next(
            increase for increase in increases if increase[0] >= increases[-1][0] / 10
        )
        return {
            "first_rise_depth": increases[0][1],
            "first_rise_nodes": increases[0][2],
            "tenth_rise_depth": first_tenth[1],
        }

    def advance(self, row_count: int, node_limit: int, limit: float) -> None:
        """Search for costs below `limit`, for about `row_count` rows or until `node_limit`."""
        graph = self._graph
        required_size = (
            min(int(graph.usage["items"][0]) + 4 * row_count, len(graph.items)) // _ITEMS_PER_ENTRY
        )
        if required_size > len(graph.cache):
            cache_size = min(4 * required_size, len(graph.items) // _ITEMS_PER_ENTRY)
            self._graph = graph._replace(cache=allocate_cache(cache_size + 1 & -2))
            move_entries(graph.cache, self._graph.cache)
        counters, gap = self.space.counters[0], limit - self._initial_bound
        row_limit, remaining_steps = int(counters["rows"]) + row_count, _STEPS_PER_ROW * row_count
        while (
            counters["rows"] < row_limit and counters["nodes"] < node_limit and self.bound < limit
        ):
            # Use short steps at first, to record the graph's depth when the bound starts to
            # increase.
            step_row_limit = min(row_limit, int(counters["rows"]) * 9 // 8 + 1)
            remaining_steps = grow_graph(
                self.space,
                self._graph,
                limit,
                gap,
                step_row_limit,
                node_limit,
                self._reserved_items,
                remaining_steps,
            )
            if (bound := min(float(graph.items["bound"][0]), limit)) > self.bound:
                self.bound = bound
                max_depth = self._depth[self.space.frames["open_count"][:-1] > 0].max(initial=0)
                self._bound_increases.append(
                    (bound - self._initial_bound, int(max_depth), int(counters["nodes"]))
                )
            if self.is_finished or self.is_memory_full or remaining_steps <= 0:
                break
        if self._fallback_search and not self._fallback_search.is_finished:
            self._fallback_search.advance(row_count, 2**62, limit)

    def extract_solution(self, limit: float) -> Offsets | None:
        """Return the values by node of a solution below `limit`, or None if none is available."""
        cost = complete_best_solution(
            self.space._replace(values=self._buffer.values), self._graph, self._buffer
        )
        values = (
            self._buffer.values[:-1] if cost < (math.inf if self.is_finished else limit) else None
        )
        if values is None and self._fallback_search:
            values = self._fallback_search.extract_solution(limit)
        if values is not None:
            self._fallback_search = None
        return values
