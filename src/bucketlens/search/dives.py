"""Solutions that propagation finds, where the heuristic's greedy paths end in dead ends."""

import numpy as np

from bucketlens.minibucket.elimination import Heuristic
from bucketlens.model.reduction import Reduction
from bucketlens.search.frontier import UNSET
from bucketlens.search.incumbent import Incumbent
from bucketlens.search.propagation import Propagator
from bucketlens.search.space import OPEN, SearchSpace

# In table entries that propagation reads.
_MAX_FIRST_WORK = 3e7
_FIRST_PASSES, _DIVE_PASSES = 20, 100  # over all tables
_WORK_PER_ROW = 1.0  # that dives may take: about a tenth of the search's time


def submit_first_solution(reduction: Reduction, incumbent: Incumbent) -> None:
    """Find a solution without any heuristic, so that every search starts from the same one."""
    max_work = _MAX_FIRST_WORK + _FIRST_PASSES * len(reduction.network.costs)
    if (assignment := Propagator(reduction.network).find_solution(max_work)) is not None:
        incumbent.submit_solution(reduction.restore(assignment))


class Diver:
    """Completes the search's current path now and then, and less often while that gains nothing."""

    def __init__(self, reduction: Reduction, heuristic: Heuristic, incumbent: Incumbent) -> None:
        self._reduction, self._heuristic, self._incumbent = reduction, heuristic, incumbent
        self._propagator: Propagator | None = None
        self._next_row_count, self._backoff = len(reduction.network.costs) / _WORK_PER_ROW, 1.0

    def run_if_due(self, space: SearchSpace) -> None:
        if (row_count := int(space.counters["rows"][0])) < self._next_row_count:
            return
        network = self._reduction.network
        propagator = self._propagator = self._propagator or Propagator(network)
        if not propagator.has_constraints:
            self._next_row_count = np.inf
            return
        is_open = (space.frames["state"][:-1] == OPEN) & (space.nodes["is_searched"] > 0)
        previous_work, path = propagator.work, np.where(is_open, space.values, UNSET)
        assignment = propagator.complete_path(
            self._heuristic, path, _DIVE_PASSES * len(network.costs)
        )
        is_better = assignment is not None and self._incumbent.submit_solution(
            self._reduction.restore(assignment)
        )
        self._backoff = 1 if is_better else 1.3 * self._backoff
        work = propagator.work - previous_work
        self._next_row_count = row_count + self._backoff * work / _WORK_PER_ROW
