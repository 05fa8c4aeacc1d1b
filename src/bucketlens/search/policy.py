"""Select each node's look-ahead depth, either once or adaptively during search."""

import numpy as np

from bucketlens.bucket_error.errors import BucketErrors
from bucketlens.bucket_error.evaluation import evaluate_errors
from bucketlens.minibucket.elimination import Heuristic
from bucketlens.runtime.arrays import Ints, Mask
from bucketlens.runtime.budget import Budget
from bucketlens.search.options import SearchOptions
from bucketlens.search.residuals import estimate_residuals
from bucketlens.search.space import SearchSpace
from bucketlens.search.subtrees import configure_lookahead, select_buckets
from bucketlens.search.visits import summarise_visits

MAX_ADAPTIVE_DEPTH = 4  # look-ahead levels
_SAMPLE_COUNT = 256  # per bucket, when adaptive look-ahead is given no errors
_DELAY_ROWS_PER_BUCKET = 4 * _SAMPLE_COUNT
_MAX_ROW_FRACTION = 0.1  # of all rows, that adaptive look-ahead may read


class LookaheadPolicy:
    def __init__(
        self,
        heuristic: Heuristic,
        options: SearchOptions,
        errors: BucketErrors | None,
        budget: Budget,
        seed: int = 0,
    ) -> None:
        self._heuristic, self._options, self._errors = heuristic, options, errors
        self._budget, self._seed = budget, seed
        self._tree = heuristic.plan.tree
        self._is_adaptive = options.lookahead == "adaptive"
        self.uses_visited_errors = options.error == "visited" and options.lookahead != 0
        self._depths: Ints | None = None
        self._previous_counts = np.zeros((4, len(self._tree)))
        # Adaptive look-ahead starts once search has cost several times the residual estimation.
        partitioned_count = int((heuristic.plan.mini_buckets > 1).sum())
        self._next_update_row = (
            _DELAY_ROWS_PER_BUCKET * (200 + partitioned_count) if self._is_adaptive else 0
        )

    def update(self, space: SearchSpace) -> SearchSpace:
        """Reconfigure the look-ahead of `space` each time its row count grows by half."""
        row_count = int(space.counters["rows"][0])
        if self._options.lookahead == 0 or row_count < self._next_update_row:
            return space
        self._next_update_row = (
            row_count + row_count // 2 + 1
            if self._is_adaptive or self.uses_visited_errors
            else 2**62
        )
        lookahead = self._options.lookahead
        depths = (
            self._adjust_depths(space)
            if lookahead == "adaptive"
            else min(lookahead, len(self._tree))
        )
        return configure_lookahead(
            space, self._tree, self._select_buckets(space), depths, self._options.reuse
        )

    def _select_buckets(self, space: SearchSpace) -> Mask:
        if not self._options.prune_subtree:
            return np.ones(len(self._tree), np.bool_)
        if self.uses_visited_errors:
            visits = summarise_visits(
                self._tree, space.frames["open_count"][:-1], space.visit_statistics
            )
            return select_buckets(self._options, visits.absolute, visits.relative, visits.infinite)
        errors = self._get_errors()
        return select_buckets(
            self._options, errors.absolute, errors.relative, errors.infinite_entries
        )

    def _get_errors(self) -> BucketErrors:
        if self._errors is None:
            with self._budget.time_phase("errors"):
                self._errors = evaluate_errors(
                    self._heuristic, samples=_SAMPLE_COUNT, seed=self._seed, budget=self._budget
                )
        return self._errors

    def _adjust_depths(self, space: SearchSpace) -> Ints:
        """Return the next period's depths, from each node's look-ahead gain and cost in `space`."""
        visit_statistics = space.visit_statistics
        counts = np.array(
            [
                space.frames["open_count"][:-1],
                visit_statistics["rows"],
                visit_statistics["pruned"],
                visit_statistics["reordered"],
            ]
        )
        (open_count, lookahead_rows, pruned, reordered) = counts - self._previous_counts
        self._previous_counts = counts
        subtree_rows = self._tree.sum_subtrees(open_count + lookahead_rows) / np.maximum(
            open_count, 1
        )
        if self._depths is None:
            self._depths = self._estimate_initial_depths()
            lookahead_rows = open_count * 2.0**self._depths
            gain = subtree_rows * open_count
        else:
            # A pruned value would have failed within the same few levels. A reordering avoids
            # searching a whole subproblem under a looser limit.
            gain = (
                pruned * np.minimum(subtree_rows, 2.0**self._depths) + reordered * subtree_rows / 2
            )
            should_retry = (self._depths == 0) & (
                subtree_rows > 2**MAX_ADAPTIVE_DEPTH / _MAX_ROW_FRACTION
            )
            change = ((gain > 4 * lookahead_rows) | should_retry).astype(np.int64) - (
                gain < lookahead_rows
            )
            self._depths = np.clip(self._depths + change, 0, MAX_ADAPTIVE_DEPTH)
            lookahead_rows = (
                np.maximum(lookahead_rows, open_count) * 2.0**change * (self._depths > 0)
            )
        order = np.argsort(-gain / np.maximum(lookahead_rows, 1), kind="stable")
        is_within_limit = (
            np.cumsum((lookahead_rows * (self._depths > 0))[order])
            <= _MAX_ROW_FRACTION * open_count.sum()
        )
        self._depths[order[~is_within_limit]] = 0
        return self._depths

    def _estimate_initial_depths(self) -> Ints:
        """Return each node's minimum depth expected to give half of its deepest residual."""
        errors = self._get_errors()
        with self._budget.time_phase("errors"):
            estimates = np.array(
                [
                    estimate_residuals(self._heuristic, errors, depth, samples=0)
                    for depth in range(1, MAX_ADAPTIVE_DEPTH + 1)
                ]
            )
        depths = (estimates >= estimates[-1] / 2).argmax(axis=0) + 1
        return np.where(estimates[-1] > 0, depths, 0)
