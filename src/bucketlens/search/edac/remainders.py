"""Hand an open node to bucket elimination, in case what remains of it is narrow or has split."""

from functools import cached_property

from bucketlens.model.reduction import Reduction
from bucketlens.ordering.pseudo_tree import build_induced_tree
from bucketlens.runtime.arrays import Ints, Mask
from bucketlens.search.incumbent import Incumbent
from bucketlens.search.restricted import solve_restricted

# In the units of a dive's work.
_FIXED_WORK, _WORK_PER_COST, _WORK_PER_ENTRY = 200_000, 4, 2
_MIN_ENTRIES, _MAX_ENTRIES = 1 << 6, 1 << 18  # of a message
_MIN_BACKOFF, _MAX_BACKOFF = 0.25, 16
_MIN_HEIGHT_RATIO = 1.6


class RemainderSolver:
    """An attempt gets about as much work as the dives since the last, divided by a backoff."""

    def __init__(self, reduction: Reduction, order: Ints, incumbent: Incumbent) -> None:
        self._reduction, self._order, self._incumbent = reduction, order, incumbent
        self._credit, self._backoff, self._max_entries = 0.0, 4.0, _MIN_ENTRIES
        self._fixed_work = _FIXED_WORK + _WORK_PER_COST * len(reduction.network.costs)

    def is_due(self, dive_work: int) -> bool:
        """Note a dive that did not finish its node, and return whether to attempt that node."""
        self._credit += dive_work / self._backoff
        return self._credit >= self._estimate_work() and self._has_structure

    def solve(self, is_allowed: Mask) -> bool:
        """Submit any better solution over the `is_allowed` values; return whether none is left."""
        incumbent, reduction = self._incumbent, self._reduction
        values, is_complete = solve_restricted(
            reduction.network,
            is_allowed,
            incumbent.limit,
            incumbent.min_improvement,
            self._max_entries,
            0,
            incumbent.budget,
        )
        if values is not None:
            incumbent.submit_solution(reduction.restore(values))
        self._credit -= self._estimate_work()
        if is_complete:
            self._backoff = max(self._backoff / 4, _MIN_BACKOFF)
        else:
            self._backoff = min(2 * self._backoff, _MAX_BACKOFF)
            self._max_entries = min(2 * self._max_entries, _MAX_ENTRIES)
        return is_complete

    @cached_property
    def _has_structure(self) -> bool:
        """Whether elimination can beat branching, which needs no more decisions than the height."""
        tree = build_induced_tree(self._reduction.network, self._order)
        return tree.height > _MIN_HEIGHT_RATIO * tree.width

    def _estimate_work(self) -> float:
        return self._fixed_work + _WORK_PER_ENTRY * self._max_entries * (len(self._order) + 100)
